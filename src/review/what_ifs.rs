//! What a change to every round trip would have earned.
//!
//! A change adds or takes away a position over some stretches of ticks. That is booked as a purchase at the mid where
//! a stretch begins and a sale where it ends, so the work grows with the fills and not with the ticks.

use std::ops::Range;

use super::{
    account::Account,
    blocks::{BLOCKS, Blocks, Row},
    evidence,
    findings::{FEWEST_ROUND_TRIPS, RoundTrip, WhatIf},
    inquiry::Change,
    ledger::Step,
    market::Market,
};
use crate::{
    engine::Supervisor,
    model::{
        Decimal, Error, Side,
        quantity::{ONE_UNIT, QUANTITY_DECIMALS, Units},
    },
};

/// Half the level for skill, since false advice costs more than none.
const ADVICE_LEVEL: f64 = 0.025;
/// The supervisor is asked after this many round trips.
const TRIPS_A_CHECK: usize = 1 << 10;

/// The changes whose sizes suit the round trips of `accounts`.
pub fn usual(accounts: &[Account]) -> Vec<Change> {
    let trips = || accounts.iter().flat_map(|account| &account.ledger.round_trips);
    if (trips().count() as u64) < FEWEST_ROUND_TRIPS {
        return Vec::new();
    }
    let hold = upper_median(trips().map(|trip| (trip.exit.index - trip.entry.index) as f64)).max(1.0) as u64;
    let mut lengths = vec![1, hold.div_ceil(4), hold.div_ceil(2), hold];
    lengths.dedup();
    let kinds = [Change::EnterLater, Change::ExitLater, Change::TimeStop];
    let mut changes = Vec::from_iter(kinds.into_iter().flat_map(|kind| lengths.iter().copied().map(kind)));
    if accounts.iter().all(|account| account.market.is_positive && !account.ledger.has_price_of_zero_or_less) {
        let moved = |trip: &RoundTrip| {
            let [entry, exit] = [trip.entry, trip.exit].map(|end| end.price.parts().0);
            entry.abs_diff(exit) as f64 / entry as f64
        };
        let median = upper_median(trips().map(moved));
        let fractions = [0.5, 1.0, 2.0].map(|factor| format!("{:.1e}", factor * median).parse::<Decimal>().ok());
        for kind in [Change::StopLoss, Change::TakeProfit] {
            changes.extend(fractions.into_iter().flatten().filter(|_| median > 0.0).map(kind));
        }
    }
    changes
}

fn upper_median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// Tries `changes` on all accounts at once, and advises the best of those that stand out from chance.
pub fn try_all(
    changes: &[Change],
    accounts: &[(&Account, Blocks)],
    supervisor: &mut dyn Supervisor,
) -> Result<Vec<WhatIf>, Error> {
    let mut rows = vec![vec![0.0; BLOCKS]; changes.len()];
    let mut gains = vec![Decimal::default(); changes.len()];
    for (account, blocks) in accounts.iter().filter(|_| !changes.is_empty()) {
        let trials = try_on(account, blocks, changes, supervisor)?;
        for ((trial, row), gain) in trials.into_iter().zip(&mut rows).zip(&mut gains) {
            *gain = trial.conclude(account, row).and_then(|more| gain.plus(more)).ok_or_else(|| account.too_large())?;
        }
    }
    let tested = changes.iter().zip(gains).zip(evidence::test(&rows, supervisor)?);
    let mut all =
        Vec::from_iter(tested.map(|((&kind, change), evidence)| WhatIf { kind, change, evidence, advised: false }));
    let is_sound =
        |what_if: &&mut WhatIf| Decimal::default().is_less(what_if.change) && what_if.evidence.p_value <= ADVICE_LEVEL;
    // Of equal scores the first is taken, which is the smallest change.
    let best = all.iter_mut().filter(is_sound).min_by(|a, b| b.evidence.score().total_cmp(&a.evidence.score()));
    best.into_iter().for_each(|best| best.advised = true);
    Ok(all)
}

