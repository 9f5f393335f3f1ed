//! `profit series amend`, `replace` and `trim`. What looks like a slip is refused unless a flag allows it.

use anyhow::ensure;
use tonic::Streaming;

use super::{
    range::moments,
    stored::{Client, Stored},
    upload::UploadFlags,
};
use crate::{
    cli::{client::explain, rules::session_zone},
    model::{Ticks, words::counted},
    report::stderr::note,
    table::RangeEnd,
    wire::pb::{self, trim_series_request::Before},
};

#[derive(clap::Args)]
pub struct Amend {
    /// The series
    name: String,
    /// The first tick to correct. The file's prices, sizes and times take the place of as many as it has
    #[arg(long, value_name = "N")]
    offset: u64,
    /// Change nothing unless the series has this revision [default: the one that it has as the command starts]
    #[arg(long, value_name = "N")]
    revision: Option<u64>,
    #[command(flatten)]
    file: UploadFlags,
}

impl Amend {
    pub async fn run(&self, client: &mut Client) -> anyhow::Result<Stored> {
        let stored = Stored::get(client, &self.name).await?;
        let position_before = stored.position_before(client, self.offset).await?;
        let ticks = self.file.load(Some(&stored), 0, position_before)?.whole(self.offset)?;
        let count = ticks.len() as u64;
        let request = pb::AmendTicksRequest {
            name: self.name.clone(),
            offset: self.offset,
            ticks: Some(ticks.into()),
            revision: self.revision.unwrap_or(stored.revision),
        };
        let response = client.amend_ticks(request).await.map_err(explain)?.into_inner();
        note(format!("{} amended", counted(count, "tick")));
        Ok(Stored {
            totals: (&response.solution.unwrap_or_default()).try_into()?,
            revision: response.revision,
            ..stored
        })
    }
}

#[derive(clap::Args)]
pub struct Replace {
    /// The series
    name: String,
    /// The first tick to drop. The file's ticks take the place of it and of all after it
    #[arg(long, value_name = "N")]
    offset: u64,
    /// Change nothing unless the series has this tick count [default: the one that it has as the command starts]
    #[arg(long, value_name = "N")]
    expected_tick_count: Option<u64>,
    /// The same for its revision
    #[arg(long, value_name = "N")]
    revision: Option<u64>,
    /// Go ahead even if that leaves fewer ticks, or drops your fills or positions and brings none
    #[arg(long)]
    truncate: bool,
    #[command(flatten)]
    file: UploadFlags,
}

impl Replace {
    pub async fn run(&self, client: &mut Client) -> anyhow::Result<Stored> {
        let stored = Stored::get(client, &self.name).await?;
        let position_before = stored.position_before(client, self.offset).await?;
        let ticks = self.file.load(Some(&stored), 0, position_before)?.whole(self.offset)?;
        let count = ticks.len() as u64;
        let expected_tick_count = self.expected_tick_count.unwrap_or(stored.totals.tick_count);
        let dropped = expected_tick_count.saturating_sub(self.offset);
        if !self.truncate {
            const REMEDY: &str = "`profit series amend` corrects ticks in place, and --truncate drops them";
            ensure!(
                count >= dropped,
                "the series has {} from tick {} on, and the file only {count}; {REMEDY}",
                counted(dropped, "tick"),
                self.offset
            );
            if stored.totals.achieved_profit.is_some() && !ticks.has_own_trading() {
                let later = pb::ReadTicksRequest { start_index: Some(self.offset), ..whole_of(&self.name) };
                let mut responses = read(client, later).await?;
                while let Some(ticks) = next_ticks(&mut responses).await? {
                    ensure!(
                        !ticks.has_own_trading(),
                        "these ticks have fills or positions, and the file none; {REMEDY}"
                    );
                }
            }
        }
        let request = pb::ReplaceTicksRequest {
            name: self.name.clone(),
            offset: self.offset,
            ticks: Some(ticks.into()),
            expected_tick_count,
            revision: self.revision.unwrap_or(stored.revision),
        };
        let response = client.replace_ticks(request).await.map_err(explain)?.into_inner();
        note(format!("{} dropped, {count} appended", counted(dropped, "tick")));
        Ok(Stored {
            totals: (&response.solution.unwrap_or_default()).try_into()?,
            revision: response.revision,
            ..stored
        })
    }
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("cutoff").required(true)))]
pub struct Trim {
    /// The series
    name: String,
    /// The first tick to keep
    #[arg(long, value_name = "N", group = "cutoff")]
    before_index: Option<u64>,
    /// The first year, month, day or time to keep, such as 2024-03 or 2024-03-11T09:30-04:00; without an offset it is in the session's zone, or else UTC
    #[arg(long, visible_alias = "before", value_name = "TIME", group = "cutoff")]
    before_time: Option<RangeEnd>,
    /// Go ahead even if that leaves no tick
    #[arg(long)]
    all: bool,
}

impl Trim {
    pub async fn run(&self, client: &mut Client) -> anyhow::Result<Stored> {
        let stored = Stored::get(client, &self.name).await?;
        let zone = session_zone(stored.rules.terms());
        let start_time = moments(self.before_time.as_ref(), zone.as_ref()).map(|[first, _]| first);
        let count = stored.totals.tick_count - stored.first_index;
        if !self.all && count > 0 {
            // If any tick is kept, the last one is.
            let start_index = self.before_index.max(Some(stored.totals.tick_count - 1));
            let mut kept =
                read(client, pb::ReadTicksRequest { start_index, start_time, ..whole_of(&self.name) }).await?;
            ensure!(
                next_ticks(&mut kept).await?.is_some_and(|ticks| !ticks.is_empty()),
                "that is after the series' last tick, so it would drop all {count} of them; add --all if you mean to"
            );
        }
        let before = self.before_index.map(Before::BeforeIndex).or(start_time.map(Before::BeforeTime));
        let request = pb::TrimSeriesRequest { name: self.name.clone(), before };
        client.trim_series(request).await.map_err(explain)?.into_inner().series.try_into()
    }
}

fn whole_of(name: &str) -> pb::ReadTicksRequest {
    pb::ReadTicksRequest { name: name.into(), ..Default::default() }
}

async fn read(client: &mut Client, request: pb::ReadTicksRequest) -> anyhow::Result<Streaming<pb::ReadTicksResponse>> {
    Ok(client.read_ticks(request).await.map_err(explain)?.into_inner())
}

async fn next_ticks(responses: &mut Streaming<pb::ReadTicksResponse>) -> anyhow::Result<Option<Ticks<'static>>> {
    let response = responses.message().await.map_err(explain)?;
    Ok(response.map(|response| response.ticks.unwrap_or_default().try_into()).transpose()?)
}
