//! The shared store. Row locks and a compare-and-set on the next offset and the revision order all replicas' appends.

mod cancel;
mod connection;
mod pool;
mod schema;
mod settings;
mod target;
mod tls;

use std::{collections::HashSet, ops::Range, sync::Arc, time::Duration};

use self::{
    pool::{Lent, Pool},
    schema::{READ_VERSION, version},
};
pub use self::{settings::has_keywords, target::Target};
use super::{
    interface::{
        MAX_BLOCKS_A_PURGE, MAX_BLOCKS_A_READ, MAX_BYTES_A_READ, Merges, Row, Store, StoreResult, Transaction, Version,
        Write, check_version,
    },
    series::{BLOCKS, Block, CHECKPOINT, FIND, FORGET_REMOVALS, IN_NAME_RANGE, INSERT},
    statement::{Rows, Statement},
};

/// A statement that the database leaves unanswered for this long is given up, which is safe because retries are.
const PATIENCE: Duration = Duration::from_secs(20);
/// The same for one that may carry many megabytes.
const BULK_PATIENCE: Duration = Duration::from_secs(60);
const BULK_BYTES: usize = 1 << 20;
const CHECK_PATIENCE: Duration = Duration::from_secs(5);

/// It needs the rights that an append and an execution do. Locking a row writes to the log, so it waits for a synchronous standby too.
const TRY_WRITING: &str = "
    WITH series AS (UPDATE profit_series SET totals = totals, next_index = next_index WHERE false),
        blocks AS (INSERT INTO profit_blocks SELECT 0, 0, '' WHERE false),
        checkpoints AS (INSERT INTO profit_checkpoints SELECT 0, 0, 0, '' WHERE false),
        books AS (UPDATE profit_books SET bytes = bytes WHERE false)
    SELECT FROM profit_series LIMIT 1 FOR KEY SHARE SKIP LOCKED";

/// One statement, so one round trip, and no lock outlives a replica that dies. Rows are locked in
/// the order of their ids so that two replicas cannot deadlock. A lock is logged, so even a write without effect waits
/// for a synchronous standby.
const COMMIT: &str = "
    WITH locked AS MATERIALIZED (
        SELECT id FROM profit_series WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE
    ), advanced AS (
        UPDATE profit_series AS series SET next_index = new.tick_count, totals = new.totals
        FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bytea[], $9::bigint[])
            AS new (id, expected, tick_count, totals, revision)
        WHERE series.id = new.id AND series.next_index = new.expected AND series.revision = new.revision
            AND (SELECT count(*) FROM locked) > 0
        RETURNING series.id
    ), blocks AS (
        INSERT INTO profit_blocks
        SELECT * FROM unnest($5::bigint[], $6::bigint[], $7::bytea[]) AS new (id, first_index, bytes)
        WHERE id IN (SELECT id FROM advanced)
    ), checkpoints AS (
        INSERT INTO profit_checkpoints
        SELECT * FROM unnest($1::bigint[], $10::bigint[], $3::bigint[], $8::bytea[]) AS new (id, slot, next_index, bytes)
        WHERE bytes IS NOT NULL AND id IN (SELECT id FROM advanced)
        ON CONFLICT (series_id, slot) DO UPDATE SET next_index = excluded.next_index, bytes = excluded.bytes
    )
    SELECT id FROM advanced";

/// Every page is read in the order of an index. While a table's statistics are behind, the planner would rather sort all
/// the remaining rows for each page.
const BEGIN_READING: [&str; 2] = ["BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY", "SET LOCAL enable_sort = off"];

pub struct Postgres(Pool);

fn row(row: tokio_postgres::Row) -> Row {
    let count = |column| row.get::<_, i64>(column).cast_unsigned();
    let merges = Merges { count: count(5), index: count(6) };
    Row { id: row.get(0), name: row.get(1), rules: row.get(2), tick_count: count(3), totals: row.get(4), merges }
}

fn patience_for(bytes: usize) -> Duration {
    if bytes > BULK_BYTES { BULK_PATIENCE } else { PATIENCE }
}

impl Postgres {
    pub fn new(target: Arc<Target>) -> Self {
        Self(Pool::new(target))
    }
}

#[async_trait::async_trait]
impl Store for Postgres {
    async fn check(&self) -> StoreResult<()> {
        let mut lent = self.0.lend().await?;
        lent.patience = CHECK_PATIENCE;
        let check = async {
            check_version(version(&lent.query(READ_VERSION, &[]).await?)?)?;
            lent.query(TRY_WRITING, &[]).await
        };
        // The other connections go to the same host, so they are no better.
        check.await.inspect_err(|_| self.0.close_idle())?;
        lent.give_back();
        Ok(())
    }

    async fn insert(&self, name: &str, rules: Vec<u8>) -> StoreResult<bool> {
        Ok(!self.0.query(&format!("{INSERT} RETURNING id"), &[&name.as_bytes(), &rules]).await?.is_empty())
    }

