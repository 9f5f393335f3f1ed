//! The shared store. Row locks and a compare-and-set on the tick count order all replicas' appends.

use std::{collections::HashSet, error::Error, ops::Range, time::Duration};

use deadpool_postgres::{ClientWrapper, Manager, Object, Pool, PoolError};
use tokio_postgres::{error::SqlState, types::ToSql};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    interface::{Block, MAX_BLOCKS_A_PURGE, MAX_BLOCKS_A_READ, Row, Store, StoreResult, Write, check_version},
    postgres_tls::Target,
};
use crate::series::{error::StoreError, format::VERSION};

const POOL_SIZE: usize = 8;
/// A database that takes longer is reported as unavailable, which is safe because retries are.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(60);
/// "PRFT": the advisory lock under which one replica creates the tables.
const SCHEMA_LOCK: i64 = 0x5052_4654;

/// One statement, so one round trip, and no lock outlives a replica that dies. Rows are locked in
/// the order of their ids so that two replicas cannot deadlock.
const COMMIT: &str = "
    WITH locked AS MATERIALIZED (
        SELECT id FROM profit_series WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE
    ), advanced AS (
        UPDATE profit_series AS series SET tick_count = new.tick_count, totals = new.totals
        FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bytea[]) AS new (id, expected, tick_count, totals)
        WHERE series.id = new.id AND series.tick_count = new.expected AND (SELECT count(*) FROM locked) > 0
        RETURNING series.id
    ), blocks AS (
        INSERT INTO profit_blocks
        SELECT * FROM unnest($5::bigint[], $6::bigint[], $7::bytea[]) AS new (id, first_index, bytes)
        WHERE id IN (SELECT id FROM advanced)
    ), checkpoints AS (
        INSERT INTO profit_checkpoints
        SELECT * FROM unnest($1::bigint[], $8::bytea[]) AS new (id, bytes)
        WHERE bytes IS NOT NULL AND id IN (SELECT id FROM advanced)
        ON CONFLICT (series_id) DO UPDATE SET bytes = excluded.bytes
    )
    SELECT id FROM advanced";

pub struct Postgres(Pool);

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let cause = match (error.as_db_error(), error.source()) {
            (Some(reported), _) => reported.message().to_owned(),
            (None, Some(source)) => format!("{error}: {source}"),
            (None, None) => error.to_string(),
        };
        match error.code() {
            Some(&SqlState::DISK_FULL) => Self::Full(cause),
            Some(&SqlState::DATA_CORRUPTED | &SqlState::INDEX_CORRUPTED) => Self::Damaged(cause),
            _ => Self::Unavailable(cause),
        }
    }
}

/// Readies a new connection, and the database if it is new too.
async fn prepare(client: &mut ClientWrapper) -> StoreResult<()> {
    // An acknowledgement needs a synchronous commit, and the compare-and-set needs this isolation.
    let settings =
        "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
                    SET default_transaction_isolation = 'read committed'";
    client.batch_execute(settings).await?;
    let transaction = client.transaction().await?;
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&SCHEMA_LOCK]).await?;
    let exists = "SELECT FROM pg_tables WHERE tablename = 'profit_format' AND schemaname = ANY(current_schemas(false))";
    if transaction.query(exists, &[]).await?.is_empty() {
        transaction.batch_execute(include_str!("postgres.sql")).await?;
        transaction.execute("INSERT INTO profit_format VALUES ($1)", &[&VERSION]).await?;
    }
    let version = transaction.query_one("SELECT version FROM profit_format", &[]).await?.try_get(0)?;
    transaction.commit().await?;
    check_version(version)
}

fn row(row: tokio_postgres::Row) -> Row {
    Row {
        id: row.get(0),
        name: row.get(1),
        rules: row.get(2),
        tick_count: row.get::<_, i64>(3).cast_unsigned(),
        totals: row.get(4),
    }
}

impl Postgres {
    pub fn new(target: &Target) -> Self {
        let manager = Manager::new(target.config.clone(), MakeRustlsConnect::new(target.tls.clone()));
        Self(Pool::builder(manager).max_size(POOL_SIZE).build().expect("no timeouts are set, so no runtime is needed"))
    }

    async fn query(&self, sql: &str, values: &[&(dyn ToSql + Sync)]) -> StoreResult<Vec<tokio_postgres::Row>> {
        let attempt = async {
            let mut lent = Lent(Some(self.0.get().await.map_err(|error| match error {
                PoolError::Backend(error) => error.into(),
                other => StoreError::Unavailable(other.to_string()),
            })?));
            let client = lent.0.as_mut().expect("just set");
            if client.statement_cache.size() == 0 {
                prepare(client).await?;
            }
            let rows = client.query(&client.prepare_cached(sql).await?, values).await?;
            drop(lent.0.take());
            Ok(rows)
        };
        let late = |_| StoreError::Unavailable(format!("PostgreSQL did not answer in {STATEMENT_TIMEOUT:?}"));
        tokio::time::timeout(STATEMENT_TIMEOUT, attempt).await.map_err(late)?
    }
}

