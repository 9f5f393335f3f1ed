//! Why a series could not be solved.

use std::fmt::Display;

/// A refusal, with a message for the person who sent the input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input is wrong, and sending it again cannot help.
    #[error("{field}: {problem}")]
    Invalid {
        /// The request's field, with the tick's index in the whole series where there is one.
        field: String,
        /// The cause and the remedy.
        problem: String,
    },
    /// The input is legal but past a documented limit.
    #[error("{0}")]
    Limit(String),
    /// Nobody waits for the answer any more.
    #[error("the call was cancelled")]
    Cancelled,
}

impl Error {
    /// A fault in a field as a whole.
    pub fn invalid(field: impl Display, problem: impl Display) -> Self {
        Self::Invalid { field: field.to_string(), problem: problem.to_string() }
    }

    /// A fault in one value of a column of ticks.
    pub fn invalid_tick(column: &str, index: u64, problem: impl Display) -> Self {
        Self::invalid(format_args!("ticks.{column}[{index}]"), problem)
    }
}
