//! Multiplies prices by the two factors of a fee rate.

use fearless_simd::dispatch;

use super::backend::Backend;

impl Backend {
    /// Fills each column of `products` from its column of `values` and its factor. Returns the bits of all values
    /// together, which is negative if one of them is, and otherwise no less than any. Products that do not fit wrap.
    pub(in crate::engine) fn multiply(self, [a, b]: [&[i64]; 2], factors: [u32; 2], products: [&mut [i64]; 2]) -> i64 {
        let [a_products, b_products] = products;
        // One column is loaded and split only once.
        if std::ptr::eq(a, b) {
            dispatch!(self.0, _simd => multiply(a, a, factors, a_products, b_products))
        } else {
            dispatch!(self.0, _simd => multiply(a, b, factors, a_products, b_products))
        }
    }
}

/// Narrow factors halve the work where vectors have no 64-bit multiplication.
#[inline(always)]
fn multiply(a: &[i64], b: &[i64], factors: [u32; 2], a_products: &mut [i64], b_products: &mut [i64]) -> i64 {
    let mut bits = 0;
    for ((a, b), (a_product, b_product)) in a.iter().zip(b).zip(a_products.iter_mut().zip(b_products)) {
        (*a_product, *b_product) = (a.wrapping_mul(factors[0].into()), b.wrapping_mul(factors[1].into()));
        bits |= a | b;
    }
    bits
}
