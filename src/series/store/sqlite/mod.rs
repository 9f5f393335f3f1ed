//! The embedded store: one file, one connection that writes and one that reads.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use rusqlite::{
    Connection, ErrorCode, OptionalExtension, ToSql, TransactionBehavior::Immediate, params, params_from_iter,
};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::{
    interface::{
        Block, Checkpoint, Held, MAX_BLOCKS_A_PURGE, MAX_BLOCKS_A_READ, Merges, Row, Statement, Store, StoreResult,
        Version, Write, check_version,
    },
    statements::{BLOCKS, CHECKPOINT, FIND, FORGET_REMOVALS, IN_NAME_RANGE, INSERT, SAVE_CHECKPOINT},
};
use crate::series::{error::StoreError, format::VERSION};

/// "PRFT", which marks the file as ours.
const APPLICATION_ID: i32 = 0x5052_4654;

type SharedConnection = Arc<Mutex<Option<Connection>>>;

pub struct Sqlite {
    path: Arc<PathBuf>,
    writer: SharedConnection,
    reader: SharedConnection,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        let cause = error.to_string();
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full(cause),
            Some(ErrorCode::NotADatabase | ErrorCode::PermissionDenied | ErrorCode::ReadOnly) => Self::Unusable(cause),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::ConstraintViolation) | None => Self::Damaged(cause),
            Some(_) => Self::Unavailable(cause),
        }
    }
}

fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<i32> {
    connection.pragma_query_value(None, name, |row| row.get(0))
}

fn open(path: &Path) -> StoreResult<Connection> {
    // Two connections that turn a new file into a store at once can fail without waiting.
    static OPENING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _one_at_a_time = OPENING.lock();
    // Joined to "." so that no name has a special meaning, such as ":memory:".
    let mut connection = Connection::open(Path::new(".").join(path))?;
    connection.set_prepared_statement_cache_capacity(32);
    connection.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON",
    )?;
    let is_blank = |connection: &Connection| {
        connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get::<_, bool>(0))
    };
    if is_blank(&connection)? {
        let transaction = connection.transaction_with_behavior(Immediate)?;
        if is_blank(&transaction)? {
            transaction.execute_batch(include_str!("sqlite.sql"))?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", VERSION)?;
        }
        transaction.commit()?;
    }
    if pragma(&connection, "application_id")? != APPLICATION_ID {
        return Err(StoreError::Unusable("the file is another program's database; give --store another path".into()));
    }
    if pragma(&connection, "user_version")? == 1 {
        let transaction = connection.transaction_with_behavior(Immediate)?;
        if pragma(&transaction, "user_version")? == 1 {
            transaction.execute_batch(include_str!("sqlite_from_1.sql"))?;
            transaction.pragma_update(None, "user_version", VERSION)?;
        }
        transaction.commit()?;
    }
    check_version(pragma(&connection, "user_version")?)?;
    // `wal_checkpoint` syncs the log that a killed process left, before a retry is told that its ticks are on disk.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA cache_size = -32768; PRAGMA journal_size_limit = 67108864; PRAGMA wal_checkpoint",
    )?;
    Ok(connection)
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
    if let Some(Checkpoint { slot, bytes }) = &write.checkpoint {
        connection.prepare_cached(&spelled(SAVE_CHECKPOINT))?.execute(params![id, slot, to, bytes])?;
    }
    Ok(true)
}

/// The writing connection, within a transaction.
struct Holding(OwnedMutexGuard<Option<Connection>>);

impl Drop for Holding {
    fn drop(&mut self) {
        // Closing a connection ends its transaction too.
        self.0.take_if(|connection| !connection.is_autocommit() && connection.execute_batch("ROLLBACK").is_err());
    }
}

#[async_trait::async_trait]
impl Held for Holding {
    async fn commit(self: Box<Self>, statements: Vec<Statement>) -> StoreResult<()> {
        blocking(move || {
            let connection = self.0.as_ref().expect("it began the transaction");
            for Statement { sql, numbers, bytes } in &statements {
                let values = numbers
                    .iter()
                    .map(|number| number as &dyn ToSql)
                    .chain(bytes.iter().map(|bytes| bytes as &dyn ToSql));
                connection.prepare_cached(&spelled(sql))?.execute(params_from_iter(values))?;
            }
            Ok(connection.execute_batch("COMMIT")?)
        })
        .await
    }
}

async fn blocking<T: Send + 'static>(job: impl FnOnce() -> StoreResult<T> + Send + 'static) -> StoreResult<T> {
    tokio::task::spawn_blocking(job).await.map_err(|failure| StoreError::Unavailable(failure.to_string()))?
}

impl Sqlite {
    pub fn new(path: &Path) -> Self {
        Self { path: Arc::new(path.into()), writer: SharedConnection::default(), reader: SharedConnection::default() }
    }

    /// A connection that failed is dropped, so the next use starts afresh.
    async fn with<T: Send + 'static>(
        &self,
        slot: &SharedConnection,
        job: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreResult<T> {
        let (path, mut slot) = (self.path.clone(), slot.clone().lock_owned().await);
        blocking(move || {
            let mut connection = slot.take().map_or_else(|| open(&path), Ok)?;
            let value = job(&mut connection)?;
            *slot = Some(connection);
            Ok(value)
        })
        .await
    }
}

#[async_trait::async_trait]
impl Store for Sqlite {
    async fn check(&self) -> StoreResult<()> {
        if !self.path.exists() {
            return Ok(());
        }
        check_version(self.with(&self.reader, |connection| pragma(connection, "user_version")).await?)
    }

