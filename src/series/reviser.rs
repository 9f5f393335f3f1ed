//! Corrections and trims. The long part of each is done first, and the series is held only for the rest.

use std::{ops::Range, sync::Arc};

use super::{
    amendment::Amendment,
    catalog::Series,
    committer::Committer,
    error::SeriesError,
    holder::{Hold, Holder},
    open::{Open, Opener, blocks},
    watchers::{Standing, Watchers},
};
use crate::{
    model::Ticks,
    store::{
        Block, Checkpoint,
        format::{Contents, encode_block, encode_totals},
    },
};

/// A series is held once its solver is no further behind the feed than this.
const HELD_REPLAY_TICKS: u64 = 1 << 12;
/// A feed can be as fast as the replay. It then has to wait after this many rounds of catching up.
const MAX_CATCH_UP_ROUNDS: usize = 8;

/// Drops the ticks from `offset` on and appends others, if the series is as its caller saw it.
pub struct Correction {
    pub offset: u64,
    pub ticks: Ticks<'static>,
    pub expected_tick_count: u64,
    pub revision: u64,
}

pub enum Cutoff {
    Index(u64),
    Time(i64),
}

pub struct Reviser {
    pub(super) opener: Opener,
    pub(super) holder: Arc<Holder>,
    pub(super) watchers: Arc<Watchers>,
    pub(super) committer: Committer,
}

impl Reviser {
    pub async fn replace(&self, series: &Series, correction: Correction) -> Result<Standing, SeriesError> {
        let Correction { offset, ticks, expected_tick_count, revision } = correction;
        let check = |series: &Series| match (series.edition.revision, series.totals.tick_count)
            == (revision, expected_tick_count)
        {
            true => Ok(()),
            false => Err(series.changed_since(revision)),
        };
        check(series)?;
        let next_offset = series.totals.tick_count;
        if !(series.edition.first_index..=next_offset).contains(&offset) {
            return Err(series.lacks(offset));
        }
        ticks.check_shape(offset)?;
        // For its encoded blocks.
        let _lease = self.opener.resources.budget.charge(ticks.bytes())?;
        let mut open = self.opener.open(series, offset, None).await?;
        open.edition = series.edition.corrected(offset);
        let length = ticks.len();
        let (_, write) = open.extend(&Arc::new(ticks), 0..length).await?;

        let mut hold = self.holder.hold(series).await?;
        check(&hold.series)?;
        // The ticks before the offset in its block are kept.
        let (start, block) = self.block_at(series, offset).await?;
        let kept = blocks(series.id, start, block.slice(start, 0..(offset - start) as usize));
        hold.rewrite.replace_blocks(start..next_offset, kept.into_iter().chain(write.blocks));
        hold.rewrite.set_merged_index(hold.series.merges.index.min(start));
        hold.rewrite.replace_checkpoints(offset, write.checkpoint);
        self.finish(hold, open).await
    }

    pub async fn amend(&self, name: &str, amendment: Amendment) -> Result<Standing, SeriesError> {
        let Opener { catalog, reader, resources } = &self.opener;
        let mut lease = resources.budget.charge(amendment.ticks.bytes())?;
        let series = catalog.get(name).await?;
        let range = amendment.range(&series)?;
        if range.is_empty() {
            self.committer.confirm(series.id).await?;
            return Ok((&series).into());
        }
        let ticks = Arc::new(amendment.completed(reader, &series, &mut lease).await?);
        let mut open = self.opener.open(&series, range.start, None).await?;
        open.edition = series.edition.corrected(range.start);
        let (_, write) = open.extend(&ticks, 0..ticks.len()).await?;

        let (mut hold, checkpoints) = self.catch_up_and_hold(&mut open, series).await?;
        let (replaced, new_blocks) = self.fit_in(&hold.series, range.clone(), write.blocks).await?;
        hold.rewrite.replace_blocks(replaced, new_blocks);
        hold.rewrite.replace_checkpoints(range.start, checkpoints);
        self.finish(hold, open).await
    }

    /// Returns the series as it then stands.
    pub async fn trim(&self, name: &str, cutoff: Cutoff) -> Result<Series, SeriesError> {
        loop {
            match self.try_trim(self.opener.catalog.get(name).await?, &cutoff).await {
                Err(SeriesError::Changed { .. }) => {}
                result => return result,
            }
        }
    }

