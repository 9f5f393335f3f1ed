//! Puts ticks on the price grid, where each price is a whole number of units.

use std::{fmt::Display, ops::Range};

use super::scan::{Backend, Bounds};
use crate::model::{Decimal, Error, Field, Prices, Rules, Ticks, beyond_grid, wording};

/// Doubles are converted this many at a time, so that the result is still in the nearest cache when it is solved.
const CONVERSION_TICKS: usize = 2048;

/// Consecutive ticks in grid units. Their prices may be out of range: the search checks that as it passes over them.
#[derive(Clone, Copy, Default)]
pub struct GridTicks<'a> {
    pub first_index: u64,
    pub bids: &'a [i64],
    /// The same slice as `bids` when the ticks have one price.
    pub asks: &'a [i64],
    /// Empty when the series has none.
    pub times: &'a [i64],
    /// At the bids and at the asks. Empty when the series has none.
    pub sizes: [&'a [f64]; 2],
    /// The columns of bids and asks, for errors.
    pub names: [&'static str; 2],
}

impl GridTicks<'_> {
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Self {
        Self {
            first_index: self.first_index + range.start as u64,
            bids: &self.bids[range.clone()],
            asks: &self.asks[range.clone()],
            times: self.times.get(range.clone()).unwrap_or_default(),
            sizes: self.sizes.map(|column| column.get(range.clone()).unwrap_or_default()),
            names: self.names,
        }
    }

    pub fn has_one_price(&self) -> bool {
        std::ptr::eq(self.bids, self.asks)
    }

    /// Adds its prices to two columns. `asks` stays empty for as long as every ask is its bid.
    pub fn append_to(&self, bids: &mut Vec<i64>, asks: &mut Vec<i64>) {
        if !self.has_one_price() || !asks.is_empty() {
            asks.extend(&bids[asks.len()..]);
            asks.extend(self.asks);
        }
        bids.extend(self.bids);
    }

    /// The first tick with a price outside `bounds`.
    #[inline]
    pub fn first_outside(&self, bounds: Bounds, backend: Backend) -> Option<usize> {
        let at = match self.has_one_price() {
            true => backend.first_outside([(self.bids, bounds)]),
            false => backend.first_outside([(self.bids, bounds), (self.asks, bounds)]),
        };
        (at < self.bids.len()).then_some(at)
    }
}

/// Hands `ticks` to `consume` in grid units, a share at a time, and returns how many prices rounding changed.
/// `ticks` are not empty, their columns are of equal length, and `first_index` is their place in the series.
pub fn to_grid(
    ticks: &Ticks<'_>,
    first_index: u64,
    rules: &Rules,
    backend: Backend,
    mut consume: impl FnMut(GridTicks<'_>) -> Result<(), Error>,
) -> Result<u64, Error> {
    let names = ticks.column_names();
    let times = &*ticks.times;
    let scale = rules.grid_scale();
    let sizes = ticks.sizes.each_ref().map(|column| &**column);
    let quotes = match &ticks.prices {
        Prices::Doubles(quotes) => quotes,
        Prices::Fixed(_) if rules.terms().scale.is_none() => {
            let problem =
                wording!["must be set with ", Field::Column(names[0]), ", since it says what one unit is worth"];
            return Err(Error::invalid(Field::Rule("scale"), problem));
        }
        Prices::Fixed(quotes) => {
            let (bids, asks) = (&*quotes.bids, quotes.asks());
            return consume(GridTicks { first_index, bids, asks, times, sizes, names }).map(|()| 0);
        }
    };
    let (length, mut rounded_count) = (quotes.bids.len(), 0);
    let width = length.min(CONVERSION_TICKS);
    let mut units = vec![0; width * quotes.columns().count()];
    for start in (0..length).step_by(width) {
        let (share, first_index) = (start..length.min(start + width), first_index + start as u64);
        for ((column, units), name) in quotes.columns().zip(units.chunks_mut(width)).zip(names) {
            let values = &column[share.clone()];
            rounded_count += backend
                .to_grid(values, scale, units)
                .map_err(|at| bad_double(name, first_index + at as u64, values[at], scale))?;
        }
        let (bids, asks) = (&units[..share.len()], &units[units.len() - width..][..share.len()]);
        let sizes = sizes.map(|column| column.get(share.clone()).unwrap_or_default());
        let times = times.get(share).unwrap_or_default();
        consume(GridTicks { first_index, bids, asks, times, sizes, names })?;
    }
    Ok(rounded_count)
}

/// The refusal of a price that does not fit the grid.
pub fn out_of_range(column: &'static str, index: u64, price: impl Display, scale: u32) -> Error {
    let remedy = if scale > 0 { wording!["lower ", Field::Rule("scale")] } else { "use a larger unit of money".into() };
    Error::invalid_tick(column, index, wording![format!("{price} is {}; ", beyond_grid(scale)), remedy])
}

pub fn bad_double(column: &'static str, index: u64, value: f64, scale: u32) -> Error {
    match Decimal::from_double(value) {
        Some(_) => out_of_range(column, index, format_args!("{value:?}"), scale),
        None => Error::invalid_tick(column, index, format!("{value} is not a price; leave the tick out")),
    }
}
