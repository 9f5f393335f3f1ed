//! The flags that settle what a file leaves open.

use std::path::PathBuf;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;

use super::{
    cells::{number::Mark, time::DateOrder},
    range::RangeEnd,
};

/// How to read a price file.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading the file", group(clap::ArgGroup::new("quotes").args(["bid_column", "ask_column"]).multiple(true)))]
#[group(id = "reading")]
pub struct Options {
    /// The price column, by name or by number from 1
    #[arg(long, value_name = "NAME|N", conflicts_with = "quotes")]
    pub column: Option<String>,
    /// The column of bids, at which the trader sells
    #[arg(long, value_name = "NAME|N", requires = "ask_column")]
    pub bid_column: Option<String>,
    /// The column of asks, at which the trader buys
    #[arg(long, value_name = "NAME|N", requires = "bid_column")]
    pub ask_column: Option<String>,
    /// The column of the quantities that may be sold, for --limit-to-sizes [default: by its name]
    #[arg(long, value_name = "NAME|N")]
    pub bid_size_column: Option<String>,
    /// The column of the quantities that may be bought [default: by its name]
    #[arg(long, value_name = "NAME|N")]
    pub ask_size_column: Option<String>,
    /// The time column; "none" takes the rows in the file's order
    #[arg(long, value_name = "NAME|N")]
    pub time_column: Option<String>,
    /// The column of what you held after each row, to score against the best; a blank is no change
    #[arg(long, value_name = "NAME|N")]
    pub position_column: Option<String>,
    /// Your own trades, to score against the best: a table of time, quantity and optional side, price, fee and symbol
    #[arg(long, value_name = "FILE", conflicts_with = "position_column")]
    pub fills: Option<PathBuf>,
    /// The column that tells series apart; repeat it where that takes several; "none" reads the file as one series
    #[arg(long, value_name = "NAME|N")]
    pub symbol_column: Vec<String>,
    /// Solve each column of prices as a symbol of its own
    #[arg(long, conflicts_with_all = ["column", "quotes"])]
    pub all_columns: bool,
    /// Read only this symbol's rows
    #[arg(long)]
    pub symbol: Option<String>,
    /// The decimal mark, where numbers such as 1,234 leave it open
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Mark>,
    /// The order of day, month and year, where dates such as 01/02/03 leave it open
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// The zone of times that are written without one, such as America/New_York [default: --time-zone, or UTC]
    #[arg(long, value_name = "ZONE", value_parser = time_zone)]
    pub file_time_zone: Option<TimeZone>,
    /// Start at this year, month, day or time, such as 2024-03 or 2024-03-11T09:30
    #[arg(long, value_name = "TIME")]
    pub from: Option<RangeEnd>,
    /// Stop after this year, month, day or time
    #[arg(long, value_name = "TIME")]
    pub to: Option<RangeEnd>,
    /// The encoding of text that is not UTF-8, such as windows-1252, shift_jis or gbk
    #[arg(long, value_name = "LABEL", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// Sort rows by time; rows with equal times keep their order
    #[arg(long)]
    pub sort: bool,
    /// From `--time-zone`.
    #[arg(skip)]
    pub calendar_zone: Option<TimeZone>,
    /// Whether the rules or the periods cannot do without times.
    #[arg(skip)]
    pub needs_times: bool,
    /// From `--limit-to-sizes`.
    #[arg(skip)]
    pub needs_sizes: bool,
    /// Whether this is the file that `--fills` names.
    #[arg(skip)]
    pub holds_fills: bool,
    /// The decimals of prices in another file, which the grid must suit too.
    #[arg(skip)]
    pub other_decimals: u32,
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected a label such as windows-1252, shift_jis, gbk or utf-16")
}

pub fn time_zone(name: &str) -> Result<TimeZone, &'static str> {
    TimeZone::get(name).map_err(|_| "expected an IANA name such as America/New_York, Asia/Tokyo or UTC")
}
