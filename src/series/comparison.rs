//! Whether ticks that are sent again are those that are stored.

use crate::{
    engine::{Backend, to_grid},
    model::{
        Decimal, Error, Fill, Rules, Ticks,
        quantity::{self, ONE_UNIT, Units},
    },
};

/// Prices are compared on the grid, and positions as the fills that they stand for, so a retry may use another form.
/// `position_before` is `None` where that was trimmed away.
pub fn first_difference(
    stored: &Ticks<'_>,
    sent: &Ticks<'_>,
    first_index: u64,
    position_before: Option<Decimal>,
    rules: &Rules,
) -> Result<Option<usize>, Error> {
    if stored == sent {
        return Ok(None);
    }
    let quotes = |ticks| {
        let mut quotes = Vec::new();
        to_grid(ticks, first_index, rules, Backend::default(), |ticks| {
            quotes.extend(ticks.bids.iter().copied().zip(ticks.asks.iter().copied()));
            Ok(())
        })
        .map(|_| quotes)
    };
    let old = quotes(stored)?;
    let new = quotes(sent)?;
    let has_positions = [stored, sent].map(|ticks| !ticks.positions.is_empty());
    let differ_in_form = has_positions[0] != has_positions[1];
    let fills = |ticks: &Ticks<'_>, at: usize| {
        let before = match at.checked_sub(1).and_then(|earlier| ticks.positions.get(earlier)) {
            Some(&position) => Units::from(position) * ONE_UNIT,
            None => quantity::to_units(position_before.unwrap_or_default()).unwrap_or_default(),
        };
        let tick = ticks.slice(first_index, at..at + 1);
        let on_grid = |fill: Fill| {
            let price = fill.price.map(|price| price.to_grid(rules.grid_scale()).map(|price| price.units));
            (quantity::to_units(fill.quantity).unwrap_or_default(), price, fill.fee)
        };
        let mut fills = Vec::from_iter(tick.own_fills(first_index + at as u64, before).map(on_grid));
        // A change of position may have been written as any number of fills, or as none where it is 0.
        if differ_in_form && fills.iter().all(|(_, price, fee)| price.is_none() && fee.is_none()) {
            let is_known = at > 0 || position_before.is_some();
            fills = Vec::from_iter(is_known.then(|| (fills.iter().map(|fill| fill.0).sum(), None, None)));
        }
        fills
    };
    let sizes = |ticks: &Ticks<'_>, at: usize| {
        ticks.sizes.each_ref().map(|column| column.get(at).map(|&size| (size >= 0.0).then(|| quantity::of_size(size))))
    };
    Ok((0..stored.len()).find(|&at| {
        sizes(stored, at) != sizes(sent, at)
            || fills(stored, at) != fills(sent, at)
            || (old[at], stored.times.get(at)) != (new[at], sent.times.get(at))
    }))
}
