//! What a series' earlier batches require of the next one.

use serde::{Deserialize, Serialize};

use super::setup::Setup;
use crate::model::{
    DEFAULT_SCALE, Error, Field, Include, Objective, Prices, Rules, SMALL_PRICE, SmallPrices, Terms, Ticks, Trust,
    mistaken_unit, wording,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    first_index: u64,
    pub tick_count: u64,
    last_time: Option<i64>,
    has_sizes: bool,
    small_prices: SmallPrices,
}

impl History {
    pub fn starting_at(first_index: u64) -> Self {
        Self { first_index, ..Self::default() }
    }

    pub fn next_index(&self) -> u64 {
        self.first_index + self.tick_count
    }

    /// Checks everything but the range of the prices, and counts the batch in.
    pub fn admit(&mut self, ticks: &Ticks<'_>, setup: &Setup) -> Result<(), Error> {
        ticks.check_shape(self.next_index())?;
        if ticks.is_empty() {
            return Ok(());
        }
        let (times, positions) = (&*ticks.times, &*ticks.positions);
        let refuse =
            |name, at: usize, problem: String| Err(Error::invalid_tick(name, self.next_index() + at as u64, problem));
        let columns =
            [("times", self.last_time.is_some(), times.len()), ("bid_sizes", self.has_sizes, ticks.sizes[0].len())];
        for (name, sent_before, length) in columns {
            if self.tick_count > 0 && sent_before != (length > 0) {
                return refuse(name, 0, format!("send {name} with every batch of a series, or with none"));
            }
        }
        if let Some(input) = setup.needs_times().filter(|_| times.is_empty()) {
            return Err(Error::invalid_tick(
                "times",
                self.next_index(),
                wording![input, " needs the time of every tick"],
            ));
        }
        if setup.rules.terms().limit_to_sizes && !ticks.has_sizes() {
            let problem = wording![Field::Rule("limit_to_sizes"), " needs the bid and ask sizes of every tick"];
            return Err(Error::invalid_tick("bid_sizes", self.next_index(), problem));
        }
        for (name, sizes) in ["bid_sizes", "ask_sizes"].into_iter().zip(&ticks.sizes) {
            if let Some(at) = sizes.iter().position(|size| !(0.0..=f64::INFINITY).contains(size)) {
                return refuse(name, at, format!("{} is not a size; use 0 or more", sizes[at]));
            }
        }
        if let Some(fill) = ticks.fills.first().filter(|_| !positions.is_empty()) {
            let problem =
                wording!["cannot go with ", Field::Column("positions"), " in one batch; send one or the other"];
            return Err(Error::invalid_tick("fills", fill.index, problem));
        }
        let step_back = match (self.last_time, times.first()) {
            (Some(last), Some(&first)) if first < last => Some((0, last)),
            _ => setup.backend.first_step_back(times).map(|at| (at, times[at - 1])),
        };
        if let Some((at, before)) = step_back {
            let problem = format!("{} is before the previous time, {before}; send ticks oldest first", times[at]);
            return refuse("times", at, problem);
        }
        if let Some(at) = positions.iter().position(|position| !(-1..=1).contains(position)) {
            return refuse("positions", at, format!("{} is not a position; use -1, 0 or 1", positions[at]));
        }
        if self.tick_count == 0 && setup.needs_times().is_some() && ticks.trust < Trust::Times {
            self.check_unit(times[0])?;
        }
        self.check_small_prices(ticks, setup.rules.terms())?;
        self.last_time = times.last().copied();
        self.has_sizes = ticks.has_sizes();
        self.tick_count += ticks.len() as u64;
        Ok(())
    }

    /// In the wrong unit, years of ticks would all fall within one session of January 1970.
    fn check_unit(&self, first_time: i64) -> Result<(), Error> {
        let Some(unit) = mistaken_unit(first_time) else { return Ok(()) };
        let cause = format!("{first_time} looks like Unix {unit}, but times are nanoseconds; convert them, or set ");
        let problem = wording![cause, Field::Column("times_are_certain"), " if this is January 1970"];
        Err(Error::invalid_tick("times", self.next_index(), problem))
    }

    fn check_small_prices(&mut self, ticks: &Ticks<'_>, terms: &Terms) -> Result<(), Error> {
        let (Prices::Doubles(quotes), None) = (&ticks.prices, terms.scale) else { return Ok(()) };
        let has_small_ones = |column: &[f64]| column.iter().fold(false, |any, &price| any | (price < SMALL_PRICE));
        if terms.objective == Objective::LogReturn && !quotes.columns().any(has_small_ones) {
            return Ok(());
        }
        let units_in_one = 10_f64.powi(DEFAULT_SCALE as i32);
        for at in 0..ticks.len() {
            if self.small_prices.are_over(terms.objective) {
                break;
            }
            for (column, name) in quotes.columns().zip(ticks.column_names()) {
                let price = column[at];
                if self.small_prices.protect(price, terms.objective)
                    && (price * units_in_one).round() / units_in_one != price
                    && ticks.trust < Trust::Everything
                {
                    let problem = SmallPrices::refusal(format_args!("{price:?}"), DEFAULT_SCALE);
                    return Err(Error::invalid_tick(name, self.next_index() + at as u64, problem));
                }
            }
        }
        Ok(())
    }
}

/// A solver's checks on each batch, for a caller that keeps the ticks and solves them later.
pub struct Admission(History, Setup);

impl Admission {
    pub fn new(rules: &Rules, include: &Include) -> Result<Self, Error> {
        Ok(Self(History::default(), Setup::new(rules, include)?))
    }

    pub fn admit(&mut self, ticks: &Ticks<'_>) -> Result<(), Error> {
        self.0.admit(ticks, &self.1)
    }
}
