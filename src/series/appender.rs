//! Queues appends by series. Those that arrive during a commit are joined and share the next.

use std::{
    collections::{HashMap, VecDeque},
    future::poll_fn,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::Poll,
    time::{Duration, Instant},
};

use tokio::sync::mpsc;

use super::{catalog::check_name, error::SeriesError, idle::Idle, open::Open, writer::Writer};
use crate::{
    model::{Error, Ticks, Totals},
    resources::{Cache, Lease, tasks},
};

/// A series leaves memory when nothing was appended for this long.
const IDLE_AFTER: Duration = Duration::from_secs(30);
/// Batches are joined up to this size.
const JOINED_BYTES: usize = 8 << 20;
/// About what the task takes that works through a busy series' batches.
const TASK_BYTES: usize = 4 << 10;
/// Feeds are slowed once their queued batches take the memory budget divided by this.
const QUEUE_SHARE: usize = 8;

#[derive(Clone)]
pub struct Refusal {
    pub error: SeriesError,
    /// Where to resend from, if the store could say.
    pub next_offset: Option<u64>,
}

/// The verdict on one or more consecutive batches from one sender.
pub struct Receipt {
    pub name: Arc<str>,
    /// The sum of what [`Appender::append`] returned for them.
    pub bytes: usize,
    pub batch_count: usize,
    pub result: Result<Totals, Refusal>,
}

/// The channel needs no bound, since each sender limits the batches that it has in flight. Closing it abandons them.
pub type Receipts = mpsc::UnboundedSender<Receipt>;

struct Append {
    offset: u64,
    ticks: Ticks<'static>,
    /// Set for a batch that was refused on arrival. It still waits its turn, to be told the right offset.
    fault: Option<Error>,
    bytes: usize,
    receipts: Receipts,
    /// Held here, because a batch can outlive its call for a moment.
    _lease: Option<Lease>,
    queued_bytes: Arc<AtomicUsize>,
}

impl Drop for Append {
    fn drop(&mut self) {
        self.queued_bytes.fetch_sub(self.bytes, Relaxed);
    }
}

impl Append {
    fn is_followed_by(&self, next: &Self) -> bool {
        self.fault.is_none()
            && next.fault.is_none()
            && self.offset.checked_add(self.ticks.len() as u64) == Some(next.offset)
            && self.ticks.has_columns_of(&next.ticks)
    }
}

enum Activity {
    /// A task is working through these.
    Busy(VecDeque<Append>),
    Idle {
        kept: Idle,
        since: Instant,
    },
}

impl Activity {
    fn idle_since(&self) -> Option<Instant> {
        if let Self::Idle { since, .. } = self { Some(*since) } else { None }
    }
}

pub struct Appender {
    writer: Writer,
    activities: Mutex<HashMap<Arc<str>, Activity>>,
    last_sweep: Mutex<Option<Instant>>,
    queued_bytes: Arc<AtomicUsize>,
}

impl Cache for Appender {
    /// Drops the quarter of the idle series that have been idle longest.
    fn give_way(&self) -> bool {
        let mut activities = self.lock();
        let mut times: Vec<Instant> = activities.values().filter_map(Activity::idle_since).collect();
        if times.is_empty() {
            return false;
        }
        let quarter = times.len() / 4;
        let latest = *times.select_nth_unstable(quarter).1;
        activities.retain(|_, activity| activity.idle_since().is_none_or(|since| since > latest));
        true
    }
}

impl Appender {
    pub(super) fn new(writer: Writer) -> Self {
        Self { writer, activities: Mutex::default(), last_sweep: Mutex::default(), queued_bytes: Arc::default() }
    }

