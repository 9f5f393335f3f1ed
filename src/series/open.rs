//! A series' solver in memory: brought up to date from a checkpoint and the blocks after it, and saved again.

use std::{ops::Range, sync::Arc};

use super::{
    catalog::{Catalog, Series},
    error::SeriesError,
    reader::Reader,
};
use crate::{
    driver::{Host, Solver, State, catch_up},
    model::{Error, Include, Rules, Ticks, Totals},
    resources::{Metered, Origin, Resources, effort},
    store::{
        Block, Checkpoint, Version, Write,
        format::{
            Contents, Edition, MAX_BLOCK_FILLS, MAX_BLOCK_TICKS, decode_checkpoint, encode_block, encode_checkpoint,
            encode_totals,
        },
    },
};

/// A checkpoint is written once a replay would take this effort, or more for a larger state.
const CHECKPOINT_EFFORT: u64 = 1 << 16;
/// Reading a block costs about as much as solving this many ticks.
const BLOCK_EFFORT: u64 = 256;
/// Where ticks have many fills, a replay takes one unit for this many bytes of them.
const BYTES_A_UNIT: u64 = 64;
/// A small checkpoint is kept for each stretch of this many ticks, so that corrections and followers can start near
/// any tick. Of larger ones only the latest is kept.
const SLOT_TICKS: u64 = 1 << 18;
const SMALL_CHECKPOINT_BYTES: usize = 16 << 10;
/// Larger checkpoints all share this slot, so only the latest is kept.
const LARGE_SLOT: i64 = -1;

/// Whether a series' checkpoints know the trade that is open. Under other rules that would slow every append.
pub fn keeps_open_trade(rules: &Rules) -> bool {
    let terms = rules.terms();
    terms.max_trades.is_none() && terms.session.is_none() && terms.order_limit().is_none() && !rules.have_a_wait()
}

/// Cuts ticks that start at `start` into blocks.
pub fn blocks(series_id: i64, start: u64, mut rest: Contents<'_>) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut at = 0;
    while at < rest.ticks.len() {
        let mut ticks = rest.ticks.slice(start, at..rest.ticks.len().min(at + MAX_BLOCK_TICKS));
        if let Some(one_too_many) = ticks.fills.get(MAX_BLOCK_FILLS) {
            ticks = rest.ticks.slice(start, at..((one_too_many.index - start) as usize).max(at + 1));
        }
        let first_index = start + at as u64;
        at += ticks.len();
        let contents = Contents { ticks, opening_position: rest.opening_position };
        rest.opening_position = contents.closing_position();
        blocks.push(Block { first_index, bytes: encode_block(series_id, first_index, &contents) });
    }
    blocks
}

fn checkpoint(series_id: i64, solver: &Solver) -> Option<Checkpoint> {
    let bytes = encode_checkpoint(series_id, solver.state()?);
    let next_index = solver.next_index();
    let slot = if bytes.len() > SMALL_CHECKPOINT_BYTES { LARGE_SLOT } else { (next_index / SLOT_TICKS) as i64 };
    Some(Checkpoint { slot, next_index, bytes })
}

/// A series' solver, as of some offset.
pub struct Open {
    series_id: i64,
    pub edition: Edition,
    metered: Metered,
    /// The effort of replaying from the last checkpoint.
    pub(super) replay_effort: u64,
}

impl Open {
    pub fn version(&self) -> Version {
        Version { series_id: self.series_id, revision: self.edition.revision }
    }

    pub(super) fn solver(&self) -> &Solver {
        self.metered.solver()
    }

    pub fn next_index(&self) -> u64 {
        self.solver().next_index()
    }

    fn count_replay(&mut self, block_count: u64, bytes: u64, tick_count: usize) {
        let solving = effort::of_replay(self.solver(), tick_count);
        self.replay_effort += BLOCK_EFFORT * block_count + solving.max(bytes / BYTES_A_UNIT);
    }

    /// Solves the stored ticks up to `end`.
    pub async fn catch_up(&mut self, reader: &Reader, series: &Series, end: u64) -> Result<(), SeriesError> {
        let start = self.next_index();
        let mut cursor = reader.cursor(series, start..end);
        catch_up::<SeriesError>(&mut self.metered, &mut cursor, &mut Totals::default()).await?;
        self.count_replay(cursor.blocks_read, cursor.bytes_read, (end - start) as usize);
        Ok(())
    }

    /// [`Self::catch_up`] that also makes the small checkpoints that appending those ticks would have left.
    pub async fn catch_up_saving(
        &mut self,
        reader: &Reader,
        series: &Series,
        checkpoints: &mut Vec<Checkpoint>,
    ) -> Result<(), SeriesError> {
        while let slot_start = (self.next_index() + 1).next_multiple_of(SLOT_TICKS)
            && slot_start < series.totals.tick_count
        {
            self.catch_up(reader, series, slot_start).await?;
            if self.solver().heap_bytes() <= SMALL_CHECKPOINT_BYTES {
                checkpoints.extend(self.save().await);
            }
        }
        self.catch_up(reader, series, series.totals.tick_count).await
    }

