//! One memory budget for the state of all calls.

use std::sync::{
    Arc, OnceLock, Weak,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::model::Error;

/// Leases larger than this leave the last third of the budget to smaller ones, so that a few greedy
/// calls cannot shut out ordinary ones. It also absorbs the copies that they make as they grow.
const SMALL_LEASE_BYTES: usize = 1 << 20;

/// Holds memory that nobody is waiting on, and that can be made again.
pub trait Cache: Send + Sync {
    /// Frees some of it. Returns `false` when there is none left.
    fn give_way(&self) -> bool;
}

#[derive(Debug)]
pub struct Budget {
    used_bytes: AtomicUsize,
    cache: OnceLock<Weak<dyn Cache>>,
    pub limit_bytes: usize,
}

/// A share of the budget, returned when dropped.
#[derive(Debug)]
pub struct Lease {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Budget {
    pub fn new(limit_bytes: usize) -> Arc<Self> {
        Arc::new(Self { used_bytes: AtomicUsize::new(0), cache: OnceLock::new(), limit_bytes })
    }

    /// From now on, `cache` is asked to give way before a lease is refused.
    pub fn reclaim_from(&self, cache: Weak<dyn Cache>) {
        self.cache.get_or_init(|| cache);
    }

    pub fn used_bytes(&self) -> usize {
        self.used_bytes.load(Relaxed)
    }

    /// An empty lease.
    pub fn lease(self: &Arc<Self>) -> Lease {
        Lease { budget: self.clone(), bytes: 0 }
    }

    /// A lease of `bytes`.
    pub fn charge(self: &Arc<Self>, bytes: usize) -> Result<Lease, Error> {
        let mut lease = self.lease();
        lease.resize(bytes).map(|()| lease)
    }
}

impl Lease {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Changes the share to `bytes`. Shrinking always succeeds.
    #[inline]
    pub fn resize(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes > self.bytes {
            self.grow(bytes)?;
        } else if bytes < self.bytes {
            self.budget.used_bytes.fetch_sub(self.bytes - bytes, Relaxed);
        }
        self.bytes = bytes;
        Ok(())
    }

    fn grow(&self, bytes: usize) -> Result<(), Error> {
        let limit = self.budget.limit_bytes;
        let ceiling = if bytes > SMALL_LEASE_BYTES { limit - limit / 3 } else { limit };
        let grown = |used: usize| Some(used + (bytes - self.bytes)).filter(|&used| used <= ceiling);
        while self.budget.used_bytes.fetch_update(Relaxed, Relaxed, grown).is_err() {
            let cache = self.budget.cache.get().and_then(Weak::upgrade).filter(|_| bytes <= ceiling);
            if !cache.is_some_and(|cache| cache.give_way()) {
                return Err(Error::limit(format!(
                    "the server's memory budget of {limit} bytes is in use; retry later, or raise --memory-budget"
                )));
            }
        }
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.budget.used_bytes.fetch_sub(self.bytes, Relaxed);
        }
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
        assert!(large.resize((12 << 20) + 1).is_err());
        small.resize(1 << 20).unwrap();
        assert_eq!(budget.used_bytes(), 13 << 20);
        drop((large, small));
        assert_eq!(budget.used_bytes(), 0);
    }
}
