//! Reads a whole file once, then settles what only the whole file can: number style, order and scale.

use std::io;

use anyhow::{bail, ensure};
use jiff::tz::TimeZone;

use super::{
    extent::Extent,
    fill_file::load_with_fills,
    gather::{Gathered, Gatherer},
    input_rows::{self, InputRow},
    lookup::Lookup,
    own::Own,
    series::Series,
    sort::sort,
    spool::{Parked, Spool},
    steps::{confirm_clock_changes, first_whole_quote, in_range},
    suspects::{self, Suspect},
    ticks::TickReader,
};
use crate::{
    model::{Decimal, Objective, Rules, Terms},
    read::{
        batch::Extra,
        cells::number::Mark,
        notes::Note,
        options::Options,
        order::{RowOrder, Verdict},
        parallel::{Jobs, one_by_one, side_by_side},
        source::Source,
        survey::Survey,
    },
};

/// The same note for more series than this is noise.
const MAX_SERIES_NOTES: usize = 5;

/// A file that has been read.
pub struct Loaded {
    /// In the order of their first rows. A file without rows has one empty series.
    pub series: Vec<Series>,
    /// What the reader of the results should know.
    pub notes: Vec<Note>,
    spool: Spool,
    survey: Survey,
    /// The file's own batches, if its rows were kept.
    rows: Vec<Parked>,
}

/// `keep_rows` makes [`Loaded::for_each_row`] possible. Errors name the file.
pub fn load(source: Source, options: &Options, terms: &Terms, keep_rows: bool) -> anyhow::Result<Loaded> {
    match &options.fills {
        Some(path) => load_with_fills(source, path, options, terms, keep_rows),
        None => load_table(source, options, terms, keep_rows),
    }
}

/// One file by itself. Errors name it.
pub(super) fn load_table(source: Source, options: &Options, terms: &Terms, keep_rows: bool) -> anyhow::Result<Loaded> {
    Survey::run(source, options, false, |survey, jobs, notes| read(survey, jobs, notes, options, terms, keep_rows))
}

fn read(
    mut survey: Survey,
    jobs: Jobs,
    mut notes: Vec<Note>,
    options: &Options,
    terms: &Terms,
    keep_rows: bool,
) -> anyhow::Result<Loaded> {
    let (mut gatherer, mut rows) = (Gatherer::default(), Vec::new());
    let decode = if survey.is_large { side_by_side } else { one_by_one };
    decode(jobs, &mut |decoded| {
        let (batch, witnesses) = survey.take(decoded)?;
        witnesses.into_iter().try_for_each(|witness| survey.style.observe(witness))?;
        if keep_rows {
            gatherer.spool.park(&batch, &mut rows)?;
        }
        gatherer.add(&batch, &survey)
    })?;
    gatherer.flush(&survey)?;
    survey.conclude(&mut notes)?;
    let mut gathered: Vec<_> =
        gatherer.series.into_iter().enumerate().filter_map(|(number, series)| Some((number, series?))).collect();
    let is_priced = gathered.iter().any(|(_, series)| !series.parked.is_empty());
    ensure!(is_priced || gathered.is_empty(), "the price is missing in every row; name another column with --column");
    if gathered.is_empty() {
        gathered.push((0, Box::default()));
        notes.push(Note::Warning(format!("there are no {}", if options.holds_fills { "fills" } else { "prices" })));
    }

    let mark = survey.style.decide(&mut notes)?;
    let (mut loaded, mut series_notes) =
        (Loaded { series: Vec::new(), notes, spool: gatherer.spool, survey, rows }, Vec::new());
    for (number, gathered) in gathered {
        let series = loaded.settle(number, *gathered, mark, options, terms, &mut series_notes)?;
        loaded.series.push(series);
    }
    series_notes.sort_by_key(|note| matches!(note, Note::Remark(_)));
    let more = series_notes.split_off(series_notes.len().min(MAX_SERIES_NOTES)).len();
    loaded.notes.extend(
        series_notes.into_iter().chain((more > 0).then(|| Note::Remark(format!("and {more} more such notes")))),
    );
    Ok(loaded)
}

impl Loaded {
    pub fn has_times(&self) -> bool {
        !self.survey.layout.time.columns.is_empty()
    }

    pub fn has_quotes(&self) -> bool {
        self.survey.layout.has_quotes()
    }

    /// A reader of the prices of one of its series.
    pub fn ticks<'a>(&'a self, series: &'a Series) -> TickReader<'a> {
        TickReader::new(&self.spool, series, None)
    }

    /// The same with their times, which must not be in doubt.
    pub fn timed_ticks<'a>(&'a self, series: &'a Series) -> TickReader<'a> {
        TickReader::new(&self.spool, series, Some(self.lookup(series)))
    }

    /// Whether [`Self::timed_ticks`] can be used.
    pub fn has_moments(&self, series: &Series) -> io::Result<bool> {
        let (Some(last), lookup) = (series.tick_count().checked_sub(1), &mut self.lookup(series)) else {
            return Ok(false);
        };
        Ok(lookup.moment(0)?.is_some() && lookup.moment(last)?.is_some())
    }

    /// The zone of times that have none.
    pub fn zone(&self) -> Option<&TimeZone> {
        self.survey.layout.zone.as_ref()
    }

