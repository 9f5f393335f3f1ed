//! The value of some accounts together, from moment to moment.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::account::Account;
use crate::{
    driver::Boundary,
    engine::Supervisor,
    model::{Calendar, Decimal, Error, PERIOD_FIELDS},
};

/// The supervisor is asked after this many ticks of an account.
const TICKS_A_CHECK: usize = 1 << 16;

#[derive(Clone, Copy, Default)]
pub struct Moment {
    /// A time, or an index if any account has no times.
    pub place: i64,
    /// The result had the input ended here.
    pub value: Decimal,
    /// What holding each account's mean exposure has made so far.
    pub benchmark: f64,
}

#[derive(Clone, Copy, Default)]
struct Cursor {
    next_tick: usize,
    step: usize,
    value: Decimal,
}

/// Visits each moment in order. Of several accounts, the ticks that share a time are one moment.
pub fn follow(
    accounts: &[Account],
    supervisor: &mut dyn Supervisor,
    mut visit: impl FnMut(&Moment),
) -> Result<(), Error> {
    let is_timed = Account::are_timed(accounts);
    let exposures = Vec::from_iter(accounts.iter().map(Account::mean_exposure));
    let mut cursors = vec![Cursor::default(); accounts.len()];
    let first = |(at, account): (usize, &Account)| Reverse((account.market.place(0, is_timed), at));
    let mut queue = BinaryHeap::from_iter(accounts.iter().enumerate().map(first));
    let mut moment = Moment::default();
    while let Some(Reverse((place, at))) = queue.pop() {
        let account @ Account { market, ledger, valuation, .. } = &accounts[at];
        let cursor = &mut cursors[at];
        let tick = cursor.next_tick;
        if tick.is_multiple_of(TICKS_A_CHECK) {
            supervisor.allow(0)?;
        }
        cursor.step += usize::from(ledger.steps.get(cursor.step + 1).is_some_and(|next| next.tick == tick));
        let mut advance = || {
            let value = ledger.steps[cursor.step].value_after(tick, market, valuation)?;
            moment.value.plus(value.minus(std::mem::replace(&mut cursor.value, value))?)
        };
        let value = advance().ok_or_else(|| account.too_large())?;
        moment = Moment { place, value, benchmark: moment.benchmark + exposures[at] * market.returns(tick..tick + 1) };
        cursor.next_tick += 1;
        if cursor.next_tick < market.len() {
            queue.push(Reverse((market.place(cursor.next_tick, is_timed), at)));
        }
        if accounts.len() == 1 || queue.peek().is_none_or(|Reverse((next, _))| *next > place) {
            visit(&moment);
        }
    }
    Ok(())
}

/// The largest fall of their value together from an earlier high, or from 0.
pub fn max_drawdown(accounts: &[Account], supervisor: &mut dyn Supervisor) -> Result<Decimal, Error> {
    if let [only] = accounts {
        return Ok(only.ledger.max_drawdown);
    }
    let mut highest = Decimal::default();
    let mut largest = Some(Decimal::default());
    follow(accounts, supervisor, |moment| {
        highest = highest.greatest(moment.value);
        largest = largest.zip(highest.minus(moment.value)).map(|(largest, fall)| largest.greatest(fall));
    })?;
    largest.ok_or_else(|| accounts[0].too_large())
}

/// The largest fall as a share of the equity before it, for a trader who began with `capital`.
pub fn worst_fall(accounts: &[Account], capital: f64, supervisor: &mut dyn Supervisor) -> Result<f64, Error> {
    let mut highest = 0.0_f64;
    let mut worst = 0.0_f64;
    follow(accounts, supervisor, |moment| {
        let value = moment.value.to_double();
        highest = highest.max(value);
        worst = worst.max((highest - value) / (capital + highest));
    })?;
    Ok(worst)
}

/// The name of each period that has ticks, and their value together at its end. Without times there are none.
pub fn period_ends(
    accounts: &[Account],
    calendar: &Calendar,
    supervisor: &mut dyn Supervisor,
) -> Result<Vec<(String, Decimal)>, Error> {
    if !Account::are_timed(accounts) {
        return Ok(Vec::new());
    }
    let schedule = &calendar.check(PERIOD_FIELDS)?;
    let mut boundary = Boundary::default();
    let mut ends = Vec::new();
    follow(accounts, supervisor, |moment| {
        ends.extend(boundary.pass(schedule, moment.place).map(|start| (schedule.name(start), moment.value)));
        ends.last_mut().into_iter().for_each(|(_, value)| *value = moment.value);
    })?;
    Ok(ends)
}
