//! Takes a machine over ticks. The vector search skips the ticks inside the machine's band, and the machine sweeps a
//! few ticks from each one that lies outside it.

use serde::{Deserialize, Serialize};

use super::{
    grid::{GridTicks, out_of_range},
    machine::{MAX_SWEEP_TICKS, Machine, ValuedTicks, Worth},
    scan::{Backend, Bounds},
    supervisor::Supervisor,
    valuation::{Band, Valuation},
};
use crate::model::{Error, Field, MAX_GRID_UNITS, wording};

/// Ticks that matter come in clusters, so a sweep goes on for a while past the one that was found.
const MIN_SWEEP_TICKS: usize = 16;
/// State updates between two questions to the supervisor.
const STEPS_BETWEEN_CHECKS: usize = 1 << 15;

/// What a skipper borrows, and the buffers that it reuses, during one batch.
pub struct Context<'a> {
    pub supervisor: &'a mut dyn Supervisor,
    /// The memory held outside the machine that is being fed, which the supervisor must be told of too.
    pub other_bytes: usize,
    valuation: Valuation,
    pub backend: Backend,
    sweep_steps: usize,
    narrow: WorthBuffer<i64>,
    wide: WorthBuffer<i128>,
}

impl<'a> Context<'a> {
    pub fn new(valuation: Valuation, backend: Backend, supervisor: &'a mut dyn Supervisor) -> Self {
        let (narrow, wide) = Default::default();
        Self { supervisor, other_bytes: 0, valuation, backend, sweep_steps: MIN_SWEEP_TICKS, narrow, wide }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skipper {
    /// Selling short is buying the negated prices, so machines know only long trades.
    mirrored: bool,
    /// The prices whose worths fit 64 bits. After one price that does not, the machine's state may not fit either, so
    /// this becomes `None` for good.
    narrow_prices: Option<Bounds>,
}

impl Skipper {
    pub fn new(mirrored: bool, valuation: &Valuation) -> Self {
        Self { mirrored, narrow_prices: Some(valuation.narrow_prices()) }
    }

    pub fn feed<M: Machine>(
        &mut self,
        machine: &mut M,
        ticks: GridTicks<'_>,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        let (length, mut at, mut steps) = (ticks.bids.len(), 0, 0);
        while at < length {
            let wake = at + machine.wake(ticks.slice(at..length));
            let skipped = self.quiet_ticks(machine.band(), ticks.slice(at..wake), context);
            at += skipped;
            if at == length {
                break;
            }
            let sweep_steps =
                if skipped < M::WORTHWHILE_SKIP { context.sweep_steps * 2 } else { context.sweep_steps / 2 };
            context.sweep_steps = sweep_steps.clamp(MIN_SWEEP_TICKS, MAX_SWEEP_TICKS);
            let swept = ticks.slice(at..length.min(at + (context.sweep_steps / machine.layers()).max(1)));
            at += swept.bids.len();
            context.backend.prefetch(&ticks.bids[at..length.min(at + swept.bids.len())]);
            self.sweep(machine, swept, context)?;
            steps += swept.bids.len() * machine.layers();
            if steps >= STEPS_BETWEEN_CHECKS {
                steps = 0;
                context.supervisor.allow(context.other_bytes + machine.heap_bytes())?;
            }
        }
        Ok(())
    }

    /// Sweeps `ticks`, in 64 bits if their prices and all before them allow that.
    #[inline]
    fn sweep(
        &mut self,
        machine: &mut impl Machine,
        ticks: GridTicks<'_>,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        let Context { ref valuation, backend, ref mut narrow, ref mut wide, .. } = *context;
        if let Some(bounds) = self.narrow_prices {
            if valuation.is_identity() && !self.mirrored && ticks.first_outside(bounds, backend).is_none() {
                machine.sweep(&valued(ticks, ticks.asks, ticks.bids, backend));
                return Ok(());
            }
            let [buy, sell] = narrow.room(ticks.bids.len());
            if valuation.narrow_worths(ticks, bounds, buy, sell, backend) {
                machine.sweep(&self.oriented(ticks, buy, sell, backend));
                return Ok(());
            }
            self.narrow_prices = None;
        }
        check_prices(ticks, valuation, backend)?;
        let [buy, sell] = wide.room(ticks.bids.len());
        valuation.worths(ticks, buy, sell, |worth| worth);
        machine.sweep(&self.oriented(ticks, buy, sell, backend));
        Ok(())
    }

    /// The ticks as the machine must see them: negated, with buying and selling swapped, under short-only rules.
    #[inline]
    fn oriented<'a, W: Worth>(
        &self,
        ticks: GridTicks<'a>,
        buy: &'a mut [W],
        sell: &'a mut [W],
        backend: Backend,
    ) -> ValuedTicks<'a, W> {
        if !self.mirrored {
            return valued(ticks, buy, sell, backend);
        }
        buy.iter_mut().for_each(|worth| *worth = -*worth);
        sell.iter_mut().for_each(|worth| *worth = -*worth);
        valued(
            GridTicks { bids: ticks.asks, asks: ticks.bids, sizes: [ticks.sizes[1], ticks.sizes[0]], ..ticks },
            sell,
            buy,
            backend,
        )
    }

    /// How many leading ticks are legal and inside the band.
    #[inline]
    fn quiet_ticks(&self, band: Band, ticks: GridTicks<'_>, context: &Context<'_>) -> usize {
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
fn valued<'a, W>(ticks: GridTicks<'a>, buy: &'a [W], sell: &'a [W], backend: Backend) -> ValuedTicks<'a, W> {
    let GridTicks { first_index, bids, asks, times, sizes: [bid_sizes, ask_sizes], .. } = ticks;
    ValuedTicks {
        first_index,
        buy,
        sell,
        buy_prices: asks,
        sell_prices: bids,
        sizes: [ask_sizes, bid_sizes],
        times,
        backend,
    }
}

pub fn check_prices(ticks: GridTicks<'_>, valuation: &Valuation, backend: Backend) -> Result<(), Error> {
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
    if legal.high < MAX_GRID_UNITS {
        let remedy = wording!["lower ", Field::Rule("scale"), ", or shorten ", Field::Rule("multiplier")];
        return Err(Error::invalid_tick(name, index, wording![format!("{price} has too many digits; "), remedy]));
    }
    Err(out_of_range(name, index, price, scale))
}

/// Holds what buying and selling are worth in one sweep.
#[derive(Default)]
struct WorthBuffer<W>(Vec<W>);

impl<W: Worth> WorthBuffer<W> {
    #[inline]
    fn room(&mut self, length: usize) -> [&mut [W]; 2] {
        self.0.resize(self.0.len().max(2 * length), W::from(false));
        self.0[..2 * length].split_at_mut(length).into()
    }
}
