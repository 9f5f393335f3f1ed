//! Consecutive ticks in the form in which they were sent, so a replay rounds and counts as they did.

use std::ops::Range;

use super::seal::{place, seal, unseal};
use crate::model::{
    Decimal, Fill, Prices, Quotes, Ticks,
    packing::{array, put, put_integers, skip_integers, take, take_integers},
};

/// Bounds what must be read to reach one tick.
pub const MAX_BLOCK_TICKS: usize = 1 << 15;
/// A new block has more fills than this only if one tick has. Older releases wrote blocks with any number.
pub const MAX_BLOCK_FILLS: usize = 1 << 12;
/// An index, and a quantity's digits and exponent, and two absent values.
const SMALLEST_FILL_BYTES: usize = 5;

const FIXED: u8 = 1;
const ASKS: u8 = 2;
const TIMES: u8 = 4;
const POSITIONS: u8 = 8;
const FILLS: u8 = 16;
const SIZES: u8 = 32;

/// What a block holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents<'a> {
    /// In the form in which they were sent.
    pub ticks: Ticks<'a>,
    /// What the caller held before the first of these ticks, so that a range can start anywhere. Beside
    /// positions, formats 1 and 2 left it at 0.
    pub opening_position: Decimal,
}

impl Contents<'_> {
    /// Borrows some of its ticks. Its own first tick is `first_index` of its series.
    pub fn slice(&self, first_index: u64, range: Range<usize>) -> Contents<'_> {
        let earlier = Contents { ticks: self.ticks.slice(first_index, 0..range.start), ..*self };
        Contents { ticks: self.ticks.slice(first_index, range), opening_position: earlier.closing_position() }
    }

    /// What the caller holds after the last of its ticks.
    pub fn closing_position(&self) -> Decimal {
        self.ticks.position_after(self.opening_position)
    }
}

impl Contents<'static> {
    /// [`Self::slice`] that borrows nothing. The fills are not copied, since one tick can have very many.
    pub fn narrowed(mut self, first_index: u64, range: Range<usize>) -> Self {
        if range.len() == self.ticks.len() {
            return self;
        }
        let opening_position = self.slice(first_index, range.clone()).opening_position;
        let mut fills = std::mem::take(&mut self.ticks.fills).into_owned();
        fills.retain(|fill| range.contains(&((fill.index - first_index) as usize)));
        Self { ticks: self.ticks.slice(first_index, range).copied().with_fills(fills), opening_position }
    }

    /// Adds the ticks that come next, if they have the same columns and a block can hold both.
    pub fn join(&mut self, later: &Self) -> bool {
        let fits = self.ticks.has_columns_of(&later.ticks)
            && self.ticks.len() + later.ticks.len() <= MAX_BLOCK_TICKS
            && self.ticks.fills.len() + later.ticks.fills.len() <= MAX_BLOCK_FILLS;
        if fits {
            self.ticks.extend(&later.ticks);
        }
        fits
    }
}

/// A fill's place in its block, and its quantity, price and fee, each as digits and an exponent.
type SavedFill = (u16, (i128, i32), Option<(i128, i32)>, Option<(i128, i32)>);

/// Encodes ticks that start at `first_index` of the series.
pub fn encode_block(series_id: i64, first_index: u64, Contents { ticks, opening_position }: &Contents<'_>) -> Vec<u8> {
    let flag = |flag: u8, present: bool| if present { flag } else { 0 };
    let flags = flag(FIXED, matches!(ticks.prices, Prices::Fixed(_)))
        | flag(ASKS, ticks.column_lengths().1.is_some())
        | flag(TIMES, !ticks.times.is_empty())
        | flag(POSITIONS, !ticks.positions.is_empty())
        | flag(SIZES, ticks.has_sizes())
        | flag(FILLS, !ticks.fills.is_empty() || !opening_position.is_zero());
    let mut body = Vec::with_capacity(ticks.bytes() - size_of_val(&*ticks.fills) + 64);
    body.push(flags);
    body.extend((ticks.len() as u32).to_le_bytes());
    match &ticks.prices {
        Prices::Doubles(quotes) => quotes.columns().for_each(|column| put(&mut body, column, f64::to_le_bytes)),
        Prices::Fixed(quotes) => quotes.columns().for_each(|column| put_integers(&mut body, column)),
    }
    if !ticks.times.is_empty() {
        put_integers(&mut body, &ticks.times);
    }
    put(&mut body, &ticks.positions, |position| [position as u8]);
    ticks.sizes.iter().for_each(|column| put(&mut body, column, f64::to_le_bytes));
    if flags & FILLS != 0 {
        let parts = |value: Decimal| value.trimmed().parts();
        let save = |fill: &Fill| -> SavedFill {
            ((fill.index - first_index) as u16, parts(fill.quantity), fill.price.map(parts), fill.fee.map(parts))
        };
        body = postcard::to_extend(&(parts(*opening_position), ticks.fills.len()), body).expect("a vector grows");
        for fill in ticks.fills.iter() {
            body = postcard::to_extend(&save(fill), body).expect("a vector grows");
        }
    }
    seal(&place(series_id, first_index), body)
}

fn take_saved<'a, T: serde::Deserialize<'a>>(body: &mut &'a [u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(body).ok()?;
    *body = rest;
    Some(value)
}

/// The position before the block, and the number of fills that follow.
fn take_fills_heading(body: &mut &[u8]) -> Option<((i128, i32), usize)> {
    take_saved(body).filter(|(_, count)| *count <= body.len() / SMALLEST_FILL_BYTES)
}

