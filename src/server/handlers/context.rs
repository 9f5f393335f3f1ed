//! What the handlers of both services have in common.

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

pub type Answer<M> = tonic::Result<Response<Encoded<M>>>;
pub type Answers<M> = tonic::Result<Response<Responses<M>>>;

#[derive(Clone)]
pub struct TickCounters {
    pub received: Counter,
    pub refused_batches: Family<[(&'static str, &'static str); 1], Counter>,
}

#[derive(Clone)]
pub struct Context {
    pub resources: Arc<Resources>,
    pub counters: TickCounters,
}

impl Context {
    /// Every batch that a client sends passes through here, and is counted.
    #[inline]
    pub fn receive(&self, ticks: Option<WireTicks>) -> Result<Ticks<'static>, Error> {
        let ticks = ticks.unwrap_or_default();
        // The caller charges for the batch next, so this lease only has to show that there is room.
        let _unpacking = ticks.bytes_to_unpack().map(|bytes| self.resources.budget.charge(bytes)).transpose()?;
        let ticks = Ticks::try_from(ticks)?;
        self.counters.received.inc_by(ticks.len() as u64);
        Ok(ticks)
    }

    pub fn count_refusals(&self, status: &Status, batch_count: usize) {
        self.counters.refused_batches.get_or_create(&[("code", code_name(status.code()))]).inc_by(batch_count as u64);
    }

    /// For ticks that the client sends.
    pub fn meter(&self, solver: Solver) -> Metered {
        Metered::new(solver, Origin::Client, &self.resources)
    }

    pub fn lease(&self) -> Lease {
        self.resources.budget.lease()
    }

    pub fn answer<M: Message>(&self, message: &M) -> Answer<M> {
        Ok(Response::new(Encoded::new(message, self.lease())?))
    }

    /// See [`Responder::start`].
    pub fn answers<M: Message + 'static, F>(&self, work: impl FnOnce(Responder<M>) -> F) -> Answers<M>
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        Ok(Responder::start(&self.resources.budget, work))
    }
}
