//! Reads a range of a series' stored ticks, checking every block.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use super::{
    catalog::{Catalog, Series},
    error::{SeriesError, StoreError},
    format::{Contents, MAX_BLOCK_TICKS, decode_block},
    store::Block,
};
use crate::{
    driver::Source,
    model::{Decimal, Error, Field, Ticks},
    resources::{Budget, Lease},
};

/// Ticks asked of the store at a time.
const PAGE_TICKS: u64 = 2 * MAX_BLOCK_TICKS as u64;
/// Smaller blocks are handed on together.
const SMALL_BATCH_TICKS: usize = 1024;

/// Bounds on the ticks to read. Starts are inclusive and ends exclusive.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection {
    pub start_index: Option<u64>,
    pub end_index: Option<u64>,
    pub start_time: Option<i64>,
    pub end_time: Option<i64>,
}

pub struct Cursor<'a> {
    catalog: &'a Catalog,
    series: &'a Series,
    pub(super) unread: Range<u64>,
    page: VecDeque<Block>,
    pub(super) blocks_read: u64,
    lease: Lease,
}

impl<E: From<SeriesError>> Source<E> for Cursor<'_> {
    async fn next(&mut self) -> Result<Option<Ticks<'static>>, E> {
        Ok(self.next_batch().await?.map(|contents| contents.ticks))
    }
}

impl Cursor<'_> {
    /// The index of the next tick.
    pub fn index(&self) -> u64 {
        self.unread.start
    }

    /// The next ticks that are in range. Dropping the future loses none.
    pub async fn next_batch(&mut self) -> Result<Option<Contents<'static>>, SeriesError> {
        let Some((first_index, whole)) = self.next_block().await? else { return Ok(None) };
        let mut batch = self.in_range(first_index, whole);
        self.unread.start += batch.ticks.len() as u64;
        while batch.ticks.len() < SMALL_BATCH_TICKS
            && let Some((first_index, whole)) = self.decode_front()
            && let later = self.in_range(first_index, whole)
            && batch.join(&later)
        {
            self.unread.start += later.ticks.len() as u64;
            self.drop_front();
        }
        Ok(Some(batch))
    }

    /// The whole block that holds the next tick, and its first index. The caller moves `unread` on.
    pub(super) async fn next_block(&mut self) -> Result<Option<(u64, Contents<'static>)>, SeriesError> {
        let Range { start, end } = self.unread;
        if start >= end {
            return Ok(None);
        }
        if self.page.is_empty() {
            self.page =
                self.catalog.store.blocks(self.series.version(), start..end.min(start + PAGE_TICKS)).await?.into();
            self.lease.resize(self.page.iter().map(|block| size_of::<Block>() + block.bytes.len()).sum())?;
        }
        let Some(block) = self.decode_front() else { return Err(self.explain_loss().await) };
        self.drop_front();
        Ok(Some(block))
    }

    /// Whether the next block has already been fetched.
    pub(super) fn has_page(&self) -> bool {
        !self.page.is_empty()
    }

    fn decode_front(&self) -> Option<(u64, Contents<'static>)> {
        let Block { first_index, bytes } = self.page.front()?;
        let contents = decode_block(self.series.id, *first_index, bytes)?;
        (*first_index..first_index + contents.ticks.len() as u64)
            .contains(&self.index())
            .then_some((*first_index, contents))
    }

    fn drop_front(&mut self) {
        self.page.pop_front();
        self.blocks_read += 1;
        if self.page.is_empty() {
            let _ = self.lease.resize(0);
        }
    }

    fn in_range(&self, first_index: u64, whole: Contents<'static>) -> Contents<'static> {
        let [start, end] = [self.unread.start, self.unread.end]
            .map(|index| (index - first_index).min(whole.ticks.len() as u64) as usize);
        if end - start == whole.ticks.len() {
            return whole;
        }
        let Contents { ticks, opening_position } = whole.slice(first_index, start..end);
        Contents { ticks: ticks.copied(), opening_position }
    }

    /// Blocks are also missing when the series was deleted, corrected or trimmed while it was being read.
    async fn explain_loss(&self) -> SeriesError {
        self.catalog.refresh(self.series).await.err().unwrap_or_else(|| {
            let (index, name) = (self.index(), &self.series.name);
            StoreError::Damaged(format!(
                "the block with tick {index} of series {name:?} is missing or fails its checksum"
            ))
            .into()
        })
    }
}

#[derive(Clone)]
pub struct Reader {
    catalog: Catalog,
    budget: Arc<Budget>,
}

impl Reader {
    pub(super) fn new(catalog: Catalog, budget: Arc<Budget>) -> Self {
        Self { catalog, budget }
    }

    /// `range` lies within the stored ticks.
    pub fn cursor<'a>(&'a self, series: &'a Series, range: Range<u64>) -> Cursor<'a> {
        Cursor {
            catalog: &self.catalog,
            series,
            unread: range,
            page: VecDeque::new(),
            blocks_read: 0,
            lease: self.budget.lease(),
        }
    }

    /// The stored ticks that lie within `selection`.
    pub async fn select(&self, series: &Series, selection: Selection) -> Result<Range<u64>, SeriesError> {
        if selection.start_index.zip(selection.end_index).is_some_and(|(start, end)| start > end) {
            return Err(Error::invalid(Field::Other("end_index"), "is before start_index; swap them").into());
        }
        if selection.start_time.zip(selection.end_time).is_some_and(|(start, end)| start > end) {
            return Err(Error::invalid(Field::Other("end_time"), "is before start_time; swap them").into());
        }
        let Range { start: first, end } = series.ticks();
        let mut range = selection.start_index.unwrap_or(first).clamp(first, end)
            ..selection.end_index.unwrap_or(end).clamp(first, end);
        if let Some(time) = selection.start_time {
            range.start = self.first_from(series, range.clone(), "start_time", time).await?;
        }
        if let Some(time) = selection.end_time {
            range.end = self.first_from(series, range.clone(), "end_time", time).await?;
        }
        Ok(range)
    }

    /// One stored tick.
    pub(super) async fn tick(&self, series: &Series, index: u64) -> Result<Contents<'static>, SeriesError> {
        Ok(self.cursor(series, index..index + 1).next_batch().await?.unwrap_or_default())
    }

    /// What the caller's fills held before a stored tick, or before the next offset.
    pub async fn position_before(&self, series: &Series, index: u64) -> Result<Decimal, SeriesError> {
        match index > series.edition.first_index {
            true => Ok(self.tick(series, index - 1).await?.closing_position()),
            false => Ok(series.edition.opening_position),
        }
    }

    /// The first index in `range` whose time is `time` or later, by bisection. `field` is the input that asks for it.
    pub(super) async fn first_from(
        &self,
        series: &Series,
        mut range: Range<u64>,
        field: &'static str,
        time: i64,
    ) -> Result<u64, SeriesError> {
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            match self.tick(series, middle).await?.ticks.times.first() {
                None => {
                    return Err(
                        Error::invalid(Field::Other(field), "this series has no times; go by its indices").into()
                    );
                }
                Some(&found) if found < time => range.start = middle + 1,
                Some(_) => range.end = middle,
            }
        }
        Ok(range.start)
    }
}
