//! Warns of rows that are probably errors, with the share of the best profit that they make.

use super::file::BATCH_TICKS;
use crate::{
    driver::{Solver, Source, drive},
    model::{Decimal, Include, Terms, Ticks, Totals, words::symbol_prefix},
    read::{Loaded, Series, Suspect, TickReader},
    report::stderr::warn,
};

/// More warnings than this, over all series, are noise, and each solves its series twice more.
const MAX_WARNINGS: usize = 8;

pub async fn warn_of_suspects(loaded: &Loaded) -> anyhow::Result<()> {
    let mut count = 0;
    for series in &loaded.series {
        for suspect in loaded.suspects(series)? {
            count += 1;
            if count > MAX_WARNINGS {
                continue;
            }
            // Without the share, which a limit may put out of reach, the warning is still worth having.
            let [mended, profit] = [best(loaded, series, Some(&suspect)).await, best(loaded, series, None).await];
            let share = mended.ok().zip(profit.ok()).map_or(String::new(), |(mended, profit)| {
                let share =
                    if profit.is_zero() { 0.0 } else { 100.0 * (1.0 - mended.to_double() / profit.to_double()) };
                format!(", and makes {:.1}% of the best profit", share.max(0.0))
            });
            warn(format!("{}{}{share}; {}", symbol_prefix(series.symbol.as_deref()), suspect.finding, suspect.remedy));
        }
    }
    if count > MAX_WARNINGS {
        warn(format!("and {} more such warnings; --symbol shows those of one series", count - MAX_WARNINGS));
    }
    Ok(())
}

/// The best profit of a series as it stands, or `without` some fault.
async fn best(loaded: &Loaded, series: &Series, without: Option<&Suspect>) -> anyhow::Result<Decimal> {
    let mend = without.map(|suspect| suspect.mender(series.rules.terms().objective));
    let (mut source, mut best) = (Batches { reader: loaded.ticks(series), mend }, Totals::default());
    // Mended ticks have no times or sizes, so the rules that need those are left out.
    let rules =
        Terms { session: None, min_hold_time: None, limit_to_sizes: false, ..series.rules.terms().clone() }.check()?;
    drive(Solver::new(&rules, &Include::default())?, &mut source, &mut best).await?;
    Ok(best.profit)
}

struct Batches<'a, M> {
    reader: TickReader<'a>,
    mend: Option<M>,
}

impl<M: FnMut(&Ticks<'_>) -> Ticks<'static>> Source<anyhow::Error> for Batches<'_, M> {
    async fn next(&mut self) -> anyhow::Result<Option<Ticks<'static>>> {
        Ok(self.reader.next(BATCH_TICKS)?.map(|ticks| self.mend.as_mut().map(|mend| mend(&ticks)).unwrap_or(ticks)))
    }
}
