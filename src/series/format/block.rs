//! Consecutive ticks in the form in which they were sent, so a replay rounds and counts as they did.

use super::seal::{place, seal, unseal};
use crate::{
    model::{Prices, Quotes, Ticks},
    packing::{array, put, put_integers, take, take_integers},
};

/// Bounds what must be read to reach one tick.
pub const MAX_BLOCK_TICKS: usize = 1 << 15;

const FIXED: u8 = 1;
const ASKS: u8 = 2;
const TIMES: u8 = 4;
const POSITIONS: u8 = 8;

/// Encodes `ticks`, which start at `first_index` of the series.
pub fn encode_block(series_id: i64, first_index: u64, ticks: &Ticks<'_>) -> Vec<u8> {
    let flag = |flag: u8, present: bool| if present { flag } else { 0 };
    let flags = flag(FIXED, matches!(ticks.prices, Prices::Fixed(_)))
        | flag(ASKS, ticks.column_lengths().1.is_some())
        | flag(TIMES, !ticks.times.is_empty())
        | flag(POSITIONS, !ticks.positions.is_empty());
    let mut body = Vec::with_capacity(ticks.bytes() + 64);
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
    seal(&place(series_id, first_index), body)
}

/// `None` for anything but a whole block that belongs at this place.
pub fn decode_block(series_id: i64, first_index: u64, record: &[u8]) -> Option<Ticks<'static>> {
    let body = &mut unseal(&place(series_id, first_index), record)?;
    let ([flags], count) = (array(body)?, u32::from_le_bytes(array(body)?) as usize);
    if flags >= 2 * POSITIONS || !(1..=MAX_BLOCK_TICKS).contains(&count) {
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
    body.is_empty().then_some(Ticks::new(prices).with_times(times).with_positions(positions))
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
        for flags in (0..16).cycle().take(640) {
            let (count, bits) = (random.usize(1..12), random.u32(0..64));
            let mut column =
                |present: bool| (0..count * usize::from(present)).map(|_| random.i64(..) >> bits).collect::<Vec<_>>();
            let fixed = Quotes::new(column(true), Some(column(true)).filter(|_| flags & ASKS != 0));
            let doubles = fixed.map(|column| column.iter().map(|&units| units as f64 / 7.0).collect::<Vec<_>>());
            let ticks = Ticks {
                prices: if flags & FIXED != 0 { Prices::Fixed(fixed) } else { Prices::Doubles(doubles) },
                times: column(flags & TIMES != 0).into(),
                positions: column(flags & POSITIONS != 0).iter().map(|value| (value % 2) as i32).collect(),
            };
            let start = random.usize(..count);
            let mut record = encode_block(7, 100, &ticks.slice(start..count));
            assert_eq!(decode_block(7, 100, &record), Some(ticks.slice(start..count)));
            assert_eq!((decode_block(8, 100, &record), decode_block(7, 101, &record)), (None, None));
            let at = random.usize(..record.len());
            assert_eq!(decode_block(7, 100, &record[..at]), None);
            record[at] ^= 1 << random.u8(..8);
            assert_eq!(decode_block(7, 100, &record), None);
        }
    }
}
