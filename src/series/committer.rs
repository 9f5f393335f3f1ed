//! Group commit: whatever queued up during one transaction shares the next.

use std::{sync::Arc, time::Instant};

use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::{mpsc, oneshot};

use super::{
    error::StoreError,
    store::{Store, StoreResult, Write},
};

/// A transaction takes no further write once it holds this much.
const TRANSACTION_BYTES: usize = 32 << 20;

/// The queue is bounded by its senders: a series waits for one write at a time, under a lease.
pub struct Committer(mpsc::UnboundedSender<(Write, oneshot::Sender<StoreResult<bool>>)>);

impl Committer {
    pub fn start(store: Arc<dyn Store>, commit_seconds: Histogram) -> Self {
        let (sender, mut queue) = mpsc::unbounded_channel();
        let committer = Self(sender);
        tokio::spawn(async move {
            while let Some(first) = queue.recv().await {
                let (mut next, mut bytes, mut queued) = (Some(first), 0, Vec::new());
                while let Some((write, waiter)) = next {
                    bytes += write.blocks.iter().map(|block| block.bytes.len()).sum::<usize>();
                    bytes += write.checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.bytes.len());
                    queued.push((write, waiter));
                    next = if bytes < TRANSACTION_BYTES { queue.try_recv().ok() } else { None };
                }
                // A transaction may hold only one write for each series. A series queues a second only after it has
                // abandoned the first, so dropping the abandoned ones now, with all of them gathered, ensures that.
                let (writes, mut waiters): (Vec<_>, Vec<_>) =
                    queued.into_iter().filter(|(_, waiter)| !waiter.is_closed()).unzip();
                let started = Instant::now();
                let abandoned = async {
                    for waiter in &mut waiters {
                        waiter.closed().await;
                    }
                };
                let result = tokio::select! {
                    biased;
                    () = abandoned => continue,
                    result = store.commit(writes) => result,
                };
                commit_seconds.observe(started.elapsed().as_secs_f64());
                if let Err(error) = &result {
                    tracing::error!(%error, "a commit failed");
                }
                for (at, waiter) in waiters.into_iter().enumerate() {
                    let _ = waiter.send(result.as_ref().map(|applied| applied[at]).map_err(Clone::clone));
                }
            }
        });
        committer
    }

    /// Returns once `write` is on disk, or `false` if the series had moved on or gone.
    pub async fn commit(&self, write: Write) -> StoreResult<bool> {
        let (sender, verdict) = oneshot::channel();
        let _ = self.0.send((write, sender));
        verdict.await.unwrap_or_else(|_| Err(StoreError::Unavailable("the server is stopping".into())))
    }
}
