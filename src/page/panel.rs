//! Boils a series of any length down to what a chart can show.

use super::axis::Axis;
use crate::{
    driver::Event,
    model::{Decimal, Execution, Prices, Rules, Ticks, Totals, Trade, words::counted},
};

/// The running totals are drawn at about one tick for each pixel across.
const STEPS: usize = 800;
/// Prices are kept more finely, since ticks are not spread evenly over time.
pub const STRETCHES: usize = 4000;
/// More markers than this hide the price.
const MAX_MARKED_TRADES: usize = 30;
const MAX_MARKED_FILLS: usize = 120;

/// A tick's time, or its index where there are no times, and a value.
pub type Point = (i64, f64);

/// The lowest and the highest point of each stretch of a line, so that no spike is lost.
#[derive(Default)]
pub struct Line(Vec<[Point; 2]>);

impl Line {
    #[inline]
    pub fn add(&mut self, point: Point, begins_a_stretch: bool) {
        match self.0.last_mut().filter(|_| !begins_a_stretch) {
            Some([low, _]) if point.1 < low.1 => *low = point,
            Some([_, high]) if point.1 > high.1 => *high = point,
            Some(_) => {}
            None => self.0.push([point; 2]),
        }
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.0.iter().flat_map(|&[low, high]| if low.0 <= high.0 { [low, high] } else { [high, low] })
    }
}

/// Where a fill or one end of a trade is drawn.
pub fn point_of(execution: Execution) -> Point {
    (execution.time.unwrap_or(execution.index as i64), execution.price.to_double())
}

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
    pub fn add(&mut self, point: Point, is_purchase: bool) {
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
    pub(super) prices: Line,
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
            prices: Line::default(),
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
            self.prices.add(point, is_due || follows_a_gap);
        }
        for fill in ticks.fills.iter().filter(|fill| !fill.quantity.is_zero()) {
            let (place, quoted) = point(fill.index as usize - first);
            self.own_fills.add((place, fill.price.map_or(quoted, Decimal::to_double)), !fill.quantity.is_negative());
        }
        self.ticks_seen += ticks.len();
        self.batch_ends.push((self.ticks_seen as u64, self.axis.last));
    }

    /// The prices that its line and its markers reach.
    pub(super) fn price_range(&self) -> impl Iterator<Item = f64> {
        let ends = self.trades.iter().flat_map(|(_, trade)| [trade.entry, trade.exit]).map(point_of);
        let marks = self.own_fills.kept.iter().chain(&self.best_fills.kept).map(|mark| mark.0);
        self.prices.points().chain(ends).chain(marks).map(|point| point.1)
    }

    /// Says what is left out, in sentences that each begin with a blank.
    pub(super) fn omissions(&self) -> String {
        let mut words = String::new();
        if self.totals.trade_count > self.trades.len() as u64 {
            words += &format!(" The largest {} are marked.", counted(self.trades.len() as u64, "trade"));
        }
        for (marks, whose) in [(&self.best_fills, "the best plan's"), (&self.own_fills, "your")] {
            if marks.count > marks.kept.len() as u64 {
                words += &format!(" {} of {whose} {} fills are marked.", marks.kept.len(), marks.count);
            }
        }
        words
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
            Event::Fill(fill) => self.best_fills.add(point_of(fill.execution()), !fill.quantity.is_negative()),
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
