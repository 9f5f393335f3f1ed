//! Several series that take turns at the same times. Read as one, they would earn the gap between them at every turn.
//!
//! The prices of one time are compared, in rising order, with those of the time before. They are several series if
//! each is much nearer to its counterpart than the widest gap among them is wide, time after time.

use super::recent::last_digit;
use crate::{
    model::wording,
    table::{Refusal, Result, batch::Batch, cells::number::Mark, layout::Layout, refusal, setting::SYMBOL_COLUMN},
};

/// The gap is this many times as wide as any price has moved, or wider.
const GAP_MOVES: f64 = 4.0;
/// Two prices at one time that are further apart than this share are hardly of one market.
const WIDE_GAP: f64 = 0.02;
/// How many times in a row a wide gap must come again, and how many any other.
const WIDE_REPEATS: u64 = 2;
const NARROW_REPEATS: u64 = 20;
/// Of the rows that share a time, only this many are looked at.
const MAX_ROWS: usize = 4096;

#[derive(Clone, Default)]
pub struct Turns {
    /// The latest time, the line of its first row, and its prices so far.
    time: i64,
    line: u64,
    prices: Vec<f64>,
    earlier_prices: Vec<f64>,
    /// How many times in a row have repeated the gap of the time before, and whether the last gap was wide.
    repeats: u64,
    is_wide: bool,
    time_count: u64,
}

impl Turns {
    pub fn observe(&mut self, ticks: &Batch, mark: Mark, layout: &Layout) -> Result<()> {
        let times = ticks.moments();
        if times.is_empty() || !layout.may_hide_series {
            return Ok(());
        }
        if times.len() > 3 && !times.iter().zip(&times[1..]).fold(false, |any, (a, b)| any | (a == b)) {
            // Only the rows at the ends can share their time, with those of other batches.
            let mut ends = [0, 1, times.len() - 1].into_iter();
            return ends.try_for_each(|row| {
                self.add(times[row], ticks.prices[0].approximation(row, mark), ticks.lines.get(row), layout)
            });
        }
        let prices = ticks.prices[0].approximations(mark);
        (0..times.len()).try_for_each(|row| self.add(times[row], prices[row], ticks.lines.get(row), layout))
    }

    #[inline]
    fn add(&mut self, time: i64, price: f64, line: u64, layout: &Layout) -> Result<()> {
        if time != self.time || self.prices.is_empty() {
            self.end_time(layout)?;
            (self.time, self.line) = (time, line);
        }
        if self.prices.len() < MAX_ROWS {
            self.prices.push(price);
        }
        Ok(())
    }

    #[inline]
    fn end_time(&mut self, layout: &Layout) -> Result<()> {
        let is_alike = self.prices.len() > 1 && self.prices.len() == self.earlier_prices.len();
        self.repeats = if is_alike && self.has_the_same_gap() { self.repeats + 1 } else { 0 };
        self.time_count += u64::from(!self.prices.is_empty());
        std::mem::swap(&mut self.prices, &mut self.earlier_prices);
        self.prices.clear();
        if self.repeats >= if self.is_wide { WIDE_REPEATS } else { NARROW_REPEATS } {
            Err(self.refusal(layout))
        } else {
            Ok(())
        }
    }

    fn has_the_same_gap(&mut self) -> bool {
        self.prices.sort_by(f64::total_cmp);
        self.earlier_prices.sort_by(f64::total_cmp);
        let moves = self.prices.iter().zip(&self.earlier_prices).map(|(now, before)| (now - before).abs());
        let largest_move = moves.fold(0.0, f64::max);
        let widest = self.prices.array_windows().max_by(|[a, b], [c, d]| (b - a).total_cmp(&(d - c)));
        let &[below, above] = widest.expect("there are two prices or more");
        let gap = above - below;
        self.is_wide = gap > WIDE_GAP * below.abs().max(above.abs());
        // Trades that go to and fro between the bid and the ask differ by a last digit or two.
        gap > GAP_MOVES * largest_move && gap > GAP_MOVES * last_digit(below).min(last_digit(above))
    }

    /// In a table of only two times, one repeat is all that there can be.
    pub fn finish(&mut self, layout: &Layout) -> Result<()> {
        self.end_time(layout)?;
        if self.is_wide && self.repeats == 1 && self.time_count == 2 { Err(self.refusal(layout)) } else { Ok(()) }
    }

    fn refusal(&self, layout: &Layout) -> Refusal {
        let columns = match layout.labels_of(&layout.possible_symbols).join(", ") {
            columns if columns.is_empty() => "add a column that tells them apart".into(),
            columns => wording![format!("name the one among {columns} that tells them apart with "), SYMBOL_COLUMN],
        };
        let cause = "rows that share a time keep the same gap between their prices, as several series would; ";
        refusal!(at self.line; cause, columns, ", or if they are one series, give ", layout.symbols_and("none".into()))
    }
}
