//! The embedded store: one file, one connection that writes and one that reads.

mod database;
mod reserve;
mod transaction;

use std::{
    io::Write as _,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use rusqlite::{Connection, OptionalExtension, params};
use tokio::sync::Mutex;

use self::{
    database::{Database, Purpose},
    transaction::{Writing, run_all},
};
use super::{
    interface::{
        MAX_BLOCKS_A_PURGE, MAX_BLOCKS_A_READ, MAX_BYTES_A_READ, Merges, Row, Store, StoreResult, Transaction, Version,
        Write,
    },
    series::{BLOCKS, Block, CHECKPOINT, Checkpoint, FIND, FORGET_REMOVALS, IN_NAME_RANGE, INSERT, SAVE_CHECKPOINT},
    statement::{Rows, Statement},
};
use crate::{resources::tasks, store::StoreError};

/// `None` until it is first used, and after a failure.
type Slot = Arc<Mutex<Option<Database>>>;

pub struct Sqlite {
    path: Arc<PathBuf>,
    writer: Slot,
    reader: Slot,
}

/// A shared statement as SQLite spells it.
fn spelled(sql: &str) -> String {
    sql.replace('@', "").replace('$', "?")
}

fn row(row: &rusqlite::Row<'_>) -> rusqlite::Result<Row> {
    let count = |column| row.get(column).map(i64::cast_unsigned);
    let merges = Merges { count: count(5)?, index: count(6)? };
    Ok(Row {
        id: row.get(0)?,
        name: row.get(1)?,
        rules: row.get(2)?,
        tick_count: count(3)?,
        totals: row.get(4)?,
        merges,
    })
}

fn apply(connection: &Connection, write: &Write) -> rusqlite::Result<bool> {
    let (id, from, to) = (write.version.series_id, write.ticks.start as i64, write.ticks.end as i64);
    let advance = "UPDATE series SET next_index = ?, totals = ? WHERE id = ? AND next_index = ? AND revision = ?";
    if connection.prepare_cached(advance)?.execute(params![
        to,
        write.totals,
        id,
        from,
        write.version.revision as i64
    ])? == 0
    {
        return Ok(false);
    }
    let mut insert = connection.prepare_cached("INSERT INTO blocks VALUES (?, ?, ?)")?;
    for block in &write.blocks {
        insert.execute(params![id, block.first_index as i64, block.bytes])?;
    }
    if let Some(Checkpoint { slot, next_index, bytes }) = &write.checkpoint {
        connection.prepare_cached(&spelled(SAVE_CHECKPOINT))?.execute(params![id, slot, *next_index as i64, bytes])?;
    }
    Ok(true)
}

async fn blocking<T: Send + 'static>(job: impl FnOnce() -> StoreResult<T> + Send + 'static) -> StoreResult<T> {
    let finished = tasks::run_blocking(&tokio::runtime::Handle::current(), job).await;
    finished.map_err(|failure| StoreError::Unavailable(failure.to_string()))?
}

impl Sqlite {
    pub fn new(path: &Path) -> Self {
        Self { path: Arc::new(path.into()), writer: Slot::default(), reader: Slot::default() }
    }

    /// A connection that failed is dropped, so the next use starts afresh.
    async fn with<T: Send + 'static>(
        &self,
        slot: &Slot,
        job: impl FnOnce(&mut Database) -> StoreResult<T> + Send + 'static,
    ) -> StoreResult<T> {
        let path = self.path.clone();
        let mut slot = slot.clone().lock_owned().await;
        blocking(move || {
            let mut database = slot.take().map_or_else(|| Database::open(&path), Ok)?;
            let result = job(&mut database);
            // One that is only short of room is kept, since opening another would need some.
            if matches!(result, Ok(_) | Err(StoreError::Full(_))) && database.roll_back().is_ok() {
                *slot = Some(database);
            }
            result
        })
        .await
    }

    async fn query<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.with(&self.reader, |database| Ok(job(&mut database.connection)?)).await
    }

    async fn write<T: Send + 'static>(
        &self,
        purpose: Purpose,
        job: impl Fn(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        self.with(&self.writer, move |database| database.write(purpose, job)).await
    }
}

