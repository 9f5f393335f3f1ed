//! What the caller wants back.

use super::calendar::Calendar;

/// What to find besides the totals. The default is nothing, which is fastest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Include {
    pub(crate) trades: bool,
    pub(crate) frontier: bool,
    pub(crate) periods: Option<Calendar>,
    pub(crate) labels: bool,
}

impl Include {
    /// Adds the trades of the best plan, or under order limits its fills.
    #[must_use]
    pub fn with_trades(self) -> Self {
        Self { trades: true, ..self }
    }

    /// Adds the frontier: the best profit with at most 1, 2, ... trades.
    #[must_use]
    pub fn with_frontier(self) -> Self {
        Self { frontier: true, ..self }
    }

    /// Adds the growth of the totals in each period of `calendar`. The ticks need times.
    #[must_use]
    pub fn with_periods(self, calendar: Calendar) -> Self {
        Self { periods: Some(calendar), ..self }
    }

    /// Adds [`Labels`](crate::Labels), which come at the end. Until then the solver keeps up to 64 bytes a tick, for up
    /// to 200 million ticks.
    #[must_use]
    pub fn with_labels(self) -> Self {
        Self { labels: true, ..self }
    }
}
