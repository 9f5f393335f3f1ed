//! Merges small blocks in the background. A block for each tick takes many times the space, and is slow to solve.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use super::{
    catalog::Series,
    error::SeriesError,
    holder::Holder,
    names::Names,
    open::{Opener, blocks},
};
use crate::store::format::Contents;

/// Blocks are merged until they have this many ticks. Smaller ones would leave SQLite's pages half empty.
const FULL_TICKS: usize = 1 << 13;
/// A merge must save this many blocks to be worth its commit.
const WORTHWHILE_BLOCKS: u64 = 8;
/// A series that is being fed is merged after this many small appends. A quieter one is merged when it pauses.
const BUSY_BLOCKS: u64 = 256;
const PAUSE: Duration = Duration::from_secs(2);
/// A series with too few small appends to be due is looked at after this long all the same.
const LONGEST_WAIT: Duration = Duration::from_mins(10);
/// After each merge the store is left to appends for this many times as long.
const REST_FACTOR: u32 = 15;

struct Pending {
    small_appends: u64,
    first: Instant,
    latest: Instant,
}

impl Pending {
    fn is_due(&self, now: Instant) -> bool {
        let has_paused = self.small_appends > WORTHWHILE_BLOCKS && now - self.latest >= PAUSE;
        self.small_appends >= BUSY_BLOCKS || has_paused || now - self.first >= LONGEST_WAIT
    }
}

/// Consecutive blocks that are to become one.
struct Group {
    ticks: Range<u64>,
    contents: Contents<'static>,
    block_count: u64,
}

pub struct Compactor {
    opener: Opener,
    holder: Arc<Holder>,
    pending: Mutex<HashMap<Arc<str>, Pending>>,
}

impl Compactor {
    pub fn new(opener: Opener, holder: Arc<Holder>) -> Self {
        Self { opener, holder, pending: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Arc<str>, Pending>> {
        self.pending.lock().expect("nothing panics under this lock")
    }

    pub fn note_append(&self, name: &Arc<str>, tick_count: usize) {
        if tick_count < FULL_TICKS {
            let (now, mut pending) = (Instant::now(), self.lock());
            let series = pending.entry(name.clone()).or_insert(Pending { small_appends: 0, first: now, latest: now });
            (series.small_appends, series.latest) = (series.small_appends + 1, now);
        }
    }

    pub async fn merge_what_is_due(&self) {
        let now = Instant::now();
        let due = Vec::from_iter(self.lock().extract_if(|_, series| series.is_due(now)).map(|(name, _)| name));
        for name in due {
            self.merge(&name).await;
        }
    }

    /// Looks at every series once, for what an earlier process left.
    pub async fn merge_all(&self) {
        let mut after = String::new();
        while let Ok(page) = self.opener.catalog.list(&Names::all().after(&after), 1000).await
            && let Some(last) = page.last()
        {
            after = last.name.clone();
            for series in
                page.iter().filter(|series| Self::unmerged(series).start + WORTHWHILE_BLOCKS < series.totals.tick_count)
            {
                self.merge(&series.name).await;
            }
            self.merge_what_is_due().await;
        }
    }

    fn unmerged(series: &Series) -> Range<u64> {
        series.merges.index.max(series.edition.first_index)..series.totals.tick_count
    }

    /// A failure costs only space, and whoever reads the series will be told of damage.
    async fn merge(&self, name: &str) {
        loop {
            let started = Instant::now();
            let has_more =
                self.merge_a_page(name).await.inspect_err(|error| tracing::debug!(%error, "blocks were not merged"));
            tokio::time::sleep(REST_FACTOR * started.elapsed().min(PAUSE)).await;
            if has_more != Ok(true) {
                return;
            }
        }
    }

    /// Returns whether there is more to do.
    async fn merge_a_page(&self, name: &str) -> Result<bool, SeriesError> {
        let series = self.opener.catalog.get(name).await?;
        let (mut cursor, mut lease) =
            (self.opener.reader.cursor(&series, Self::unmerged(&series)), self.opener.resources.budget.lease());
        let mut groups = Vec::<Group>::new();
        // The last group is read again by the next merge, so a page must go beyond it to make progress.
        while (cursor.has_page() || cursor.blocks_read < 2)
            && let Some((first_index, contents)) = cursor.next_block().await?
        {
            let (length, end) = (contents.ticks.len(), first_index + contents.ticks.len() as u64);
            cursor.unread.start = end;
            lease.resize(lease.bytes() + 3 * contents.ticks.bytes())?;
            if let Some(last) = groups.last_mut().filter(|last| last.contents.ticks.len().max(length) < FULL_TICKS)
                && last.contents.join(&contents)
            {
                (last.ticks.end, last.block_count) = (end, last.block_count + 1);
            } else {
                groups.push(Group { ticks: first_index..end, contents, block_count: 1 });
            }
        }
        let Some(Group { ticks: last, .. }) = groups.last() else { return Ok(false) };
        let merged_index = if last.end - last.start < FULL_TICKS as u64 { last.start } else { last.end };
        let (saved, has_more) = (cursor.blocks_read - groups.len() as u64, !cursor.unread.is_empty());
        if saved < WORTHWHILE_BLOCKS && !has_more && merged_index < Self::unmerged(&series).start + FULL_TICKS as u64 {
            return Ok(false);
        }
        let merge = |group: Group| (group.ticks.clone(), blocks(series.id, group.ticks.start, group.contents));
        let merged = Vec::from_iter(groups.into_iter().filter(|group| group.block_count > 1).map(merge));
        let mut hold = self.holder.hold(&series).await?;
        // If they differ, another replica has merged these blocks meanwhile.
        if hold.series.merges == series.merges {
            merged.into_iter().for_each(|(ticks, blocks)| hold.rewrite.replace_blocks(ticks, blocks));
            hold.rewrite.set_merged_index(merged_index);
        }
        hold.commit().await.map(|()| has_more)
    }
}
