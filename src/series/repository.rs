//! Puts together the parts that serve one store's series.

use std::{sync::Arc, time::Duration};

use super::{
    appender::Appender,
    catalog::{Catalog, Series},
    committer::{Committer, StoreMetrics},
    compactor::Compactor,
    error::SeriesError,
    holder::Holder,
    open::Opener,
    reader::Reader,
    reviser::Reviser,
    watchers::{POLL_INTERVAL, Watchers},
    writer::Writer,
};
use crate::{
    model::Rules,
    resources::{Resources, tasks},
    store::{Location, StoreError},
};

const MERGE_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Repository {
    pub catalog: Catalog,
    pub opener: Opener,
    /// For ticks that are read at a client's pace.
    pub client_opener: Opener,
    pub appender: Arc<Appender>,
    pub reviser: Arc<Reviser>,
    pub watchers: Arc<Watchers>,
    committer: Committer,
}

impl Repository {
    /// Starts the background tasks, which end when the last clone is dropped.
    pub fn start(location: &Location, resources: &Arc<Resources>, metrics: StoreMetrics) -> Self {
        let catalog = Catalog::new(location.store());
        let reader = Reader::new(catalog.clone(), resources.budget.clone());
        let opener = Opener { catalog: catalog.clone(), reader, resources: resources.clone() };
        let (watchers, holder) = (Arc::new(Watchers::new(catalog.clone())), Arc::new(Holder::new(catalog.clone())));
        let compactor = Arc::new(Compactor::new(opener.clone(), holder.clone()));
        let committer = Committer::start(catalog.store.clone(), metrics);
        let reviser = Arc::new(Reviser {
            opener: opener.clone(),
            holder,
            watchers: watchers.clone(),
            committer: committer.clone(),
        });
        let client_opener = Opener { reader: opener.reader.taking_turns(), ..opener.clone() };
        let writer = Writer {
            opener: opener.clone(),
            committer: committer.clone(),
            watchers: watchers.clone(),
            compactor: compactor.clone(),
        };
        let appender = Arc::new(Appender::new(writer));
        let (weak_appender, polled) = (Arc::downgrade(&appender), watchers.clone());
        resources.budget.reclaim_from(weak_appender.clone());
        tasks::spawn(async move {
            while weak_appender.upgrade().map(|appender| appender.drop_idle()).is_some() {
                polled.poll().await;
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        });
        // `ProfitService` needs no store, so a broken one is reported and does not stop the server.
        let (exists, alive) = (location.exists(), Arc::downgrade(&appender));
        if exists {
            catalog.tidy();
        }
        tasks::spawn(async move {
            if exists {
                compactor.merge_all().await;
            }
            while alive.strong_count() > 0 {
                compactor.merge_what_is_due().await;
                tokio::time::sleep(MERGE_INTERVAL).await;
            }
        });
        Self { catalog, opener, client_opener, appender, reviser, watchers, committer }
    }

    /// Creates a series, or finds the one that has this name and these rules. Either way it is durable.
    pub async fn create(&self, name: &str, rules: Rules) -> Result<Series, SeriesError> {
        let (series, is_new) = self.catalog.create(name, rules).await?;
        if !is_new {
            self.committer.confirm(series.id).await?;
        }
        Ok(series)
    }

    /// Whether the store can be written now.
    pub async fn check(&self) -> Result<(), StoreError> {
        self.catalog.store.check().await?;
        self.committer.check()
    }

    /// The last step of a clean stop.
    pub async fn close(&self) -> Result<(), StoreError> {
        self.catalog.store.close().await
    }
}
