//! Runs one machine over ticks: skips those inside its band, and sweeps the runs between.

use serde::{Deserialize, Serialize};

use super::{
    Supervisor,
    intake::{Stretch, out_of_range},
    machines::{Band, Best, Clamp, Ladder, MAX_RUN_TICKS, Machine, Rolling, Run, Swings, Worth},
    plan::RoundTrip,
    scan::{Backend, Bounds},
    valuation::Valuation,
};
use crate::model::{Direction, Error, Include, Rules};

/// Ticks that matter come in clusters, so a run goes on for a while past the one that was found.
const FIRST_RUN_TICKS: usize = 16;
/// A search that skips fewer ticks than this was not worth making, and the next run is longer.
const WORTHWHILE_SKIP: usize = 8;
/// State updates between two questions to the supervisor.
const STEPS_BETWEEN_CHECKS: usize = 1 << 15;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum AnyMachine {
    Ladder(Ladder),
    Clamp(Clamp),
    Swings(Box<Swings>),
    Rolling(Box<Rolling>),
}

macro_rules! on_machine {
    ($any:expr, $machine:ident => $body:expr) => {
        match $any {
            AnyMachine::Ladder($machine) => $body,
            AnyMachine::Clamp($machine) => $body,
            AnyMachine::Swings($machine) => $body,
            AnyMachine::Rolling($machine) => $body,
        }
    };
}

/// What a track needs from its solver for one batch.
pub struct Context<'a> {
    pub valuation: &'a Valuation,
    pub backend: Backend,
    pub supervisor: &'a mut dyn Supervisor,
    /// The solver's state outside this track.
    pub other_bytes: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Track {
    machine: AnyMachine,
    feeder: Feeder,
}

/// Whether the rules need the general machine.
pub fn needs_rolling(rules: &Rules) -> bool {
    rules.reentry_delay > 0 || rules.direction == Direction::Both
}

impl Track {
    /// The fastest machine that gives what is asked, under `cap` in place of the rules' own.
    pub fn new(rules: &Rules, cap: Option<u32>, include: Include, valuation: &Valuation) -> Self {
        let (fee, totals_only) = (valuation.fee, include == Include::default());
        let machine = match cap {
            Some(0) => AnyMachine::Ladder(Ladder::new(0, fee)),
            _ if needs_rolling(rules) => {
                let both_sides = rules.direction == Direction::Both;
                AnyMachine::Rolling(Box::new(Rolling::new(cap, fee, rules.reentry_delay, both_sides, include.trades)))
            }
            Some(cap @ ..=Ladder::MAX_CAP) if totals_only => AnyMachine::Ladder(Ladder::new(cap, fee)),
            None if totals_only => AnyMachine::Clamp(Clamp::new(fee)),
            _ => AnyMachine::Swings(Box::new(Swings::new(cap, fee, include))),
        };
        let mirrored = rules.direction == Direction::Short;
        Self { machine, feeder: Feeder { mirrored, narrow_prices: Some(valuation.narrow_prices()) } }
    }

    pub fn feed(&mut self, stretch: Stretch<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        match &mut self.machine {
            AnyMachine::Ladder(machine) => self.feeder.feed(machine, stretch, context),
            AnyMachine::Clamp(machine) => self.feeder.feed(machine, stretch, context),
            AnyMachine::Swings(machine) => self.feeder.feed(&mut **machine, stretch, context),
            AnyMachine::Rolling(machine) => self.feeder.feed(&mut **machine, stretch, context),
        }
    }

    pub fn best(&self) -> Best {
        on_machine!(&self.machine, machine => machine.best())
    }

    pub fn heap_bytes(&self) -> usize {
        on_machine!(&self.machine, machine => machine.heap_bytes())
    }

    pub fn take_settled(&mut self) -> Vec<RoundTrip> {
        on_machine!(&mut self.machine, machine => machine.take_settled())
    }

    pub fn unsettled(&self) -> Vec<RoundTrip> {
        on_machine!(&self.machine, machine => machine.unsettled())
    }

