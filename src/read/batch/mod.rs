//! Consecutive rows as typed columns. Every format decodes to these.

mod bytes;
mod numbers;
mod times;

use bytes::{put_column, take_column};
pub use numbers::Numbers;
pub use times::{Spelling, TimeForm, Times};

use super::cells::number::Mark;

/// Rows in one batch: enough to make handing it on cheap, and few enough to stay in the cache.
pub const BATCH_ROWS: usize = 1 << 15;

/// A number that a row may have beside its prices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Extra {
    Position,
    BidSize,
    AskSize,
    /// This and the rest are for a file of fills, whose quantities take the place of prices.
    FillPrice,
    /// The index of its tick, which places it more exactly than a time can.
    TickIndex,
    Fee,
    /// 1 for a purchase and -1 for a sale.
    Side,
}

/// A column that the file lacks is empty.
#[derive(Clone, Default)]
pub struct Batch {
    pub lines: Vec<i64>,
    /// The price, or the bid and the ask.
    pub prices: Vec<Numbers>,
    /// An adjusted close beside the close, which shows where the shares were split.
    pub adjusted: Numbers,
    pub times: Times,
    pub extras: Vec<(Extra, Numbers)>,
    /// Each row's place in a list of symbols.
    pub symbols: Vec<i64>,
}

impl Batch {
    pub fn new(price_columns: usize, extras: impl Iterator<Item = Extra>) -> Self {
        let extras = extras.map(|extra| (extra, Numbers::default())).collect();
        Self { prices: vec![Numbers::default(); price_columns], extras, ..Self::default() }
    }

    /// 0 where the file has no symbols.
    #[inline]
    pub fn symbol(&self, row: usize) -> usize {
        self.symbols.get(row).map_or(0, |&symbol| symbol as usize)
    }

    #[inline]
    pub fn extra(&self, wanted: Extra) -> Option<&Numbers> {
        self.extras.iter().find(|(extra, _)| *extra == wanted).map(|(_, column)| column)
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Puts a row's bid and ask sizes in `latest`, where a blank leaves one unchanged. `None` if the file has no sizes.
    #[inline]
    pub fn sizes(&self, row: usize, mark: Mark, latest: &mut [f64; 2]) -> Option<[f64; 2]> {
        for (extra, latest) in [Extra::BidSize, Extra::AskSize].into_iter().zip(&mut *latest) {
            *latest = self.extra(extra)?.get(row, mark).map_or(*latest, |size| size.to_double());
        }
        Some(*latest)
    }

    /// The memory that its values take, roughly.
    pub fn bytes(&self) -> usize {
        self.len() * (24 + 9 * (self.prices.len() + self.extras.len())) + self.times.text_bytes()
    }

    /// Adds some rows of `other`, with the price columns `prices`, and without their symbols.
    pub fn extend_from(&mut self, other: &Self, prices: &[Numbers], rows: &[usize]) {
        self.lines.extend(rows.iter().map(|&row| other.lines[row]));
        self.extras.extend(other.extras[self.extras.len()..].iter().map(|(extra, _)| (*extra, Numbers::default())));
        self.extras.iter_mut().zip(&other.extras).for_each(|(column, other)| column.1.extend_from(&other.1, rows));
        self.prices.resize_with(prices.len(), Numbers::default);
        self.prices.iter_mut().zip(prices).for_each(|(column, other)| column.extend_from(other, rows));
        if other.adjusted.len() > 0 {
            self.adjusted.extend_from(&other.adjusted, rows);
        }
        self.times.extend_from(&other.times, rows);
    }

    /// What solving needs, as bytes.
    pub fn pack_values(&self) -> Vec<u8> {
        let mut bytes =
            postcard::to_stdvec(&Vec::from_iter(self.extras.iter().map(|(extra, _)| extra))).expect("a vector grows");
        self.extras.iter().for_each(|(_, column)| column.pack(&mut bytes));
        self.prices.iter().for_each(|column| column.pack(&mut bytes));
        bytes
    }

    /// The rest: mainly where and when each row is.
    pub fn pack_places(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        put_column(&mut bytes, &self.lines);
        put_column(&mut bytes, &self.symbols);
        self.adjusted.pack(&mut bytes);
        self.times.pack(&mut bytes);
        bytes
    }

    pub fn unpack_values(&mut self, bytes: &[u8]) -> Option<()> {
        let (extras, mut bytes) = postcard::take_from_bytes::<Vec<Extra>>(bytes).ok()?;
        self.extras =
            extras.into_iter().map(|extra| Some((extra, Numbers::unpack(&mut bytes)?))).collect::<Option<_>>()?;
        self.prices.clear();
        while !bytes.is_empty() {
            self.prices.push(Numbers::unpack(&mut bytes)?);
        }
        Some(())
    }

    pub fn unpack_places(&mut self, mut bytes: &[u8], form: TimeForm) -> Option<()> {
        (self.lines, self.symbols) = (take_column(&mut bytes)?, take_column(&mut bytes)?);
        self.adjusted = Numbers::unpack(&mut bytes)?;
        self.times = Times::unpack(&mut bytes, form)?;
        Some(())
    }
}
