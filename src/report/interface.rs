//! What every output has in common.

use std::io;

use super::staged::Staged;
use crate::{
    driver::Event,
    model::{Execution, Fill, Period, Rules, Schedule, Ticks, Trade, words::printable},
};

/// One output. A file's series come to it one after another, and a feed's interleaved.
pub trait Report {
    /// Sees each batch before its events come.
    fn note_batch(&mut self, _ticks: &Ticks<'_>) {}

    /// Whether it has any use for the next trade. Trades that no output wants are not even unpacked.
    fn wants_trades(&self) -> bool {
        true
    }

    /// False for a report that only warns, which is no reason to go on once every real output is closed.
    fn is_an_output(&self) -> bool {
        true
    }

    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()>;

    /// No more events are ready, so whoever is watching should see those so far.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Every series is done. Returns the output that is still to be put in its place.
    fn finish(self: Box<Self>) -> anyhow::Result<Option<Staged>>;
}

/// Looks up the time of a tick. Most trades are never shown, so this is left until one is.
pub trait Times {
    /// The time as the input has it, or nothing.
    fn text(&mut self, tick: &Execution) -> io::Result<String>;

    /// Unix nanoseconds, where the input leaves no doubt of them.
    fn moment(&mut self, tick: &Execution) -> io::Result<Option<i64>>;
}

/// The series that an event is about.
pub struct Subject<'a> {
    pub symbol: Option<&'a str>,
    pub rules: &'a Rules,
    /// The calendar of its periods.
    pub periods: Option<&'a Schedule>,
    pub times: &'a mut dyn Times,
}

impl Subject<'_> {
    /// A tick's time as the input has it, but an epoch as a date, and the tick's index where there is none.
    pub fn readable_time(&mut self, tick: &Execution) -> io::Result<String> {
        let time = printable(&self.times.text(tick)?);
        let epoch =
            self.times.moment(tick)?.filter(|_| time.len() > 8 && time.bytes().all(|byte| byte.is_ascii_digit()));
        Ok(match epoch.and_then(|epoch| jiff::Timestamp::from_nanosecond(epoch.into()).ok()) {
            Some(moment) => moment.strftime("%F %T%.f").to_string(),
            None if time.is_empty() => format!("tick {}", tick.index),
            None => time,
        })
    }

    pub fn period_name(&self, period: &Period) -> String {
        self.periods.map(|schedule| schedule.name(period.start_time)).unwrap_or_default()
    }

    /// The fill with its time, if the input is sure of that.
    pub fn timed_fill(&mut self, fill: Fill) -> io::Result<Fill> {
        Ok(Fill { time: self.times.moment(&fill.execution())?, ..fill })
    }

    /// The trade with the times that the input is sure of, and no others.
    pub fn timed(&mut self, mut trade: Trade) -> io::Result<Trade> {
        trade.entry.time = self.times.moment(&trade.entry)?;
        trade.exit.time = self.times.moment(&trade.exit)?;
        Ok(trade)
    }
}
