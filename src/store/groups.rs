//! Group commit: whatever queued up during one transaction shares the next.

use tokio::sync::{mpsc, oneshot};

use super::{StoreError, StoreResult};

type Queued<J, V> = (J, oneshot::Sender<StoreResult<V>>);

/// Takes jobs of type `J`, each of which gets a verdict of type `V`. It is bounded by its senders, each of which waits
/// for one job at a time, under a lease.
pub struct Queue<J, V>(mpsc::UnboundedSender<Queued<J, V>>);

/// The other end of a [`Queue`].
pub struct Groups<J, V>(mpsc::UnboundedReceiver<Queued<J, V>>);

/// Those who wait for one group.
pub struct Waiters<V>(Vec<oneshot::Sender<StoreResult<V>>>);

impl<J, V> Clone for Queue<J, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<J, V> Queue<J, V> {
    pub fn new() -> (Self, Groups<J, V>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), Groups(receiver))
    }

    /// Dropping the future abandons the job.
    pub async fn submit(&self, job: J) -> StoreResult<V> {
        let (sender, verdict) = oneshot::channel();
        let _ = self.0.send((job, sender));
        verdict.await.unwrap_or_else(|_| Err(StoreError::Unavailable("the server is stopping".into())))
    }
}

impl<J, V> Groups<J, V> {
    /// Waits for a job, and takes those behind it until their `size` reaches `enough`. Abandoned jobs are dropped last,
    /// so a group never has both a job and the one that its sender queued in its place.
    pub async fn next(&mut self, size: fn(&J) -> usize, enough: usize) -> Option<(Vec<J>, Waiters<V>)> {
        let mut queued = vec![self.0.recv().await?];
        let mut total = size(&queued[0].0);
        while total < enough
            && let Ok(next) = self.0.try_recv()
        {
            total += size(&queued.push_mut(next).0);
        }
        let (jobs, waiters) = queued.into_iter().filter(|(_, waiter)| !waiter.is_closed()).unzip();
        Some((jobs, Waiters(waiters)))
    }
}

impl<V> Waiters<V> {
    /// Gives `work` up once nobody waits for it.
    pub async fn wait_for<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let abandoned = async {
            for waiter in &mut self.0 {
                waiter.closed().await;
            }
        };
        tokio::select! {
            biased;
            () = abandoned => None,
            result = work => Some(result),
        }
    }

    /// The verdicts are in the order of the jobs.
    pub fn answer(self, verdicts: StoreResult<Vec<V>>) {
        match verdicts {
            Ok(all) => self.0.into_iter().zip(all).for_each(|(waiter, verdict)| drop(waiter.send(Ok(verdict)))),
            Err(error) => self.0.into_iter().for_each(|waiter| drop(waiter.send(Err(error.clone())))),
        }
    }
}
