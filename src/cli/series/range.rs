//! The flags that pick a range of a stored series.

use anyhow::ensure;
use jiff::tz::TimeZone;

use crate::{series::Selection, table::RangeEnd};

#[derive(clap::Args)]
#[command(next_help_heading = "Range")]
pub struct RangeFlags {
    /// Start at this year, month, day or time, such as 2024-03 or 2024-03-11T09:30
    #[arg(long, value_name = "TIME")]
    from: Option<RangeEnd>,
    /// Stop after this year, month, day or time
    #[arg(long, value_name = "TIME")]
    to: Option<RangeEnd>,
    /// Start at this tick
    #[arg(long, value_name = "N")]
    start_index: Option<u64>,
    /// Stop before this tick
    #[arg(long, value_name = "N")]
    end_index: Option<u64>,
}

/// The first moment of `end` and the first after it, as far as 64 bits reach.
pub fn moments(end: Option<&RangeEnd>, zone: Option<&TimeZone>) -> Option<[i64; 2]> {
    let narrow = |moment: i128| moment.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
    end.map(|end| end.moments(zone).map(narrow))
}

/// The first moment of `--from`, and the first after `--to`.
pub fn time_range(
    from: Option<&RangeEnd>,
    to: Option<&RangeEnd>,
    zone: Option<&TimeZone>,
) -> anyhow::Result<[Option<i64>; 2]> {
    let start = moments(from, zone).map(|[first, _]| first);
    let end = moments(to, zone).map(|[_, after]| after);
    ensure!(start.zip(end).is_none_or(|(start, end)| start < end), "--from is after --to; swap them");
    Ok([start, end])
}

impl RangeFlags {
    /// Times without an offset are in `zone`, or else in UTC.
    pub fn selection(&self, zone: Option<&TimeZone>) -> anyhow::Result<Selection> {
        let [start_time, end_time] = time_range(self.from.as_ref(), self.to.as_ref(), zone)?;
        Ok(Selection { start_index: self.start_index, end_index: self.end_index, start_time, end_time })
    }
}