    async fn find(&self, names: Vec<Vec<u8>>) -> StoreResult<Vec<Row>> {
        Ok(self.0.query(&format!("{FIND} WHERE full_name = ANY($1)"), &[&names]).await?.into_iter().map(row).collect())
    }

    async fn list(&self, names: Range<Vec<u8>>, limit: u32) -> StoreResult<Vec<Row>> {
        let sql = &format!("{FIND} {IN_NAME_RANGE}");
        Ok(self.0.query(sql, &[&names.start, &names.end, &i64::from(limit)]).await?.into_iter().map(row).collect())
    }

    async fn purge(&self) -> StoreResult<bool> {
        let blocks = "WITH first AS (SELECT * FROM profit_removals ORDER BY series_id, before_index LIMIT 1)
                      DELETE FROM profit_blocks WHERE ctid = ANY(ARRAY(
                          SELECT ctid FROM profit_blocks
                          WHERE series_id = (SELECT series_id FROM first) AND first_index < (SELECT before_index FROM first)
                          ORDER BY first_index LIMIT $1 FOR UPDATE SKIP LOCKED
                      )) RETURNING first_index";
        let removed = self.0.query(blocks, &[&MAX_BLOCKS_A_PURGE]).await?.len();
        Ok(removed + self.0.query(&format!("{FORGET_REMOVALS} RETURNING series_id"), &[]).await?.len() > 0)
    }

    async fn checkpoint(&self, version: Version, limit: u64) -> StoreResult<Option<Vec<u8>>> {
        let rows = self
            .0
            .query_within(BULK_PATIENCE, CHECKPOINT, &[&version.series_id, &(version.revision as i64), &(limit as i64)])
            .await?;
        Ok(rows.first().map(|row| row.get(0)))
    }

    async fn blocks(&self, version: Version, ticks: Range<u64>) -> StoreResult<Vec<Block>> {
        let [revision, start, end] = [version.revision, ticks.start, ticks.end].map(u64::cast_signed);
        let rows = self
            .0
            .query(BLOCKS, &[&version.series_id, &revision, &start, &end, &MAX_BLOCKS_A_READ, &MAX_BYTES_A_READ])
            .await?;
        Ok(rows
            .iter()
            .map(|row| Block { first_index: row.get::<_, i64>(0).cast_unsigned(), bytes: row.get(1) })
            .collect())
    }

    async fn commit(&self, writes: Vec<Write>) -> StoreResult<Vec<bool>> {
        let numbers = |number: fn(&Write) -> i64| writes.iter().map(number).collect::<Vec<_>>();
        let (ids, from, to) =
            (numbers(|w| w.version.series_id), numbers(|w| w.ticks.start as i64), numbers(|w| w.ticks.end as i64));
        let (totals, checkpoints): (Vec<_>, Vec<_>) = writes
            .iter()
            .map(|write| (&write.totals, write.checkpoint.as_ref().map(|checkpoint| &checkpoint.bytes)))
            .unzip();
        let (owners, firsts, blocks): (Vec<_>, Vec<_>, Vec<_>) = writes
            .iter()
            .flat_map(|write| {
                write.blocks.iter().map(|block| (write.version.series_id, block.first_index as i64, &block.bytes))
            })
            .collect();
        let revisions = numbers(|w| w.version.revision as i64);
        let slots = numbers(|w| w.checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.slot));
        let rows = self
            .0
            .query_within(
                patience_for(writes.iter().map(Write::bytes).sum()),
                COMMIT,
                &[&ids, &from, &to, &totals, &owners, &firsts, &blocks, &checkpoints, &revisions, &slots],
            )
            .await?;
        let advanced: HashSet<i64> = rows.iter().map(|row| row.get(0)).collect();
        Ok(ids.iter().map(|id| advanced.contains(id)).collect())
    }

    async fn read(&self, statements: Vec<Statement>) -> StoreResult<Vec<Rows>> {
        let count = statements.len();
        let [opening, closing] =
            [&BEGIN_READING[..], &["COMMIT"]].map(|all| all.iter().map(|sql| Statement::new(sql, [])));
        let mut lent = self.0.lend().await?;
        let answers = lent.run_all(&Vec::from_iter(opening.chain(statements).chain(closing))).await?;
        lent.give_back();
        Ok(answers.into_iter().skip(BEGIN_READING.len()).take(count).collect())
    }

    async fn begin(&self) -> StoreResult<Box<dyn Transaction>> {
        let mut lent = self.0.lend().await?;
        lent.query("BEGIN", &[]).await?;
        Ok(Box::new(lent))
    }
}

#[async_trait::async_trait]
impl Transaction for Lent {
    async fn run(&mut self, statements: Vec<Statement>) -> StoreResult<Vec<Rows>> {
        self.run_all(&statements).await
    }

    async fn commit(mut self: Box<Self>, statements: Vec<Statement>) -> StoreResult<()> {
        self.patience = BULK_PATIENCE;
        self.run_all(&statements).await?;
        self.query("COMMIT", &[]).await?;
        self.give_back();
        Ok(())
    }
}
