//! `profit series`.

mod append;
mod stored;

use std::io;

use append::Append;
use clap::Subcommand;
use stored::{Client, Stored};

use super::client::{Target, block_on, connect, explain};
use crate::{
    report::write_columns,
    wire::pb::{self, series_service_client::SeriesServiceClient},
    words::{describe, printable},
};

const EXAMPLES: &str = "Examples:
  profit series append BTC-USD btc.csv --fee-rate 0.001
  profit series show BTC-USD
  profit series list --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Series {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, one object a series
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(Subcommand)]
enum Command {
    /// List all series with their totals
    List,
    /// Show one series' rules and totals
    Show {
        /// The series
        name: String,
    },
    /// Store a file's prices, creating the series if need be; run it again to resume
    Append(Box<Append>),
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
                Command::List => list(&mut client, self.json).await,
                Command::Show { name } => {
                    let series =
                        client.get_series(pb::GetSeriesRequest { name }).await.map_err(explain)?.into_inner().series;
                    Ok(Stored::try_from(series)?.print(self.json)?)
                }
                Command::Append(append) => Ok(append.run(&mut client).await?.print(self.json)?),
                Command::Delete { name } => {
                    client.delete_series(pb::DeleteSeriesRequest { name }).await.map(drop).map_err(explain)
                }
            }
        })
    }
}

async fn list(client: &mut Client, json: bool) -> anyhow::Result<()> {
    let (mut rows, mut page_token) = (Vec::new(), String::new());
    loop {
        let page = client
            .list_series(pb::ListSeriesRequest { page_size: 1000, page_token })
            .await
            .map_err(explain)?
            .into_inner();
        for series in page.series {
            let stored @ Stored { name, rules, totals } = &Some(series).try_into()?;
            match json {
                true => stored.print(true)?,
                false => rows.push(vec![
                    printable(name),
                    totals.tick_count.to_string(),
                    totals.volume.map_or(totals.trade_count.to_string(), |_| String::new()),
                    totals.profit.into(),
                    describe(rules.terms()),
                ]),
            }
        }
        page_token = page.next_page_token;
        if page_token.is_empty() {
            break;
        }
    }
    if !json {
        write_columns(
            &mut io::stdout().lock(),
            &["name", "ticks", "trades", "best profit", "rules"],
            &[1, 2, 3],
            rows,
        )?;
    }
    Ok(())
}
