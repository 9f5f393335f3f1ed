//! A re-entry delay, both directions, or both: the hold/release recurrence with every state.
//!
//! ```text
//! release[k] = max(release[k], release[k - 1], long[k] + sell - fee, short[k] - buy - fee)
//! ready[k]   = release[k - 1], as it stood `delay` ticks ago
//! long[k]    = max(long[k], ready[k] - buy)
//! short[k]   = max(short[k], ready[k] + sell)
//! ```
//!
//! Under a cap there is a layer `k` for each number of trades, added when a plan first reaches it. With no cap, one
//! layer is its own `k - 1`. Of two plans with equal cash, the one with fewer trades wins.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::plan_tree::{PlanTree, ROOT};
use crate::engine::{
    machine::{Best, Machine, UNREACHED, ValuedTicks, Worth, vec_bytes},
    packed::PackedTrade,
    valuation::Band,
};

/// The best known way to reach a state.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Path {
    cash: i128,
    /// Closed trades.
    trades: u64,
    /// Where its executions end in the tree of plans.
    node: u32,
}

impl Path {
    const IDLE: Self = Self { cash: 0, trades: 0, node: ROOT };
    const NONE: Self = Self { cash: -UNREACHED, ..Self::IDLE };

    /// The most cash that this path can take in, closing `closes` trades, without beating `rival`.
    #[inline]
    fn slack(&self, closes: u64, rival: &Self) -> i128 {
        rival.cash - self.cash - i128::from(self.trades + closes < rival.trades)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Layer {
    /// Flat, and past the delay.
    ready: Path,
    /// Long, then short.
    hold: [Path; 2],
    release: Path,
}

/// A release that is waiting out the delay.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Cooling {
    until_index: u64,
    layer: usize,
    path: Path,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct General {
    layers: Vec<Layer>,
    cooling: VecDeque<Cooling>,
    tree: Option<PlanTree>,
    cap: Option<u32>,
    /// 1 for long only, 2 for both.
    sides: usize,
    delay: u32,
    fee: i128,
}

impl General {
    /// `cap` is at least 1.
    pub fn new(cap: Option<u32>, fee: i128, delay: u32, both_sides: bool, with_trades: bool) -> Self {
        Self {
            layers: vec![Layer { ready: Path::IDLE, hold: [Path::NONE; 2], release: Path::IDLE }],
            cooling: VecDeque::new(),
            tree: with_trades.then(|| PlanTree::new(cap.is_none())),
            cap,
            sides: 1 + usize::from(both_sides),
            delay,
            fee,
        }
    }

    /// `flows` is the cash that buying and selling bring in, and `executions` are their places in the tree.
    /// Returns whether anything changed.
    #[inline]
    fn step<const SIDES: usize>(&mut self, index: u64, flows: [i128; 2], executions: [u32; 2]) -> bool {
        let mut changed = false;
        let mut improve = |rival: &mut Path, from: &Path, closes: u64, flow: i128, execution: u32| {
            let better = flow > from.slack(closes, rival);
            if better {
                let node = self.tree.as_mut().map_or(ROOT, |tree| tree.extend(from.node, execution));
                *rival = Path { cash: from.cash + flow, trades: from.trades + closes, node };
                changed = true;
            }
            better
        };
        let mut below = Path::IDLE;
        for (number, layer) in self.layers.iter_mut().enumerate() {
            if below.slack(0, &layer.release) < 0 {
                layer.release = below;
            }
            let mut released = false;
            for side in 0..SIDES {
                released |=
                    improve(&mut layer.release, &layer.hold[side], 1, flows[1 - side] - self.fee, executions[1 - side]);
            }
            below = layer.release;
            let next = if self.cap.is_some() { number + 1 } else { number };
            if released && self.cap.is_none_or(|cap| next < cap as usize) {
                self.cooling.push_back(Cooling {
                    until_index: index + u64::from(self.delay),
                    layer: next,
                    path: below,
                });
            }
        }
        let mut cooled = false;
        while let Some(Cooling { layer, path, .. }) = self.cooling.pop_front_if(|first| first.until_index <= index) {
            match self.layers.get_mut(layer) {
                Some(layer) => layer.ready = path,
                None => self.layers.push(Layer { ready: path, hold: [Path::NONE; 2], release: below }),
            }
            cooled = true;
        }
        for layer in &mut self.layers {
            for side in 0..SIDES {
                improve(&mut layer.hold[side], &layer.ready, 0, flows[side], executions[side]);
            }
        }
        changed || cooled
    }

    fn prune(&mut self, now: u64) {
        let Some(tree) = self.tree.as_mut().filter(|tree| tree.wants_pruning()) else { return };
        let states = self
            .layers
            .iter_mut()
            .flat_map(|Layer { ready, hold, release }| hold[..self.sides].iter_mut().chain([ready, release]));
        let cooling = self.cooling.iter_mut().map(|cooling| &mut cooling.path);
        tree.prune(&mut states.chain(cooling).map(|path| &mut path.node).collect::<Vec<_>>(), now);
    }

    fn top(&self) -> &Path {
        &self.layers.last().expect("there is always a layer").release
    }
}

impl Machine for General {
    const WORTHWHILE_SKIP: usize = 8;

    fn band(&self) -> Band {
        // The most that buying and selling may bring in.
        let mut most = [UNREACHED; 2];
        for layer in &self.layers {
            for (side, hold) in layer.hold[..self.sides].iter().enumerate() {
                most[side] = most[side].min(layer.ready.slack(0, hold));
                most[1 - side] = most[1 - side].min(hold.slack(1, &layer.release) + self.fee);
            }
        }
        Band { floor: -most[0], ceiling: most[1] }
    }

    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) {
        for (at, (&buy, &sell)) in ticks.buy.iter().zip(ticks.sell).enumerate() {
            let (index, flows) = (ticks.first_index + at as u64, [-buy.into(), sell.into()]);
            let executions =
                self.tree.as_mut().map_or([ROOT; 2], |tree| tree.add_executions(ticks.purchase(at), ticks.sale(at)));
            let changed = if self.sides == 1 {
                self.step::<1>(index, flows, executions)
            } else {
                self.step::<2>(index, flows, executions)
            };
            match &mut self.tree {
                Some(_) if changed => self.prune(index),
                Some(tree) => tree.drop_executions(),
                None => {}
            }
        }
    }

    fn best(&self) -> Best {
        Best { profit: self.top().cash, trades: self.top().trades }
    }

    fn wake_index(&self) -> u64 {
        self.cooling.front().map_or(u64::MAX, |first| first.until_index)
    }

    fn layers(&self) -> usize {
        self.layers.len()
    }

    fn heap_bytes(&self) -> usize {
        vec_bytes(&self.layers)
            + self.cooling.capacity() * size_of::<Cooling>()
            + self.tree.as_ref().map_or(0, PlanTree::heap_bytes)
    }

    fn take_settled(&mut self) -> Vec<PackedTrade> {
        self.tree.as_mut().and_then(|tree| tree.settled.as_mut()).map(std::mem::take).unwrap_or_default()
    }

    fn unsettled(&self) -> Vec<PackedTrade> {
        self.tree.as_ref().map(|tree| tree.trades(self.top().node)).unwrap_or_default()
    }

    fn frontier(&self) -> Vec<i128> {
        self.layers.iter().take(self.top().trades as usize).map(|layer| layer.release.cash).collect()
    }
}
