//! Columns of bids and asks that are the wrong way round. Every tick would then earn its spread.

use crate::table::{
    Result,
    batch::Batch,
    cells::number::Mark,
    layout::Layout,
    refusal,
    setting::{ASK_COLUMN, BID_COLUMN},
};

/// A feed waits for this many crossed quotes before it is refused.
const FEED_PATIENCE: u64 = 20;

#[derive(Clone, Default)]
pub struct Crossed {
    crossed_count: u64,
    /// Quotes whose bid and ask are equal say nothing either way.
    spread_count: u64,
    first_line: Option<u64>,
}

impl Crossed {
    pub fn observe(&mut self, ticks: &Batch, mark: Mark, layout: &Layout) {
        let (true, [bids, asks]) = (layout.has_guessed_quotes, &ticks.prices[..]) else { return };
        let (bids, asks) = (bids.approximations(mark), asks.approximations(mark));
        let quotes = || bids.iter().zip(&*asks);
        // An ask of 0 is one that is missing.
        let is_crossed = |(bid, ask): (&f64, &f64)| (bid > ask) & (*ask != 0.0);
        let count = quotes().filter(|&quote| is_crossed(quote)).count();
        if count > 0 && self.first_line.is_none() {
            self.first_line = quotes().position(is_crossed).map(|row| ticks.lines.get(row));
        }
        self.crossed_count += count as u64;
        self.spread_count += quotes().filter(|(bid, ask)| bid != ask).count() as u64;
    }

    pub fn are_most(&self) -> bool {
        2 * self.crossed_count > self.spread_count
    }

    pub fn check_so_far(&self, layout: &Layout) -> Result<()> {
        if self.crossed_count >= FEED_PATIENCE { self.finish(layout) } else { Ok(()) }
    }

    pub fn finish(&self, layout: &Layout) -> Result<()> {
        let (Some(line), true) = (self.first_line, self.are_most() && self.crossed_count > 1) else { return Ok(()) };
        let [bid, ask] = [0, 1].map(|side| layout.labels[layout.prices[side]].clone());
        Err(refusal!(
            at line;
            format!("{} of {} bids are above their asks; if the columns are swapped, add ", self.crossed_count, self.spread_count),
            BID_COLUMN.to(&*ask),
            " ",
            ASK_COLUMN.to(&*bid),
            ", and otherwise ",
            BID_COLUMN.to(bid),
            " ",
            ASK_COLUMN.to(ask)
        ))
    }
}
