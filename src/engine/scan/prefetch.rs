//! Asks for values before they are needed. A long series is not in the cache, and a CPU by itself does not look past
//! the end of a page.

use super::backend::Backend;

impl Backend {
    #[cfg(target_arch = "x86_64")]
    #[inline]
    pub fn prefetch<T>(self, values: &[T]) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

        use super::search::CACHE_LINE_BYTES;

        fearless_simd::kernel!(
            #[inline]
            fn prefetch(_sse2: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T1>(address);
            }
        );
        let Some(sse2) = self.0.as_sse2() else { return };
        for line in values.chunks(CACHE_LINE_BYTES / size_of::<T>()) {
            prefetch(sse2, line.as_ptr().cast());
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn prefetch<T>(self, _values: &[T]) {}
}
