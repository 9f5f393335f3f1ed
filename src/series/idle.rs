//! What stays in memory of a series between two appends.

use super::open::{Open, Opener};
use crate::{
    resources::Lease,
    store::format::{Edition, decode_checkpoint, decode_rules, encode_checkpoint, encode_rules},
};

/// With more series than this in memory, the idle ones are packed. With fewer, that would cost more time than the
/// memory is worth.
const MOST_UNPACKED_SERIES: usize = 2048;
/// A state that holds more is not packed, since that would take long and save little.
const MOST_PACKED_HEAP_BYTES: usize = 1 << 10;

pub enum Idle {
    Ready(Box<Open>),
    Packed(Box<Packed>),
}

/// A solver as the bytes of its rules and of a checkpoint, which take a fifth of the memory.
pub struct Packed {
    series_id: i64,
    edition: Edition,
    replay_effort: u64,
    rules: Box<[u8]>,
    state: Box<[u8]>,
    _lease: Lease,
}

impl Idle {
    /// It never waits for memory, nor asks a cache for any.
    pub fn new(open: Open, series_count: usize, opener: &Opener) -> Self {
        let solver = open.solver();
        let is_worth_packing = series_count > MOST_UNPACKED_SERIES && solver.heap_bytes() <= MOST_PACKED_HEAP_BYTES;
        let Some(state) = solver.state().filter(|_| is_worth_packing) else { return Self::Ready(Box::new(open)) };
        let series_id = open.version().series_id;
        let state: Box<[u8]> = encode_checkpoint(series_id, state)[..].into();
        let rules: Box<[u8]> = encode_rules("", solver.rules())[..].into();
        let mut lease = opener.resources.budget.lease();
        lease.record(size_of::<Packed>() + rules.len() + state.len());
        let Open { edition, replay_effort, .. } = open;
        Self::Packed(Box::new(Packed { series_id, edition, replay_effort, rules, state, _lease: lease }))
    }

    /// With `None`, the series is opened from the store like any other.
    pub fn wake(self, opener: &Opener) -> Option<Open> {
        let packed = match self {
            Self::Ready(open) => return Some(*open),
            Self::Packed(packed) => *packed,
        };
        let rules = decode_rules("", &packed.rules).ok()?;
        let state = decode_checkpoint(packed.series_id, &packed.state)?;
        let mut open = opener.resume(packed.series_id, &rules, packed.edition, state).ok()?;
        open.replay_effort = packed.replay_effort;
        Some(open)
    }
}
