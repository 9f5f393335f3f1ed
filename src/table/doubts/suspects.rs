//! Placeholders and wrong units. A best profit is made of extremes, so one such row can be all of it.
//!
//! A price in the wrong unit shows at once. A price that may be a placeholder is judged by the next ordinary one: if the
//! market is where it was before, nobody traded at 0 in between. So an option that expires worthless is never suspect.

use super::{
    finding::{BEYOND_SIGNED_PRICES, Fault, Finding},
    recent::Recent,
};
use crate::{
    engine::Backend,
    model::SMALL_PRICE,
    table::{
        batch::Numbers,
        cells::number::{Mark, approximately},
        input::Numbering,
    },
};

/// No price within this factor of the one before it is suspect.
const NEAR_FACTOR: f64 = 3.0;
/// A placeholder lies this many usual moves from its neighbours, or more. Prices are calm where zero does.
const FAR_MOVES: f64 = 8.0;
/// Among prices that swing widely, a row of nines must be this many times their size.
const WILD_FACTOR: f64 = 30.0;
/// How far a price may have moved while its unit was wrong.
const UNIT_TOLERANCE: f64 = 1.25;
/// So many zeros before the first price stand for the time before it was listed, however small that price is.
const UNLISTED_ZEROS: u64 = 10;
/// A whole table's first price is judged by this many.
const OPENING_PRICES: usize = 15;

/// Follows one column of prices, oldest first.
#[derive(Clone, Default)]
pub struct Suspects {
    /// The ordinary prices, with wrong units put right.
    recent: Recent,
    /// The latest ticks, if they may be placeholders.
    undecided: Option<Finding>,
    /// Whether prices have gone below zero or come back from it in earnest, as power prices and spreads do.
    pub is_signed: bool,
}

/// 0, -1, or at least two nines below zero or three above it, such as -99 or 9999.99.
fn is_sentinel(price: f64) -> bool {
    let has_only_nines = || price.to_string().bytes().all(|byte| b"-9.".contains(&byte));
    price == 0.0 || price == -1.0 || ((price <= -99.0 || price >= 999.0) && has_only_nines())
}

/// Whether a bare list of prices has nothing to skip, to doubt or to choose a scale for, so that it can be solved as it
/// stands. That takes one quick look.
pub fn are_plainly_ordinary(prices: &[f64]) -> bool {
    let Some((&first, later)) = prices.split_first() else { return false };
    first >= SMALL_PRICE && !is_sentinel(first) && Backend::default().stay_near(prices, later, NEAR_FACTOR, SMALL_PRICE)
}

/// What `price` must be multiplied by to come near `level`, if that is a change of unit.
fn unit_factor(price: f64, level: f64) -> Option<f64> {
    let fits = |factor: &f64| (1.0 / UNIT_TOLERANCE..UNIT_TOLERANCE).contains(&(price * factor / level));
    [100.0, 0.01, 1000.0, 0.001].into_iter().find(fits).filter(|_| level > 0.0)
}

impl Suspects {
    /// If the very first price is the one in the wrong unit, starts from those after it.
    pub fn look_ahead(&mut self, prices: &Numbers, mark: Mark) {
        let mut opening =
            Vec::from_iter((0..prices.len().min(OPENING_PRICES)).map(|row| prices.approximation(row, mark)));
        let first = opening[0];
        opening.sort_by(f64::total_cmp);
        let median = opening[opening.len() / 2];
        if unit_factor(first, median).is_some() {
            opening.retain(|&price| (median / UNIT_TOLERANCE..median * UNIT_TOLERANCE).contains(&price));
            if 3 * opening.len() >= 2 * prices.len().min(OPENING_PRICES) {
                opening.into_iter().for_each(|price| self.recent.push(price));
            }
        }
    }

