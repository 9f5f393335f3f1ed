//! Tells the reports what they need to know of a table that has been read.

use std::{cell::RefCell, io};

use crate::{
    model::Execution,
    report::{InputRows, Outline, Row, SeriesOutline, Times, VisitRow},
    table::{FeedTimes, Loaded, Lookup, Series, cells::time::Zone},
};

pub fn outline(loaded: &Loaded) -> Outline<'_> {
    fn of_series(series: &Series) -> SeriesOutline<'_> {
        SeriesOutline { symbol: series.symbol.as_deref(), rules: &series.rules, tick_count: series.tick_count() }
    }
    Outline {
        series: loaded.series.iter().map(of_series).collect(),
        has_times: loaded.has_times(),
        has_quotes: loaded.has_quotes(),
        time_zone: loaded.zone_name(),
        rows: loaded,
    }
}

impl InputRows for Loaded {
    fn for_each(&self, visit: VisitRow<'_>) -> anyhow::Result<()> {
        let mut lookups = Vec::from_iter(self.series.iter().map(|series| self.lookup(series)));
        self.for_each_row(|row| {
            let known_time = &mut |known_index| match self.known_tick(&self.series[row.series], known_index) {
                Some(tick) => Ok(lookups[row.series].time_text(tick)?),
                None => Ok(String::new()),
            };
            visit(Row {
                series: row.series,
                time: row.time,
                prices: row.prices,
                tick: row.tick,
                is_tick: row.is_tick,
                known_time,
            })
        })
    }
}

impl Times for Lookup<'_> {
    fn text(&mut self, tick: &Execution) -> io::Result<String> {
        self.time_text(tick.index as usize).map_err(io::Error::other)
    }

    fn moment(&mut self, tick: &Execution) -> io::Result<Option<i64>> {
        Lookup::moment(self, tick.index as usize).map_err(io::Error::other)
    }
}

impl Times for &RefCell<FeedTimes> {
    fn text(&mut self, tick: &Execution) -> io::Result<String> {
        let Some((time, shape)) = self.borrow().of(tick) else { return Ok(String::new()) };
        let format = match (shape.dated, shape.clocked) {
            (true, false) => "%F",
            (true, true) => "%F %T%.f",
            (false, true) => "%T%.f",
            (false, false) => return Ok(String::new()),
        };
        let moment = jiff::Timestamp::from_nanosecond(time.into()).map_err(io::Error::other)?;
        let zone = if matches!(shape.zone, Zone::Known | Zone::Repeated) { " UTC" } else { "" };
        Ok(format!("{}{zone}", moment.strftime(format)))
    }

    fn moment(&mut self, tick: &Execution) -> io::Result<Option<i64>> {
        Ok(self.borrow().of(tick).filter(|(_, shape)| shape.dated).map(|(time, _)| time))
    }
}
