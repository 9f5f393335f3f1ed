//! A feed's columns are chosen from its first row. This checks that choice against its first few thousand rows, as a
//! whole table's would be made, so that a feed is refused for what a file would be.

use crate::{
    model::wording,
    table::{
        Options, Question, Result,
        input::{Chunk, Sample, Texts},
        layout::{self, Layout},
        refusal,
        setting::{ASK_COLUMN, BID_COLUMN, COLUMN},
    },
};

/// The check is made at this many rows, whenever they have doubled since, and at the end.
const FIRST_CHECK_ROWS: usize = 16;
/// Every column must be read for it, which is too slow for a wider table.
const MAX_COLUMNS: usize = 256;

#[derive(Default)]
pub struct Hindsight {
    /// The rows so far. `None` once more of them could show nothing new.
    sample: Option<Sample>,
    checked_rows: usize,
}

impl Hindsight {
    pub fn new(first: &Sample, layout: &Layout) -> Self {
        let width = first.headings.len();
        let has_a_choice = width > layout.prices.len() + layout.time.columns.len() && width <= MAX_COLUMNS;
        let sample = (has_a_choice && !first.is_full() && !first.rows.is_empty()).then(|| {
            let mut sample = Sample::new(first.headings.clone());
            sample.separator = first.separator;
            sample
        });
        Self { sample, checked_rows: first.rows.len() }
    }

    /// The columns that it needs, while it needs any.
    pub fn wanted(&self) -> Option<Vec<bool>> {
        Some(self.sample.as_ref()?.headings.iter().map(|heading| !heading.is_opaque).collect())
    }

    pub fn add(&mut self, chunk: &Chunk, layout: &Layout, options: &Options, question: &Question) -> Result<()> {
        let Some(sample) = &mut self.sample else { return Ok(()) };
        sample.add_columns(&chunk.columns, chunk.row_count());
        let is_full = sample.is_full();
        if is_full || sample.rows.len() >= FIRST_CHECK_ROWS.max(2 * self.checked_rows) {
            self.check(layout, options, question)?;
        }
        self.sample.take_if(|_| is_full);
        Ok(())
    }

    pub fn check(&mut self, layout: &Layout, options: &Options, question: &Question) -> Result<()> {
        let Some(sample) = self.sample.as_ref().filter(|sample| sample.rows.len() > self.checked_rows) else {
            return Ok(());
        };
        self.checked_rows = sample.rows.len();
        let better = layout::detect(sample, options, &mut question.clone(), &mut Vec::new())?;
        let differs = |row: &Texts| {
            layout.prices.iter().zip(&better.prices).any(|(&ours, &theirs)| row.cell(ours) != row.cell(theirs))
        };
        if options.all_columns || !sample.rows.iter().any(differs) {
            return Ok(());
        }
        let ours = layout.labels_of(&layout.prices).join(" and ");
        let remedy = match &better.labels_of(&better.prices)[..] {
            [bid, ask] => wording![BID_COLUMN.to(bid), " ", ASK_COLUMN.to(ask)],
            labels => COLUMN.to(&labels[0]),
        };
        Err(refusal!(
            format!(
                "the first row made {ours} seem to be the price, and later rows show otherwise; name the price, as with "
            ),
            remedy
        ))
    }
}
