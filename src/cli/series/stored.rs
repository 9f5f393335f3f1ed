//! A series as the server describes it, and how it is printed.

use std::io::{self, Write};

use anyhow::Context;
use serde::Serialize;

use crate::{
    cli::{
        report::{
            headline,
            json::{Totals, write_line},
        },
        rules::describe,
    },
    grpc::wire::{decode_rules, pb},
    model::{Rules, Summary},
};

pub struct Stored {
    pub name: String,
    pub rules: Rules,
    pub summary: Summary,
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
    pub fn print(&self, json: bool) -> io::Result<()> {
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
