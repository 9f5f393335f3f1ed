//! The one step from a series' rows to its ticks, for files, feeds and frames alike.
//!
//! Rows come oldest first. The step gives each its moment, fills each blank with the value before it, keeps the rows
//! that have a price and lie in the range, and lets the [`Watch`] see them.

use std::{ops::Range, sync::Arc};

use super::{
    Result,
    batch::{Batch, NO_MOMENT, Numbers},
    cells::{number::Mark, units::SECOND},
    doubts::Watch,
    layout::Layout,
    moments::Moments,
};

/// How a table's cells are read, as far as that has been settled.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub layout: &'a Layout,
    pub mark: Mark,
    /// Which order of day, month and year its dates have.
    pub date_order: usize,
    /// The first time that is wanted, and the first that is not.
    pub range: [Option<Limit>; 2],
}

/// One end of a range of time.
#[derive(Clone, Copy)]
pub struct Limit {
    pub time: i128,
    /// Whether it is compared with what each row's own clock showed, since nobody has named a zone.
    pub follows_offsets: bool,
}

#[derive(Clone)]
pub struct Step {
    pub watch: Watch,
    /// The rows with a price that lie before the range.
    pub ticks_before_range: u64,
    moments: Moments,
    /// The latest value of the bid and of the ask, and of each extra column that is carried. Each has one row or none.
    latest_prices: [Numbers; 2],
    latest_extras: Vec<Numbers>,
}

impl Step {
    pub fn new(watch: Watch) -> Self {
        Self {
            watch,
            ticks_before_range: 0,
            moments: Moments::default(),
            latest_prices: Default::default(),
            latest_extras: Vec::new(),
        }
    }

    /// Returns the very same batch if all its rows are ticks as they stand, which is the usual case.
    pub fn take(&mut self, mut rows: Arc<Batch>, reading: Reading<'_>) -> Result<Arc<Batch>> {
        if rows.len() == 0 {
            return Ok(rows);
        }
        if let Some(moments) = self.moments.work_out(&rows.times, reading.date_order, &reading.layout.time) {
            rows = Arc::new(Batch { worked_moments: moments, ..Batch::clone(&rows) });
        }
        let within = in_range(&rows, reading);
        self.ticks_before_range += (0..within.start).filter(|&row| rows.is_priced(row)).count() as u64;
        let has_blanks = rows.prices.iter().chain(rows.carried_extras()).any(Numbers::has_missing);
        let ticks = if has_blanks || within.len() < rows.len() {
            Arc::new(self.fill_blanks(&rows, within))
        } else {
            rows.clone()
        };
        self.remember(&rows);
        self.watch.observe(&ticks, reading.mark, reading.layout)?;
        Ok(ticks)
    }

    /// Ticks begin once both sides of a quote have been seen.
    fn fill_blanks(&self, rows: &Batch, within: Range<usize>) -> Batch {
        let first_value = |(column, latest): (&Numbers, &Numbers)| match latest.len() {
            0 => (0..rows.len()).find(|&row| !column.is_missing(row)).unwrap_or(rows.len()),
            _ => 0,
        };
        let start = rows.prices.iter().zip(&self.latest_prices).map(first_value).fold(within.start, usize::max);
        let kept = Vec::from_iter((start..within.end).filter(|&row| rows.is_priced(row)));
        let mut ticks = rows.pick(&kept);
        let carried = ticks.extras.iter_mut().filter(|(extra, _)| extra.is_carried()).map(|(_, column)| column);
        let none = Numbers::default();
        let latest_extras = self.latest_extras.iter().chain(std::iter::repeat(&none));
        let sources = rows.prices.iter().zip(&self.latest_prices).chain(rows.carried_extras().zip(latest_extras));
        for (filled, (column, latest)) in ticks.prices.iter_mut().chain(carried).zip(sources) {
            if filled.has_missing() {
                *filled = carry_forward(column, latest, &kept);
            }
        }
        ticks
    }

    fn remember(&mut self, rows: &Batch) {
        self.latest_extras.resize_with(rows.carried_extras().count(), Numbers::default);
        // One price stands for both sides.
        let prices = rows.prices.iter().cycle().zip(&mut self.latest_prices);
        for (column, latest) in prices.chain(rows.carried_extras().zip(&mut self.latest_extras)) {
            if let Some(row) = (0..rows.len()).rfind(|&row| !column.is_missing(row)) {
                *latest = Numbers::default();
                latest.push_from(column, row);
            }
        }
    }
}

/// For each of the `kept` rows, the last value at or before it. Before the column's first, that is `latest`.
fn carry_forward(column: &Numbers, latest: &Numbers, kept: &[usize]) -> Numbers {
    let mut filled = Numbers::default();
    let mut source = None;
    let mut next_row = 0;
    for &row in kept {
        source = (next_row..=row).rfind(|&earlier| !column.is_missing(earlier)).or(source);
        next_row = row + 1;
        match source {
            Some(source) => filled.push_from(column, source),
            None if latest.len() > 0 => filled.push_from(latest, 0),
            None => filled.push(None),
        }
    }
    filled
}

fn in_range(rows: &Batch, Reading { layout, date_order, range, .. }: Reading<'_>) -> Range<usize> {
    let first_from = |Limit { time: limit, follows_offsets }| {
        let parser = &mut layout.time.parser.clone();
        let mut candidates = 0..rows.len();
        while !candidates.is_empty() {
            let row = candidates.start.midpoint(candidates.end);
            let stamp = rows.times.stamp(row, parser).expect("a time that cannot be read has been refused");
            let moment = Some(rows.moments()[row])
                .filter(|&moment| moment != NO_MOMENT)
                .map(i128::from)
                .or(stamp.readings[date_order]);
            let offset = if follows_offsets { i128::from(stamp.shape.offset) * SECOND } else { 0 };
            if moment.is_some_and(|moment| moment + offset < limit) {
                candidates.start = row + 1
            } else {
                candidates.end = row
            }
        }
        candidates.start
    };
    let start = range[0].map_or(0, first_from);
    start..range[1].map_or(rows.len(), first_from).max(start)
}
