//! A series as the server describes it, and how it is printed.

use std::io::{self, Write};

use anyhow::Context;
use serde::Serialize;

use crate::{
    cli::client::{Link, explain},
    model::{
        Decimal, Rules, Terms, Totals,
        words::{describe, headline},
    },
    report::json::{TotalsJson, rules_json, write_line},
    wire::{pb, rules::decode_rules, ticks::time_and_position_after},
};

pub type Client = pb::series_service_client::SeriesServiceClient<Link>;

pub async fn get_series(client: &mut Client, name: &str) -> anyhow::Result<pb::Series> {
    let response = client.get_series(pb::GetSeriesRequest { name: name.into() }).await.map_err(explain)?;
    response.into_inner().series.context("the server sent no series")
}

/// Every series whose name begins with `prefix`.
pub async fn list_series(client: &mut Client, prefix: &str) -> anyhow::Result<Vec<pb::Series>> {
    let mut all = Vec::new();
    let mut page_token = Some(String::new());
    while let Some(token) = page_token {
        let request = pb::ListSeriesRequest { page_size: 1000, page_token: token, prefix: prefix.into() };
        let page = client.list_series(request).await.map_err(explain)?.into_inner();
        all.extend(page.series);
        page_token = Some(page.next_page_token).filter(|token| !token.is_empty());
    }
    Ok(all)
}

pub struct Stored {
    pub id: u64,
    pub name: String,
    pub rules: Rules,
    pub totals: Totals,
    pub revision: u64,
    pub first_index: u64,
}

impl TryFrom<Option<pb::Series>> for Stored {
    type Error = anyhow::Error;

    fn try_from(series: Option<pb::Series>) -> anyhow::Result<Self> {
        let pb::Series { id, name, rules, solution, revision, first_index } =
            series.context("the server sent no series")?;
        Ok(Self {
            id,
            name,
            revision,
            first_index,
            rules: decode_rules(&rules.unwrap_or_default())?,
            totals: (&solution.unwrap_or_default()).try_into()?,
        })
    }
}

impl Stored {
    pub async fn get(client: &mut Client, name: &str) -> anyhow::Result<Self> {
        Some(get_series(client, name).await?).try_into()
    }

    /// What the caller holds before the tick `offset`.
    pub async fn position_before(&self, client: &mut Client, offset: u64) -> anyhow::Result<Decimal> {
        if offset == 0 || self.totals.achieved_profit.is_none() {
            return Ok(Decimal::default());
        }
        let (start_index, end_index) = (Some(offset - 1), Some(offset));
        let request = pb::ReadTicksRequest { name: self.name.clone(), start_index, end_index, ..Default::default() };
        let response =
            client.read_ticks(request).await.map_err(explain)?.into_inner().message().await.map_err(explain)?;
        Ok(time_and_position_after(response.unwrap_or_default())?.1)
    }

    /// Its rules, with their scale stated.
    pub fn terms(&self) -> Terms {
        Terms { scale: Some(self.rules.grid_scale()), ..self.rules.terms().clone() }
    }

    pub fn print(&self, json: bool) -> io::Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            name: &'a str,
            rules: serde_json::Value,
            revision: u64,
            first_index: u64,
            id: u64,
            #[serde(flatten)]
            totals: TotalsJson,
        }
        let (&Self { ref name, ref rules, ref totals, revision, first_index, id }, out) = (self, &mut io::stdout());
        if !json {
            let kept = Totals { tick_count: totals.tick_count - first_index, ..*totals };
            let revised = match kept.tick_count {
                _ if revision == 0 => String::new(),
                0 => format!("\nRevision {revision}, next offset {first_index}"),
                _ => format!("\nRevision {revision}, ticks {first_index} to {}", totals.tick_count - 1),
            };
            return writeln!(
                out,
                "{}\nRules: {}, scale {}{revised}",
                headline(Some(name), rules, &kept),
                describe(rules.terms()),
                rules.grid_scale()
            );
        }
        let rules = rules_json(rules);
        write_line(out, &Line { name, rules, revision, first_index, id, totals: TotalsJson::new(&self.rules, totals) })
    }
}
