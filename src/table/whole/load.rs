//! Reads a whole table once, then settles what only the whole table can: number style, order, scale and suspects.

use std::sync::Arc;

use jiff::tz::TimeZone;

use super::{
    arrange::join_twins,
    gather::Gatherer,
    input_rows::{self, InputRow},
    lookup::Lookup,
    series::Series,
    settle::Settler,
    spool::{Batches, Spool},
    suspects,
    ticks::TickReader,
    trading,
};
use crate::{
    model::{Calendar, Objective, Rules, Wording, wording},
    table::{
        Clock, Options, Purpose, Question, Refusal, Result, Table,
        batch::Extra,
        decode::decode,
        fills::{FillTable, Market, PlacedFills},
        input::side_by_side,
        layout::{self, Layout},
        refusal,
        replays::Replays,
        setting::{COLUMN, FILLS, POSITION_COLUMN, SYMBOL_COLUMN},
        survey::{Checked, Survey},
    },
};

/// The same note for more series than this is noise.
const MAX_SERIES_NOTES: usize = 5;

/// A table that has been read.
pub struct Loaded {
    /// In the order of their first rows. A table without rows has one empty series.
    pub series: Vec<Series>,
    /// What was chosen.
    pub notes: Vec<Wording>,
    /// Whether the results of its series add up to that of the user's fills, or without fills to a sum of money.
    pub has_total: bool,
    /// The question's periods, in the zone that the table names if the user gave none.
    pub periods: Option<Calendar>,
    /// The zone that the user or the table names.
    pub time_zone: Option<TimeZone>,
    /// For each variant of a strategy, the series that it traded, by their places, with its fills in each.
    pub(super) variants: Vec<Vec<(usize, PlacedFills)>>,
    spool: Spool,
    survey: Survey,
    layout: Layout,
    /// The table's own batches, if it is a file that is to be labelled.
    rows: Batches,
}

/// Reads a table of prices, and puts the user's `fills` on its ticks. Errors name their table.
pub fn load(prices: Table, fills: Option<Table>, options: &Options, question: &Question) -> Result<Loaded> {
    load_with(prices, fills.map_or(Trading::None, |fills| Trading::Fills(Box::new(fills))), options, question)
}

/// The same with a table of fills for each variant of a strategy. Each is opened only when its turn comes.
pub fn load_variants(
    prices: Table,
    variants: &mut dyn Iterator<Item = Result<Table>>,
    options: &Options,
    question: &Question,
) -> Result<Loaded> {
    load_with(prices, Trading::Variants(variants), options, question)
}

/// The tables of fills that go with the prices.
enum Trading<'a> {
    None,
    Fills(Box<Table>),
    Variants(&'a mut dyn Iterator<Item = Result<Table>>),
}

fn load_with(prices: Table, trading: Trading<'_>, options: &Options, question: &Question) -> Result<Loaded> {
    let name = prices.name.clone();
    let mut question = question.clone();
    let read = Loaded::read(prices, options, &mut question, !matches!(trading, Trading::None));
    read.and_then(|(loaded, gatherer)| loaded.settle(gatherer, trading, options, &question))
        .map_err(|refusal| refusal.in_table(&name))
}

impl Loaded {
    fn read(table: Table, options: &Options, question: &mut Question, has_fills: bool) -> Result<(Self, Gatherer)> {
        if has_fills && options.position_column.is_some() {
            return Err(refusal!("give either ", POSITION_COLUMN, " or ", FILLS));
        }
        let mut notes = Vec::new();
        let layout = layout::detect(&table.sample, options, question, &mut notes)?;
        if options.symbol.is_some() && layout.symbols.is_empty() && !has_fills && !table.sample.rows.is_empty() {
            return Err(refusal!("no column holds symbols; name one with ", SYMBOL_COLUMN));
        }
        let keeps_rows = question.purpose == Purpose::Label && !question.indexes_rows;
        let mut gatherer = Gatherer::new(Spool::new(table.spill));
        let mut survey = Survey::new(&layout);
        let mut replays = Replays::default();
        let mut rows = Batches::default();
        let jobs = (table.body)(layout.wanted.clone())?;
        side_by_side(jobs, table.is_large, &|chunk| decode(&layout, options.suspect_rows, chunk), &mut |decoded| {
            let Checked { batch, fault } = survey.take(decoded, &layout, &mut replays);
            fault.map_or(Ok(()), Err)?;
            let batch = Arc::new(batch);
            if keeps_rows {
                gatherer.spool.park(batch.clone(), &mut rows)?;
            }
            gatherer.add(&batch, &survey, &layout)
        })?;
        gatherer.flush(&layout)?;
        survey.conclude(&layout, &mut notes)?;
        let time_zone = question.time_zone.clone().or(layout.time.data_zone.clone());
        let spool = std::mem::replace(&mut gatherer.spool, Spool::new(None));
        let periods = question.periods.clone();
        Ok((
            Self {
                series: Vec::new(),
                variants: Vec::new(),
                notes,
                has_total: false,
                periods,
                time_zone,
                spool,
                survey,
                layout,
                rows,
            },
            gatherer,
        ))
    }

