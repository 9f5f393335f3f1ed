//! Takes the batches of one series, and makes an account of them at the end.

use std::sync::Arc;

use super::{account::Account, bookkeeper::Bookkeeper, inquiry::Inquiry, market::Market};
use crate::{
    engine::Supervisor,
    model::{Error, Field, Fill, Include, Objective, Rules, Ticks, wording},
};

/// The supervisor is asked after this many fills.
const FILLS_A_CHECK: usize = 1 << 12;

pub struct Recorder {
    rules: Rules,
    needs_times: bool,
    market: Market,
    bookkeeper: Bookkeeper,
}

impl Recorder {
    pub fn new(rules: &Rules, inquiry: &Inquiry) -> Result<Self, Error> {
        inquiry.check()?;
        if rules.terms().objective == Objective::LogReturn {
            return Err(Self::no_log_return());
        }
        Ok(Self {
            rules: rules.clone(),
            needs_times: inquiry.periods.is_some(),
            market: Market::new(rules, &Include { periods: inquiry.periods.clone(), ..Include::default() })?,
            bookkeeper: Bookkeeper::new(rules),
        })
    }

    pub fn bytes(&self) -> usize {
        self.market.bytes_with(&Ticks::default()) + self.bookkeeper.ledger.bytes()
    }

    pub fn add(&mut self, ticks: &Ticks<'_>, supervisor: &mut dyn Supervisor) -> Result<(), Error> {
        let first_index = self.market.len() as u64;
        if self.needs_times && ticks.times.is_empty() && !ticks.is_empty() {
            let problem = wording![Field::Other("periods"), " needs the time of every tick"];
            return Err(Error::invalid_tick("times", first_index, problem));
        }
        supervisor.allow(self.market.bytes_with(ticks) + self.bookkeeper.ledger.bytes())?;
        self.market.add(ticks)?;
        let fills = ticks.own_fills(first_index, self.bookkeeper.position());
        keep_books(&mut self.bookkeeper, fills, &self.market, supervisor)
    }

    /// For fills that come after all ticks. Each goes on the last tick at or before its time, or else on the first.
    pub fn add_timed_fills(&mut self, fills: &[Fill], supervisor: &mut dyn Supervisor) -> Result<(), Error> {
        let tick = |time: Option<i64>| self.market.times.partition_point(|&tick| Some(tick) <= time).saturating_sub(1);
        let placed = fills.iter().map(|fill| Fill { index: tick(fill.time) as u64, ..*fill });
        keep_books(&mut self.bookkeeper, placed, &self.market, supervisor)
    }

    pub fn tick_count(&self) -> usize {
        self.market.len()
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    /// It is an error if the caller never traded.
    pub fn finish(self) -> Result<Account, Error> {
        if self.bookkeeper.ledger.holding.held().is_none() {
            return Err(Self::nothing_to_review());
        }
        let Self { rules, mut market, bookkeeper, .. } = self;
        market.close();
        let ledger = bookkeeper.close(&market)?;
        Account::new(&rules, Arc::new(market), ledger)
    }

    pub fn no_log_return() -> Error {
        Error::invalid(Field::Rule("objective"), "a review counts money, not log return; leave it out")
    }

    pub fn nothing_to_review() -> Error {
        Error::invalid(
            Field::Column("fills"),
            "nothing was traded, so there is nothing to review; give fills or positions",
        )
    }

    /// For a series whose fills come later, and in several variants.
    pub(super) fn into_market(mut self) -> (Rules, Market) {
        self.market.close();
        (self.rules, self.market)
    }
}

pub(super) fn keep_books(
    bookkeeper: &mut Bookkeeper,
    fills: impl Iterator<Item = Fill>,
    market: &Market,
    supervisor: &mut dyn Supervisor,
) -> Result<(), Error> {
    let market_bytes = market.bytes_with(&Ticks::default());
    for (count, fill) in (1_usize..).zip(fills) {
        bookkeeper.add(&fill, market)?;
        if count.is_multiple_of(FILLS_A_CHECK) {
            supervisor.allow(market_bytes + bookkeeper.ledger.bytes())?;
        }
    }
    supervisor.allow(market_bytes + bookkeeper.ledger.bytes())
}
