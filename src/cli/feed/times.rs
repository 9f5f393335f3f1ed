//! The times of a feed's trades.
//!
//! A feed has no end, so its rows cannot be kept for looking their times up. The solver carries the times instead, but
//! it needs one for every tick and never a step back. A row without such a time repeats the last one, and is noted here.

use std::{cell::RefCell, io, ops::Range};

use crate::{
    model::Execution,
    read::{Shape, Zone},
    report::Times,
};

#[derive(Default)]
pub struct FeedTimes {
    tick_count: u64,
    /// The latest time, and its form.
    latest: Option<(i64, Shape)>,
    /// The ticks whose times only repeat an earlier one.
    unknown: Vec<Range<u64>>,
}

impl FeedTimes {
    /// The time to give the solver for the next tick.
    pub fn add(&mut self, time: Option<(i64, Shape)>) -> i64 {
        let (index, latest) = (self.tick_count, self.latest.map_or(i64::MIN, |(time, _)| time));
        self.tick_count += 1;
        if let Some(known @ (time, _)) = time.filter(|&(time, _)| time >= latest) {
            self.latest = Some(known);
            return time;
        }
        match self.unknown.last_mut().filter(|ticks| ticks.end == index) {
            Some(ticks) => ticks.end += 1,
            None => self.unknown.push(index..index + 1),
        }
        latest
    }

    fn of(&self, tick: &Execution) -> Option<(i64, Shape)> {
        let nearest = self.unknown.get(self.unknown.partition_point(|ticks| ticks.end <= tick.index));
        Some((tick.time?, self.latest?.1)).filter(|_| nearest.is_none_or(|ticks| !ticks.contains(&tick.index)))
    }
}

impl Times for &RefCell<FeedTimes> {
    fn text(&mut self, tick: &Execution) -> io::Result<String> {
        let Some((time, Shape { dated, clocked, zone })) = self.borrow().of(tick) else {
            return Ok(String::new());
        };
        let format = match (dated, clocked) {
            (true, false) => "%F",
            (true, true) => "%F %T%.f",
            (false, _) => "%T%.f",
        };
        let moment = jiff::Timestamp::from_nanosecond(time.into()).map_err(io::Error::other)?;
        Ok(format!(
            "{}{}",
            moment.strftime(format),
            if matches!(zone, Zone::Known | Zone::Repeated) { " UTC" } else { "" }
        ))
    }

    fn moment(&mut self, tick: &Execution) -> io::Result<Option<i64>> {
        Ok(self.borrow().of(tick).filter(|(_, shape)| shape.dated).map(|(time, _)| time))
    }
}
