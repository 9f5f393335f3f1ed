//! Grows the tree of plans from the choices that the recurrence made. The trades, and the ticks at which they settle,
//! are those of the general machine.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use super::{FLAT, LONG, SHORT, Waits};
use crate::engine::{
    algorithms::plan_tree::{PlanTree, ROOT, Shoots},
    machine::{ValuedTicks, Worth, vec_bytes},
    packed::PackedTrade,
};

/// The terms of the recurrence that beat their state at one tick, as bits.
#[derive(Clone, Copy, Default)]
pub struct Choices(u8);

impl Choices {
    pub const CLOSES_LONG: Self = Self(1);
    pub const CLOSES_SHORT: Self = Self(2);
    pub const OPENS_LONG: Self = Self(4);
    pub const OPENS_SHORT: Self = Self(8);
    const MOST: usize = 4;

    #[inline(always)]
    pub fn with(self, choice: Self, is_made: bool) -> Self {
        Self(self.0 | (choice.0 * u8::from(is_made)))
    }

    #[inline(always)]
    fn has(self, choice: Self) -> bool {
        self.0 & choice.0 != 0
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plans {
    tree: PlanTree,
    /// A ring with the node at which each state's plan ended, after each of the latest ticks.
    nodes: Vec<[u32; 3]>,
    latest: usize,
    waits: Waits,
}

impl Plans {
    pub(super) fn new(waits: Waits) -> Self {
        Self { tree: PlanTree::new(true), nodes: vec![[ROOT; 3]; waits.ring_length()], latest: 0, waits }
    }

    /// There is one of `choices` for each of `ticks`.
    pub fn follow<W: Worth>(&mut self, choices: &[Choices], ticks: &ValuedTicks<'_, W>) {
        let mut start = 0;
        while start < choices.len() {
            let rest = &choices[start..];
            let first_shoot = self.tree.size();
            let prunes_at = if self.waits.both_sides { self.grow::<true>(rest) } else { self.grow::<false>(rest) };
            self.tree.name_executions(first_shoot, |at, sells| match sells {
                true => ticks.sale(start + at),
                false => ticks.purchase(start + at),
            });
            let Some(at) = prunes_at else { return };
            self.prune(ticks.first_index + (start + at) as u64);
            start += at + 1;
        }
    }

    /// Follows `choices` to their end, or to the first after which the tree is to be pruned, and returns its place.
    #[inline(never)]
    fn grow<const BOTH: bool>(&mut self, choices: &[Choices]) -> Option<usize> {
        let Self { tree, nodes, latest, waits: Waits { delay, hold, .. } } = self;
        let [delay, hold] = [*delay, *hold];
        let mask = nodes.len() - 1;
        let nodes = &mut nodes[..=mask];
        let mut shoots = tree.shoots(Choices::MOST, choices.len());
        let [mut release, mut long, mut short] = nodes[*latest & mask];
        let mut now = *latest;
        let mut prunes_at = None;
        for (at, &made) in choices.iter().enumerate() {
            now += 1;
            let earlier = |nodes: &[[u32; 3]], ago: usize, state: usize| nodes[now.wrapping_sub(ago) & mask][state];
            let extend = |shoots: &mut Shoots<'_>, kept: u32, choice: Choices, from: u32, sells: bool| {
                select_unpredictable(made.has(choice), shoots.add_if(made.has(choice), from, at, sells), kept)
            };
            let mature_long = earlier(nodes, hold, LONG);
            let mature_short = earlier(nodes, hold, SHORT);
            release = extend(&mut shoots, release, Choices::CLOSES_LONG, mature_long, true);
            if BOTH {
                release = extend(&mut shoots, release, Choices::CLOSES_SHORT, mature_short, false);
            }
            nodes[now & mask][FLAT] = release;
            let ready = earlier(nodes, delay, FLAT);
            long = extend(&mut shoots, long, Choices::OPENS_LONG, ready, false);
            nodes[now & mask][LONG] = long;
            if BOTH {
                short = extend(&mut shoots, short, Choices::OPENS_SHORT, ready, true);
                nodes[now & mask][SHORT] = short;
            }
            let [long, short] = if hold > 1 { [mature_long, mature_short] } else { [long, short] };
            let has_waited = |ago: usize, state: usize| earlier(nodes, ago, state) != earlier(nodes, ago + 1, state);
            if shoots.want_pruning([long, if BOTH { short } else { long }, ready, release])
                && (made.0 != 0 || has_waited(delay, FLAT) || has_waited(hold, LONG) || has_waited(hold, SHORT))
            {
                prunes_at = Some(at);
                break;
            }
        }
        *latest = now & mask;
        prunes_at
    }

    fn prune(&mut self, now: u64) {
        let Self { tree, nodes, latest, waits } = self;
        let mask = nodes.len() - 1;
        let place = |ago: usize| latest.wrapping_sub(ago) & mask;
        // The plans that count are each state's own, and each one that is waiting or has just finished waiting.
        let reach = |state: usize| if state == FLAT || waits.hold > 1 { waits.of(state) + 1 } else { 0 };
        let mut pruning = tree.begin_pruning();
        for state in waits.states() {
            pruning.keep(nodes[place(0)][state]);
            for ago in 0..reach(state) {
                let node = nodes[place(ago)][state];
                pruning.keep_if(ago == 0 || node != nodes[place(ago - 1)][state], node);
            }
        }
        let moved = pruning.finish(now);
        for state in waits.states() {
            for ago in 0..reach(state).max(1) {
                let node = &mut nodes[place(ago)][state];
                *node = moved(*node);
            }
        }
    }

    pub fn take_settled(&mut self) -> Vec<PackedTrade> {
        self.tree.take_settled()
    }

    pub fn unsettled(&self) -> Vec<PackedTrade> {
        self.tree.trades(self.nodes[self.latest][FLAT])
    }

    pub fn heap_bytes(&self) -> usize {
        self.tree.heap_bytes() + vec_bytes(&self.nodes)
    }
}
