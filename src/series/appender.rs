//! Queues appends by series. Those that arrive during a commit are joined and share the next.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use tokio::sync::mpsc;

use super::{
    catalog::check_name,
    error::SeriesError,
    writer::{Open, Writer},
};
use crate::{
    model::{Error, Ticks, Totals},
    resources::Lease,
};

/// A series leaves memory when nothing was appended for this long.
const IDLE_AFTER: Duration = Duration::from_secs(30);
/// Batches are joined up to this size.
const JOINED_BYTES: usize = 8 << 20;

/// The verdict on one or more consecutive batches from one sender.
pub struct Receipt {
    pub name: Arc<str>,
    /// The sum of what [`Appender::append`] returned for them.
    pub bytes: usize,
    pub result: Result<Totals, SeriesError>,
}

/// The channel needs no bound, since each sender limits the batches that it has in flight.
pub type Receipts = mpsc::UnboundedSender<Receipt>;

struct Append {
    offset: u64,
    ticks: Ticks<'static>,
    receipts: Receipts,
    /// Held here, because a batch outlives a call that is cancelled.
    lease: Lease,
}

impl Append {
    fn is_followed_by(&self, next: &Self) -> bool {
        self.offset.checked_add(self.ticks.len() as u64) == Some(next.offset) && self.ticks.has_columns_of(&next.ticks)
    }
}

enum Slot {
    /// A task is working through these.
    Busy(VecDeque<Append>),
    Idle {
        open: Open,
        since: Instant,
    },
}

pub struct Appender {
    writer: Writer,
    slots: Mutex<HashMap<Arc<str>, Slot>>,
    last_sweep: Mutex<Option<Instant>>,
}

impl Appender {
    pub(super) fn new(writer: Writer) -> Self {
        Self { writer, slots: Mutex::default(), last_sweep: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Arc<str>, Slot>> {
        self.slots.lock().expect("nothing panics under this lock")
    }

    pub(super) fn drop_idle(&self) {
        let (now, mut last_sweep) = (Instant::now(), self.last_sweep.lock().expect("nothing panics under this lock"));
        if last_sweep.is_none_or(|last| now - last >= IDLE_AFTER / 6) {
            *last_sweep = Some(now);
            let mut slots = self.lock();
            slots.retain(|_, slot| !matches!(slot, Slot::Idle { since, .. } if now - *since >= IDLE_AFTER));
            slots.shrink_to_fit();
        }
    }

    /// The next batches that can be joined. When there are none, the series goes idle and keeps `cached` for later.
    fn next_group(&self, name: &str, cached: &mut Option<Open>) -> Option<Vec<Append>> {
        let mut slots = self.lock();
        let Some(slot @ Slot::Busy(_)) = slots.get_mut(name) else {
            unreachable!("only this task ends the busy state")
        };
        if let Slot::Busy(queue) = slot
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
        match cached.take() {
            Some(open) => *slot = Slot::Idle { open, since: Instant::now() },
            None => drop(slots.remove(name)),
        }
        None
    }

    /// Queues a batch, which is then stored or refused whether or not anyone waits for its receipt.
    /// Returns the memory that it takes meanwhile.
    pub fn append(
        self: &Arc<Self>,
        name: &str,
        offset: u64,
        ticks: Ticks<'static>,
        receipts: &Receipts,
    ) -> Result<usize, Error> {
        check_name(name)?;
        ticks.check_lengths(offset)?;
        let mut lease = self.writer.resources.budget.lease();
        // The batch, then its encoded blocks.
        lease.resize(2 * (size_of::<Append>() + ticks.bytes()))?;
        let (bytes, append) = (lease.bytes(), Append { offset, ticks, receipts: receipts.clone(), lease });
        let mut slots = self.lock();
        if let Some(Slot::Busy(queue)) = slots.get_mut(name) {
            queue.push_back(append);
            return Ok(bytes);
        }
        let name: Arc<str> = name.into();
        let cached = match slots.insert(name.clone(), Slot::Busy([append].into())) {
            Some(Slot::Idle { open, .. }) => Some(open),
            _ => None,
        };
        // A task of its own, since a handler can be dropped at any await.
        tokio::spawn(self.clone().work_through(name, cached));
        Ok(bytes)
    }

    async fn work_through(self: Arc<Self>, name: Arc<str>, mut cached: Option<Open>) {
        while let Some(group) = self.next_group(&name, &mut cached) {
            let mut stack = vec![group];
            while let Some(mut group) = stack.pop() {
                let ticks = Arc::new(join(&mut group));
                let result = self.writer.append(&name, &mut cached, group[0].offset, &ticks).await;
                if group.len() > 1 && matches!(result, Err(SeriesError::Refused(_) | SeriesError::OtherTicks { .. })) {
                    // Halving finds the batch at fault, and keeps the good ones before it.
                    let later = group.split_off(group.len() / 2);
                    stack.extend([later, group]);
                    continue;
                }
                for batches in group.chunk_by(|a, b| a.receipts.same_channel(&b.receipts)) {
                    let bytes = batches.iter().map(|append| append.lease.bytes()).sum();
                    let _ = batches[0].receipts.send(Receipt { name: name.clone(), bytes, result: result.clone() });
                }
            }
        }
    }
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
