//! The shared store. Row locks and a compare-and-set on the tick count order all replicas' appends.

use std::{collections::HashSet, ops::Range};

use super::{
    interface::{Block, MAX_BLOCKS_A_PURGE, MAX_BLOCKS_A_READ, Row, Store, StoreResult, Write, check_version},
    postgres_pool::Pool,
    postgres_schema::{READ_VERSION, version},
    postgres_target::Target,
};

/// One statement, so one round trip, and no lock outlives a replica that dies. Rows are locked in
/// the order of their ids so that two replicas cannot deadlock.
const COMMIT: &str = "
    WITH locked AS MATERIALIZED (
        SELECT id FROM profit_series WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE
    ), advanced AS (
        UPDATE profit_series AS series SET next_index = new.tick_count, totals = new.totals
        FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bytea[]) AS new (id, expected, tick_count, totals)
        WHERE series.id = new.id AND series.next_index = new.expected AND (SELECT count(*) FROM locked) > 0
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
        Self(Pool::new(target))
    }
}

#[async_trait::async_trait]
impl Store for Postgres {
    async fn check(&self) -> StoreResult<()> {
        check_version(version(&self.0.query(READ_VERSION, &[]).await?)?)
    }

    async fn insert(&self, name: &str, rules: Vec<u8>) -> StoreResult<()> {
        let sql = "INSERT INTO profit_series (series_name, rules) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.0.query(sql, &[&name.as_bytes(), &rules]).await.map(drop)
    }

    async fn find(&self, names: Vec<Vec<u8>>) -> StoreResult<Vec<Row>> {
        Ok(self
            .0
            .query("SELECT * FROM profit_series WHERE series_name = ANY($1)", &[&names])
            .await?
            .into_iter()
            .map(row)
            .collect())
    }

    async fn list(&self, after: &str, limit: u32) -> StoreResult<Vec<Row>> {
        let sql = "SELECT * FROM profit_series WHERE series_name > $1 ORDER BY series_name LIMIT $2";
        Ok(self.0.query(sql, &[&after.as_bytes(), &i64::from(limit)]).await?.into_iter().map(row).collect())
    }

    async fn delete(&self, name: &str) -> StoreResult<bool> {
        let sql = "WITH gone AS (DELETE FROM profit_series WHERE series_name = $1 RETURNING id)
                   INSERT INTO profit_deleted SELECT id FROM gone RETURNING series_id";
        Ok(!self.0.query(sql, &[&name.as_bytes()]).await?.is_empty())
    }

    async fn purge(&self) -> StoreResult<bool> {
        let blocks = "DELETE FROM profit_blocks WHERE ctid = ANY(ARRAY(
                          SELECT ctid FROM profit_blocks WHERE series_id = (SELECT min(series_id) FROM profit_deleted)
                          ORDER BY first_index LIMIT $1 FOR UPDATE SKIP LOCKED
                      )) RETURNING first_index";
        let done = "DELETE FROM profit_deleted AS deleted
                    WHERE NOT EXISTS (SELECT FROM profit_blocks WHERE series_id = deleted.series_id) RETURNING series_id";
        Ok(self.0.query(blocks, &[&MAX_BLOCKS_A_PURGE]).await?.len() + self.0.query(done, &[]).await?.len() > 0)
    }

    async fn checkpoint(&self, series_id: i64) -> StoreResult<Option<Vec<u8>>> {
        let rows = self.0.query("SELECT bytes FROM profit_checkpoints WHERE series_id = $1", &[&series_id]).await?;
        Ok(rows.first().map(|row| row.get(0)))
    }

    async fn blocks(&self, series_id: i64, ticks: Range<u64>) -> StoreResult<Vec<Block>> {
        let sql = "SELECT first_index, bytes FROM profit_blocks WHERE series_id = $1 AND first_index < $3
                   AND first_index >= (SELECT max(first_index) FROM profit_blocks WHERE series_id = $1 AND first_index <= $2)
                   ORDER BY first_index LIMIT $4";
        let rows =
            self.0.query(sql, &[&series_id, &(ticks.start as i64), &(ticks.end as i64), &MAX_BLOCKS_A_READ]).await?;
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
        let rows = self.0.query(COMMIT, &[&ids, &from, &to, &totals, &owners, &firsts, &blocks, &checkpoints]).await?;
        let advanced: HashSet<i64> = rows.iter().map(|row| row.get(0)).collect();
        Ok(ids.iter().map(|id| advanced.contains(id)).collect())
    }
}
