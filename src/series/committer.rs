//! Commits the appends of all series, in groups.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use prometheus_client::metrics::{counter::Counter, histogram::Histogram};
use tokio::sync::watch;

use crate::{
    resources::tasks,
    store::{Groups, Queue, Store, StoreError, StoreResult, Write},
};

/// A transaction takes no further write once it holds this much.
const TRANSACTION_BYTES: usize = 32 << 20;
/// A disk may have room for a health check and not for an append. It counts as full for this long after one failed,
/// unless another succeeds.
const FULL_FOR: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct StoreMetrics {
    pub commit_seconds: Histogram,
    pub stored_ticks: Counter,
}

/// Set if the latest commit found the disk full.
type LastFull = Option<(Instant, StoreError)>;

#[derive(Clone)]
pub struct Committer {
    queue: Queue<Write, bool>,
    last_full: watch::Receiver<LastFull>,
}

impl Committer {
    pub fn start(store: Arc<dyn Store>, metrics: StoreMetrics) -> Self {
        let (queue, groups) = Queue::new();
        let (full_sender, last_full) = watch::channel(None);
        tasks::spawn(keep_committing(store, groups, full_sender, metrics));
        Self { queue, last_full }
    }

    /// Returns once `write` is on disk, or `false` if the series had moved on or gone.
    pub async fn commit(&self, write: Write) -> StoreResult<bool> {
        self.queue.submit(write).await
    }

    /// Returns once all that can be read of a series is as durable as a new write would be. A retry must wait for this,
    /// because PostgreSQL shows a commit whose wait for a standby was cut short.
    pub async fn confirm(&self, series_id: i64) -> StoreResult<()> {
        self.commit(Write::without_effect(series_id)).await.map(drop)
    }

    /// Fails if appends have lately found the disk full.
    pub fn check(&self) -> StoreResult<()> {
        match &*self.last_full.borrow() {
            Some((when, error)) if when.elapsed() < FULL_FOR => Err(error.clone()),
            _ => Ok(()),
        }
    }
}

async fn keep_committing(
    store: Arc<dyn Store>,
    mut groups: Groups<Write, bool>,
    last_full: watch::Sender<LastFull>,
    metrics: StoreMetrics,
) {
    // A series queues a second write only after it has abandoned the first, so a group has at most one of each.
    while let Some((writes, mut waiters)) = groups.next(Write::bytes, TRANSACTION_BYTES).await {
        let tick_counts = Vec::from_iter(writes.iter().map(|write| write.ticks.end - write.ticks.start));
        let started = Instant::now();
        let Some(result) = waiters.wait_for(store.commit(writes)).await else { continue };
        metrics.commit_seconds.observe(started.elapsed().as_secs_f64());
        match &result {
            Ok(applied) => {
                let stored: u64 = tick_counts.iter().zip(applied).map(|(count, &is)| count * u64::from(is)).sum();
                metrics.stored_ticks.inc_by(stored);
                if stored > 0 {
                    last_full.send_replace(None);
                }
            }
            Err(error) => {
                tracing::error!(%error, "a commit failed");
                if matches!(error, StoreError::Full(_)) {
                    last_full.send_replace(Some((Instant::now(), error.clone())));
                }
            }
        }
        waiters.answer(result);
    }
}
