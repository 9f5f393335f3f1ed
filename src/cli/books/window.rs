//! The flags that pick the window of time.

use crate::{
    cli::series::{moments, time_range},
    model::{Calendar, Field},
    table::{self, RangeEnd},
    wire::pb,
};

const PERIOD_FIELDS: [Field; 3] =
    [Field::Include("period.every"), Field::Include("period.time_zone"), Field::Include("period.starts_at")];

#[derive(clap::Args)]
#[command(next_help_heading = "Window")]
pub struct WindowFlags {
    /// One such period: a span that divides a day, such as 4h, or 1d, 1w, 1mo, 3mo or 1y
    #[arg(long, value_name = "EVERY", default_value = "1d", conflicts_with_all = ["from", "to"])]
    period: String,
    /// The period that holds this day or time [default: the current one]
    #[arg(long, value_name = "TIME", conflicts_with_all = ["from", "to"])]
    at: Option<RangeEnd>,
    /// Start at this year, month, day or time, such as 2024-03 or 2024-03-11T09:30
    #[arg(long, value_name = "TIME")]
    from: Option<RangeEnd>,
    /// Stop after this year, month, day or time
    #[arg(long, value_name = "TIME", requires = "from")]
    to: Option<RangeEnd>,
    /// The zone of periods, and of times that name none [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = |name: &str| table::time_zone(name).map(|_| name.to_owned()))]
    time_zone: Option<String>,
    /// The local time at which a day begins [default: 00:00]
    #[arg(long, value_name = "HH:MM")]
    day_starts: Option<String>,
}

impl WindowFlags {
    pub fn calendar(&self, every: &str) -> Calendar {
        let [zone, start] = [&self.time_zone, &self.day_starts].map(|text| text.as_deref().unwrap_or_default());
        Calendar::every(every).in_zone(zone).starting_at(start)
    }

    /// Such as `2025-03-10 00:00:00 UTC`.
    pub fn local_time(&self, moment: jiff::Timestamp) -> String {
        format!("{} {}", self.zone().to_datetime(moment).strftime("%F %T"), self.time_zone.as_deref().unwrap_or("UTC"))
    }

    fn zone(&self) -> table::TimeZone {
        self.time_zone.as_deref().and_then(|name| table::time_zone(name).ok()).unwrap_or(table::TimeZone::UTC)
    }

    pub fn window(&self) -> anyhow::Result<pb::Window> {
        let zone = self.zone();
        if let [start_time @ Some(_), end_time] = time_range(self.from.as_ref(), self.to.as_ref(), Some(&zone))? {
            return Ok(pb::Window { start_time, end_time, ..Default::default() });
        }
        let calendar = self.calendar(&self.period);
        calendar.check(PERIOD_FIELDS)?;
        // Just before noon lies within the day of that date, whenever days begin.
        let at_time = moments(self.at.as_ref(), Some(&zone)).map(|[first, after]| first.midpoint(after - 1));
        Ok(pb::Window { period: Some(calendar.into()), at_time, ..Default::default() })
    }
}
