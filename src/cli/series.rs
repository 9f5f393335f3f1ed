//! `profit series`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Context, bail, ensure};
use clap::Subcommand;
use serde::Serialize;
use tonic::Code;

use super::{
    job::{load_file, note, note_rounding},
    report::{
        counted, headline,
        json::{Totals, write_line},
        printable, write_columns,
    },
    rules::{RuleFlags, as_flag, describe},
};
use crate::{
    grpc::{
        client::{Link, Target, connect, explain},
        wire::{
            decode_rules,
            pb::{self, series_service_client::SeriesServiceClient},
        },
    },
    input,
    model::{DEFAULT_SCALE, Decimal, Prices, Rules, Summary, Terms},
};

const EXAMPLES: &str = "Examples:
  profit series append BTC-USD btc.csv --fee-rate 0.001
  profit series show BTC-USD
  profit series list --json";

/// Each batch waits for the disk, so they are large; four columns of them still fit 4 MiB.
const APPEND_TICKS: usize = 1 << 17;

type Client = SeriesServiceClient<Link>;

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

#[derive(clap::Args)]
struct Append {
    /// The series
    name: String,
    /// The prices; - reads stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The index in the series of the file's first tick. For a file that continues a series, give its tick count
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u64,
    /// Store the prices without their times
    #[arg(long)]
    no_times: bool,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    reading: input::Options,
}

struct Stored {
    name: String,
    rules: Rules,
    summary: Summary,
}

impl TryFrom<Option<pb::Series>> for Stored {
    type Error = anyhow::Error;

    fn try_from(series: Option<pb::Series>) -> anyhow::Result<Self> {
        let pb::Series { name, rules, solution } = series.context("the server sent no series")?;
        Ok(Self {
            name,
            rules: decode_rules(&rules.unwrap_or_default())?,
            summary: (&solution.unwrap_or_default()).try_into()?,
        })
    }
}

impl Stored {
    fn print(&self, json: bool) -> io::Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            name: &'a str,
            rules: serde_json::Value,
            #[serde(flatten)]
            totals: Totals,
        }
        let (Self { name, rules, summary }, out) = (self, &mut io::stdout());
        if !json {
            return writeln!(
                out,
                "{}\nRules: {}, scale {}",
                headline(Some(name), rules, summary),
                describe(rules),
                rules.grid_scale()
            );
        }
        let wire = pb::Rules::from(rules);
        let rules = serde_json::json!({
            "max_trades": wire.max_trades,
            "fee": rules.fee.to_string(),
            "fee_rate": rules.fee_rate.to_string(),
            "reentry_delay": wire.reentry_delay,
            "direction": wire.direction().max(pb::Direction::Long).as_str_name(),
            "objective": wire.objective().max(pb::Objective::Profit).as_str_name(),
            "scale": rules.grid_scale(),
        });
        write_line(out, &Line { name, rules, totals: Totals::new(&self.rules, summary) })
    }
}

impl Series {
    pub fn run(self) -> anyhow::Result<()> {
        super::client_runtime()?.block_on(async {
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
            let stored @ Stored { name, rules, summary } = &Some(series).try_into()?;
            match json {
                true => stored.print(true)?,
                false => rows.push(vec![
                    printable(name),
                    summary.tick_count.to_string(),
                    summary.trade_count.to_string(),
                    summary.profit.into(),
                    describe(rules),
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

impl Append {
    /// The whole file is sent every time, so that the server checks what it skips.
    async fn run(&self, client: &mut Client) -> anyhow::Result<Stored> {
        let name = self.name.clone();
        let existing = match client.get_series(pb::GetSeriesRequest { name: name.clone() }).await {
            Err(status) if status.code() == Code::NotFound => None,
            found => Some(Stored::try_from(found.map_err(explain)?.into_inner().series)?),
        };
        let base = existing.as_ref().map_or(Terms::default(), |stored| Terms::clone(&stored.rules));
        let base = Terms { scale: base.scale.or(Some(DEFAULT_SCALE)), ..base };
        let rules = Rules::new(self.rules.over(&base)).map_err(as_flag)?;
        ensure!(
            existing.is_none() || *rules == base,
            "series {name:?} has other rules ({}); leave the rule flags out",
            describe(&base)
        );
        let mut loaded = load_file(&self.file, &self.reading, &rules, false)?;
        ensure!(loaded.series.len() == 1, "the file has several symbols; pick one with --symbol");
        let with_times = loaded.has_times && !self.no_times;
        if let Some(doubt) = loaded.series[0].time_doubt().filter(|_| with_times) {
            bail!("the times cannot be stored: {doubt}; --no-times stores the prices alone");
        }
        let mut stored = match existing {
            Some(stored) => stored,
            None => {
                let request = pb::CreateSeriesRequest { name: name.clone(), rules: Some((&rules).into()) };
                client.create_series(request).await.map_err(explain)?.into_inner().series.try_into()?
            }
        };
        let (mut reader, before) = (loaded.reader(0), stored.summary.tick_count);
        let count = reader.series.tick_count;
        for start in (0..count).step_by(APPEND_TICKS) {
            let range = start..count.min(start + APPEND_TICKS);
            let mut ticks = reader.ticks(range.clone())?;
            for tick in range.filter(|_| with_times) {
                ticks
                    .times
                    .push(reader.moment(tick)?.context("a time is outside the years 1678 to 2262; add --no-times")?);
            }
            if stored.rules.scale.is_none() {
                ticks.prices = as_doubles(ticks.prices);
            }
            let request = pb::AppendTicksRequest {
                name: name.clone(),
                offset: self.offset.saturating_add(start as u64),
                ticks: Some(ticks.into()),
            };
            let answer = client.append_ticks(request).await.map_err(|status| match status.code() {
                Code::AlreadyExists => {
                    anyhow::anyhow!("{}; if the file continues the series, give that as --offset", status.message())
                }
                _ => explain(status),
            })?;
            stored.summary = (&answer.into_inner().solution.unwrap_or_default()).try_into()?;
        }
        note_rounding(reader.rounded_count, rules.grid_scale());
        let known = before.saturating_sub(self.offset).min(count as u64);
        note(&format!("{} appended, {known} already stored", counted(count as u64 - known, "tick")));
        Ok(stored)
    }
}

/// A series that was created without a scale takes no fixed columns.
fn as_doubles(prices: Prices) -> Prices {
    let Prices::Fixed(quotes) = prices else { return prices };
    Prices::Doubles(
        quotes
            .map(|column| column.iter().map(|&units| Decimal::new(units.into(), DEFAULT_SCALE).to_double()).collect()),
    )
}