    fn settle(
        mut self,
        gatherer: Gatherer,
        trading: Trading<'_>,
        options: &Options,
        question: &Question,
    ) -> Result<Self> {
        let Self { series: all, spool, survey, layout, notes, time_zone, has_total, .. } = &mut self;
        let mut gathered = join_twins(gatherer.series, survey, spool, layout)?;
        if survey.wanted_row_count > 0 && gathered.iter().all(|(_, series)| series.rows.row_count() == 0) {
            return Err(refusal!("the price is missing in every row; name another column with ", COLUMN));
        }
        if gathered.is_empty() {
            gathered.push((vec![0], Box::default()));
            notes.push("there are no prices".into());
        }
        let mark = survey.style.decide(notes)?;
        let has_several_symbols = gathered.len() > layout.series_names.len().max(1)
            || (layout.wanted_symbol.is_some() && survey.symbols.len() > 1);
        let mut settler = Settler { spool, layout, options, question, mark };
        let mut series_notes = SeriesNotes::default();
        for (numbers, rows) in gathered {
            let mut series = Series {
                symbol: survey.name_of(numbers[0], layout, has_several_symbols),
                rules: Rules::default(),
                first_row: rows.first_row,
                ticks: rows.rows,
                mark,
                extent: Default::default(),
                row_order: Default::default(),
                time_doubt: None,
                findings: Vec::new(),
                positions: Default::default(),
                fills_from: None,
                multiplier: None,
                ticks_before_range: 0,
                fills: None,
                numbers,
            };
            series_notes.about(&mut series, |series, notes| settler.make_ticks(series, &rows.order, notes))?;
            all.push(series);
        }
        let names = Vec::from_iter(all.iter().map(|series| survey.name_of(series.numbers[0], layout, true)));
        let prices = || all.iter().flat_map(|series| series.extent.bounds());
        let mut market = Market::new(&names);
        market.symbol_labels = layout.labels_of(&layout.symbols);
        market.zone.clone_from(time_zone);
        market.bounds = prices().reduce(f64::min).zip(prices().reduce(f64::max)).map(Into::into);
        market.is_whole = true;
        let read = |table| FillTable::read(table, options, question, &market);
        let are_variants = matches!(trading, Trading::Variants(_));
        let fills = match trading {
            Trading::None => Vec::new(),
            Trading::Fills(table) => vec![read(*table)?],
            Trading::Variants(tables) => tables.map(|table| read(table?)).collect::<Result<_>>()?,
        };
        let fill_decimals = trading::note_terms(&fills, all)?;
        *has_total =
            question.terms.objective != Objective::LogReturn && fills.iter().all(|fills| fills.strays.is_empty());
        let has_own_trading = !fills.is_empty() || layout.column_of(Extra::Position).is_some();
        for ((series, name), fill_decimals) in all.iter_mut().zip(&names).zip(fill_decimals) {
            series_notes.about(series, |series, notes| {
                // A placeholder may be why the prices fit no grid.
                let doubt = series
                    .findings
                    .first()
                    .filter(|_| question.stored_ticks == 0)
                    .map(|finding| finding.refusal(layout, ""));
                settler
                    .choose_grid(series, question.terms_for(name.as_deref())?, fill_decimals)
                    .map_err(|refusal| doubt.filter(|doubt| doubt.line == refusal.line).unwrap_or(refusal))?;
                suspects::check(series, settler.spool, layout, question, has_own_trading, notes)
            })?;
        }
        series_notes.tell(&mut self.notes);
        let placing = trading::Placing {
            spool: &self.spool,
            layout: &self.layout,
            options,
            question,
            end: options.to.as_ref().map(|to| to.moments(self.time_zone.as_ref())[1]),
            row_count: self.survey.row_count,
        };
        if are_variants {
            self.variants = placing.set_aside(fills, &mut self.series, &mut self.notes)?;
            return Ok(self);
        }
        fills.into_iter().try_for_each(|fills| placing.attach(fills, &mut self.series, &mut self.notes))?;
        for series in &mut self.series {
            series_notes.about(series, |series, notes| trading::compare_with_what_was_held(series, question, notes))?;
        }
        series_notes.tell(&mut self.notes);
        Ok(self)
    }