    /// What the file calls a series, even if it is the only one.
    pub(super) fn name(&self, series: &Series) -> Option<String> {
        self.survey.name_of(series.number, true)
    }

    /// A way to look up the times of one of its series.
    pub fn lookup<'a>(&'a self, series: &'a Series) -> Lookup<'a> {
        Lookup::new(&self.spool, series, &self.survey.layout)
    }

    /// The ticks of one of its series that are probably errors.
    pub fn suspects(&self, series: &Series) -> io::Result<Vec<Suspect>> {
        let lookup = &mut self.lookup(series);
        let mut found =
            if series.is_narrow { Vec::new() } else { suspects::outliers(series, self.ticks(series), lookup)? };
        if let Some((_, adjusted)) = &self.survey.layout.adjusted {
            found.extend(suspects::splits(series, lookup, adjusted)?);
        }
        Ok(found)
    }

    /// Visits every row of data in the file's order, those without a price too.
    pub fn for_each_row(&self, mut visit: impl FnMut(InputRow<'_>) -> anyhow::Result<()>) -> anyhow::Result<()> {
        input_rows::for_each(&self.rows, &self.spool, &self.survey, &self.series, &mut visit)
    }

    /// Puts one series in order, and chooses its ticks and its grid.
    fn settle(
        &mut self,
        number: usize,
        Gathered { parked, mut extent, order, .. }: Gathered,
        mark: Mark,
        options: &Options,
        terms: &Terms,
        notes: &mut Vec<Note>,
    ) -> anyhow::Result<Series> {
        let symbol = self.survey.name_of(number, self.survey.symbols.len() > 1);
        let subject = symbol.as_ref().map_or(String::new(), |symbol| format!("{symbol:?}: "));
        let verdict = if self.has_times() {
            order.verdict(options, &self.survey.layout, &subject, notes)?
        } else {
            Verdict::UNTIMED
        };
        let mut series = Series {
            symbol,
            rules: Rules::default(),
            own: Own::default(),
            steps: 0..Parked::row_count(&parked),
            parked,
            verdict,
            mark,
            opening: vec![Decimal::default()],
            opening_sizes: [0.0; 2],
            sorted_steps: Vec::new(),
            is_narrow: false,
            number,
        };
        if series.verdict.row_order == RowOrder::Mixed {
            sort(&mut series, &mut self.spool, &self.survey.layout, !self.rows.is_empty())?;
        }
        confirm_clock_changes(&series, &mut self.lookup(&series))?;
        let within = in_range(&series, &mut self.lookup(&series), options, &self.survey.layout)?;
        if within != series.steps {
            // Prices outside the range must not decide its scale, nor refuse it.
            (series.steps, extent) = (within, Extent::default());
            let ends = [series.steps.start, series.steps.end]
                .map(|step| if series.is_newest_first() { series.row_count() - step } else { step });
            for parked in &series.parked {
                let rows = parked.rows.start.max(ends[0].min(ends[1]))..parked.rows.end.min(ends[0].max(ends[1]));
                if !rows.is_empty() {
                    extent.observe(
                        &self.spool.fetch(parked)?,
                        rows.start - parked.rows.start..rows.end - parked.rows.start,
                    );
                }
            }
            if series.steps.is_empty() {
                notes.push(Note::Warning(format!("{subject}no price lies within --from and --to")));
            }
        }
        if self.has_quotes() {
            (series.steps.start, series.opening) = first_whole_quote(&series, &mut self.lookup(&series))?;
            let line = if series.steps.is_empty() { 0 } else { self.lookup(&series).line(series.steps.start)? };
            series.opening.iter().for_each(|&price| extent.add(([price; 2], line)));
        }
        (series.rules, series.is_narrow) = (extent.rules(terms, mark, options.other_decimals)?, extent.is_narrow(mark));
        if let Some(doubt) = series
            .time_doubt()
            .filter(|_| options.needs_times && series.tick_count() > 0 && !self.survey.layout.has(Extra::TickIndex))
        {
            bail!("{subject}sessions, periods, fills and holding times need dates and times, but {doubt}");
        }
        if self.survey.layout.has(Extra::BidSize) {
            let (lookup, mut sizes) = (&mut self.lookup(&series), [0.0; 2]);
            (0..series.steps.start)
                .try_for_each(|step| lookup.at(step).map(|(batch, row)| _ = batch.sizes(row, mark, &mut sizes)))?;
            series.opening_sizes = sizes;
        }
        if self.survey.layout.has(Extra::Position) {
            series.own = Own::of_positions(&series, &mut self.lookup(&series))?;
            ensure!(
                series.own.held.is_none() || terms.objective != Objective::LogReturn,
                "{subject}under log return a position is -1, 0 or 1"
            );
        }
        let columns = &self.survey.layout.possible_symbols;
        if order.repeats_times()
            && !columns.is_empty()
            && let Some(line) = suspects::interleaving(&series, &mut self.lookup(&series))?
        {
            let remedy = format!("if one of the columns {columns} tells series apart, name it with --symbol-column");
            notes.push(Note::Warning(format!(
                "{subject}line {line}: rows that share a time have prices far apart; {remedy}"
            )));
        }
        Ok(series)
    }
}