    /// Whether a feed that already has batches queued should send more before they are stored.
    pub fn has_room(&self) -> bool {
        self.queued_bytes.load(Relaxed) < self.writer.opener.resources.budget.limit_bytes / QUEUE_SHARE
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Arc<str>, Activity>> {
        self.activities.lock().expect("nothing panics under this lock")
    }

    pub(super) fn drop_idle(&self) {
        let (now, mut last_sweep) = (Instant::now(), self.last_sweep.lock().expect("nothing panics under this lock"));
        if last_sweep.is_none_or(|last| now - last >= IDLE_AFTER / 6) {
            *last_sweep = Some(now);
            let mut activities = self.lock();
            activities.retain(|_, activity| activity.idle_since().is_none_or(|since| now - since < IDLE_AFTER));
            activities.shrink_to_fit();
        }
    }

    /// The next batches that can be joined. When there are none, the series goes idle and keeps `cached` for later.
    fn next_group(&self, name: &str, cached: &mut Option<Open>) -> Option<Vec<Append>> {
        let mut activities = self.lock();
        let series_count = activities.len();
        let Some(activity @ Activity::Busy(_)) = activities.get_mut(name) else {
            unreachable!("only this task ends the busy state")
        };
        if let Activity::Busy(queue) = activity
            && let Some(first) = queue.pop_front()
        {
            let (mut bytes, mut group) = (first.ticks.bytes(), vec![first]);
            while let Some(next) =
                queue.pop_front_if(|next| bytes < JOINED_BYTES && group[group.len() - 1].is_followed_by(next))
            {
                bytes += next.ticks.bytes();
                group.push(next);
            }
            return Some(group);
        }
        match cached.take().map(|open| Idle::new(open, series_count, &self.writer.opener)) {
            Some(kept) => *activity = Activity::Idle { kept, since: Instant::now() },
            None => drop(activities.remove(name)),
        }
        None
    }

    /// Queues a batch, and returns the memory that it takes until its receipt is sent. Only a bad name is refused at once.
    pub fn append(
        self: &Arc<Self>,
        name: &str,
        offset: u64,
        ticks: Result<Ticks<'static>, Error>,
        receipts: &Receipts,
    ) -> Result<usize, Error> {
        check_name("name", name)?;
        // The batch, then its encoded blocks.
        let bytes_of = |ticks: &Ticks<'_>| 2 * (size_of::<Append>() + ticks.bytes());
        let admit = |ticks: Ticks<'static>| {
            ticks.check_shape(offset)?;
            Ok((Some(self.writer.opener.resources.budget.charge(bytes_of(&ticks))?), ticks, None))
        };
        let (_lease, ticks, fault) =
            ticks.and_then(admit).unwrap_or_else(|fault| (None, Ticks::default(), Some(fault)));
        let (bytes, queued_bytes) = (bytes_of(&ticks), self.queued_bytes.clone());
        queued_bytes.fetch_add(bytes, Relaxed);
        let mut append = Append { offset, ticks, fault, bytes, receipts: receipts.clone(), _lease, queued_bytes };
        let mut activities = self.lock();
        if let Some(Activity::Busy(queue)) = activities.get_mut(name) {
            queue.push_back(append);
            return Ok(bytes);
        }
        append.bytes += TASK_BYTES;
        self.queued_bytes.fetch_add(TASK_BYTES, Relaxed);
        let name: Arc<str> = name.into();
        let kept = match activities.insert(name.clone(), Activity::Busy([append].into())) {
            Some(Activity::Idle { kept, .. }) => Some(kept),
            _ => None,
        };
        // A task of its own, since a handler can be dropped at any await.
        tasks::spawn(self.clone().work_through(name, kept));
        Ok(bytes + TASK_BYTES)
    }

    async fn store(
        &self,
        name: &Arc<str>,
        cached: &mut Option<Open>,
        first: &Append,
        ticks: &Arc<Ticks<'static>>,
    ) -> Result<Totals, SeriesError> {
        first.fault.clone().map_or(Ok(()), Err)?;
        self.writer.append(name, cached, first.offset, ticks).await
    }

    async fn next_offset(&self, name: &str, error: &SeriesError) -> Option<u64> {
        match error {
            SeriesError::Refused(_) => Some(self.writer.opener.catalog.get(name).await.ok()?.totals.tick_count),
            other => other.next_offset(),
        }
    }

    async fn work_through(self: Arc<Self>, name: Arc<str>, kept: Option<Idle>) {
        let mut cached = kept.and_then(|kept| kept.wake(&self.writer.opener));
        while let Some(group) = self.next_group(&name, &mut cached) {
            let mut stack = vec![group];
            while let Some(mut group) = stack.pop() {
                let ticks = Arc::new(join(&mut group));
                let result = tokio::select! {
                    biased;
                    () = any_abandoned(&group) => None,
                    result = self.store(&name, &mut cached, &group[0], &ticks) => Some(result),
                };
                let Some(result) = result else {
                    group.retain(|append| !append.receipts.is_closed());
                    stack.extend(group.into_iter().rev().map(|append| vec![append]));
                    continue;
                };
                if group.len() > 1 && matches!(result, Err(SeriesError::Refused(_) | SeriesError::OtherTicks { .. })) {
                    // Halving finds the batch at fault, and keeps the good ones before it.
                    let later = group.split_off(group.len() / 2);
                    stack.extend([later, group]);
                    continue;
                }
                let result = match result {
                    Ok(totals) => Ok(totals),
                    Err(error) => Err(Refusal { next_offset: self.next_offset(&name, &error).await, error }),
                };
                for batches in group.chunk_by(|a, b| a.receipts.same_channel(&b.receipts)) {
                    let bytes = batches.iter().map(|append| append.bytes).sum();
                    let receipt =
                        Receipt { name: name.clone(), bytes, batch_count: batches.len(), result: result.clone() };
                    let _ = batches[0].receipts.send(receipt);
                }
            }
        }
    }
}

/// Completes once nobody waits for some batch of `group`.
async fn any_abandoned(group: &[Append]) {
    let senders = group.chunk_by(|a, b| a.receipts.same_channel(&b.receipts));
    let mut closings: Vec<_> = senders.map(|batches| Box::pin(batches[0].receipts.closed())).collect();
    poll_fn(|context| match closings.iter_mut().any(|closing| closing.as_mut().poll(context).is_ready()) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
    .await;
}

/// Several batches are copied, since they may have to be tried again apart.
fn join(group: &mut [Append]) -> Ticks<'static> {
    if let [only] = group {
        return std::mem::take(&mut only.ticks);
    }
    let mut joined = group[0].ticks.clone();
    group[1..].iter().for_each(|append| joined.extend(&append.ticks));
    joined
}
