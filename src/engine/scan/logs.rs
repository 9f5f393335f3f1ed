//! Rounded logarithms of prices that lie near one another, mostly without taking a logarithm.
//!
//! `ln(price) = ln(anchor) + 2 atanh((price - anchor) / (price + anchor))`, and near the anchor a short series gives that.

use std::hint::select_unpredictable;

use fearless_simd::dispatch;

use super::{
    backend::Backend,
    doubles::{ROUNDER, whole},
};

/// Up to this, what the series leaves out is far below a double's precision.
const WIDEST_RATIO: f64 = 1.0 / 20.0;

impl Backend {
    /// Stands for a price that is too far away, or whose logarithm is too near a half to be sure how it rounds.
    pub const DOUBTFUL: i64 = i64::MIN;

    /// Fills `logs` with the logarithms of `prices`, times `unit` and rounded. Prices are above 0, and `anchor` is the
    /// unrounded result for the first.
    pub(in crate::engine) fn near_logs(self, prices: &[i64], anchor: f64, unit: f64, logs: &mut [i64]) {
        dispatch!(self.0, _simd => near_logs(prices, anchor, unit, logs));
    }
}

#[inline(always)]
fn near_logs(prices: &[i64], anchor: f64, unit: f64, logs: &mut [i64]) {
    // Twice the errors of the anchor's logarithm and of the one that this stands in for, with those of the series.
    let surely_within = 0.5 - 4.0 * f64::EPSILON * (anchor.abs() + 2.0 * unit);
    let (first, twice_first) = (prices[0], 2.0 * prices[0] as f64);
    let [c1, c3, c5, c7, c9, c11] = [1.0, 3.0, 5.0, 7.0, 9.0, 11.0].map(|odd| 2.0 * unit / odd);
    for (log, &price) in logs.iter_mut().zip(prices) {
        // Most CPUs have no vector conversion of 64-bit integers. This one is right for gaps within 2^51.
        let gap = f64::from_bits(ROUNDER.to_bits().wrapping_add_signed(price - first)) - ROUNDER;
        let is_converted = (price - first + (1 << 50)) >> 51 == 0;
        let ratio = gap / (twice_first + gap);
        let (second, fourth) = (ratio * ratio, (ratio * ratio) * (ratio * ratio));
        let scaled =
            anchor + ratio * ((c1 + c3 * second) + fourth * ((c5 + c7 * second) + fourth * (c9 + c11 * second)));
        let shifted = scaled + ROUNDER;
        let is_sure =
            is_converted & (ratio.abs() < WIDEST_RATIO) & ((scaled - (shifted - ROUNDER)).abs() < surely_within);
        *log = select_unpredictable(is_sure, whole(shifted), Backend::DOUBTFUL);
    }
}
