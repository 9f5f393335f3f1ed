//! Boils a series of any length down to what a chart can show.

use std::io;

use crate::{
    model::{Decimal, Execution, Objective, Prices, Ticks, Totals, Trade},
    read::Series,
    report::{
        interface::Subject,
        words::{counted, describe, headline},
    },
};

/// About one for each pixel across.
pub const STEPS: usize = 800;
/// More markers than this hide the price.
const MAX_MARKED_TRADES: usize = 30;
const TIME_LABELS: usize = 5;

/// A tick's index and a value.
pub type Point = (f64, f64);

#[derive(Default)]
pub struct Panel {
    pub title: String,
    pub subtitle: String,
    pub profit_name: &'static str,
    pub tick_count: usize,
    /// The lowest and the highest price of each step, in their order, so that no spike is lost.
    pub prices: Vec<Point>,
    pub profits: Vec<Point>,
    /// The largest, with their profits.
    pub trades: Vec<(f64, Trade)>,
    pub time_labels: Vec<(f64, String)>,
    grid_factor: f64,
    ticks_seen: usize,
}

impl Panel {
    pub fn new(series: &Series) -> Self {
        Self {
            profit_name: if series.rules.terms().objective == Objective::LogReturn {
                "Running best log return"
            } else {
                "Running best profit"
            },
            tick_count: series.tick_count(),
            grid_factor: 10_f64.powi(series.rules.grid_scale() as i32),
            profits: vec![(0.0, 0.0)],
            ..Self::default()
        }
    }

    /// Quotes are drawn at their midpoint.
    pub fn add_ticks(&mut self, ticks: &Ticks<'_>) {
        let Prices::Fixed(quotes) = &ticks.prices else { unreachable!("files are read onto the grid") };
        let doubled = || (self.ticks_seen..).zip(quotes.bids.iter().zip(quotes.asks()).map(|(bid, ask)| bid + ask));
        let mut extremes: Vec<_> =
            doubled().min_by_key(|tick| tick.1).into_iter().chain(doubled().max_by_key(|tick| tick.1)).collect();
        extremes.sort_unstable();
        extremes.dedup();
        self.prices
            .extend(extremes.into_iter().map(|(index, units)| (index as f64, units as f64 / 2.0 / self.grid_factor)));
        self.ticks_seen += ticks.len();
    }

    pub fn add_totals(&mut self, totals: &Totals) {
        self.profits.push(((totals.tick_count - 1) as f64, totals.profit.to_double()));
    }

    pub fn add_trade(&mut self, trade: &Trade) {
        let profit = trade.profit.to_double();
        let place = self.trades.partition_point(|(larger, _)| *larger >= profit);
        if place < MAX_MARKED_TRADES {
            self.trades.insert(place, (profit, *trade));
            self.trades.truncate(MAX_MARKED_TRADES);
        }
    }

    pub fn finish(&mut self, subject: &mut Subject<'_>, totals: &Totals) -> io::Result<()> {
        self.title = headline(subject.symbol, subject.rules, totals);
        self.subtitle = format!("Rules: {}", describe(subject.rules.terms()));
        if totals.trade_count > self.trades.len() as u64 {
            self.subtitle += &format!(". The largest {} are marked.", counted(self.trades.len() as u64, "trade"));
        }
        let labels = TIME_LABELS.min(self.tick_count);
        for tick in (0..labels).map(|label| label * (self.tick_count - 1) / (labels - 1).max(1)) {
            let time =
                subject.readable_time(&Execution { index: tick as u64, price: Decimal::default(), time: None })?;
            self.time_labels.push((tick as f64, time.chars().take(26).collect()));
        }
        Ok(())
    }
}
