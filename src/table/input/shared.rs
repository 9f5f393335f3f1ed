//! Doubles that stay in their owner's memory, such as a NumPy array.

use std::{
    ops::{Deref, Range},
    sync::Arc,
};

#[derive(Clone)]
pub struct Shared {
    owner: Arc<dyn AsRef<[f64]> + Send + Sync>,
    range: Range<usize>,
}

impl Shared {
    pub fn new(owner: impl AsRef<[f64]> + Send + Sync + 'static) -> Self {
        Self { range: 0..owner.as_ref().len(), owner: Arc::new(owner) }
    }

    /// Some of them, without a copy.
    pub fn part(&self, rows: Range<usize>) -> Self {
        assert!(rows.end <= self.range.len(), "the part lies within the whole");
        Self { owner: self.owner.clone(), range: self.range.start + rows.start..self.range.start + rows.end }
    }
}

impl Deref for Shared {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &(*self.owner).as_ref()[self.range.clone()]
    }
}
