//! A book's figures over a window, and their sums over many books.

use std::collections::BTreeMap;

use super::{
    error::BookError,
    market::Ends,
    tally::{Mark, Position},
    ticks::Quote,
};
use crate::{
    engine::{Valuation, paid},
    model::{Decimal, Error, Rules, Terms, quantity},
};

pub struct Score {
    pub account: String,
    pub series: String,
    pub currency: String,
    pub figures: Result<Figures, BookError>,
}

/// The figures that add up over books. `BookScore` in the schema says what each means.
#[derive(Clone, Copy, Default)]
pub struct Money {
    pub profit: Decimal,
    pub achieved_profit: Decimal,
    pub carry_cost: Decimal,
}

pub struct Figures {
    pub rules: Rules,
    pub money: Money,
    pub opening_position: Decimal,
    pub position: Decimal,
    pub execution_count: u64,
    pub last_tick_time: Option<i64>,
}

/// The rules for a book's best, in which a size or a direction that is unset is what the book held. `None` if one of
/// them is unset and the book held nothing, so that the best is 0.
pub fn rules_for_best(rules: &Rules, sums: &Mark) -> Result<Option<Rules>, Error> {
    let terms = rules.terms();
    let held = sums.held();
    let max_position = terms.max_position.or(held.map(|held| held.max_position));
    let direction = terms.direction.or(held.map(|held| held.direction));
    max_position.and(direction).map(|_| Terms { max_position, direction, ..terms.clone() }.check()).transpose()
}

/// Prices a position at one end of a window. `None` from any method is past 37 digits.
pub struct Closing<'a> {
    pub position: Position,
    pub quote: Option<Quote>,
    pub rules: &'a Rules,
}

impl Closing<'_> {
    /// In grid units. Without a tick it is the book's own last price.
    pub fn price(&self) -> i64 {
        self.quote.map_or(self.position.last_price, |quote| if self.position.units > 0 { quote.bid } else { quote.ask })
    }

    fn fetches_with(&self, fee: Option<Decimal>) -> Option<Decimal> {
        let units = self.position.units;
        paid(-units, self.price(), fee, units, &Valuation::new(self.rules), self.rules).map(Decimal::negated)
    }

    /// Without a tick, closing costs nothing.
    fn fetches(&self) -> Option<Decimal> {
        self.fetches_with(self.quote.is_none().then(Decimal::default))
    }

    /// What the rules' costs take from it.
    pub fn fee(&self) -> Option<Decimal> {
        self.fetches_with(Some(Decimal::default()))?.minus(self.fetches()?)
    }

    /// What it costs to open the position on the tick and to close it there.
    pub fn carry_cost(&self) -> Option<Decimal> {
        let Some(quote) = self.quote else { return Some(Decimal::default()) };
        let units = self.position.units;
        let price = if units > 0 { quote.ask } else { quote.bid };
        paid(units, price, None, 0, &Valuation::new(self.rules), self.rules)?.minus(self.fetches()?)
    }
}

impl Figures {
    /// `None` is past 37 digits.
    pub(super) fn new(rules: Rules, profit: Decimal, sums: &Mark, ends: Ends) -> Option<Self> {
        let opening = Closing { position: sums.opening, quote: ends.opening, rules: &rules };
        let closing = Closing { position: sums.closing, quote: ends.closing, rules: &rules };
        let achieved_profit = sums.cash.plus(closing.fetches()?)?.minus(opening.fetches()?)?;
        Some(Self {
            money: Money { profit, achieved_profit, carry_cost: opening.carry_cost()? },
            opening_position: quantity::from_units(sums.opening.units),
            position: quantity::from_units(sums.closing.units),
            execution_count: sums.execution_count,
            last_tick_time: ends.closing.map(|quote| quote.time),
            rules,
        })
    }
}

impl Money {
    pub fn capture_ratio(&self) -> Option<f64> {
        self.achieved_profit.minus(self.carry_cost)?.over(self.profit)
    }

    fn plus(&self, other: &Self) -> Option<Self> {
        Some(Self {
            profit: self.profit.plus(other.profit)?,
            achieved_profit: self.achieved_profit.plus(other.achieved_profit)?,
            carry_cost: self.carry_cost.plus(other.carry_cost)?,
        })
    }
}

#[derive(Default)]
pub struct Total {
    pub money: Money,
    /// The books that are left out, because they have an error or would take a sum past 37 digits.
    pub missing_count: u64,
}

/// By account and currency. The empty account stands for all of them.
pub fn totals(scores: &[Score]) -> BTreeMap<(&str, &str), Total> {
    let mut totals = BTreeMap::<_, Total>::new();
    for score in scores {
        for account in ["", &score.account] {
            let total = totals.entry((account, &*score.currency)).or_default();
            match score.figures.as_ref().ok().and_then(|figures| total.money.plus(&figures.money)) {
                Some(sum) => total.money = sum,
                None => total.missing_count += 1,
            }
        }
    }
    totals
}
