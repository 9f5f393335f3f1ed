//! The flags for the user's own table of fills.

use std::path::PathBuf;

use jiff::tz::TimeZone;

use super::reading::one_of;
use crate::table::{self, CostSign, FillOptions, Filter, Role, SideWord};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Your own trading")]
#[group(id = "own_fills")]
pub struct FillFlags {
    /// Your fills or round trips, as a broker, an exchange or a backtester writes them, to score against the best
    #[arg(long, value_name = "FILE", conflicts_with = "position_column")]
    pub fills: Option<PathBuf>,
    #[command(flatten)]
    pub reading: FillReadingFlags,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Your own trading")]
pub struct FillReadingFlags {
    /// Gives a column its role: time, quantity, side, price, fee (repeat it for several), symbol, exit_time, exit_price,
    /// tick_index, id, a book's account or version, or the table's own net or profit to check against. NAME may be a number from 1, or none
    #[arg(long, value_name = "ROLE=NAME", value_parser = role_and_column)]
    fills_column: Vec<(Role, String)>,
    /// Read only the fills that have one of these values in this column; if it is repeated, all must hold
    #[arg(long, value_name = "NAME=VALUE[,VALUE]")]
    fills_where: Vec<Filter>,
    /// What a word in the column of sides means
    #[arg(long, value_name = "WORD=buy|sell|skip", value_parser = word_and_side)]
    fills_side: Vec<(String, SideWord)>,
    /// The zone of the fills' times, where they name none [default: that of the prices, or UTC]
    #[arg(long, value_name = "ZONE", value_parser = table::time_zone)]
    fills_time_zone: Option<TimeZone>,
    /// The sheet of the fills' workbook
    #[arg(long, value_name = "NAME")]
    pub fills_sheet: Option<String>,
    /// The sign with which a cost is written
    #[arg(long, value_name = "SIGN", value_parser = one_of(CostSign::NAMES))]
    fills_costs: Option<CostSign>,
}

fn named<T: Copy, const N: usize>(names: [(&str, T); N], given: &str) -> Result<T, String> {
    let found = names.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&given.trim().replace('-', "_")));
    found
        .map(|(_, value)| value)
        .ok_or_else(|| format!("{given:?} is none of {}", names.map(|(name, _)| name).join(", ")))
}

fn role_and_column(text: &str) -> Result<(Role, String), String> {
    let (role, column) = text.split_once('=').ok_or("expected ROLE=NAME, such as quantity=Shares")?;
    Ok((named(Role::NAMES, role)?, column.trim().into()))
}

fn word_and_side(text: &str) -> Result<(String, SideWord), String> {
    let (word, side) = text.rsplit_once('=').ok_or("expected WORD=buy, WORD=sell or WORD=skip")?;
    Ok((word.into(), named(SideWord::NAMES, side)?))
}

impl FillReadingFlags {
    pub fn options(&self) -> FillOptions {
        FillOptions {
            columns: self.fills_column.clone(),
            filters: self.fills_where.clone(),
            sides: self.fills_side.clone(),
            time_zone: self.fills_time_zone.clone(),
            costs: self.fills_costs,
        }
    }
}
