//! A series' solver in memory: brought up to date from a checkpoint and the blocks after it, and saved again.

use std::{ops::Range, sync::Arc};

use super::{
    catalog::{Catalog, Series},
    error::SeriesError,
    format::{Contents, Edition, MAX_BLOCK_TICKS, decode_checkpoint, encode_block, encode_checkpoint, encode_totals},
    reader::Reader,
    store::{Block, Checkpoint, Version, Write},
};
use crate::{
    driver::{Host, Solver, State, catch_up},
    engine::Supervisor,
    model::{Error, Include, Rules, Ticks, Totals},
    resources::{Metered, Resources, effort},
};

/// A checkpoint is written once a replay would take this effort, or more for a larger state.
const CHECKPOINT_EFFORT: u64 = 1 << 16;
/// Reading a block costs about as much as solving this many ticks.
const BLOCK_EFFORT: u64 = 256;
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
    let length = rest.ticks.len();
    let block = |at: usize| {
        let (first_index, ticks) = (start + at as u64, rest.ticks.slice(start, at..length.min(at + MAX_BLOCK_TICKS)));
        let contents = Contents { ticks, opening_position: rest.opening_position };
        rest.opening_position = contents.closing_position();
        Block { first_index, bytes: encode_block(series_id, first_index, &contents) }
    };
    (0..length).step_by(MAX_BLOCK_TICKS).map(block).collect()
}

/// A series' solver, as of some offset.
pub struct Open {
    series_id: i64,
    pub edition: Edition,
    metered: Metered,
    /// The effort of replaying from the last checkpoint.
    replay_effort: u64,
}

impl Open {
    pub fn version(&self) -> Version {
        Version { series_id: self.series_id, revision: self.edition.revision }
    }

    pub fn next_index(&self) -> u64 {
        self.metered.solver().next_index()
    }

    fn count_replay(&mut self, block_count: u64, tick_count: usize) {
        self.replay_effort += BLOCK_EFFORT * block_count + effort::of_replay(self.metered.solver(), tick_count);
    }

    /// Solves the stored ticks up to `end`.
    pub async fn catch_up(&mut self, reader: &Reader, series: &Series, end: u64) -> Result<(), SeriesError> {
        let (start, mut cursor) = (self.next_index(), reader.cursor(series, self.next_index()..end));
        catch_up::<SeriesError>(&mut self.metered, &mut cursor, &mut Totals::default()).await?;
        self.count_replay(cursor.blocks_read, (end - start) as usize);
        Ok(())
    }

    /// Solves `part` of a batch, which may be empty. Returns the series' totals and what to store for them. If that is
    /// not then stored, this must be dropped.
    pub async fn extend(&mut self, ticks: &Arc<Ticks<'static>>, part: Range<usize>) -> Result<(Totals, Write), Error> {
        let (version, start, opening_position) = (self.version(), self.next_index(), self.metered.solver().position());
        let totals = self.edition.stated(self.metered.feed(ticks, part.clone()).await?.totals());
        self.count_replay(1, part.len());
        let state_bytes = self.metered.solver().heap_bytes();
        let saves = self.replay_effort >= CHECKPOINT_EFFORT.max(state_bytes as u64);
        self.replay_effort = if saves { 0 } else { self.replay_effort };
        let effort = part.len() as u64 + if saves { effort::of_state(state_bytes) } else { 0 };
        let (ticks, record) = (ticks.clone(), encode_totals(version.series_id, &totals, &self.edition));
        let encode = move |solver: &mut Solver, _: &mut dyn Supervisor| {
            let contents = Contents { ticks: ticks.slice(start - part.start as u64, part), opening_position };
            let checkpoint = solver.state().filter(|_| saves).map(|state| {
                let bytes = encode_checkpoint(version.series_id, state);
                Checkpoint {
                    slot: if bytes.len() > SMALL_CHECKPOINT_BYTES {
                        LARGE_SLOT
                    } else {
                        (totals.tick_count / SLOT_TICKS) as i64
                    },
                    bytes,
                }
            });
            Write {
                version,
                ticks: start..totals.tick_count,
                blocks: blocks(version.series_id, start, contents),
                totals: record,
                checkpoint,
            }
        };
        Ok((totals, self.metered.run(effort, encode).await))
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
        Ok(Open { series_id: series.id, edition, metered: Metered::new(solver, &self.resources), replay_effort: 0 })
    }

    /// As of the offset `end`, from `cached` if that is near, or else from a checkpoint.
    pub async fn open(&self, series: &Series, end: u64, cached: Option<Open>) -> Result<Open, SeriesError> {
        let is_near = |open: &Open| {
            open.version() == series.version()
                && end.checked_sub(open.next_index()).is_some_and(|behind| behind < CHECKPOINT_EFFORT)
        };
        let mut open = match cached.filter(is_near) {
            Some(open) => open,
            None => {
                let mut open = self.fresh(series, series.edition.clone())?;
                if let Some(state) = self.checkpoint(series, end).await? {
                    open.metered = Metered::new(Self::solver(&series.rules)?.resuming(state), &self.resources);
                }
                open
            }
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