#[async_trait::async_trait]
impl Store for Sqlite {
    async fn check(&self) -> StoreResult<()> {
        if self.path.exists() {
            return self.with(&self.writer, |database| database.try_writing()).await;
        }
        let path = Path::new(".").join(&*self.path);
        blocking(move || Ok(tempfile::tempfile_in(path.parent().unwrap_or(&path))?.write_all(&[0])?)).await
    }

    async fn close(&self) -> StoreResult<()> {
        let mut writer = self.writer.clone().lock_owned().await;
        let mut reader = self.reader.clone().lock_owned().await;
        let database = writer.take().or(reader.take());
        // The locks are never released, so that no straggler opens the file again.
        std::mem::forget((writer, reader));
        let reopened = || self.path.exists().then(|| Database::open(&self.path).ok()).flatten();
        database.or_else(reopened).map_or(Ok(()), Database::close)
    }

    async fn insert(&self, name: &str, rules: Vec<u8>) -> StoreResult<bool> {
        let name = name.as_bytes().to_vec();
        let insert =
            move |connection: &Connection| connection.prepare_cached(&spelled(INSERT))?.execute((&name, &rules));
        Ok(self.write(Purpose::Adding, insert).await? > 0)
    }

    async fn find(&self, names: Vec<Vec<u8>>) -> StoreResult<Vec<Row>> {
        self.query(move |connection| {
            let snapshot = connection.transaction()?;
            let mut query = snapshot.prepare_cached(&spelled(&format!("{FIND} WHERE full_name = $1")))?;
            names.iter().filter_map(|name| query.query_row([name], row).optional().transpose()).collect()
        })
        .await
    }

    async fn list(&self, names: Range<Vec<u8>>, limit: u32) -> StoreResult<Vec<Row>> {
        let values = (names.start, names.end, limit);
        let sql = spelled(&format!("{FIND} {IN_NAME_RANGE}"));
        self.query(move |connection| connection.prepare_cached(&sql)?.query_map(values, row)?.collect()).await
    }

    async fn purge(&self) -> StoreResult<bool> {
        let blocks = "DELETE FROM blocks WHERE rowid IN (
                          SELECT blocks.rowid FROM removals CROSS JOIN blocks USING (series_id) WHERE first_index < before_index LIMIT ?
                      )";
        self.write(Purpose::MakingRoom, |connection| {
            Ok(connection.execute(blocks, [MAX_BLOCKS_A_PURGE])? + connection.execute(&spelled(FORGET_REMOVALS), [])?
                > 0)
        })
        .await
    }

    async fn checkpoint(&self, version: Version, limit: u64) -> StoreResult<Option<Vec<u8>>> {
        let values = [version.series_id, version.revision as i64, limit as i64];
        self.query(move |connection| {
            connection.prepare_cached(&spelled(CHECKPOINT))?.query_row(values, |row| row.get(0)).optional()
        })
        .await
    }

    async fn blocks(&self, version: Version, ticks: Range<u64>) -> StoreResult<Vec<Block>> {
        let sql = spelled(BLOCKS);
        let values = [
            version.series_id,
            version.revision as i64,
            ticks.start as i64,
            ticks.end as i64,
            MAX_BLOCKS_A_READ,
            MAX_BYTES_A_READ,
        ];
        let block = |row: &rusqlite::Row<'_>| {
            Ok(Block { first_index: row.get::<_, i64>(0)?.cast_unsigned(), bytes: row.get(1)? })
        };
        self.query(move |connection| connection.prepare_cached(&sql)?.query_map(values, block)?.collect()).await
    }

    async fn commit(&self, writes: Vec<Write>) -> StoreResult<Vec<bool>> {
        self.write(Purpose::Adding, move |connection| writes.iter().map(|write| apply(connection, write)).collect())
            .await
    }

    async fn read(&self, statements: Vec<Statement>) -> StoreResult<Vec<Rows>> {
        self.query(move |connection| run_all(&*connection.transaction()?, &statements)).await
    }

    async fn begin(&self) -> StoreResult<Box<dyn Transaction>> {
        Ok(Box::new(Writing::begin(self.writer.clone().lock_owned().await, self.path.clone()).await?))
    }
}
