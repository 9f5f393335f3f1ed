//! The interface that both databases serve. It moves bytes and knows nothing of their meaning.

use std::ops::Range;

use super::{
    series::{Block, Checkpoint},
    statement::{Rows, Statement},
};
use crate::store::{StoreError, format::VERSION};

/// The most blocks that one read returns.
pub const MAX_BLOCKS_A_READ: i64 = 4096;

/// One read returns no more than this, unless its first block is larger.
pub const MAX_BYTES_A_READ: i64 = 1 << 20;

/// The most blocks that one transaction removes. It must fit the room that SQLite keeps for a full disk.
pub const MAX_BLOCKS_A_PURGE: i64 = 64;

pub type StoreResult<T> = Result<T, StoreError>;

#[derive(Clone, Debug)]
pub struct Row {
    /// Never reused, so a series that was deleted and created again is another series.
    pub id: i64,
    pub name: Vec<u8>,
    pub rules: Vec<u8>,
    pub tick_count: u64,
    pub totals: Vec<u8>,
    pub merges: Merges,
}

/// How far a series' small blocks have been merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Merges {
    /// It rises whenever the blocks are cut differently.
    pub count: u64,
    /// No block before this tick is worth looking at again.
    pub index: u64,
}

/// One series' ticks as of one revision. Reads under it find nothing once the revision has risen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub series_id: i64,
    pub revision: u64,
}

/// Takes effect, whole, only if the series is still of this version and its next offset is `ticks.start`.
#[derive(Debug)]
pub struct Write {
    pub version: Version,
    pub ticks: Range<u64>,
    pub blocks: Vec<Block>,
    pub totals: Vec<u8>,
    pub checkpoint: Option<Checkpoint>,
}

impl Write {
    /// No series has this revision, so it changes nothing. But it is committed as any other write is.
    pub fn without_effect(series_id: i64) -> Self {
        let version = Version { series_id, revision: u64::MAX };
        Self { version, ticks: 0..0, blocks: Vec::new(), totals: Vec::new(), checkpoint: None }
    }

    pub fn bytes(&self) -> usize {
        let checkpoint_bytes = self.checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.bytes.len());
        self.blocks.iter().map(|block| block.bytes.len()).sum::<usize>() + checkpoint_bytes
    }
}

#[async_trait::async_trait]
pub trait Store: Send + Sync {
    /// Whether it can be written now. This creates no file, and changes nothing.
    async fn check(&self) -> StoreResult<()>;

    /// Leaves the store as it should be found after a clean stop. No other call finishes afterwards.
    async fn close(&self) -> StoreResult<()> {
        Ok(())
    }

    /// Does nothing, and returns `false`, if the name is taken.
    async fn insert(&self, name: &str, rules: Vec<u8>) -> StoreResult<bool>;

    /// The rows of those `names` that exist, in any order.
    async fn find(&self, names: Vec<Vec<u8>>) -> StoreResult<Vec<Row>>;

    /// Those whose names lie in `names`, in byte order.
    async fn list(&self, names: Range<Vec<u8>>, limit: u32) -> StoreResult<Vec<Row>>;

    /// Removes a few blocks of deleted or trimmed series, so that appends never wait long. Says whether it found any work.
    async fn purge(&self) -> StoreResult<bool>;

    /// The latest of those that were saved at or before the offset `limit`.
    async fn checkpoint(&self, version: Version, limit: u64) -> StoreResult<Option<Vec<u8>>>;

    /// The blocks that hold `ticks`, in order, or the first several of them.
    async fn blocks(&self, version: Version, ticks: Range<u64>) -> StoreResult<Vec<Block>>;

    /// One durable transaction for writes to distinct series. Says which of them took effect.
    async fn commit(&self, writes: Vec<Write>) -> StoreResult<Vec<bool>>;

    /// What each of `statements` gives, all as of one moment.
    async fn read(&self, statements: Vec<Statement>) -> StoreResult<Vec<Rows>>;

    /// Others can still read meanwhile.
    async fn begin(&self) -> StoreResult<Box<dyn Transaction>>;
}

/// Dropping it rolls it back.
#[async_trait::async_trait]
pub trait Transaction: Send {
    /// What each of `statements` gives.
    async fn run(&mut self, statements: Vec<Statement>) -> StoreResult<Vec<Rows>>;

    /// Runs the last statements, and returns once all are durable.
    async fn commit(self: Box<Self>, statements: Vec<Statement>) -> StoreResult<()>;
}

/// The scripts that lead from each older format to the next.
pub type Migrations = [&'static str; VERSION as usize - 1];

/// Those that a store of the format `found` needs.
pub fn migrations_from(found: i32, all: &'static Migrations) -> &'static [&'static str] {
    usize::try_from(found - 1).ok().and_then(|done| all.get(done..)).unwrap_or_default()
}

pub fn check_version(found: i32) -> StoreResult<()> {
    if found == VERSION {
        return Ok(());
    }
    Err(StoreError::Unusable(format!(
        "it has format version {found}, and this release reads version {VERSION}; upgrade profit"
    )))
}
