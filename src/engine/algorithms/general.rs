//! A re-entry delay, a minimum hold, or both directions after a crossed tick: the hold/release recurrence with every state.
//!
//! ```text
//! release[k] = max(release[k], release[k - 1], long'[k] + sell - fee, short'[k] - buy - fee)
//! ready[k]   = release[k - 1], as it stood `delay` ticks ago
//! long[k]    = max(long[k], ready[k] - buy)
//! short[k]   = max(short[k], ready[k] + sell)
//! ```
//!
//! `long'` and `short'` are as they stood a minimum hold ago. Only a change of state has to wait, in a queue.
//!
//! Under a cap there is a layer `k` for each number of trades, added when a plan first reaches it. With no cap, one
//! layer is its own `k - 1`. Of two plans with equal cash, the one with fewer trades wins.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::plan_tree::{PlanTree, ROOT};
use crate::{
    engine::{
        grid::GridTicks,
        machine::{Best, Machine, UNREACHED, ValuedTicks, Worth, vec_bytes},
        packed::PackedTrade,
        valuation::Band,
    },
    model::{Direction, Rules},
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

    #[inline]
    fn totals(&self) -> Best {
        Best { profit: self.cash, trades: self.trades }
    }

    /// As [`Best::slack`].
    #[inline]
    fn slack(&self, closes: u64, rival: &Self) -> i128 {
        self.totals().slack(closes, rival.totals())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Layer {
    /// Flat, and past the delay.
    ready: Path,
    /// Long, then short.
    hold: [Path; 2],
    /// The same, of those that have been held long enough. Without a minimum hold these are not used.
    mature: [Path; 2],
    release: Path,
}

/// A release that is waiting out the delay.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Cooling {
    until_index: u64,
    layer: usize,
    path: Path,
}

impl Layer {
    fn new(ready: Path, release: Path) -> Self {
        Self { ready, hold: [Path::NONE; 2], mature: [Path::NONE; 2], release }
    }
}

/// An entry that is waiting out the minimum hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Maturing {
    until_index: u64,
    /// Wide, since it may lie beyond the last time that a tick can have.
    until_time: i128,
    layer: u32,
    side: u8,
    path: Path,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct General {
    layers: Vec<Layer>,
    cooling: VecDeque<Cooling>,
    maturing: VecDeque<Maturing>,
    /// In ticks and in nanoseconds. `None` where a trade may exit at the next tick.
    min_hold: Option<(u32, i64)>,
    tree: Option<PlanTree>,
    cap: Option<u32>,
    /// 1 for long only, 2 for both.
    sides: usize,
    delay: u32,
    fee: i128,
}

impl General {
    /// `cap` is at least 1.
    pub fn new(rules: &Rules, cap: Option<u32>, fee: i128, with_trades: bool) -> Self {
        Self {
            layers: vec![Layer::new(Path::IDLE, Path::IDLE)],
            cooling: VecDeque::new(),
            maturing: VecDeque::new(),
            min_hold: Some(rules.shortest_hold()).filter(|&hold| hold != (1, 0)),
            tree: with_trades.then(|| PlanTree::new(cap.is_none())),
            cap,
            sides: 1 + usize::from(rules.terms().sides() == Direction::Both),
            delay: rules.terms().reentry_delay,
            fee,
        }
    }

    /// `flows` is the cash that buying and selling bring in, and `executions` are their places in the tree.
    /// Returns whether anything changed.
    #[inline]
    fn step<const SIDES: usize>(&mut self, index: u64, time: i128, flows: [i128; 2], executions: [u32; 2]) -> bool {
        let mut changed = false;
        while let Some(entry) =
            self.maturing.pop_front_if(|first| first.until_index <= index && first.until_time <= time)
        {
            (self.layers[entry.layer as usize].mature[usize::from(entry.side)], changed) = (entry.path, true);
        }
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
                let held = if self.min_hold.is_some() { &layer.mature[side] } else { &layer.hold[side] };
                released |= improve(&mut layer.release, held, 1, flows[1 - side] - self.fee, executions[1 - side]);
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
                None => self.layers.push(Layer::new(path, below)),
            }
            cooled = true;
        }
        for (number, layer) in (0..).zip(&mut self.layers) {
            for side in 0..SIDES {
                let entered = improve(&mut layer.hold[side], &layer.ready, 0, flows[side], executions[side]);
                if let Some((ticks, span)) = self.min_hold.filter(|_| entered) {
                    let (until_index, until_time) = (index + u64::from(ticks), time + i128::from(span));
                    self.maturing.push_back(Maturing {
                        until_index,
                        until_time,
                        layer: number,
                        side: side as u8,
                        path: layer.hold[side],
                    });
                }
            }
        }
        changed || cooled
    }

    fn prune(&mut self, now: u64) {
        let Some(tree) = &mut self.tree else { return };
        // Trades settle only without a cap, where there is one layer.
        let Layer { ready, hold, mature, release } = &self.layers[0];
        let held = if self.min_hold.is_some() { mature } else { hold };
        if !tree.wants_pruning([&held[0], &held[self.sides - 1], ready, release].map(|path| path.node)) {
            return;
        }
        let mature_sides = if self.min_hold.is_some() { self.sides } else { 0 };
        let mut for_each_node = |visit: &mut dyn FnMut(&mut u32)| {
            for Layer { ready, hold, mature, release } in &mut self.layers {
                let paths = hold[..self.sides].iter_mut().chain(&mut mature[..mature_sides]).chain([ready, release]);
                paths.for_each(|path| visit(&mut path.node));
            }
            self.cooling.iter_mut().for_each(|cooling| visit(&mut cooling.path.node));
            self.maturing.iter_mut().for_each(|entry| visit(&mut entry.path.node));
        };
        let mut pruning = tree.begin_pruning();
        for_each_node(&mut |node| pruning.keep(*node));
        let moved = pruning.finish(now);
        for_each_node(&mut |node| *node = moved(*node));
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
                let held = if self.min_hold.is_some() { &layer.mature[side] } else { hold };
                most[1 - side] = most[1 - side].min(held.slack(1, &layer.release) + self.fee);
            }
        }
        Band { floor: -most[0], ceiling: most[1] }
    }

    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) {
        for (at, (&buy, &sell)) in ticks.buy.iter().zip(ticks.sell).enumerate() {
            let (index, flows) = (ticks.first_index + at as u64, [-buy.into(), sell.into()]);
            let executions =
                self.tree.as_mut().map_or([ROOT; 2], |tree| tree.add_executions(ticks.purchase(at), ticks.sale(at)));
            let time =
                ticks.times.get(at).filter(|_| matches!(self.min_hold, Some((_, 1..)))).map_or(0, |&time| time.into());
            let changed = if self.sides == 1 {
                self.step::<1>(index, time, flows, executions)
            } else {
                self.step::<2>(index, time, flows, executions)
            };
            match &mut self.tree {
                Some(_) if changed => self.prune(index),
                Some(tree) => tree.drop_executions(),
                None => {}
            }
        }
    }

    fn best(&self) -> Best {
        self.top().totals()
    }

    fn wake(&self, ticks: GridTicks<'_>) -> usize {
        let place = |index: u64| index.saturating_sub(ticks.first_index).min(ticks.bids.len() as u64) as usize;
        let mature = |first: &Maturing| match self.min_hold {
            Some((_, 1..)) => {
                place(first.until_index).max(ticks.times.partition_point(|&time| i128::from(time) < first.until_time))
            }
            _ => place(first.until_index),
        };
        let cool = self.cooling.front().map_or(ticks.bids.len(), |first| place(first.until_index));
        self.maturing.front().map_or(cool, |first| cool.min(mature(first)))
    }

    fn layers(&self) -> usize {
        self.layers.len()
    }

    fn heap_bytes(&self) -> usize {
        vec_bytes(&self.layers)
            + self.cooling.capacity() * size_of::<Cooling>()
            + self.maturing.capacity() * size_of::<Maturing>()
            + self.tree.as_ref().map_or(0, PlanTree::heap_bytes)
    }

    fn forget_trades(&mut self) {
        self.tree = None;
    }

    fn take_settled(&mut self) -> Vec<PackedTrade> {
        self.tree.as_mut().map(PlanTree::take_settled).unwrap_or_default()
    }

    fn unsettled(&self) -> Vec<PackedTrade> {
        self.tree.as_ref().map(|tree| tree.trades(self.top().node)).unwrap_or_default()
    }

    fn frontier(&self) -> Vec<i128> {
        self.layers.iter().take(self.top().trades as usize).map(|layer| layer.release.cash).collect()
    }
}
