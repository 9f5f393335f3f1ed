//! The interface that both databases serve. It moves bytes and knows nothing of their meaning.

use std::ops::Range;

use crate::series::{error::StoreError, format::VERSION};

/// The most blocks that one read returns.
pub const MAX_BLOCKS_A_READ: i64 = 4096;

/// The most blocks that one transaction removes.
pub const MAX_BLOCKS_A_PURGE: i64 = 256;

pub type StoreResult<T> = Result<T, StoreError>;

#[derive(Clone, Debug)]
pub struct Row {
    /// Never reused, so a series that was deleted and created again is another series.
    pub id: i64,
    pub name: Vec<u8>,
    pub rules: Vec<u8>,
    pub tick_count: u64,
    pub totals: Vec<u8>,
}

#[derive(Debug)]
pub struct Block {
    pub first_index: u64,
    pub bytes: Vec<u8>,
}

/// Takes effect, whole, only if the series holds exactly `ticks.start` ticks.
#[derive(Debug)]
pub struct Write {
    pub series_id: i64,
    pub ticks: Range<u64>,
    pub blocks: Vec<Block>,
    pub totals: Vec<u8>,
    pub checkpoint: Option<Vec<u8>>,
}

#[async_trait::async_trait]
pub trait Store: Send + Sync {
    /// Whether it can be used now. This creates no file.
    async fn check(&self) -> StoreResult<()>;

    /// Leaves the store as it should be found after a clean stop. No other call finishes afterwards.
    async fn close(&self) -> StoreResult<()> {
        Ok(())
    }

    /// Does nothing if the name is taken.
    async fn insert(&self, name: &str, rules: Vec<u8>) -> StoreResult<()>;

    /// The rows of those `names` that exist, in any order.
    async fn find(&self, names: Vec<Vec<u8>>) -> StoreResult<Vec<Row>>;

    /// In the byte order of names.
    async fn list(&self, after: &str, limit: u32) -> StoreResult<Vec<Row>>;

    /// Whether there was such a series. Its blocks are left to [`Self::purge`].
    async fn delete(&self, name: &str) -> StoreResult<bool>;

    /// Removes a few blocks of deleted series, so that appends never wait long. Says whether it found any work.
    async fn purge(&self) -> StoreResult<bool>;

    async fn checkpoint(&self, series_id: i64) -> StoreResult<Option<Vec<u8>>>;

    /// The blocks that hold `ticks`, in order, or the first several of them.
    async fn blocks(&self, series_id: i64, ticks: Range<u64>) -> StoreResult<Vec<Block>>;

    /// One durable transaction for writes to distinct series. Says which of them took effect.
    async fn commit(&self, writes: Vec<Write>) -> StoreResult<Vec<bool>>;
}

pub fn check_version(found: i32) -> StoreResult<()> {
    if found == VERSION {
        return Ok(());
    }
    Err(StoreError::Unusable(format!(
        "it has format version {found}, and this release reads version {VERSION}; upgrade profit"
    )))
}
