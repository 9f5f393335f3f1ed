//! One append to one series: catch up with the store, skip what it has, solve, and compare-and-set.

use std::sync::Arc;

use super::{
    catalog::{Catalog, Series},
    committer::Committer,
    error::SeriesError,
    format::{Contents, MAX_BLOCK_TICKS, decode_checkpoint, encode_block, encode_checkpoint, encode_totals},
    reader::Reader,
    store::{Block, Write},
    watchers::Watchers,
};
use crate::{
    driver::{Events, Host, Sink, Solver, catch_up},
    engine::{Backend, Supervisor, to_grid},
    model::{Decimal, Error, Fill, Include, Rules, Ticks, Totals, quantity},
    resources::{Metered, Resources, effort},
};

/// A checkpoint is written once a replay would take this effort, or more for a larger state.
const CHECKPOINT_EFFORT: u64 = 1 << 16;
/// Reading a block costs about as much as solving this many ticks.
const BLOCK_EFFORT: u64 = 256;

/// A series' solver, as of some commit.
pub struct Open {
    id: i64,
    metered: Metered,
    /// The effort of replaying from the last checkpoint.
    replay_effort: u64,
}

impl Open {
    fn tick_count(&self) -> u64 {
        self.metered.solver().next_index()
    }

    fn count_replay(&mut self, block_count: u64, tick_count: usize) {
        self.replay_effort += BLOCK_EFFORT * block_count + effort::of_replay(self.metered.solver(), tick_count);
    }
}

/// The sink of a replay, whose events were all told when the ticks were first stored.
struct BlockCounter(u64);

impl Sink<SeriesError> for BlockCounter {
    async fn take(&mut self, _: Events) -> Result<(), SeriesError> {
        self.0 += 1;
        Ok(())
    }
}

pub struct Writer {
    pub catalog: Catalog,
    pub reader: Reader,
    pub committer: Committer,
    pub watchers: Arc<Watchers>,
    pub resources: Arc<Resources>,
}

