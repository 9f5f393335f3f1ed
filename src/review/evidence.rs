//! The one test of chance. If earnings are luck, each block's excess is as likely to have had the other sign.
//!
//! ```text
//! for each of 9,999 fixed patterns of signs:
//!     highest[pattern] = the greatest, over the rows, of sum(sign * block) / error
//! p_value(row) = the share of the patterns, the real one included, whose highest reaches the row's own score
//! ```
//!
//! Taking the greatest over the rows is what allows for having tried them all. It is White's reality check, in the
//! studentised form of Romano and Wolf.
//!
//! A byte of a pattern has the signs of eight blocks, so their 256 possible sums are worked out once and looked up.
//! The sums are whole numbers, which makes the result the same on every CPU.

use super::{
    blocks::{BLOCKS, Row},
    findings::Evidence,
};
use crate::{
    engine::{Backend, Supervisor},
    model::Error,
};

const PATTERNS: usize = 9_999;
/// This many rows are summed side by side, in one vector.
const LANES: usize = 8;
/// A score of 1 as a whole number. No score passes the root of 1,000, so all fit 32 bits.
const UNIT: f64 = (1 << 25) as f64;
/// Rounding each block can part two sums that are really equal by this much.
const TIE: i32 = BLOCKS as i32;

type Lanes = [i32; LANES];

/// The evidence for rows that are tested together.
pub fn test(rows: &[Row], supervisor: &mut dyn Supervisor) -> Result<Vec<Evidence>, Error> {
    let errors = Vec::from_iter(rows.iter().map(|row| row.iter().map(|block| block * block).sum::<f64>().sqrt()));
    // A short series leaves most blocks empty, and their signs do not matter.
    let used = Vec::from_iter((0..BLOCKS).filter(|&block| rows.iter().any(|row| row[block] != 0.0)));
    let mut highest = vec![i32::MIN; PATTERNS];
    let mut scores = Vec::new();
    for (rows, errors) in rows.chunks(LANES).zip(errors.chunks(LANES)) {
        supervisor.allow(0)?;
        // Lanes without a row of their own repeat the first, which leaves the greatest as it is.
        let whole = |block: usize| {
            let of_row =
                |at: usize| if errors[at] > 0.0 { (rows[at][block] / errors[at] * UNIT).round() as i32 } else { 0 };
            std::array::from_fn(|lane| of_row(if lane < rows.len() { lane } else { 0 }))
        };
        let blocks: Vec<Lanes> = used.iter().map(|&block| whole(block)).collect();
        scores.extend((0..rows.len()).map(|lane| blocks.iter().map(|block| block[lane]).sum::<i32>()));
        raise(&mut highest, &blocks);
    }
    highest.sort_unstable();
    let evidence = |((row, error), score): ((&Row, f64), i32)| {
        let as_high = PATTERNS - highest.partition_point(|&other| other < score - TIE);
        Evidence { excess: row.iter().sum::<f64>() + 0.0, error, p_value: (as_high + 1) as f64 / (PATTERNS + 1) as f64 }
    };
    Ok(rows.iter().zip(errors).zip(scores).map(evidence).collect())
}

/// Raises each pattern's highest score to those of these rows.
fn raise(highest: &mut [i32], blocks: &[Lanes]) {
    let tables = Vec::from_iter(blocks.chunks(8).map(sums_by_signs));
    let backend = Backend::default();
    let mut signs = vec![[0; 8]; tables.len().div_ceil(8)];
    for (pattern, highest) in highest.iter_mut().enumerate() {
        for (word, signs) in signs.iter_mut().enumerate() {
            *signs = random_bits(pattern, word).to_le_bytes();
        }
        *highest = backend.sum_picked(&tables, signs.as_flattened()).into_iter().fold(*highest, i32::max);
    }
}

/// For each byte, the sum of up to eight blocks, where a bit that is set turns its block's sign.
fn sums_by_signs(blocks: &[Lanes]) -> [Lanes; 256] {
    let mut table = [blocks.iter().copied().fold([0; LANES], plus); 256];
    for signs in 1..256_usize {
        let turned =
            blocks.get(signs.trailing_zeros() as usize).map_or([0; LANES], |block| block.map(|part| -2 * part));
        table[signs] = plus(table[signs & (signs - 1)], turned);
    }
    table
}

#[inline]
fn plus(mut sums: Lanes, more: Lanes) -> Lanes {
    for lane in 0..LANES {
        sums[lane] += more[lane];
    }
    sums
}

/// The signs of 64 blocks in one pattern, from the SplitMix64 generator.
#[inline]
fn random_bits(pattern: usize, word: usize) -> u64 {
    let mut bits = ((pattern * BLOCKS.div_ceil(64) + word + 1) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
