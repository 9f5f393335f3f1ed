//! `profit solve`.

use super::{
    client::block_on,
    file::{Printed, solve_file},
    job::Job,
    outputs::Outputs,
    vary::{VaryFlag, vary_file},
};
use crate::{
    model::Include,
    report::{Overview, Report, Table, json::JsonLines, stderr::note},
};

const EXAMPLES: &str = "Examples:
  profit solve --prices 1,3,2,8,4,9 --fee 2
  profit solve export.csv --max-trades 5 --chart best.svg
  profit solve quotes.parquet --fee-rate 0.0005 --direction both --labels labels.csv
  profit solve prices.csv --fills fills.csv --periods 1mo
  profit solve prices.csv --vary fee-rate=0,0.001,0.002 --chart costs.svg
  profit solve backtest.csv --position-column position --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("vary", |vary| vary.conflicts_with_all(["trades", "labels"])))]
pub struct Solve {
    /// Also give the best profit for every number of trades
    #[arg(long)]
    frontier: bool,
    /// Print the totals without the trades
    #[arg(long)]
    totals_only: bool,
    #[command(flatten)]
    vary: VaryFlag,
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    outputs: Outputs,
}

impl Solve {
    pub fn run(self) -> anyhow::Result<()> {
        if let Some(variation) = self.vary.variation(self.job.rules.calendar("", None))? {
            return block_on(vary_file(&self.job, &variation, &self.outputs.chart, self.outputs.overwrite));
        }
        block_on(solve_file(&self.job, &self.outputs, |loaded| {
            let mut include = Include {
                trades: !self.totals_only,
                frontier: self.frontier,
                periods: loaded.periods.clone(),
                labels: false,
            };
            let has_total = loaded.has_total && loaded.series.len() > 1 && self.job.reading.fills().is_some();
            let report: Box<dyn Report> = match loaded.series.len() {
                _ if self.job.json => Box::new(JsonLines::new(include.clone(), has_total)),
                1 => Box::new(Table::new(include.clone())),
                _ => {
                    if std::mem::take(&mut include.trades) && self.outputs.is_empty() {
                        note("--symbol shows one symbol's trades; --trades FILE or --json lists them all".into());
                    }
                    Box::new(Overview::new(has_total))
                }
            };
            Printed { report, include, waits: true }
        }))
    }
}