    async fn try_trim(&self, series: Series, cutoff: &Cutoff) -> Result<Series, SeriesError> {
        let Opener { catalog, reader, .. } = &self.opener;
        let first_index = match *cutoff {
            Cutoff::Index(index) => index.min(series.totals.tick_count),
            Cutoff::Time(time) => reader.first_from(&series, series.ticks(), "before_time", time).await?,
        };
        if first_index <= series.edition.first_index {
            self.committer.confirm(series.id).await?;
            return Ok(series);
        }
        let last = reader.tick(&series, first_index - 1).await?;
        let position = last.closing_position();
        let market = Contents { ticks: last.ticks.without_own_trading(), ..Contents::default() };
        let edition = series.edition.trimmed(first_index, position, encode_block(series.id, first_index - 1, &market));
        let mut open = self.opener.fresh(&series, edition.clone())?;

        let (mut hold, checkpoints) = self.catch_up_and_hold(&mut open, series).await?;
        let series = hold.series.clone();
        hold.rewrite.remove_blocks_later(self.block_at(&series, first_index).await?.0);
        hold.rewrite.replace_checkpoints(0, checkpoints);
        let Standing { totals, .. } = self.finish(hold, open).await?;
        catalog.tidy();
        Ok(Series { totals, edition, ..series })
    }

    /// Solves all later ticks while appends go on, and holds the series only for the last few. The checkpoints let the
    /// feed go on without solving them again.
    async fn catch_up_and_hold(
        &self,
        open: &mut Open,
        mut series: Series,
    ) -> Result<(Hold<'_>, Vec<Checkpoint>), SeriesError> {
        let Opener { catalog, reader, .. } = &self.opener;
        let mut checkpoints = Vec::new();
        for _ in 0..MAX_CATCH_UP_ROUNDS {
            open.catch_up_saving(reader, &series, &mut checkpoints).await?;
            series = catalog.refresh(&series).await?;
            if series.totals.tick_count - open.next_index() <= HELD_REPLAY_TICKS {
                break;
            }
        }
        checkpoints.extend(open.save().await);
        let hold = self.holder.hold(&series).await?;
        open.catch_up(reader, &hold.series, hold.series.totals.tick_count).await?;
        Ok((hold, checkpoints))
    }

    /// Adds to the `new` blocks of `ticks` what stays of the two stored blocks at their ends. Also returns the ticks
    /// in which the stored blocks start that these replace.
    async fn fit_in(
        &self,
        series: &Series,
        ticks: Range<u64>,
        new: Vec<Block>,
    ) -> Result<(Range<u64>, Vec<Block>), SeriesError> {
        let (start, first) = self.block_at(series, ticks.start).await?;
        let mut all = blocks(series.id, start, first.narrowed(start, 0..(ticks.start - start) as usize));
        all.extend(new);
        let (last_start, last) = self.block_at(series, ticks.end - 1).await?;
        let later = (ticks.end - last_start) as usize..last.ticks.len();
        all.extend(blocks(series.id, ticks.end, last.slice(last_start, later)));
        Ok((start..ticks.end, all))
    }

    /// The block that holds a tick, and its first index. At the next offset that is an empty one.
    async fn block_at(&self, series: &Series, index: u64) -> Result<(u64, Contents<'static>), SeriesError> {
        let mut cursor = self.opener.reader.cursor(series, index..series.totals.tick_count.min(index + 1));
        Ok(cursor.next_block().await?.unwrap_or((index, Contents::default())))
    }

    /// Commits the revision that `open` has solved, and tells the series' watchers.
    async fn finish(&self, mut hold: Hold<'_>, mut open: Open) -> Result<Standing, SeriesError> {
        let series_id = hold.series.id;
        let totals = open.solve(&Arc::default(), 0..0).await?;
        let standing = Standing { revision: open.edition.revision, totals };
        hold.rewrite.revise(standing.revision, totals.tick_count, encode_totals(series_id, &totals, &open.edition));
        hold.commit().await?;
        self.watchers.publish(series_id, Ok(standing));
        Ok(standing)
    }
}
