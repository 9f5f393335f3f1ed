//! `profit books export`.

use std::{io::BufWriter, path::PathBuf};

use super::{BookName, Clients};
use crate::{
    cli::{
        client::explain,
        outputs::stage_file,
        series::{moments, time_text},
    },
    report::{OutputKind, Staged, as_text, stderr::note},
    table::RangeEnd,
    wire::pb,
};

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    book: BookName,
    /// The CSV to write [default: stdout]
    file: Option<PathBuf>,
    /// Start at this year, month, day or time, which is in UTC unless it has an offset
    #[arg(long, value_name = "TIME")]
    from: Option<RangeEnd>,
    /// Stop after this year, month, day or time
    #[arg(long, value_name = "TIME")]
    to: Option<RangeEnd>,
    /// Replace a file even if it is not an earlier export
    #[arg(long)]
    overwrite: bool,
}

impl Export {
    pub(super) async fn run(self, clients: &mut Clients) -> anyhow::Result<()> {
        let file = self.file.map(|path| stage_file("export", &path, OutputKind::ExportedExecutions, self.overwrite));
        let mut out = BufWriter::new(file.transpose()?.unwrap_or_else(Staged::stdout));
        let request = pb::ListExecutionsRequest {
            account: self.book.account,
            series: self.book.series,
            start_time: moments(self.from.as_ref(), None).map(|[first, _]| first),
            end_time: moments(self.to.as_ref(), None).map(|[_, after]| after),
        };
        let mut responses = clients.books.list_executions(request).await.map_err(explain)?.into_inner();
        let mut writer = csv::Writer::from_writer(&mut out);
        writer.write_record(["account", "series", "id", "version", "time", "sequence", "quantity", "price", "fee"])?;
        let mut has_rebates = false;
        while let Some(response) = responses.message().await.map_err(explain)? {
            for pb::Execution { account, series, id, version, time, sequence, quantity, price, fee, .. } in
                response.executions
            {
                has_rebates |= fee.starts_with('-');
                [account, series, id].iter().try_for_each(|name| writer.write_field(as_text(name.as_bytes())))?;
                let time = time_text(time.unwrap_or_default());
                writer.write_record([version.to_string(), time, sequence.to_string(), quantity, price, fee])?;
            }
        }
        writer.flush()?;
        drop(writer);
        if has_rebates {
            note("to record it again, add --fills-costs positive".into());
        }
        Staged::commit_all(vec![Staged::unbuffer(out)?])
    }
}
