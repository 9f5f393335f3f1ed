//! A solver that draws on the shared budget and stops when nobody waits for it.

use std::{
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;

use super::{Lease, Resources, Workers};
use crate::{
    engine::{Limits, Outcome, Solver, Supervisor},
    model::{Error, Ticks},
};

/// A batch usually costs far less than its estimate, and less than a hand-over to a worker. So one of
/// up to this effort stays on the network's thread if the last was quick. At worst it takes a few milliseconds.
const TRUSTED_EFFORT: u64 = 1 << 16;
const QUICK: Duration = Duration::from_micros(250);
/// Yielding after every batch moves the task between threads, and its buffers out of the cache.
const YIELD_AFTER: Duration = Duration::from_millis(1);

#[derive(Debug)]
pub struct Meter {
    limits: Limits,
    lease: Lease,
    /// Memory held for the solver's sake besides its own: a batch, a reply being built.
    pub extra_bytes: usize,
    was_quick: bool,
    /// Time spent solving since other tasks were last given a turn.
    unyielded: Duration,
    /// Set while on a worker.
    abandoned: Option<CancellationToken>,
}

impl Meter {
    /// Between batches: charges for the solver and `extra_bytes`, and for nothing that has been freed.
    pub fn hold(&mut self, solver: &Solver, extra_bytes: usize) -> Result<(), Error> {
        self.extra_bytes = extra_bytes;
        self.allow(solver.heap_bytes())
    }
}

impl Supervisor for Meter {
    fn max_work(&self) -> u64 {
        self.limits.work
    }

    fn allow(&mut self, state_bytes: usize) -> Result<(), Error> {
        if self.abandoned.as_ref().is_some_and(CancellationToken::is_cancelled) {
            return Err(Error::Cancelled);
        }
        self.limits.allow(state_bytes)?;
        self.lease.resize(size_of::<Metered>() + state_bytes + self.extra_bytes)
    }
}

/// Methods that can fail take it by value, because a solver is useless after an error.
#[derive(Debug)]
pub struct Metered {
    pub solver: Solver,
    pub meter: Meter,
}

impl Resources {
    pub fn meter(&self, solver: Solver) -> Box<Metered> {
        let meter = Meter {
            limits: self.limits,
            lease: self.budget.lease(),
            extra_bytes: 0,
            was_quick: false,
            unyielded: Duration::ZERO,
            abandoned: None,
        };
        Box::new(Metered { solver, meter })
    }
}

impl Metered {
    /// Runs `job`, on a worker if it is heavy. Dropping the future stops the job at its next check.
    pub async fn run<T: Send + 'static>(
        mut self: Box<Self>,
        resources: &Resources,
        effort: u64,
        job: impl FnOnce(&mut Solver, &mut Meter) -> Result<T, Error> + Send + 'static,
    ) -> Result<(Box<Self>, T), Error> {
        if Workers::is_light(effort) {
            let value = job(&mut self.solver, &mut self.meter)?;
            return Ok((self, value));
        }
        let here = self.meter.was_quick && effort <= TRUSTED_EFFORT;
        let _on_drop = (!here).then(|| self.meter.abandoned.insert(CancellationToken::new()).clone().drop_guard());
        let work = move || {
            let started = Instant::now();
            let value = job(&mut self.solver, &mut self.meter)?;
            let time = started.elapsed();
            (self.meter.abandoned, self.meter.was_quick) = (None, time < QUICK);
            self.meter.unyielded += time;
            Ok((self, value))
        };
        if !here {
            return resources.workers.run(effort, work).await;
        }
        let (mut this, value) = work()?;
        if this.meter.unyielded >= YIELD_AFTER {
            this.meter.unyielded = Duration::ZERO;
            tokio::task::yield_now().await;
        }
        Ok((this, value))
    }

    /// Feeds `range` of `ticks`.
    pub async fn feed(
        self: Box<Self>,
        resources: &Resources,
        ticks: &Arc<Ticks>,
        range: Range<usize>,
    ) -> Result<Box<Self>, Error> {
        let (effort, ticks) = (self.solver.effort(range.len()), ticks.clone());
        Ok(self.run(resources, effort, move |solver, meter| solver.feed_part(&ticks, range, meter)).await?.0)
    }

    /// Ends the input. The lease covers the outcome.
    pub async fn finish(self: Box<Self>, resources: &Resources) -> Result<(Outcome, Lease), Error> {
        // Reading a plan out costs about as much for each of these bytes as a tick does.
        let effort = self.solver.heap_bytes() as u64 / 4;
        let Self { solver, meter: Meter { mut lease, .. } } = *self;
        let outcome = resources.workers.run(effort, || solver.finish()).await;
        lease.resize(outcome.trades.bytes() + size_of_val(outcome.frontier.as_slice()))?;
        Ok((outcome, lease))
    }
}
