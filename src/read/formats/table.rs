//! What every format gives: a sample, and a way to decode the rest once the columns are chosen.

use std::sync::Arc;

use crate::read::{cells::record::Sample, layout::Layout, parallel::Jobs};

/// Makes the jobs that decode a whole file, from its first row. Where the sample had names, it also gets the columns in
/// use, and must read only those, in that order.
pub type Body = Box<dyn FnOnce(Arc<Layout>, Option<Vec<usize>>) -> Jobs>;

/// An open file.
pub struct Table {
    pub sample: Sample,
    /// Whether there is much more of it than the sample.
    pub is_large: bool,
    pub body: Body,
}
