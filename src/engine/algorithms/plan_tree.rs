//! The executions behind every state of the general machine.
//!
//! Each state's plan is another state's plan with one more execution, so together they form a tree. A state keeps only
//! its last node. What all states have in common, from the root on, can no longer change: those trades have settled.

use serde::{Deserialize, Serialize};

use crate::{
    engine::{
        machine::vec_bytes,
        packed::{PackedExecution, PackedTrade, SavedSide},
    },
    model::Side,
};

/// The node of a plan with no unsettled execution.
pub const ROOT: u32 = u32::MAX;
/// A tree this small is pruned whenever a trade could settle. A larger one waits until it has grown by half.
const SMALL_TREE: usize = 128;
/// Under a cap no trade settles, so pruning only saves memory and can wait for this many new nodes.
const LAZY_SLACK: usize = 4096;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct SidedExecution {
    execution: PackedExecution,
    /// The side of the trade, if this is its entry.
    #[serde(with = "SavedSide")]
    opens: Side,
}

/// A node of the tree. Each is stored after its parent, so one backward pass visits children first.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Step {
    previous: u32,
    execution: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanTree {
    steps: Vec<Step>,
    executions: Vec<SidedExecution>,
    prune_at: usize,
    /// `None` under a cap, where a trade is never final before the end.
    pub settled: Option<Vec<PackedTrade>>,
}

impl PlanTree {
    pub fn new(settles: bool) -> Self {
        Self { steps: Vec::new(), executions: Vec::new(), prune_at: 0, settled: settles.then(Vec::new) }
    }

    /// Records a tick's purchase and sale, and returns their places.
    pub fn add_executions(&mut self, purchase: PackedExecution, sale: PackedExecution) -> [u32; 2] {
        self.executions.extend(
            [(purchase, Side::Long), (sale, Side::Short)].map(|(execution, opens)| SidedExecution { execution, opens }),
        );
        [self.executions.len() as u32 - 2, self.executions.len() as u32 - 1]
    }

    /// The node of the plan at `previous` followed by `execution`.
    #[inline]
    pub fn extend(&mut self, previous: u32, execution: u32) -> u32 {
        self.steps.push(Step { previous, execution });
        self.steps.len() as u32 - 1
    }

    /// Forgets the executions of a tick that changed nothing, so that sweeping it leaves no trace.
    pub fn drop_executions(&mut self) {
        self.executions.truncate(self.executions.len() - 2);
    }

    /// `nodes` are where some of the plans end. All plans can share a trade only if each of these has one.
    #[inline]
    pub fn wants_pruning(&self, nodes: [u32; 4]) -> bool {
        let has_a_trade = |node: u32| self.steps.get(node as usize).is_some_and(|step| step.previous != ROOT);
        self.steps.len() >= self.prune_at || (self.prune_at == SMALL_TREE && nodes.into_iter().all(has_a_trade))
    }

    /// Keeps only the plans that end at `nodes`, and renumbers those. Trades that all of them share settle at `now`.
    pub fn prune(&mut self, nodes: &mut [&mut u32], now: u64) {
        let mut users = vec![0_u32; self.steps.len()];
        for node in nodes.iter().filter(|node| ***node != ROOT) {
            users[**node as usize] += 1;
        }
        for (at, step) in self.steps.iter().enumerate().rev().filter(|(_, step)| step.previous != ROOT) {
            users[step.previous as usize] += users[at];
        }
        if let Some(settled) = &mut self.settled {
            let shared: Vec<usize> = (0..users.len()).filter(|&at| users[at] as usize == nodes.len()).collect();
            for pair in shared.as_chunks::<2>().0 {
                let trade = packed_trade(&self.executions, pair.map(|at| self.steps[at].execution));
                settled.push(PackedTrade { settled_index: Some(now), ..trade });
                pair.iter().for_each(|&at| users[at] = 0);
            }
        }
        let mut execution_users = vec![0_u32; self.executions.len()];
        for (step, _) in self.steps.iter().zip(&users).filter(|(_, users)| **users > 0) {
            execution_users[step.execution as usize] = 1;
        }
        let (new_steps, new_executions) =
            (compact(&mut self.steps, users), compact(&mut self.executions, execution_users));
        let moved = |node: u32| new_steps.get(node as usize).copied().unwrap_or(ROOT);
        for step in &mut self.steps {
            *step = Step { previous: moved(step.previous), execution: new_executions[step.execution as usize] };
        }
        nodes.iter_mut().for_each(|node| **node = moved(**node));
        let size = self.steps.len() + nodes.len();
        self.prune_at = match self.settled {
            Some(_) => SMALL_TREE.max(self.steps.len() + size / 2),
            None => self.steps.len() + size / 4 + LAZY_SLACK,
        };
        // Under a large cap the tree is most of the call's memory, too much to leave to doubling.
        self.steps.reserve_exact(self.prune_at.saturating_sub(self.steps.len()) + 2 * nodes.len());
    }

    /// The trades of the plan at `node`, which ends with an exit.
    pub fn trades(&self, mut node: u32) -> Vec<PackedTrade> {
        let mut executions = Vec::new();
        while let Some(step) = self.steps.get(node as usize) {
            executions.push(step.execution);
            node = step.previous;
        }
        executions.reverse();
        executions.as_chunks().0.iter().map(|&pair| packed_trade(&self.executions, pair)).collect()
    }

    /// Includes what pruning needs for a moment.
    pub fn heap_bytes(&self) -> usize {
        vec_bytes(&self.steps)
            + 4 * self.steps.len()
            + vec_bytes(&self.executions)
            + self.settled.as_ref().map_or(0, vec_bytes)
    }
}

fn packed_trade(executions: &[SidedExecution], pair: [u32; 2]) -> PackedTrade {
    let [entry, exit] = pair.map(|execution| executions[execution as usize]);
    PackedTrade { side: entry.opens, entry: entry.execution, exit: exit.execution, settled_index: None }
}

/// Keeps the items that have users, and returns each old place's new one, or [`ROOT`].
fn compact<T: Copy>(items: &mut Vec<T>, mut users: Vec<u32>) -> Vec<u32> {
    let mut kept = 0;
    for (at, place) in users.iter_mut().enumerate() {
        let used = *place > 0;
        items[kept] = items[at];
        *place = if used { kept as u32 } else { ROOT };
        kept += usize::from(used);
    }
    items.truncate(kept);
    users
}
