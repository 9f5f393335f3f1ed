//! Which vector instructions the passes use.

use fearless_simd::{Level, dispatch};

/// A set of vector instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Backend(pub(super) Level);

impl Default for Backend {
    /// The best one.
    fn default() -> Self {
        Self(Level::new())
    }
}

impl Backend {
    /// Runs `work` with these instructions, for the compiler to vectorise its loops. It must be `#[inline(always)]`.
    #[inline]
    pub fn vectorized<T>(self, work: impl FnOnce() -> T) -> T {
        dispatch!(self.0, _simd => work())
    }

    /// AVX2, even if the CPU has something better.
    pub fn avx2() -> Option<Self> {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        return Level::new().as_avx2().map(|avx2| Self(Level::Avx2(avx2)));
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        None
    }

    /// Every one, down to portable code.
    #[cfg(test)]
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
