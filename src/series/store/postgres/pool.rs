//! A fixed number of connections, none of which goes on working for a call that has ended.

use std::{error::Error, io, sync::Arc, time::Duration};

use deadpool_postgres::{Manager, Object, PoolError};
use tokio::time::timeout;
use tokio_postgres::{Row, error::SqlState, types::ToSql};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{interface::StoreResult, postgres_schema::prepare, postgres_target::Target};
use crate::series::error::StoreError;

const POOL_SIZE: usize = 8;
/// A database that takes longer is reported as unavailable, which is safe because retries are.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(60);
/// A request to cancel does nothing if it overtakes its query, so it is repeated this often.
const CANCEL_INTERVAL: Duration = Duration::from_millis(250);
const CANCEL_TIMEOUT: Duration = Duration::from_secs(10);
/// The classes of SQLSTATE for a refused login, an unknown database, an unknown schema, and a missing right or table.
const PERMANENT_CLASSES: [&str; 4] = ["28", "3D", "3F", "42"];
/// The driver tells its own errors apart only by their text.
const PERMANENT_FAILURES: [&str; 3] =
    ["error performing TLS handshake", "authentication error", "invalid configuration"];

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let cause = match (error.as_db_error(), error.source()) {
            (Some(reported), _) => reported.message().to_owned(),
            (None, Some(source)) => format!("{error}: {source}"),
            (None, None) => error.to_string(),
        };
        // rustls reports what it refuses as invalid data. Any other kind is the network's doing.
        let network = error.source().and_then(|source| source.downcast_ref::<io::Error>());
        let is_network = network.is_some_and(|error| error.kind() != io::ErrorKind::InvalidData);
        match error.code() {
            Some(&SqlState::DISK_FULL) => Self::Full(cause),
            Some(&SqlState::DATA_CORRUPTED | &SqlState::INDEX_CORRUPTED) => Self::Damaged(cause),
            Some(code) if PERMANENT_CLASSES.iter().any(|class| code.code().starts_with(class)) => Self::Unusable(cause),
            None if !is_network && PERMANENT_FAILURES.iter().any(|text| cause.starts_with(text)) => {
                Self::Unusable(cause)
            }
            _ => Self::Unavailable(cause),
        }
    }
}

pub struct Pool {
    connections: deadpool_postgres::Pool,
    tls: Arc<MakeRustlsConnect>,
}

impl Pool {
    pub fn new(target: &Target) -> Self {
        let builder = deadpool_postgres::Pool::builder(Manager::new(target.config.clone(), target.tls.clone()));
        let connections = builder.max_size(POOL_SIZE).build().expect("no timeouts are set, so no runtime is needed");
        Self { connections, tls: Arc::new(target.tls.clone()) }
    }

    /// Dropping the future cancels the query.
    pub async fn query(&self, sql: &str, values: &[&(dyn ToSql + Sync)]) -> StoreResult<Vec<Row>> {
        let lent = self.lend().await?;
        let rows = lent.query(sql, values).await?;
        lent.give_back();
        Ok(rows)
    }

    pub async fn lend(&self) -> StoreResult<Lent> {
        let client = in_time(async {
            self.connections.get().await.map_err(|error| match error {
                PoolError::Backend(error) => error.into(),
                other => StoreError::Unavailable(other.to_string()),
            })
        });
        let mut lent = Lent { client: Some(client.await?), tls: self.tls.clone() };
        // Only a new connection has no cached statements.
        if let Some(new) = lent.client.as_mut().filter(|client| client.statement_cache.size() == 0) {
            in_time(prepare(new)).await?;
        }
        Ok(lent)
    }
}

async fn in_time<T>(work: impl Future<Output = StoreResult<T>>) -> StoreResult<T> {
    let late = |_| StoreError::Unavailable(format!("PostgreSQL did not answer in {STATEMENT_TIMEOUT:?}"));
    timeout(STATEMENT_TIMEOUT, work).await.map_err(late)?
}

/// A connection from the pool. Unless it is given back, dropping it cancels its query and closes it.
pub struct Lent {
    client: Option<Object>,
    tls: Arc<MakeRustlsConnect>,
}

impl Lent {
    /// `@` in `sql` stands for the tables' prefix.
    pub async fn query(&self, sql: &str, values: &[&(dyn ToSql + Sync)]) -> StoreResult<Vec<Row>> {
        let client = self.client.as_ref().expect("it has not been given back");
        in_time(async { Ok(client.query(&client.prepare_cached(&sql.replace('@', "profit_")).await?, values).await?) })
            .await
    }

    /// All that it began has ended, so another call may have it.
    pub fn give_back(mut self) {
        self.client = None;
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if let (Some(client), Ok(runtime)) = (self.client.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(retire(client, self.tls.clone()));
        }
    }
}

/// PostgreSQL does not notice a closed socket while it waits for a lock. So the connection keeps its place in the pool
/// until its query has stopped. It is then closed, since a late request to cancel could hit another call's query.
async fn retire(client: Object, tls: Arc<MakeRustlsConnect>) {
    let keep_cancelling = async {
        // Most queries end by themselves sooner than a request to cancel could be made.
        tokio::time::sleep(CANCEL_INTERVAL / 25).await;
        loop {
            let _ = client.cancel_token().cancel_query((*tls).clone()).await;
            tokio::time::sleep(CANCEL_INTERVAL).await;
        }
    };
    tokio::select! {
        _ = timeout(CANCEL_TIMEOUT, client.batch_execute("")) => {}
        () = keep_cancelling => {}
    }
    drop(Object::take(client));
}
