//! The interface that both databases serve. It moves bytes and knows nothing of their meaning.

use std::ops::Range;

use super::statements::{Block, Checkpoint, Rewrite};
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

    /// Whether there was such a series. Its blocks are left to [`Self::purge`].
    async fn delete(&self, name: &str) -> StoreResult<bool>;

    /// Removes a few blocks of deleted or trimmed series, so that appends never wait long. Says whether it found any work.
    async fn purge(&self) -> StoreResult<bool>;

    /// The latest of those that were saved at or before the offset `limit`.
    async fn checkpoint(&self, version: Version, limit: u64) -> StoreResult<Option<Vec<u8>>>;

    /// The blocks that hold `ticks`, in order, or the first several of them.
    async fn blocks(&self, version: Version, ticks: Range<u64>) -> StoreResult<Vec<Block>>;

    /// One durable transaction for writes to distinct series. Says which of them took effect.
    async fn commit(&self, writes: Vec<Write>) -> StoreResult<Vec<bool>>;

    /// Begins a transaction, until whose end nobody else can change the series. Others can still read it.
    async fn hold(&self, series_id: i64) -> StoreResult<Box<dyn Held>>;
}

/// An open transaction on one series. Dropping it rolls it back.
#[async_trait::async_trait]
pub trait Held: Send {
    async fn commit(self: Box<Self>, rewrite: Rewrite) -> StoreResult<()>;
}

pub fn check_version(found: i32) -> StoreResult<()> {
    if found == VERSION {
        return Ok(());
    }
    Err(StoreError::Unusable(format!(
        "it has format version {found}, and this release reads version {VERSION}; upgrade profit"
    )))
}
