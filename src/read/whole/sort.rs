//! `--sort`: puts a series' rows in the order of their times, and parks them again.

use anyhow::{Context, ensure};

use super::{
    series::Series,
    spool::{Parked, Spool},
};
use crate::read::{
    batch::{BATCH_ROWS, Batch},
    cells::{time::Stamp, zone::LocalClock},
    layout::Layout,
    order::Verdict,
};

/// The order must be the same under every reading of the dates that is still possible.
pub fn sort(series: &mut Series, spool: &mut Spool, layout: &Layout, keep_rows: bool) -> anyhow::Result<()> {
    let unsorted = std::mem::take(&mut series.parked);
    let batches = unsorted.iter().map(|parked| spool.fetch(parked)).collect::<Result<Vec<_>, _>>()?;
    let row_count = u32::try_from(Parked::row_count(&unsorted)).context("--sort is limited to 4 billion rows")?;
    let mut agreed: Option<Vec<u32>> = None;
    for &reading in &series.verdict.readings {
        let (mut times, mut clock, parser) =
            (Vec::with_capacity(row_count as usize), LocalClock::default(), &mut layout.parser.clone());
        let mut moment = |stamp: Stamp| match (stamp.time_in(reading, layout.zone.as_ref())?, &layout.zone) {
            ((local, true), Some(zone)) => clock.next(zone, local),
            ((time, _), _) => Some(time),
        };
        for batch in &batches {
            times.extend((0..batch.len()).map(|row| batch.times.stamp(row, parser).and_then(&mut moment).unwrap_or(0)));
        }
        let mut rows: Vec<u32> = (0..row_count).collect();
        rows.sort_by_key(|&row| times[row as usize]);
        ensure!(agreed.is_none_or(|agreed| agreed == rows), Verdict::AMBIGUOUS);
        agreed = Some(rows);
    }
    let (rows, mut sorted) = (agreed.unwrap_or_default(), Batch::default());
    for &row in &rows {
        let at = unsorted.partition_point(|parked| parked.rows.end <= row as usize);
        if sorted.len() == BATCH_ROWS || !sorted.times.accepts(&batches[at].times) {
            spool.park(&std::mem::take(&mut sorted), &mut series.parked)?;
        }
        sorted.extend_from(&batches[at], &batches[at].prices, &[row as usize - unsorted[at].rows.start]);
    }
    if sorted.len() > 0 {
        spool.park(&sorted, &mut series.parked)?;
    }
    if keep_rows {
        series.sorted_steps = vec![0; rows.len()];
        (0..).zip(rows).for_each(|(step, row)| series.sorted_steps[row as usize] = step);
    }
    Ok(())
}
