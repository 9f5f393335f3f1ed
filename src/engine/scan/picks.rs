//! Adds up one entry from each of many tables, for eight sums at once.

use fearless_simd::{Simd, dispatch, i32x8, prelude::*};

use super::backend::Backend;

impl Backend {
    /// Each of `picks` names the entry to take from the table at its place. The sums must fit 32 bits.
    pub fn sum_picked(self, tables: &[[[i32; 8]; 256]], picks: &[u8]) -> [i32; 8] {
        dispatch!(self.0, simd => sum_picked(simd, tables, picks))
    }
}

#[inline(always)]
fn sum_picked<S: Simd>(simd: S, tables: &[[[i32; 8]; 256]], picks: &[u8]) -> [i32; 8] {
    let mut sums = i32x8::splat(simd, 0);
    for (table, &pick) in tables.iter().zip(picks) {
        sums += i32x8::from_slice(simd, &table[usize::from(pick)]);
    }
    sums.into()
}
