//! Rounds doubles onto the grid as their shortest decimals would round, mostly without printing them.

use fearless_simd::dispatch;

use super::backend::Backend;
use crate::model::Decimal;

/// Adding this leaves a double's nearest whole number in the low bits of the sum.
pub(super) const ROUNDER: f64 = (3_u64 << 51) as f64;
/// Below this many units, grid points are several doubles apart: at most one prints as a given double.
const SPARSE_BELOW: f64 = (1_u64 << 50) as f64;
/// A look at this many first values spares doubles of full precision a wasted pass.
const GLANCE: usize = 32;

struct Estimate {
    units: i64,
    rounded: bool,
    /// Too large, or too near a tie, for floating point to decide.
    doubtful: bool,
}

#[inline(always)]
pub(super) fn whole(shifted: f64) -> i64 {
    shifted.to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed()
}

#[inline(always)]
fn estimate(value: f64, factor: f64) -> Estimate {
    let scaled = value * factor;
    let shifted = scaled + ROUNDER;
    let nearest = shifted - ROUNDER;
    let rounded = nearest / factor != value;
    // The decimal and the product are each within half an ulp; this allows twice their sum.
    let near_tie = 0.5 - (scaled - nearest).abs() <= scaled.abs() * (2.0 * f64::EPSILON);
    let sparse = scaled.abs() < SPARSE_BELOW;
    Estimate { units: whole(shifted), rounded, doubtful: !sparse | (rounded & near_tie) }
}

/// Fills `units` with half the work, and returns whether they are right: no value needed rounding or was too large.
#[inline(always)]
fn lie_on_grid(values: &[f64], factor: f64, units: &mut [i64]) -> bool {
    let (mut changes, mut sizes) = (0, 0);
    for (slot, &value) in units.iter_mut().zip(values) {
        let shifted = value * factor + ROUNDER;
        *slot = whole(shifted);
        changes |= ((shifted - ROUNDER) / factor).to_bits() ^ value.to_bits();
        sizes |= slot.wrapping_add(SPARSE_BELOW as i64).cast_unsigned();
    }
    changes == 0 && sizes < 2 * SPARSE_BELOW as u64
}

impl Backend {
    /// Fills `units`, and returns whether each is exactly its value's shortest decimal times `10^scale`.
    pub fn fits_grid(self, values: &[f64], scale: u32, units: &mut [i64]) -> bool {
        dispatch!(self.0, _simd => lie_on_grid(values, 10_u64.pow(scale) as f64, units))
    }

    /// Fills `units` and counts the values that rounding changed. An error is the index of a
    /// value that is out of range or not finite.
    pub fn to_grid(self, values: &[f64], scale: u32, units: &mut [i64]) -> Result<u64, usize> {
        let factor = 10_u64.pow(scale) as f64;
        let (first, rest) = values.split_at(values.len().min(GLANCE));
        let (first_units, rest_units) = units.split_at_mut(first.len());
        if dispatch!(self.0, _simd => lie_on_grid(first, factor, first_units) && lie_on_grid(rest, factor, rest_units))
        {
            return Ok(0);
        }
        let (mut rounded, doubts) = dispatch!(self.0, _simd => {
            let (mut rounded, mut doubts) = (0_u64, 0_u64);
            for (slot, &value) in units.iter_mut().zip(values) {
                let guess = estimate(value, factor);
                *slot = guess.units;
                rounded += u64::from(guess.rounded);
                doubts |= u64::from(guess.doubtful);
            }
            (rounded, doubts)
        });
        if doubts == 0 {
            return Ok(rounded);
        }
        for (index, &value) in values.iter().enumerate() {
            let guess = estimate(value, factor);
            if guess.doubtful {
                let exact = Decimal::from_double(value).and_then(|value| value.to_grid(scale)).ok_or(index)?;
                units[index] = exact.units;
                rounded = rounded + u64::from(exact.rounded) - u64::from(guess.rounded);
            }
        }
        Ok(rounded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MAX_GRID_UNITS;

    /// Rounds the standard library's shortest spelling digit by digit.
    fn by_text(value: f64, scale: usize) -> Option<(i64, u64)> {
        let text = value.abs().to_string();
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let (kept, rest) = fraction.split_at(fraction.len().min(scale));
        let units: i64 = format!("{whole}{kept:0<scale$}").parse().ok()?;
        let units = units + i64::from(rest > "5" || (rest == "5" && units % 2 == 1));
        (units <= MAX_GRID_UNITS).then_some((units * value.signum() as i64, u64::from(!rest.is_empty())))
    }

    fn has_two_shortest_spellings(value: f64) -> bool {
        format!("{value:.80}").trim_end_matches('0').len() == value.to_string().len() + 1
    }

    /// The standard library prints the larger one; Python and JavaScript print the even one.
    #[test]
    fn of_two_shortest_spellings_the_even_one_counts() {
        let mut units = [0];
        Backend::default().to_grid(&[662_387_278_937_508.0 + 0.25], 2, &mut units).unwrap();
        assert_eq!(units, [66_238_727_893_750_820]);
    }

    #[test]
    fn every_back_end_agrees_with_rounding_the_text() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let scale = random.u32(0..=18);
            let digits = random.u32(1..=18);
            // Often all lie on the grid, or all but one.
            let exact_share = [0.0, 0.98, 1.0][random.usize(..3)];
            let values: Vec<f64> = (0..random.usize(0..70))
                .map(|_| {
                    let units = random.i64(-10_i64.pow(digits)..10_i64.pow(digits));
                    let choices = if random.f64() < exact_share { 1 } else { 4 };
                    let tail = ["", ".5", ".49999", ".123456789"][random.usize(..choices)];
                    let value: f64 = format!("{units}{tail}e-{scale}").parse().unwrap();
                    [value, value, value.next_up(), value.next_down()][random.usize(..choices)]
                })
                .filter(|&value| !has_two_shortest_spellings(value))
                .collect();
            let (units, rounded): (Vec<i64>, Vec<u64>) =
                values.iter().map(|&value| by_text(value, scale as usize).unwrap()).unzip();
            for backend in Backend::supported() {
                let mut got = vec![0; values.len()];
                assert_eq!(backend.to_grid(&values, scale, &mut got), Ok(rounded.iter().sum()), "{values:?}");
                assert_eq!(got, units, "{values:?} at {scale}");
            }
        }
    }

    #[test]
    fn every_back_end_refuses_what_has_no_place_on_the_grid() {
        for backend in Backend::supported() {
            for (place, bad) in [f64::NAN, f64::INFINITY, f64::MIN, 4.1e9].into_iter().cycle().take(40).enumerate() {
                let mut values = [1.5; 40];
                values[place] = bad;
                assert_eq!(backend.to_grid(&values, 9, &mut [0; 40]), Err(place));
            }
        }
    }
}
