//! A batch of ticks, as columns.

use std::ops::Range;

/// How far a price may lie from zero, in grid units. The difference of two fits in 64 bits.
pub const MAX_GRID_UNITS: i64 = 4_000_000_000_000_000_000;

/// Bids with asks, or one column of prices that stand for both.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Quotes<T> {
    /// What selling fetches.
    pub bids: Vec<T>,
    /// What buying costs, where that differs.
    pub asks: Option<Vec<T>>,
}

impl<T: Copy> Quotes<T> {
    /// One price a tick.
    pub fn single(prices: Vec<T>) -> Self {
        Self { bids: prices, asks: None }
    }

    /// What buying costs.
    pub fn asks(&self) -> &[T] {
        self.asks.as_ref().unwrap_or(&self.bids)
    }

    fn extend(&mut self, later: &Self) {
        self.bids.extend(&later.bids);
        if let Some(asks) = &mut self.asks {
            asks.extend(later.asks());
        }
    }

    /// New quotes from the same change to each column.
    pub fn map<U>(&self, change: impl Fn(&[T]) -> Vec<U>) -> Quotes<U> {
        Quotes { bids: change(&self.bids), asks: self.asks.as_deref().map(change) }
    }
}

/// The price columns, in either encoding.
#[derive(Clone, Debug, PartialEq)]
pub enum Prices {
    /// Each stands for the shortest decimal that prints it.
    Doubles(Quotes<f64>),
    /// Grid units.
    Fixed(Quotes<i64>),
}

impl Default for Prices {
    fn default() -> Self {
        Self::Doubles(Quotes::default())
    }
}

/// One batch. The solver checks it, since most checks depend on the rules and on earlier batches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ticks {
    /// The price columns.
    pub prices: Prices,
    /// Unix nanoseconds, or empty.
    pub times: Vec<i64>,
    /// What the caller held after each tick, or empty.
    pub positions: Vec<i32>,
}

impl Ticks {
    /// The number of ticks.
    pub fn len(&self) -> usize {
        self.column_lengths().0
    }

    /// Whether there are no ticks.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The lengths of the first price column and, with quotes, of the asks.
    pub fn column_lengths(&self) -> (usize, Option<usize>) {
        match &self.prices {
            Prices::Doubles(quotes) => (quotes.bids.len(), quotes.asks.as_ref().map(Vec::len)),
            Prices::Fixed(quotes) => (quotes.bids.len(), quotes.asks.as_ref().map(Vec::len)),
        }
    }

    /// What the API calls the columns of bids and of asks in this batch's form.
    pub fn column_names(&self) -> [&'static str; 2] {
        match (&self.prices, self.column_lengths().1) {
            (Prices::Doubles(_), None) => ["prices"; 2],
            (Prices::Doubles(_), Some(_)) => ["bids", "asks"],
            (Prices::Fixed(_), None) => ["fixed_prices"; 2],
            (Prices::Fixed(_), Some(_)) => ["fixed_bids", "fixed_asks"],
        }
    }

    /// The memory that the columns take.
    pub fn bytes(&self) -> usize {
        let (bids, asks) = self.column_lengths();
        8 * (bids + asks.unwrap_or(0) + self.times.len()) + 4 * self.positions.len()
    }

    /// Whether `other` has the same columns, so that the two can be joined.
    pub fn has_columns_of(&self, other: &Self) -> bool {
        let columns = |ticks: &Self| (ticks.column_names(), ticks.times.is_empty(), ticks.positions.is_empty());
        columns(self) == columns(other)
    }

    /// Adds `later`, which has the same columns.
    pub fn extend(&mut self, later: &Self) {
        match (&mut self.prices, &later.prices) {
            (Prices::Doubles(quotes), Prices::Doubles(later)) => quotes.extend(later),
            (Prices::Fixed(quotes), Prices::Fixed(later)) => quotes.extend(later),
            _ => unreachable!("batches of different forms are never joined"),
        }
        self.times.extend(&later.times);
        self.positions.extend(&later.positions);
    }

    /// A copy of some ticks of a batch whose columns are of equal length.
    pub fn slice(&self, range: Range<usize>) -> Self {
        fn part<T: Copy>(column: &[T], range: &Range<usize>) -> Vec<T> {
            column.get(range.clone()).unwrap_or_default().to_vec()
        }
        let prices = match &self.prices {
            Prices::Doubles(quotes) => Prices::Doubles(quotes.map(|column| part(column, &range))),
            Prices::Fixed(quotes) => Prices::Fixed(quotes.map(|column| part(column, &range))),
        };
        Self { prices, times: part(&self.times, &range), positions: part(&self.positions, &range) }
    }
}

impl From<Prices> for Ticks {
    fn from(prices: Prices) -> Self {
        Self { prices, ..Self::default() }
    }
}
