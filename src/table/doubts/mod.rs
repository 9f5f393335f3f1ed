//! Watches a series' ticks for what could make its answer wrong. Each doubt has a file of its own.
//!
//! Most doubts are refused as soon as they show. A suspect row becomes a [`Finding`] instead, since a whole table is
//! refused for it only if it changes the answer, and since it can be skipped.

mod crossed;
mod days;
mod finding;
mod recent;
mod rolls;
mod splits;
mod suspects;
mod turns;

use crossed::Crossed;
use days::Days;
pub use finding::{Fault, Finding, without_findings};
use rolls::Rolls;
use splits::Splits;
use suspects::Suspects;
pub use suspects::are_plainly_ordinary;
use turns::Turns;

use super::{Result, batch::Batch, cells::number::Mark, layout::Layout};

#[derive(Clone, Default)]
pub struct Watch {
    /// For each column of prices, in the order of their ticks.
    pub findings: Vec<Finding>,
    pub tick_count: u64,
    /// False once the user has said that every row is right.
    looks_for_suspects: bool,
    /// A feed has no end to wait for.
    is_feed: bool,
    suspects: [Suspects; 2],
    splits: Splits,
    rolls: Rolls,
    turns: Turns,
    days: Days,
    crossed: Crossed,
}

impl Watch {
    pub fn new(looks_for_suspects: bool, is_feed: bool) -> Self {
        Self { looks_for_suspects, is_feed, ..Self::default() }
    }

    /// Takes the next ticks, none of which lacks a price.
    pub fn observe(&mut self, ticks: &Batch, mark: Mark, layout: &Layout) -> Result<()> {
        if ticks.len() == 0 {
            return Ok(());
        }
        if self.looks_for_suspects {
            for (suspects, prices) in self.suspects.iter_mut().zip(&ticks.prices) {
                if self.tick_count == 0 && !self.is_feed {
                    suspects.look_ahead(prices, mark);
                }
                suspects.observe(prices, mark, &ticks.lines, self.tick_count, &mut self.findings);
            }
            let undecided = self.suspects[0].undecided_from();
            self.splits.observe(ticks, mark, self.tick_count, undecided, &mut self.findings);
        }
        self.tick_count += ticks.len() as u64;
        self.rolls.observe(ticks, mark, layout)?;
        self.turns.observe(ticks, mark, layout)?;
        self.days.observe(ticks, layout)?;
        self.crossed.observe(ticks, mark, layout);
        if self.is_feed { self.crossed.check_so_far(layout) } else { Ok(()) }
    }

    /// The first tick that only later ones can clear or condemn.
    pub fn undecided_from(&self) -> Option<u64> {
        let suspects = self.suspects.iter().filter_map(Suspects::undecided_from);
        suspects.chain(self.crossed.are_most().then_some(0)).min()
    }

    /// There are no more ticks.
    pub fn finish(&mut self, layout: &Layout) -> Result<()> {
        self.suspects.iter_mut().for_each(|suspects| suspects.finish(&mut self.findings));
        if !self.is_feed && self.suspects.iter().any(|suspects| suspects.is_signed) {
            self.findings.retain(Finding::stands_among_signed_prices);
        }
        self.turns.finish(layout)?;
        self.crossed.finish(layout)
    }
}
