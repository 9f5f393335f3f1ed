//! Whether ticks that are sent again are those that are stored.

use crate::{
    engine::{Backend, to_grid},
    model::{Error, Fill, Rules, Ticks, quantity},
};

/// Prices are compared on the grid, so a retry may use another encoding.
pub fn first_difference(
    stored: &Ticks<'_>,
    sent: &Ticks<'_>,
    first_index: u64,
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
    let (old, new) = (quotes(stored)?, quotes(sent)?);
    let on_grid = |fill: &Fill| {
        (fill.quantity, fill.price.map(|price| price.to_grid(rules.grid_scale()).map(|price| price.units)), fill.fee)
    };
    let fills =
        |ticks: &Ticks<'_>, at: usize| Vec::from_iter(ticks.slice(first_index, at..at + 1).fills.iter().map(on_grid));
    let sizes = |ticks: &Ticks<'_>, at: usize| {
        ticks.sizes.each_ref().map(|column| column.get(at).map(|&size| (size >= 0.0).then(|| quantity::of_size(size))))
    };
    Ok((0..stored.len()).find(|&at| {
        sizes(stored, at) != sizes(sent, at)
            || fills(stored, at) != fills(sent, at)
            || (old[at], stored.times.get(at), stored.positions.get(at))
                != (new[at], sent.times.get(at), sent.positions.get(at))
    }))
}
