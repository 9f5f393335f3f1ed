//! A fixed number of connections, none of which goes on working for a call that has ended.

use std::{pin::pin, sync::Arc, time::Duration};

use deadpool::managed::{self, Manager, Metrics, Object, PoolError, RecycleError, RecycleResult};
use tokio::time::timeout;
use tokio_postgres::{Row, types::ToSql};

use super::{
    BULK_PATIENCE, PATIENCE,
    cancel::cancel_query,
    connection::{Connection, within},
    schema::prepare,
    target::Target,
};
use crate::store::{Rows, Statement, StoreError, StoreResult};

const POOL_SIZE: usize = 8;
/// A request to cancel does nothing if it overtakes its query, so it is repeated this often.
const CANCEL_INTERVAL: Duration = Duration::from_millis(250);
const CANCEL_TIMEOUT: Duration = Duration::from_secs(10);

struct Connector(Arc<Target>);

/// A connection, and whether its session and the database have been readied.
struct Pooled {
    connection: Connection,
    is_prepared: bool,
}

impl Manager for Connector {
    type Type = Pooled;
    type Error = StoreError;

    async fn create(&self) -> StoreResult<Pooled> {
        Ok(Pooled { connection: Connection::open(&self.0).await?, is_prepared: false })
    }

    async fn recycle(&self, pooled: &mut Pooled, _: &Metrics) -> RecycleResult<StoreError> {
        if pooled.connection.client.is_closed() { Err(RecycleError::message("it is closed")) } else { Ok(()) }
    }
}

pub struct Pool(managed::Pool<Connector>);

impl Pool {
    pub fn new(target: Arc<Target>) -> Self {
        let builder = managed::Pool::builder(Connector(target)).max_size(POOL_SIZE);
        Self(builder.build().expect("no timeouts are set, so no runtime is needed"))
    }

    /// Dropping the future cancels the query.
    pub async fn query(&self, sql: &str, values: &[&(dyn ToSql + Sync)]) -> StoreResult<Vec<Row>> {
        self.query_within(PATIENCE, sql, values).await
    }

    pub async fn query_within(
        &self,
        patience: Duration,
        sql: &str,
        values: &[&(dyn ToSql + Sync)],
    ) -> StoreResult<Vec<Row>> {
        let mut lent = self.lend().await?;
        lent.patience = patience;
        let rows = lent.query(sql, values).await?;
        lent.give_back();
        Ok(rows)
    }

    pub async fn lend(&self) -> StoreResult<Lent> {
        let pooled = within(BULK_PATIENCE, async {
            self.0.get().await.map_err(|error| match error {
                PoolError::Backend(error) => error,
                other => StoreError::Unavailable(other.to_string()),
            })
        });
        let mut lent = Lent { pooled: Some(pooled.await?), patience: PATIENCE };
        if let Some(new) = lent.pooled.as_mut().filter(|pooled| !pooled.is_prepared) {
            within(BULK_PATIENCE, prepare(&mut new.connection.client)).await?;
            new.is_prepared = true;
        }
        Ok(lent)
    }

    pub fn close_idle(&self) {
        self.0.retain(|_, _| false);
    }
}

/// A connection from the pool. Unless it is given back, dropping it cancels its query and closes it.
pub struct Lent {
    pooled: Option<Object<Connector>>,
    /// For each of its statements.
    pub patience: Duration,
}

impl Lent {
    pub async fn query(&mut self, sql: &str, values: &[&(dyn ToSql + Sync)]) -> StoreResult<Vec<Row>> {
        let pooled = self.pooled.as_mut().expect("it has not been given back");
        within(self.patience, pooled.connection.query(sql, values)).await
    }

    pub async fn run_all(&mut self, statements: &[Statement]) -> StoreResult<Vec<Rows>> {
        let pooled = self.pooled.as_mut().expect("it has not been given back");
        within(self.patience, pooled.connection.run_all(statements)).await
    }

    /// All that it began has ended, so another call may have it.
    pub fn give_back(mut self) {
        self.pooled = None;
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if let (Some(pooled), Ok(runtime)) = (self.pooled.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(retire(pooled));
        }
    }
}

/// PostgreSQL does not notice a closed socket while it waits for a lock. So the connection keeps its place in the pool
/// until its query has stopped. It is then closed, since a late request to cancel could hit another call's query.
async fn retire(pooled: Object<Connector>) {
    let keep_cancelling = async {
        let mut stopped = pin!(pooled.connection.client.batch_execute(""));
        // Most queries end by themselves sooner than a request to cancel could be made.
        let mut interval = CANCEL_INTERVAL / 25;
        while timeout(interval, &mut stopped).await.is_err() {
            // It is seen through even if the query stops meanwhile, since hanging up on it can crash a pooler.
            cancel_query(&pooled.connection).await;
            interval = CANCEL_INTERVAL;
        }
    };
    let _ = timeout(CANCEL_TIMEOUT, keep_cancelling).await;
    drop(Object::take(pooled));
}
