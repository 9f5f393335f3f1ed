//! How the engine's caller bounds its memory and work, and stops it.

use crate::model::{Error, Field, wording};

/// Asked every so often whether the engine may go on.
pub trait Supervisor {
    /// The most ticks times trades that the general machine may be given.
    fn max_work(&self) -> u64;

    /// Refuses when the solver's state is too large or its answer is no longer wanted.
    fn allow(&mut self, state_bytes: usize) -> Result<(), Error>;
}

/// Adds some bytes that are held beside the state to what a supervisor is told of.
pub struct Beside<'a>(pub &'a mut dyn Supervisor, pub usize);

impl Supervisor for Beside<'_> {
    fn max_work(&self) -> u64 {
        self.0.max_work()
    }

    fn allow(&mut self, state_bytes: usize) -> Result<(), Error> {
        self.0.allow(state_bytes + self.1)
    }
}

/// Fixed limits on one solver.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most memory that its state may take.
    pub state_bytes: usize,
    /// See [`Supervisor::max_work`].
    pub work: u64,
}

impl Limits {
    /// The limits of `profit solve`, and of a server that was given no others.
    pub const DEFAULT: Self = Self { state_bytes: 1 << 30, work: 10_000_000_000 };
    /// For a caller who owns the process, so that only the work is limited.
    pub const OWN_PROCESS: Self = Self { state_bytes: usize::MAX, ..Self::DEFAULT };
}

impl Supervisor for Limits {
    fn max_work(&self) -> u64 {
        self.work
    }

    fn allow(&mut self, state_bytes: usize) -> Result<(), Error> {
        if state_bytes <= self.state_bytes {
            return Ok(());
        }
        Err(Error::limit(wording![
            format!("this series needs more than the {} bytes of state that one call may hold; ", self.state_bytes),
            wording![
                "lower ",
                Field::Rule("max_trades"),
                ", ",
                Field::Rule("max_position"),
                ", the delay or the minimum hold"
            ],
            ", ask for no trades, frontier or labels, or review fewer ticks",
        ]))
    }
}
