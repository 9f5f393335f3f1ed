//! The library's calls, which take each series whole.

use super::{
    account::Account,
    findings::{Review, Standing},
    inquiry::Inquiry,
    portfolio::total,
    recorder::Recorder,
    sweep::Sweep,
};
use crate::{
    engine::Limits,
    model::{Error, Fill, Rules, Ticks},
};

fn record(rules: &Rules, inquiry: &Inquiry, ticks: &Ticks<'_>) -> Result<Recorder, Error> {
    let mut recorder = Recorder::new(rules, inquiry)?;
    recorder.add(ticks, &mut { Limits::OWN_PROCESS }).map(|()| recorder)
}

/// Reviews the fills or positions that `ticks` have, for up to 200 million ticks.
///
/// ```
/// use profit_service::{Inquiry, Rules, Ticks, review};
///
/// let ticks = Ticks::prices(&[10.0, 9.5, 9.0, 6.0]).with_positions(&[1, 1, 1, 0]);
/// let inquiry = Inquiry::default().with_what_ifs(["stop-loss=0.1".parse()?]);
/// let review = review(&Rules::default(), &inquiry, &ticks)?;
/// assert_eq!(review.max_drawdown, 4.into());
/// assert_eq!(review.what_ifs[0].change, 3.into());
/// # Ok::<(), profit_service::Error>(())
/// ```
pub fn review(rules: &Rules, inquiry: &Inquiry, ticks: &Ticks<'_>) -> Result<Review, Error> {
    record(rules, inquiry, ticks)?.finish()?.review(inquiry, &mut { Limits::OWN_PROCESS })
}

/// Reviews each of several series, and then all of them as one portfolio. The caller must have traded in each.
pub fn review_portfolio(series: &[(Rules, Ticks<'_>)], inquiry: &Inquiry) -> Result<(Vec<Review>, Review), Error> {
    if series.is_empty() {
        return Err(Recorder::nothing_to_review());
    }
    let limits = &mut { Limits::OWN_PROCESS };
    let accounts = series.iter().map(|(rules, ticks)| record(rules, inquiry, ticks)?.finish());
    let accounts: Vec<Account> = accounts.collect::<Result<_, _>>()?;
    let reviews: Vec<Review> =
        accounts.iter().map(|account| account.review(inquiry, limits)).collect::<Result<_, _>>()?;
    let total = total(&accounts, &reviews, inquiry, limits)?;
    Ok((reviews, total))
}

/// Says whether the best of up to 20,000 variants of a strategy is luck. Each is a list of fills on the same `ticks`.
/// The highest score comes first.
///
/// ```
/// use profit_service::{Fill, Rules, Ticks, compare};
///
/// let variants = [[Fill::new(1, 1.into())], [Fill::new(2, 1.into())]];
/// let standings = compare(&Rules::default(), &Ticks::prices(&[10.0, 12.0, 9.0, 11.0]), &variants)?;
/// assert_eq!((standings[0].variant, standings[0].achieved_profit), (1, 2.into()));
/// assert!(standings[0].luck.p_value > 0.05);
/// # Ok::<(), profit_service::Error>(())
/// ```
pub fn compare(rules: &Rules, ticks: &Ticks<'_>, variants: &[impl AsRef<[Fill]>]) -> Result<Vec<Standing>, Error> {
    Sweep::check_count(variants.len())?;
    let limits = &mut { Limits::OWN_PROCESS };
    let mut sweep = Sweep::new(vec![record(rules, &Inquiry::default(), ticks)?]);
    variants.iter().try_for_each(|fills| sweep.add(&[fills], limits))?;
    sweep.finish(limits)
}
