//! Estimates of what work costs, which decide where it runs. The unit is one tick under the simplest rules.

use crate::{driver::Solver, engine::Steps, model::Ticks, review::Recorder};

/// Work up to this effort usually takes under a tenth of a millisecond, less than handing it to a worker would.
pub const LIGHT: u64 = 1 << 15;
/// Heavier work is told apart at these efforts, which are some milliseconds, a twentieth of a second and a second.
pub const CLASSES: [u64; 3] = [1 << 20, 1 << 24, 1 << 28];

const A_GENERAL_STEP: u64 = 4;
const A_CUT: u64 = 64;
const AN_EVENT: u64 = 32;
const A_REVIEWED_TICK: u64 = 32;
/// The test of chance takes about this much however few the ticks are.
const A_REVIEW: u64 = 1 << 20;
/// Reading a plan out of a solver, or saving it, takes about one unit for this many bytes of its state.
const STATE_BYTES_A_UNIT: u64 = 4;

fn weight(steps: Steps) -> u64 {
    if steps.are_general { A_GENERAL_STEP } else { 1 }
}

/// The most that solving a batch could cost.
pub fn of_batch(solver: &Solver, ticks: &Ticks<'_>) -> u64 {
    let steps = solver.steps(ticks.len(), ticks.column_lengths().1.is_some());
    weight(steps) * steps.most + A_CUT * solver.cuts(ticks) + AN_EVENT * ticks.fills.len() as u64
}

/// What solving ticks again would cost as things stand.
pub fn of_replay(solver: &Solver, tick_count: usize) -> u64 {
    let steps = solver.steps(tick_count, false);
    weight(steps) * steps.usual
}

/// One pass over a solver's state.
pub fn of_state(bytes: usize) -> u64 {
    bytes as u64 / STATE_BYTES_A_UNIT
}

/// Making events into protobuf messages.
pub fn of_events(count: usize) -> u64 {
    AN_EVENT * count as u64
}

/// Keeping ticks and fills for a review.
pub fn of_recording(tick_count: usize, fill_count: usize) -> u64 {
    A_GENERAL_STEP * tick_count as u64 + 8 * AN_EVENT * fill_count as u64
}

/// The review of all that `recorder` has, with its best plan.
pub fn of_review(recorder: &Recorder) -> u64 {
    let rules = recorder.rules();
    let layers = rules.terms().max_trades.filter(|_| rules.have_a_wait()).map_or(0, u64::from);
    A_REVIEW + recorder.tick_count() as u64 * (A_REVIEWED_TICK + A_GENERAL_STEP * layers)
}
