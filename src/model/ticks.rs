//! Ticks as columns, borrowed or owned.

use std::{borrow::Cow, ops::Range};

use super::{
    decimal::Decimal,
    error::Error,
    fill::{Fill, check_fills},
    quantity::{self, ONE_UNIT, Units},
};

/// Bids with asks, or one column of prices that stand for both.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Quotes<'a, T: Copy> {
    /// What selling fetches.
    pub bids: Cow<'a, [T]>,
    /// What buying costs, where that differs.
    pub asks: Option<Cow<'a, [T]>>,
}

impl<'a, T: Copy> Quotes<'a, T> {
    pub fn new<C: Into<Cow<'a, [T]>>>(bids: C, asks: Option<C>) -> Self {
        Self { bids: bids.into(), asks: asks.map(Into::into) }
    }

    /// What buying costs.
    pub fn asks(&self) -> &[T] {
        self.asks.as_ref().unwrap_or(&self.bids)
    }

    /// The one or two columns that were given.
    pub fn columns(&self) -> impl Iterator<Item = &[T]> {
        [Some(&*self.bids), self.asks.as_deref()].into_iter().flatten()
    }

    /// New quotes from the same change to each column.
    pub fn map<'s, 'b, U: Copy, C: Into<Cow<'b, [U]>>>(&'s self, change: impl Fn(&'s [T]) -> C) -> Quotes<'b, U> {
        Quotes::new(change(&self.bids), self.asks.as_deref().map(change))
    }

    fn extend(&mut self, later: &Quotes<'_, T>) {
        self.bids.to_mut().extend(&*later.bids);
        if let Some(asks) = &mut self.asks {
            asks.to_mut().extend(later.asks());
        }
    }
}

/// The price columns, in either encoding.
#[derive(Clone, Debug, PartialEq)]
pub enum Prices<'a> {
    /// Each stands for the shortest decimal that prints it.
    Doubles(Quotes<'a, f64>),
    /// Grid units.
    Fixed(Quotes<'a, i64>),
}

impl Prices<'_> {
    /// The same prices as doubles. An error is the first price that has more digits than a double holds.
    pub fn to_doubles(&self, scale: u32) -> Result<Prices<'static>, Decimal> {
        let quotes = match self {
            Self::Doubles(quotes) => return Ok(Prices::Doubles(quotes.map(<[_]>::to_vec))),
            Self::Fixed(quotes) => quotes,
        };
        let price = |&units: &i64| Decimal::new(units.into(), scale);
        // Every decimal of up to 15 digits comes back from its double.
        let mut long_prices = quotes.columns().flatten().filter(|units| units.abs() >= 10_i64.pow(15)).map(price);
        match long_prices.find(|price| Decimal::from_double(price.to_double()) != Some(*price)) {
            Some(price) => Err(price),
            None => Ok(Prices::Doubles(
                quotes.map(|column| Vec::from_iter(column.iter().map(|units| price(units).to_double()))),
            )),
        }
    }
}

impl Default for Prices<'_> {
    fn default() -> Self {
        Self::Doubles(Quotes::default())
    }
}

/// What is known to be meant as it stands, however much it looks like a slip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    #[default]
    Nothing,
    /// The times are nanoseconds, even if they are as small as those of January 1970.
    Times,
    /// The ticks have been accepted once already.
    Everything,
}

/// The unit in which `time` would be a moment of the years 2004 to 2033, if that is not nanoseconds.
pub fn mistaken_unit(time: i64) -> Option<&'static str> {
    let units = [("seconds", 1), ("milliseconds", 1000), ("microseconds", 1_000_000)];
    let is_recent = |in_a_second: i64| (1_100_000_000 * in_a_second..=2_000_000_000 * in_a_second).contains(&time);
    units.into_iter().find_map(|(unit, in_a_second)| is_recent(in_a_second).then_some(unit))
}

/// What the API calls the columns of bars.
pub const BAR_COLUMNS: [&str; 3] = ["opens", "highs", "lows"];

