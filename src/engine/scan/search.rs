//! Finds the first value outside a range, as `memchr` finds a byte.

use fearless_simd::{Simd, dispatch, prelude::*};

use super::backend::Backend;

/// Values tested between two branches.
const BLOCK: usize = 32;
pub(super) const CACHE_LINE_BYTES: usize = 64;

/// An inclusive range, empty when `low > high`.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Bounds {
    pub low: i64,
    pub high: i64,
}

impl Bounds {
    pub fn contains(self, value: i64) -> bool {
        self.low <= value && value <= self.high
    }
}

impl Backend {
    /// The first index at which a column leaves its bounds, or the columns' common length.
    pub(in crate::engine) fn first_outside<const N: usize>(self, columns: [(&[i64], Bounds); N]) -> usize {
        if columns.iter().any(|(_, bounds)| bounds.low > bounds.high) {
            return 0;
        }
        dispatch!(self.0, simd => first_outside(simd, columns))
    }

    /// The first index whose time is before the previous one.
    pub fn first_step_back(self, times: &[i64]) -> Option<usize> {
        self.first_greater(times, times.get(1..)?).map(|at| at + 1)
    }

    /// The first index at which `values` has more than `others`.
    pub fn first_greater(self, values: &[i64], others: &[i64]) -> Option<usize> {
        let pairs = || values.iter().zip(others);
        // No early exit, so that the compiler vectorises the usual case.
        let found = dispatch!(self.0, _simd => pairs().fold(false, |found, (a, b)| found | (b < a)));
        found.then(|| pairs().take_while(|(a, b)| a <= b).count())
    }
}

#[inline(always)]
fn first_outside<S: Simd, const N: usize>(simd: S, columns: [(&[i64], Bounds); N]) -> usize {
    let length = columns[0].0.len();
    let lanes = S::i64s::LEN;
    // Shifted so that `low` is the least integer, a value is outside exactly when it is above `high`.
    let tests = columns.map(|(column, Bounds { low, high })| {
        let shift = i64::MIN.wrapping_sub(low);
        (&column[..length], S::i64s::splat(simd, shift), S::i64s::splat(simd, high.wrapping_add(shift)))
    });
    let outside = {
        #[inline(always)]
        |start: usize, width: usize| {
            let mut outside = S::mask64s::splat(simd, false);
            for (column, shift, high) in tests {
                for values in column[start..start + width].chunks_exact(lanes) {
                    outside |= (S::i64s::from_slice(simd, values) + shift).simd_gt(high);
                }
            }
            outside
        }
    };
    // The second block overlaps the first so as to start a cache line, and no later load straddles two.
    let (mut start, mut stride) = (0, BLOCK - columns[0].0.as_ptr().addr() % CACHE_LINE_BYTES / size_of::<i64>());
    while start + BLOCK <= length {
        if outside(start, BLOCK).any_true() {
            let mut bits = 0;
            for offset in (0..BLOCK).step_by(lanes) {
                bits |= outside(start + offset, lanes).to_bitmask() << offset;
            }
            return start + bits.trailing_zeros() as usize;
        }
        start += std::mem::replace(&mut stride, BLOCK);
    }
    while start + 2 * lanes <= length && !outside(start, 2 * lanes).any_true() {
        start += 2 * lanes;
    }
    let inside = |index: usize| columns.iter().all(|(column, bounds)| bounds.contains(column[index]));
    (start..length).find(|&index| !inside(index)).unwrap_or(length)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MAX_GRID_UNITS as MAX;

    #[test]
    fn every_back_end_finds_a_planted_value_at_every_length_and_alignment() {
        let ranges = [(-5, 5), (7, 7), (-MAX, MAX), (MAX - 1, MAX), (-MAX, -MAX)];
        for (backend, (low, high)) in Backend::supported().into_iter().flat_map(|b| ranges.map(|r| (b, r))) {
            let bounds = Bounds { low, high };
            let quiet: Vec<i64> = (0..80).map(|index| if index % 3 == 0 { low } else { high }).collect();
            for length in 0..=72 {
                let skew = length % 8;
                let inside = &quiet[skew..skew + length];
                assert_eq!(backend.first_outside([(inside, bounds)]), length);
                for place in 0..length {
                    let mut planted = quiet.clone();
                    planted[skew + place] = [low - 1, high + 1, i64::MIN, i64::MAX][(place + length) % 4];
                    planted[skew + length - 1] = high + 1;
                    let planted = &planted[skew..skew + length];
                    assert_eq!(backend.first_outside([(planted, bounds)]), place, "{backend:?}");
                    assert_eq!(backend.first_outside([(inside, bounds), (planted, bounds)]), place);
                }
            }
        }
    }

    #[test]
    fn every_back_end_finds_a_step_back() {
        for backend in Backend::supported() {
            let times: Vec<i64> = (0..70).map(|index| index / 2).collect();
            assert_eq!(backend.first_step_back(&times), None);
            for place in 1..times.len() {
                let mut times = times.clone();
                times[place] = i64::MIN;
                assert_eq!(backend.first_step_back(&times), Some(place));
            }
        }
    }
}
