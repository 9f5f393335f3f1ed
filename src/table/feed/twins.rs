//! Spellings of a symbol that differ only in case. They are one symbol, unless both have rows at the same times.

use foldhash::HashMap;

use crate::table::{Result, batch::Batch, layout::Layout, quoted, refusal, survey::Survey};

#[derive(Clone, Default)]
pub struct Twins {
    /// By the symbol in lower case: its first spelling.
    first_spellings: HashMap<Vec<u8>, usize>,
    /// For each spelling, the one that it counts as, once it has had a row.
    counts_as: Vec<Option<usize>>,
    /// For each spelling that others count as: the time of its latest row, and how that row spelled it.
    latest: Vec<(Vec<u8>, usize)>,
}

impl Twins {
    /// Gives each row the spelling that it counts as.
    pub fn join(&mut self, batch: &mut Batch, survey: &Survey, layout: &Layout) -> Result<()> {
        self.counts_as.resize(survey.symbols.len(), None);
        self.latest.resize(survey.symbols.len(), Default::default());
        for row in 0..batch.symbols.len() {
            let spelling = batch.symbol(row);
            let time = batch.times.text(row);
            let is_at_the_same_time =
                |(latest, other): &(Vec<u8>, usize)| *other != spelling && !time.is_empty() && *latest == *time;
            let symbol = *self.counts_as[spelling].get_or_insert_with(|| {
                let key = survey.twin_key(spelling * layout.series_names.len().max(1), layout).0;
                let first = *self.first_spellings.entry(key).or_insert(spelling);
                if is_at_the_same_time(&self.latest[first]) { spelling } else { first }
            });
            let latest = &mut self.latest[symbol];
            if is_at_the_same_time(latest) {
                let [one, other] = [latest.1, spelling].map(|at| quoted(&survey.symbols[at]));
                let problem = format!(
                    "{one} and {other} were taken as one symbol, but now have a row at the same time; give the table as a whole"
                );
                return Err(refusal!(at batch.lines.get(row); problem));
            }
            (*time).clone_into(&mut latest.0);
            latest.1 = spelling;
            batch.symbols[row] = symbol as i64;
        }
        Ok(())
    }
}