    /// Moves the log into the file, so that a copy of that one file is whole.
    async fn close(&self) -> StoreResult<()> {
        let (mut writer, mut reader) = (self.writer.clone().lock_owned().await, self.reader.clone().lock_owned().await);
        let connections = [reader.take(), writer.take()];
        // The locks are never released, so that no straggler opens the file again.
        std::mem::forget((writer, reader));
        for connection in connections.into_iter().flatten() {
            connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        }
        Ok(())
    }

    async fn insert(&self, name: &str, rules: Vec<u8>) -> StoreResult<()> {
        let values = (name.as_bytes().to_vec(), rules);
        self.with(&self.writer, move |connection| {
            connection.prepare_cached(&spelled(INSERT))?.execute(values).map(drop)
        })
        .await
    }

    async fn find(&self, names: Vec<Vec<u8>>) -> StoreResult<Vec<Row>> {
        self.with(&self.reader, move |connection| {
            let snapshot = connection.transaction()?;
            let mut query = snapshot.prepare_cached(&spelled(&format!("{FIND} WHERE series_name = $1")))?;
            names.iter().filter_map(|name| query.query_row([name], row).optional().transpose()).collect()
        })
        .await
    }

    async fn list(&self, names: Range<Vec<u8>>, limit: u32) -> StoreResult<Vec<Row>> {
        let values = (names.start, names.end, limit);
        let sql = spelled(&format!("{FIND} {IN_NAME_RANGE}"));
        self.with(&self.reader, move |connection| connection.prepare_cached(&sql)?.query_map(values, row)?.collect())
            .await
    }

    async fn delete(&self, name: &str) -> StoreResult<bool> {
        let name = name.as_bytes().to_vec();
        self.with(&self.writer, move |connection| {
            let transaction = connection.transaction_with_behavior(Immediate)?;
            transaction.execute(
                "INSERT INTO removals SELECT id, ? FROM series WHERE series_name = ?",
                params![i64::MAX, name],
            )?;
            let found = transaction.execute("DELETE FROM series WHERE series_name = ?", [&name])? > 0;
            transaction.commit().map(|()| found)
        })
        .await
    }

    async fn purge(&self) -> StoreResult<bool> {
        let blocks = "DELETE FROM blocks WHERE rowid IN (
                          SELECT blocks.rowid FROM removals CROSS JOIN blocks USING (series_id) WHERE first_index < before_index LIMIT ?
                      )";
        self.with(&self.writer, |connection| {
            Ok(connection.execute(blocks, [MAX_BLOCKS_A_PURGE])? + connection.execute(&spelled(FORGET_REMOVALS), [])?
                > 0)
        })
        .await
    }

    async fn checkpoint(&self, version: Version, limit: u64) -> StoreResult<Option<Vec<u8>>> {
        let values = [version.series_id, version.revision as i64, limit as i64];
        self.with(&self.reader, move |connection| {
            connection.prepare_cached(&spelled(CHECKPOINT))?.query_row(values, |row| row.get(0)).optional()
        })
        .await
    }

    async fn blocks(&self, version: Version, ticks: Range<u64>) -> StoreResult<Vec<Block>> {
        let sql = spelled(BLOCKS);
        let values =
            [version.series_id, version.revision as i64, ticks.start as i64, ticks.end as i64, MAX_BLOCKS_A_READ];
        let block = |row: &rusqlite::Row<'_>| {
            Ok(Block { first_index: row.get::<_, i64>(0)?.cast_unsigned(), bytes: row.get(1)? })
        };
        self.with(&self.reader, move |connection| connection.prepare_cached(&sql)?.query_map(values, block)?.collect())
            .await
    }

    async fn commit(&self, writes: Vec<Write>) -> StoreResult<Vec<bool>> {
        self.with(&self.writer, move |connection| {
            let transaction = connection.transaction_with_behavior(Immediate)?;
            let applied = writes.iter().map(|write| apply(&transaction, write)).collect::<Result<_, _>>()?;
            transaction.commit()?;
            Ok(applied)
        })
        .await
    }

    async fn hold(&self, _: i64) -> StoreResult<Box<dyn Held>> {
        let (path, mut holding) = (self.path.clone(), Holding(self.writer.clone().lock_owned().await));
        blocking(move || {
            let connection = holding.0.take().map_or_else(|| open(&path), Ok)?;
            connection.execute_batch("BEGIN IMMEDIATE")?;
            *holding.0 = Some(connection);
            Ok(Box::new(holding) as Box<dyn Held>)
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_full_disk_stores_nothing_and_service_resumes() {
        let folder = tempfile::tempdir().unwrap();
        let store = Sqlite::new(&folder.path().join("full.db"));
        store.insert("a", Vec::new()).await.unwrap();
        store.with(&store.writer, |connection| connection.pragma_update(None, "max_page_count", 12)).await.unwrap();
        let write = || {
            let blocks = vec![Block { first_index: 0, bytes: vec![1; 1 << 20] }];
            vec![Write {
                version: Version { series_id: 1, revision: 0 },
                ticks: 0..5,
                blocks,
                totals: Vec::new(),
                checkpoint: None,
            }]
        };
        assert!(matches!(store.commit(write()).await, Err(StoreError::Full(_))));
        assert_eq!(store.list(vec![]..vec![255], 1).await.unwrap()[0].tick_count, 0);
        assert_eq!(store.commit(write()).await, Ok(vec![true]));
    }
}
