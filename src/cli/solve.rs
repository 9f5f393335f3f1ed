//! `profit solve`.

use super::{
    client::block_on,
    file::{Printed, solve_file},
    job::Job,
    outputs::Outputs,
};
use crate::{
    model::Include,
    report::{Report, Table, json::JsonLines},
};

const EXAMPLES: &str = "Examples:
  profit solve --prices 1,3,2,8,4,9 --fee 2
  profit solve export.csv --max-trades 5 --chart best.svg
  profit solve quotes.parquet --fee-rate 0.0005 --direction both --labels labels.csv
  profit solve backtest.csv --position-column position --json";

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
        let include = Include { trades: !self.totals_only, frontier: self.frontier };
        let report: Box<dyn Report> = match self.job.json {
            true => Box::new(JsonLines::new(include.clone())),
            false => Box::new(Table::new(include.clone())),
        };
        block_on(solve_file(&self.job, &self.outputs, Printed { report, include, waits: true }))
    }
}
