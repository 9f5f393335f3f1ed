//! `profit books review`.

use std::{io::BufWriter, path::PathBuf};

use super::{BookName, Clients, window::WindowFlags};
use crate::{
    cli::{
        client::{explain, next_response},
        outputs::Stager,
        place::warn_of_broken_rules,
        review::change,
        series::StoredTimes,
    },
    report::{
        OutputKind, Staged,
        review::{Reviews, write_json, write_round_trips, write_text},
        stderr::show_busy,
    },
    review::{self, Change, Inquiry},
    wire::{pb, review::add_piece},
};

#[derive(clap::Args)]
pub struct Review {
    #[command(flatten)]
    book: BookName,
    /// A change to try in place of the usual ones, as in `profit review`; it may be repeated
    #[arg(long, value_name = "KIND=SIZE", value_parser = change)]
    what_if: Vec<Change>,
    /// Also show the results of each such period within the window
    #[arg(long, value_name = "EVERY")]
    periods: Option<String>,
    /// Write a CSV with one row for each round trip
    #[arg(long, value_name = "FILE")]
    round_trips: Option<PathBuf>,
    /// Replace a file even if it is not an earlier output of the same kind
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    window: WindowFlags,
}

impl Review {
    pub(super) async fn run(self, clients: &mut Clients, json: bool) -> anyhow::Result<()> {
        let inquiry =
            Inquiry { periods: self.periods.map(|every| self.window.calendar(&every)), what_ifs: self.what_if };
        let schedule = inquiry.check()?;
        let mut stager = Stager::new([None; 2], self.overwrite);
        let mut list = stager.stage("--round-trips", &self.round_trips, OutputKind::RoundTrips)?;
        let request = pb::ReviewBookRequest {
            account: self.book.account,
            series: self.book.series,
            window: Some(self.window.window()?),
            periods: inquiry.periods.map(Into::into),
            what_ifs: inquiry.what_ifs.into_iter().map(Into::into).collect(),
        };
        let busy = show_busy("reviewing")?;
        let mut responses = clients.books.review_book(request).await.map_err(explain)?.into_inner();
        let mut review = review::Review::default();
        let mut is_done = false;
        while !is_done {
            let response = next_response(&mut responses).await?;
            is_done = response.done;
            add_piece(&mut review, response.review.unwrap_or_default(), is_done)?;
        }
        drop(busy);
        let reviews = &Reviews { each: vec![(None, &review)], total: None, periods: schedule.as_ref() };
        list.iter_mut().try_for_each(|list| write_round_trips(list, reviews, &mut [StoredTimes]))?;
        let mut out = BufWriter::new(Staged::stdout());
        if json { write_json(&mut out, reviews) } else { write_text(&mut out, reviews, None) }?;
        warn_of_broken_rules(None, review.broken_rules.iter().map(String::as_str));
        Staged::commit_all([Some(Staged::unbuffer(out)?), list].into_iter().flatten().collect())
    }
}
