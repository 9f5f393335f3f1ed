//! `profit books record`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{anyhow, bail};
use encoding_rs::Encoding;
use serde_json::json;

use super::Clients;
use crate::{
    cli::{
        client::explain,
        fills::FillReadingFlags,
        reading::{one_of, source},
        series::{get_series, list_series},
        spelling::{print_notes, spell},
    },
    formats::{self, Opening},
    model::words::{counted, printable},
    report::{json::write_line, stderr::tell},
    table::{
        Booking, Destination, Options,
        cells::{number::Mark, time::DateOrder},
        setting::MULTIPLIER,
    },
    wire::books,
};

/// More refusals than this are counted, and not shown.
const MAX_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Record {
    /// Fills or round trips with times and prices, as a broker, an exchange or a backtester writes them; - is stdin
    file: PathBuf,
    /// The account of all the fills [default: the column named account]
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// The series of the fills [default: the one that each fill's symbol names]
    #[arg(long, value_name = "NAME")]
    series: Option<String>,
    /// The decimal mark, where numbers such as 1,234 leave it open
    #[arg(long, value_name = "MARK", value_parser = one_of(Mark::NAMES))]
    decimal: Option<Mark>,
    /// The order of day, month and year, where dates such as 01/02/03 leave it open
    #[arg(long, value_name = "ORDER", value_parser = one_of(DateOrder::NAMES))]
    date_order: Option<DateOrder>,
    /// The encoding of text that is not UTF-8, such as windows-1252, shift_jis or gbk
    #[arg(long, value_name = "LABEL", value_parser = formats::text::encoding)]
    encoding: Option<&'static Encoding>,
    #[command(flatten)]
    fills: FillReadingFlags,
}

impl Record {
    pub(super) async fn run(self, clients: &mut Clients, json: bool) -> anyhow::Result<()> {
        let booking = self.read(&self.destination(clients).await?)?;
        print_notes(&booking.notes);
        let mut refusals = books::stray_refusals(&booking);
        let mut stored_count = 0;
        let mut duplicate_count = 0;
        for (lines, request) in books::requests(&booking) {
            let response = clients.books.record_executions(request).await.map_err(explain)?.into_inner();
            stored_count += response.stored_count;
            duplicate_count += response.duplicate_count;
            refusals
                .extend(response.refusals.into_iter().map(|refusal| (lines[refusal.index as usize], refusal.message)));
        }
        refusals.sort_by_key(|refusal| refusal.0);
        if json {
            let listed =
                Vec::from_iter(refusals.iter().map(|(line, message)| json!({ "line": line, "message": message })));
            let summary =
                json!({ "stored_count": stored_count, "duplicate_count": duplicate_count, "refusals": listed });
            write_line(&mut io::stdout(), &summary)?;
        } else {
            let [stored, books] =
                [(stored_count, "new execution"), (booking.books.len() as u64, "book")].map(|(n, it)| counted(n, it));
            writeln!(io::stdout(), "{stored} in {books}, and {duplicate_count} already stored")?;
        }
        for (line, message) in refusals.iter().filter(|refusal| !refusal.1.is_empty()).take(MAX_SHOWN) {
            tell(format_args!("line {line}: {}", printable(message)));
        }
        if !refusals.is_empty() {
            bail!("{} in {}; all the rest is stored", counted(refusals.len() as u64, "refusal"), self.file.display());
        }
        Ok(())
    }

    fn read(&self, destination: &Destination) -> anyhow::Result<Booking> {
        let options = &Options {
            decimal: self.decimal,
            date_order: self.date_order,
            fills: self.fills.options(),
            ..Options::default()
        };
        let opening = Opening { encoding: self.encoding, sheet: None, options, is_live: false };
        let table = opening.open_fills(source(&self.file)?, self.fills.fills_sheet.as_deref())?;
        Booking::read(table, options, destination).map_err(|refusal| {
            // Rules belong to the book, so this command has no flags for them.
            let hint = if MULTIPLIER.is_in(&refusal.problem) { " (rules are set with `profit books set`)" } else { "" };
            anyhow!("{}{hint}", spell(&refusal.wording()))
        })
    }

    async fn destination(&self, clients: &mut Clients) -> anyhow::Result<Destination> {
        let all_series = match &self.series {
            Some(name) => vec![get_series(&mut clients.series, name).await?],
            None => list_series(&mut clients.series, "").await?,
        };
        let request = books::asking_for_rules(self.account.as_deref(), self.series.as_deref());
        let mut responses = clients.books.score_books(request).await.map_err(explain)?.into_inner();
        let mut all_books = Vec::new();
        while let Some(response) = responses.message().await.map_err(explain)? {
            all_books.extend(response.books);
        }
        Ok(books::destination(self.account.clone(), self.series.clone(), all_series, all_books)?)
    }
}
