//! Reads rows as they arrive. What a whole table would settle later is settled at once, or refused.

mod hindsight;
mod series;
mod times;
mod twins;

use std::sync::Arc;

use hindsight::Hindsight;
pub use series::Delivery;
use series::{Context, Followed};
pub use times::FeedTimes;
use twins::Twins;

use super::{
    Clock, Options, Question, Refusal, Result, Scaling, Table,
    batch::{Batch, Extra},
    cells::number::Mark,
    decode::decode,
    fills::{FillTable, Market, Numbered, PlacedFills, Placer},
    input::{Chunk, Sample},
    layout::{self, Layout},
    refusal,
    replays::Replays,
    setting::{FROM, SORT, SYMBOL_COLUMN, TO},
    survey::{Checked, Survey},
};
use crate::model::{Calendar, DEFAULT_SCALE, Decimal, Rules, Terms, Wording};

pub struct Feed {
    state: State,
    /// These two are too large to be copied for each [attempt](Self::attempt).
    replays: Replays,
    hindsight: Hindsight,
    /// What has been chosen since this was last emptied.
    pub notes: Vec<Wording>,
}

#[derive(Clone)]
struct State {
    options: Arc<Options>,
    question: Arc<Question>,
    layout: Arc<Layout>,
    survey: Survey,
    mark: Mark,
    twins: Twins,
    series: Vec<Followed>,
    /// The index of each series' first tick, and the time of the tick before that.
    start: (u64, Option<i64>),
}

impl Feed {
    /// It takes rows once it has been [shown its columns](Self::choose_columns).
    pub fn new(question: Question) -> Self {
        let layout = Arc::<Layout>::default();
        let state = State {
            options: Arc::default(),
            question: Question { keeps_rules: true, ..question }.into(),
            survey: Survey::new(&layout),
            layout,
            mark: Mark::Point,
            twins: Twins::default(),
            series: Vec::new(),
            start: (0, None),
        };
        Self { state, replays: Replays::default(), hindsight: Hindsight::default(), notes: Vec::new() }
    }

    /// For a feed that continues a stored series, whose tick before `first_index` had this time and left this position.
    #[must_use]
    pub fn resuming(mut self, first_index: u64, (last_time, position): (Option<i64>, Decimal)) -> Self {
        Arc::make_mut(&mut self.state.question).position_before = position;
        self.state.start = (first_index, last_time);
        self.state.survey.row_count = first_index;
        self
    }

    /// A program may hand over other columns from one batch to the next, and then calls this again.
    pub fn choose_columns(&mut self, sample: &Sample, options: &Options) -> Result<()> {
        if options.sort || options.from.is_some() || options.to.is_some() {
            return Err(refusal!(SORT, ", ", FROM, " and ", TO, " need a whole table, and a feed has no end"));
        }
        let state = &mut self.state;
        let layout = layout::detect(sample, options, Arc::make_mut(&mut state.question), &mut self.notes)?;
        if options.symbol.is_some() && layout.symbols.is_empty() && !sample.rows.is_empty() {
            return Err(refusal!("no column holds symbols; name one with ", SYMBOL_COLUMN));
        }
        if state.survey.wanted_row_count == 0 {
            state.survey.style = layout.style.clone();
        }
        self.hindsight = Hindsight::new(sample, &layout);
        (state.options, state.layout) = (options.clone().into(), layout.into());
        Ok(())
    }

    /// For each column, whether the next chunks must have it.
    pub fn wanted(&self) -> Vec<bool> {
        self.hindsight.wanted().unwrap_or_else(|| self.state.layout.wanted.clone())
    }

    /// The question's terms on the feed's grid. The first columns may have given their calendars a zone.
    pub fn rules(&self) -> Result<Rules> {
        Ok(Terms { scale: Some(self.state.scale()), ..self.state.question.terms.clone() }.check()?)
    }

    pub fn periods(&self) -> Option<&Calendar> {
        self.state.question.periods.as_ref()
    }

    pub fn clock(&self) -> Option<&Clock> {
        self.state.layout.time.clock.as_ref()
    }

    /// The places of the columns that hold the times.
    pub fn time_columns(&self) -> &[usize] {
        &self.state.layout.time.columns
    }

    /// The rows so far, whether they were ticks or not.
    pub fn row_count(&self) -> u64 {
        self.state.survey.row_count
    }

    /// Adds to `ready` the ticks that no later row can cast doubt on. After a refusal, it has those before the fault.
    pub fn take(&mut self, chunk: Chunk, ready: &mut Vec<Delivery>) -> Result<()> {
        let batch = self.read(chunk, ready)?;
        self.state.deliver(batch, ready, &mut self.notes)
    }

    /// Takes a batch that a program hands over at once. Its rows may be newest first, and none may lack a price if
    /// `needs_every_row`.
    pub fn take_batch(&mut self, chunk: Chunk, needs_every_row: bool, ready: &mut Vec<Delivery>) -> Result<()> {
        let mut batch = self.read(chunk, &mut Vec::new())?;
        if let Some(row) = (0..batch.len()).filter(|_| needs_every_row).find(|&row| !batch.is_priced(row)) {
            return Err(
                refusal!(at batch.lines.get(row); "the price is missing, or the row was sent twice; drop such rows before they are counted"),
            );
        }
        let parser = &mut self.state.layout.time.parser.clone();
        let mut time = |row| batch.times.stamp(row, parser).filter(|stamp| stamp.shape.dated)?.plain();
        if batch.times.len() > 1 && time(0).zip(time(batch.len() - 1)).is_some_and(|(first, last)| first > last) {
            batch = batch.reversed();
        }
        self.state.deliver(batch, ready, &mut self.notes)
    }

