//! Puts each fill on its tick: the last one at or before it.

use std::{ops::Range, sync::Arc};

use super::read::Fills;
use crate::{
    model::{
        Fill, Phrase, Wording,
        quantity::{self, Units},
        wording,
    },
    table::{
        Result,
        batch::Batch,
        positions::Held,
        refusal,
        setting::{FILE_TIME_ZONE, TO},
    },
};

/// One series' fills, in the order of their ticks.
pub struct PlacedFills {
    fills: Fills,
    /// Each fill's tick, and its row in `fills`.
    order: Vec<(u64, usize)>,
    /// What was held before the first tick, which counts as opened there.
    carried: Units,
    pub(in crate::table) held: Held,
}

impl PlacedFills {
    pub fn within(&self, ticks: Range<u64>) -> Vec<Fill> {
        let Fills { quantities, prices, fees, mark, .. } = &self.fills;
        let [start, end] = [ticks.start, ticks.end].map(|tick| self.order.partition_point(|&(index, _)| index < tick));
        let opening = (ticks.start == 0 && self.carried != 0).then(|| Fill::new(0, quantity::from_units(self.carried)));
        let fill = |&(index, row): &(u64, usize)| Fill {
            price: mark.and_then(|mark| prices.get(row, mark)),
            fee: mark.and_then(|mark| fees.get(row, mark)),
            ..Fill::new(index, quantity::from_units(quantities[row]))
        };
        opening.into_iter().chain(self.order[start..end].iter().map(fill)).collect()
    }
}

pub struct Placer {
    /// The index of the first tick. Above 0, these ticks go on from earlier ones.
    pub first_index: u64,
    /// The count of rows, where a fill's index is that of a row and not of a tick.
    pub rows: Option<u64>,
    /// Whether what was held before the first tick counts as opened there.
    pub carries_earlier: bool,
    /// Fills from this moment on are left out.
    pub end: Option<i128>,
}

impl Placer {
    pub(in crate::table) fn place(
        &self,
        fills: Fills,
        batches: &mut dyn Iterator<Item = Result<Arc<Batch>>>,
        warnings: &mut Vec<Wording>,
    ) -> Result<PlacedFills> {
        // Each tick's moment or row, with its index.
        let mut keys = Vec::new();
        let mut first_time = None;
        for batch in batches {
            let batch = batch?;
            first_time.get_or_insert_with(|| String::from_utf8_lossy(&batch.times.text(0)).into_owned());
            let first = self.first_index + keys.len() as u64;
            keys.extend((0..batch.len()).map(|row| match (fills.are_timed, self.rows) {
                (true, _) => (batch.moments()[row], first + row as u64),
                (false, Some(_)) => (batch.rows.get(row) as i64, first + row as u64),
                (false, None) => ((first + row as u64) as i64, first + row as u64),
            }));
        }
        keys.sort();
        let is_wanted =
            |&row: &usize| !fills.are_timed || self.end.is_none_or(|end| i128::from(fills.places[row]) < end);
        let mut rows = Vec::from_iter((0..fills.places.len()).filter(is_wanted));
        rows.sort_by_key(|&row| fills.places[row]);
        let widest_gap = keys.windows(2).map(|pair| pair[1].0.abs_diff(pair[0].0)).max();
        let (mut order, mut carried, mut late_line) = (Vec::new(), 0, None);
        for row in rows {
            let (place, line) = (fills.places[row], fills.lines[row]);
            let count = self.rows.unwrap_or(keys.len() as u64);
            if !fills.are_timed && place as u64 >= count {
                return Err(refusal!(at line; format!("there is no tick {place}; the prices have {count}")));
            }
            match keys[..keys.partition_point(|key| key.0 <= place)].last() {
                Some(&(time, index)) => {
                    let is_late = fills.are_timed && widest_gap.is_some_and(|gap| place.abs_diff(time) > gap);
                    late_line = late_line.or(is_late.then_some(line));
                    order.push((index, row));
                }
                None if self.carries_earlier => carried += fills.quantities[row],
                // A fill that comes late goes on the next tick, though it cannot take that tick's price.
                None if self.first_index > 0 && !keys.is_empty() && !fills.prices.is_missing(row) => {
                    order.push((self.first_index, row))
                }
                None if self.first_index > 0 || keys.is_empty() => {
                    return Err(refusal!(at line; "the fill came late, so it needs a price and a tick"));
                }
                None => {
                    let cause =
                        format!("the fill is before the first tick, at {}; check ", first_time.unwrap_or_default());
                    return Err(refusal!(at line; cause, FILE_TIME_ZONE, ", or add earlier prices"));
                }
            }
        }
        order.sort_by_key(|&(index, _)| index);
        warnings.extend(late_line.map(|line| {
            wording![
                "the fill on ",
                Phrase::Line(line),
                " is long after the last price, and counts at that tick; add later prices, or ",
                TO
            ]
        }));
        let mut held = Held::default();
        held.note(if order.first().is_some_and(|first| first.0 == 0) { 0 } else { carried });
        let mut position = carried;
        for tick in order.chunk_by(|a, b| a.0 == b.0) {
            position += tick.iter().map(|&(_, row)| fills.quantities[row]).sum::<Units>();
            held.note(position);
        }
        Ok(PlacedFills { fills, order, carried, held })
    }
}
