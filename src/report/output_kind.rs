//! The kinds of file that are written, and how an earlier one is told from a file of the user's own.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use crate::page::{chart, sheet};

/// Enough for any heading with a few rows, and for a chart's style.
const START_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    Trades,
    Labels,
    Chart,
    Review,
    RoundTrips,
    ExportedTicks,
    ExportedFills,
    ExportedExecutions,
}

impl OutputKind {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Chart => "svg",
            Self::Review => "html",
            _ => "csv",
        }
    }

    /// Whether the file at `path` is empty, or begins as an output of this kind does.
    pub fn may_replace(self, path: &Path) -> io::Result<bool> {
        let mut start = Vec::new();
        File::open(path)?.take(START_BYTES).read_to_end(&mut start)?;
        Ok(start.is_empty() || self.begins(&String::from_utf8_lossy(&start)))
    }

    fn begins(self, start: &str) -> bool {
        // Ours end their lines without a carriage return, so a file that a spreadsheet has saved does not match.
        let (heading, rows) = start.split_once('\n').unwrap_or_default();
        let has_heading = |pattern| matches_heading(heading, pattern);
        match self {
            Self::Trades => {
                has_heading(
                    "symbol? side,entry_index,exit_index entry_time,exit_time? \
                     entry_price,exit_price,profit,settled_index quantity?",
                ) || has_heading("symbol? tick_index time? quantity,price,settled_index")
            }
            Self::Labels => has_heading(
                "symbol? time? price|bid,ask position long_advantage? short_advantage? profit? achieved_profit? \
                 known_index? known_time? long_entry_advantage? short_entry_advantage?",
            ),
            Self::Chart => chart::is_ours(start),
            Self::Review => sheet::is_ours(start),
            Self::RoundTrips => has_heading(
                "symbol? side,entry_index,exit_index entry_time,exit_time? \
                 entry_price,exit_price,quantity,profit,most_favorable,most_adverse,is_open",
            ),
            // Many files of prices have this heading, so the way that times are written must match too.
            Self::ExportedTicks => {
                has_heading("time? price|bid,ask bid_size,ask_size? position?")
                    && (!heading.starts_with("time") || rows.split_once(',').is_none_or(|(time, _)| is_exported(time)))
            }
            Self::ExportedFills => has_heading("tick_index,quantity,price,fee"),
            Self::ExportedExecutions => has_heading("account,series,id,version,time,sequence,quantity,price,fee"),
        }
    }
}

fn is_exported(time: &str) -> bool {
    time.parse::<jiff::Timestamp>().is_ok_and(|parsed| parsed.to_string() == time)
}

/// `pattern` has groups of columns in order. A `?` after one makes it optional, and `|` stands between alternatives.
fn matches_heading(heading: &str, pattern: &str) -> bool {
    let heading = format!("{heading},");
    let rest = pattern.split(' ').try_fold(&*heading, |rest, group| {
        let mut alternatives = group.trim_end_matches('?').split('|');
        let after = alternatives.find_map(|columns| rest.strip_prefix(columns)?.strip_prefix(','));
        after.or(group.ends_with('?').then_some(rest))
    });
    rest == Some("")
}
