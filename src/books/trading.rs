//! One book over one window, as the ticks and the fills that a review takes.

use std::{ops::Range, slice};

use super::{
    error::BookError,
    score::{Closing, rules_for_best},
    scorer::catch_up,
    tally::Tally,
    ticks::{Quote, WindowTicks, first_index},
};
use crate::{
    model::{Decimal, Error, Field, Fill, Rules, Ticks, quantity},
    resources::Lease,
    review::Review,
    series::{Opener, Series},
    store::books::Listed,
};

pub struct Trading {
    series: Series,
    times: Range<i64>,
    tally: Tally,
    /// As in its score.
    pub rules: Rules,
    has_a_best: bool,
    first_index: u64,
    /// For the executions.
    _lease: Lease,
}

/// What the position that was carried in comes to.
pub struct Carry {
    fill: Option<Fill>,
    cost: Decimal,
}

impl Trading {
    /// Reads the book's executions.
    pub async fn read(opener: &Opener, book: &Listed, times: Range<i64>) -> Result<Self, BookError> {
        let series = opener.catalog.get(&book.series).await?;
        let first_index = first_index(&opener.reader, &series, times.start, 0).await?;
        let mut tally = Tally::keeping_executions();
        let mut faults = catch_up(opener, slice::from_mut(&mut tally), &series, slice::from_ref(book), &times).await?;
        faults.pop().flatten().map_or(Ok(()), Err)?;
        if tally.sums().opening.units == 0 && tally.kept.iter().flatten().all(|it| it.quantity.is_zero()) {
            let problem = "the book held nothing within it, so there is nothing to review; choose another";
            return Err(Error::invalid(Field::Other("window"), problem).into());
        }
        let for_best = rules_for_best(tally.rules(&series), tally.sums())?;
        Ok(Self {
            has_a_best: for_best.is_some(),
            rules: for_best.unwrap_or_else(|| tally.rules(&series).clone()),
            _lease: opener.resources.budget.charge(tally.bytes())?,
            series,
            times,
            tally,
            first_index,
        })
    }

    pub fn ticks<'a>(&'a self, opener: &'a Opener) -> WindowTicks<'a> {
        WindowTicks::new(&opener.reader, &self.series, self.first_index..self.series.totals.tick_count, self.times.end)
    }

    /// `first` is the first batch of its ticks. The position is opened at what closing it would have fetched.
    pub fn carry(&self, first: &Ticks<'_>) -> Result<Carry, BookError> {
        let quote = Some(Quote::of(first, 0, &self.rules)?).filter(|quote| quote.time < self.times.start);
        let closing = Closing { position: self.tally.sums().opening, quote, rules: &self.rules };
        let (fee, cost) = closing.fee().zip(closing.carry_cost()).ok_or_else(BookError::too_large)?;
        let fill = Fill {
            price: Some(Decimal::new(closing.price().into(), self.rules.grid_scale())),
            fee: Some(fee.negated()),
            ..Fill::new(0, quantity::from_units(closing.position.units))
        };
        Ok(Carry { fill: Some(fill).filter(|fill| !fill.quantity.is_zero()), cost })
    }

    /// In order. They have times in place of ticks, but for the one that opens what was carried in.
    pub fn fills(&self, carry: &Carry) -> impl Iterator<Item = Fill> + Send {
        carry.fill.into_iter().chain(self.tally.kept.iter().flatten().map(|execution| Fill {
            price: execution.price,
            fee: execution.fee,
            time: Some(execution.time),
            ..Fill::new(0, execution.quantity)
        }))
    }

    /// Adds what a review of its ticks and fills alone cannot know.
    pub fn complete(&self, review: &mut Review, carry: &Carry) {
        review.carry_cost = Some(carry.cost);
        review.rules = self.rules.clone();
        for trip in &mut review.round_trips {
            trip.entry.index += self.first_index;
            trip.exit.index += self.first_index;
        }
        if !self.has_a_best {
            review.profit = Decimal::default();
            review.periods.iter_mut().for_each(|period| period.profit = Decimal::default());
        }
    }
}
