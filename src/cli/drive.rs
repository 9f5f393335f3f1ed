//! Takes a loaded series through a session, batch by batch.

use std::time::{Duration, Instant};

use super::{
    report::{
        Files,
        stderr::{hidden_progress, note, note_rounding, show_progress},
    },
    session::Place,
};
use crate::{
    input::SeriesReader,
    model::{Decimal, Include, Prices, Quotes, Summary, Trade},
};

const BATCH_TICKS: usize = 1 << 15;
const PROGRESS_AFTER: Duration = Duration::from_millis(500);

/// Takes the trades of a loaded series as they become known.
pub type FileSink<'a> =
    &'a mut dyn FnMut(&mut SeriesReader<'_>, &mut Files, &mut dyn Iterator<Item = Trade>) -> anyhow::Result<()>;

/// Returns the totals and the frontier.
pub fn drive(
    reader: &mut SeriesReader<'_>,
    place: &mut Place,
    files: &mut Files,
    include: Include,
    shows_progress: bool,
    sink: FileSink<'_>,
) -> anyhow::Result<(Summary, Vec<Decimal>)> {
    let (count, mut start) = (reader.series.tick_count, 0);
    let mut session =
        place.start(&reader.series.rules, Include { trades: include.trades || files.wants_trades(), ..include })?;
    let longest = files.begin_series(reader.series).min(BATCH_TICKS);
    let (progress, started, mut crossed) = (hidden_progress(), Instant::now(), 0);
    while start < count {
        if progress.is_hidden() && started.elapsed() > PROGRESS_AFTER && shows_progress {
            progress.set_length(count as u64);
            show_progress(&progress, "solving {wide_bar} {percent}%, {eta} left")?;
        }
        progress.set_position(start as u64);
        let ticks = reader.ticks(start..count.min(start + longest))?;
        files.add_ticks(&ticks);
        if let Prices::Fixed(Quotes { bids, asks: Some(asks) }) = &ticks.prices {
            crossed += bids.iter().zip(asks).filter(|(bid, ask)| bid > ask).count();
        }
        start += ticks.len();
        let summary = session.feed(ticks, &mut |trades| sink(reader, files, trades))?;
        files.add_summary(&summary);
    }
    drop(progress);
    if 2 * crossed > count {
        note(&format!("warning: {crossed} of {count} bids are above their asks; are the columns swapped?"));
    }
    let (summary, frontier) = session.finish(&mut |trades| sink(reader, files, trades))?;
    let summary = Summary { rounded_count: reader.rounded_count, ..summary };
    note_rounding(summary.rounded_count, reader.series.rules.grid_scale());
    files.end_series(reader, &summary)?;
    Ok((summary, frontier))
}
