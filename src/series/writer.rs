//! One append to one series: catch up with the store, skip what it has, solve, and compare-and-set.

use std::sync::Arc;

use super::{
    catalog::Series,
    committer::Committer,
    compactor::Compactor,
    comparison::first_difference,
    error::SeriesError,
    open::{Open, Opener},
    watchers::{Standing, Watchers},
};
use crate::model::{Ticks, Totals};

pub struct Writer {
    pub opener: Opener,
    pub committer: Committer,
    pub watchers: Arc<Watchers>,
    pub compactor: Arc<Compactor>,
}

impl Writer {
    /// `cached` is left empty whenever it may differ from the store.
    pub async fn append(
        &self,
        name: &Arc<str>,
        cached: &mut Option<Open>,
        offset: u64,
        ticks: &Arc<Ticks<'static>>,
    ) -> Result<Totals, SeriesError> {
        // The usual append needs no read, since the commit proves that the cache was current.
        // Every other verdict is reached on what the store holds now.
        if let Some(open) = cached.take_if(|open| open.next_index() == offset && !ticks.is_empty()) {
            match self.extend(name, open, ticks, 0, cached).await {
                Ok(None) | Err(SeriesError::Refused(_)) => {}
                Ok(Some(totals)) => return Ok(totals),
                Err(error) => return Err(error),
            }
        }
        let mut first_id = None;
        loop {
            let series = self.opener.catalog.get(name).await?;
            // The batch was meant for the series that had the name when work on it began.
            if *first_id.get_or_insert(series.id) != series.id {
                return Err(SeriesError::NotFound(series.name));
            }
            // This path is rare and its future is large, so it is kept out of every busy series' task.
            match Box::pin(self.attempt(name, &series, cached, offset, ticks)).await {
                Ok(None) | Err(SeriesError::Changed { .. }) => {}
                Ok(Some(totals)) => return Ok(totals),
                Err(error) => return Err(error),
            }
        }
    }

    /// `None` means that the series had moved on or gone.
    async fn attempt(
        &self,
        name: &Arc<str>,
        series: &Series,
        cached: &mut Option<Open>,
        offset: u64,
        ticks: &Arc<Ticks<'static>>,
    ) -> Result<Option<Totals>, SeriesError> {
        let next_offset = series.totals.tick_count;
        if offset > next_offset {
            return Err(SeriesError::Gap { name: series.name.clone(), offset, next_offset });
        }
        let stored = (next_offset - offset).min(ticks.len() as u64) as usize;
        self.compare(series, offset, ticks, stored).await?;
        if stored == ticks.len() {
            self.committer.confirm(series.id).await?;
            return Ok(Some(series.totals));
        }
        let open = self.opener.open(series, next_offset, cached.take()).await?;
        self.extend(name, open, ticks, stored, cached).await
    }

    /// Refuses a batch whose first `count` ticks differ from the stored ones. Trimmed ticks are not compared.
    async fn compare(&self, series: &Series, offset: u64, ticks: &Ticks<'_>, count: usize) -> Result<(), SeriesError> {
        let reader = &self.opener.reader;
        let start = offset.max(series.edition.first_index);
        let mut cursor = reader.cursor(series, start..offset + count as u64);
        let mut position = None;
        while let (index, Some(stored)) = (cursor.index(), cursor.next_batch().await?) {
            let sent = ticks.slice(offset, (index - offset) as usize..(cursor.index() - offset) as usize);
            if index == start && stored.ticks.positions.is_empty() {
                position = Some(stored.opening_position);
            } else if index == start && sent.positions.is_empty() && (start == 0 || start > series.edition.first_index)
            {
                position = Some(reader.position_before(series, start).await?);
            }
            let before = position.replace(stored.closing_position());
            if let Some(place) = first_difference(&stored.ticks, &sent, index, before, &series.rules)? {
                let (name, next_offset) = (series.name.clone(), series.totals.tick_count);
                return Err(SeriesError::OtherTicks { name, index: index + place as u64, next_offset });
            }
        }
        Ok(())
    }

    /// Stores `ticks` from `skip` on, and then keeps `open` in `cached`.
    async fn extend(
        &self,
        name: &Arc<str>,
        mut open: Open,
        ticks: &Arc<Ticks<'static>>,
        skip: usize,
        cached: &mut Option<Open>,
    ) -> Result<Option<Totals>, SeriesError> {
        let (totals, write) = open.extend(ticks, skip..ticks.len()).await?;
        if !self.committer.commit(write).await? {
            return Ok(None);
        }
        let version = cached.insert(open).version();
        self.watchers.publish(version.series_id, Ok(Standing { revision: version.revision, totals }));
        self.compactor.note_append(name, ticks.len() - skip);
        Ok(Some(totals))
    }
}
