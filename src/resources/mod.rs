//! The memory and the processors that all calls share.

mod budget;
mod metered;
mod workers;

use std::sync::Arc;

pub use budget::{Budget, Lease};
pub use metered::{Meter, Metered};
use workers::Workers;

use crate::engine::Limits;

/// Shared by every call of one server.
#[derive(Debug)]
pub struct Resources {
    pub budget: Arc<Budget>,
    pub workers: Workers,
    limits: Limits,
}

impl Resources {
    /// `limits` bound each solver, and `budget_bytes` all state together.
    pub fn new(limits: Limits, budget_bytes: usize) -> std::io::Result<Arc<Self>> {
        Ok(Arc::new(Self { budget: Budget::new(budget_bytes), workers: Workers::start()?, limits }))
    }
}
