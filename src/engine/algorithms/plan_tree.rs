//! The executions behind every state of a machine that has many.
//!
//! Each state's plan is another state's plan with one more execution, so together they form a tree. A state keeps only
//! its last node. What all states have in common, from the root on, can no longer change: those trades have settled.

use std::hint::select_unpredictable;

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
    settled: Option<Vec<PackedTrade>>,
    /// What pruning counts in. It is kept, since a small tree is pruned at nearly every trade.
    #[serde(skip)]
    counts: Vec<u32>,
}

impl PlanTree {
    pub fn new(settles: bool) -> Self {
        let settled = settles.then(Vec::new);
        Self { steps: Vec::new(), executions: Vec::new(), prune_at: 0, settled, counts: Vec::new() }
    }

    pub fn size(&self) -> usize {
        self.steps.len()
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

    /// Makes room for `tick_count` ticks, each of which adds up to `most_a_tick` nodes, or for as many as come before
    /// the next pruning. [`Self::name_executions`] must follow.
    pub fn shoots(&mut self, most_a_tick: usize, tick_count: usize) -> Shoots<'_> {
        let size = self.steps.len();
        let room = (most_a_tick * tick_count).min(self.prune_at.saturating_sub(size) + most_a_tick);
        self.steps.resize(size + room, Step { previous: ROOT, execution: 0 });
        Shoots { size, prune_at: self.prune_at, steps: &mut self.steps }
    }

    /// Gives each node from `first` on the execution at its tick.
    #[inline]
    pub fn name_executions(&mut self, first: usize, execution_at: impl Fn(usize, bool) -> PackedExecution) {
        let mut next = self.executions.len() as u32;
        self.executions.extend(self.steps[first..].iter_mut().map(|step| {
            let (at, sells) = (step.execution as usize / 2, step.execution % 2 == 1);
            step.execution = next;
            next += 1;
            SidedExecution { execution: execution_at(at, sells), opens: if sells { Side::Short } else { Side::Long } }
        }));
    }

    /// `nodes` are where some of the plans end.
    #[inline]
    pub fn wants_pruning(&self, nodes: [u32; 4]) -> bool {
        wants_pruning(&self.steps, self.steps.len(), self.prune_at, nodes)
    }

    pub fn begin_pruning(&mut self) -> Pruning<'_> {
        self.counts.clear();
        // There is a count for each step, then one for the root, and then one for each execution.
        let length = self.steps.len() + 1 + self.executions.len();
        self.counts.reserve_exact(length.max(SMALL_TREE));
        self.counts.resize(length, 0);
        Pruning { tree: self, plan_count: 0 }
    }

    pub fn take_settled(&mut self) -> Vec<PackedTrade> {
        self.settled.as_mut().map(std::mem::take).unwrap_or_default()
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

    /// Includes what the next pruning needs.
    pub fn heap_bytes(&self) -> usize {
        vec_bytes(&self.steps)
            + vec_bytes(&self.counts).max(4 * (self.steps.len() + self.executions.len()))
            + vec_bytes(&self.executions)
            + self.settled.as_ref().map_or(0, vec_bytes)
    }
}

/// All plans can share a trade only if each of `nodes` has one.
#[inline(always)]
fn wants_pruning(steps: &[Step], size: usize, prune_at: usize, [a, b, c, d]: [u32; 4]) -> bool {
    let has_a_trade = |node: u32| steps.get(node as usize).is_some_and(|step| step.previous != ROOT);
    size >= prune_at || (has_a_trade(a) && has_a_trade(b) && has_a_trade(c) && has_a_trade(d) && prune_at == SMALL_TREE)
}

/// Adds nodes without a branch. Until its execution is named, each only says at which tick it buys or sells.
pub struct Shoots<'a> {
    /// Those from `size` on are spare.
    steps: &'a mut Vec<Step>,
    size: usize,
    prune_at: usize,
}

