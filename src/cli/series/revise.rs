//! `profit series replace` and `profit series trim`.

use super::{
    range::moments,
    stored::{Client, Stored},
    upload::UploadFlags,
};
use crate::{
    cli::{client::explain, rules::session_zone},
    read::RangeEnd,
    report::stderr::{note, note_rounding},
    wire::pb::{self, trim_series_request::Before},
    words::counted,
};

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
    #[command(flatten)]
    file: UploadFlags,
}

impl Replace {
    pub async fn run(&self, client: &mut Client) -> anyhow::Result<Stored> {
        let stored = Stored::get(client, &self.name).await?;
        let upload = self.file.load(Some(&stored)).await?;
        let (mut reader, count) = (upload.reader(), upload.series().tick_count());
        let request = pb::ReplaceTicksRequest {
            name: self.name.clone(),
            offset: self.offset,
            ticks: Some(upload.next(&mut reader, count, self.offset)?.into()),
            expected_tick_count: self.expected_tick_count.unwrap_or(stored.totals.tick_count),
            revision: self.revision.unwrap_or(stored.revision),
        };
        let dropped = request.expected_tick_count.saturating_sub(self.offset);
        let pb::ReplaceTicksResponse { solution, revision } =
            client.replace_ticks(request).await.map_err(explain)?.into_inner();
        note_rounding(reader.rounded_count, stored.rules.grid_scale());
        note(format!("{} dropped, {count} appended", counted(dropped, "tick")));
        Ok(Stored { totals: (&solution.unwrap_or_default()).try_into()?, revision, ..stored })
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
}

impl Trim {
    pub async fn run(&self, client: &mut Client) -> anyhow::Result<Stored> {
        let zone = match self.before_time {
            Some(_) => session_zone(Stored::get(client, &self.name).await?.rules.terms()),
            None => None,
        };
        let by_time = moments(self.before_time.as_ref(), zone.as_ref())?.map(|[first, _]| Before::BeforeTime(first));
        let request = pb::TrimSeriesRequest {
            name: self.name.clone(),
            before: self.before_index.map(Before::BeforeIndex).or(by_time),
        };
        client.trim_series(request).await.map_err(explain)?.into_inner().series.try_into()
    }
}