    /// A checkpoint as of now.
    pub async fn save(&mut self) -> Option<Checkpoint> {
        self.replay_effort = 0;
        let series_id = self.series_id;
        let effort = effort::of_state(self.solver().heap_bytes());
        self.metered.inspect(effort, move |solver| checkpoint(series_id, solver)).await
    }

    /// Solves `part` of a batch, which may be empty, and returns the series' totals. If those ticks are not then
    /// stored, this must be dropped.
    pub async fn solve(&mut self, ticks: &Arc<Ticks<'static>>, part: Range<usize>) -> Result<Totals, Error> {
        Ok(self.edition.stated(self.metered.feed(ticks, part).await?.totals()))
    }

    /// [`Self::solve`] that also returns what to store.
    pub async fn extend(&mut self, ticks: &Arc<Ticks<'static>>, part: Range<usize>) -> Result<(Totals, Write), Error> {
        let version = self.version();
        let start = self.next_index();
        let opening_position = self.solver().position();
        let totals = self.solve(ticks, part.clone()).await?;
        self.count_replay(1, ticks.bytes() as u64, part.len());
        let is_due = self.replay_effort >= CHECKPOINT_EFFORT.max(self.solver().heap_bytes() as u64);
        let checkpoint = if is_due { self.save().await } else { None };
        let effort = part.len() as u64 + effort::of_events(ticks.fills.len());
        let ticks = ticks.clone();
        let encode = move |_: &Solver| {
            let contents = Contents { ticks: ticks.slice(start - part.start as u64, part), opening_position };
            blocks(version.series_id, start, contents)
        };
        let write = Write {
            version,
            ticks: start..totals.tick_count,
            blocks: self.metered.inspect(effort, encode).await,
            totals: encode_totals(version.series_id, &totals, &self.edition),
            checkpoint,
        };
        Ok((totals, write))
    }
}

#[derive(Clone)]
pub struct Opener {
    pub catalog: Catalog,
    pub reader: Reader,
    pub resources: Arc<Resources>,
}

impl Opener {
    /// Before the first tick of `edition`.
    pub fn fresh(&self, series: &Series, edition: Edition) -> Result<Open, Error> {
        let solver = Self::solver(&series.rules)?.starting_at(edition.first_index, edition.opening_position);
        Ok(self.with_solver(series.id, edition, solver))
    }

    /// As of a state that was saved under `rules`.
    pub(super) fn resume(&self, series_id: i64, rules: &Rules, edition: Edition, state: State) -> Result<Open, Error> {
        Ok(self.with_solver(series_id, edition, Self::solver(rules)?.resuming(state)))
    }

    fn with_solver(&self, series_id: i64, edition: Edition, solver: Solver) -> Open {
        let metered = Metered::new(solver, Origin::Store, &self.resources);
        Open { series_id, edition, metered, replay_effort: 0 }
    }

    /// As of the offset `end`, from `cached` if that is near, or else from a checkpoint.
    pub async fn open(&self, series: &Series, end: u64, cached: Option<Open>) -> Result<Open, SeriesError> {
        let is_near = |open: &Open| {
            open.version() == series.version()
                && end.checked_sub(open.next_index()).is_some_and(|behind| behind < CHECKPOINT_EFFORT)
        };
        let mut open = match cached.filter(is_near) {
            Some(open) => open,
            None => match self.checkpoint(series, end).await? {
                Some(state) => self.resume(series.id, &series.rules, series.edition.clone(), state)?,
                None => self.fresh(series, series.edition.clone())?,
            },
        };
        open.catch_up(&self.reader, series, end).await?;
        Ok(open)
    }

    /// The latest state that was saved at or before the offset `limit`, unless that is of no use.
    pub async fn checkpoint(&self, series: &Series, limit: u64) -> Result<Option<State>, SeriesError> {
        if limit <= series.edition.first_index {
            return Ok(None);
        }
        let (id, bytes) =
            (series.id, self.catalog.store.checkpoint(series.version(), limit).await?.unwrap_or_default());
        let _lease = self.resources.budget.charge(bytes.len())?;
        let state =
            self.resources.workers.run(effort::of_state(bytes.len()), move || decode_checkpoint(id, &bytes)).await;
        Ok(state.filter(|state| state.suits(&self.resources.limits)))
    }

    fn solver(rules: &Rules) -> Result<Solver, Error> {
        match keeps_open_trade(rules) {
            true => Ok(Solver::new(rules, &Include::default().with_trades())?.telling_trades(false)),
            false => Solver::new(rules, &Include::default()),
        }
    }
}
