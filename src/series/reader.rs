//! Reads a range of a series' stored ticks, checking every block.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use super::{
    catalog::{Catalog, Series},
    error::SeriesError,
};
use crate::{
    driver::Source,
    model::{Decimal, Error, Field, Ticks, Trust},
    resources::{Budget, Lease},
    store::{
        Block, StoreError,
        format::{Contents, MAX_BLOCK_TICKS, decode_block, decoded_bytes},
    },
};

/// Ticks asked of the store at a time.
const PAGE_TICKS: u64 = 2 * MAX_BLOCK_TICKS as u64;
/// A page takes no more memory than this, as stored and decoded together, unless its first block does.
const PAGE_BYTES: usize = 2 << 20;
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
    /// The memory that the batches took.
    pub(super) bytes_read: u64,
    budget: &'a Arc<Budget>,
    /// For the page and for its ticks, until the caller asks for the next page.
    lease: Option<Lease>,
    takes_turns: bool,
}

impl<E: From<SeriesError>> Source<E> for Cursor<'_> {
    async fn next(&mut self) -> Result<Option<Ticks<'static>>, E> {
        Ok(self.next_batch().await?.map(|contents| Ticks { trust: Trust::Everything, ..contents.ticks }))
    }
}

impl Cursor<'_> {
    /// Says that the caller is done with the ticks that it was given.
    pub(super) fn release(&mut self) {
        self.lease.take_if(|_| self.page.is_empty());
    }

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
        self.bytes_read += batch.ticks.bytes() as u64;
        Ok(Some(batch))
    }

    /// The whole block that holds the next tick, and its first index. The caller moves `unread` on.
    pub(super) async fn next_block(&mut self) -> Result<Option<(u64, Contents<'static>)>, SeriesError> {
        self.release();
        if self.unread.is_empty() {
            return Ok(None);
        }
        if self.page.is_empty() {
            self.fetch_page().await?;
        }
        let Some(block) = self.decode_front() else { return Err(self.explain_loss().await) };
        self.drop_front();
        Ok(Some(block))
    }

    /// A page's size is known only once it has been read. If there is no room for it, it is read again when there is.
    async fn fetch_page(&mut self) -> Result<(), SeriesError> {
        let Range { start, end } = self.unread;
        let ticks = start..end.min(start + PAGE_TICKS);
        let mut turn: Option<Lease> = None;
        loop {
            let mut page = self.catalog.store.blocks(self.series.version(), ticks.clone()).await?;
            let bytes = shorten(&mut page);
            self.lease = match self.takes_turns {
                true => turn.filter(|turn| turn.bytes() >= bytes).or_else(|| self.budget.try_turn(bytes)),
                false => Some(self.budget.charge(bytes)?),
            };
            if self.lease.is_some() {
                self.page = page.into();
                return Ok(());
            }
            drop(page);
            turn = Some(self.budget.turn(bytes).await?);
        }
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
    }

    fn in_range(&self, first_index: u64, whole: Contents<'static>) -> Contents<'static> {
        let [start, end] = [self.unread.start, self.unread.end]
            .map(|index| (index - first_index).min(whole.ticks.len() as u64) as usize);
        whole.narrowed(first_index, start..end)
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

/// Cuts `page` down to [`PAGE_BYTES`], and returns the memory that it then needs.
fn shorten(page: &mut Vec<Block>) -> usize {
    let mut page_bytes = 0;
    for (count, Block { bytes, .. }) in page.iter().enumerate() {
        // A damaged block is reported when it is decoded.
        let block_bytes = size_of::<Block>() + bytes.len() + decoded_bytes(bytes).unwrap_or(0);
        if count > 0 && page_bytes + block_bytes > PAGE_BYTES {
            page.truncate(count);
            break;
        }
        page_bytes += block_bytes;
    }
    page_bytes
}

#[derive(Clone)]
pub struct Reader {
    catalog: Catalog,
    budget: Arc<Budget>,
    takes_turns: bool,
}

impl Reader {
    pub(super) fn new(catalog: Catalog, budget: Arc<Budget>) -> Self {
        Self { catalog, budget, takes_turns: false }
    }

    /// The same reader, whose cursors are for ticks that are held until a client has read them. They wait for memory,
    /// where others are refused.
    pub fn taking_turns(&self) -> Self {
        Self { takes_turns: true, ..self.clone() }
    }

    /// `range` lies within the stored ticks.
    pub fn cursor<'a>(&'a self, series: &'a Series, range: Range<u64>) -> Cursor<'a> {
        Cursor {
            catalog: &self.catalog,
            series,
            unread: range,
            page: VecDeque::new(),
            blocks_read: 0,
            bytes_read: 0,
            budget: &self.budget,
            lease: None,
            takes_turns: self.takes_turns,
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
    pub async fn tick(&self, series: &Series, index: u64) -> Result<Contents<'static>, SeriesError> {
        Ok(self.cursor(series, index..index + 1).next_batch().await?.unwrap_or_default())
    }

    /// What the caller held before a stored tick, or before the next offset.
    pub async fn position_before(&self, series: &Series, index: u64) -> Result<Decimal, SeriesError> {
        match index > series.edition.first_index {
            true => Ok(self.tick(series, index - 1).await?.closing_position()),
            false => Ok(series.edition.opening_position),
        }
    }

    /// The first index in `range` whose time is `time` or later, by bisection. `field` is the input that asks for it.
    pub async fn first_from(
        &self,
        series: &Series,
        mut range: Range<u64>,
        field: &'static str,
        time: i64,
    ) -> Result<u64, SeriesError> {
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            let (first_index, block) = self.cursor(series, middle..middle + 1).next_block().await?.unwrap_or_default();
            let times = &block.ticks.times;
            if times.is_empty() {
                return Err(Error::invalid(Field::Other(field), "this series has no times; go by its indices").into());
            }
            // Its first ticks may have been trimmed, and may be later than those that were appended since.
            let start = range.start.max(first_index);
            let times = &times[(start - first_index) as usize..times.len().min((range.end - first_index) as usize)];
            match times.partition_point(|&found| found < time) {
                0 => range.end = start,
                count if count == times.len() => range.start = start + count as u64,
                count => return Ok(start + count as u64),
            }
        }
        Ok(range.start)
    }
}