impl Shoots<'_> {
    /// Returns the node, which exists only if it `is_wanted`.
    #[inline(always)]
    pub fn add_if(&mut self, is_wanted: bool, previous: u32, at: usize, sells: bool) -> u32 {
        let node = self.size;
        self.steps[node] = Step { previous, execution: 2 * at as u32 + u32::from(sells) };
        self.size += usize::from(is_wanted);
        node as u32
    }

    /// As [`PlanTree::wants_pruning`].
    #[inline(always)]
    pub fn want_pruning(&self, nodes: [u32; 4]) -> bool {
        wants_pruning(self.steps, self.size, self.prune_at, nodes)
    }
}

impl Drop for Shoots<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.steps.truncate(self.size);
    }
}

/// Is told where each plan ends, and then drops all that is no part of one.
pub struct Pruning<'a> {
    tree: &'a mut PlanTree,
    plan_count: u32,
}

impl<'a> Pruning<'a> {
    #[inline]
    pub fn keep(&mut self, node: u32) {
        self.keep_if(true, node);
    }

    #[inline]
    pub fn keep_if(&mut self, is_a_plan: bool, node: u32) {
        let root = self.tree.steps.len();
        self.tree.counts[root.min(node as usize)] += u32::from(is_a_plan);
        self.plan_count += u32::from(is_a_plan);
    }

    /// Trades that all the plans share settle at `now`. Returns what gives each kept node its new number.
    pub fn finish(self, now: u64) -> impl Fn(u32) -> u32 + 'a {
        let PlanTree { steps, executions, prune_at, settled, counts } = self.tree;
        let root = steps.len();
        let (users, execution_users) = counts.split_at_mut(root + 1);
        for (at, step) in steps.iter().enumerate().rev() {
            users[root.min(step.previous as usize)] += users[at];
        }
        if let Some(settled) = settled {
            let is_shared = |users: &u32| *users == self.plan_count;
            let mut shared = users[..root].iter_mut().zip(&*steps).filter(|(users, _)| is_shared(users));
            while let Some((entry_users, entry)) = shared.next()
                && let Some((exit_users, exit)) = shared.next()
            {
                let trade = packed_trade(executions, [entry.execution, exit.execution]);
                settled.push(PackedTrade { settled_index: Some(now), ..trade });
                [*entry_users, *exit_users] = [0; 2];
            }
        }
        compact(steps, &mut users[..root]);
        users[root] = ROOT;
        steps.iter().for_each(|step| execution_users[step.execution as usize] = 1);
        compact(executions, execution_users);
        let places: &[u32] = users;
        let moved = move |node: u32| places[root.min(node as usize)];
        for step in steps.iter_mut() {
            *step = Step { previous: moved(step.previous), execution: execution_users[step.execution as usize] };
        }
        let plan_count = self.plan_count as usize;
        let size = steps.len() + plan_count;
        *prune_at = match settled {
            Some(_) => SMALL_TREE.max(steps.len() + size / 2),
            None => steps.len() + size / 4 + LAZY_SLACK,
        };
        // Under a large cap the tree is most of the call's memory, too much to leave to doubling.
        steps.reserve_exact(prune_at.saturating_sub(steps.len()) + 2 * plan_count);
        moved
    }
}

fn packed_trade(executions: &[SidedExecution], pair: [u32; 2]) -> PackedTrade {
    let [entry, exit] = pair.map(|execution| executions[execution as usize]);
    PackedTrade { side: entry.opens, entry: entry.execution, exit: exit.execution, settled_index: None }
}

/// Keeps the items that have users, and puts each one's new place, or [`ROOT`], where its users were.
fn compact<T: Copy>(items: &mut Vec<T>, users: &mut [u32]) {
    let mut kept = 0;
    for (at, place) in users.iter_mut().enumerate() {
        let used = *place > 0;
        items[kept] = items[at];
        *place = select_unpredictable(used, kept as u32, ROOT);
        kept += usize::from(used);
    }
    items.truncate(kept);
}
