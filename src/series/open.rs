//! One append to one series: catch up with the store, skip what it has, solve, and compare-and-set.

use std::sync::Arc;

use super::{
    Catalog, Series, SeriesError,
    cursor::Cursor,
    format::{MAX_BLOCK_TICKS, decode_checkpoint, encode_block, encode_checkpoint, encode_totals},
    store::{Block, Write},
};
use crate::{
    engine::{Solver, on_grid},
    model::{Error, Include, Rules, Summary, Ticks},
    resources::{Meter, Metered},
};

/// A checkpoint is written once a replay would take this effort, or more for a larger state.
const CHECKPOINT_EFFORT: u64 = 1 << 16;
/// Reading a block costs about as much as solving this many ticks.
const BLOCK_EFFORT: u64 = 256;

/// A series' solver, as of some commit.
pub struct Open {
    id: i64,
    metered: Box<Metered>,
    /// The effort of replaying from the last checkpoint.
    replay_effort: u64,
}

impl Open {
    fn tick_count(&self) -> u64 {
        self.metered.solver.tick_count()
    }
}

impl Catalog {
    /// `cached` is left empty whenever it may differ from the store.
    pub(super) async fn apply(
        &self,
        name: &str,
        cached: &mut Option<Open>,
        offset: u64,
        ticks: &Arc<Ticks>,
    ) -> Result<Summary, SeriesError> {
        // The usual append needs no read, since the commit proves that the cache was current.
        // Every other verdict is reached on what the store holds now.
        if let Some(open) = cached.take_if(|open| open.tick_count() == offset && !ticks.is_empty()) {
            match self.extend(open, ticks, 0).await {
                Ok(Some(open)) => return Ok(cached.insert(open).metered.solver.summary()),
                Ok(None) | Err(SeriesError::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        loop {
            let series = self.get(name).await?;
            let next_offset = series.summary.tick_count;
            if offset > next_offset {
                return Err(SeriesError::Gap { name: series.name, offset, next_offset });
            }
            let stored = (next_offset - offset).min(ticks.len() as u64) as usize;
            self.compare(&series, offset, ticks, stored).await?;
            if stored == ticks.len() {
                return Ok(series.summary);
            }
            let open = self.catch_up(&series, cached.take()).await?;
            if open.tick_count() == next_offset
                && let Some(open) = self.extend(open, ticks, stored).await?
            {
                return Ok(cached.insert(open).metered.solver.summary());
            }
        }
    }

    /// Refuses a batch whose first `count` ticks differ from the stored ones.
    async fn compare(&self, series: &Series, offset: u64, ticks: &Ticks, count: usize) -> Result<(), SeriesError> {
        let mut cursor = Cursor::new(self, series, offset..offset + count as u64);
        let mut at = 0;
        while let Some(stored) = cursor.next().await? {
            let (index, sent) = (offset + at as u64, ticks.slice(at..at + stored.len()));
            if let Some(place) = first_difference(&stored, &sent, index, &series.rules)? {
                let (name, next_offset) = (series.name.clone(), series.summary.tick_count);
                return Err(SeriesError::OtherTicks { name, index: index + place as u64, next_offset });
            }
            at += stored.len();
        }
        Ok(())
    }

    /// Brings a cached solver, the checkpoint or a new solver up to `series`. A checkpoint may be ahead of it.
    async fn catch_up(&self, series: &Series, cached: Option<Open>) -> Result<Open, SeriesError> {
        let (id, end) = (series.id, series.summary.tick_count);
        let near = |open: &Open| {
            open.id == id && end.checked_sub(open.tick_count()).is_some_and(|behind| behind < CHECKPOINT_EFFORT)
        };
        let mut open = match cached.filter(near) {
            Some(open) => open,
            None => {
                let bytes = if end > 0 { self.store.checkpoint(id).await?.unwrap_or_default() } else { Vec::new() };
                let mut saved =
                    self.resources.workers.run(bytes.len() as u64, move || decode_checkpoint(id, &bytes)).await;
                // Ahead of the series even on a second look, it is not a checkpoint of these ticks.
                if let Some(count) = saved.as_ref().map(Solver::tick_count).filter(|&count| count > end)
                    && count > self.get(&series.name).await?.summary.tick_count
                {
                    saved = None;
                }
                let solver = saved.unwrap_or_else(|| Solver::new(series.rules.clone(), Include::default()));
                Open { id, metered: self.resources.meter(solver), replay_effort: 0 }
            }
        };
        let mut cursor = Cursor::new(self, series, open.tick_count()..end);
        while let Some(ticks) = cursor.next().await? {
            let length = ticks.len();
            open.replay_effort += BLOCK_EFFORT + open.metered.solver.steady_effort(length);
            open.metered = open.metered.feed(&self.resources, &Arc::new(ticks), 0..length).await?;
        }
        Ok(open)
    }

    /// Stores `ticks` from `skip` on. `None` means that the series had moved on or gone.
    async fn extend(&self, open: Open, ticks: &Arc<Ticks>, skip: usize) -> Result<Option<Open>, SeriesError> {
        let (start, Open { id, metered, replay_effort }) = (open.tick_count(), open);
        let (ticks, state_bytes) = (ticks.clone(), metered.solver.heap_bytes() as u64);
        let effort = metered.solver.effort(ticks.len() - skip);
        let replay_effort = replay_effort + BLOCK_EFFORT + metered.solver.steady_effort(ticks.len() - skip);
        let is_due = move |state_bytes: u64| replay_effort >= CHECKPOINT_EFFORT.max(state_bytes);
        let job = move |solver: &mut Solver, meter: &mut Meter| {
            solver.feed_part(&ticks, skip..ticks.len(), meter)?;
            let block = |at: usize| {
                let first_index = start + (at - skip) as u64;
                Block {
                    first_index,
                    bytes: encode_block(id, first_index, &ticks, at..ticks.len().min(at + MAX_BLOCK_TICKS)),
                }
            };
            Ok(Write {
                series_id: id,
                ticks: start..solver.tick_count(),
                blocks: (skip..ticks.len()).step_by(MAX_BLOCK_TICKS).map(block).collect(),
                totals: encode_totals(id, &solver.summary()),
                checkpoint: is_due(solver.heap_bytes() as u64).then(|| encode_checkpoint(id, solver)),
            })
        };
        let (metered, write) =
            metered.run(&self.resources, effort + if is_due(state_bytes) { state_bytes } else { 0 }, job).await?;
        let saved = write.checkpoint.is_some();
        if !self.committer.commit(write).await? {
            return Ok(None);
        }
        self.watchers.publish(id, Ok(metered.solver.summary()));
        Ok(Some(Open { id, metered, replay_effort: if saved { 0 } else { replay_effort } }))
    }
}

/// Prices are compared on the grid, so a retry may use another encoding.
fn first_difference(stored: &Ticks, sent: &Ticks, first_index: u64, rules: &Rules) -> Result<Option<usize>, Error> {
    if stored == sent {
        return Ok(None);
    }
    let ([old_bids, old_asks], [bids, asks]) =
        (on_grid(stored, first_index, rules)?, on_grid(sent, first_index, rules)?);
    Ok((0..stored.len()).find(|&at| {
        (old_bids[at], old_asks[at], stored.times.get(at), stored.positions.get(at))
            != (bids[at], asks[at], sent.times.get(at), sent.positions.get(at))
    }))
}
