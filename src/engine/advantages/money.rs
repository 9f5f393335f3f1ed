//! Turns worths into the nearest doubles of money.

use crate::{
    engine::{machine::Worth, scan::Backend, valuation::Valuation},
    model::Decimal,
};

/// Each `None` is an amount past 37 digits.
pub struct Money<'a> {
    valuation: &'a Valuation,
    quantity: Option<Decimal>,
    backend: Backend,
    /// Below this, a worth times `factor` is exact as a double, and so one division rounds it correctly.
    exact_below: i64,
    factor: f64,
    divisor: f64,
}

impl<'a> Money<'a> {
    pub fn new(valuation: &'a Valuation, quantity: Option<Decimal>, backend: Backend) -> Self {
        let (digits, exponent) = valuation.money_on(1, quantity).map_or((i128::MAX, 0), Decimal::parts);
        let factor = digits.saturating_mul(10_i128.pow(exponent.max(0).unsigned_abs()));
        let exact_below = if exponent >= -22 { ((1 << 53) / factor.unsigned_abs()) as i64 } else { 0 };
        let divisor = 10_i128.pow(exponent.clamp(-22, 0).unsigned_abs()) as f64;
        Self { valuation, quantity, backend, exact_below, factor: factor as f64, divisor }
    }

    pub fn exact(&self, worth: i128) -> Option<Decimal> {
        self.valuation.money_on(worth, self.quantity)
    }

    /// Adds each of `worths` to `column`.
    pub fn extend<W: Worth>(&self, column: &mut Vec<f64>, worths: &[W]) -> Option<()> {
        let are_small = W::narrow(worths)
            .is_some_and(|worths| self.backend.bounds(worths).into_iter().all(|bound| self.is_small(bound.into())));
        if are_small {
            self.extend_small(column, worths);
            return Some(());
        }
        for worth in worths.iter().map(|&worth| worth.into()) {
            column.push(if self.is_small(worth) { self.of_small(worth) } else { self.exact(worth)?.to_double() });
        }
        Some(())
    }

    /// Adds `earlier` plus each of `totals`, which never fall and are not negative.
    pub fn extend_totals(&self, column: &mut Vec<f64>, earlier: Decimal, totals: &[i128]) -> Option<()> {
        let (small, large) =
            totals.split_at(totals.partition_point(|&total| earlier.is_zero() && self.is_small(total)));
        self.extend_small(column, small);
        for equal in large.chunk_by(i128::eq) {
            column.resize(column.len() + equal.len(), self.exact(equal[0])?.plus(earlier)?.to_double());
        }
        Some(())
    }

    fn is_small(&self, worth: i128) -> bool {
        worth.abs() < self.exact_below.into()
    }

    #[inline(always)]
    fn of_small(&self, worth: i128) -> f64 {
        worth as i64 as f64 * self.factor / self.divisor
    }

    fn extend_small<W: Worth>(&self, column: &mut Vec<f64>, worths: &[W]) {
        let start = column.len();
        column.resize(start + worths.len(), 0.0);
        self.backend.vectorized(
            #[inline(always)]
            || {
                for (double, &worth) in column[start..].iter_mut().zip(worths) {
                    *double = self.of_small(worth.into());
                }
            },
        );
    }
}
