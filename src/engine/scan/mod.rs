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
        // Narrow factors halve the work where vectors have no 64-bit multiplication.
        let [positive, negative] = factors.map(|factor| factor as u32);
        dispatch!(self.0, _simd => for (product, &value) in products.iter_mut().zip(values) {
            *product = value * i64::from(if value < 0 { negative } else { positive });
        });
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
