//! `profit series`.

mod append;
mod export;
mod range;
mod revise;
mod solve;
mod stored;
mod upload;

use std::io;

use append::Append;
use clap::Subcommand;
use export::Export;
pub use export::time_text;
pub use range::{moments, time_range};
use revise::{Amend, Replace, Trim};
use solve::Solve;
pub use solve::StoredTimes;
use stored::{Client, Stored};
pub use stored::{get_series, list_series};

use super::client::{Target, block_on, connect, explain};
use crate::{
    model::words::{describe, printable},
    report::write_columns,
    wire::pb::{self, series_service_client::SeriesServiceClient},
};

const EXAMPLES: &str = "Examples:
  profit series append BTC-USD btc.csv --fee-rate 0.001
  profit series show BTC-USD
  profit series solve BTC-USD --periods 1d --follow
  profit series list --prefix BTC --sort profit --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Series {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, one object a line; export always writes CSV
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Order {
    Name,
    Profit,
}

#[derive(Subcommand)]
enum Command {
    /// List series with their totals
    List {
        /// Only names that begin so
        #[arg(long, default_value = "", hide_default_value = true)]
        prefix: String,
        /// By name, or the largest profit first
        #[arg(long, value_name = "BY", default_value = "name")]
        sort: Order,
    },
    /// Show one series' rules and totals
    Show {
        /// The series
        name: String,
    },
    /// Store a file's prices, creating the series if need be; run it again to resume
    Append(Box<Append>),
    /// Solve the stored ticks, under other rules or over a range if you like, and follow them
    Solve(Box<Solve>),
    /// Write the stored ticks as CSV
    Export(Box<Export>),
    /// Correct stored ticks in place, while the feed goes on
    Amend(Box<Amend>),
    /// Drop a series' ticks from an offset on, and store a file's in their place
    Replace(Box<Replace>),
    /// Drop a series' earliest ticks
    Trim(Box<Trim>),
    /// Remove a series and its ticks
    Delete {
        /// The series
        name: String,
    },
}

impl Series {
    pub fn run(self) -> anyhow::Result<()> {
        block_on(async {
            let mut client = connect!(SeriesServiceClient, self.target.options, &self.target.server);
            match self.command {
                Command::List { prefix, sort } => list(&mut client, &prefix, sort, self.json).await,
                Command::Show { name } => Ok(Stored::get(&mut client, &name).await?.print(self.json)?),
                Command::Append(append) => Ok(append.run(&mut client).await?.print(self.json)?),
                Command::Solve(solve) => solve.run(&mut client, self.json).await,
                Command::Export(export) => export.run(&mut client).await,
                Command::Amend(amend) => Ok(amend.run(&mut client).await?.print(self.json)?),
                Command::Replace(replace) => Ok(replace.run(&mut client).await?.print(self.json)?),
                Command::Trim(trim) => Ok(trim.run(&mut client).await?.print(self.json)?),
                Command::Delete { name } => {
                    client.delete_series(pb::DeleteSeriesRequest { name }).await.map(drop).map_err(explain)
                }
            }
        })
    }
}

async fn list(client: &mut Client, prefix: &str, order: Order, json: bool) -> anyhow::Result<()> {
    let listed = list_series(client, prefix).await?.into_iter();
    let mut all = listed.map(|series| Some(series).try_into()).collect::<anyhow::Result<Vec<Stored>>>()?;
    if order == Order::Profit {
        all.sort_by(|a, b| b.totals.profit.to_double().total_cmp(&a.totals.profit.to_double()));
    }
    if json {
        return Ok(all.iter().try_for_each(|stored| stored.print(true))?);
    }
    let row = |Stored { name, rules, totals, first_index, .. }: &Stored| {
        let trades = totals.volume.map_or(totals.trade_count.to_string(), |_| String::new());
        vec![
            printable(name),
            (totals.tick_count - first_index).to_string(),
            trades,
            totals.profit.into(),
            describe(rules.terms()),
        ]
    };
    let headings = ["name", "ticks", "trades", "best profit", "rules"];
    Ok(write_columns(&mut io::stdout().lock(), &headings, &[1, 2, 3], all.iter().map(row).collect())?)
}
