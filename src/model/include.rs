//! What the caller wants back.

/// What to find besides the totals. The default is nothing, which is fastest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Include {
    pub(crate) trades: bool,
    pub(crate) frontier: bool,
}

impl Include {
    /// Adds the trades of the best plan.
    #[must_use]
    pub fn with_trades(self) -> Self {
        Self { trades: true, ..self }
    }

    /// Adds the frontier: the best profit with at most 1, 2, ... trades.
    #[must_use]
    pub fn with_frontier(self) -> Self {
        Self { frontier: true, ..self }
    }
}