impl Writer {
    /// `cached` is left empty whenever it may differ from the store.
    pub async fn append(
        &self,
        name: &str,
        cached: &mut Option<Open>,
        offset: u64,
        ticks: &Arc<Ticks<'static>>,
    ) -> Result<Totals, SeriesError> {
        // The usual append needs no read, since the commit proves that the cache was current.
        // Every other verdict is reached on what the store holds now.
        if let Some(open) = cached.take_if(|open| open.tick_count() == offset && !ticks.is_empty()) {
            match self.extend(open, ticks, 0).await {
                Ok(Some((open, totals))) => {
                    *cached = Some(open);
                    return Ok(totals);
                }
                Ok(None) | Err(SeriesError::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let mut first_id = None;
        loop {
            let series = self.catalog.get(name).await?;
            // The batch was meant for the series that had the name when work on it began.
            if *first_id.get_or_insert(series.id) != series.id {
                return Err(SeriesError::NotFound(series.name));
            }
            let next_offset = series.totals.tick_count;
            if offset > next_offset {
                return Err(SeriesError::Gap { name: series.name, offset, next_offset });
            }
            let stored = (next_offset - offset).min(ticks.len() as u64) as usize;
            self.compare(&series, offset, ticks, stored).await?;
            if stored == ticks.len() {
                return Ok(series.totals);
            }
            let open = self.open(&series, cached.take()).await?;
            if open.tick_count() == next_offset
                && let Some((open, totals)) = self.extend(open, ticks, stored).await?
            {
                *cached = Some(open);
                return Ok(totals);
            }
        }
    }

    /// Refuses a batch whose first `count` ticks differ from the stored ones.
    async fn compare(&self, series: &Series, offset: u64, ticks: &Ticks<'_>, count: usize) -> Result<(), SeriesError> {
        let mut cursor = self.reader.cursor(series, offset..offset + count as u64);
        let mut at = 0;
        while let Some(Contents { ticks: stored, .. }) = cursor.next_block().await? {
            let (index, sent) = (offset + at as u64, ticks.slice(offset, at..at + stored.len()));
            if let Some(place) = first_difference(&stored, &sent, index, &series.rules)? {
                let (name, next_offset) = (series.name.clone(), series.totals.tick_count);
                return Err(SeriesError::OtherTicks { name, index: index + place as u64, next_offset });
            }
            at += stored.len();
        }
        Ok(())
    }

    /// Brings a cached solver, the checkpoint or a new solver up to `series`. A checkpoint may be ahead of it.
    async fn open(&self, series: &Series, cached: Option<Open>) -> Result<Open, SeriesError> {
        let (id, end) = (series.id, series.totals.tick_count);
        let near = |open: &Open| {
            open.id == id && end.checked_sub(open.tick_count()).is_some_and(|behind| behind < CHECKPOINT_EFFORT)
        };
        let mut open = match cached.filter(near) {
            Some(open) => open,
            None => Open { id, metered: Metered::new(self.restore(series).await?, &self.resources), replay_effort: 0 },
        };
        let (start, mut blocks) = (open.tick_count(), BlockCounter(0));
        catch_up(&mut open.metered, &mut self.reader.cursor(series, start..end), &mut blocks).await?;
        open.count_replay(blocks.0, end.saturating_sub(start) as usize);
        Ok(open)
    }

    /// The solver in the series' checkpoint, or a new one where that is missing or of no use.
    async fn restore(&self, series: &Series) -> Result<Solver, SeriesError> {
        let (id, end, include) = (series.id, series.totals.tick_count, Include::default());
        let bytes = if end > 0 { self.catalog.store.checkpoint(id).await?.unwrap_or_default() } else { Vec::new() };
        let state =
            self.resources.workers.run(effort::of_state(bytes.len()), move || decode_checkpoint(id, &bytes)).await;
        let state = state.filter(|state| state.suits(&self.resources.limits));
        let fresh = Solver::new(&series.rules, &include)?;
        if let Some(solver) = state.map(|state| fresh.clone().resuming(state)) {
            // Another replica may have appended since `series` was read. But a checkpoint that is ahead of the series
            // even on a second look belongs to other ticks, as after a partial restore.
            let count = solver.next_index();
            if count <= end || count <= self.catalog.get(&series.name).await?.totals.tick_count {
                return Ok(solver);
            }
        }
        Ok(fresh)
    }

    /// Stores `ticks` from `skip` on. `None` means that the series had moved on or gone.
    async fn extend(
        &self,
        mut open: Open,
        ticks: &Arc<Ticks<'static>>,
        skip: usize,
    ) -> Result<Option<(Open, Totals)>, SeriesError> {
        let (id, start, new, ticks) = (open.id, open.tick_count(), skip..ticks.len(), ticks.clone());
        let position = if ticks.positions.is_empty() { open.metered.solver().position() } else { Decimal::default() };
        let totals = open.metered.feed(&ticks, new.clone()).await?.totals();
        open.count_replay(1, new.len());
        let state_bytes = open.metered.solver().heap_bytes();
        let saves = open.replay_effort >= CHECKPOINT_EFFORT.max(state_bytes as u64);
        let effort = new.len() as u64 + if saves { effort::of_state(state_bytes) } else { 0 };
        let encode = move |solver: &mut Solver, _: &mut dyn Supervisor| {
            let contents = Contents { ticks: ticks.slice(start - skip as u64, new), opening_position: position };
            Write {
                series_id: id,
                ticks: start..totals.tick_count,
                blocks: blocks(id, start, contents),
                totals: encode_totals(id, &totals),
                checkpoint: solver.state().filter(|_| saves).map(|state| encode_checkpoint(id, state)),
            }
        };
        let write = open.metered.run(effort, encode).await;
        if !self.committer.commit(write).await? {
            return Ok(None);
        }
        self.watchers.publish(id, Ok(totals));
        if saves {
            open.replay_effort = 0;
        }
        Ok(Some((open, totals)))
    }
}

/// Cuts ticks that start at `start` into blocks.
fn blocks(series_id: i64, start: u64, mut rest: Contents<'_>) -> Vec<Block> {
    let length = rest.ticks.len();
    let block = |at: usize| {
        let (first_index, ticks) = (start + at as u64, rest.ticks.slice(start, at..length.min(at + MAX_BLOCK_TICKS)));
        let contents = Contents { ticks, opening_position: rest.opening_position };
        rest.opening_position = contents.closing_position();
        Block { first_index, bytes: encode_block(series_id, first_index, &contents) }
    };
    (0..length).step_by(MAX_BLOCK_TICKS).map(block).collect()
}

/// Prices are compared on the grid, so a retry may use another encoding.
fn first_difference(
    stored: &Ticks<'_>,
    sent: &Ticks<'_>,
    first_index: u64,
    rules: &Rules,
) -> Result<Option<usize>, Error> {
    if stored == sent {
        return Ok(None);
    }
    let quotes = |ticks| {
        let mut quotes = Vec::new();
        to_grid(ticks, first_index, rules, Backend::default(), |ticks| {
            quotes.extend(ticks.bids.iter().copied().zip(ticks.asks.iter().copied()));
            Ok(())
        })
        .map(|_| quotes)
    };
    let (old, new) = (quotes(stored)?, quotes(sent)?);
    let on_grid = |fill: &Fill| {
        (fill.quantity, fill.price.map(|price| price.to_grid(rules.grid_scale()).map(|price| price.units)), fill.fee)
    };
    let fills =
        |ticks: &Ticks<'_>, at: usize| Vec::from_iter(ticks.slice(first_index, at..at + 1).fills.iter().map(on_grid));
    let sizes = |ticks: &Ticks<'_>, at: usize| {
        ticks.sizes.each_ref().map(|column| column.get(at).map(|&size| (size >= 0.0).then(|| quantity::of_size(size))))
    };
    Ok((0..stored.len()).find(|&at| {
        sizes(stored, at) != sizes(sent, at)
            || fills(stored, at) != fills(sent, at)
            || (old[at], stored.times.get(at), stored.positions.get(at))
                != (new[at], sent.times.get(at), sent.positions.get(at))
    }))
}
