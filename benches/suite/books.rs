//! Books: what a score costs beside solving, how fast executions are stored, and how soon a follower hears of one.

use std::time::{Duration, Instant};

use tokio::{task::JoinSet, time::sleep};

use crate::{
    measure::{block_on, fact, figure, heading, percentile, row},
    series::create,
    support::{Server, best_with_fee, drain, execution, from_time, next_round, pb, postgres::Postgres, walk},
};

const FEE: i64 = 10;
const HOUR: i64 = 3_600_000_000_000;
/// A midnight in 2027.
const TODAY: i64 = 20_833 * 24 * HOUR;
const SERIES: usize = 50;
const TICKS_EACH: usize = 200_000;
const ACCOUNTS: usize = 3;
const EXECUTIONS_EACH: usize = 100;
const TURNS: i64 = 7;

pub fn run() {
    heading("Books");
    block_on(measure("SQLite", &Server::start("")));
    if std::env::var_os("POSTGRES_BIN").is_some() {
        let cluster = Postgres::start();
        block_on(measure("PostgreSQL", &Server::start(&format!("--store {}", cluster.url()))));
    }
}

async fn measure(store: &str, server: &Server) {
    desk(store, server).await;
    many_books(store, server).await;
    long_history(store, server).await;
}

fn milliseconds(seconds: f64) -> String {
    format!("{} ms", figure(seconds * 1e3))
}

fn time_of(tick: usize) -> i64 {
    TODAY + tick as i64 * 100_000_000
}

async fn append(server: &Server, name: String, offset: usize, prices: &[i64]) {
    let times = (offset..).take(prices.len()).map(time_of).collect();
    let ticks = Some(pb::Ticks { fixed_prices: prices.into(), times, ..Default::default() });
    server.series().append_ticks(pb::AppendTicksRequest { name, offset: offset as u64, ticks }).await.unwrap();
}

/// Sends requests of `size` executions from `callers` callers at once. Returns the executions stored a second.
async fn record(server: &Server, all: Vec<pb::Execution>, size: usize, callers: usize) -> f64 {
    let client = server.books();
    let mut calls = JoinSet::new();
    let started = Instant::now();
    for share in all.chunks(all.len().div_ceil(callers)).map(Vec::from) {
        let mut client = client.clone();
        calls.spawn(async move {
            for executions in share.chunks(size).map(Vec::from) {
                let count = executions.len() as u64;
                let reply = client.record_executions(pb::RecordExecutionsRequest { executions }).await.unwrap();
                assert_eq!(reply.into_inner().stored_count, count);
            }
        });
    }
    calls.join_all().await;
    all.len() as f64 / started.elapsed().as_secs_f64()
}

/// The seconds that a score takes, and its total. Each `start` is a window that the server has not seen.
async fn score(server: &Server, account_prefix: &str, start: i64) -> (f64, pb::BookTotal) {
    let request =
        pb::ScoreBooksRequest { account_prefix: account_prefix.into(), window: from_time(start), ..Default::default() };
    let mut client = server.books();
    let started = Instant::now();
    let mut round = next_round(&mut client.score_books(request).await.unwrap().into_inner()).await.unwrap();
    (started.elapsed().as_secs_f64(), round.totals.remove(0))
}

/// Each account buys and sells its own size in turn.
async fn desk(store: &str, server: &Server) {
    let series = walk(1, TICKS_EACH + 10 * TURNS as usize);
    create(server, "desk", 0..SERIES).await;
    let mut executions = Vec::new();
    let mut achieved = 0;
    for name in (0..SERIES).map(|number| format!("desk{number}")) {
        append(server, name.clone(), 0, &series[..TICKS_EACH]).await;
        for (size, at) in (1..=ACCOUNTS as i64).flat_map(|size| (0..EXECUTIONS_EACH).map(move |at| (size, at))) {
            let tick = at * TICKS_EACH / EXECUTIONS_EACH;
            let quantity = if at % 2 == 0 { size } else { -size };
            achieved -= quantity * series[tick] + if quantity < 0 { size * FEE } else { 0 };
            executions.push(execution(
                &format!("desk{size}"),
                &name,
                &at.to_string(),
                time_of(tick),
                quantity,
                series[tick],
            ));
        }
    }
    record(server, executions, 1000, 1).await;
    let mut samples = [const { Vec::new() }; 3];
    let mut client = server.series();
    for turn in 0..TURNS {
        let count = TICKS_EACH + 10 * turn as usize;
        let best = |count: usize| best_with_fee(&series[..count], FEE);
        let expected = best(count).to_string();
        let started = Instant::now();
        for name in (0..SERIES).map(|number| format!("desk{number}")) {
            let pieces = client.solve_series(pb::SolveSeriesRequest { name, ..Default::default() }).await.unwrap();
            assert_eq!(drain(pieces.into_inner()).await.0.pop().unwrap().solution.unwrap().profit, expected);
        }
        samples[0].push(started.elapsed().as_secs_f64());
        samples[1].push(score(server, "desk", TODAY - turn).await.0);
        for number in 0..SERIES {
            append(server, format!("desk{number}"), count, &series[count..count + 10]).await;
        }
        let (seconds, total) = score(server, "desk", TODAY - turn).await;
        samples[2].push(seconds);
        let units = (SERIES * ACCOUNTS * (ACCOUNTS + 1) / 2) as i64;
        assert_eq!(
            [total.profit, total.achieved_profit],
            [units * best(count + 10), achieved].map(|sum| sum.to_string())
        );
    }
    let [solving, first, later] = samples.map(|mut seconds| percentile(&mut seconds, 0.5));
    let other = format!("`SolveSeries` on each series in turn, {}", milliseconds(solving));
    row(
        &format!("{store}: the first score of 150 books over 10M ticks"),
        &milliseconds(first),
        &other,
        first / solving,
    );
    row(
        &format!("{store}: a later one, after new ticks in every series"),
        &milliseconds(later),
        "the same",
        later / solving,
    );
}

