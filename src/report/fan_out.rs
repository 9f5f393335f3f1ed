//! Hands each event to every output.

use super::{
    interface::{Report, Subject},
    staged::{Staged, is_broken_pipe},
};
use crate::{driver::Event, model::Ticks};

pub struct Reports<'a>(pub Vec<Box<dyn Report + 'a>>);

impl Reports<'_> {
    pub fn note_batch(&mut self, ticks: &Ticks<'_>) {
        self.0.iter_mut().for_each(|report| report.note_batch(ticks));
    }

    pub fn want_trades(&self) -> bool {
        self.0.iter().any(|report| report.wants_trades())
    }

    pub fn take(&mut self, events: impl Iterator<Item = Event>, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        for event in events {
            self.each(|report| report.take(&event, subject))?;
        }
        self.each(|report| Ok(report.flush()?))
    }

    pub fn finish(self) -> anyhow::Result<()> {
        let staged = self.0.into_iter().filter_map(|report| report.finish().transpose());
        Staged::commit_all(staged.collect::<anyhow::Result<_>>()?)
    }

    /// An output whose reader has gone is dropped, and the others go on. The run ends when none is left.
    #[inline]
    fn each(&mut self, mut call: impl FnMut(&mut dyn Report) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let mut at = 0;
        while let Some(report) = self.0.get_mut(at) {
            match call(&mut **report) {
                Ok(()) => at += 1,
                Err(error)
                    if is_broken_pipe(&error) && self.0.iter().filter(|report| report.is_an_output()).count() > 1 =>
                {
                    drop(self.0.remove(at))
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
