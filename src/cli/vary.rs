//! `--vary`: the best under each of many rules.

use std::path::PathBuf;

use super::{job::Job, outputs::Stager, place::Place};
use crate::{
    model::{Calendar, Error, Totals, Variation, Varied},
    report::{
        Curve, CurveRow, OutputKind,
        stderr::{hidden_progress, note_rounding, show_progress},
    },
};

/// Less work than this is done before a bar could be seen.
const PROGRESS_FROM_TICKS: usize = 100_000_000;

#[derive(clap::Args)]
pub struct VaryFlag {
    /// Give the totals for each of these values of a rule, as in fee-rate=0,0.001,0.002; repeat it for every combination
    #[arg(long, value_name = "RULE=VALUE,...", value_parser = varied, conflicts_with_all = ["frontier", "periods"])]
    vary: Vec<Varied>,
}

fn varied(text: &str) -> Result<Varied, String> {
    text.parse().map_err(|error: Error| error.problem(|field| field.to_string()))
}

impl VaryFlag {
    /// `calendar` has the zone and the start of the day for sessions.
    pub fn variation(&self, calendar: Calendar) -> Result<Option<Variation>, Error> {
        (!self.vary.is_empty()).then(|| Variation::new(self.vary.clone(), calendar)).transpose()
    }
}

pub async fn vary_file(
    job: &Job,
    variation: &Variation,
    chart: &Option<PathBuf>,
    overwrite: bool,
) -> anyhow::Result<()> {
    let question = job.question()?.varied(variation)?;
    let place = job.place().await?;
    let mut stager = Stager::new([job.input_path().as_ref(), job.reading.fills()], overwrite);
    let chart = stager.stage("--chart", chart, OutputKind::Chart)?;
    let loaded = job.load(&question)?;
    chart.iter().try_for_each(|_| Curve::check_chart(variation, loaded.series.len()))?;
    let mut points = loaded.curve(variation)?;
    let progress = hidden_progress();
    let tick_count: usize = loaded.series.iter().map(|series| series.tick_count() * variation.count()).sum();
    progress.set_length(tick_count as u64);
    if tick_count >= PROGRESS_FROM_TICKS {
        show_progress(&progress, "solving {wide_bar} {percent}%, {eta} left")?;
    }
    match &place {
        Place::Here => loaded.solve_curve(variation, &mut points, &|count| {
            progress.inc(count as u64);
            true
        })?,
        Place::Server(client) => {
            for point in &mut points {
                let mut ticks = loaded.ticks_of(point);
                let totals = super::place::totals_from(client, &point.rules, &mut ticks).await?;
                point.totals = Totals { rounded_count: ticks.rounded_count, ..totals };
                progress.inc(totals.tick_count);
            }
        }
    }
    drop(progress);
    for first in points.iter().step_by(variation.count()) {
        note_rounding(first.totals.rounded_count, first.rules.grid_scale());
    }
    let rows = points.iter().map(|point| CurveRow {
        symbol: loaded.series[point.series].symbol.as_deref(),
        rules: &point.rules,
        totals: point.totals,
    });
    Curve { variation, rows: rows.collect() }.print(job.json, chart)
}
