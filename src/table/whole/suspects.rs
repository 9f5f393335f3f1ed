//! Whether a series' suspect ticks change its answer. It is solved as it stands and mended, and the two are compared.

use super::{series::Series, spool::Spool, ticks::TickReader};
use crate::{
    driver::Solver,
    model::{Decimal, Include, Objective, Phrase, Prices, Quotes, Ticks, Wording, wording},
    table::{
        Purpose, Question, Result,
        doubts::{Fault, Finding},
        input::Chunk,
        layout::Layout,
    },
};

/// `has_own_trading` says whether the user's positions or fills are scored on these ticks.
pub fn check(
    series: &Series,
    spool: &Spool,
    layout: &Layout,
    question: &Question,
    has_own_trading: bool,
    notes: &mut Vec<Wording>,
) -> Result<()> {
    let new = series.findings.iter().filter(|finding| finding.ticks.end > question.stored_ticks);
    let Some(first) = new.clone().next() else { return Ok(()) };
    let count: u64 =
        new.filter(|finding| finding.fault == first.fault).map(|finding| finding.ticks.end - finding.ticks.start).sum();
    let others = if count > 1 { format!(" ({count} rows in all)") } else { String::new() };
    // Labels, scores, other rules and later questions to a stored series depend on ticks that this best profit may not.
    if question.purpose != Purpose::Solve || has_own_trading {
        return Err(first.refusal(layout, &others));
    }
    let mut mender = Mender { findings: &series.findings, next_tick: 0, factor: 1.0, offset: 0, latest: 0 };
    let objective = series.rules.terms().objective;
    let mended = best(series, spool, &mut |ticks| mender.mend(&ticks, objective));
    match (best(series, spool, &mut |ticks| ticks), mended) {
        (Ok(profit), Ok(mended)) if profit == mended => {
            notes.push(wording![
                Phrase::Line(first.line),
                ": ",
                first.describe(layout),
                others,
                ", and is kept, since it changes nothing"
            ]);
            Ok(())
        }
        (Ok(profit), Ok(mended)) => {
            Err(first.refusal(layout, &format!("{others}, and takes the best from {mended} to {profit}")))
        }
        // A limit may put the comparison out of reach.
        _ => Err(first.refusal(layout, &others)),
    }
}

fn best(series: &Series, spool: &Spool, change: &mut dyn FnMut(Ticks<'static>) -> Ticks<'static>) -> Result<Decimal> {
    let mut solver = Solver::new(&series.rules, &Include::default())?;
    let mut reader = TickReader::new(spool, series, series.rules.terms().timed_rule().is_some());
    while let Some(ticks) = reader.next_ticks(Chunk::rows_for(1))? {
        solver.feed(&change(ticks))?;
    }
    Ok(solver.finish()?.totals().profit)
}

/// Turns each batch of a series, in order, into one without the faults.
struct Mender<'a> {
    /// Those that have not been passed.
    findings: &'a [Finding],
    next_tick: u64,
    /// After a split, prices go on from where they were: by the same amounts, or under log return the same factors.
    factor: f64,
    offset: i64,
    latest: i64,
}

impl Mender<'_> {
    fn mend(&mut self, ticks: &Ticks<'_>, objective: Objective) -> Ticks<'static> {
        let Prices::Fixed(quotes) = &ticks.prices else { unreachable!("tables are read onto the grid") };
        let (mut kept, mut bids, mut asks) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (&bid, &ask)) in quotes.bids.iter().zip(quotes.asks()).enumerate() {
            match (self.next_fault(), objective) {
                (None, _) => {}
                (Some(Fault::Split), Objective::LogReturn) => self.factor = self.latest as f64 / bid as f64,
                (Some(Fault::Split), Objective::Profit) => self.offset = self.latest - bid,
                (Some(_), _) => continue,
            }
            let mend = |price: i64| {
                if self.factor == 1.0 { price.saturating_add(self.offset) } else { (price as f64 * self.factor) as i64 }
            };
            asks.push(mend(ask));
            self.latest = *bids.push_mut(mend(bid));
            kept.push(at);
        }
        fn picked<T: Copy>(column: &[T], kept: &[usize]) -> Vec<T> {
            kept.iter().map_while(|&at| column.get(at).copied()).collect()
        }
        let mended = Ticks::new(Prices::Fixed(Quotes::new(bids, Some(asks)))).with_times(picked(&ticks.times, &kept));
        mended.with_sizes(picked(&ticks.sizes[0], &kept), picked(&ticks.sizes[1], &kept)).with_certain_times()
    }

    fn next_fault(&mut self) -> Option<Fault> {
        let tick = self.next_tick;
        self.next_tick += 1;
        while self.findings.first().is_some_and(|finding| finding.ticks.end <= tick) {
            self.findings = &self.findings[1..];
        }
        self.findings.first().filter(|finding| finding.ticks.contains(&tick)).map(|finding| finding.fault)
    }
}