    pub fn observe(
        &mut self,
        prices: &Numbers,
        mark: Mark,
        lines: &Numbering,
        first_tick: u64,
        found: &mut Vec<Finding>,
    ) {
        if self.are_all_ordinary(prices, mark) {
            return self.recent.push_all(prices.len(), |row| prices.approximation(row, mark));
        }
        for (row, &price) in prices.approximations(mark).iter().enumerate() {
            let is_near =
                self.recent.last().is_some_and(|level| NEAR_FACTOR * price > level && price < NEAR_FACTOR * level);
            if self.undecided.is_none() && (is_near || (self.is_signed && price.abs() < BEYOND_SIGNED_PRICES)) {
                self.recent.push(price);
            } else {
                let tick = first_tick + row as u64;
                self.judge(
                    Finding {
                        fault: Fault::Placeholder,
                        ticks: tick..tick + 1,
                        line: lines.get(row),
                        price,
                        can_skip: true,
                    },
                    found,
                );
            }
        }
    }

    /// Most batches are cleared by their least and their greatest price alone.
    fn are_all_ordinary(&self, prices: &Numbers, mark: Mark) -> bool {
        let extremes = prices.extremes(mark).into_iter().map(approximately).chain(self.recent.last());
        let (least, most) =
            extremes.fold((f64::MAX, f64::MIN), |(least, most), price| (least.min(price), most.max(price)));
        let has_a_neighbour = self.recent.count() > 0 || least < most;
        let are_near = most < NEAR_FACTOR * least && has_a_neighbour;
        self.undecided.is_none() && (are_near || (self.is_signed && most.max(-least) < BEYOND_SIGNED_PRICES))
    }

    /// `tick` has the place and the price of one tick.
    fn judge(&mut self, tick: Finding, found: &mut Vec<Finding>) {
        let price = tick.price;
        let level = self.recent.last();
        if is_sentinel(price) && level.is_none_or(|level| self.is_far(price, level)) {
            let run = self.undecided.get_or_insert(tick.clone());
            run.ticks.end = tick.ticks.end;
            return;
        }
        let factor = level
            .filter(|_| !self.is_signed)
            .and_then(|level| unit_factor(price, level).filter(|_| self.is_calm(level)));
        // With only one price to go by, that one may be the wrong one.
        let can_skip = self.recent.count() > 1;
        let ordinary = price * factor.unwrap_or(1.0);
        self.recent.push(ordinary);
        if let Some(run) = self.undecided.take() {
            let is_before_listing =
                level.is_none() && run.price == 0.0 && run.ticks.end - run.ticks.start >= UNLISTED_ZEROS;
            let stands_out = level.into_iter().chain([ordinary]).all(|neighbour| self.is_far(run.price, neighbour));
            if stands_out || (is_before_listing && ordinary > 0.0) {
                found.push(run);
            } else {
                self.is_signed |= run.price <= 0.0 && ordinary != 0.0;
            }
        }
        self.is_signed |= price < 0.0 || (level == Some(0.0) && price > 0.0);
        match found.last_mut() {
            _ if factor.is_none() => {}
            Some(last) if last.fault == Fault::WrongUnit && last.ticks.end == tick.ticks.start => last.ticks.end += 1,
            _ => found.push(Finding { fault: Fault::WrongUnit, can_skip, ..tick }),
        }
    }

    fn is_calm(&self, level: f64) -> bool {
        level > FAR_MOVES * self.recent.usual_move()
    }

    /// Whether a sentinel stands out from an ordinary price beside it.
    fn is_far(&self, sentinel: f64, neighbour: f64) -> bool {
        let is_among_positive = !self.is_signed && neighbour > 0.0;
        let is_other_size = sentinel > NEAR_FACTOR * neighbour || NEAR_FACTOR * sentinel < neighbour;
        let stands_out = (sentinel.abs() >= BEYOND_SIGNED_PRICES && sentinel.abs() >= WILD_FACTOR * neighbour.abs())
            || (is_among_positive && (sentinel <= 0.0 || (is_other_size && self.is_calm(neighbour))));
        stands_out && (sentinel - neighbour).abs() >= FAR_MOVES * self.recent.usual_move()
    }

    pub fn undecided_from(&self) -> Option<u64> {
        self.undecided.as_ref().map(|run| run.ticks.start)
    }

    /// Zeros that last to the end are prices. Any other sentinel is judged by the price before it.
    pub fn finish(&mut self, found: &mut Vec<Finding>) {
        found.extend(self.undecided.take().filter(|run| run.price != 0.0 && self.recent.count() > 0));
    }
}
