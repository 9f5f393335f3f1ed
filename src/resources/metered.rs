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
    driver::{Curves, Events, Host, PART_TICKS, Solver, curves},
    engine::{Limits, Supervisor},
    model::{Decimal, Error, Ticks},
};

/// After this much light work, a call lets other tasks have the thread. Doing so after every batch would move the
/// task between threads, and its buffers out of the cache.
const EFFORT_A_TURN: u64 = 8 * effort::LIGHT;
/// Charges are rounded up to this, so that a stream of tiny batches does not touch the shared counter for each.
const CHARGE_STEP_BYTES: usize = 512;
/// The fixed charge for a call covers events up to this size, so a live tick needs no reservation.
const PREPAID_EVENT_BYTES: usize = 4 << 10;
/// Stored ticks are solved in smaller parts than a client's batches, since their number of answers is not promised.
const STORED_PART_TICKS: usize = 1 << 12;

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
    /// While a job runs: the state that it began with, and the most that its events can take.
    reserved_bytes: usize,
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
        self.lease.resize(self.charge_for(state_bytes))
    }
}

impl Meter {
    fn charge_for(&self, state_bytes: usize) -> usize {
        (size_of::<Solver>() + state_bytes.max(self.reserved_bytes) + self.batch_bytes)
            .next_multiple_of(CHARGE_STEP_BYTES)
    }

    /// Pays for `event_bytes` before `make` allocates them, and afterwards for what they really take.
    fn make_events(
        &mut self,
        state_bytes: usize,
        event_bytes: usize,
        make: impl FnOnce(&mut Self) -> Result<(Events, usize), Error>,
    ) -> Result<Events, Error> {
        if event_bytes <= PREPAID_EVENT_BYTES {
            return Ok(make(self)?.0);
        }
        self.reserved_bytes = state_bytes + event_bytes;
        let made = self.allow(state_bytes).and_then(|()| make(self));
        self.reserved_bytes = 0;
        let (events, state_bytes) = made?;
        self.lease.record(self.charge_for(state_bytes + events.bytes()));
        Ok(events)
    }
}

/// Where a solver's ticks come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A call that is short of memory is refused, since waiting would hold on to its request.
    Client,
    /// Their reader pays for them, and a call that is short of memory waits.
    Store,
}

const AWAY: &str = "it is missing only after an abandoned job, and then its owner is dropped too";

/// It holds a solver, or nothing for work that brings its own state.
#[derive(Debug)]
pub struct Metered<S = Solver> {
    /// `None` while they are on a worker.
    parts: Option<Box<(S, Meter)>>,
    resources: Arc<Resources>,
    origin: Origin,
    effort_this_turn: u64,
}

impl<S: Send + 'static> Metered<S> {
    pub fn new(solver: S, origin: Origin, resources: &Arc<Resources>) -> Self {
        let lease = resources.budget.lease();
        let meter = Meter { limits: resources.limits, lease, batch_bytes: 0, reserved_bytes: 0, abandoned: None };
        Self { parts: Some(Box::new((solver, meter))), resources: resources.clone(), origin, effort_this_turn: 0 }
    }

    /// Runs `job`, on a worker if it is heavy. Dropping the future stops the job at its next check.
    async fn run<T: Send + 'static>(
        &mut self,
        effort: u64,
        job: impl FnOnce(&mut S, &mut Meter) -> T + Send + 'static,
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

    /// Runs a job that tells the supervisor of all the memory that it holds. The last such charge stands afterwards.
    pub async fn supervise<T: Send + 'static>(
        &mut self,
        effort: u64,
        job: impl FnOnce(&mut dyn Supervisor) -> T + Send + 'static,
    ) -> T {
        self.run(effort, |_, meter| job(meter)).await
    }
}

impl Metered {
    async fn wait_for_room(&mut self, event_bytes: usize) -> Result<(), Error> {
        if self.origin == Origin::Client || event_bytes <= PREPAID_EVENT_BYTES {
            return Ok(());
        }
        let (solver, meter) = &mut **self.parts.as_mut().expect(AWAY);
        meter.lease.resize_when_free(meter.charge_for(solver.heap_bytes() + event_bytes)).await
    }

    /// Lets `look` see the solver, on a worker if that takes much effort.
    pub async fn inspect<T: Send + 'static>(
        &mut self,
        effort: u64,
        look: impl FnOnce(&Solver) -> T + Send + 'static,
    ) -> T {
        self.run(effort, |solver, _| look(solver)).await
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

    fn part_ticks(&self) -> usize {
        if self.origin == Origin::Store { STORED_PART_TICKS } else { PART_TICKS }
    }

    fn hold_batch(&mut self, bytes: usize) -> Result<(), Error> {
        let (solver, meter) = &mut **self.parts.as_mut().expect(AWAY);
        meter.batch_bytes = if self.origin == Origin::Client { bytes } else { 0 };
        meter.allow(solver.heap_bytes())
    }

    /// The events leave this lease as they are returned, so the sink must record them before it next waits.
    async fn feed(&mut self, batch: &Arc<Ticks<'static>>, part: Range<usize>) -> Result<Events, Error> {
        let first_index = self.solver().next_index() - part.start as u64;
        let ticks = batch.slice(first_index, part.clone());
        let effort = effort::of_batch(self.solver(), &ticks);
        let event_bytes = self.solver().most_event_bytes(&ticks);
        self.wait_for_room(event_bytes).await?;
        let batch = batch.clone();
        let job = move |solver: &mut Solver, meter: &mut Meter| {
            meter.make_events(solver.heap_bytes(), event_bytes, |meter| {
                Ok((solver.feed_supervised(&batch.slice(first_index, part), meter)?, solver.heap_bytes()))
            })
        };
        let events = self.run(effort, job).await;
        let (solver, meter) = &mut **self.parts.as_mut().expect(AWAY);
        meter.lease.record(meter.charge_for(solver.heap_bytes()).min(meter.lease.bytes()));
        events
    }

    async fn finish(mut self) -> Result<Events, Error> {
        let event_bytes = self.solver().most_final_bytes();
        self.wait_for_room(event_bytes).await?;
        let (solver, mut meter) = *self.parts.expect(AWAY);
        let state_bytes = solver.heap_bytes();
        let job = move || (meter.make_events(state_bytes, event_bytes, |_| Ok((solver.finish()?, 0))), meter);
        self.resources.workers.run(effort::of_state(state_bytes), job).await.0
    }
}
