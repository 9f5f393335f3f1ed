//! Keeps appends from a series for the moment that it takes to correct, trim or merge it.

use tokio::sync::{Semaphore, SemaphorePermit};

use super::{
    catalog::{Catalog, Series},
    error::SeriesError,
};
use crate::store::{Rewrite, Transaction, series::hold};

/// Whoever holds a series needs a second connection to read it, so few may hold one at a time.
const MAX_HOLDS: usize = 2;

pub struct Holder {
    catalog: Catalog,
    turns: Semaphore,
}

pub struct Hold<'a> {
    /// As it stands, and will until the hold ends.
    pub series: Series,
    pub rewrite: Rewrite,
    transaction: Box<dyn Transaction>,
    _turn: SemaphorePermit<'a>,
}

impl Holder {
    pub fn new(catalog: Catalog) -> Self {
        Self { catalog, turns: Semaphore::new(MAX_HOLDS) }
    }

    /// Fails if the series has been deleted, corrected or trimmed since it was read.
    pub async fn hold(&self, series: &Series) -> Result<Hold<'_>, SeriesError> {
        let _turn = self.turns.acquire().await.expect("it is never closed");
        let mut transaction = self.catalog.store.begin().await?;
        transaction.run(vec![hold(series.id)]).await?;
        Ok(Hold { series: self.catalog.refresh(series).await?, rewrite: Rewrite::of(series.id), transaction, _turn })
    }
}

impl Hold<'_> {
    /// Makes the changes in `rewrite`, all or none.
    pub async fn commit(self) -> Result<(), SeriesError> {
        Ok(self.transaction.commit(self.rewrite.statements).await?)
    }
}
