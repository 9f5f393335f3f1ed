//! What a model can be trained on: one row for each tick.

/// Columns with one entry for each tick. Each double is the nearest to the exact value.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Labels {
    /// What the best plan holds after the tick.
    pub positions: Vec<f64>,
    /// The best total of any plan that is long after this tick, less the best of any that is flat after it. NaN on the
    /// last tick of the input or of a session. Empty if longs are not allowed, and under a cap, a delay, a minimum hold or order limits.
    pub long_advantages: Vec<f64>,
    /// The same for being short.
    pub short_advantages: Vec<f64>,
    /// The best total from this tick on for a trader who arrives flat and is long after it, less the best for one who
    /// stays flat. Earlier prices cannot change it. It is NaN or empty where `long_advantages` is.
    pub long_entry_advantages: Vec<f64>,
    /// The same for being short.
    pub short_entry_advantages: Vec<f64>,
    /// The tick from which no later input, nor its end, can change this row. The tick count if only the end did.
    pub known_indices: Vec<u64>,
    /// The best profit up to this tick.
    pub profits: Vec<f64>,
    /// The caller's own, up to this tick. Empty without positions or fills.
    pub achieved_profits: Vec<f64>,
}

impl Labels {
    /// The memory that the columns take.
    pub(crate) fn bytes(&self) -> usize {
        let doubles = [
            &self.positions,
            &self.long_advantages,
            &self.short_advantages,
            &self.long_entry_advantages,
            &self.short_entry_advantages,
            &self.profits,
            &self.achieved_profits,
        ];
        8 * (doubles.map(Vec::len).iter().sum::<usize>() + self.known_indices.len())
    }
}
