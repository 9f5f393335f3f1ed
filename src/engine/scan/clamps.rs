//! Passes a value through a chain of clamps, with each lane taking its own stretch of the chain.
//!
//! Two clamps in a row are one clamp. So a first pass finds what each stretch does as a whole, which
//! gives the value that each begins with, and a second follows them all at once.

use fearless_simd::{Simd, dispatch, f64x8, i64x2, i64x8, mask64x8, prelude::*};

use super::backend::Backend;

const LANES: usize = 8;
const STEPS: usize = 16;
/// Links are followed this many at a time.
pub const BLOCK_LINKS: usize = LANES * STEPS;
/// Whole numbers within 2^61 of this are ordered as the doubles with the same bits are. Most CPUs
/// have a vector maximum only for those.
const BIAS: i64 = 1 << 62;
const BEYOND: i64 = 1 << 61;

/// Each link raises `value` to at least `2 * (low - offset)`, then lowers it to at most `2 * high + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chain {
    pub value: i64,
    /// The sum of all raises.
    pub rise: i128,
    /// How many of them were odd.
    pub odd_raises: i64,
}

impl Backend {
    /// Follows whole blocks of links. `value` is from -2^57 to 2^61 + 1, and the other numbers are within 2^56 of 0,
    /// so that the raises of one stretch add up in 64 bits.
    pub(in crate::engine) fn follow_clamps(self, value: i64, lows: &[i64], highs: &[i64], offset: i64) -> Chain {
        let mut chain = Chain { value, rise: 0, odd_raises: 0 };
        let blocks = lows.as_chunks().0.iter().zip(highs.as_chunks().0);
        dispatch!(self.0, simd => {
            let mut links = [[f64x8::splat(simd, 0.0); 2]; STEPS];
            for (lows, highs) in blocks {
                follow_block(simd, &mut links, &mut chain, lows, highs, offset);
            }
        });
        chain
    }
}

#[inline(always)]
fn follow_block<S: Simd>(
    simd: S,
    links: &mut [[f64x8<S>; 2]; STEPS],
    chain: &mut Chain,
    lows: &[i64; BLOCK_LINKS],
    highs: &[i64; BLOCK_LINKS],
    offset: i64,
) {
    let splat = |value: i64| i64x8::splat(simd, value);
    let [mut least, mut most] = [BIAS - BEYOND, BIAS + BEYOND + 1].map(|end| splat(end).bitcast::<f64x8<S>>());
    for (pair, links) in links.as_chunks_mut::<2>().0.iter_mut().enumerate() {
        let (lows, highs) = (two_steps(simd, lows, 2 * pair), two_steps(simd, highs, 2 * pair));
        for ((link, low), high) in links.iter_mut().zip(lows).zip(highs) {
            let [low, high] = [(low + low + (BIAS - 2 * offset)).bitcast(), (high + high + (BIAS + 1)).bitcast()];
            (least, most, *link) = (least.max(low).min(high), most.max(low).min(high), [low, high]);
        }
    }
    let (least, most): (i64x8<S>, i64x8<S>) = (least.bitcast(), most.bitcast());
    let mut value = chain.value + BIAS;
    let mut firsts = [0; LANES];
    for (lane, first) in firsts.iter_mut().enumerate() {
        (*first, value) = (value, value.max(least[lane]).min(most[lane]));
    }
    let mut values: f64x8<S> = i64x8::from_slice(simd, &firsts).bitcast();
    let (mut rise, mut odd_raises) = (splat(0), splat(0));
    for &mut [low, high] in links {
        let raised = values.max(low);
        let raise = raised.bitcast::<i64x8<S>>() - values.bitcast::<i64x8<S>>();
        (values, rise, odd_raises) = (raised.min(high), rise + raise, odd_raises + (raise & 1));
    }
    chain.value = value - BIAS;
    chain.rise += rise.as_array().iter().map(|&rise| i128::from(rise)).sum::<i128>();
    chain.odd_raises += odd_raises.reduce_sum();
}

/// Each lane's values at `step` and the next. Loading them in pairs takes a third of the shuffles.
#[inline(always)]
fn two_steps<S: Simd>(simd: S, column: &[i64; BLOCK_LINKS], step: usize) -> [i64x8<S>; 2] {
    let (even, odd) = (pairs(simd, &column[step..]), pairs(simd, &column[STEPS + step..]));
    let seconds = mask64x8::from_bitmask(simd, 0b1010_1010);
    [seconds.select(odd.slide_within_blocks::<1>(odd), even), seconds.select(odd, even.slide_within_blocks::<1>(even))]
}

/// The first two values of every other stretch.
#[inline(always)]
fn pairs<S: Simd>(simd: S, column: &[i64]) -> i64x8<S> {
    let pair = {
        #[inline(always)]
        |lane: usize| i64x2::from_slice(simd, &column[lane * STEPS..][..2])
    };
    pair(0).combine(pair(2)).combine(pair(4).combine(pair(6)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_back_end_agrees_with_one_clamp_after_another() {
        let mut random = fastrand::Rng::with_seed(1);
        for reach in [1, 3, 1000, 1 << 56].into_iter().cycle().take(200) {
            let (length, offset) = (random.usize(0..=4 * BLOCK_LINKS), random.i64(0..=reach));
            let [lows, highs] = [(); 2].map(|()| (0..length).map(|_| random.i64(-reach..=reach)).collect::<Vec<_>>());
            let first = [BEYOND + 1, random.i64(-2 * reach..=2 * reach)][random.usize(..2)];
            let mut expected = Chain { value: first, rise: 0, odd_raises: 0 };
            for at in 0..length - length % BLOCK_LINKS {
                let raise = (2 * (lows[at] - offset) - expected.value).max(0);
                expected.value = (expected.value + raise).min(2 * highs[at] + 1);
                expected.rise += i128::from(raise);
                expected.odd_raises += raise % 2;
            }
            for backend in Backend::supported() {
                assert_eq!(backend.follow_clamps(first, &lows, &highs, offset), expected, "{backend:?}");
            }
        }
    }

    #[test]
    fn the_largest_raise_at_every_link_adds_up() {
        let (lows, highs, value) = ([1 << 56; BLOCK_LINKS], [-1 << 56; BLOCK_LINKS], (-1 << 57) + 1);
        let expected = Chain { value, rise: BLOCK_LINKS as i128 * ((1 << 58) - 1), odd_raises: BLOCK_LINKS as i64 };
        for backend in Backend::supported() {
            assert_eq!(backend.follow_clamps(value, &lows, &highs, 0), expected, "{backend:?}");
        }
    }
}
