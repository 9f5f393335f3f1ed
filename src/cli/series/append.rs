//! `profit series append`.

use anyhow::ensure;
use tonic::Code;

use super::{
    stored::{Client, Stored},
    upload::{BATCH_TICKS, UploadFlags},
};
use crate::{
    cli::client::explain,
    model::words::counted,
    report::stderr::{note, note_rounding},
    wire::pb,
};

#[derive(clap::Args)]
pub struct Append {
    /// The series
    name: String,
    /// The index in the series of the file's first tick. For a file that continues a series, give its tick count
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u64,
    #[command(flatten)]
    file: UploadFlags,
}

impl Append {
    /// The whole file is sent every time, so that the server checks what it skips.
    pub async fn run(&self, client: &mut Client) -> anyhow::Result<Stored> {
        let name = self.name.clone();
        let existing = match client.get_series(pb::GetSeriesRequest { name: name.clone() }).await {
            Err(status) if status.code() == Code::NotFound => None,
            found => Some(Stored::try_from(found.map_err(explain)?.into_inner().series)?),
        };
        let stored_ticks = existing.as_ref().map_or(0, |stored| stored.totals.tick_count.saturating_sub(self.offset));
        let position_before = match &existing {
            Some(stored) => stored.position_before(client, self.offset).await?,
            None => Default::default(),
        };
        let upload = self.file.load(existing.as_ref(), stored_ticks, position_before)?;
        let mut stored = match existing {
            Some(stored) => stored,
            None => {
                ensure!(self.offset == 0, "there is no series {name:?} to continue; leave --offset out to create it");
                let request =
                    pb::CreateSeriesRequest { name: name.clone(), rules: Some((&upload.series().rules).into()) };
                client.create_series(request).await.map_err(explain)?.into_inner().series.try_into()?
            }
        };
        let (mut reader, count, before) =
            (upload.reader(), upload.series().tick_count() as u64, stored.totals.tick_count);
        for start in (0..count).step_by(BATCH_TICKS) {
            let ticks = Some(upload.next(&mut reader, BATCH_TICKS, self.offset)?.into());
            let request =
                pb::AppendTicksRequest { name: name.clone(), offset: self.offset.saturating_add(start), ticks };
            let answer = client.append_ticks(request).await.map_err(|status| match status.code() {
                Code::AlreadyExists => {
                    anyhow::anyhow!("{}; if the file continues the series, give that as --offset", status.message())
                }
                _ => explain(status),
            })?;
            stored.totals = (&answer.into_inner().solution.unwrap_or_default()).try_into()?;
        }
        note_rounding(reader.rounded_count, stored.rules.grid_scale());
        let known = before.saturating_sub(self.offset).min(count);
        note(format!("{} appended, {known} already stored", counted(count - known, "tick")));
        Ok(stored)
    }
}
