//! Several accounts as one. A single account is weighed as a portfolio of one.

use std::collections::BTreeMap;

use super::{
    account::Account,
    blocks::{BLOCKS, Blocks, Span},
    course::max_drawdown,
    evidence,
    findings::Review,
    inquiry::Inquiry,
    what_ifs,
};
use crate::{
    engine::Supervisor,
    model::{Error, Period},
};

/// Gives `review` the benchmark, the luck and the what-ifs of `accounts` together.
pub(super) fn weigh(
    accounts: &[Account],
    inquiry: &Inquiry,
    review: &mut Review,
    supervisor: &mut dyn Supervisor,
) -> Result<(), Error> {
    let span = Span::of(accounts.iter().map(|account| &*account.market));
    let cut = Vec::from_iter(accounts.iter().map(|account| (account, Blocks::new(&account.market, span))));
    let mut row = vec![0.0; BLOCKS];
    for (account, blocks) in &cut {
        review.benchmark_profit += blocks.add_own(account, &mut row)?;
    }
    review.luck = evidence::test(&[row], supervisor)?[0];
    let changes = if inquiry.what_ifs.is_empty() { &what_ifs::usual(accounts) } else { &inquiry.what_ifs };
    review.what_ifs = what_ifs::try_all(changes, &cut, supervisor)?;
    Ok(())
}

/// The review of `accounts` together, given that of each. There is at least one.
pub fn total(
    accounts: &[Account],
    reviews: &[Review],
    inquiry: &Inquiry,
    supervisor: &mut dyn Supervisor,
) -> Result<Review, Error> {
    let mut total = sum(reviews).ok_or_else(|| accounts[0].too_large())?;
    total.max_drawdown = max_drawdown(accounts, supervisor)?;
    weigh(accounts, inquiry, &mut total, supervisor).map(|()| total)
}

/// The figures that simply add up. `None` is past 37 digits.
fn sum(reviews: &[Review]) -> Option<Review> {
    let mut total = Review::default();
    let mut periods = BTreeMap::new();
    for review in reviews {
        total.profit = total.profit.plus(review.profit)?;
        total.achieved_profit = total.achieved_profit.plus(review.achieved_profit)?;
        total.fees = total.fees.plus(review.fees)?;
        total.round_trip_count += review.round_trip_count;
        total.winning_count += review.winning_count;
        total.winning_profit = total.winning_profit.plus(review.winning_profit)?;
        total.losing_count += review.losing_count;
        total.losing_profit = total.losing_profit.plus(review.losing_profit)?;
        for rule in &review.broken_rules {
            if !total.broken_rules.contains(rule) {
                total.broken_rules.push(rule.clone());
            }
        }
        for period in &review.periods {
            let start_time = period.start_time;
            let sum = periods.entry(start_time).or_insert(Period { start_time, ..Period::default() });
            sum.tick_count += period.tick_count;
            sum.profit = sum.profit.plus(period.profit)?;
            sum.achieved_profit = Some(sum.achieved_profit.unwrap_or_default().plus(period.achieved_profit?)?);
        }
    }
    Some(Review { periods: periods.into_values().collect(), ..total })
}
