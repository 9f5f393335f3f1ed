//! Which of a series' steps are its ticks.

use std::{io, ops::Range};

use anyhow::{Context, bail, ensure};

use super::{lookup::Lookup, series::Series};
use crate::{
    model::Decimal,
    read::{layout::Layout, options::Options},
};

/// Refuses a step back in time that the file's zone does not explain.
pub fn confirm_clock_changes(series: &Series, lookup: &mut Lookup<'_>) -> anyhow::Result<()> {
    let mut latest = None;
    for step in series.steps.clone().filter(|_| series.verdict.has_clock_change) {
        let moment = lookup.wide_moment(step)?;
        if moment < latest {
            bail!(
                "line {}: the time steps back where its zone has no clock change; mend the row or the zone",
                lookup.line(step)?
            );
        }
        latest = moment;
    }
    Ok(())
}

/// The steps within `--from` and `--to`.
pub fn in_range(
    series: &Series,
    lookup: &mut Lookup<'_>,
    options: &Options,
    layout: &Layout,
) -> anyhow::Result<Range<usize>> {
    let mut steps = series.steps.clone();
    if steps.is_empty() || (options.from.is_none() && options.to.is_none()) {
        return Ok(steps);
    }
    if let Some(doubt) = series.time_doubt() {
        bail!("--from and --to need times, but {doubt}");
    }
    let [from, to] =
        [&options.from, &options.to].map(|end| end.as_ref().map(|end| end.moments(layout.zone.as_ref())).transpose());
    let (start, end) = (from?.map_or(i128::MIN, |[first, _]| first), to?.map_or(i128::MAX, |[_, after]| after));
    ensure!(start < end, "--from is after --to; swap them");
    let mut first_from = |mut steps: Range<usize>, time: i128| {
        while !steps.is_empty() {
            let middle = steps.start.midpoint(steps.end);
            match lookup.wide_moment(middle)?.context("a time is outside the years 1 to 9999")? < time {
                true => steps.start = middle + 1,
                false => steps.end = middle,
            }
        }
        anyhow::Ok(steps.start)
    };
    steps.start = first_from(steps.clone(), start)?;
    Ok(steps.start..first_from(steps, end)?)
}

/// The first of a series' steps by which both the bid and the ask have had a value, and those values.
pub fn first_whole_quote(series: &Series, lookup: &mut Lookup<'_>) -> io::Result<(usize, Vec<Decimal>)> {
    let mut latest = [None; 2];
    for step in 0..series.steps.end {
        let (batch, row) = lookup.at(step)?;
        latest = [0, 1].map(|side| batch.prices[side].get(row, series.mark).or(latest[side]));
        if let ([Some(bid), Some(ask)], true) = (latest, step >= series.steps.start) {
            return Ok((step, vec![bid, ask]));
        }
    }
    Ok((series.steps.end, Vec::new()))
}
