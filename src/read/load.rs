//! Reads a whole file once, then settles what only the whole file can: number style, order and scale.

use std::cell::Cell;

use anyhow::{Context, ensure};

use super::{
    InputRow, Notes, Options, SeriesReader, Source,
    extent::Extent,
    number::Mark,
    row_log::RowLog,
    rows::Rows,
    spool::{Chunk, Parked, Spool},
    time::{Order, Parser, RowOrder, Verdict},
};
use crate::model::{Rules, Terms};

/// Rows held in memory, over all series, before they are parked. More series get more, so that
/// interleaved ones are not parked a row at a time.
const BUFFER_BYTES: usize = 1 << 20;
const BUFFER_BYTES_A_SERIES: usize = 1 << 11;
/// The same note for more series than this is noise.
const MAX_SERIES_NOTES: usize = 5;

/// One symbol's prices.
pub struct Series {
    /// Set where the file has several.
    pub symbol: Option<String>,
    /// The caller's terms, on the grid that suits these prices.
    pub rules: Rules,
    /// Rows that have a price.
    pub tick_count: usize,
    pub(super) parked: Vec<Parked>,
    pub(super) verdict: Verdict,
    pub(super) mark: Mark,
    pub(super) price_columns: usize,
    pub(super) has_positions: bool,
    /// For each tick of a sorted series, its row.
    pub(super) sorted_rows: Vec<usize>,
    /// The number that its rows carry in the [`RowLog`].
    pub(super) number: usize,
}

impl Series {
    #[inline]
    pub(super) fn row_of(&self, tick: usize) -> usize {
        match self.verdict.row_order {
            RowOrder::OldestFirst => tick,
            RowOrder::NewestFirst => self.tick_count - 1 - tick,
            RowOrder::Mixed => self.sorted_rows[tick],
        }
    }

    /// Why [`SeriesReader::moment`] gives nothing, if it does.
    pub fn time_doubt(&self) -> Option<&'static str> {
        self.verdict.doubt
    }
}

/// A file that has been read.
pub struct Loaded {
    /// In the order of their first rows. A file without rows has one empty series.
    pub series: Vec<Series>,
    /// What the reader of the results should know.
    pub notes: Notes,
    /// Whether it has a time column.
    pub has_times: bool,
    /// Whether it has bids and asks.
    pub has_quotes: bool,
    spool: Spool,
    parser: Parser,
    row_log: Cell<Option<RowLog>>,
}

#[derive(Default)]
struct Growing {
    chunk: Chunk,
    parked: Vec<Parked>,
    extent: Extent,
    order: Order,
}

impl Growing {
    fn parked_rows(&self) -> usize {
        self.parked.last().map_or(0, |parked| parked.rows.end)
    }
}

fn park_all(all: &mut [Option<Box<Growing>>], spool: &mut Spool) -> anyhow::Result<()> {
    for series in all.iter_mut().flatten().filter(|series| series.chunk.rows > 0) {
        let first_row = series.parked_rows();
        series
            .parked
            .push(spool.park(&mut series.chunk, first_row).context("cannot write a temporary file; set TMPDIR")?);
    }
    Ok(())
}

/// `keep_rows` makes [`Loaded::for_each_row`] possible. Errors name the file.
pub fn load(source: Source, options: &Options, terms: &Terms, keep_rows: bool) -> anyhow::Result<Loaded> {
    let name = source.name.clone();
    read(source, options, terms, keep_rows).context(name)
}

fn read(source: Source, options: &Options, terms: &Terms, keep_rows: bool) -> anyhow::Result<Loaded> {
    let (mut notes, mut spool) = (Notes::new(), Spool::new());
    let mut rows = Rows::open(source, options, false, &mut notes)?;
    let (price_columns, has_times) = (rows.layout.prices.len(), !rows.layout.time.columns.is_empty());
    let mut row_log = keep_rows.then(RowLog::new);
    let (mut growing, mut buffered) = (Vec::<Option<Box<Growing>>>::new(), 0);
    rows.for_each(|row, layout, _| {
        if growing.len() <= row.series {
            growing.resize_with(row.series + 1, || None);
        }
        let series = growing[row.series].get_or_insert_default();
        row_log.as_mut().map(|log| log.add(&row)).transpose()?;
        if row.prices.is_empty() {
            return Ok(());
        }
        row.prices.iter().for_each(|number| series.extent.observe(number, row.line));
        if has_times {
            series.order.observe(layout.parser.parse(row.time), row.time, row.line);
        }
        buffered += series.chunk.push(&row);
        if buffered > BUFFER_BYTES + BUFFER_BYTES_A_SERIES * growing.len() {
            buffered = 0;
            park_all(&mut growing, &mut spool)?;
        }
        Ok(())
    })?;
    park_all(&mut growing, &mut spool)?;
    rows.conclude(&mut notes)?;
    let priced = growing.iter().flatten().any(|series| series.parked_rows() > 0);
    ensure!(priced || growing.is_empty(), "the price is missing in every row; name another column with --column");
    if growing.is_empty() {
        growing.push(Some(Box::default()));
        notes.push("warning: there are no prices".into());
    }

    let mark = rows.layout.style.decide(&mut notes)?;
    let (mut series, mut series_notes) = (Vec::new(), Notes::new());
    for (number, grown) in growing.into_iter().enumerate().filter_map(|(number, grown)| Some((number, grown?))) {
        let symbol = (rows.symbols.len() > 1).then(|| String::from_utf8_lossy(&rows.symbols[number]).into_owned());
        let subject = symbol.as_ref().map_or(String::new(), |symbol| format!("{symbol:?}: "));
        series.push(Series {
            verdict: if has_times {
                grown.order.verdict(options, &subject, &mut series_notes)?
            } else {
                Verdict::UNTIMED
            },
            rules: grown.extent.rules(terms, mark)?,
            tick_count: grown.parked_rows(),
            parked: grown.parked,
            has_positions: rows.layout.position.is_some(),
            sorted_rows: Vec::new(),
            symbol,
            mark,
            price_columns,
            number,
        });
    }
    series_notes.sort_by_key(|note| !note.starts_with("warning"));
    let more = series_notes.split_off(series_notes.len().min(MAX_SERIES_NOTES)).len();
    notes.extend(series_notes.into_iter().chain((more > 0).then(|| format!("and {more} more such notes"))));

    let mut loaded = Loaded {
        series,
        notes,
        has_times,
        has_quotes: price_columns == 2,
        spool,
        parser: rows.layout.parser,
        row_log: row_log.into(),
    };
    for at in (0..loaded.series.len()).filter(|_| options.sort) {
        loaded.series[at].sorted_rows = loaded.reader(at).sorted_rows()?;
    }
    Ok(loaded)
}

impl Loaded {
    /// A reader of `self.series[at]`.
    pub fn reader(&self, at: usize) -> SeriesReader<'_> {
        SeriesReader::new(&self.spool, &self.series[at], self.parser.clone())
    }

    /// Visits every row of data in the file's order, those without a price too. It can be done once.
    pub fn for_each_row(&self, visit: impl FnMut(InputRow<'_>) -> anyhow::Result<()>) -> anyhow::Result<()> {
        self.row_log.take().expect("the file was loaded with its rows").replay(&self.series, visit)
    }
}
