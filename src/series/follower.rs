//! A range of a stored series as a source, which can go on with each append, and can resume where a consumer left off.

use std::ops::Range;

use tokio::sync::watch;

use super::{
    catalog::Series,
    error::SeriesError,
    open::{Opener, keeps_open_trade},
    reader::{Cursor, Selection},
    watchers::Update,
};
use crate::{
    driver::{Solver, Source},
    model::{Include, PERIOD_FIELDS, Rules, SESSION_FIELDS, Ticks},
};

/// The last trade or fill, and the last period, that a consumer has handled.
#[derive(Clone, Copy)]
pub struct Handled {
    pub index: Option<u64>,
    pub period: Option<i64>,
}

pub struct Follower<'a> {
    opener: &'a Opener,
    /// Only its version is relied on. Its ticks may have grown since.
    series: &'a Series,
    selection: Selection,
    range: Range<u64>,
    cursor: Cursor<'a>,
    /// `None` once the end of the range is known.
    updates: Option<watch::Receiver<Update>>,
    has_begun: bool,
}

impl<'a> Follower<'a> {
    /// With `updates` it follows the series. Without, it ends with the ticks that are stored now.
    pub async fn new(
        opener: &'a Opener,
        series: &'a Series,
        selection: Selection,
        updates: Option<watch::Receiver<Update>>,
    ) -> Result<Self, SeriesError> {
        let range = opener.reader.select(series, selection).await?;
        let mut follower = Self {
            opener,
            series,
            selection,
            cursor: opener.reader.cursor(series, range.clone()),
            range,
            updates,
            has_begun: false,
        };
        follower.note_end(series.totals.tick_count);
        Ok(follower)
    }

    /// How many ticks of the range are stored, if more may come.
    pub fn awaits_after(&self) -> Option<u64> {
        self.updates.as_ref().map(|_| self.range.end - self.range.start)
    }

    /// Whether the range begins at a tick that is still to come, and whose index may not be known.
    pub fn awaits_start(&self) -> bool {
        let Selection { start_index, start_time, .. } = self.selection;
        self.updates.is_some()
            && self.range.is_empty()
            && (start_time.is_some() || start_index > Some(self.range.start))
    }

    pub async fn wait_for_start(&mut self) -> Result<(), SeriesError> {
        while self.awaits_start() {
            self.extend().await?;
            let mut start = self.selection.start_index.unwrap_or(0).clamp(self.range.start, self.range.end);
            if let Some(time) = self.selection.start_time {
                start = self.opener.reader.first_from(self.series, start..self.range.end, "start_time", time).await?;
            }
            (self.range.start, self.cursor.unread.start) = (start, start);
        }
        Ok(())
    }

    /// The solver for its ticks. It starts from a checkpoint if the consumer has handled all that the earlier ticks
    /// would give.
    pub async fn solver(&mut self, rules: &Rules, include: &Include, handled: Handled) -> Result<Solver, SeriesError> {
        let (Opener { reader, .. }, series, solver) = (self.opener, self.series, Solver::new(rules, include)?);
        let is_own = *rules == series.rules && self.range.start == series.edition.first_index;
        // A plain solve reads every tick, so that it can be used to check them.
        let resumes = self.updates.is_some() || handled.index.is_some() || handled.period.is_some();
        if is_own
            && resumes
            && !include.frontier
            && let Some(state) = self.opener.checkpoint(series, self.resume_limit(include, handled).await?).await?
        {
            let mut solver = solver.resuming(state);
            if keeps_open_trade(rules) {
                solver = solver.telling_trades(include.trades);
            }
            self.cursor.unread.start = solver.next_index();
            return Ok(solver);
        }
        Ok(solver.starting_at(self.range.start, reader.position_before(series, self.range.start).await?))
    }

    /// The latest offset from which solving still gives all that the consumer has not handled.
    async fn resume_limit(&self, include: &Include, handled: Handled) -> Result<u64, SeriesError> {
        let (reader, series, range) = (&self.opener.reader, self.series, self.range.clone());
        let by_trades = match (handled.index, &series.rules.terms().session) {
            _ if !include.trades => range.end,
            (Some(index), _) if keeps_open_trade(&series.rules) => index.saturating_add(1),
            // A session starts afresh, so all that it needs of those before is their totals.
            (Some(index), Some(session)) if index >= range.start && !range.is_empty() => {
                let time = reader.tick(series, index.min(range.end - 1)).await?.ticks.times[0];
                reader
                    .first_from(
                        series,
                        range.clone(),
                        "after_index",
                        session.check(SESSION_FIELDS)?.period_of(time).start,
                    )
                    .await?
            }
            _ => 0,
        };
        let by_periods = match (&include.periods, handled.period) {
            (None, _) => range.end,
            (Some(periods), Some(time)) => {
                reader
                    .first_from(
                        series,
                        range.clone(),
                        "after_period",
                        periods.check(PERIOD_FIELDS)?.period_of(time).end,
                    )
                    .await?
            }
            _ => 0,
        };
        Ok(by_trades.min(by_periods).min(range.end))
    }

    fn note_end(&mut self, next_offset: u64) {
        if self.range.end < next_offset || self.selection.end_index.is_some_and(|end| end <= next_offset) {
            self.updates = None;
        }
    }

    /// Waits for more ticks, and adds those that are before the end bounds to the range.
    async fn extend(&mut self) -> Result<(), SeriesError> {
        let Some(updates) = &mut self.updates else { return Ok(()) };
        let (revision, seen) = (self.series.edition.revision, self.range.end);
        let is_news = |update: &Update| {
            update.as_ref().map_or(true, |now| now.revision > revision || now.totals.tick_count > seen)
        };
        let standing =
            updates.wait_for(is_news).await.map_err(|_| SeriesError::NotFound(self.series.name.clone()))?.clone()?;
        if standing.revision != revision {
            self.opener.catalog.refresh(self.series).await?;
        }
        let mut end = standing.totals.tick_count.min(self.selection.end_index.unwrap_or(u64::MAX));
        if let Some(time) = self.selection.end_time {
            end = self.opener.reader.first_from(self.series, seen..end, "end_time", time).await?;
        }
        (self.range.end, self.cursor.unread.end) = (end, end);
        self.note_end(standing.totals.tick_count);
        Ok(())
    }
}

impl<E: From<SeriesError>> Source<E> for Follower<'_> {
    async fn next(&mut self) -> Result<Option<Ticks<'static>>, E> {
        // A follower is told the totals at once, even if there is no tick to read.
        if !std::mem::replace(&mut self.has_begun, true) && self.cursor.unread.is_empty() && self.updates.is_some() {
            return Ok(Some(Ticks::default()));
        }
        while self.cursor.unread.is_empty() && self.updates.is_some() {
            self.cursor.release();
            self.extend().await?;
        }
        self.cursor.next().await
    }
}
