//! One memory budget for the state and the answers of all calls.

use std::{
    pin::pin,
    sync::{
        Arc, Mutex, RwLock, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};

use crate::model::{Error, ErrorKind};

/// Leases larger than this leave the last third of the budget to smaller ones, so that a few greedy
/// calls cannot shut out ordinary ones. It also absorbs the copies that they make as they grow.
const SMALL_LEASE_BYTES: usize = 1 << 20;
/// The same for work that can wait. Up to this size it also needs no turn, so live ticks never queue behind history.
const SMALL_WAITING_BYTES: usize = 64 << 10;
/// The turns of all readers together take the budget divided by this. The rest is left for what they then make of
/// their ticks, so that those who have a turn can always finish it.
const TURNS_SHARE: usize = 4;
/// Turns are counted in this unit, since a semaphore takes only 32 bits at once.
const TURN_UNIT_BYTES: usize = 1 << 12;
const RETRY_INTERVAL: Duration = Duration::from_millis(10);
/// Waiting for longer than this means that calls which do not end hold the budget.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Memory counts as short for this long after somebody went without.
const SHORTAGE_LASTS: Duration = Duration::from_secs(5);

/// Holds memory that nobody is waiting on, and that can be made again.
pub trait Cache: Send + Sync {
    /// Frees some of it. Returns `false` when there is none left.
    fn give_way(&self) -> bool;
}

#[derive(Debug)]
pub struct Budget {
    used_bytes: AtomicUsize,
    caches: RwLock<Vec<Weak<dyn Cache>>>,
    turns: Arc<Semaphore>,
    last_shortage: Mutex<Option<Instant>>,
    pub limit_bytes: usize,
}

/// A share of the budget, returned when dropped.
#[derive(Debug)]
pub struct Lease {
    budget: Arc<Budget>,
    bytes: usize,
    turn: Option<OwnedSemaphorePermit>,
}

impl Budget {
    pub fn new(limit_bytes: usize) -> Arc<Self> {
        Arc::new(Self {
            used_bytes: AtomicUsize::new(0),
            caches: RwLock::default(),
            turns: Arc::new(Semaphore::new(turn_units(limit_bytes / TURNS_SHARE) as usize)),
            last_shortage: Mutex::default(),
            limit_bytes,
        })
    }

    /// From now on, `cache` is asked to give way before a lease is refused.
    pub fn reclaim_from(&self, cache: Weak<dyn Cache>) {
        self.caches.write().expect("nothing panics under this lock").push(cache);
    }

    /// Returns `false` when no cache has anything left.
    fn reclaim(&self) -> bool {
        let caches = self.caches.read().expect("nothing panics under this lock");
        caches.iter().filter_map(Weak::upgrade).any(|cache| cache.give_way())
    }

    pub fn used_bytes(&self) -> usize {
        self.used_bytes.load(Relaxed)
    }

    /// Whether memory that is held for nothing is missed elsewhere, or soon will be.
    pub fn is_short(&self) -> bool {
        let last_shortage = *self.last_shortage.lock().expect("nothing panics under this lock");
        self.used_bytes() > self.limit_bytes / 2 || last_shortage.is_some_and(|last| last.elapsed() < SHORTAGE_LASTS)
    }

    fn note_shortage(&self) {
        *self.last_shortage.lock().expect("nothing panics under this lock") = Some(Instant::now());
    }

    /// An empty lease.
    pub fn lease(self: &Arc<Self>) -> Lease {
        Lease { budget: self.clone(), bytes: 0, turn: None }
    }

    /// A lease of `bytes`.
    pub fn charge(self: &Arc<Self>, bytes: usize) -> Result<Lease, Error> {
        let mut lease = self.lease();
        lease.resize(bytes).map(|()| lease)
    }

    /// [`Self::turn`], if that needs no waiting.
    pub fn try_turn(self: &Arc<Self>, bytes: usize) -> Option<Lease> {
        let mut lease = self.lease();
        if bytes > SMALL_WAITING_BYTES {
            lease.turn = Some(self.turns.clone().try_acquire_many_owned(self.units_for(bytes)).ok()?);
        }
        lease.resize_within(bytes, SMALL_WAITING_BYTES).ok().map(|()| lease)
    }

    /// A lease for stored ticks that are held until a client has read what they give. First come, first served.
    pub async fn turn(self: &Arc<Self>, bytes: usize) -> Result<Lease, Error> {
        let mut lease = self.lease();
        let mut queueing = pin!(self.turns.clone().acquire_many_owned(self.units_for(bytes)));
        while bytes > SMALL_WAITING_BYTES && lease.turn.is_none() {
            self.note_shortage();
            lease.turn = timeout(SHORTAGE_LASTS / 2, &mut queueing).await.ok().and_then(Result::ok);
        }
        lease.resize_when_free(bytes).await.map(|()| lease)
    }

    /// A turn that is larger than the whole share waits until it is the only one.
    fn units_for(&self, bytes: usize) -> u32 {
        turn_units(bytes.min(self.limit_bytes / TURNS_SHARE))
    }
}

fn turn_units(bytes: usize) -> u32 {
    u32::try_from(bytes.div_ceil(TURN_UNIT_BYTES)).unwrap_or(u32::MAX)
}

impl Lease {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Changes the share to `bytes`. Shrinking always succeeds.
    #[inline]
    pub fn resize(&mut self, bytes: usize) -> Result<(), Error> {
        self.resize_within(bytes, SMALL_LEASE_BYTES)
    }

    /// [`Self::resize`] for work that can wait until others have given memory back.
    pub async fn resize_when_free(&mut self, bytes: usize) -> Result<(), Error> {
        let started = Instant::now();
        loop {
            match self.resize_within(bytes, SMALL_WAITING_BYTES) {
                Err(error) if error.kind() == ErrorKind::Busy && started.elapsed() < LONGEST_WAIT => {
                    sleep(RETRY_INTERVAL).await;
                }
                result => return result,
            }
        }
    }

    /// Changes the share without asking, for memory that another lease paid for until a moment ago.
    #[inline]
    pub fn record(&mut self, bytes: usize) {
        if bytes > self.bytes {
            self.budget.used_bytes.fetch_add(bytes - self.bytes, Relaxed);
        } else if bytes < self.bytes {
            self.budget.used_bytes.fetch_sub(self.bytes - bytes, Relaxed);
        }
        self.bytes = bytes;
    }

    #[inline]
    fn resize_within(&mut self, bytes: usize, small_bytes: usize) -> Result<(), Error> {
        if bytes > self.bytes {
            return self.grow(bytes, small_bytes);
        }
        self.record(bytes);
        Ok(())
    }

    fn grow(&mut self, bytes: usize, small_bytes: usize) -> Result<(), Error> {
        let limit = self.budget.limit_bytes;
        let ceiling = if bytes > small_bytes { limit - limit / 3 } else { limit };
        if bytes > ceiling {
            return Err(Error::limit(format!(
                "this needs {bytes} bytes, which is too much of the server's memory budget of {limit}; \
                 send less at once, or raise --memory-budget"
            )));
        }
        let grown = |used: usize| Some(used + (bytes - self.bytes)).filter(|&used| used <= ceiling);
        while self.budget.used_bytes.fetch_update(Relaxed, Relaxed, grown).is_err() {
            if !self.budget.reclaim() {
                self.budget.note_shortage();
                return Err(Error::busy(format!(
                    "the server's memory budget of {limit} bytes is in use; retry later, or raise --memory-budget"
                )));
            }
        }
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.record(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_leases_leave_room_for_small_ones_and_all_is_returned() {
        let budget = Budget::new(18 << 20);
        let (mut large, mut small) = (budget.lease(), budget.lease());
        large.resize(12 << 20).unwrap();
        assert_eq!(large.resize((12 << 20) + 1).unwrap_err().kind(), ErrorKind::Limit);
        assert_eq!(small.resize(2 << 20).unwrap_err().kind(), ErrorKind::Busy);
        small.resize(1 << 20).unwrap();
        assert_eq!(budget.used_bytes(), 13 << 20);
        drop((large, small));
        assert_eq!(budget.used_bytes(), 0);
    }
}
