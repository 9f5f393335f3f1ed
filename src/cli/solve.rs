//! `profit solve`.

use std::{
    io::{self, BufWriter, Seek, Write},
    time::{Duration, Instant},
};

use tempfile::SpooledTempFile;

use super::{
    job::{Job, hidden_progress, note, note_rounding, show_progress},
    report::{Files, Outputs, Table, json},
    session::{BATCH_TICKS, Place},
};
use crate::{
    input::SeriesReader,
    model::{Decimal, Include, Prices, Quotes, Summary, Trade},
};

const EXAMPLES: &str = "Examples:
  profit solve --prices 1,3,2,8,4,9 --fee 2
  profit solve export.csv --max-trades 5 --chart best.svg
  profit solve quotes.parquet --fee-rate 0.0005 --direction both --labels labels.csv
  profit solve backtest.csv --position-column position --json";

/// Results are held back until every series is solved, in memory up to this size.
const IN_MEMORY_BYTES: usize = 4 << 20;

const PROGRESS_AFTER: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Solve {
    /// Also give the best profit for every number of trades
    #[arg(long)]
    frontier: bool,
    /// Print the totals without the trades
    #[arg(long)]
    totals_only: bool,
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    outputs: Outputs,
}

impl Solve {
    pub fn run(self) -> anyhow::Result<()> {
        let (terms, mut place) = (self.job.terms()?, self.job.place()?);
        let mut files = self.outputs.create(self.job.file.as_ref())?;
        let mut loaded = self.job.load(&terms, files.needs_rows())?;
        files.begin(&loaded)?;
        let mut out = BufWriter::new(SpooledTempFile::new(IN_MEMORY_BYTES));
        for at in 0..loaded.series.len() {
            if at > 0 && !self.job.json && !self.totals_only {
                writeln!(out)?;
            }
            self.solve(&mut loaded.reader(at), &mut place, &mut files, &mut out)?;
        }
        files.commit(&mut loaded)?;
        let mut results = out.into_inner().map_err(io::IntoInnerError::into_error)?;
        results.rewind()?;
        io::copy(&mut results, &mut io::stdout().lock())?;
        Ok(())
    }

    fn solve(
        &self,
        reader: &mut SeriesReader<'_>,
        place: &mut Place,
        files: &mut Files,
        out: &mut impl Write,
    ) -> anyhow::Result<()> {
        let (series, json) = (reader.series, self.job.json);
        let (mut table, mut line) = (Table::default(), json::Line::default());
        let listed = !self.totals_only;
        let mut sink = |reader: &mut SeriesReader<'_>, files: &mut Files, trades: &mut dyn Iterator<Item = Trade>| {
            while files.wants_trades() || (listed && (json || !table.is_full())) {
                let Some(mut trade) = trades.next() else { break };
                files.add_trade(reader, &trade)?;
                if listed && json {
                    trade.entry.time = reader.moment(trade.entry.index as usize)?;
                    trade.exit.time = reader.moment(trade.exit.index as usize)?;
                    line.add_trade(&trade)?;
                } else if listed && !table.is_full() {
                    table.add(reader, &trade)?;
                }
            }
            anyhow::Ok(())
        };
        let (summary, frontier) =
            drive(reader, place, files, Include { trades: listed, frontier: self.frontier }, true, &mut sink)?;
        let frontier = self.frontier.then_some(&frontier[..]);
        if json {
            line.write(out, series, &summary, listed, frontier)
        } else {
            Ok(table.write(out, series, &summary, frontier)?)
        }
    }
}

/// Takes the trades of a loaded series as they become known.
pub type FileSink<'a> =
    &'a mut dyn FnMut(&mut SeriesReader<'_>, &mut Files, &mut dyn Iterator<Item = Trade>) -> anyhow::Result<()>;

/// Solves a loaded series batch by batch. Returns the totals and the frontier.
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