/// Each round trip gets all the changes in turn, while its ticks are in the cache.
fn try_on<'a>(
    account: &'a Account,
    blocks: &'a Blocks,
    changes: &[Change],
    supervisor: &mut dyn Supervisor,
) -> Result<Vec<Trial<'a>>, Error> {
    let Account { market, ledger, .. } = account;
    // No sum below can pass this.
    ledger.volume.checked_mul(8 * i128::from(market.largest_mid)).ok_or_else(|| account.too_large())?;
    let mut trials = Vec::from_iter(changes.iter().map(|_| Trial::new(market, blocks)));
    let mut steps = &ledger.steps[..];
    for (count, (trip, &last_closed)) in ledger.round_trips.iter().zip(&ledger.last_closed).enumerate() {
        if count.is_multiple_of(TRIPS_A_CHECK) {
            supervisor.allow(changes.len() * BLOCKS * (2 * size_of::<i128>() + size_of::<f64>()))?;
        }
        let [entry, exit] = [trip.entry, trip.exit].map(|end| end.index as usize);
        steps = &steps[steps.iter().take_while(|step| step.tick < entry).count()..];
        let own_steps = &steps[..steps.iter().take_while(|step| step.tick < exit).count()];
        let later = |tick: usize, ticks: u64| tick.saturating_add(usize::try_from(ticks).unwrap_or(usize::MAX));
        for (trial, &change) in trials.iter_mut().zip(changes) {
            let flat = match change {
                Change::ExitLater(ticks) => {
                    trial.hold(last_closed, exit..later(exit, ticks).min(account.session_end(exit) - 1));
                    continue;
                }
                Change::EnterLater(ticks) => entry..later(entry, ticks).min(exit),
                Change::TimeStop(ticks) => later(entry, ticks)..exit,
                Change::StopLoss(fraction) => first_beyond(trip, trip.side.opposite(), fraction, market)..exit,
                Change::TakeProfit(fraction) => first_beyond(trip, trip.side, fraction, market)..exit,
            };
            trial.stay_flat(flat, own_steps);
        }
    }
    Ok(trials)
}

/// The first tick of `trip` whose mid has moved from the entry's price by `fraction` of it, or else the exit's tick.
/// The move is up for `Side::Long`, and down for `Side::Short`.
fn first_beyond(trip: &RoundTrip, towards: Side, fraction: Decimal, market: &Market) -> usize {
    let [entry, exit] = [trip.entry, trip.exit].map(|end| end.index as usize);
    let twice_price = 2 * trip.entry.price.parts().0;
    let decimals = fraction.decimals();
    let digits = fraction.to_units(decimals).expect("it was checked").unsigned_abs();
    let distance = (twice_price.unsigned_abs() * digits).div_ceil(10_u128.pow(decimals)).cast_signed();
    let narrow = |level: i128| level.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
    let [low, high] = [twice_price - distance, twice_price + distance].map(narrow);
    let mut mids = market.twice_mids(entry..exit);
    let found = if towards == Side::Long { mids.position(|mid| mid >= high) } else { mids.position(|mid| mid <= low) };
    found.map_or(exit, |at| entry + at)
}

/// The trades that one change adds to one account.
struct Trial<'a> {
    market: &'a Market,
    blocks: &'a Blocks,
    /// For each block, the quantity that was bought, and the sum of each quantity times twice its mid.
    bought: Vec<(Units, i128)>,
    exposure: f64,
    latest_block: usize,
}

impl<'a> Trial<'a> {
    fn new(market: &'a Market, blocks: &'a Blocks) -> Self {
        Self { market, blocks, bought: vec![(0, 0); BLOCKS], exposure: 0.0, latest_block: 0 }
    }

    /// Takes away what `steps` hold after each of `ticks`. The last step lasts to their end.
    #[inline]
    fn stay_flat(&mut self, ticks: Range<usize>, steps: &[Step]) {
        for (at, step) in steps.iter().enumerate() {
            let end = steps.get(at + 1).map_or(ticks.end, |next| next.tick.min(ticks.end));
            self.hold(-step.position, step.tick.max(ticks.start)..end);
        }
    }

    /// Adds `units` to the position after each of `ticks`, none of which is the last of all.
    #[inline]
    fn hold(&mut self, units: Units, ticks: Range<usize>) {
        if ticks.is_empty() {
            return;
        }
        for (units, tick) in [(units, ticks.start), (-units, ticks.end)] {
            self.latest_block = self.blocks.of(tick, self.latest_block);
            let (quantity, cost) = &mut self.bought[self.latest_block];
            *quantity += units;
            *cost += units * i128::from(self.market.twice_mid(tick));
        }
        // The conversion of 128 bits is slow, and few positions need it.
        let size = i64::try_from(units).map_or_else(|_| units as f64, |units| units as f64);
        self.exposure += size * self.market.exposure(ticks);
    }

    /// Adds its excess to `row`, and returns its earnings. `None` is past 37 digits.
    fn conclude(self, account: &Account, row: &mut Row) -> Option<Decimal> {
        let multiplier = account.rules.terms().point_value();
        let unit = self.market.half_unit / ONE_UNIT as f64 * multiplier.to_double();
        let mean_exposure = account.mean_exposure_of(self.exposure);
        let mut position = 0;
        let mut cash = 0;
        let mut value = 0;
        for (block, last_tick) in self.blocks.last_ticks() {
            position += self.bought[block].0;
            cash -= self.bought[block].1;
            let before = std::mem::replace(&mut value, cash + position * i128::from(self.market.twice_mid(last_tick)));
            row[block] += self.blocks.excess(block, (value - before) as f64 * unit, mean_exposure);
        }
        let halves = Decimal::new(value, QUANTITY_DECIMALS + account.rules.grid_scale());
        halves.times(Decimal::new(5, 1))?.times(multiplier)
    }
}
