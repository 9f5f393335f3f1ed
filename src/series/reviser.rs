//! Corrections and trims. The long part of each is done first, and the series is held only for the rest.

use std::{ops::Range, sync::Arc};

use super::{
    catalog::Series,
    error::SeriesError,
    format::Contents,
    holder::{Hold, Holder},
    open::{Opener, blocks},
    store::{Block, Write},
    watchers::{Standing, Watchers},
};
use crate::model::{Ticks, Totals};

/// A trim holds its series once it is no further behind than this.
const HELD_REPLAY_TICKS: u64 = 1 << 16;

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
        let Range { start: first_index, end: next_offset } = series.ticks();
        if !(first_index..=next_offset).contains(&offset) {
            return Err(SeriesError::Outside { name: series.name.clone(), offset, first_index, next_offset });
        }
        ticks.check_shape(offset)?;
        // For its encoded blocks.
        let _lease = self.opener.resources.budget.charge(ticks.bytes())?;
        let (mut open, length) = (self.opener.open(series, offset, None).await?, ticks.len());
        open.edition = series.edition.corrected(offset);
        let (totals, mut write) = open.extend(&Arc::new(ticks), 0..length).await?;

        let mut hold = self.holder.hold(series).await?;
        check(&hold.series)?;
        // The ticks before the offset in its block are kept.
        let (start, block) = self.block_at(series, offset).await?;
        let kept = blocks(series.id, start, block.slice(start, 0..(offset - start) as usize));
        let new: Vec<Block> = kept.into_iter().chain(std::mem::take(&mut write.blocks)).collect();
        hold.rewrite.replace_blocks(start..next_offset, new);
        hold.rewrite.set_merged_index(hold.series.merges.index.min(start));
        self.finish(hold, offset, totals, write).await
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

    async fn try_trim(&self, mut series: Series, cutoff: &Cutoff) -> Result<Series, SeriesError> {
        let Opener { catalog, reader, .. } = &self.opener;
        let first_index = match *cutoff {
            Cutoff::Index(index) => index.min(series.totals.tick_count),
            Cutoff::Time(time) => reader.first_from(&series, series.ticks(), "before_time", time).await?,
        };
        if first_index <= series.edition.first_index {
            return Ok(series);
        }
        let edition = series.edition.trimmed(first_index, reader.position_before(&series, first_index).await?);
        let mut open = self.opener.fresh(&series, edition.clone())?;
        while series.totals.tick_count - open.next_index() > HELD_REPLAY_TICKS {
            open.catch_up(reader, &series, series.totals.tick_count).await?;
            series = catalog.refresh(&series).await?;
        }
        open.catch_up(reader, &series, series.totals.tick_count).await?;

        let mut hold = self.holder.hold(&series).await?;
        let series = hold.series.clone();
        open.catch_up(reader, &series, series.totals.tick_count).await?;
        let (totals, write) = open.extend(&Arc::default(), 0..0).await?;
        hold.rewrite.remove_blocks_later(self.block_at(&series, first_index).await?.0);
        self.finish(hold, 0, totals, write).await?;
        catalog.tidy();
        Ok(Series { totals, edition, ..series })
    }

    /// The block that holds a tick, and its first index. At the next offset that is an empty one.
    async fn block_at(&self, series: &Series, index: u64) -> Result<(u64, Contents<'static>), SeriesError> {
        let mut cursor = self.opener.reader.cursor(series, index..series.totals.tick_count.min(index + 1));
        Ok(cursor.next_block().await?.unwrap_or((index, Contents::default())))
    }

    /// Commits the new revision and tells its watchers. Checkpoints after the offset `valid_to` no longer fit, and go.
    async fn finish(
        &self,
        mut hold: Hold<'_>,
        valid_to: u64,
        totals: Totals,
        write: Write,
    ) -> Result<Standing, SeriesError> {
        let standing = Standing { revision: write.version.revision, totals };
        hold.rewrite.revise(standing.revision, totals.tick_count, write.totals);
        hold.rewrite.replace_checkpoints(valid_to, totals.tick_count, write.checkpoint);
        hold.commit().await?;
        self.watchers.publish(write.version.series_id, Ok(standing));
        Ok(standing)
    }
}