    pub fn frontier(&self) -> Vec<i128> {
        on_machine!(&self.machine, machine => machine.frontier())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Feeder {
    /// Selling short is buying the negated prices, so machines know only long trades.
    mirrored: bool,
    /// `None` from the first run that needed 128 bits, since the state may then need them too.
    narrow_prices: Option<Bounds>,
}

impl Feeder {
    fn feed(
        &mut self,
        machine: &mut impl Machine,
        stretch: Stretch<'_>,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        let length = stretch.bids.len();
        let (mut narrow, mut wide) = (Worths::<i64>::default(), Worths::<i128>::default());
        let (mut at, mut run_steps, mut steps) = (0, FIRST_RUN_TICKS, 0);
        while at < length {
            let wake = machine.wake_index().saturating_sub(stretch.first_index).min(length as u64) as usize;
            let skipped = self.quiet_ticks(machine.band(), stretch.slice(at..wake), context);
            at += skipped;
            if at == length {
                break;
            }
            run_steps = if skipped < WORTHWHILE_SKIP { (2 * run_steps).min(MAX_RUN_TICKS) } else { FIRST_RUN_TICKS };
            let ticks = stretch.slice(at..length.min(at + (run_steps / machine.layers()).max(1)));
            self.narrow_prices = self.narrow_prices.filter(|&bounds| leaves(bounds, ticks, context.backend).is_none());
            let valuation = context.valuation;
            if self.narrow_prices.is_none() {
                check_prices(ticks, context)?;
                machine.sweep(
                    &wide.run(ticks, self.mirrored, |buy, sell| valuation.worths(ticks, buy, sell, |worth| worth)),
                );
            } else if valuation.is_identity() && !self.mirrored {
                let Stretch { first_index, bids, asks, times, .. } = ticks;
                machine.sweep(&Run { first_index, buy: asks, sell: bids, buy_prices: asks, sell_prices: bids, times });
            } else {
                machine.sweep(
                    &narrow.run(ticks, self.mirrored, |buy, sell| {
                        valuation.narrow_worths(ticks, buy, sell, context.backend)
                    }),
                );
            }
            at += ticks.bids.len();
            steps += ticks.bids.len() * machine.layers();
            if steps >= STEPS_BETWEEN_CHECKS {
                steps = 0;
                context.supervisor.allow(context.other_bytes + machine.heap_bytes())?;
            }
        }
        Ok(())
    }

    /// How many leading ticks are legal and inside the band.
    #[inline]
    fn quiet_ticks(&self, band: Band, ticks: Stretch<'_>, context: &Context<'_>) -> usize {
        let band = if self.mirrored { Band { floor: -band.ceiling, ceiling: -band.floor } } else { band };
        let quiet = context.valuation.quiet_prices(band);
        if ticks.has_one_price() {
            return context.backend.first_outside([(ticks.bids, quiet)]);
        }
        let legal = context.valuation.legal_prices();
        let (bids, asks) = (Bounds { high: quiet.high, ..legal }, Bounds { low: quiet.low, ..legal });
        context.backend.first_outside([(ticks.bids, bids), (ticks.asks, asks)])
    }
}

/// The first tick with a price outside `bounds`.
#[inline]
fn leaves(bounds: Bounds, ticks: Stretch<'_>, backend: Backend) -> Option<usize> {
    let at = match ticks.has_one_price() {
        true => backend.first_outside([(ticks.bids, bounds)]),
        false => backend.first_outside([(ticks.bids, bounds), (ticks.asks, bounds)]),
    };
    (at < ticks.bids.len()).then_some(at)
}

fn check_prices(ticks: Stretch<'_>, Context { valuation, backend, .. }: &Context<'_>) -> Result<(), Error> {
    let legal = valuation.legal_prices();
    let Some(at) = leaves(legal, ticks, *backend) else { return Ok(()) };
    let column = usize::from(legal.contains(ticks.bids[at]));
    let (name, index, units) =
        (ticks.names[column], ticks.first_index + at as u64, [ticks.bids, ticks.asks][column][at]);
    let (price, scale) = (valuation.price(units), valuation.scale());
    if units <= 0 && legal.low > 0 {
        let problem =
            format!("log return needs prices above 0, and this is {price} at scale {scale}; use the profit objective");
        return Err(Error::invalid_tick(name, index, problem));
    }
    Err(out_of_range(name, index, price, scale))
}

/// Room for the worths of one run.
#[derive(Default)]
struct Worths<W> {
    buy: Vec<W>,
    sell: Vec<W>,
}

impl<W: Worth> Worths<W> {
    /// `fill` writes what buying and selling are worth.
    #[inline]
    fn run<'a>(&'a mut self, ticks: Stretch<'a>, mirrored: bool, fill: impl FnOnce(&mut [W], &mut [W])) -> Run<'a, W> {
        let Stretch { first_index, bids, asks, times, .. } = ticks;
        let [buy, sell] = [&mut self.buy, &mut self.sell].map(|worths| {
            worths.resize(worths.len().max(bids.len()), W::from(false));
            &mut worths[..bids.len()]
        });
        fill(buy, sell);
        if !mirrored {
            return Run { first_index, buy, sell, buy_prices: asks, sell_prices: bids, times };
        }
        buy.iter_mut().for_each(|worth| *worth = -*worth);
        sell.iter_mut().for_each(|worth| *worth = -*worth);
        Run { first_index, buy: sell, sell: buy, buy_prices: bids, sell_prices: asks, times }
    }
}
