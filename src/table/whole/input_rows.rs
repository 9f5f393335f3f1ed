//! Every row of data in the table's order, for writing labels beside them.

use foldhash::HashMap;

use super::{
    series::Series,
    spool::{Batches, Spool},
};
use crate::{
    model::Decimal,
    table::{Refusal, Result, input::Numbering, layout::Layout, order::RowOrder, survey::Survey},
};

/// One row of the table, for writing it out again.
pub struct InputRow<'a> {
    /// Its place among the loaded series.
    pub series: usize,
    /// As written.
    pub time: &'a [u8],
    /// The price, or the bid and the ask.
    pub prices: &'a [Option<Decimal>],
    /// Its tick; for a row that is none, the last tick before it in time, if that is known.
    pub tick: Option<usize>,
    pub is_tick: bool,
}

/// Walks through one series' ticks in the order of their rows.
struct Cursor {
    /// The row of each tick, in that order.
    rows: Numbering,
    /// For a sorted series, the tick of each of those rows.
    sorted_ticks: Vec<u32>,
    passed: usize,
}

impl Cursor {
    fn new(series: &Series, spool: &Spool) -> Result<Self> {
        let mut cursor = Self { rows: Numbering::default(), sorted_ticks: Vec::new(), passed: 0 };
        if series.row_order == RowOrder::NewestFirst {
            for parked in series.ticks.iter().rev() {
                spool.fetch(parked)?.rows.iter().rev().for_each(|row| cursor.rows.push(row));
            }
            return Ok(cursor);
        }
        for parked in series.ticks.iter() {
            spool.fetch(parked)?.rows.iter().for_each(|row| cursor.rows.push(row));
        }
        if series.row_order == RowOrder::Mixed {
            cursor.sorted_ticks.extend(0..series.tick_count() as u32);
            cursor.sorted_ticks.sort_by_key(|&tick| cursor.rows.get(tick as usize));
            cursor.rows = Numbering::List(
                cursor.sorted_ticks.iter().map(|&tick| cursor.rows.get(tick as usize) as i64).collect(),
            );
        }
        Ok(cursor)
    }

    /// Takes the series' next row. Returns its tick or the one before it, and whether it is a tick.
    fn pass(&mut self, row: u64, row_order: RowOrder) -> (Option<usize>, bool) {
        let (at, count) = (self.passed, self.rows.count());
        let is_tick = at < count && self.rows.get(at) == row;
        self.passed += usize::from(is_tick);
        let tick = match row_order {
            RowOrder::OldestFirst => self.passed.checked_sub(1),
            RowOrder::NewestFirst => count.checked_sub(at + 1),
            RowOrder::Mixed => is_tick.then(|| self.sorted_ticks[at] as usize),
        };
        (tick, is_tick)
    }
}

/// `batches` are the table's own, before they were sorted out by series.
pub fn for_each<E: From<Refusal>>(
    batches: &Batches,
    spool: &Spool,
    (survey, layout): (&Survey, &Layout),
    all: &[Series],
    mut visit: impl FnMut(InputRow<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let places: HashMap<usize, usize> = all
        .iter()
        .enumerate()
        .flat_map(|(at, series)| series.numbers.iter().map(move |&number| (number, at)))
        .collect();
    let mut cursors = all.iter().map(|series| Cursor::new(series, spool)).collect::<Result<Vec<_>>>()?;
    let mut prices = Vec::new();
    for parked in batches.iter() {
        let batch = spool.fetch(parked)?;
        for row in 0..batch.len() {
            for (number, columns) in survey.series_of(batch.symbol(row), layout) {
                let Some(&at) = places.get(&number) else { continue };
                prices.clear();
                prices.extend(batch.prices[columns].iter().map(|column| column.get(row, all[at].mark)));
                let (tick, is_tick) = cursors[at].pass(batch.rows.get(row), all[at].row_order);
                visit(InputRow { series: at, time: &batch.times.text(row), prices: &prices, tick, is_tick })?;
            }
        }
    }
    Ok(())
}
