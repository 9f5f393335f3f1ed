//! Solves a whole file, series by series. `solve` and `watch` differ only in what they print.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use indicatif::ProgressBar;

use super::{input::outline, job::Job, outputs::Outputs, place::Reporter};
use crate::{
    driver::{Event, Source},
    model::{Include, PERIOD_FIELDS, Ticks},
    page::Panel,
    report::{
        CrossedTickWarning, Report, Reports, Subject,
        stderr::{hidden_progress, note_rounding, show_progress},
    },
    table::{Loaded, Purpose, TickReader},
};

pub const BATCH_TICKS: usize = 1 << 15;
const PROGRESS_AFTER: Duration = Duration::from_millis(500);

/// What goes to stdout.
pub struct Printed {
    pub report: Box<dyn Report>,
    pub include: Include,
    /// Whether it stays silent until the end, which leaves the terminal to a progress bar.
    pub waits: bool,
}

pub async fn solve_file(job: &Job, outputs: &Outputs, printed: impl FnOnce(&Loaded) -> Printed) -> anyhow::Result<()> {
    let mut question = job.question()?;
    if outputs.labels.is_some() {
        question.purpose = Purpose::Label;
    }
    let place = job.place().await?;
    let staged = outputs.stage([job.input_path().as_ref(), job.reading.fills()])?;
    let loaded = job.load(&question)?;
    let schedule = loaded.periods.as_ref().map(|calendar| calendar.check(PERIOD_FIELDS)).transpose()?;
    let input = outline(&loaded);
    let mut reports = staged.reports(&input)?;
    let printed = printed(&loaded);
    reports.push(printed.report);
    let checks_plan =
        loaded.series.iter().any(|series| CrossedTickWarning::is_possible(series.rules.terms())) && loaded.has_quotes();
    if checks_plan {
        reports.push(Box::<CrossedTickWarning>::default());
    }
    let reports = RefCell::new(Reports(reports));
    let include = if outputs.is_empty() && !checks_plan { printed.include } else { printed.include.with_trades() };
    for series in &loaded.series {
        let rounded_count = &Cell::new(0);
        let count = series.tick_count();
        let batches = || Batches {
            reader: loaded.ticks(series, question.needs_times() || outputs.chart.is_some()),
            tick_count: count,
            next_tick: 0,
            batch_ticks: if outputs.chart.is_some() { Panel::batch_ticks(count).min(BATCH_TICKS) } else { BATCH_TICKS },
            rounded_count,
            progress: printed.waits.then(|| (hidden_progress(), Instant::now())),
        };
        let subject = Subject {
            symbol: series.symbol.as_deref(),
            rules: &series.rules,
            periods: schedule.as_ref(),
            times: &mut loaded.lookup(series),
        };
        let reporter = &mut Reporter { reports: &reports, subject, rounded_count };
        if outputs.label_details {
            let labels = place.label(&series.rules, &mut batches()).await?;
            reporter.report([Event::Labels(labels)].into_iter())?;
        }
        place.solve(&include, &mut batches(), reporter).await?;
        note_rounding(rounded_count.get(), series.rules.grid_scale());
    }
    reports.into_inner().finish()
}

/// One series of a file as a source.
struct Batches<'a> {
    reader: TickReader<'a>,
    tick_count: usize,
    next_tick: usize,
    batch_ticks: usize,
    rounded_count: &'a Cell<u64>,
    /// The bar, and when solving began.
    progress: Option<(ProgressBar, Instant)>,
}

impl Source<anyhow::Error> for Batches<'_> {
    async fn next(&mut self) -> anyhow::Result<Option<Ticks<'static>>> {
        let Some(ticks) = self.reader.next_ticks(self.batch_ticks)? else { return Ok(None) };
        if let Some((progress, started)) = &self.progress {
            if progress.is_hidden() && started.elapsed() > PROGRESS_AFTER {
                progress.set_length(self.tick_count as u64);
                show_progress(progress, "solving {wide_bar} {percent}%, {eta} left")?;
            }
            progress.set_position(self.next_tick as u64);
        }
        self.next_tick += ticks.len();
        self.rounded_count.set(self.reader.rounded_count);
        Ok(Some(ticks))
    }
}
