//! Runs a machine over ticks: skips those inside its band, and sweeps the runs between.

use serde::{Deserialize, Serialize};

use super::{
    Supervisor,
    intake::{Stretch, out_of_range},
    machines::{Band, MAX_RUN_TICKS, Machine, Run, Worth},
    scan::{Backend, Bounds},
    valuation::Valuation,
};
use crate::model::Error;

/// Ticks that matter come in clusters, so a run goes on for a while past the one that was found.
const SHORTEST_RUN_TICKS: usize = 16;
/// State updates between two questions to the supervisor.
const STEPS_BETWEEN_CHECKS: usize = 1 << 15;

/// What feeders need from their solver, and keep, for one batch.
pub struct Context<'a> {
    pub supervisor: &'a mut dyn Supervisor,
    /// The solver's state outside the machine that is being fed.
    pub other_bytes: usize,
    valuation: &'a Valuation,
    backend: Backend,
    run_steps: usize,
    narrow: Worths<i64>,
    wide: Worths<i128>,
}

impl<'a> Context<'a> {
    pub fn new(
        valuation: &'a Valuation,
        backend: Backend,
        supervisor: &'a mut dyn Supervisor,
        other_bytes: usize,
    ) -> Self {
        let (narrow, wide) = Default::default();
        Self { supervisor, other_bytes, valuation, backend, run_steps: SHORTEST_RUN_TICKS, narrow, wide }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Feeder {
    /// Selling short is buying the negated prices, so machines know only long trades.
    mirrored: bool,
    /// `None` from the first run that needed 128 bits, since the state may then need them too.
    narrow_prices: Option<Bounds>,
}

impl Feeder {
    pub fn new(mirrored: bool, valuation: &Valuation) -> Self {
        Self { mirrored, narrow_prices: Some(valuation.narrow_prices()) }
    }

    pub fn feed<M: Machine>(
        &mut self,
        machine: &mut M,
        stretch: Stretch<'_>,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        let (length, mut at, mut steps) = (stretch.bids.len(), 0, 0);
        while at < length {
            let wake = machine.wake_index().saturating_sub(stretch.first_index).min(length as u64) as usize;
            let skipped = self.quiet_ticks(machine.band(), stretch.slice(at..wake), context);
            at += skipped;
            if at == length {
                break;
            }
            let run_steps = if skipped < M::WORTHWHILE_SKIP { context.run_steps * 2 } else { context.run_steps / 2 };
            context.run_steps = run_steps.clamp(SHORTEST_RUN_TICKS, MAX_RUN_TICKS);
            let ticks = stretch.slice(at..length.min(at + (context.run_steps / machine.layers()).max(1)));
            self.sweep(machine, ticks, context)?;
            at += ticks.bids.len();
            steps += ticks.bids.len() * machine.layers();
            if steps >= STEPS_BETWEEN_CHECKS {
                steps = 0;
                context.supervisor.allow(context.other_bytes + machine.heap_bytes())?;
            }
        }
        Ok(())
    }

    /// Sweeps one run, in 64 bits if its prices and all before them allow that.
    #[inline]
    fn sweep(
        &mut self,
        machine: &mut impl Machine,
        ticks: Stretch<'_>,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        let Context { valuation, backend, ref mut narrow, ref mut wide, .. } = *context;
        if let Some(bounds) = self.narrow_prices {
            if valuation.is_identity() && !self.mirrored && ticks.first_outside(bounds, backend).is_none() {
                machine.sweep(&long_run(ticks, ticks.asks, ticks.bids, backend));
                return Ok(());
            }
            let [buy, sell] = narrow.room(ticks.bids.len());
            if valuation.narrow_worths(ticks, bounds, buy, sell, backend) {
                machine.sweep(&self.run(ticks, buy, sell, backend));
                return Ok(());
            }
            self.narrow_prices = None;
        }
        check_prices(ticks, valuation, backend)?;
        let [buy, sell] = wide.room(ticks.bids.len());
        valuation.worths(ticks, buy, sell, |worth| worth);
        machine.sweep(&self.run(ticks, buy, sell, backend));
        Ok(())
    }

    #[inline]
    fn run<'a, W: Worth>(
        &self,
        ticks: Stretch<'a>,
        buy: &'a mut [W],
        sell: &'a mut [W],
        backend: Backend,
    ) -> Run<'a, W> {
        if !self.mirrored {
            return long_run(ticks, buy, sell, backend);
        }
        buy.iter_mut().for_each(|worth| *worth = -*worth);
        sell.iter_mut().for_each(|worth| *worth = -*worth);
        long_run(Stretch { bids: ticks.asks, asks: ticks.bids, ..ticks }, sell, buy, backend)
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

#[inline]
fn long_run<'a, W>(ticks: Stretch<'a>, buy: &'a [W], sell: &'a [W], backend: Backend) -> Run<'a, W> {
    let Stretch { first_index, bids, asks, times, .. } = ticks;
    Run { first_index, buy, sell, buy_prices: asks, sell_prices: bids, times, backend }
}

fn check_prices(ticks: Stretch<'_>, valuation: &Valuation, backend: Backend) -> Result<(), Error> {
    let legal = valuation.legal_prices();
    let Some(at) = ticks.first_outside(legal, backend) else { return Ok(()) };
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

/// Holds what buying and selling are worth in one run.
#[derive(Default)]
struct Worths<W>(Vec<W>);

impl<W: Worth> Worths<W> {
    #[inline]
    fn room(&mut self, length: usize) -> [&mut [W]; 2] {
        self.0.resize(self.0.len().max(2 * length), W::from(false));
        self.0[..2 * length].split_at_mut(length).into()
    }
}
