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
    model::{Error, Field, Fill, Ticks},
    resources::{Budget, Lease},
};

/// Ticks asked of the store at a time.
const PAGE_TICKS: u64 = 2 * MAX_BLOCK_TICKS as u64;

/// Bounds on the ticks to read. Starts are inclusive and ends exclusive.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    pub start_index: Option<u64>,
    pub end_index: Option<u64>,
    pub start_time: Option<i64>,
    pub end_time: Option<i64>,
}

pub struct Cursor<'a> {
    catalog: &'a Catalog,
    series: &'a Series,
    unread: Range<u64>,
    page: VecDeque<Block>,
    /// Whether the next tick is the first that a solver sees.
    begins_series: bool,
    lease: Lease,
}

impl<E: From<SeriesError>> Source<E> for Cursor<'_> {
    async fn next(&mut self) -> Result<Option<Ticks<'static>>, E> {
        let index = self.index();
        let Some(Contents { mut ticks, opening_position }) = self.next_block().await? else { return Ok(None) };
        // A position that is carried in counts as opened at the first tick.
        if std::mem::take(&mut self.begins_series) && !opening_position.is_zero() {
            ticks.fills.to_mut().insert(0, Fill::new(index, opening_position));
        }
        Ok(Some(ticks))
    }
}

impl Cursor<'_> {
    /// The index of the next tick.
    pub fn index(&self) -> u64 {
        self.unread.start
    }

    /// The next block's ticks that are in range.
    pub(super) async fn next_block(&mut self) -> Result<Option<Contents<'static>>, SeriesError> {
        let Range { start, end } = self.unread;
        if start >= end {
            return Ok(None);
        }
        if self.page.is_empty() {
            self.page = self.catalog.store.blocks(self.series.id, start..end.min(start + PAGE_TICKS)).await?.into();
            self.lease.resize(self.page.iter().map(|block| size_of::<Block>() + block.bytes.len()).sum())?;
        }
        let decoded = self.page.pop_front().and_then(|block| {
            let contents = decode_block(self.series.id, block.first_index, &block.bytes)?;
            let length = contents.ticks.len();
            let skip = start.checked_sub(block.first_index).filter(|&skip| skip < length as u64)?;
            let wanted = skip as usize..(end - block.first_index).min(length as u64) as usize;
            if wanted.len() == length {
                return Some(contents);
            }
            let Contents { ticks, opening_position } = contents.slice(block.first_index, wanted);
            Some(Contents { ticks: ticks.copied(), opening_position })
        });
        let Some(contents) = decoded else { return Err(self.explain_loss().await) };
        self.unread.start += contents.ticks.len() as u64;
        Ok(Some(contents))
    }

    /// Blocks are also missing when the series was deleted while it was being read.
    async fn explain_loss(&self) -> SeriesError {
        let Series { id, name, .. } = self.series;
        match self.catalog.get(name).await {
            Ok(now) if now.id == *id => {
                let what =
                    format!("the block with tick {} of series {name:?} is missing or fails its checksum", self.index());
                StoreError::Damaged(what).into()
            }
            Ok(_) => SeriesError::NotFound(name.clone()),
            Err(error) => error,
        }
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
    pub(super) fn cursor<'a>(&'a self, series: &'a Series, range: Range<u64>) -> Cursor<'a> {
        Cursor {
            catalog: &self.catalog,
            series,
            unread: range,
            page: VecDeque::new(),
            begins_series: false,
            lease: self.budget.lease(),
        }
    }

    /// The ticks of `series` that lie within `selection`.
    pub async fn select<'a>(&'a self, series: &'a Series, selection: Selection) -> Result<Cursor<'a>, SeriesError> {
        if selection.start_index.zip(selection.end_index).is_some_and(|(start, end)| start > end) {
            return Err(Error::invalid(Field::Other("end_index"), "is before start_index; swap them").into());
        }
        if selection.start_time.zip(selection.end_time).is_some_and(|(start, end)| start > end) {
            return Err(Error::invalid(Field::Other("end_time"), "is before start_time; swap them").into());
        }
        let count = series.totals.tick_count;
        let mut range = selection.start_index.unwrap_or(0).min(count)..selection.end_index.unwrap_or(count).min(count);
        if let Some(time) = selection.start_time {
            range.start = self.first_from(series, range.clone(), "start_time", time).await?;
        }
        if let Some(time) = selection.end_time {
            range.end = self.first_from(series, range.clone(), "end_time", time).await?;
        }
        Ok(Cursor { begins_series: true, ..self.cursor(series, range) })
    }

    /// The first index in `range` whose time is `time` or later, by bisection.
    async fn first_from(
        &self,
        series: &Series,
        mut range: Range<u64>,
        field: &'static str,
        time: i64,
    ) -> Result<u64, SeriesError> {
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            let tick = self.cursor(series, middle..middle + 1).next_block().await?.unwrap_or_default().ticks;
            match tick.times.first() {
                None => {
                    return Err(Error::invalid(
                        Field::Other(field),
                        "this series has no times; use start_index and end_index",
                    )
                    .into());
                }
                Some(&found) if found < time => range.start = middle + 1,
                Some(_) => range.end = middle,
            }
        }
        Ok(range.start)
    }
}