    pub fn has_times(&self) -> bool {
        self.layout.has_times()
    }

    pub fn has_quotes(&self) -> bool {
        self.layout.has_quotes()
    }

    /// The IANA name of its zone, or nothing.
    pub fn zone_name(&self) -> &str {
        self.time_zone.as_ref().and_then(TimeZone::iana_name).unwrap_or_default()
    }

    /// The rows of data, wanted or not.
    pub fn row_count(&self) -> u64 {
        self.survey.row_count
    }

    /// The places of the columns that hold the times, and of those that hold the symbols.
    pub fn columns(&self) -> [&[usize]; 2] {
        [&self.layout.time.columns, &self.layout.symbols]
    }

    pub fn clock(&self) -> Option<&Clock> {
        self.layout.time.clock.as_ref()
    }

    /// The tick whose time is when a label is known, given the tick that settled it. A bar's price is known only once the
    /// bar has ended, which is when the next one starts.
    pub fn known_tick(&self, series: &Series, known_index: u64) -> Option<usize> {
        Some(known_index as usize + usize::from(self.layout.time.mark_bar_starts))
            .filter(|&tick| tick < series.tick_count())
    }

    /// What the table calls a series, even if it is the only one.
    pub fn name(&self, series: &Series) -> Option<String> {
        self.survey.name_of(series.numbers[0], &self.layout, true)
    }

    /// A reader of one of its series. It may give the times too if the series [has moments](Series::has_moments).
    pub fn ticks<'a>(&'a self, series: &'a Series, with_times: bool) -> TickReader<'a> {
        TickReader::new(&self.spool, series, with_times && series.has_moments())
    }

    pub fn lookup<'a>(&'a self, series: &'a Series) -> Lookup<'a> {
        Lookup::new(&self.spool, series)
    }

    /// Visits every row of data in the table's order, those without a price too. The purpose must be to label it.
    pub fn for_each_row<E: From<Refusal>>(&self, visit: impl FnMut(InputRow<'_>) -> Result<(), E>) -> Result<(), E> {
        input_rows::for_each(&self.rows, &self.spool, (&self.survey, &self.layout), &self.series, visit)
    }
}

/// Keeps the first few notes on single series, and counts the rest.
#[derive(Default)]
struct SeriesNotes {
    kept: Vec<Wording>,
    more: usize,
}

impl SeriesNotes {
    /// Names `series` in the notes and in the refusal of `work`.
    fn about(
        &mut self,
        series: &mut Series,
        work: impl FnOnce(&mut Series, &mut Vec<Wording>) -> Result<()>,
    ) -> Result<()> {
        let mut notes = Vec::new();
        work(series, &mut notes).map_err(|refusal| refusal.after(series.subject()))?;
        self.more += notes.split_off(notes.len().min(MAX_SERIES_NOTES - self.kept.len())).len();
        self.kept.extend(notes.into_iter().map(|note| wording![series.subject(), note]));
        Ok(())
    }

    fn tell(&mut self, notes: &mut Vec<Wording>) {
        let Self { kept, more } = std::mem::take(self);
        notes.extend(kept.into_iter().chain((more > 0).then(|| format!("and {more} more such notes").into())));
    }
}
