//! Tells watchers when a series changes: at once for what is done here, by polling for other replicas'.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use tokio::sync::watch;

use super::{
    catalog::{Catalog, Series},
    error::SeriesError,
};
use crate::model::Totals;

/// One query covers all watched series. Unlike a notification, a poll cannot be lost.
pub const POLL_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug)]
pub struct Standing {
    pub revision: u64,
    /// Their tick count is the next offset.
    pub totals: Totals,
}

impl From<&Series> for Standing {
    fn from(series: &Series) -> Self {
        Self { revision: series.edition.revision, totals: series.totals }
    }
}

/// The latest standing, or why there will be no more.
pub type Update = Result<Standing, SeriesError>;

/// By series id, with the series' name.
type Watched = HashMap<i64, (String, watch::Sender<Update>)>;

pub struct Watchers {
    catalog: Catalog,
    watched: Mutex<Watched>,
}

impl Watchers {
    pub(super) fn new(catalog: Catalog) -> Self {
        Self { catalog, watched: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Watched> {
        self.watched.lock().expect("nothing panics under this lock")
    }

    /// A standing that is no newer than the last is ignored, and an error is final.
    pub(super) fn publish(&self, series_id: i64, update: Update) {
        let mut watched = self.lock();
        let Some((_, sender)) = watched.get(&series_id) else { return };
        let age = |standing: &Standing| (standing.revision, standing.totals.tick_count);
        let ends = update.is_err();
        sender.send_if_modified(|current| {
            let stale = matches!((&*current, &update), (Ok(old), Ok(new)) if age(new) <= age(old));
            if !stale {
                *current = update;
            }
            !stale
        });
        if ends {
            watched.remove(&series_id);
        }
    }

    pub fn watch(&self, series: &Series) -> watch::Receiver<Update> {
        let start = || (series.name.clone(), watch::Sender::new(Ok(series.into())));
        let receiver = self.lock().entry(series.id).or_insert_with(start).1.subscribe();
        self.publish(series.id, Ok(series.into()));
        receiver
    }

    pub(super) async fn poll(&self) {
        let watched: Vec<(i64, String)> = {
            let mut watched = self.lock();
            watched.retain(|_, (_, sender)| !sender.is_closed());
            watched.iter().map(|(&id, (name, _))| (id, name.clone())).collect()
        };
        if watched.is_empty() {
            return;
        }
        let rows = self.catalog.store.find(watched.iter().map(|(_, name)| name.clone().into_bytes()).collect()).await;
        let mut rows = rows.map(|rows| rows.into_iter().map(|row| (row.id, row)).collect::<HashMap<_, _>>());
        for (id, name) in watched {
            let update = match &mut rows {
                Ok(rows) => rows.remove(&id).ok_or(SeriesError::NotFound(name)).and_then(Series::try_from),
                // A dashboard that is told can reconnect; one that silently stands still misleads.
                Err(error) => Err(error.clone().into()),
            };
            self.publish(id, update.map(|series| Standing::from(&series)));
        }
    }
}
