//! The general hold/release machine: a re-entry delay, both directions, or both.
//!
//! Under a cap it has a layer for each number of trades, added when a plan first reaches it.
//! With no cap one layer feeds itself.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{
    Band, Best, Machine, Run, UNREACHED, Worth,
    trail::{START, Trail},
    vec_bytes,
};
use crate::engine::plan::RoundTrip;

/// The best known way to reach a state.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Path {
    cash: i128,
    /// Closed trades.
    trades: u64,
    mark: u32,
}

impl Path {
    const IDLE: Self = Self { cash: 0, trades: 0, mark: START };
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
pub struct Rolling {
    layers: Vec<Layer>,
    cooling: VecDeque<Cooling>,
    trail: Option<Trail>,
    cap: Option<u32>,
    /// 1 for long only, 2 for both.
    sides: usize,
    delay: u32,
    fee: i128,
}

impl Rolling {
    /// `cap` is at least 1.
    pub fn new(cap: Option<u32>, fee: i128, delay: u32, both_sides: bool, with_trades: bool) -> Self {
        Self {
            layers: vec![Layer { ready: Path::IDLE, hold: [Path::NONE; 2], release: Path::IDLE }],
            cooling: VecDeque::new(),
            trail: with_trades.then(|| Trail::new(cap.is_none())),
            cap,
            sides: 1 + usize::from(both_sides),
            delay,
            fee,
        }
    }

    /// `flows` is the cash that buying and selling bring in, and `fills` their marks.
    /// Returns whether anything changed.
    #[inline]
    fn step<const SIDES: usize>(&mut self, index: u64, flows: [i128; 2], fills: [u32; 2]) -> bool {
        let mut changed = false;
        let mut improve = |rival: &mut Path, from: &Path, closes: u64, flow: i128, fill: u32| {
            let better = flow > from.slack(closes, rival);
            if better {
                let mark = self.trail.as_mut().map_or(START, |trail| trail.extend(from.mark, fill));
                *rival = Path { cash: from.cash + flow, trades: from.trades + closes, mark };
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
                    improve(&mut layer.release, &layer.hold[side], 1, flows[1 - side] - self.fee, fills[1 - side]);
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
                improve(&mut layer.hold[side], &layer.ready, 0, flows[side], fills[side]);
            }
        }
        changed || cooled
    }

    fn prune(&mut self, now: u64) {
        let Some(trail) = self.trail.as_mut().filter(|trail| trail.wants_pruning()) else { return };
        let states = self
            .layers
            .iter_mut()
            .flat_map(|Layer { ready, hold, release }| hold[..self.sides].iter_mut().chain([ready, release]));
        let cooling = self.cooling.iter_mut().map(|cooling| &mut cooling.path);
        trail.prune(&mut states.chain(cooling).map(|path| &mut path.mark).collect::<Vec<_>>(), now);
    }

    fn top(&self) -> &Path {
        &self.layers.last().expect("there is always a layer").release
    }
}

impl Machine for Rolling {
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

    fn sweep<W: Worth>(&mut self, run: &Run<'_, W>) {
        for (at, (&buy, &sell)) in run.buy.iter().zip(run.sell).enumerate() {
            let (index, flows) = (run.first_index + at as u64, [-buy.into(), sell.into()]);
            let fills = self.trail.as_mut().map_or([START; 2], |trail| trail.add_fills(run.purchase(at), run.sale(at)));
            let changed =
                if self.sides == 1 { self.step::<1>(index, flows, fills) } else { self.step::<2>(index, flows, fills) };
            match &mut self.trail {
                Some(_) if changed => self.prune(index),
                Some(trail) => trail.drop_fills(),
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
            + self.trail.as_ref().map_or(0, Trail::heap_bytes)
    }

    fn take_settled(&mut self) -> Vec<RoundTrip> {
        self.trail.as_mut().and_then(|trail| trail.settled.as_mut()).map(std::mem::take).unwrap_or_default()
    }

    fn unsettled(&self) -> Vec<RoundTrip> {
        self.trail.as_ref().map(|trail| trail.trades(self.top().mark)).unwrap_or_default()
    }

    fn frontier(&self) -> Vec<i128> {
        self.layers.iter().take(self.top().trades as usize).map(|layer| layer.release.cash).collect()
    }
}
