//! The server's one host for solvers. It charges their memory to the budget, puts heavy work on other threads, and
//! stops that work when nobody waits for it.

use std::{ops::Range, sync::Arc};

use tokio_util::sync::CancellationToken;

use super::{
    budget::{Budget, Lease},
    effort,
    workers::Workers,
};
use crate::{
    driver::{Curves, Events, Host, Solver, curves},
    engine::{Limits, Supervisor},
    model::{Decimal, Error, Ticks},
};

/// After this much light work, a call lets other tasks have the thread. Doing so after every batch would move the
/// task between threads, and its buffers out of the cache.
const EFFORT_A_TURN: u64 = 8 * effort::LIGHT;
/// Charges are rounded up to this, so that a stream of tiny batches does not touch the shared counter for each.
const CHARGE_STEP_BYTES: usize = 512;

/// Shared by every call of one server.
#[derive(Debug)]
pub struct Resources {
    pub budget: Arc<Budget>,
    pub workers: Workers,
    pub limits: Limits,
}

impl Resources {
    /// `limits` bound each solver, and `budget_bytes` all state together.
    pub fn new(limits: Limits, budget_bytes: usize) -> std::io::Result<Arc<Self>> {
        Ok(Arc::new(Self { budget: Budget::new(budget_bytes), workers: Workers::start()?, limits }))
    }
}

#[derive(Debug)]
struct Meter {
    limits: Limits,
    lease: Lease,
    batch_bytes: usize,
    /// Set while on a worker, and cancelled when the call that waits for it is dropped.
    abandoned: Option<CancellationToken>,
}

impl Supervisor for Meter {
    fn max_work(&self) -> u64 {
        self.limits.work
    }

    fn allow(&mut self, state_bytes: usize) -> Result<(), Error> {
        if self.abandoned.as_ref().is_some_and(CancellationToken::is_cancelled) {
            return Err(Error::cancelled());
        }
        self.limits.allow(state_bytes)?;
        self.lease.resize((size_of::<Solver>() + state_bytes + self.batch_bytes).next_multiple_of(CHARGE_STEP_BYTES))
    }
}

const AWAY: &str = "it is missing only after an abandoned job, and then its owner is dropped too";

#[derive(Debug)]
pub struct Metered {
    /// `None` while they are on a worker.
    parts: Option<Box<(Solver, Meter)>>,
    resources: Arc<Resources>,
    effort_this_turn: u64,
}

impl Metered {
    pub fn new(solver: Solver, resources: &Arc<Resources>) -> Self {
        let meter =
            Meter { limits: resources.limits, lease: resources.budget.lease(), batch_bytes: 0, abandoned: None };
        Self { parts: Some(Box::new((solver, meter))), resources: resources.clone(), effort_this_turn: 0 }
    }

    /// Runs `job`, on a worker if it is heavy. Dropping the future stops the job at its next check.
    pub async fn run<T: Send + 'static>(
        &mut self,
        effort: u64,
        job: impl FnOnce(&mut Solver, &mut dyn Supervisor) -> T + Send + 'static,
    ) -> T {
        if effort <= effort::LIGHT {
            self.effort_this_turn += effort;
            if self.effort_this_turn > EFFORT_A_TURN {
                self.effort_this_turn = effort;
                tokio::task::yield_now().await;
            }
            let (solver, meter) = &mut **self.parts.as_mut().expect(AWAY);
            return job(solver, meter);
        }
        let mut parts = self.parts.take().expect(AWAY);
        let _cancels_on_drop = parts.1.abandoned.insert(CancellationToken::new()).clone().drop_guard();
        let work = move || (job(&mut parts.0, &mut parts.1), parts);
        let (value, parts) = self.resources.workers.run(effort, work).await;
        self.parts.insert(parts).1.abandoned = None;
        value
    }

    /// The forward and reverse tables of a whole series, under the solver's rules. The ticks are handed back.
    pub async fn curves(&mut self, ticks: Ticks<'static>) -> Result<(Curves, Ticks<'static>), Error> {
        // The ticks are held twice, once backwards, beside the two tables.
        self.hold_batch(2 * (ticks.bytes() + ticks.len() * size_of::<Decimal>()))?;
        // The curves take totals after every tick, which costs about as much as an event each.
        let effort = effort::of_events(1) * effort::of_batch(self.solver(), &ticks);
        self.run(effort, |solver, meter| Ok((curves(solver.rules(), &ticks, meter)?, ticks))).await
    }
}

impl Host for Metered {
    fn solver(&self) -> &Solver {
        &self.parts.as_ref().expect(AWAY).0
    }

    fn hold_batch(&mut self, bytes: usize) -> Result<(), Error> {
        let (solver, meter) = &mut **self.parts.as_mut().expect(AWAY);
        meter.batch_bytes = bytes;
        meter.allow(solver.heap_bytes())
    }

    async fn feed(&mut self, batch: &Arc<Ticks<'static>>, part: Range<usize>) -> Result<Events, Error> {
        let first_index = self.solver().next_index() - part.start as u64;
        let (effort, batch) = (effort::of_batch(self.solver(), &batch.slice(first_index, part.clone())), batch.clone());
        self.run(effort, move |solver, meter| solver.feed_supervised(&batch.slice(first_index, part), meter)).await
    }

    async fn finish(self) -> Result<Events, Error> {
        let (solver, meter) = *self.parts.expect(AWAY);
        let events = self.resources.workers.run(effort::of_state(solver.heap_bytes()), || solver.finish()).await;
        drop(meter);
        events
    }
}
