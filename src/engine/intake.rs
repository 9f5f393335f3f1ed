//! Checks each batch against the rules and the batches before it, and puts its prices on the grid.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{grid_ticks::GridTicks, scan::Backend};
use crate::model::{Decimal, Error, Prices, Rules, Ticks, beyond_grid};

/// Doubles are converted this many at a time, so that the result is still in the nearest cache.
const CONVERSION_TICKS: usize = 2048;

/// What earlier batches established.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Intake {
    first_index: u64,
    pub tick_count: u64,
    pub rounded_count: u64,
    pub last_time: Option<i64>,
    has_positions: bool,
}

/// Refuses a batch whose columns differ in length. `first_index` is its place in the series.
pub fn check_columns(ticks: &Ticks, first_index: u64) -> Result<(), Error> {
    let ([bids_name, asks_name], (length, asks)) = (ticks.column_names(), ticks.column_lengths());
    let sent = |length: usize| Some(length).filter(|&length| length > 0);
    for (name, other) in
        [(asks_name, asks), ("times", sent(ticks.times.len())), ("positions", sent(ticks.positions.len()))]
    {
        if let Some(other) = other.filter(|&other| other != length) {
            let problem =
                format!("this batch has {other} {name} for {length} {bids_name}; send columns of equal length");
            return Err(Error::invalid_tick(name, first_index.saturating_add(other.min(length) as u64), problem));
        }
    }
    Ok(())
}

/// The refusal of a price that does not fit the grid.
pub fn out_of_range(column: &str, index: u64, price: impl std::fmt::Display, scale: u32) -> Error {
    let remedy = if scale > 0 { "lower rules.scale" } else { "use a larger unit of money" };
    Error::invalid_tick(column, index, format!("{price} is {}; {remedy}", beyond_grid(scale)))
}

/// The batch's bids and asks in grid units. `first_index` is its place in the series.
pub fn on_grid(ticks: &Ticks, first_index: u64, rules: &Rules) -> Result<[Vec<i64>; 2], Error> {
    let (mut bids, mut asks) = (Vec::new(), Vec::new());
    Intake::starting_at(first_index).admit(ticks, 0..ticks.len(), rules, Backend::default(), |stretch, _| {
        bids.extend(stretch.bids);
        asks.extend(stretch.asks);
        Ok(())
    })?;
    Ok([bids, asks])
}

impl Intake {
    pub fn starting_at(first_index: u64) -> Self {
        Self { first_index, ..Self::default() }
    }

    fn next_index(&self) -> u64 {
        self.first_index + self.tick_count
    }

    /// Checks `range` of `ticks` and hands it on in stretches, each with its positions.
    pub fn admit(
        &mut self,
        ticks: &Ticks,
        range: Range<usize>,
        rules: &Rules,
        backend: Backend,
        mut consume: impl FnMut(GridTicks<'_>, &[i32]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        check_columns(ticks, self.next_index())?;
        if range.is_empty() {
            return Ok(());
        }
        let times = ticks.times.get(range.clone()).unwrap_or_default();
        let positions = ticks.positions.get(range.clone()).unwrap_or_default();
        self.check_extras(times, positions, backend)?;
        let (names, first_index) = (ticks.column_names(), self.next_index());
        match &ticks.prices {
            Prices::Fixed(_) if rules.scale.is_none() => {
                let problem = format!("must be set with {}, since it says what one unit is worth", names[0]);
                return Err(Error::invalid("rules.scale", problem));
            }
            Prices::Fixed(quotes) => {
                let (bids, asks) = (&quotes.bids[range.clone()], &quotes.asks()[range.clone()]);
                consume(GridTicks { first_index, bids, asks, times, names }, positions)?;
            }
            Prices::Doubles(quotes) => {
                let columns = [Some(&quotes.bids), quotes.asks.as_ref()];
                let width = range.len().min(CONVERSION_TICKS);
                let mut units = columns.map(|column| vec![0; column.map_or(0, |_| width)]);
                for start in (0..range.len()).step_by(width) {
                    let part = start..range.len().min(start + width);
                    let first_index = first_index + start as u64;
                    for ((column, units), name) in columns.iter().flatten().zip(&mut units).zip(names) {
                        let (values, scale) = (&column[range.clone()][part.clone()], rules.grid_scale());
                        self.rounded_count += backend
                            .to_grid(values, scale, units)
                            .map_err(|at| bad_double(name, first_index + at as u64, values[at], scale))?;
                    }
                    let bids = &units[0][..part.len()];
                    let asks = units[1].get(..part.len()).unwrap_or(bids);
                    let times = times.get(part.clone()).unwrap_or_default();
                    consume(
                        GridTicks { first_index, bids, asks, times, names },
                        positions.get(part).unwrap_or_default(),
                    )?;
                }
            }
        }
        self.tick_count += range.len() as u64;
        Ok(())
    }

    fn check_extras(&mut self, times: &[i64], positions: &[i32], backend: Backend) -> Result<(), Error> {
        let refuse =
            |name, at: usize, problem: String| Err(Error::invalid_tick(name, self.next_index() + at as u64, problem));
        let columns =
            [("times", self.last_time.is_some(), times.len()), ("positions", self.has_positions, positions.len())];
        for (name, sent_before, length) in columns {
            if self.tick_count > 0 && sent_before != (length > 0) {
                return refuse(name, 0, format!("send {name} with every batch of a series, or with none"));
            }
        }
        let step_back = match (self.last_time, times.first()) {
            (Some(last), Some(&first)) if first < last => Some((0, last)),
            _ => backend.first_step_back(times).map(|at| (at, times[at - 1])),
        };
        if let Some((at, before)) = step_back {
            return refuse(
                "times",
                at,
                format!("{} is before the previous time, {before}; send ticks oldest first", times[at]),
            );
        }
        if let Some(at) = positions.iter().position(|position| !(-1..=1).contains(position)) {
            return refuse("positions", at, format!("{} is not a position; use -1, 0 or 1", positions[at]));
        }
        self.last_time = times.last().copied();
        self.has_positions = !positions.is_empty();
        Ok(())
    }
}

fn bad_double(column: &str, index: u64, value: f64, scale: u32) -> Error {
    match Decimal::from_double(value) {
        Some(_) => out_of_range(column, index, format_args!("{value:?}"), scale),
        None => Error::invalid_tick(column, index, format!("{value} is not a price; leave the tick out")),
    }
}