    /// At a fault, adds the ticks before it to `ready`.
    fn read(&mut self, chunk: Chunk, ready: &mut Vec<Delivery>) -> Result<Batch> {
        let state = &mut self.state;
        self.hindsight.add(&chunk, &state.layout, &state.options, &state.question)?;
        let decoded = decode(&state.layout, state.options.suspect_rows, chunk);
        let mut checked = state.survey.take(decoded, &state.layout, &mut self.replays);
        let mark = state.survey.style.commit(&mut self.notes);
        checked.cut_at(mark.map(|mark| state.mark = mark));
        match checked.fault {
            Some(fault) => state.deliver(checked.batch, ready, &mut self.notes).and(Err(fault)),
            None => Ok(checked.batch),
        }
    }

    /// Adds the ticks that still wait to `ready`. If a later price shows one to be a placeholder, that is refused.
    pub fn release(&mut self, ready: &mut Vec<Delivery>) -> Result<()> {
        let (context, all) = self.state.parts();
        all.iter_mut().try_for_each(|series| series.release(None, &context, ready, &mut self.notes))
    }

    /// There are no more rows.
    pub fn finish(&mut self, ready: &mut Vec<Delivery>) -> Result<()> {
        let state = &mut self.state;
        self.hindsight.check(&state.layout, &state.options, &state.question)?;
        state.survey.conclude(&state.layout, &mut self.notes)?;
        let (context, all) = state.parts();
        all.iter_mut().try_for_each(|series| series.finish(&context, ready, &mut self.notes))
    }

    /// Puts a table of fills on the ticks of `ready`, which are of one series.
    pub fn place(&self, fills: Table, ready: &[Delivery]) -> Result<Option<PlacedFills>> {
        let State { options, question, layout, series, start, .. } = &self.state;
        let names = [ready.first().and_then(|first| first.symbol.as_deref().map(String::from))];
        let mut market = Market::new(&names);
        market.zone = question.time_zone.clone().or(layout.time.data_zone.clone());
        let FillTable { name, mut groups, strays, .. } = FillTable::read(fills, options, question, &market)?;
        if let Some(stray) = strays.first() {
            return Err(refusal!(format!("{stray:?} is not the prices' symbol; give each symbol its own stream"))
                .in_table(&name));
        }
        let Some(fills) = groups.pop() else { return Ok(None) };
        let problem = match () {
            _ if layout.column_of(Extra::Position).is_some() => "give either positions or fills",
            _ if fills.are_timed && !layout.has_times() => {
                "the fills have times, but the prices have none; give them, or a tick_index column"
            }
            _ => {
                let next_index = series.first().map_or(start.0, |series| series.next_index);
                let first_index = ready.first().map_or(next_index, |first| first.piece.first_index);
                let placer = Placer {
                    batches: &|| Box::new(ready.iter().map(|delivery| Ok(delivery.piece.batch.clone()))),
                    time: &layout.time,
                    mark: self.state.mark,
                    first_index,
                    numbered: Numbered::Rows { count: self.row_count() },
                    has_start: false,
                    end: None,
                    is_whole: false,
                    // One batch shows too little of the market to judge a price by.
                    checks_prices: false,
                };
                return placer.place(fills).map(Some).map_err(|refusal| refusal.in_table(&name));
            }
        };
        Err(refusal!(problem).in_table(&name))
    }

    /// Does `work`, or if that fails, leaves the feed as it was, so that it can go on with other rows.
    pub fn attempt<T, E>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        let before = self.state.clone();
        work(self).inspect_err(|_| {
            self.replays.forget_from(before.survey.row_count);
            self.hindsight = Hindsight::default();
            self.state = before;
        })
    }
}

impl State {
    fn scale(&self) -> u32 {
        let usual = if let Scaling::Fixed(scale) = self.question.scaling { scale } else { DEFAULT_SCALE };
        self.question.terms.scale.unwrap_or(usual)
    }

    fn parts(&mut self) -> (Context<'_>, &mut Vec<Followed>) {
        (
            Context { layout: &self.layout, options: &self.options, question: &self.question, mark: self.mark },
            &mut self.series,
        )
    }

    /// Each series takes its rows as far as its first fault. The earliest of those is the refusal.
    fn deliver(&mut self, batch: Batch, ready: &mut Vec<Delivery>, notes: &mut Vec<Wording>) -> Result<()> {
        let scale = self.scale();
        let mut checked = Checked { batch, fault: None };
        let joined = self.twins.join(&mut checked.batch, &self.survey, &self.layout);
        checked.cut_at(joined);
        let mut faults = Vec::from_iter(checked.fault);
        let batch = Arc::new(checked.batch);
        let context =
            Context { layout: &self.layout, options: &self.options, question: &self.question, mark: self.mark };
        self.survey.sort_out(&batch, &self.layout, &mut |number, columns, rows| {
            while self.series.len() <= number {
                let symbol = self.survey.name_of(self.series.len(), &self.layout, true);
                self.series.push(Followed::new(self.series.len(), symbol, scale, self.start, &context));
            }
            let own = match rows {
                None if columns.len() == batch.prices.len() => batch.clone(),
                rows => {
                    let mut own = Batch::default();
                    own.extend_from(&batch, &batch.prices[columns], rows.unwrap_or(&Vec::from_iter(0..batch.len())));
                    own.into()
                }
            };
            faults.extend(self.series[number].take_until_fault(own, &context, ready, notes));
            Ok(())
        })?;
        faults.into_iter().min_by_key(|fault: &Refusal| fault.line).map_or(Ok(()), Err)
    }
}
