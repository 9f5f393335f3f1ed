//! The flags that say how to read a table, and the reading itself, with its progress and its notes.

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use encoding_rs::Encoding;
use indicatif::ProgressBar;
use jiff::tz::TimeZone;

use super::{fills::FillFlags, spelling::print_notes};
use crate::{
    formats::{self, Opening, Source},
    report::stderr::{hidden_progress, show_progress},
    table::{
        self, Filter, Loaded, Options, Question, RangeEnd, SuspectRows, Table,
        cells::{number::Mark, time::DateOrder},
    },
};

/// A file smaller than this is read before a bar could be seen.
const PROGRESS_FROM_BYTES: u64 = 16 << 20;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Reading the file")]
pub struct ReadingFlags {
    #[command(flatten)]
    file: FileFlags,
    /// What to do with placeholders, prices in a wrong unit, splits and short rows [default: refuse those that matter]
    #[arg(long, value_name = "keep|skip", value_parser = one_of(SuspectRows::NAMES), hide_possible_values = true)]
    suspect_rows: Option<SuspectRows>,
    #[command(flatten)]
    fills: FillFlags,
}

/// The flags that mean nothing for a list of prices.
#[derive(Clone, clap::Args)]
#[command(group(clap::ArgGroup::new("quotes").args(["bid_column", "ask_column"]).multiple(true)))]
#[group(id = "reading")]
struct FileFlags {
    /// The price column, by name, by a path such as data.p, or by number from 1
    #[arg(long, value_name = "NAME|N", conflicts_with = "quotes")]
    column: Option<String>,
    /// The column of bids, at which the trader sells
    #[arg(long, value_name = "NAME|N", requires = "ask_column")]
    bid_column: Option<String>,
    /// The column of asks, at which the trader buys
    #[arg(long, value_name = "NAME|N", requires = "bid_column")]
    ask_column: Option<String>,
    /// The column of the quantities that may be sold, for --limit-to-sizes [default: by its name]
    #[arg(long, value_name = "NAME|N")]
    bid_size_column: Option<String>,
    /// The column of the quantities that may be bought [default: by its name]
    #[arg(long, value_name = "NAME|N")]
    ask_size_column: Option<String>,
    /// The time column; "none" takes the rows in the file's order
    #[arg(long, value_name = "NAME|N")]
    time_column: Option<String>,
    /// The column of what you held after each row, to score against the best; a blank is no change
    #[arg(long, value_name = "NAME|N")]
    position_column: Option<String>,
    /// The column that tells series apart; repeat it where that takes several; "none" says that no other column does
    #[arg(long, value_name = "NAME|N")]
    symbol_column: Vec<String>,
    /// Solve each column of prices as a symbol of its own
    #[arg(long, conflicts_with_all = ["column", "quotes"])]
    all_columns: bool,
    /// Read only this symbol's rows
    #[arg(long)]
    symbol: Option<String>,
    /// Read only the rows that have one of these values in this column; if it is repeated, all must hold
    #[arg(long = "where", value_name = "NAME=VALUE[,VALUE]")]
    filters: Vec<Filter>,
    /// The decimal mark, where numbers such as 1,234 leave it open
    #[arg(long, value_name = "MARK", value_parser = one_of(Mark::NAMES))]
    decimal: Option<Mark>,
    /// The order of day, month and year, where dates such as 01/02/03 leave it open
    #[arg(long, value_name = "ORDER", value_parser = one_of(DateOrder::NAMES))]
    date_order: Option<DateOrder>,
    /// The zone of times that are written without one, such as America/New_York [default: the column's own,
    /// --time-zone, or UTC]
    #[arg(long, value_name = "ZONE", value_parser = table::time_zone)]
    file_time_zone: Option<TimeZone>,
    /// Start at this year, month, day or time, such as 2024-03 or 2024-03-11T09:30
    #[arg(long, value_name = "TIME")]
    from: Option<RangeEnd>,
    /// Stop after this year, month, day or time
    #[arg(long, value_name = "TIME")]
    to: Option<RangeEnd>,
    /// The encoding of text that is not UTF-8, such as windows-1252, shift_jis or gbk
    #[arg(long, value_name = "LABEL", value_parser = formats::text::encoding)]
    encoding: Option<&'static Encoding>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Sort rows by time; rows with equal times keep their order
    #[arg(long)]
    sort: bool,
}

pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    names: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    let value_of =
        move |given: String| names.into_iter().find(|(name, _)| *name == given).expect("it is a possible value").1;
    PossibleValuesParser::new(names.map(|(name, _)| name)).map(value_of)
}

/// `-` is standard input.
pub fn source(path: &Path) -> anyhow::Result<Source> {
    match path == "-" {
        true => Ok(Source::stream("stdin".into(), io::stdin())),
        false => Source::file(path).with_context(|| format!("cannot open {}", path.display())),
    }
}

impl ReadingFlags {
    pub fn fills(&self) -> Option<&PathBuf> {
        self.fills.fills.as_ref()
    }

    pub fn has_own_trading(&self) -> bool {
        self.fills().is_some() || self.file.position_column.is_some()
    }

    pub fn options(&self) -> Options {
        let file = self.file.clone();
        Options {
            column: file.column,
            bid_column: file.bid_column,
            ask_column: file.ask_column,
            bid_size_column: file.bid_size_column,
            ask_size_column: file.ask_size_column,
            time_column: file.time_column,
            position_column: file.position_column,
            symbol_columns: file.symbol_column,
            all_columns: file.all_columns,
            symbol: file.symbol,
            filters: file.filters,
            decimal: file.decimal,
            date_order: file.date_order,
            file_time_zone: file.file_time_zone,
            from: file.from,
            to: file.to,
            sort: file.sort,
            suspect_rows: self.suspect_rows,
            fills: self.fills.reading.options(),
        }
    }

    fn opening<'a>(&'a self, options: &'a Options, is_live: bool) -> Opening<'a> {
        Opening { encoding: self.file.encoding, sheet: self.file.sheet.as_deref(), options, is_live }
    }

    pub fn open(&self, source: Source, is_live: bool) -> table::Result<Table> {
        formats::open(source, self.opening(&self.options(), is_live))
    }

    /// Reads a file with a progress bar on a terminal, and prints the notes on it.
    pub fn load(&self, path: &Path, question: &Question) -> anyhow::Result<Loaded> {
        let progress = hidden_progress();
        let prices = self.open(watched(source(path)?, &progress)?, false)?;
        let fills = self.fills().map(|path| self.open_fills(path)).transpose()?;
        let loaded = table::load(prices, fills, &self.options(), question)?;
        progress.finish_and_clear();
        print_notes(&loaded.notes);
        Ok(loaded)
    }

    /// The same with a table of fills for each variant of a strategy.
    pub fn load_variants(&self, path: &Path, variants: &[PathBuf], question: &Question) -> anyhow::Result<Loaded> {
        let progress = hidden_progress();
        let prices = self.open(source(path)?, false)?;
        progress.set_length(variants.len() as u64);
        show_progress(&progress, "reading {wide_bar} {pos}/{len} variants")?;
        let open = |path: &PathBuf| {
            let refusal = |error: anyhow::Error| {
                error.downcast().unwrap_or_else(|error| table::refusal!(format!("{error:#}"))).in_table("a variant")
            };
            self.open_fills(path).map_err(refusal)
        };
        let loaded = table::load_variants(
            prices,
            &mut progress.wrap_iter(variants.iter().map(open)),
            &self.options(),
            question,
        )?;
        progress.finish_and_clear();
        print_notes(&loaded.notes);
        Ok(loaded)
    }

    fn open_fills(&self, path: &Path) -> anyhow::Result<Table> {
        Ok(self.opening(&self.options(), false).open_fills(source(path)?, self.fills.reading.fills_sheet.as_deref())?)
    }
}

fn watched(mut source: Source, progress: &ProgressBar) -> anyhow::Result<Source> {
    match source.size {
        Some(size @ PROGRESS_FROM_BYTES..) => {
            progress.set_length(size);
            show_progress(progress, "reading {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
        }
        None if !io::stdin().is_terminal() => show_progress(progress, "reading, {bytes} so far")?,
        _ => {}
    }
    source.bytes = Box::new(progress.wrap_read(source.bytes));
    Ok(source)
}
