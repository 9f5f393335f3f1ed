//! One connection to the file: opening it, writing through a full disk, and leaving it whole.

use std::{
    path::Path,
    sync::Mutex,
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode, TransactionBehavior::Immediate, ffi};

use super::reserve::{Reserve, open_private};
use crate::store::{
    StoreError,
    format::VERSION,
    interface::{Migrations, StoreResult, check_version, migrations_from},
};

/// "PRFT", which marks the file as ours.
const APPLICATION_ID: i32 = 0x5052_4654;
/// How long a stop waits for other programs to finish reading.
const CLOSE_PATIENCE: Duration = Duration::from_secs(5);

const MIGRATIONS: Migrations =
    [include_str!("from_1.sql"), concat!(include_str!("from_2.sql"), include_str!("books.sql"))];

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        let cause = error.to_string();
        // SQLite reports a quota, a limit on the size of files and no room for its index of the log as these.
        let is_refused_write = [ffi::SQLITE_IOERR_WRITE, ffi::SQLITE_IOERR_SHMSIZE]
            .contains(&error.sqlite_error().map_or(0, |error| error.extended_code.get()));
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full(cause),
            _ if is_refused_write => Self::Full(format!("{cause}, as at a quota or at ulimit -f")),
            Some(ErrorCode::NotADatabase | ErrorCode::PermissionDenied | ErrorCode::ReadOnly) => Self::Unusable(cause),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::ConstraintViolation) | None => Self::Damaged(cause),
            Some(_) => Self::Unavailable(cause),
        }
    }
}

/// What a transaction is for, which decides whether it may use up the reserve.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Adding,
    MakingRoom,
}

pub struct Database {
    pub connection: Connection,
    reserve: Reserve,
}

pub fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<i32> {
    connection.pragma_query_value(None, name, |row| row.get(0))
}

impl Database {
    pub fn open(path: &Path) -> StoreResult<Self> {
        // Two connections that turn a new file into a store at once can fail without waiting.
        static OPENING: Mutex<()> = Mutex::new(());
        let _one_at_a_time = OPENING.lock();
        if !path.exists() {
            open_private(path)?;
        }
        let reserve = Reserve::of(path);
        let connection = match connect(path) {
            Err(StoreError::Full(_)) => {
                reserve.release();
                connect(path)
            }
            connected => connected,
        };
        Ok(Self { connection: connection?, reserve })
    }

    pub fn begin(&self) -> StoreResult<()> {
        Ok(self.connection.execute_batch("BEGIN IMMEDIATE")?)
    }

    pub fn roll_back(&self) -> StoreResult<()> {
        if !self.connection.is_autocommit() {
            self.connection.execute_batch("ROLLBACK")?;
        }
        Ok(())
    }

    /// Runs `job` in the transaction that is open, and commits. `is_again` comes from [`Self::again_if_full`].
    pub fn commit<T>(
        &self,
        purpose: Purpose,
        is_again: bool,
        job: impl Fn(&Connection) -> rusqlite::Result<T>,
    ) -> StoreResult<T> {
        let value = job(&self.connection)?;
        if purpose == Purpose::Adding {
            self.reserve.cover(&self.connection, is_again)?;
        }
        self.connection.execute_batch("COMMIT")?;
        Ok(value)
    }

    /// One durable transaction.
    pub fn write<T>(&self, purpose: Purpose, job: impl Fn(&Connection) -> rusqlite::Result<T>) -> StoreResult<T> {
        self.again_if_full(|is_again| self.begin().and_then(|()| self.commit(purpose, is_again, &job)))
    }

    /// If `attempt` finds the disk full, makes what room there is and calls it again, this time with `true`.
    pub fn again_if_full<T>(&self, mut attempt: impl FnMut(bool) -> StoreResult<T>) -> StoreResult<T> {
        match attempt(false) {
            Err(StoreError::Full(_)) => {}
            result => return result,
        }
        self.roll_back()?;
        self.reserve.release();
        let result = self.empty_the_log().and_then(|_| attempt(true));
        // Whatever is left is taken back at once, before another program fills it.
        let _ = self
            .roll_back()
            .and_then(|()| self.empty_the_log())
            .and_then(|_| self.reserve.cover(&self.connection, false));
        result
    }

    /// Goes through all that an append needs, up to writing the log, and then takes it back.
    pub fn try_writing(&self) -> StoreResult<()> {
        self.again_if_full(|is_again| {
            self.begin()?;
            check_version(pragma(&self.connection, "user_version")?)?;
            self.connection.execute_batch("INSERT INTO blocks VALUES (0, 0, zeroblob(32768))")?;
            self.reserve.cover(&self.connection, is_again)?;
            self.connection.cache_flush()?;
            self.roll_back()
        })
    }

    /// Moves the log into the file. Returns `false` if another program's reading kept some of it out.
    fn empty_the_log(&self) -> StoreResult<bool> {
        let is_whole = |row: &rusqlite::Row<'_>| {
            let (is_busy, logged, moved): (bool, i64, i64) = row.try_into()?;
            Ok(!is_busy || (logged >= 0 && moved == logged))
        };
        Ok(self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], is_whole)?)
    }

    /// Leaves all that is stored in the one file, so that a copy of that is whole.
    pub fn close(self) -> StoreResult<()> {
        let started = Instant::now();
        self.reserve.release();
        let result = loop {
            match self.empty_the_log() {
                Ok(false) if started.elapsed() < CLOSE_PATIENCE => std::thread::sleep(CLOSE_PATIENCE / 100),
                Ok(false) => {
                    break Err(StoreError::Unusable(
                        "another program is reading it, so the latest ticks are only in its -wal file. Nothing is \
                         lost, but do not copy the store without that file"
                            .into(),
                    ));
                }
                result => break result.map(drop),
            }
        };
        let _ = self.reserve.cover(&self.connection, false);
        result
    }
}

fn connect(path: &Path) -> StoreResult<Connection> {
    // Joined to "." so that no name has a special meaning, such as ":memory:".
    let mut connection = Connection::open(Path::new(".").join(path))?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON",
    )?;
    let is_blank = |connection: &Connection| {
        connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get::<_, bool>(0))
    };
    if is_blank(&connection)? {
        let transaction = connection.transaction_with_behavior(Immediate)?;
        if is_blank(&transaction)? {
            transaction.execute_batch(include_str!("tables.sql"))?;
            transaction.execute_batch(include_str!("books.sql"))?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", VERSION)?;
        }
        transaction.commit()?;
    }
    if pragma(&connection, "application_id")? != APPLICATION_ID {
        return Err(StoreError::Unusable("the file is another program's database; give --store another path".into()));
    }
    let migrations =
        |connection: &Connection| pragma(connection, "user_version").map(|found| migrations_from(found, &MIGRATIONS));
    if !migrations(&connection)?.is_empty() {
        let transaction = connection.transaction_with_behavior(Immediate)?;
        for migration in migrations(&transaction)? {
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", VERSION)?;
        }
        transaction.commit()?;
    }
    check_version(pragma(&connection, "user_version")?)?;
    connection
        .execute_batch("PRAGMA journal_mode = WAL; PRAGMA cache_size = -32768; PRAGMA journal_size_limit = 67108864")?;
    // This syncs the log that a killed process left, before a retry is told that its ticks are on disk. It does that
    // first, so it has served even if the file then has no room to grow.
    match connection.execute_batch("PRAGMA wal_checkpoint").map_err(StoreError::from) {
        Ok(()) | Err(StoreError::Full(_)) => Ok(connection),
        Err(error) => Err(error),
    }
}
