//! One series over one window: its quotes at both ends, and a running solver for each set of rules that books use.

use std::{ops::Range, sync::Arc, time::Instant};

use super::{
    error::BookError,
    ticks::{Quote, WindowTicks, first_index},
};
use crate::{
    driver::{Host, Solver},
    model::{Decimal, Error, Include, Rules, Terms, Ticks},
    resources::{Metered, Origin},
    series::{Opener, Series},
    store::Version,
};

/// The last tick before a window's start, and the last before its end.
#[derive(Clone, Copy, Default)]
pub struct Ends {
    pub opening: Option<Quote>,
    pub closing: Option<Quote>,
}

struct Best {
    terms: Terms,
    /// The solver and its profit so far, or why these rules cannot be solved.
    progress: Result<(Metered, Decimal), Error>,
    last_used: Instant,
}

pub struct Market {
    version: Version,
    times: Range<i64>,
    /// The ticks that have been read. It is empty if the series has none before the window's end.
    indices: Range<u64>,
    /// Whether the series has a tick after the window, so that no more can come within it.
    has_ended: bool,
    pub ends: Ends,
    bests: Vec<Best>,
}

/// The terms to solve for `rules`, and the factor for the result. Without order limits the best is in proportion to
/// the position, so books that differ only in that share a solver.
fn shared(rules: &Rules) -> (Terms, Decimal) {
    let mut terms = rules.terms().clone();
    let factor = if terms.order_limit().is_none() { terms.max_position.take() } else { None };
    (terms, factor.unwrap_or(1.into()))
}

impl Market {
    /// Brings `cached` up to date with `series`, or starts afresh. It then knows the best under each of `rules`.
    pub async fn as_of(
        cached: Option<Self>,
        opener: &Opener,
        series: &Series,
        times: &Range<i64>,
        rules: &[&Rules],
    ) -> Result<Self, BookError> {
        let mut market = match cached.filter(|market| market.version == series.version()) {
            Some(market) if market.has_begun() || market.indices.end >= series.totals.tick_count => market,
            earlier => {
                let least = earlier.map_or(0, |market| market.indices.start);
                let first = first_index(&opener.reader, series, times.start, least).await?;
                Self {
                    version: series.version(),
                    times: times.clone(),
                    indices: first..first,
                    has_ended: false,
                    ends: Ends::default(),
                    bests: Vec::new(),
                }
            }
        };
        rules.iter().try_for_each(|rules| market.want(shared(rules).0, opener))?;
        market.catch_up(opener, series).await.map(|()| market)
    }

    /// Until the series has reached the window's start, the tick before that may still be to come.
    fn has_begun(&self) -> bool {
        self.has_ended || self.ends.closing.is_some_and(|last| last.time >= self.times.start)
    }

    fn want(&mut self, terms: Terms, opener: &Opener) -> Result<(), Error> {
        if let Some(best) = self.bests.iter_mut().find(|best| best.terms == terms) {
            best.last_used = Instant::now();
            return Ok(());
        }
        let solver = terms.clone().check().and_then(|rules| Solver::new(&rules, &Include::default()));
        let mut progress = solver.map(|solver| {
            let solver = solver.starting_at(self.indices.start, Decimal::default());
            (Metered::new(solver, Origin::Store, &opener.resources), Decimal::default())
        });
        progress.iter_mut().try_for_each(|(metered, _)| metered.hold_batch(0))?;
        self.bests.push(Best { terms, progress, last_used: Instant::now() });
        Ok(())
    }

    /// One pass over the ticks serves every solver, also one that is new and so starts further back.
    async fn catch_up(&mut self, opener: &Opener, series: &Series) -> Result<(), BookError> {
        let solvers = self.bests.iter().filter_map(|best| best.progress.as_ref().ok());
        let mut index = solvers.map(|(metered, _)| metered.solver().next_index()).fold(self.indices.end, u64::min);
        let end = if self.has_ended { self.indices.end } else { series.totals.tick_count.max(self.indices.end) };
        let mut ticks = WindowTicks::new(&opener.reader, series, index..end, self.times.end);
        while let Some(batch) = ticks.next().await? {
            let batch = Arc::new(batch);
            for best in &mut self.bests {
                best.feed(&batch, index).await?;
            }
            if index == self.indices.start {
                self.ends.opening =
                    Some(Quote::of(&batch, 0, &series.rules)?).filter(|first| first.time < self.times.start);
            }
            index += batch.len() as u64;
            if index > self.indices.end {
                self.indices.end = index;
                self.ends.closing = Some(Quote::of(&batch, batch.len() - 1, &series.rules)?);
            }
        }
        self.has_ended |= ticks.has_ended;
        Ok(())
    }

    /// For rules that it was last brought up to date for.
    pub fn best(&self, rules: &Rules) -> Result<Decimal, BookError> {
        let (terms, factor) = shared(rules);
        let best = self.bests.iter().find(|best| best.terms == terms).expect("it was wanted");
        best.progress.as_ref().map_err(Clone::clone)?.1.times(factor).ok_or_else(BookError::too_large)
    }

    pub fn drop_solvers_unused_since(&mut self, when: Instant) {
        self.bests.retain(|best| best.last_used >= when);
    }
}

impl Best {
    /// Solves what it has not yet seen of `batch`, whose first tick is `index`. An error is one that stops the call.
    async fn feed(&mut self, batch: &Arc<Ticks<'static>>, index: u64) -> Result<(), BookError> {
        let Ok((metered, profit)) = &mut self.progress else { return Ok(()) };
        let seen = (metered.solver().next_index() - index) as usize;
        if seen < batch.len() {
            match metered.feed(batch, seen..batch.len()).await {
                Ok(events) => *profit = events.totals().profit,
                Err(error) if BookError::from(error.clone()).is_general() => return Err(error.into()),
                Err(error) => self.progress = Err(error),
            }
        }
        Ok(())
    }
}
