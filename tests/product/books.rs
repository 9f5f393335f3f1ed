//! `BookService` on both stores.

use std::{ops::Range, time::SystemTime};

use fastrand::Rng;
use tonic::Code;

use crate::{
    book_model::{BookModel, Figures, figures_of},
    calls::{append, create, delete, record, score, trim},
    stores::{Store, on_both_stores},
    support::{Server, assert_refused, bust, drain, execution, fee, from_time, next_round, pb, prices},
};

on_both_stores!(
    scores_reviews_and_lists_agree_with_a_plain_model_as_executions_and_ticks_arrive,
    one_bad_execution_stops_no_other,
    one_bad_book_stops_no_other,
    a_follower_on_another_replica_is_sent_only_what_changed,
    a_deleted_book_leaves_nothing_and_frees_its_series,
    replicas_that_record_into_the_same_books_lose_nothing,
);

const HOUR: i64 = 3_600_000_000_000;
/// In 2027.
const NOON: i64 = 500_004 * HOUR;

fn timed(ticks: &[(i64, i64)]) -> Option<pb::Ticks> {
    Some(pb::Ticks { times: ticks.iter().map(|tick| tick.0).collect(), ..prices(ticks.iter().map(|tick| tick.1))? })
}

fn between(times: &Range<i64>) -> Option<pb::Window> {
    Some(pb::Window { end_time: Some(times.end), ..from_time(times.start)? })
}

async fn list(server: &Server, account: &str, times: &Range<i64>) -> tonic::Result<Vec<pb::Execution>> {
    let (account, series) = (account.into(), "s".into());
    let request =
        pb::ListExecutionsRequest { account, series, start_time: Some(times.start), end_time: Some(times.end) };
    let (pieces, ending) = drain(server.books().list_executions(request).await?.into_inner()).await;
    ending.map(|()| pieces.into_iter().flat_map(|piece| piece.executions).collect())
}

async fn review(server: &Server, account: &str, times: &Range<i64>) -> tonic::Result<pb::Review> {
    let request = pb::ReviewBookRequest {
        account: account.into(),
        series: "s".into(),
        window: between(times),
        ..Default::default()
    };
    let (mut pieces, ending) = drain(server.books().review_book(request).await?.into_inner()).await;
    ending.map(|()| pieces.pop().unwrap().review.unwrap())
}

async fn scores_reviews_and_lists_agree_with_a_plain_model_as_executions_and_ticks_arrive(store: Store) {
    const FEE: i64 = 200_000_000;
    let server = store.serve();
    create(&server, "s", fee(&FEE.to_string())).await.unwrap();
    let mut random = Rng::with_seed(3);
    let mut model = BookModel::default();
    let mut ticks = Vec::new();
    // Windows begin within an hour, before the first tick, on an execution's time, and after all.
    let windows = [
        NOON + HOUR / 3..NOON + 3 * HOUR,
        NOON - 2 * HOUR..NOON + HOUR,
        NOON + 2 * HOUR..i64::MAX,
        NOON + 9 * HOUR..i64::MAX,
    ];
    for step in 0..24 {
        let count = if step % 6 == 1 { 1500 } else { random.usize(1..5) };
        let late_by = if step % 2 == 0 { 8 * HOUR } else { HOUR };
        let executions = model.draw(&mut random, "s", NOON + 5 * HOUR - late_by..NOON + 5 * HOUR, count);
        assert_eq!(record(&server, executions).await.unwrap().refusals, []);
        let new = Vec::from_iter(
            (0..random.i64(0..4)).map(|at| (NOON + (4 * step + at) * HOUR / 20, random.i64(0..1_000_000_000))),
        );
        append(&server, "s", ticks.len() as u64, timed(&new)).await.unwrap();
        ticks.extend(new);
        for window in &windows {
            let books = score(&server, between(window)).await.unwrap().books;
            let figures =
                Figures::from_iter(books.iter().map(|book| (book.account.clone(), figures_of(book).unwrap())));
            assert_eq!(figures, model.score(&ticks, window.clone(), FEE), "step {step}, {window:?}");
            let Some(book) = books.get(step as usize / 8).filter(|_| step % 8 == 7) else { continue };
            if (&*book.opening_position, book.execution_count) == ("0", 0) {
                assert_refused(review(&server, &book.account, window).await, Code::InvalidArgument, &["held nothing"]);
                continue;
            }
            let review = review(&server, &book.account, window).await.unwrap();
            assert_eq!(
                (&review.rules, [&review.profit, &review.achieved_profit, &review.carry_cost], review.capture_ratio),
                (&book.rules, [&book.profit, &book.achieved_profit, &book.carry_cost], book.capture_ratio)
            );
            let listed = list(&server, &book.account, window).await.unwrap();
            assert!(listed.len() as u64 == book.execution_count && listed.is_sorted_by_key(|it| (it.time, &it.id)));
        }
    }
}

