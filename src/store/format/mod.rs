//! The bytes that are stored, as `docs/storage.md` describes them. Every version's records must stay readable.

mod block;
mod book;
mod changes;
mod edition;
mod records;
pub mod seal;

pub use block::{Contents, MAX_BLOCK_FILLS, MAX_BLOCK_TICKS, decode_block, decoded_bytes, encode_block};
pub use book::{BookState, decode_book, decode_execution, encode_book, encode_execution};
pub use edition::Edition;
pub use records::{
    Unreadable, decode_checkpoint, decode_rules, decode_totals, encode_checkpoint, encode_rules, encode_totals,
};

/// The newest format that this release reads, and the one that it writes.
pub const VERSION: i32 = 3;
