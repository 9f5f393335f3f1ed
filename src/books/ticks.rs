//! The ticks that a window is scored on: its own, and the last one before it.

use std::ops::Range;

use super::error::BookError;
use crate::{
    engine::{Backend, to_grid},
    model::{Error, ErrorKind, Rules, Ticks, Trust},
    series::{Cursor, Reader, Series, SeriesError},
    store::format::decode_block,
};

/// One tick, in grid units.
#[derive(Clone, Copy)]
pub struct Quote {
    pub time: i64,
    pub bid: i64,
    pub ask: i64,
}

impl Quote {
    pub fn of(ticks: &Ticks<'_>, at: usize, rules: &Rules) -> Result<Self, Error> {
        let mut quote = Self { time: ticks.times[at], bid: 0, ask: 0 };
        to_grid(&ticks.slice(0, at..at + 1), 0, rules, Backend::default(), |tick| {
            quote.bid = tick.bids[0];
            quote.ask = tick.asks[0];
            Ok(())
        })?;
        Ok(quote)
    }
}

/// The last tick that a trim dropped, if that is remembered.
fn last_dropped(series: &Series) -> Option<Ticks<'static>> {
    let block = decode_block(series.id, series.edition.first_index.checked_sub(1)?, &series.edition.last_dropped)?;
    Some(block.ticks).filter(|ticks| !ticks.times.is_empty())
}

/// The index of the last tick before the time `start`, or 0 if there is none. It is known to be `least` or more.
pub async fn first_index(reader: &Reader, series: &Series, start: i64, least: u64) -> Result<u64, BookError> {
    let stored = series.ticks();
    let first_within = match reader.first_from(series, least.max(stored.start)..stored.end, "window", start).await {
        Err(SeriesError::Refused(error)) if error.kind() == ErrorKind::Invalid => return Err(BookError::NoTimes),
        found => found?,
    };
    let was_trimmed = first_within == stored.start && stored.start > 0;
    if was_trimmed && last_dropped(series).is_none_or(|tick| tick.times[0] >= start) {
        return Err(BookError::Trimmed);
    }
    Ok(first_within.saturating_sub(1))
}

/// Reads ticks up to a window's end, without any fills or positions that are stored with them.
pub struct WindowTicks<'a> {
    dropped: Option<Ticks<'static>>,
    cursor: Cursor<'a>,
    end: i64,
    /// Whether a tick after the window has been seen.
    pub has_ended: bool,
}

impl<'a> WindowTicks<'a> {
    /// `indices` start at or after the window's [`first_index`], and `end` is the first time after the window.
    pub fn new(reader: &'a Reader, series: &'a Series, indices: Range<u64>, end: i64) -> Self {
        let first_stored = series.edition.first_index;
        let dropped = last_dropped(series).filter(|_| indices.start < first_stored);
        Self {
            dropped,
            cursor: reader.cursor(series, indices.start.max(first_stored)..indices.end),
            end,
            has_ended: false,
        }
    }

    /// A batch is never empty.
    pub async fn next(&mut self) -> Result<Option<Ticks<'static>>, BookError> {
        let batch = match self.dropped.take() {
            _ if self.has_ended => None,
            Some(tick) => Some(tick),
            None => self.cursor.next_batch().await?.map(|contents| contents.ticks.without_own_trading()),
        };
        let Some(mut ticks) = batch else { return Ok(None) };
        if ticks.times.is_empty() {
            return Err(BookError::NoTimes);
        }
        let count = ticks.times.partition_point(|&time| time < self.end);
        if count < ticks.len() {
            self.has_ended = true;
            ticks = ticks.slice(0, 0..count).copied();
        }
        Ok((count > 0).then_some(Ticks { trust: Trust::Everything, ..ticks }))
    }
}
