//! One series of a feed. Its ticks wait only while a later price could still show them to be placeholders.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use crate::{
    model::{Holding, Phrase, Wording, quantity, wording},
    table::{
        Options, Purpose, Question, Refusal, Result, SuspectRows,
        batch::{Batch, Extra, NO_MOMENT},
        cells::{number::Mark, time::Shape},
        doubts::{Watch, without_findings},
        grid::{Grid, Piece},
        layout::Layout,
        order::{Order, TimeDoubt, Verdict, goes_back},
        positions::Positions,
        refusal,
        setting::TIME_COLUMN,
        step::{Reading, Step},
    },
};

/// More ticks than this do not wait, so that an option at 0 takes no more memory as time goes on.
const MAX_WAITING_TICKS: u64 = 10_000;

pub struct Context<'a> {
    pub layout: &'a Layout,
    pub options: &'a Options,
    pub question: &'a Question,
    pub mark: Mark,
}

/// Ticks that are ready to be solved.
pub struct Delivery {
    /// Counted from 0, in the order in which the symbols first came.
    pub series: usize,
    pub symbol: Option<Arc<str>>,
    pub piece: Piece,
    /// The ticks whose times name no moment, and only repeat an earlier one for the solver's sake.
    pub(super) untimed: Vec<u64>,
    /// That of its last time.
    pub(super) shape: Option<Shape>,
}

impl Delivery {
    /// Whether its times have dates, and are not only counts or times of day.
    pub fn is_dated(&self) -> bool {
        self.shape.is_some_and(|shape| shape.dated)
    }
}

#[derive(Clone)]
pub struct Followed {
    number: usize,
    symbol: Option<Arc<str>>,
    order: Order,
    step: Step,
    grid: Grid,
    positions: Positions,
    waiting: VecDeque<Arc<Batch>>,
    /// How many of the step's ticks no longer wait, and the ranges of the others that are to be skipped.
    released_count: u64,
    skipped: Vec<Range<u64>>,
    has_noted_a_skip: bool,
    pub next_index: u64,
    /// The latest time that the solver has been given.
    latest_time: Option<i64>,
    /// Whether its ticks have times, sizes and positions. The solver needs each throughout or not at all.
    columns: Option<[bool; 3]>,
}

impl Followed {
    pub fn new(
        number: usize,
        symbol: Option<String>,
        scale: u32,
        (first_index, last_time): (u64, Option<i64>),
        context: &Context<'_>,
    ) -> Self {
        let terms = &context.question.terms;
        let position = quantity::to_units(context.question.position_before).unwrap_or_default();
        Self {
            number,
            symbol: symbol.map(Into::into),
            order: Order::default(),
            step: Step::new(Watch::new(context.options.suspect_rows != Some(SuspectRows::Keep), true)),
            grid: Grid::new(scale, terms.objective, terms.scale.is_some()),
            positions: Positions { holding: Holding { position, ..Holding::default() }, has_other_sizes: false },
            waiting: VecDeque::new(),
            released_count: 0,
            skipped: Vec::new(),
            has_noted_a_skip: false,
            next_index: first_index,
            latest_time: last_time,
            columns: None,
        }
    }

    /// Takes the rows before the first fault, and returns that.
    pub fn take_until_fault(
        &mut self,
        mut rows: Arc<Batch>,
        context: &Context<'_>,
        ready: &mut Vec<Delivery>,
        notes: &mut Vec<Wording>,
    ) -> Option<Refusal> {
        let mut fault = None;
        while rows.len() > 0 {
            let (before, ready_count) = (self.clone(), ready.len());
            let Err(refusal) = self.take(rows.clone(), context, ready, notes) else { break };
            *self = before;
            ready.truncate(ready_count);
            let earlier = rows.before(refusal.line);
            rows = Arc::new(if earlier.len() < rows.len() { earlier } else { Batch::default() });
            fault = Some(refusal);
        }
        fault
    }

