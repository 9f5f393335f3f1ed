//! What the handlers of both services have in common.

use std::{sync::Arc, time::Duration};

use prometheus_client::metrics::counter::Counter;

use crate::{
    driver::Solver,
    model::{Error, Ticks},
    resources::{Metered, Resources},
    wire::ticks::WireTicks,
};

pub type Answer<T> = tonic::Result<tonic::Response<T>>;

#[derive(Clone)]
pub struct Context {
    pub resources: Arc<Resources>,
    pub tick_counter: Counter,
    pub stall_timeout: Duration,
}

impl Context {
    /// Every batch that a client sends passes through here, and is counted.
    #[inline]
    pub fn receive(&self, ticks: Option<WireTicks>) -> Result<Ticks<'static>, Error> {
        let ticks = ticks.unwrap_or_default();
        // The caller charges for the batch next, so this lease only has to show that there is room.
        let _unpacking = ticks.bytes_to_unpack().map(|bytes| self.resources.budget.charge(bytes)).transpose()?;
        let ticks = Ticks::try_from(ticks)?;
        self.tick_counter.inc_by(ticks.len() as u64);
        Ok(ticks)
    }

    pub fn meter(&self, solver: Solver) -> Metered {
        Metered::new(solver, &self.resources)
    }
}