async fn one_bad_execution_stops_no_other(store: Store) {
    let server = store.serve();
    create(&server, "s", None).await.unwrap();
    append(&server, "s", 0, timed(&[(NOON, 10)])).await.unwrap();
    let good = || execution("a", "s", "1", NOON, 1, 10);
    let cases = [
        (pb::Execution { price: "11".into(), ..good() }, Code::AlreadyExists, "higher version"),
        (pb::Execution { series: "nowhere".into(), ..good() }, Code::NotFound, "nowhere"),
        (pb::Execution { account: String::new(), ..good() }, Code::InvalidArgument, "account"),
        (pb::Execution { id: "9".repeat(257), ..good() }, Code::InvalidArgument, "256"),
        (pb::Execution { version: u64::MAX, ..good() }, Code::InvalidArgument, "version"),
        (pb::Execution { time: None, ..good() }, Code::InvalidArgument, "time"),
        (pb::Execution { time: Some(NOON / 1_000_000), ..good() }, Code::InvalidArgument, "milliseconds"),
        (pb::Execution { quantity: "0.000000001".into(), ..good() }, Code::InvalidArgument, "8 decimals"),
        (pb::Execution { price: String::new(), ..good() }, Code::InvalidArgument, "price"),
        (pb::Execution { price: "1e12".into(), ..good() }, Code::InvalidArgument, "scale"),
        (pb::Execution { fee: "1e-99".into(), ..good() }, Code::InvalidArgument, "fee"),
        (bust("a", "s", "1", 0), Code::InvalidArgument, "above 0"),
    ];
    let respelled = pb::Execution { quantity: "1.0".into(), price: "1e1".into(), ..good() };
    let executions = [good()].into_iter().chain(cases.iter().map(|case| case.0.clone())).chain([respelled]);
    let reply = record(&server, executions.collect()).await.unwrap();
    assert_eq!((reply.stored_count, reply.duplicate_count, reply.refusals.len()), (1, 1, cases.len()));
    for ((index, refusal), (_, code, words)) in (1..).zip(reply.refusals).zip(cases) {
        assert!(
            (refusal.index, refusal.code) == (index, code.into()) && refusal.message.contains(words),
            "{refusal:?}"
        );
    }
    assert_eq!(server.metric("profit_executions_stored_total"), 1.0);
    assert_eq!(server.metric("profit_executions_refused_total{code=\"NOT_FOUND\"}"), 1.0);
    let empties = |count| vec![pb::Execution::default(); count];
    assert_refused(record(&server, empties(100_001)).await, Code::ResourceExhausted, &["100000 executions"]);
    assert_eq!(record(&server, empties(100_000)).await.unwrap().refusals.len(), 100_000, "the reply fits 4 MiB");
    for window in [None, Some(pb::Window { period: Some(pb::Calendar::default()), ..from_time(0).unwrap() })] {
        assert_refused(score(&server, window).await, Code::InvalidArgument, &["window"]);
    }
}