/// The memory that [`decode_block`] would take for `record`. `None` if it is damaged.
pub fn decoded_bytes(mut record: &[u8]) -> Option<usize> {
    let body = &mut record;
    let [flags] = array(body)?;
    let count =
        Some(u32::from_le_bytes(array(body)?) as usize).filter(|count| (1..=MAX_BLOCK_TICKS).contains(count))?;
    let has = |flag: u8| usize::from(flags & flag != 0);
    let price_columns = 1 + has(ASKS);
    let integer_columns = has(FIXED) * price_columns + has(TIMES);
    let column_bytes = count * (8 * (price_columns + has(TIMES) + 2 * has(SIZES)) + 4 * has(POSITIONS));
    if flags & FILLS == 0 {
        return Some(column_bytes);
    }
    body.split_off(..(1 - has(FIXED)) * price_columns * 8 * count)?;
    (0..integer_columns).try_for_each(|_| skip_integers(body, count))?;
    body.split_off(..count * (has(POSITIONS) + 16 * has(SIZES)))?;
    Some(column_bytes + take_fills_heading(body)?.1 * size_of::<Fill>())
}

/// `None` for anything but a whole block that belongs at this place.
pub fn decode_block(series_id: i64, first_index: u64, record: &[u8]) -> Option<Contents<'static>> {
    let body = &mut unseal(&place(series_id, first_index), record)?;
    let ([flags], count) = (array(body)?, u32::from_le_bytes(array(body)?) as usize);
    if flags >= 2 * SIZES || !(1..=MAX_BLOCK_TICKS).contains(&count) {
        return None;
    }
    let has = |flag: u8| flags & flag != 0;
    let prices = match has(FIXED) {
        true => Prices::Fixed(quotes(has(ASKS), || take_integers(body, count))?),
        false => Prices::Doubles(quotes(has(ASKS), || take(body, count, f64::from_le_bytes))?),
    };
    let times = if has(TIMES) { take_integers(body, count)? } else { Vec::new() };
    let positions: Vec<i32> =
        take(body, if has(POSITIONS) { count } else { 0 }, |byte| i8::from_le_bytes(byte).into())?;
    let mut sizes = || take(body, if has(SIZES) { count } else { 0 }, f64::from_le_bytes);
    let (bid_sizes, ask_sizes) = (sizes()?, sizes()?);
    let (opening, fill_count) = if has(FILLS) { take_fills_heading(body)? } else { ((0, 0), 0) };
    let decimal = |(digits, exponent): (i128, i32)| Decimal::from_parts(digits, exponent.clamp(-999, 999));
    let fill = |(at, quantity, price, fee): SavedFill| Fill {
        price: price.map(decimal),
        fee: fee.map(decimal),
        ..Fill::new(first_index + u64::from(at), decimal(quantity))
    };
    let mut fills = Vec::with_capacity(fill_count);
    for _ in 0..fill_count {
        fills.push(fill(take_saved(body)?));
    }
    let ticks = Ticks::new(prices)
        .with_times(times)
        .with_positions(positions)
        .with_sizes(bid_sizes, ask_sizes)
        .with_fills(fills);
    (body.is_empty() && ticks.check_shape(first_index).is_ok())
        .then(|| Contents { ticks, opening_position: decimal(opening) })
}

fn quotes<T: Copy>(with_asks: bool, mut column: impl FnMut() -> Option<Vec<T>>) -> Option<Quotes<'static, T>> {
    Some(Quotes::new(column()?, if with_asks { Some(column()?) } else { None }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_comes_back_and_any_damage_is_seen() {
        let mut random = fastrand::Rng::with_seed(1);
        for flags in (0..64).cycle().take(640) {
            let (count, bits) = (random.usize(1..12), random.u32(0..64));
            let mut column =
                |present: bool| (0..count * usize::from(present)).map(|_| random.i64(..) >> bits).collect::<Vec<_>>();
            let fixed = Quotes::new(column(true), Some(column(true)).filter(|_| flags & ASKS != 0));
            let doubles = fixed.map(|column| column.iter().map(|&units| units as f64 / 7.0).collect::<Vec<_>>());
            let ticks = Ticks {
                prices: if flags & FIXED != 0 { Prices::Fixed(fixed) } else { Prices::Doubles(doubles) },
                times: column(flags & TIMES != 0).into(),
                positions: column(flags & POSITIONS != 0).iter().map(|value| (value % 2) as i32).collect(),
                sizes: [(); 2].map(|()| column(flags & SIZES != 0).iter().map(|&size| size as f64).collect()),
                fills: (0..)
                    .zip(column(flags & FILLS != 0))
                    .map(|(index, value)| Fill {
                        fee: Some(Decimal::new(value.into(), 3)),
                        ..Fill::new(index, (value % 9).into())
                    })
                    .collect(),
                ..Ticks::default()
            };
            let start = random.usize(..count);
            let whole = Contents { ticks, opening_position: Decimal::default() };
            let (part, first) = (whole.slice(0, start..count), start as u64);
            let mut record = encode_block(7, first, &part);
            assert_eq!(decoded_bytes(&record), Some(part.ticks.bytes()));
            assert_eq!(whole.clone().narrowed(0, start..count), part);
            assert_eq!(decode_block(7, first, &record), Some(part));
            assert_eq!((decode_block(8, first, &record), decode_block(7, first + 1, &record)), (None, None));
            let at = random.usize(..record.len());
            assert_eq!(decode_block(7, first, &record[..at]), None);
            record[at] ^= 1 << random.u8(..8);
            assert_eq!(decode_block(7, first, &record), None);
        }
    }
}
