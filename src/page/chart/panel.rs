//! Boils a series of any length down to what a chart can show.

use super::axis::Axis;
use crate::{
    driver::Event,
    model::{Decimal, Prices, Rules, Ticks, Totals, Trade},
};

/// The running totals are drawn at about one tick for each pixel across.
const STEPS: usize = 800;
/// Prices are kept more finely, since ticks are not spread evenly over time.
const STRETCHES: usize = 4000;
/// More markers than this hide the price.
const MAX_MARKED_TRADES: usize = 30;
const MAX_MARKED_FILLS: usize = 120;

/// A tick's time, or its index where there are no times, and a value.
pub type Point = (i64, f64);

/// An evenly thinned sample of fills. The flag is true for a purchase.
#[derive(Default)]
pub struct Marks {
    pub kept: Vec<(Point, bool)>,
    pub count: u64,
    /// One in `3^thinning` is kept. The step is odd, since an even one would keep only the buys where
    /// buys and sells alternate.
    thinning: u32,
}

impl Marks {
    fn add(&mut self, point: Point, is_purchase: bool) {
        if self.count.is_multiple_of(3_u64.pow(self.thinning)) {
            self.kept.push((point, is_purchase));
        }
        self.count += 1;
        if self.kept.len() > MAX_MARKED_FILLS {
            (self.kept, self.thinning) = (self.kept.iter().copied().step_by(3).collect(), self.thinning + 1);
        }
    }
}

pub struct Panel {
    pub(super) symbol: Option<String>,
    pub(super) rules: Rules,
    pub(super) totals: Totals,
    pub(super) axis: Axis,
    /// The lowest and the highest price of each stretch, so that no spike is lost.
    pub(super) prices: Vec<[Point; 2]>,
    pub(super) profits: Vec<Point>,
    pub(super) achieved: Vec<Point>,
    /// The largest, with their profits.
    pub(super) trades: Vec<(f64, Trade)>,
    pub(super) best_fills: Marks,
    pub(super) own_fills: Marks,
    stretch_ticks: usize,
    ticks_seen: usize,
    /// The tick count and the place on the axis after each batch.
    batch_ends: Vec<(u64, i64)>,
}

impl Panel {
    /// Times are labelled in `time_zone`, or in UTC if that is empty.
    pub fn new(symbol: Option<&str>, rules: &Rules, tick_count: usize, time_zone: &str) -> Self {
        Self {
            symbol: symbol.map(String::from),
            rules: rules.clone(),
            totals: Totals::default(),
            axis: Axis::new(time_zone),
            prices: Vec::new(),
            profits: Vec::new(),
            achieved: Vec::new(),
            trades: Vec::new(),
            best_fills: Marks::default(),
            own_fills: Marks::default(),
            stretch_ticks: tick_count.div_ceil(STRETCHES).max(1),
            ticks_seen: 0,
            batch_ends: Vec::new(),
        }
    }

    /// The longest batch that lets a chart see the running totals often enough.
    pub fn batch_ticks(tick_count: usize) -> usize {
        tick_count.div_ceil(STEPS).max(1)
    }

    /// `ticks` must have columns of equal length. Quotes are drawn at their midpoint.
    pub fn add_ticks(&mut self, ticks: &Ticks<'_>) {
        let (first, unit) = (self.ticks_seen, 10_f64.powi(self.rules.grid_scale() as i32));
        let point = |at: usize| {
            let price = match &ticks.prices {
                Prices::Fixed(quotes) => (quotes.bids[at] as f64).midpoint(quotes.asks()[at] as f64) / unit,
                Prices::Doubles(quotes) => quotes.bids[at].midpoint(quotes.asks()[at]),
            };
            (ticks.times.get(at).copied().unwrap_or((first + at) as i64), price)
        };
        for at in 0..ticks.len() {
            let (point, is_due) = (point(at), (first + at).is_multiple_of(self.stretch_ticks));
            let follows_a_gap = self.axis.add(point.0, !ticks.times.is_empty(), is_due);
            match self.prices.last_mut().filter(|_| !is_due && !follows_a_gap) {
                Some([low, _]) if point.1 < low.1 => *low = point,
                Some([_, high]) if point.1 > high.1 => *high = point,
                Some(_) => {}
                None => self.prices.push([point; 2]),
            }
        }
        for fill in ticks.fills.iter().filter(|fill| !fill.quantity.is_zero()) {
            let (place, quoted) = point(fill.index as usize - first);
            self.own_fills.add((place, fill.price.map_or(quoted, Decimal::to_double)), !fill.quantity.is_negative());
        }
        self.ticks_seen += ticks.len();
        self.batch_ends.push((self.ticks_seen as u64, self.axis.last));
    }

    pub fn add_event(&mut self, event: &Event) {
        match event {
            Event::Trade(trade) => {
                let profit = trade.profit.to_double();
                let place = self.trades.partition_point(|(larger, _)| *larger >= profit);
                if place < MAX_MARKED_TRADES {
                    self.trades.insert(place, (profit, *trade));
                    self.trades.truncate(MAX_MARKED_TRADES);
                }
            }
            Event::Fill(fill) => {
                let point = (fill.time.unwrap_or(fill.index as i64), fill.price.unwrap_or_default().to_double());
                self.best_fills.add(point, !fill.quantity.is_negative());
            }
            Event::Totals(totals) => {
                // Later batches may have been added since, if a server does the solving.
                let batch = self.batch_ends.partition_point(|(count, _)| *count < totals.tick_count);
                let Some(&(_, place)) = self.batch_ends.get(batch) else { return };
                self.profits.push((place, totals.profit.to_double()));
                self.achieved.extend(totals.achieved_profit.map(|achieved| (place, achieved.to_double())));
            }
            Event::Done(totals) => self.totals = *totals,
            _ => {}
        }
    }
}
