//! The memory and the processors that all calls share, and the one adapter through which a solver uses them.

mod budget;
pub mod effort;
mod metered;
pub mod tasks;
mod workers;

pub use budget::{Budget, Cache, Lease};
pub use metered::{Metered, Origin, Resources};
