//! The passes that touch every tick, written once and run with the CPU's widest vectors.

mod doubles;
mod search;

use fearless_simd::{Level, dispatch};

pub use search::Bounds;

/// A set of vector instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Backend(Level);

impl Default for Backend {
    /// The best one.
    fn default() -> Self {
        Self(Level::new())
    }
}

impl Backend {
    /// Each value times the first factor, or times the second where it is negative.
    /// Factors are below 2^32, and the products fit.
    pub(super) fn multiply(self, values: &[i64], factors: [i64; 2], products: &mut [i64]) {
        dispatch!(self.0, _simd => multiply(values, factors[0] as u32, factors[1] as u32, products));
    }
}

/// Narrow factors halve the work where vectors have no 64-bit multiplication.
#[inline(always)]
fn multiply(values: &[i64], positive: u32, negative: u32, products: &mut [i64]) {
    let any_negative = values.iter().fold(0, |bits, value| bits | value) < 0;
    for (product, &value) in products.iter_mut().zip(values) {
        *product = value * i64::from(if any_negative && value < 0 { negative } else { positive });
    }
}

#[cfg(test)]
impl Backend {
    /// Every one, down to portable code.
    pub fn supported() -> Vec<Self> {
        let best = Level::new();
        let mut levels = vec![best, Level::fallback()];
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        {
            levels.extend(best.as_avx2().map(Level::Avx2));
            levels.extend(best.as_sse4_2().map(Level::Sse4_2));
            levels.extend(best.as_sse2().map(Level::Sse2));
        }
        levels.into_iter().map(Self).collect()
    }
}
