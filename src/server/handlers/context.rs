//! What the handlers of all services have in common.

use std::sync::Arc;

use prometheus_client::metrics::{counter::Counter, family::Family};
use prost::Message;
use tonic::{Response, Status};

use super::{
    encoded::Encoded,
    responder::{Responder, Responses},
};
use crate::{
    driver::Solver,
    model::{Error, Ticks},
    resources::{Lease, Metered, Origin, Resources},
    wire::{status::code_name, ticks::WireTicks},
};

pub type Answer = tonic::Result<Response<Encoded>>;
pub type Answers = tonic::Result<Response<Responses>>;

/// A counter for each status code.
#[derive(Clone, Default)]
pub struct Refusals(pub Family<[(&'static str, &'static str); 1], Counter>);

impl Refusals {
    pub fn count(&self, status: &Status, count: usize) {
        self.0.get_or_create(&[("code", code_name(status.code()))]).inc_by(count as u64);
    }
}

#[derive(Clone)]
pub struct Counters {
    pub received_ticks: Counter,
    pub refused_batches: Refusals,
    pub stored_executions: Counter,
    pub refused_executions: Refusals,
}

#[derive(Clone)]
pub struct Context {
    pub resources: Arc<Resources>,
    pub counters: Counters,
}

impl Context {
    /// Every batch that a client sends passes through here, and is counted.
    #[inline]
    pub fn receive(&self, ticks: Option<WireTicks>) -> Result<Ticks<'static>, Error> {
        let ticks = ticks.unwrap_or_default();
        // The caller charges for the batch next, so this lease only has to show that there is room.
        let _unpacking = ticks.bytes_to_unpack().map(|bytes| self.resources.budget.charge(bytes)).transpose()?;
        let ticks = Ticks::try_from(ticks)?;
        self.counters.received_ticks.inc_by(ticks.len() as u64);
        Ok(ticks)
    }

    /// For ticks that the client sends.
    pub fn meter(&self, solver: Solver) -> Metered {
        Metered::new(solver, Origin::Client, &self.resources)
    }

    pub fn lease(&self) -> Lease {
        self.resources.budget.lease()
    }

    pub fn answer(&self, message: &impl Message) -> Answer {
        Ok(Response::new(Encoded::new(message, self.lease())?))
    }

    /// See [`Responder::start`].
    pub fn answers<M: Message + 'static, F>(&self, work: impl FnOnce(Responder<M>) -> F) -> Answers
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        Ok(Responder::start(&self.resources.budget, work))
    }
}
