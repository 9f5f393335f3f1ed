//! `profit books score`: a table, which under `--follow` is kept up to date.

use std::{
    collections::BTreeMap,
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde_json::{Value, json};
use tonic::Status;

use super::{Clients, window::WindowFlags};
use crate::{
    cli::{client::explain, interruption::interruption},
    model::words::{counted, percent, printable},
    page::numbers::money,
    report::{
        json::{rules_json, write_line},
        stderr::warn,
        write_columns,
    },
    wire::{pb, rules::decode_rules, status::is_retryable},
};

/// A follower that has lost its server tries again this often, and for this long.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_FOR: Duration = Duration::from_secs(300);
const HEADINGS: [&str; 8] = ["account", "series", "position", "fills", "achieved", "best profit", "% of perfect", ""];
/// Goes to the top of the screen, and keeps long lines from wrapping.
const BEGIN_DRAWING: &str = "\x1b[H\x1b[?7l";
const CLEAR_REST_OF_LINE: &str = "\x1b[K";
const END_DRAWING: &str = "\x1b[J\x1b[?7h";

#[derive(clap::Args)]
pub struct Score {
    /// Only accounts whose names begin so
    #[arg(long, value_name = "PREFIX", default_value = "", hide_default_value = true)]
    account_prefix: String,
    /// Only series whose names begin so
    #[arg(long, value_name = "PREFIX", default_value = "", hide_default_value = true)]
    series_prefix: String,
    /// Keep the table up to date; with --json, print a line for each round of changes
    #[arg(long)]
    follow: bool,
    #[command(flatten)]
    window: WindowFlags,
}

/// The books as the rounds so far have left them, and the latest round.
#[derive(Default)]
struct Desk {
    books: BTreeMap<(String, String), pb::BookScore>,
    round: pb::ScoreBooksResponse,
}

impl Score {
    pub(super) async fn run(self, clients: &mut Clients, json: bool) -> anyhow::Result<()> {
        if !self.follow {
            return self.call(clients, json, &mut Desk::default(), &mut None).await?.map_err(explain);
        }
        tokio::select! {
            result = self.keep_following(clients, json) => result,
            () = interruption()? => Ok(()),
        }
    }

    async fn keep_following(&self, clients: &mut Clients, json: bool) -> anyhow::Result<()> {
        let mut desk = Desk::default();
        let mut failing_since = None;
        loop {
            let Err(status) = self.call(clients, json, &mut desk, &mut failing_since).await? else { return Ok(()) };
            let is_lost = is_retryable(&status) || std::error::Error::source(&status).is_some();
            if !is_lost || failing_since.is_some_and(|since: Instant| since.elapsed() > RETRY_FOR) {
                return Err(explain(status));
            } else if failing_since.is_none() {
                warn(format!("the scores are out of date, and this is reconnecting: {}", explain(status)));
            }
            failing_since.get_or_insert_with(Instant::now);
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    /// The inner error is the server's.
    async fn call(
        &self,
        clients: &mut Clients,
        json: bool,
        desk: &mut Desk,
        failing_since: &mut Option<Instant>,
    ) -> anyhow::Result<Result<(), Status>> {
        let request = pb::ScoreBooksRequest {
            account_prefix: self.account_prefix.clone(),
            series_prefix: self.series_prefix.clone(),
            window: Some(self.window.window()?),
            follow: self.follow,
        };
        let mut responses = match clients.books.score_books(request).await {
            Ok(responses) => responses.into_inner(),
            Err(status) => return Ok(Err(status)),
        };
        let mut round = pb::ScoreBooksResponse::default();
        let mut is_first = true;
        loop {
            let piece = match responses.message().await {
                Ok(Some(piece)) => piece,
                ending => return Ok(ending.map(drop)),
            };
            round.books.extend(piece.books);
            round.totals.extend(piece.totals);
            if piece.complete {
                round.start_time = piece.start_time;
                desk.take(std::mem::take(&mut round), std::mem::take(&mut is_first));
                *failing_since = None;
                if json { write_line(&mut io::stdout(), &desk.round_json()?) } else { self.show(desk) }?;
            }
        }
    }

    fn show(&self, desk: &Desk) -> io::Result<()> {
        let start = Timestamp::from_nanosecond(desk.round.start_time.into()).map_err(io::Error::other)?;
        let mut table = Vec::new();
        let count = counted(desk.books.len() as u64, "book");
        writeln!(table, "{count} from {}\n", self.window.local_time(start))?;
        if !desk.books.is_empty() {
            write_columns(&mut table, &HEADINGS, &[2, 3, 4, 5, 6], desk.rows())?;
        }
        let mut text = String::from_utf8_lossy(&table).into_owned();
        if self.follow && io::stdout().is_terminal() {
            let room = usize::from(console::Term::stdout().size().0).saturating_sub(2);
            let mut lines = Vec::from_iter(text.lines().map(|line| format!("{line}{CLEAR_REST_OF_LINE}\n")));
            if lines.len() > room + 1 {
                let hidden = lines.split_off(room).len();
                lines.push(format!(
                    "and {hidden} more; narrow them with --account-prefix or --series-prefix{CLEAR_REST_OF_LINE}\n"
                ));
            }
            text = format!("{BEGIN_DRAWING}{}{END_DRAWING}", lines.concat());
        } else if self.follow {
            text.push('\n');
        }
        let mut out = io::stdout().lock();
        out.write_all(text.as_bytes()).and_then(|()| out.flush())
    }
}

impl Desk {
    /// The first round of a call has every book, so one that it lacks was deleted while there was no connection.
    fn take(&mut self, mut round: pb::ScoreBooksResponse, is_first: bool) {
        let mut gone = if is_first { std::mem::take(&mut self.books) } else { BTreeMap::new() };
        for book in &round.books {
            let key = (book.account.clone(), book.series.clone());
            gone.remove(&key);
            if book.is_deleted {
                self.books.remove(&key)
            } else {
                self.books.insert(key, book.clone())
            };
        }
        let deleted = |(account, series)| pb::BookScore { account, series, is_deleted: true, ..Default::default() };
        round.books.extend(gone.into_keys().map(deleted));
        self.round = round;
    }

    /// The totals come first, so that they stay in sight on a short screen.
    fn rows(&self) -> Vec<Vec<String>> {
        let rounded = |amount: &str| amount.parse().map(money).unwrap_or_default();
        let total_row = |total: &pb::BookTotal| {
            let missing = format!("leaves out {}", counted(total.missing_count, "book"));
            vec![
                if total.account.is_empty() { "(all)".into() } else { printable(&total.account) },
                "(all)".into(),
                String::new(),
                String::new(),
                rounded(&total.achieved_profit),
                rounded(&total.profit),
                percent(total.capture_ratio),
                format!("{} {}", printable(&total.currency), if total.missing_count > 0 { &missing } else { "" })
                    .trim()
                    .into(),
            ]
        };
        let book_row = |book: &pb::BookScore| {
            vec![
                printable(&book.account),
                printable(&book.series),
                book.position.clone(),
                if book.error.is_some() { String::new() } else { book.execution_count.to_string() },
                rounded(&book.achieved_profit),
                rounded(&book.profit),
                percent(book.capture_ratio),
                printable(book.error.as_ref().map_or(&book.currency, |error| &error.message)),
            ]
        };
        self.round.totals.iter().map(total_row).chain(self.books.values().map(book_row)).collect()
    }

    fn round_json(&self) -> anyhow::Result<Value> {
        let total_json = |total: &pb::BookTotal| {
            json!({
                "account": total.account, "currency": total.currency, "profit": total.profit,
                "achieved_profit": total.achieved_profit, "carry_cost": total.carry_cost,
                "capture_ratio": total.capture_ratio, "missing_count": total.missing_count,
            })
        };
        let books = self.round.books.iter().map(book_json).collect::<anyhow::Result<Vec<_>>>()?;
        let totals = Vec::from_iter(self.round.totals.iter().map(total_json));
        Ok(json!({ "start_time": self.round.start_time, "books": books, "totals": totals }))
    }
}

fn book_json(book: &pb::BookScore) -> anyhow::Result<Value> {
    let pb::BookScore { account, series, currency, .. } = book;
    Ok(match (&book.rules, &book.error) {
        (Some(rules), _) => json!({
            "account": account, "series": series, "currency": currency, "rules": rules_json(&decode_rules(rules)?),
            "profit": book.profit, "achieved_profit": book.achieved_profit, "carry_cost": book.carry_cost,
            "capture_ratio": book.capture_ratio, "opening_position": book.opening_position, "position": book.position,
            "execution_count": book.execution_count, "last_tick_time": book.last_tick_time,
        }),
        (_, Some(pb::BatchError { code, message, .. })) => json!({
            "account": account, "series": series, "currency": currency, "error": { "code": code, "message": message },
        }),
        _ => json!({ "account": account, "series": series, "is_deleted": true }),
    })
}