/// Consecutive ticks, oldest first, as columns of equal length.
///
/// Each column is a slice, which is borrowed, or a `Vec`, which is moved in. Neither is copied. The values are checked
/// when they are solved, since most checks depend on the rules and on earlier batches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ticks<'a> {
    pub(crate) prices: Prices<'a>,
    /// Unix nanoseconds, or empty.
    pub(crate) times: Cow<'a, [i64]>,
    /// What the caller held after each tick, or empty.
    pub(crate) positions: Cow<'a, [i32]>,
    /// At the bids and at the asks, or empty.
    pub(crate) sizes: [Cow<'a, [f64]>; 2],
    pub(crate) fills: Cow<'a, [Fill]>,
    /// The opens, the highs and the lows. Only a review reads and checks them, so a slice has none.
    pub(crate) bars: Option<Box<[Cow<'a, [f64]>; 3]>>,
    pub(crate) trust: Trust,
}

impl<'a> Ticks<'a> {
    /// One price a tick. Each double stands for the shortest decimal that prints it, rounded half to even onto the grid.
    pub fn prices(prices: impl Into<Cow<'a, [f64]>>) -> Self {
        Self::new(Prices::Doubles(Quotes::new(prices, None)))
    }

    /// What selling fetches and what buying costs at each tick, as doubles.
    pub fn quotes(bids: impl Into<Cow<'a, [f64]>>, asks: impl Into<Cow<'a, [f64]>>) -> Self {
        Self::new(Prices::Doubles(Quotes::new(bids.into(), Some(asks.into()))))
    }

    /// One price a tick, in grid units: 12345 is 123.45 at scale 2. The rules must state their scale.
    pub fn fixed_prices(prices: impl Into<Cow<'a, [i64]>>) -> Self {
        Self::new(Prices::Fixed(Quotes::new(prices, None)))
    }

    /// Bids and asks in grid units. The rules must state their scale.
    pub fn fixed_quotes(bids: impl Into<Cow<'a, [i64]>>, asks: impl Into<Cow<'a, [i64]>>) -> Self {
        Self::new(Prices::Fixed(Quotes::new(bids.into(), Some(asks.into()))))
    }

    /// Adds Unix nanoseconds, which never decrease. Give them with every batch of a series, or with none.
    #[must_use]
    pub fn with_times(self, times: impl Into<Cow<'a, [i64]>>) -> Self {
        Self { times: times.into(), ..self }
    }

    /// Says that the times are nanoseconds for certain. Where the rules or the periods use times, a first one that looks
    /// like today's Unix seconds, milliseconds or microseconds is otherwise refused.
    #[must_use]
    pub fn with_certain_times(self) -> Self {
        Self { trust: self.trust.max(Trust::Times), ..self }
    }

    /// Adds what the caller really held after each tick, -1, 0 or 1, to be scored against the best. Each change is a
    /// fill at that tick's quote.
    #[must_use]
    pub fn with_positions(self, positions: impl Into<Cow<'a, [i32]>>) -> Self {
        Self { positions: positions.into(), ..self }
    }

    /// Adds the quantities on offer at the bids and at the asks. Give them with every batch of a series, or with none.
    #[must_use]
    pub fn with_sizes(self, bid_sizes: impl Into<Cow<'a, [f64]>>, ask_sizes: impl Into<Cow<'a, [f64]>>) -> Self {
        Self { sizes: [bid_sizes.into(), ask_sizes.into()], ..self }
    }

    /// Says that each tick is the close of a bar with this open, high and low. Only a [`review`](crate::review()) uses
    /// them, for the best and the worst moment of each round trip.
    #[must_use]
    pub fn with_bars<C: Into<Cow<'a, [f64]>>>(self, opens: C, highs: C, lows: C) -> Self {
        let bars = [opens, highs, lows].map(Into::into);
        Self { bars: bars.iter().any(|column| !column.is_empty()).then(|| Box::new(bars)), ..self }
    }

    pub(crate) fn has_sizes(&self) -> bool {
        self.sizes.iter().any(|column| !column.is_empty())
    }

    /// Adds what the caller really traded at these ticks, in order, to be scored against the best. Any batch may have
    /// some, unless it has positions.
    #[must_use]
    pub fn with_fills(self, fills: impl Into<Cow<'a, [Fill]>>) -> Self {
        Self { fills: fills.into(), ..self }
    }

    pub(crate) fn without_own_trading(self) -> Self {
        Self { positions: Cow::default(), fills: Cow::default(), ..self }
    }

    pub(crate) fn has_own_trading(&self) -> bool {
        !self.fills.is_empty() || !self.positions.is_empty()
    }

    /// Its fills, or those that its positions stand for. It begins at `first_index`, where `before` was held.
    pub(crate) fn own_fills(&self, first_index: u64, mut before: Units) -> impl Iterator<Item = Fill> {
        let changes = (first_index..).zip(&*self.positions).filter_map(move |(index, &position)| {
            let position = Units::from(position) * ONE_UNIT;
            let change = position - std::mem::replace(&mut before, position);
            // A fill of nothing starts the score, also where the caller begins flat.
            (change != 0 || index == first_index).then(|| Fill::new(index, quantity::from_units(change)))
        });
        changes.chain(self.fills.iter().copied())
    }

    /// What is held after it, if `before` was held before it. Its fills have been checked.
    pub(crate) fn position_after(&self, before: Decimal) -> Decimal {
        let add = |position: Decimal, fill: &Fill| position.plus(fill.quantity).expect("quantities stay within 1e12");
        self.positions.last().map_or_else(|| self.fills.iter().fold(before, add), |&last| i64::from(last).into())
    }

    pub(crate) fn new(prices: Prices<'a>) -> Self {
        Self { prices, ..Self::default() }
    }

    /// The number of ticks.
    pub fn len(&self) -> usize {
        self.column_lengths().0
    }

    /// Whether there are no ticks.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The lengths of the first price column and, with quotes, of the asks.
    pub(crate) fn column_lengths(&self) -> (usize, Option<usize>) {
        match &self.prices {
            Prices::Doubles(quotes) => (quotes.bids.len(), quotes.asks.as_deref().map(<[_]>::len)),
            Prices::Fixed(quotes) => (quotes.bids.len(), quotes.asks.as_deref().map(<[_]>::len)),
        }
    }

    /// What the API calls the columns of bids and of asks in this batch's form.
    pub(crate) fn column_names(&self) -> [&'static str; 2] {
        match (&self.prices, self.column_lengths().1) {
            (Prices::Doubles(_), None) => ["prices"; 2],
            (Prices::Doubles(_), Some(_)) => ["bids", "asks"],
            (Prices::Fixed(_), None) => ["fixed_prices"; 2],
            (Prices::Fixed(_), Some(_)) => ["fixed_bids", "fixed_asks"],
        }
    }

    /// Refuses columns that differ in length, and misplaced fills. `first_index` is the batch's place in its series.
    #[inline]
    pub(crate) fn check_shape(&self, first_index: u64) -> Result<(), Error> {
        let (length, asks) = self.column_lengths();
        let sent = |length: usize| Some(length).filter(|&length| length > 0);
        let [bid_sizes, ask_sizes] = self.sizes.each_ref().map(|column| self.has_sizes().then_some(column.len()));
        let others = [asks, sent(self.times.len()), sent(self.positions.len()), bid_sizes, ask_sizes]
            .map(|other| other.unwrap_or(length));
        let Some(at) = others.iter().position(|&other| other != length) else {
            return check_fills(&self.fills, first_index..first_index.saturating_add(length as u64));
        };
        let [bids_name, asks_name] = self.column_names();
        let (name, other) = ([asks_name, "times", "positions", "bid_sizes", "ask_sizes"][at], others[at]);
        let problem = format!("this batch has {other} {name} for {length} {bids_name}; send columns of equal length");
        Err(Error::invalid_tick(name, first_index.saturating_add(other.min(length) as u64), problem))
    }

    /// The memory that the columns take.
    pub(crate) fn bytes(&self) -> usize {
        let (bids, asks) = self.column_lengths();
        8 * (bids + asks.unwrap_or(0) + self.times.len() + self.sizes[0].len() + self.sizes[1].len())
            + 4 * self.positions.len()
            + size_of_val(&*self.fills)
            + self.bars.iter().flat_map(|bars| &**bars).map(|column| 8 * column.len()).sum::<usize>()
    }

    /// Whether `other` has the same columns, so that the two can be joined.
    pub(crate) fn has_columns_of(&self, other: &Self) -> bool {
        let columns = |ticks: &Self| {
            (ticks.column_names(), ticks.times.is_empty(), ticks.positions.is_empty(), ticks.has_sizes(), ticks.trust)
        };
        columns(self) == columns(other)
    }

    /// Adds `later`, which has the same columns.
    pub(crate) fn extend(&mut self, later: &Ticks<'_>) {
        match (&mut self.prices, &later.prices) {
            (Prices::Doubles(quotes), Prices::Doubles(later)) => quotes.extend(later),
            (Prices::Fixed(quotes), Prices::Fixed(later)) => quotes.extend(later),
            _ => unreachable!("batches of different forms are never joined"),
        }
        self.extend_all_but_prices(later);
    }

    /// Adds the other columns of `later`, which has positions only if these ticks have.
    pub(crate) fn extend_all_but_prices(&mut self, later: &Ticks<'_>) {
        self.times.to_mut().extend(&*later.times);
        self.positions.to_mut().extend(&*later.positions);
        self.sizes.iter_mut().zip(&later.sizes).for_each(|(column, later)| column.to_mut().extend(&**later));
        self.fills.to_mut().extend(&*later.fills);
        if let Some((bars, later)) = self.bars.as_deref_mut().zip(later.bars.as_deref()) {
            bars.iter_mut().zip(later).for_each(|(column, later)| column.to_mut().extend(&**later));
        }
    }

    /// Borrows some ticks of a batch that is in shape, and whose own first tick is `first_index` of its series.
    #[inline]
    pub(crate) fn slice(&self, first_index: u64, range: Range<usize>) -> Ticks<'_> {
        fn part<'c, T>(column: &'c [T], range: &Range<usize>) -> &'c [T] {
            column.get(range.clone()).unwrap_or_default()
        }
        let prices = match &self.prices {
            Prices::Doubles(quotes) => Prices::Doubles(quotes.map(|column| part(column, &range))),
            Prices::Fixed(quotes) => Prices::Fixed(quotes.map(|column| part(column, &range))),
        };
        let before = |at: usize| self.fills.partition_point(|fill| fill.index < first_index + at as u64);
        let fills = self.fills[before(range.start)..before(range.end)].into();
        Ticks {
            prices,
            times: part(&self.times, &range).into(),
            positions: part(&self.positions, &range).into(),
            sizes: self.sizes.each_ref().map(|column| part(column, &range).into()),
            fills,
            bars: None,
            trust: self.trust,
        }
    }

    /// A copy that borrows nothing.
    pub(crate) fn copied(&self) -> Ticks<'static> {
        let prices = match &self.prices {
            Prices::Doubles(quotes) => Prices::Doubles(quotes.map(<[_]>::to_vec)),
            Prices::Fixed(quotes) => Prices::Fixed(quotes.map(<[_]>::to_vec)),
        };
        Ticks {
            prices,
            times: self.times.to_vec().into(),
            positions: self.positions.to_vec().into(),
            sizes: self.sizes.each_ref().map(|column| column.to_vec().into()),
            fills: self.fills.to_vec().into(),
            bars: self.bars.as_ref().map(|bars| Box::new(bars.each_ref().map(|column| column.to_vec().into()))),
            trust: self.trust,
        }
    }
}
