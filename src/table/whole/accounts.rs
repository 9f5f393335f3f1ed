//! Hands a whole table to a review.

use super::{load::Loaded, series::Series};
use crate::{
    engine::Supervisor,
    review::{Account, Inquiry, Recorder, Sweep},
    table::{Result, input::Chunk},
};

impl Loaded {
    fn record(&self, series: &Series, inquiry: &Inquiry, supervisor: &mut dyn Supervisor) -> Result<Recorder> {
        let mut recorder = Recorder::new(&series.rules, inquiry)?;
        let mut reader = self.ticks(series, true);
        while let Some(ticks) = reader.next_ticks(Chunk::rows_for(1))? {
            recorder.add(&ticks, supervisor)?;
        }
        Ok(recorder)
    }

    /// The series in which the user traded, by their places, and the account of each. It is an error if there is none.
    pub fn accounts(&self, inquiry: &Inquiry, supervisor: &mut dyn Supervisor) -> Result<(Vec<usize>, Vec<Account>)> {
        let traded = Vec::from_iter((0..self.series.len()).filter(|&at| self.series[at].has_traded()));
        if traded.is_empty() {
            return Err(Recorder::nothing_to_review().into());
        }
        let account = |&at: &usize| {
            let series = &self.series[at];
            let account = self.record(series, inquiry, supervisor).and_then(|recorder| Ok(recorder.finish()?));
            account.map_err(|refusal| refusal.after(series.subject()))
        };
        let accounts = traded.iter().map(account).collect::<Result<_>>()?;
        Ok((traded, accounts))
    }

    /// A sweep on its prices that has no variants yet.
    pub fn sweep(&self, supervisor: &mut dyn Supervisor) -> Result<Sweep> {
        let series = self.series.iter().map(|series| self.record(series, &Inquiry::default(), supervisor));
        Ok(Sweep::new(series.collect::<Result<_>>()?))
    }

    /// Adds the variants that it was loaded with, or if there are none, its own trading as one.
    pub fn add_variants(&self, sweep: &mut Sweep, supervisor: &mut dyn Supervisor) -> Result<()> {
        for variant in &self.variants {
            let mut fills = vec![Vec::new(); self.series.len()];
            variant.iter().for_each(|(at, placed)| fills[*at] = placed.within(0..u64::MAX));
            sweep.add(&fills, supervisor)?;
        }
        if self.variants.is_empty() {
            let mut fills = vec![Vec::new(); self.series.len()];
            for (series, fills) in self.series.iter().zip(&mut fills) {
                let mut reader = self.ticks(series, false);
                while let Some(ticks) = reader.next_ticks(Chunk::rows_for(1))? {
                    fills.extend(&*ticks.fills);
                }
            }
            sweep.add(&fills, supervisor)?;
        }
        Ok(())
    }
}
