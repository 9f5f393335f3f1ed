//! Cells of text, packed together: a column of a chunk, or a row of a sample.

/// No price, time or symbol is longer. A format can repeat one long value in every row, so the rest is cut off.
const MAX_CELL_BYTES: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Texts {
    pub(in crate::table) bytes: Vec<u8>,
    pub(in crate::table) ends: Vec<i64>,
}

impl Texts {
    /// Adds a cell without the blanks around it. An empty one has no value.
    #[inline(always)]
    pub fn push(&mut self, cell: &[u8]) {
        let cell = cell.trim_ascii();
        self.bytes.extend_from_slice(&cell[..cell.len().min(MAX_CELL_BYTES)]);
        self.ends.push(self.bytes.len() as i64);
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// Empty past the last cell.
    #[inline(always)]
    pub fn cell(&self, at: usize) -> &[u8] {
        let Some(&end) = self.ends.get(at) else { return &[] };
        &self.bytes[at.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..end as usize]
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> + Clone {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.bytes[std::mem::replace(&mut start, end as usize)..end as usize])
    }
}

impl<C: AsRef<[u8]>> FromIterator<C> for Texts {
    fn from_iter<I: IntoIterator<Item = C>>(cells: I) -> Self {
        let mut texts = Self::default();
        cells.into_iter().for_each(|cell| texts.push(cell.as_ref()));
        texts
    }
}