/// Closes a connection whose query failed or was abandoned, instead of returning it to the pool.
struct Lent(Option<Object>);

impl Drop for Lent {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}

#[async_trait::async_trait]
impl Store for Postgres {
    async fn insert(&self, name: &str, rules: Vec<u8>) -> StoreResult<()> {
        let sql = "INSERT INTO profit_series (name, rules) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.query(sql, &[&name.as_bytes(), &rules]).await.map(drop)
    }

    async fn find(&self, names: Vec<Vec<u8>>) -> StoreResult<Vec<Row>> {
        Ok(self
            .query("SELECT * FROM profit_series WHERE name = ANY($1)", &[&names])
            .await?
            .into_iter()
            .map(row)
            .collect())
    }

    async fn list(&self, after: &str, limit: u32) -> StoreResult<Vec<Row>> {
        let sql = "SELECT * FROM profit_series WHERE name > $1 ORDER BY name LIMIT $2";
        Ok(self.query(sql, &[&after.as_bytes(), &i64::from(limit)]).await?.into_iter().map(row).collect())
    }

    async fn delete(&self, name: &str) -> StoreResult<bool> {
        let sql = "WITH gone AS (DELETE FROM profit_series WHERE name = $1 RETURNING id)
                   INSERT INTO profit_deleted SELECT id FROM gone RETURNING series_id";
        Ok(!self.query(sql, &[&name.as_bytes()]).await?.is_empty())
    }

    async fn purge(&self) -> StoreResult<bool> {
        let blocks = "DELETE FROM profit_blocks WHERE ctid = ANY(ARRAY(
                          SELECT ctid FROM profit_blocks WHERE series_id = (SELECT min(series_id) FROM profit_deleted)
                          ORDER BY first_index LIMIT $1 FOR UPDATE SKIP LOCKED
                      )) RETURNING first_index";
        let done = "DELETE FROM profit_deleted AS deleted
                    WHERE NOT EXISTS (SELECT FROM profit_blocks WHERE series_id = deleted.series_id) RETURNING series_id";
        Ok(self.query(blocks, &[&MAX_BLOCKS_A_PURGE]).await?.len() + self.query(done, &[]).await?.len() > 0)
    }

    async fn checkpoint(&self, series_id: i64) -> StoreResult<Option<Vec<u8>>> {
        let rows = self.query("SELECT bytes FROM profit_checkpoints WHERE series_id = $1", &[&series_id]).await?;
        Ok(rows.first().map(|row| row.get(0)))
    }

    async fn blocks(&self, series_id: i64, ticks: Range<u64>) -> StoreResult<Vec<Block>> {
        let sql = "SELECT first_index, bytes FROM profit_blocks WHERE series_id = $1 AND first_index < $3
                   AND first_index >= (SELECT max(first_index) FROM profit_blocks WHERE series_id = $1 AND first_index <= $2)
                   ORDER BY first_index LIMIT $4";
        let rows =
            self.query(sql, &[&series_id, &(ticks.start as i64), &(ticks.end as i64), &MAX_BLOCKS_A_READ]).await?;
        Ok(rows
            .iter()
            .map(|row| Block { first_index: row.get::<_, i64>(0).cast_unsigned(), bytes: row.get(1) })
            .collect())
    }

    async fn commit(&self, writes: Vec<Write>) -> StoreResult<Vec<bool>> {
        let numbers = |number: fn(&Write) -> i64| writes.iter().map(number).collect::<Vec<_>>();
        let (ids, from, to) =
            (numbers(|w| w.series_id), numbers(|w| w.ticks.start as i64), numbers(|w| w.ticks.end as i64));
        let (totals, checkpoints): (Vec<_>, Vec<_>) =
            writes.iter().map(|write| (&write.totals, &write.checkpoint)).unzip();
        let (owners, firsts, blocks): (Vec<_>, Vec<_>, Vec<_>) = writes
            .iter()
            .flat_map(|write| {
                write.blocks.iter().map(|block| (write.series_id, block.first_index as i64, &block.bytes))
            })
            .collect();
        let rows = self.query(COMMIT, &[&ids, &from, &to, &totals, &owners, &firsts, &blocks, &checkpoints]).await?;
        let advanced: HashSet<i64> = rows.iter().map(|row| row.get(0)).collect();
        Ok(ids.iter().map(|id| advanced.contains(id)).collect())
    }
}
