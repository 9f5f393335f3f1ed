//! Puts together the parts that serve one store's series.

use std::sync::Arc;

use prometheus_client::metrics::histogram::Histogram;

use super::{
    appender::Appender,
    catalog::Catalog,
    committer::Committer,
    error::StoreError,
    reader::Reader,
    store::Location,
    watchers::{POLL_INTERVAL, Watchers},
    writer::Writer,
};
use crate::resources::Resources;

#[derive(Clone)]
pub struct Repository {
    pub catalog: Catalog,
    pub reader: Reader,
    pub appender: Arc<Appender>,
    pub watchers: Arc<Watchers>,
}

impl Repository {
    /// Starts the background tasks, which end when the last clone is dropped.
    pub fn start(location: &Location, resources: &Arc<Resources>, commit_seconds: Histogram) -> Self {
        let catalog = Catalog::new(location.store());
        let reader = Reader::new(catalog.clone(), resources.budget.clone());
        let watchers = Arc::new(Watchers::new(catalog.clone()));
        let writer = Writer {
            catalog: catalog.clone(),
            reader: reader.clone(),
            committer: Committer::start(catalog.store.clone(), commit_seconds),
            watchers: watchers.clone(),
            resources: resources.clone(),
        };
        let appender = Arc::new(Appender::new(writer));
        let (weak_appender, polled) = (Arc::downgrade(&appender), watchers.clone());
        resources.budget.reclaim_from(weak_appender.clone());
        tokio::spawn(async move {
            while weak_appender.upgrade().map(|appender| appender.drop_idle()).is_some() {
                polled.poll().await;
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        });
        Self { catalog, reader, appender, watchers }
    }

    /// Whether the store can be used now.
    pub async fn check(&self) -> Result<(), StoreError> {
        self.catalog.store.check().await
    }

    /// The last step of a clean stop.
    pub async fn close(&self) -> Result<(), StoreError> {
        self.catalog.store.close().await
    }
}