async fn one_bad_book_stops_no_other(store: Store) {
    let server = store.serve();
    for (name, ticks) in [
        ("s", timed(&[(NOON, 10), (NOON + 2, 15)])),
        ("trimmed", timed(&[(NOON, 1), (NOON + 1, 2)])),
        ("untimed", prices([1])),
    ] {
        create(&server, name, None).await.unwrap();
        append(&server, name, 0, ticks).await.unwrap();
    }
    trim(&server, "trimmed", 2).await.unwrap();
    let books = [
        ("damaged", "s"),
        ("euros", "s"),
        ("good", "s"),
        ("good", "trimmed"),
        ("good", "untimed"),
        ("logs", "s"),
        ("sizes", "s"),
        ("torn", "s"),
    ];
    record(&server, books.map(|(account, series)| execution(account, series, "1", NOON, 2, 10)).into()).await.unwrap();
    for (account, currency, rules) in [
        ("euros", "EUR", Some(pb::Rules { multiplier: "10".into(), ..Default::default() })),
        ("logs", "", Some(pb::Rules { objective: pb::Objective::LogReturn.into(), ..Default::default() })),
        ("sizes", "", Some(pb::Rules { limit_to_sizes: true, ..Default::default() })),
    ] {
        let request =
            pb::SetBookRequest { account: account.into(), series: "s".into(), rules, currency: currency.into() };
        server.books().set_book(request).await.unwrap();
    }
    let named =
        |account: &str| if store.is_sqlite() { format!("CAST('{account}' AS BLOB)") } else { format!("'{account}'") };
    store.execute(&format!("UPDATE @books SET change_count = 7 WHERE account = {}", named("damaged"))).await;
    let torn = format!("(SELECT id FROM @books WHERE account = {})", named("torn"));
    store.execute(&format!("UPDATE @executions SET bytes = substr(bytes, 2) WHERE book_id = {torn}")).await;

    let round = score(&server, from_time(NOON + 1)).await.unwrap();
    let codes =
        Vec::from_iter(round.books.iter().map(|book| book.error.as_ref().map_or(Code::Ok, |error| error.code.into())));
    let [lost, unfit] = [Code::DataLoss, Code::FailedPrecondition];
    assert_eq!(codes, [lost, Code::Ok, Code::Ok, unfit, unfit, unfit, Code::InvalidArgument, lost]);
    let desk = round.totals.iter().filter(|total| total.account.is_empty());
    let sums = Vec::from_iter(desk.map(|total| (&*total.currency, &*total.achieved_profit, total.missing_count)));
    assert_eq!(sums, [("", "10", 6), ("EUR", "100", 0)]);
    let reply = record(&server, ["damaged", "good"].map(|account| execution(account, "s", "2", NOON, 1, 10)).into())
        .await
        .unwrap();
    assert_eq!((reply.stored_count, reply.refusals[0].code), (1, lost.into()));
}

