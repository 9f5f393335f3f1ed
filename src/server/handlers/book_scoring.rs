//! `ScoreBooks`: rounds of scores in pieces, and for a follower only what has changed.

use std::{collections::BTreeMap, time::Duration};

use prost::Message;
use tokio::time::{Instant, sleep_until};
use tonic::Status;

use super::{
    book_service::{BookHandlers, decode_window},
    caller::{Caller, Named},
    responder::{Level, Responder},
};
use crate::{
    books::{Figures, Money, Score, Total, totals},
    series::check_prefix,
    wire::{pb, status::batch_error},
};

/// A follower looks for changes this often. Unlike a notification, a look cannot be lost, and sees every replica's.
const ROUND_INTERVAL: Duration = Duration::from_millis(250);
/// A piece fits the transport's buffer, so little is left behind if nobody reads it.
const PIECE_BYTES: usize = 1 << 16;
/// Stock clients refuse a response of more than 4 MiB.
const MAX_TOTALS_BYTES: usize = 3 << 20;

/// The encoded score that a follower was last sent for each account and series.
type Sent = BTreeMap<(String, String), Vec<u8>>;

pub async fn run(
    handlers: BookHandlers,
    caller: Caller,
    request: pb::ScoreBooksRequest,
    responder: Responder<pb::ScoreBooksResponse>,
) -> Result<(), Status> {
    check_prefix("account_prefix", &request.account_prefix)?;
    check_prefix("series_prefix", &request.series_prefix)?;
    let window = decode_window(request.window)?;
    let mut lease = handlers.context.lease();
    let mut sent = Sent::new();
    let mut sent_start = None;
    responder.backlog.set(Level::Large);
    loop {
        // A round is made only once it can be sent, so a slow reader gets the latest.
        drop(responder.reserve(0).await?);
        let mut next_look = Instant::now() + ROUND_INTERVAL;
        let times = window.times_now();
        let scope = caller.sees(&request.series_prefix, &request.account_prefix);
        let scores = handlers.books.scorer.round(&scope.accounts, &scope.series, &times, &mut lease).await?;
        let is_new_window = sent_start.replace(times.start) != Some(times.start);
        let books = match request.follow {
            true => changes(&scores, &mut sent, is_new_window, &caller)?,
            false => in_order(scores.iter().map(encode_score).collect()),
        };
        if is_new_window || !books.is_empty() {
            let totals = totals(&scores).into_iter().map(encode_total).collect();
            send(books, totals, times.start, &responder).await?;
            next_look = Instant::now() + ROUND_INTERVAL;
        }
        if !request.follow {
            return Ok(());
        }
        drop(scores);
        sleep_until(next_look).await;
    }
}

/// The books that are not as they were `sent`, or else all of them, in order. It brings `sent` up to date.
fn changes(scores: &[Score], sent: &mut Sent, wants_all: bool, caller: &Caller) -> Result<Vec<pb::BookScore>, Status> {
    let mut gone = std::mem::take(sent);
    let mut books = Vec::new();
    for score in scores {
        let book = encode_score(score);
        let bytes = book.encode_to_vec();
        let key = (score.account.clone(), score.series.clone());
        if gone.remove(&key).is_none_or(|earlier| wants_all || earlier != bytes) {
            books.push(book);
        }
        sent.insert(key, bytes);
    }
    for (account, series) in gone.into_keys() {
        // A book that a reload has hidden was not deleted, and the follower must not be told so.
        caller.may_use(Named { series: Some(&series), account: Some(&account) })?;
        books.push(pb::BookScore { account, series, is_deleted: true, ..Default::default() });
    }
    Ok(in_order(books))
}

fn in_order(mut books: Vec<pb::BookScore>) -> Vec<pb::BookScore> {
    books.sort_unstable_by(|a, b| (&a.account, &a.series).cmp(&(&b.account, &b.series)));
    books
}

async fn send(
    books: Vec<pb::BookScore>,
    totals: Vec<pb::BookTotal>,
    start_time: i64,
    responder: &Responder<pb::ScoreBooksResponse>,
) -> Result<(), Status> {
    let mut piece = pb::ScoreBooksResponse::default();
    let mut bytes = 0;
    for book in books {
        bytes += piece.books.push_mut(book).encoded_len();
        if bytes > PIECE_BYTES {
            responder.send(std::mem::take(&mut piece)).await?;
            bytes = 0;
        }
    }
    for total in totals {
        if bytes > MAX_TOTALS_BYTES {
            responder.send(std::mem::take(&mut piece)).await?;
            bytes = 0;
        }
        bytes += piece.totals.push_mut(total).encoded_len();
    }
    responder.send(pb::ScoreBooksResponse { complete: true, start_time, ..piece }).await
}

fn encode_score(Score { account, series, currency, figures }: &Score) -> pb::BookScore {
    let named = pb::BookScore {
        account: account.clone(),
        series: series.clone(),
        currency: currency.clone(),
        ..Default::default()
    };
    match figures {
        Err(error) => pb::BookScore { error: Some(batch_error(&error.clone().into(), None)), ..named },
        Ok(Figures { rules, money, opening_position, position, execution_count, last_tick_time }) => pb::BookScore {
            achieved_profit: money.achieved_profit.into(),
            profit: money.profit.into(),
            rules: Some(rules.into()),
            carry_cost: money.carry_cost.into(),
            capture_ratio: money.capture_ratio(),
            opening_position: (*opening_position).into(),
            position: (*position).into(),
            execution_count: *execution_count,
            last_tick_time: *last_tick_time,
            ..named
        },
    }
}

fn encode_total(((account, currency), total): ((&str, &str), Total)) -> pb::BookTotal {
    let Money { profit, achieved_profit, carry_cost } = total.money;
    pb::BookTotal {
        account: account.into(),
        currency: currency.into(),
        profit: profit.into(),
        achieved_profit: achieved_profit.into(),
        carry_cost: carry_cost.into(),
        capture_ratio: total.money.capture_ratio(),
        missing_count: total.missing_count,
    }
}
