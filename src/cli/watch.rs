//! `profit watch`.

use anyhow::ensure;

use super::{
    client::block_on,
    feed::follow,
    file::{Printed, solve_file},
    job::Job,
    outputs::Outputs,
};
use crate::{model::Include, report::Screen};

const EXAMPLES: &str = "Examples:
  tail -n +1 -f ticks.csv | profit watch --fee 0.02
  my-feed | profit watch --fee-rate 0.001 --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Watch {
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    outputs: Outputs,
}

impl Watch {
    pub fn run(self) -> anyhow::Result<()> {
        let is_feed = !self.job.is_finite();
        let report = Box::new(Screen::new(self.job.json, is_feed));
        if !is_feed {
            // A file is read whole first, like `solve` reads it, so a newest-first one is still right.
            return block_on(solve_file(&self.job, &self.outputs, |loaded| {
                let include = Include { periods: loaded.periods.clone(), ..Include::default().with_trades() };
                Printed { report, include, waits: false }
            }));
        }
        ensure!(
            self.outputs.is_empty(),
            "--trades, --labels and --chart need a whole file; for a feed, keep the output of --json"
        );
        ensure!(
            self.job.reading.fills().is_none(),
            "--fills needs a whole file of prices; in a feed, use --position-column"
        );
        block_on(follow(&self.job, report))
    }
}
