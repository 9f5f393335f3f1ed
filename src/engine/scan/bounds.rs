//! The least and the greatest of a column.

use fearless_simd::dispatch;

use super::backend::Backend;

impl Backend {
    /// Without any values, the first is above the second.
    pub fn bounds(self, values: &[i64]) -> [i64; 2] {
        dispatch!(self.0, _simd => values.iter().fold([i64::MAX, i64::MIN], |[least, most], &value| [least.min(value), most.max(value)]))
    }

    /// Whether each of `later` is at least `least`, and within `factor` of the value at its place in `earlier`.
    pub fn stay_near(self, earlier: &[f64], later: &[f64], factor: f64, least: f64) -> bool {
        let is_near = |(&a, &b): (&f64, &f64)| (factor * b > a) & (b < factor * a) & (b >= least);
        dispatch!(self.0, _simd => earlier.iter().zip(later).fold(true, |all, pair| all & is_near(pair)))
    }

    /// `None` if there are no values, or one is not finite.
    pub fn finite_bounds(self, values: &[f64]) -> Option<[f64; 2]> {
        // With all but the sign inverted where that is set, a double's bits are in the order of its value, and NaN lies
        // beyond the infinities. Doing it again gives the bits back.
        let rank = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
        let ranks = dispatch!(self.0, _simd => values.iter().fold([i64::MAX, i64::MIN], |[least, most], value| {
            let rank = rank(value.to_bits().cast_signed());
            [least.min(rank), most.max(rank)]
        }));
        let bounds = ranks.map(|bound| f64::from_bits(rank(bound).cast_unsigned()));
        bounds.iter().all(|bound| bound.is_finite()).then_some(bounds)
    }
}
