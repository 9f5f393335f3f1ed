//! `profit solve`.

use std::io::{self, BufWriter, Seek, Write};

use tempfile::SpooledTempFile;

use super::{
    drive::drive,
    job::Job,
    report::{Files, Outputs, Table, json},
    session::Place,
};
use crate::{
    input::SeriesReader,
    model::{Include, Trade},
};

const EXAMPLES: &str = "Examples:
  profit solve --prices 1,3,2,8,4,9 --fee 2
  profit solve export.csv --max-trades 5 --chart best.svg
  profit solve quotes.parquet --fee-rate 0.0005 --direction both --labels labels.csv
  profit solve backtest.csv --position-column position --json";

/// Results are held back until every series is solved, in memory up to this size.
const IN_MEMORY_BYTES: usize = 4 << 20;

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
