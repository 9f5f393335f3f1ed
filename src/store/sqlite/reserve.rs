//! Room on the disk that is kept for the day when it is full.
//!
//! SQLite needs free space even to read or to delete: for its index of the log, for the log itself, and to move the log
//! into the file. So a file of zeros holds that space, and is removed when it is needed.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Read},
    path::{Path, PathBuf},
};

use rusqlite::Connection;

use crate::store::{StoreError, StoreResult};

/// Enough for the log of one trim, deletion or purge.
const WORKING_BYTES: u64 = 2 << 20;
/// The reserve grows in steps of this, which also covers SQLite's index of the log.
const STEP_BYTES: u64 = 128 << 10;

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::Full(error.to_string()),
            _ => Self::Unusable(format!("its folder cannot be written: {error}")),
        }
    }
}

/// Opens a file for appending. A new one is for its owner alone, and SQLite gives its own files the store's mode.
pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path)
}

/// What `ulimit -f` allows.
fn max_file_bytes() -> u64 {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::Fsize).current.unwrap_or(u64::MAX);
    #[cfg(not(unix))]
    u64::MAX
}

pub struct Reserve {
    store: PathBuf,
    path: PathBuf,
}

impl Reserve {
    pub fn of(store: &Path) -> Self {
        // SQLite follows a link too, so this is on the same disk as its files.
        let store = fs::canonicalize(store).unwrap_or_else(|_| store.into());
        let mut path = store.clone().into_os_string();
        path.push("-reserve");
        Self { store, path: path.into() }
    }

    /// Fails unless the store could still be emptied after the transaction that `connection` has open. One that fits
    /// the file's free pages may borrow the reserve for its log, since emptying the log gives all of that back.
    pub fn cover(&self, connection: &Connection, may_borrow: bool) -> StoreResult<()> {
        let number = |pragma| connection.prepare_cached(pragma)?.query_row([], |row| row.get::<_, u32>(0));
        let store_bytes = u64::from(number("PRAGMA page_count")?) * u64::from(number("PRAGMA page_size")?);
        let limit = max_file_bytes();
        if store_bytes > limit {
            return Err(StoreError::Full(format!("this process may write no file past {limit} bytes (ulimit -f)")));
        }
        let still_in_the_log = store_bytes.saturating_sub(fs::metadata(&self.store)?.len());
        let wanted = (still_in_the_log + store_bytes.min(WORKING_BYTES)).next_multiple_of(STEP_BYTES).min(limit);
        let missing = wanted.saturating_sub(fs::metadata(&self.path).map_or(0, |file| file.len()));
        if missing > 0 && !(may_borrow && still_in_the_log == 0) {
            io::copy(&mut io::repeat(0).take(missing), &mut open_private(&self.path)?)?;
        }
        Ok(())
    }

    pub fn release(&self) {
        let _ = fs::remove_file(&self.path);
    }
}
