//! What `--vary` prints and draws.

use std::io::{self, BufWriter, Write};

use serde::Serialize;

use super::{
    columns::write_columns,
    json::{Tagged, TotalsJson, rules_json, write_line},
    staged::Staged,
};
use crate::{
    model::{
        Objective, Rules, Totals, Variation,
        words::{describe, percent, printable, profit_text},
    },
    page::curve::{self, Line},
};

/// One series under one combination.
pub struct CurveRow<'a> {
    pub symbol: Option<&'a str>,
    pub rules: &'a Rules,
    pub totals: Totals,
}

pub struct Curve<'a> {
    pub variation: &'a Variation,
    /// Series by series, each with all combinations in order.
    pub rows: Vec<CurveRow<'a>>,
}

#[derive(Serialize)]
struct RowJson {
    #[serde(flatten)]
    totals: TotalsJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    share_of_first: Option<f64>,
    rules: serde_json::Value,
}

impl Curve<'_> {
    /// Fails before any work if a chart could not show this many series.
    pub fn check_chart(variation: &Variation, series_count: usize) -> anyhow::Result<()> {
        Ok(curve::check_line_count(series_count * variation.count() / variation.varied[0].values.len())?)
    }

    pub fn print(&self, json: bool, mut chart: Option<Staged>) -> anyhow::Result<()> {
        let mut out = BufWriter::new(Staged::stdout());
        if json { self.write_json(&mut out) } else { self.write_table(&mut out) }?;
        chart.iter_mut().try_for_each(|chart| chart.write_all(self.draw().as_bytes()))?;
        Staged::commit_all([Some(Staged::unbuffer(out)?), chart].into_iter().flatten().collect())
    }

    /// Each row with its combination, and its profit over that of its series' first row.
    fn numbered(&self) -> impl Iterator<Item = (&CurveRow<'_>, usize, Option<f64>)> {
        self.rows.chunks(self.variation.count()).flat_map(|rows| {
            rows.iter().enumerate().map(|(at, row)| (row, at, row.totals.profit.over(rows[0].totals.profit)))
        })
    }

    fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        self.numbered().try_for_each(|(row, _, share_of_first)| {
            let body = RowJson {
                totals: TotalsJson::new(row.rules, &row.totals),
                share_of_first,
                rules: rules_json(row.rules),
            };
            write_line(out, &Tagged { event: None, symbol: row.symbol, body })
        })
    }

    /// What the best and its plan are called.
    fn names(&self) -> [&'static str; 2] {
        let terms = self.rows[0].rules.terms();
        [
            if terms.objective == Objective::LogReturn { "Best log return" } else { "Best profit" },
            if terms.order_limit().is_some() { "Volume" } else { "Trades" },
        ]
    }

    fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        let is_scored = self.rows.iter().any(|row| row.totals.achieved_profit.is_some());
        let has_symbols = self.rows[0].symbol.is_some();
        let names = self.names().map(str::to_lowercase);
        let mut headings = Vec::from_iter(has_symbols.then_some("symbol"));
        headings.extend(self.variation.varied.iter().map(|varied| varied.rule));
        headings.extend([&names[0], &names[1], "% of first"]);
        headings.extend(["achieved", "% of perfect"].into_iter().filter(|_| is_scored));
        let cells = |(&CurveRow { symbol, rules, totals }, combination, share): (&CurveRow<'_>, _, _)| {
            let mut cells = Vec::from_iter(symbol.map(printable));
            cells.extend(self.variation.values(combination).map(printable));
            let plan = totals.volume.map_or(totals.trade_count.to_string(), String::from);
            cells.extend([profit_text(rules, totals.profit), plan, percent(share)]);
            let achieved = totals.achieved_profit.map(|achieved| profit_text(rules, achieved)).unwrap_or_default();
            cells.extend([achieved, percent(totals.capture_ratio())].into_iter().filter(|_| is_scored));
            cells
        };
        let numeric = Vec::from_iter(usize::from(has_symbols)..headings.len());
        write_columns(out, &headings, &numeric, self.numbered().map(cells).collect())
    }

    fn draw(&self) -> String {
        let Variation { varied, .. } = self.variation;
        let line_count = self.variation.count() / varied[0].values.len();
        let line = |rows: &[CurveRow<'_>], first: usize| {
            let others = varied
                .iter()
                .zip(self.variation.values(first))
                .skip(1)
                .map(|(it, value)| format!("{} {value}", it.rule));
            let heights = |CurveRow { totals, .. }: &CurveRow<'_>| {
                [
                    totals.profit.to_double(),
                    totals.volume.map_or(totals.trade_count as f64, |volume| volume.to_double()),
                ]
            };
            Line {
                name: Vec::from_iter(rows[0].symbol.map(String::from).into_iter().chain(others)).join(", "),
                heights: rows[first..].iter().step_by(line_count).map(heights).collect(),
            }
        };
        let lines = self
            .rows
            .chunks(self.variation.count())
            .flat_map(|rows| (0..line_count).map(move |first| line(rows, first)));
        curve::draw(&varied[0], &Vec::from_iter(lines), self.names(), &describe(self.rows[0].rules.terms()))
    }
}