    fn take(
        &mut self,
        rows: Arc<Batch>,
        context: &Context<'_>,
        ready: &mut Vec<Delivery>,
        notes: &mut Vec<Wording>,
    ) -> Result<()> {
        let Context { layout, options, mark, .. } = *context;
        self.order.observe(&rows, &layout.time);
        let verdict = if layout.has_times() { self.order.verdict_so_far(options, layout)? } else { Verdict::untimed() };
        let ticks =
            self.step.take(rows, Reading { layout, mark, date_order: verdict.readings[0], range: [None; 2] })?;
        if ticks.len() > 0 {
            self.waiting.push_back(without_doubtful_times(ticks, &verdict, context)?);
        }
        let undecided = self.step.watch.undecided_from();
        self.release(
            undecided.filter(|&first| self.step.watch.tick_count - first <= MAX_WAITING_TICKS),
            context,
            ready,
            notes,
        )
    }

    pub fn finish(&mut self, context: &Context<'_>, ready: &mut Vec<Delivery>, notes: &mut Vec<Wording>) -> Result<()> {
        self.step.watch.finish(context.layout)?;
        self.release(None, context, ready, notes)
    }

    /// Delivers the ticks that wait before the step's tick `end`, or all of them.
    pub fn release(
        &mut self,
        end: Option<u64>,
        context: &Context<'_>,
        ready: &mut Vec<Delivery>,
        notes: &mut Vec<Wording>,
    ) -> Result<()> {
        self.step.watch.findings.sort_by_key(|finding| finding.ticks.start);
        for mut finding in std::mem::take(&mut self.step.watch.findings) {
            // A program may say so only now, for the batch that it sends again.
            if context.options.suspect_rows == Some(SuspectRows::Keep) {
                continue;
            }
            finding.can_skip &= finding.ticks.start >= self.released_count;
            if !finding.can_skip || context.options.suspect_rows.is_none() {
                return Err(finding.refusal(context.layout, ""));
            }
            if !std::mem::replace(&mut self.has_noted_a_skip, true) {
                notes.push(wording![
                    "suspect rows are skipped, first on ",
                    Phrase::Line(finding.line),
                    ": ",
                    finding.describe(context.layout)
                ]);
            }
            self.skipped.push(finding.ticks);
        }
        self.skipped.sort_by_key(|range| range.start);
        while let count @ 1.. = end.map_or(u64::MAX, |end| end.saturating_sub(self.released_count))
            && let Some(mut ticks) = self.waiting.pop_front()
        {
            if count < ticks.len() as u64 {
                let rows = Vec::from_iter(0..ticks.len());
                self.waiting.push_front(ticks.pick(&rows[count as usize..]).into());
                ticks = ticks.pick(&rows[..count as usize]).into();
            }
            let first_tick = self.released_count;
            self.released_count += ticks.len() as u64;
            let kept = without_findings(ticks, first_tick, &mut self.skipped);
            if kept.len() > 0 {
                ready.push(self.deliver(kept, context)?);
            }
        }
        Ok(())
    }

    fn deliver(&mut self, mut ticks: Arc<Batch>, context: &Context<'_>) -> Result<Delivery> {
        let Context { layout, question, mark, .. } = *context;
        let line = ticks.lines.get(0);
        let shape = ticks
            .times
            .len()
            .checked_sub(1)
            .and_then(|last| ticks.times.stamp(last, &mut layout.time.parser.clone()))
            .map(|stamp| stamp.shape);
        let is_timed = shape.is_some_and(|shape| shape.dated || question.purpose != Purpose::Store);
        let columns = [is_timed, ticks.extra(Extra::BidSize).is_some(), ticks.extra(Extra::Position).is_some()];
        let before = *self.columns.get_or_insert([is_timed || self.latest_time.is_some(), columns[1], columns[2]]);
        if let Some(at) = (0..3).find(|&at| before[at] != columns[at]) {
            let problem = if before[at] {
                "is missing, and earlier ticks have one"
            } else {
                "is given, and earlier ticks have none"
            };
            return Err(refusal!(at line; format!("the {} {problem}", ["time", "size", "position"][at])));
        }
        self.grid.check(&ticks, mark, 0)?;
        let position_before = self.positions.holding.position;
        self.positions.observe(&ticks, mark, question.terms.objective)?;
        let takes_fills = question.purpose != Purpose::Store || self.positions.has_other_sizes;
        let untimed = if is_timed { self.keep_times_rising(&mut ticks, question)? } else { Vec::new() };
        let fills_from = takes_fills.then_some(position_before);
        let piece =
            Piece { batch: ticks, mark, scale: self.grid.scale, is_timed, first_index: self.next_index, fills_from };
        self.next_index += piece.tick_count() as u64;
        Ok(Delivery { series: self.number, symbol: self.symbol.clone(), piece, untimed, shape })
    }

