//! What one book's executions come to within a window.
//!
//! They are added up in order, a page at a time, since a flat fee depends on the position. The sums after each page are
//! kept as marks. When an execution comes late, the book's log of changes says which mark is still good.
//!
//! Earlier executions are not read. What was held at the start of the window's hour is the book's whole position, less
//! the stored sums of that hour and the later ones.

use std::ops::Range;

use super::{
    error::BookError,
    shelf::{PAGE_EXECUTIONS, not_found},
};
use crate::{
    engine::{Valuation, paid},
    model::{BookExecution, Decimal, Held, Holding, Objective, Rules, quantity::Units},
    series::Series,
    store::{
        Rows, Statement,
        books::{self, Listed, Place},
        format::BookState,
    },
};

/// A book whose past changes faster than it can be read is given up after going back this often.
const MAX_REWINDS: usize = 8;
/// About what a tally takes beside its marks, and what an id takes.
const TALLY_BYTES: usize = 1024;
const ID_BYTES: usize = 64;

/// A position, and the price of the trade that led to it, in grid units.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub units: Units,
    pub last_price: i64,
}

/// The sums over the executions up to some place.
#[derive(Clone)]
pub struct Mark {
    place: Place,
    /// The executions that were read on the way here, those just before the window too.
    read_count: usize,
    pub opening: Position,
    pub closing: Position,
    /// What the executions within the window brought in.
    pub cash: Decimal,
    pub execution_count: u64,
    /// What was held between the times of those executions.
    holding: Holding,
}

impl Mark {
    /// `None` if nothing was held.
    pub fn held(&self) -> Option<Held> {
        let mut holding = self.holding;
        holding.move_to(self.closing.units);
        holding.held()
    }

    /// `start` is the window's. `None` is past 37 digits.
    fn add(&mut self, execution: &BookExecution, start: i64, valuation: &Valuation, rules: &Rules) -> Option<()> {
        let units = execution.units();
        let price = grid_price(execution, rules);
        if execution.time >= start {
            if self.execution_count == 0 || execution.time > self.place.time {
                self.holding.move_to(self.closing.units);
            }
            self.cash = self.cash.minus(paid(units, price, execution.fee, self.closing.units, valuation, rules)?)?;
            self.execution_count += 1;
        }
        if units != 0 {
            self.closing = Position { units: self.closing.units + units, last_price: price };
        }
        if execution.time < start {
            self.opening = self.closing;
        }
        self.place.time = execution.time;
        self.read_count += 1;
        Some(())
    }
}

fn grid_price(execution: &BookExecution, rules: &Rules) -> i64 {
    execution.price.and_then(|price| price.to_grid(rules.grid_scale())).map_or(0, |price| price.units)
}

#[derive(Default)]
pub struct Tally {
    /// As of the last read. The marks hold for it.
    pub state: BookState,
    /// The first is at the start of the window's hour. The last may be less than a page after the one before.
    marks: Vec<Mark>,
    pub is_complete: bool,
    rewind_count: usize,
    /// For a review: the executions within the window.
    pub kept: Option<Vec<BookExecution>>,
}

impl Tally {
    pub fn keeping_executions() -> Self {
        Self { kept: Some(Vec::new()), ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        let kept = self.kept.as_ref().map_or(0, Vec::capacity) * (size_of::<BookExecution>() + ID_BYTES);
        TALLY_BYTES + self.marks.capacity() * (size_of::<Mark>() + ID_BYTES) + kept
    }

    /// Whether it has all that the book had when it was listed.
    pub fn covers(&self, book: &Listed) -> bool {
        self.is_complete && self.state.change_count >= book.change_count
    }

    /// For a complete tally.
    pub fn sums(&self) -> &Mark {
        self.marks.last().expect("a complete tally has a mark")
    }

    pub fn rules<'a>(&'a self, series: &'a Series) -> &'a Rules {
        self.state.rules.as_ref().unwrap_or(&series.rules)
    }

    /// What to read next, all as of one moment.
    pub fn questions(&self, book_id: i64, times: &Range<i64>) -> Vec<Statement> {
        let page = |after| books::page(book_id, after, times.end, PAGE_EXECUTIONS);
        let hour_start = books::hour_start(times.start);
        match self.marks.last() {
            Some(mark) => vec![books::read_state(book_id), page(&mark.place)],
            None => vec![
                books::read_state(book_id),
                page(&Place::before(hour_start)),
                books::sum_from_hour(book_id, times.start),
                books::last_trade(book_id, hour_start),
            ],
        }
    }

    /// Takes what its [`Self::questions`] gave.
    pub fn take(&mut self, answers: Vec<Rows>, book: &Listed, series: &Series, start: i64) -> Result<(), BookError> {
        let mut answers = answers.into_iter();
        let mut next = || answers.next().expect("each question has an answer");
        self.is_complete = false;
        let (_, state) = books::state(next())?.ok_or_else(|| not_found(&book.account, &book.series))?;
        if self.go_back_for(state) {
            self.rewind_count += 1;
            let is_hopeless = self.rewind_count.is_multiple_of(MAX_REWINDS);
            return if is_hopeless { Err(BookError::Changed) } else { Ok(()) };
        }
        let rules = &self.rules(series).clone();
        if rules.terms().objective == Objective::LogReturn {
            return Err(BookError::LogReturn);
        }
        let page = books::executions(book.id, next())?;
        if self.marks.is_empty() {
            let units = self.state.position - books::sum(next())?;
            let last_price = books::executions(book.id, next())?.first().map_or(0, |last| grid_price(last, rules));
            self.begin(Position { units, last_price }, start);
        }
        self.add_page(page, start, rules).ok_or_else(BookError::too_large)
    }

    /// Drops the marks that do not hold for the book's newer state. Returns whether there were any.
    fn go_back_for(&mut self, state: BookState) -> bool {
        let count = self.marks.len();
        if state.rules != self.state.rules {
            self.marks.clear();
        } else if let Some(time) = state.changes.since(self.state.change_count) {
            self.marks.retain(|mark| mark.place.time < time);
        }
        if let Some(kept) = &mut self.kept {
            kept.truncate(self.marks.last().map_or(0, |mark| mark.execution_count as usize));
        }
        self.state = state;
        self.marks.len() < count
    }

    fn begin(&mut self, position: Position, start: i64) {
        self.marks.reserve_exact(2);
        self.marks.push(Mark {
            place: Place::before(books::hour_start(start)),
            read_count: 0,
            opening: position,
            closing: position,
            cash: Decimal::default(),
            execution_count: 0,
            holding: Holding::default(),
        });
    }

    /// `None` is past 37 digits.
    fn add_page(&mut self, page: Vec<BookExecution>, start: i64, rules: &Rules) -> Option<()> {
        if let Some(last) = page.last() {
            let valuation = Valuation::new(rules);
            let mut mark = self.sums().clone();
            page.iter().try_for_each(|execution| mark.add(execution, start, &valuation, rules))?;
            mark.place = Place::of(last);
            if matches!(&self.marks[..], [.., before, latest] if latest.read_count - before.read_count < PAGE_EXECUTIONS)
            {
                self.marks.pop();
            }
            self.marks.push(mark);
        }
        if page.len() < PAGE_EXECUTIONS {
            self.is_complete = true;
            self.rewind_count = 0;
        }
        if let Some(kept) = &mut self.kept {
            kept.extend(page.into_iter().filter(|execution| execution.time >= start));
        }
        Some(())
    }
}
