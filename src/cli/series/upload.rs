//! A file's ticks, checked and made ready for a stored series.

use std::path::PathBuf;

use anyhow::{bail, ensure};

use super::stored::Stored;
use crate::{
    cli::{job::load_file, rules::RuleFlags, suspects::warn_of_suspects},
    model::{DEFAULT_SCALE, Terms, Ticks, words::describe},
    read::{self, Loaded, Series, TickReader},
    report::stderr::note_rounding,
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
    reading: read::Options,
}

pub struct Upload {
    loaded: Loaded,
    with_times: bool,
}

impl UploadFlags {
    /// Whatever is wrong with the file is found here, so that a refusal stores nothing.
    pub async fn load(&self, existing: Option<&Stored>) -> anyhow::Result<Upload> {
        let base = existing.map_or(Terms { scale: Some(DEFAULT_SCALE), ..Terms::default() }, Stored::terms);
        let rules = self.rules.over(&base).check()?;
        if let Some(Stored { name, .. }) = existing {
            ensure!(
                *rules.terms() == base,
                "series {name:?} has other rules ({}); leave the rule flags out",
                describe(&base)
            );
        }
        let mut loaded =
            load_file(&self.file, &self.rules.reading(&self.reading, rules.terms()), rules.terms(), false)?;
        if existing.is_none() {
            self.rules.default_to_what_was_held(&mut loaded)?;
        }
        let [series] = &loaded.series[..] else { bail!("the file has several symbols; pick one with --symbol") };
        warn_of_suspects(&loaded).await?;
        let with_times = loaded.has_times() && !self.no_times && series.tick_count() > 0;
        if let Some(doubt) = series.time_doubt().filter(|_| with_times) {
            bail!("the times cannot be stored: {doubt}; --no-times stores the prices alone");
        }
        ensure!(!with_times || loaded.has_moments(series)?, "a time is outside the years 1678 to 2262; add --no-times");
        let unscaled = existing.filter(|stored| stored.rules.terms().scale.is_none());
        if let Some(Stored { name, .. }) = unscaled {
            let mut reader = loaded.ticks(series);
            while let Some(ticks) = reader.next(BATCH_TICKS)? {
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
}

impl Upload {
    pub fn series(&self) -> &Series {
        &self.loaded.series[0]
    }

    pub fn reader(&self) -> TickReader<'_> {
        if self.with_times { self.loaded.timed_ticks(self.series()) } else { self.loaded.ticks(self.series()) }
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
        let Some(mut ticks) = reader.next(count)? else { return Ok(Ticks::default()) };
        ticks.fills.to_mut().iter_mut().for_each(|fill| fill.index = fill.index.saturating_add(offset));
        // Whoever reads the series gets its ticks in this form, and doubles need no knowledge of the scale.
        if let Ok(doubles) = ticks.prices.to_doubles(self.series().rules.grid_scale()) {
            ticks.prices = doubles;
        }
        Ok(ticks)
    }
}
