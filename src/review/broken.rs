//! Which rules the caller's own trading broke.

use super::{account::Account, findings::RoundTrip};
use crate::model::Holding;

/// Their names, in the order of the fields of `Rules`.
pub fn broken_rules(account: &Account) -> Vec<String> {
    let Account { rules, ledger, .. } = account;
    let terms = rules.terms();
    let trips = &ledger.round_trips;
    let mut after_ticks = Holding::default();
    ledger.steps.iter().for_each(|step| after_ticks.move_to(step.position));
    let [direction, max_position] = after_ticks.breaks(rules);
    let [max_order, limit_to_sizes] = ledger.passed_limits;
    let session_of = |index: u64| account.session_end(index as usize);
    // The cap and the delay start afresh in each session.
    let sessions = || trips.chunk_by(|a, b| session_of(a.entry.index) == session_of(b.entry.index));
    let is_too_soon = |pair: &[RoundTrip]| pair[1].entry.index - pair[0].exit.index < terms.reentry_delay.into();
    let least_time = rules.shortest_hold().1.unsigned_abs();
    let time_held =
        |trip: &RoundTrip| trip.exit.time.zip(trip.entry.time).map_or(0, |(exit, entry)| exit.abs_diff(entry));
    let verdicts = [
        ("max_trades", terms.max_trades.is_some_and(|cap| sessions().any(|trips| trips.len() > cap as usize))),
        ("reentry_delay", sessions().any(|trips| trips.windows(2).any(is_too_soon))),
        ("direction", direction),
        ("max_position", max_position),
        ("session", trips.iter().any(|trip| session_of(trip.entry.index) != session_of(trip.exit.index))),
        ("min_hold", trips.iter().any(|trip| trip.exit.index - trip.entry.index < terms.min_hold.into())),
        ("min_hold_time", trips.iter().any(|trip| time_held(trip) < least_time)),
        ("max_order", max_order),
        ("limit_to_sizes", limit_to_sizes),
    ];
    verdicts.into_iter().filter(|(_, is_broken)| *is_broken).map(|(name, _)| name.into()).collect()
}
