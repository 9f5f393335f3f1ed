//! The fills behind every state of the rolling machine, as a tree that shares common beginnings.

use serde::{Deserialize, Serialize};

use super::vec_bytes;
use crate::{
    engine::plan::{Fill, RoundTrip},
    model::Side,
};

/// The mark of a plan with no unsettled fill.
pub const START: u32 = u32::MAX;
/// A tree this small is pruned after every change, so that trades settle promptly.
const SMALL_TREE: usize = 64;
/// Growth allowed between prunings where nothing waits for them.
const LAZY_SLACK: usize = 4096;

/// Steps are stored after their predecessors, so one backward pass visits children first.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Step {
    previous: u32,
    fill: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trail {
    steps: Vec<Step>,
    /// Each with the side of a trade that it would open.
    fills: Vec<(Fill, Side)>,
    prune_at: usize,
    /// `None` under a cap, where a trade is never final before the end.
    pub settled: Option<Vec<RoundTrip>>,
}

impl Trail {
    pub fn new(settles: bool) -> Self {
        Self { steps: Vec::new(), fills: Vec::new(), prune_at: 0, settled: settles.then(Vec::new) }
    }

    /// Records a tick's purchase and sale, and returns their marks.
    pub fn add_fills(&mut self, purchase: Fill, sale: Fill) -> [u32; 2] {
        self.fills.extend([(purchase, Side::Long), (sale, Side::Short)]);
        [self.fills.len() as u32 - 2, self.fills.len() as u32 - 1]
    }

    /// The mark of the plan at `previous` followed by `fill`.
    #[inline]
    pub fn extend(&mut self, previous: u32, fill: u32) -> u32 {
        self.steps.push(Step { previous, fill });
        self.steps.len() as u32 - 1
    }

    /// Forgets the fills of a tick that changed nothing, so that sweeping it leaves no trace.
    pub fn drop_fills(&mut self) {
        self.fills.truncate(self.fills.len() - 2);
    }

    pub fn wants_pruning(&self) -> bool {
        self.steps.len() >= self.prune_at
    }

    /// Drops what no mark leads to and rewrites the marks. Trades that all of them share settle at `now`.
    pub fn prune(&mut self, marks: &mut [&mut u32], now: u64) {
        let mut users = vec![0_u32; self.steps.len()];
        for mark in marks.iter().filter(|mark| ***mark != START) {
            users[**mark as usize] += 1;
        }
        for (at, step) in self.steps.iter().enumerate().rev().filter(|(_, step)| step.previous != START) {
            users[step.previous as usize] += users[at];
        }
        if let Some(settled) = &mut self.settled {
            let shared: Vec<usize> = (0..users.len()).filter(|&at| users[at] as usize == marks.len()).collect();
            for pair in shared.as_chunks::<2>().0 {
                let trip = round_trip(&self.fills, pair.map(|at| self.steps[at].fill));
                settled.push(RoundTrip { settled_index: Some(now), ..trip });
                pair.iter().for_each(|&at| users[at] = 0);
            }
        }
        let mut fill_users = vec![0_u32; self.fills.len()];
        for (step, _) in self.steps.iter().zip(&users).filter(|(_, users)| **users > 0) {
            fill_users[step.fill as usize] = 1;
        }
        let (new_steps, new_fills) = (compact(&mut self.steps, users), compact(&mut self.fills, fill_users));
        let moved = |mark: u32| new_steps.get(mark as usize).copied().unwrap_or(START);
        for step in &mut self.steps {
            *step = Step { previous: moved(step.previous), fill: new_fills[step.fill as usize] };
        }
        marks.iter_mut().for_each(|mark| **mark = moved(**mark));
        let size = self.steps.len() + marks.len();
        self.prune_at = match self.settled {
            Some(_) if size <= SMALL_TREE => 0,
            Some(_) => self.steps.len() + size / 2,
            None => self.steps.len() + size / 4 + LAZY_SLACK,
        };
        // Under a large cap the tree is most of the call's memory, too much to leave to doubling.
        self.steps.reserve_exact(self.prune_at.saturating_sub(self.steps.len()) + 2 * marks.len());
    }

    /// The trades of the plan at `mark`, which ends with an exit.
    pub fn trades(&self, mut mark: u32) -> Vec<RoundTrip> {
        let mut fills = Vec::new();
        while let Some(step) = self.steps.get(mark as usize) {
            fills.push(step.fill);
            mark = step.previous;
        }
        fills.reverse();
        fills.as_chunks().0.iter().map(|&pair| round_trip(&self.fills, pair)).collect()
    }

    /// Includes what pruning needs for a moment.
    pub fn heap_bytes(&self) -> usize {
        vec_bytes(&self.steps)
            + 4 * self.steps.len()
            + vec_bytes(&self.fills)
            + self.settled.as_ref().map_or(0, vec_bytes)
    }
}

fn round_trip(fills: &[(Fill, Side)], pair: [u32; 2]) -> RoundTrip {
    let [(entry, side), (exit, _)] = pair.map(|fill| fills[fill as usize]);
    RoundTrip { side, entry, exit, settled_index: None }
}

/// Keeps the items that have users, and returns each old place's new one, or [`START`].
fn compact<T: Copy>(items: &mut Vec<T>, mut users: Vec<u32>) -> Vec<u32> {
    let mut kept = 0;
    for (at, place) in users.iter_mut().enumerate() {
        let used = *place > 0;
        items[kept] = items[at];
        *place = if used { kept as u32 } else { START };
        kept += usize::from(used);
    }
    items.truncate(kept);
    users
}
