//! `profit series append`.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use tonic::Code;

use super::stored::{Client, Stored};
use crate::{
    cli::{client::explain, job::load_file, rules::RuleFlags, suspects::warn_of_suspects},
    model::{DEFAULT_SCALE, Decimal, Prices, Terms},
    read,
    report::stderr::{note, note_rounding},
    wire::pb,
    words::{counted, describe},
};

/// Each batch waits for the disk, so they are large; four columns of them still fit 4 MiB.
const APPEND_TICKS: usize = 1 << 17;

#[derive(clap::Args)]
pub struct Append {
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
    reading: read::Options,
}

impl Append {
    /// The whole file is sent every time, so that the server checks what it skips.
    pub async fn run(&self, client: &mut Client) -> anyhow::Result<Stored> {
        let name = self.name.clone();
        let existing = match client.get_series(pb::GetSeriesRequest { name: name.clone() }).await {
            Err(status) if status.code() == Code::NotFound => None,
            found => Some(Stored::try_from(found.map_err(explain)?.into_inner().series)?),
        };
        let base = existing.as_ref().map_or(Terms::default(), |stored| stored.rules.terms().clone());
        let base = Terms { scale: base.scale.or(Some(DEFAULT_SCALE)), ..base };
        let rules = self.rules.over(&base).check()?;
        ensure!(
            existing.is_none() || *rules.terms() == base,
            "series {name:?} has other rules ({}); leave the rule flags out",
            describe(&base)
        );
        let mut loaded =
            load_file(&self.file, &self.rules.reading(&self.reading, rules.terms()), rules.terms(), false)?;
        if existing.is_none() {
            self.rules.default_to_what_was_held(&mut loaded)?;
        }
        let [series] = &loaded.series[..] else { bail!("the file has several symbols; pick one with --symbol") };
        warn_of_suspects(&loaded).await?;
        let with_times = loaded.has_times() && !self.no_times;
        if let Some(doubt) = series.time_doubt().filter(|_| with_times) {
            bail!("the times cannot be stored: {doubt}; --no-times stores the prices alone");
        }
        ensure!(
            !with_times || series.tick_count() == 0 || loaded.has_moments(series)?,
            "a time is outside the years 1678 to 2262; add --no-times"
        );
        let in_doubles = existing.as_ref().is_some_and(|stored| stored.rules.terms().scale.is_none());
        if in_doubles {
            // Checked beforehand, so that a refusal stores nothing.
            let mut reader = loaded.ticks(series);
            while let Some(ticks) = reader.next(APPEND_TICKS)? {
                as_doubles(&ticks.prices).with_context(|| format!("series {name:?} takes only doubles"))?;
            }
        }
        let mut stored = match existing {
            Some(stored) => stored,
            None => {
                let request = pb::CreateSeriesRequest { name: name.clone(), rules: Some((&series.rules).into()) };
                client.create_series(request).await.map_err(explain)?.into_inner().series.try_into()?
            }
        };
        let mut reader = if with_times { loaded.timed_ticks(series) } else { loaded.ticks(series) };
        let before = stored.totals.tick_count;
        let count = series.tick_count();
        for start in (0..count).step_by(APPEND_TICKS) {
            let mut ticks = reader.next(APPEND_TICKS)?.unwrap_or_default();
            ticks.fills.to_mut().iter_mut().for_each(|fill| fill.index = fill.index.saturating_add(self.offset));
            if in_doubles {
                ticks.prices = as_doubles(&ticks.prices)?;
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
            stored.totals = (&answer.into_inner().solution.unwrap_or_default()).try_into()?;
        }
        note_rounding(reader.rounded_count, rules.grid_scale());
        let known = before.saturating_sub(self.offset).min(count as u64);
        note(format!("{} appended, {known} already stored", counted(count as u64 - known, "tick")));
        Ok(stored)
    }
}

/// A series that was created without a scale takes no fixed columns. Refuses a price that a double would change.
fn as_doubles(prices: &Prices<'_>) -> anyhow::Result<Prices<'static>> {
    let Prices::Fixed(quotes) = prices else { unreachable!("files are read onto the grid") };
    let price = |units: &i64| Decimal::new((*units).into(), DEFAULT_SCALE);
    let changes = |price: &Decimal| Decimal::from_double(price.to_double()) != Some(*price);
    if let Some(price) = quotes.columns().flatten().map(price).find(changes) {
        bail!(
            "it was created without a scale, and the price {price} has more digits than a double holds; \
             append to a new series, which gets a scale"
        );
    }
    Ok(Prices::Doubles(quotes.map(|column| Vec::from_iter(column.iter().map(|units| price(units).to_double())))))
}