    /// A feed has no end, so its rows cannot be kept for looking their times up. The solver carries the times instead, but
    /// it needs one for every tick and never a step back. Returns the ticks that had to repeat the time before them.
    fn keep_times_rising(&mut self, ticks: &mut Arc<Batch>, question: &Question) -> Result<Vec<u64>> {
        let mut latest = self.latest_time.unwrap_or(NO_MOMENT);
        let mut untimed = Vec::new();
        let times = ticks.moments();
        if times[0] == NO_MOMENT || times[0] < latest || !times.is_sorted() {
            let mut rising = times.to_vec();
            for (row, time) in rising.iter_mut().enumerate() {
                if *time == NO_MOMENT || *time < latest {
                    if question.needs_times() || question.purpose == Purpose::Store {
                        return Err(goes_back(ticks.lines.get(row)));
                    }
                    untimed.push(self.next_index + row as u64);
                    *time = latest;
                }
                latest = *time;
            }
            Arc::make_mut(ticks).worked_moments = rising;
        }
        self.latest_time = ticks.moments().last().copied();
        Ok(untimed)
    }
}

/// Takes the moment from each tick whose time leaves a doubt of it. That is refused where the moments are needed.
fn without_doubtful_times(mut ticks: Arc<Batch>, verdict: &Verdict, context: &Context<'_>) -> Result<Arc<Batch>> {
    let Context { layout, options, question, .. } = *context;
    let parser = &mut layout.time.parser.clone();
    let has_one_reading = |row: usize| {
        let stamp = ticks.times.stamp(row, parser);
        stamp.is_some_and(|stamp| {
            verdict.readings.iter().all(|&at| stamp.readings[at] == stamp.readings[verdict.readings[0]])
        })
    };
    let is_certain: Vec<bool> = match verdict.doubt {
        Some(TimeDoubt::DateOrder) => (0..ticks.len()).map(has_one_reading).collect(),
        Some(TimeDoubt::UnknownZone) => vec![false; ticks.len()],
        _ => Vec::new(),
    };
    let first_doubt = match verdict.doubt {
        Some(TimeDoubt::DateOrder) => {
            is_certain.iter().position(|is_certain| !is_certain).map(|row| (row, TimeDoubt::DateOrder))
        }
        Some(doubt) => Some((0, doubt)),
        None => ticks.worked_moments.iter().position(|&time| time == NO_MOMENT).map(|row| (row, TimeDoubt::OutOfRange)),
    };
    if let Some((row, doubt)) = first_doubt {
        let line = ticks.lines.get(row);
        // A stored series leaves out a counter that only happens to have the name of a time.
        let are_meant = doubt != TimeDoubt::NoTimes && (doubt != TimeDoubt::NoDate || options.time_column.is_some());
        if question.needs_times() {
            return Err(refusal!(at line; "sessions, periods and holding times need dates and times, but ", doubt));
        } else if question.purpose == Purpose::Store && are_meant {
            return Err(
                refusal!(at line; "the times cannot be stored: ", doubt, "; ", TIME_COLUMN.to("none"), " stores the prices alone"),
            );
        }
    }
    if is_certain.contains(&false) {
        let kept = |(&time, is_certain): (&i64, bool)| if is_certain { time } else { NO_MOMENT };
        let moments = ticks.moments().iter().zip(is_certain).map(kept).collect();
        Arc::make_mut(&mut ticks).worked_moments = moments;
    }
    Ok(ticks)
}