/// 200 accounts in each of the desk's series, while one follower has them all.
async fn many_books(store: &str, server: &Server) {
    const BOOKS: usize = 10_000;
    let mut random = fastrand::Rng::with_seed(1);
    let mut count = 0;
    let mut draw = |book: Option<usize>| {
        let book = book.unwrap_or_else(|| random.usize(..BOOKS));
        count += 1;
        execution(
            &format!("many{}", book / SERIES),
            &format!("desk{}", book % SERIES),
            &count.to_string(),
            time_of(count),
            1,
            1_000_000,
        )
    };
    record(server, (0..BOOKS).map(|book| draw(Some(book))).collect(), 1000, 1).await;
    for (work, total, size, callers) in
        [("requests of 1,000", 50_000, 1000, 2), ("one a request, from 64 callers", 10_000, 1, 64)]
    {
        let rate = record(server, (0..total).map(|_| draw(None)).collect(), size, callers).await;
        fact(
            &format!("{store}: executions into 10,000 books at random, {work}"),
            &format!("{} a second", figure(rate)),
        );
    }
    let request = pb::ScoreBooksRequest {
        account_prefix: "many".into(),
        window: from_time(TODAY),
        follow: true,
        ..Default::default()
    };
    let mut rounds = server.books().score_books(request).await.unwrap().into_inner();
    let first = next_round(&mut rounds).await.unwrap();
    assert_eq!((first.books.len(), first.books.iter().map(|book| book.execution_count).sum()), (BOOKS, 70_000_u64));
    let mut delays = Vec::new();
    for turn in 0..30 {
        sleep(Duration::from_millis(turn * 37 % 250)).await;
        let sent = draw(None);
        record(server, vec![sent.clone()], 1, 1).await;
        let acknowledged = Instant::now();
        let changed = next_round(&mut rounds).await.unwrap().books;
        delays.push(acknowledged.elapsed().as_secs_f64());
        assert!(matches!(&changed[..], [only] if (&only.account, &only.series) == (&sent.account, &sent.series)));
    }
    let [usual, longest] = [0.5, 1.0].map(|share| milliseconds(percentile(&mut delays, share)));
    fact(
        &format!("{store}: from an acknowledgement to the round of a follower of those books"),
        &format!("{usual}, at most {longest}"),
    );
}

/// The series has few ticks, so that reading executions is most of the work.
async fn long_history(store: &str, server: &Server) {
    create(server, "quiet", 0..1).await;
    append(server, "quiet0".into(), 0, &walk(1, 100)).await;
    let traded = |account: &'static str, numbers: std::ops::Range<i64>| {
        let one = move |at: i64| {
            execution(
                account,
                "quiet0",
                &format!("{:08}", at + 1_000_000),
                TODAY + at * HOUR / 100 - i64::from(at < 0) * 2 * HOUR,
                1 - 2 * (at & 1),
                1_000_000,
            )
        };
        numbers.map(one).collect()
    };
    record(server, traded("old", -1_000_000..100), 10_000, 1).await;
    record(server, traded("fresh", 0..100), 100, 1).await;
    let mut samples = [const { Vec::new() }; 2];
    for turn in 0..5 * TURNS {
        let (old, total) = score(server, "old", TODAY - 2 * turn).await;
        let (fresh, same) = score(server, "fresh", TODAY - 2 * turn - 1).await;
        assert_eq!(total, same);
        samples.iter_mut().zip([old, fresh]).for_each(|(samples, seconds)| samples.push(seconds));
    }
    let [old, fresh] = samples.map(|mut seconds| percentile(&mut seconds, 0.5));
    let work = format!("{store}: the first score of 100 executions after a million earlier ones");
    row(&work, &milliseconds(old), &format!("a fresh book, {}", milliseconds(fresh)), old / fresh);
}
