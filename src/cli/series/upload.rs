//! A file's ticks, checked and made ready for a stored series.

use std::path::PathBuf;

use anyhow::{bail, ensure};
use jiff::tz::TimeZone;

use super::stored::Stored;
use crate::{
    cli::{reading::ReadingFlags, rules::RuleFlags},
    model::{DEFAULT_SCALE, Decimal, Terms, Ticks, words::describe},
    report::stderr::note_rounding,
    table::{Loaded, Purpose, Question, Scaling, Series, TickReader, refusal},
};

/// Each batch waits for the disk, so they are large.
pub const BATCH_TICKS: usize = 1 << 17;

#[derive(clap::Args)]
pub struct UploadFlags {
    /// The prices; - reads stdin
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Store the prices without their times
    #[arg(long)]
    no_times: bool,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub struct Upload {
    loaded: Loaded,
    with_times: bool,
}

impl UploadFlags {
    /// Whatever is wrong with the file is found here, so that a refusal stores nothing. The series holds the file's
    /// first `stored_ticks` already, and `position_before` before those.
    pub fn load(
        &self,
        existing: Option<&Stored>,
        stored_ticks: u64,
        position_before: Decimal,
    ) -> anyhow::Result<Upload> {
        let question = Question { purpose: Purpose::Store, stored_ticks, position_before, ..self.question(existing)? };
        let loaded = self.reading.load(&self.file, &question)?;
        let [series] = &loaded.series[..] else { bail!("the file has several symbols; pick one with --symbol") };
        let with_times = loaded.has_times() && !self.no_times && series.tick_count() > 0;
        if let Some(doubt) = series.time_doubt().filter(|_| with_times) {
            bail!(refusal!("the times cannot be stored: ", doubt, "; --no-times stores the prices alone"));
        }
        let unscaled = existing.filter(|stored| stored.rules.terms().scale.is_none());
        if let Some(Stored { name, .. }) = unscaled {
            let mut reader = loaded.ticks(series, false);
            while let Some(ticks) = reader.next_ticks(BATCH_TICKS)? {
                if let Err(price) = ticks.prices.to_doubles(DEFAULT_SCALE) {
                    bail!(
                        "series {name:?} was created without a scale, so it takes only doubles, and the price {price} \
                         has more digits than a double holds; append to a new series, which gets a scale"
                    );
                }
            }
        }
        Ok(Upload { loaded, with_times })
    }

    /// A series that exists keeps its rules, its grid and the zone of its sessions.
    fn question(&self, existing: Option<&Stored>) -> anyhow::Result<Question> {
        let base = existing.map_or_else(Terms::default, Stored::terms);
        let terms = self.rules.over(&base).check()?.terms().clone();
        let Some(Stored { name, rules, .. }) = existing else {
            return Ok(Question { scaling: Scaling::Usual, ..self.rules.question(terms) });
        };
        ensure!(
            terms.mean_the_same(&base),
            "series {name:?} has other rules ({}); leave the rule flags out",
            describe(&base)
        );
        Ok(Question {
            time_zone: self.rules.zone(&base).or(base.session.as_ref().map(|_| TimeZone::UTC)),
            scaling: Scaling::Fixed(rules.grid_scale()),
            terms: self.rules.over(&Terms { scale: None, ..base }),
            keeps_rules: true,
            ..Question::default()
        })
    }
}

impl Upload {
    pub fn series(&self) -> &Series {
        &self.loaded.series[0]
    }

    pub fn reader(&self) -> TickReader<'_> {
        self.loaded.ticks(self.series(), self.with_times)
    }

    /// All ticks of a file whose first is to be at `offset`.
    pub fn whole(&self, offset: u64) -> anyhow::Result<Ticks<'static>> {
        let mut reader = self.reader();
        let ticks = self.next(&mut reader, self.series().tick_count(), offset)?;
        note_rounding(reader.rounded_count, self.series().rules.grid_scale());
        Ok(ticks)
    }

    /// The next `count` ticks of a file whose first tick is to be at `offset`.
    pub fn next(&self, reader: &mut TickReader<'_>, count: usize, offset: u64) -> anyhow::Result<Ticks<'static>> {
        let Some(mut ticks) = reader.next_ticks(count)? else { return Ok(Ticks::default()) };
        ticks.fills.to_mut().iter_mut().for_each(|fill| fill.index = fill.index.saturating_add(offset));
        // Whoever reads the series gets its ticks in this form, and doubles need no knowledge of the scale.
        if let Ok(doubles) = ticks.prices.to_doubles(self.series().rules.grid_scale()) {
            ticks.prices = doubles;
        }
        Ok(ticks)
    }
}