async fn a_follower_on_another_replica_is_sent_only_what_changed(store: Store) {
    let [server, other] = [(); 2].map(|()| store.serve());
    create(&server, "s", None).await.unwrap();
    append(&server, "s", 0, timed(&[(NOON, 10)])).await.unwrap();
    record(&server, ["a", "b"].map(|account| execution(account, "s", "1", NOON, 1, 10)).into()).await.unwrap();
    let request = pb::ScoreBooksRequest { window: from_time(NOON + 1), follow: true, ..Default::default() };
    let mut rounds = other.books().score_books(request).await.unwrap().into_inner();
    let mut expect = async |changed: &[(&str, &str)], total: &str| {
        let round = next_round(&mut rounds).await.unwrap();
        assert_eq!(Vec::from_iter(round.books.iter().map(|book| (&*book.account, &*book.achieved_profit))), changed);
        assert!(round.books.iter().all(|book| book.is_deleted == book.achieved_profit.is_empty()));
        assert_eq!((&*round.totals[0].achieved_profit, round.start_time), (total, NOON + 1));
    };
    expect(&[("a", "0"), ("b", "0")], "0").await;
    append(&server, "s", 1, timed(&[(NOON + 2, 13)])).await.unwrap();
    expect(&[("a", "3"), ("b", "3")], "6").await;
    record(&server, vec![execution("b", "s", "late", NOON - 30 * HOUR, 4, 1)]).await.unwrap();
    expect(&[("b", "15")], "18").await;
    trim(&server, "s", 1).await.unwrap();
    server.books().delete_book(pb::DeleteBookRequest { account: "a".into(), series: "s".into() }).await.unwrap();
    expect(&[("a", "")], "15").await;
    trim(&server, "s", 2).await.unwrap();
    assert_eq!(next_round(&mut rounds).await.unwrap().totals[0].missing_count, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_follower_moves_on_with_the_clock() {
    let server = Server::start("");
    create(&server, "s", None).await.unwrap();
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as i64;
    record(&server, vec![execution("a", "s", "1", now - HOUR, 1, 10)]).await.unwrap();
    let window = Some(pb::Window { period: crate::support::every_second(), ..Default::default() });
    let request = pb::ScoreBooksRequest { window, follow: true, ..Default::default() };
    let mut rounds = server.books().score_books(request).await.unwrap().into_inner();
    let first = next_round(&mut rounds).await.unwrap();
    let second = next_round(&mut rounds).await.unwrap();
    assert!(first.start_time > now - HOUR && second.start_time > first.start_time && second.books == first.books);
}

async fn a_deleted_book_leaves_nothing_and_frees_its_series(store: Store) {
    let server = store.serve();
    create(&server, "s", None).await.unwrap();
    let many = (0..1500).map(|id| execution("a", "s", &id.to_string(), NOON + id * HOUR, 1, 10));
    record(&server, many.collect()).await.unwrap();
    let refused = server.series().delete_series(pb::DeleteSeriesRequest { name: "s".into() }).await;
    assert_refused(refused, Code::FailedPrecondition, &["has books"]);
    let delete_book =
        async || server.books().delete_book(pb::DeleteBookRequest { account: "a".into(), series: "s".into() }).await;
    delete_book().await.unwrap();
    assert_refused(delete_book().await, Code::NotFound, &["no book"]);
    assert_refused(list(&server, "a", &(0..i64::MAX)).await, Code::NotFound, &["no book"]);
    assert_eq!(record(&server, vec![execution("a", "s", "0", NOON, 5, 11)]).await.unwrap().stored_count, 1);
    assert_eq!(score(&server, from_time(0)).await.unwrap().books[0].position, "5");
    delete_book().await.unwrap();
    delete(&server, "s").await;
    let rows =
        "SELECT (SELECT count(*) FROM @books) + (SELECT count(*) FROM @executions) + (SELECT count(*) FROM @hours)";
    store.wait_for_number(rows, 0).await;
}

async fn replicas_that_record_into_the_same_books_lose_nothing(store: Store) {
    let replicas = [(); 2].map(|()| store.serve());
    create(&replicas[0], "s", None).await.unwrap();
    let mut model = BookModel::default();
    let mut random = Rng::with_seed(5);
    let mut all = model.draw(&mut random, "s", NOON..NOON + 5 * HOUR, 1200);
    let mut calls = tokio::task::JoinSet::new();
    for replica in &replicas {
        random.shuffle(&mut all);
        for executions in all.chunks(20).map(Vec::from) {
            let mut client = replica.books();
            calls.spawn(async move { client.record_executions(pb::RecordExecutionsRequest { executions }).await });
        }
    }
    let stored: u64 = calls.join_all().await.into_iter().map(|reply| reply.unwrap().into_inner().stored_count).sum();
    assert_eq!(stored as i64, store.number("SELECT count(*) FROM @executions").await);
    let books = score(&replicas[1], from_time(NOON + 2 * HOUR)).await.unwrap().books;
    let figures = Figures::from_iter(books.iter().map(|book| (book.account.clone(), figures_of(book).unwrap())));
    assert_eq!(figures, model.score(&[], NOON + 2 * HOUR..i64::MAX, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn scores_are_charged_to_the_budget_and_their_cache_gives_way() {
    let server = Server::start("--memory-budget 16MiB");
    create(&server, "s", None).await.unwrap();
    for first in (0..8000).step_by(1000) {
        let one_each = (first..first + 1000).map(|number| execution(&format!("{number:04}"), "s", "1", NOON, 1, 10));
        record(&server, one_each.collect()).await.unwrap();
    }
    assert_refused(score(&server, from_time(0)).await, Code::ResourceExhausted, &["memory budget"]);
    for start in 0..20 {
        let request =
            pb::ScoreBooksRequest { account_prefix: "0".into(), window: from_time(start), ..Default::default() };
        let round = next_round(&mut server.books().score_books(request).await.unwrap().into_inner()).await.unwrap();
        assert_eq!((round.books.len(), round.totals.len()), (1000, 1001));
    }
}
