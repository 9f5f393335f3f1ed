//! Stores that are old, newer, damaged or out of reach.

use std::fs;

use tonic::Code;

use crate::{
    authority::Authority,
    calls::{append, create, delete, get, record, score, solve, whole},
    stores::{Store, on_both_stores},
    support::{
        Server, assert_refused, assert_serves, best_with_fee, drain, execution, fee, from_time, pb,
        postgres::{PASSWORD, Postgres},
        prices, walk,
    },
};

on_both_stores!(
    damage_is_an_error_and_never_a_wrong_profit,
    a_newer_format_is_refused,
    version_1_is_migrated_whole_or_not_at_all_and_then_refuses_its_servers,
    version_2_is_migrated_and_takes_books,
    deleting_a_series_removes_its_blocks_and_no_others,
    a_large_state_is_not_saved_with_every_tick
);

async fn damage_is_an_error_and_never_a_wrong_profit(store: Store) {
    let (mut server, series) = (store.serve(), walk(7, 70_013));
    let expected = |count: usize| (best_with_fee(&series[..count], 5).to_string(), count as u64);
    let part = |start: usize, end: usize| prices(series[start..end].to_vec());
    create(&server, "a", fee("5")).await.unwrap();
    append(&server, "a", 0, part(0, 70_000)).await.unwrap();
    append(&server, "a", 70_000, part(70_000, 70_010)).await.unwrap();

    store.execute("UPDATE @checkpoints SET bytes = substr(bytes, 2)").await;
    server.restart();
    assert_eq!(
        append(&server, "a", 70_010, part(70_010, 70_011)).await.unwrap(),
        expected(70_011),
        "a bad checkpoint is replayed"
    );

    store
        .execute(
            "UPDATE @blocks SET bytes = (SELECT bytes FROM @blocks WHERE first_index = 0) WHERE first_index = 32768",
        )
        .await;
    server.restart();
    assert_eq!(
        append(&server, "a", 70_011, part(70_011, 70_012)).await.unwrap(),
        expected(70_012),
        "opening reads no history"
    );
    assert_refused(solve(&server, whole("a")).await, Code::DataLoss, &["tick 32768", "backup"]);

    store.execute("DELETE FROM @blocks WHERE first_index = 70011").await;
    server.restart();
    assert_refused(append(&server, "a", 70_012, part(70_012, 70_013)).await, Code::DataLoss, &["tick 70011"]);

    store.execute("UPDATE @series SET next_index = 5").await;
    assert_refused(get(&server, "a").await, Code::DataLoss, &["checksum"]);
    delete(&server, "a").await;
}

async fn deleting_a_series_removes_its_blocks_and_no_others(store: Store) {
    let server = store.serve();
    for (name, blocks) in [("kept", 2), ("gone", 300)] {
        create(&server, name, None).await.unwrap();
        for offset in 0..blocks {
            append(&server, name, offset, prices([offset as i64])).await.unwrap();
        }
    }
    delete(&server, "gone").await;
    store.wait_for_number("SELECT (SELECT count(*) FROM @blocks) + (SELECT count(*) FROM @removals)", 2).await;
    assert_eq!(solve(&server, whole("kept")).await.unwrap().profit, "1");
}

/// Until such a cap binds, the state holds every tick.
async fn a_large_state_is_not_saved_with_every_tick(store: Store) {
    let server = store.serve();
    create(&server, "a", Some(pb::Rules { max_trades: Some(1000), reentry_delay: 1, ..Default::default() }))
        .await
        .unwrap();
    append(&server, "a", 0, prices(vec![1; 100_000])).await.unwrap();
    store.execute("DELETE FROM @checkpoints").await;
    append(&server, "a", 100_000, prices([1])).await.unwrap();
    assert_eq!(store.number("SELECT count(*) FROM @checkpoints").await, 0);
}

async fn a_newer_format_is_refused(store: Store) {
    let mut server = store.serve();
    create(&server, "a", None).await.unwrap();
    store.execute(if store.is_sqlite() { "PRAGMA user_version = 4" } else { "UPDATE @format SET version = 4" }).await;
    server.restart();
    for _ in 0..2 {
        assert_refused(append(&server, "a", 0, prices([1])).await, Code::FailedPrecondition, &["version 4", "upgrade"]);
    }
    assert_serves(&mut server.profit()).await;
}

#[tokio::test]
async fn another_programs_file_is_left_alone() {
    let server = Server::start("");
    rusqlite::Connection::open(server.path("profit.db")).unwrap().execute_batch("CREATE TABLE theirs (x)").unwrap();
    let before = fs::read(server.path("profit.db")).unwrap();
    assert_refused(create(&server, "a", None).await, Code::FailedPrecondition, &["another program"]);
    assert_eq!(fs::read(server.path("profit.db")).unwrap(), before);
}

/// The fixtures hold every form of block and every rule. They are never regenerated.
async fn check_version_1(server: &Server) {
    for (name, profit, tick_count, rounded_count, achieved) in [
        ("doubles", "8", 6, 1, ""),
        ("quotes", "17.28", 4, 0, "8.69"),
        ("long", "0.69314718056", 70_000, 0, ""),
        ("空", "0", 0, 0, ""),
    ] {
        let stored = get(server, name).await.unwrap();
        assert_eq!(
            (&*stored.profit, stored.tick_count, stored.rounded_count, &*stored.achieved_profit),
            (profit, tick_count, rounded_count, achieved)
        );
        // Version 1 did not record what was held, nor which rules were broken.
        assert_eq!(
            pb::Solution { broken_rules: Vec::new(), held: None, ..solve(server, whole(name)).await.unwrap() },
            stored
        );
    }
    assert_eq!(append(server, "doubles", 5, prices([9, 11])).await.unwrap(), ("10".into(), 7));
    assert_eq!(append(server, "long", 70_000, prices([400])).await.unwrap(), ("1.38629436112".into(), 70_001));
    let later = pb::SolveSeriesRequest { start_time: Some(20), ..whole("quotes") };
    assert_eq!(solve(server, later).await.unwrap().tick_count, 3);
}

async fn version_1_is_migrated_whole_or_not_at_all_and_then_refuses_its_servers(store: Store) {
    match &store {
        Store::Sqlite(folder) => fs::write(Store::file(folder), include_bytes!("../fixtures/store-v1.db")).unwrap(),
        Store::Postgres(_) => store.execute(include_str!("../fixtures/store-v1.sql")).await,
    }
    // This makes the migration fail after its first step.
    let kind = if store.is_sqlite() { "INTEGER" } else { "bigint" };
    store.execute(&format!("ALTER TABLE @series ADD next_index {kind}")).await;
    get(&store.serve(), "doubles").await.unwrap_err();
    store.execute("ALTER TABLE @series DROP COLUMN next_index").await;
    let (version_1_append, version_1_find) = ("UPDATE @series SET tick_count = tick_count", "SELECT name FROM @series");
    store.execute(&format!("{version_1_append}; {version_1_find}")).await;

    check_version_1(&store.serve()).await;
    assert!(!store.try_execute(version_1_append).await && !store.try_execute(version_1_find).await);
    assert_eq!(record(&store.serve(), vec![execution("a", "quotes", "1", 5, 1, 10)]).await.unwrap().stored_count, 1);
}

/// The fixtures hold what format 2 added: sizes, fills, more rules, a correction and a trim. They are never regenerated.
async fn version_2_is_migrated_and_takes_books(store: Store) {
    match &store {
        Store::Sqlite(folder) => fs::write(Store::file(folder), include_bytes!("../fixtures/store-v2.db")).unwrap(),
        Store::Postgres(_) => store.execute(include_str!("../fixtures/store-v2.sql")).await,
    }
    let version_2_find = "SELECT series_name FROM @series";
    store.execute(version_2_find).await;
    let server = store.serve();
    for (name, profit, achieved) in [("sized", "13.6", "8.55"), ("revised", "5", "")] {
        for totals in [get(&server, name).await.unwrap(), solve(&server, whole(name)).await.unwrap()] {
            assert_eq!([totals.profit, totals.achieved_profit], [profit, achieved]);
        }
    }
    assert!(!store.try_execute(version_2_find).await);
    let stale = pb::SolveSeriesRequest { revision: Some(0), ..whole("revised") };
    assert_refused(solve(&server, stale).await, Code::Aborted, &["revision 2", "from tick 5"]);

    record(&server, vec![execution("a", "revised", "1", 5, 2, 1)]).await.unwrap();
    assert_eq!(score(&server, from_time(31)).await.unwrap().books[0].achieved_profit, "10");
    // Format 2 did not keep the last tick that a trim dropped.
    assert_eq!(score(&server, from_time(30)).await.unwrap().totals[0].missing_count, 1);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn service_resumes_when_the_database_returns_and_the_password_is_never_logged() {
    let cluster = Postgres::start();
    let server = Server::start_with("", &[("PROFIT_STORE", &cluster.url()), ("RUST_LOG", "trace")]);
    create(&server, "a", None).await.unwrap();
    append(&server, "a", 0, prices([1])).await.unwrap();
    let watcher = server.series().watch_series(pb::WatchSeriesRequest { name: "a".into() }).await.unwrap().into_inner();
    cluster.crash();
    assert_refused(append(&server, "a", 1, prices([5])).await, Code::Unavailable, &["retry"]);
    assert_refused(drain(watcher).await.1, Code::Unavailable, &[]);
    assert_serves(&mut server.profit()).await;
    cluster.resume();
    assert_eq!(append(&server, "a", 1, prices([5])).await.unwrap(), ("4".into(), 2));
    assert!(!server.log().contains(PASSWORD));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn postgres_is_reached_over_tls_and_verified_on_request() {
    let (cluster, authority) = (Postgres::start(), Authority::new());
    let serve = |query: &str| Server::start(&format!("--store {}?{query}", cluster.url()));
    assert_refused(create(&serve("sslmode=require"), "a", None).await, Code::FailedPrecondition, &["TLS"]);
    let (certificate, key) = authority.issue();
    let (certificate, key) = (cluster.write("cert.pem", &certificate), cluster.write("key.pem", &key));
    cluster.crash();
    cluster.configure(&format!(
        "ssl = on\nssl_cert_file = '{}'\nssl_key_file = '{}'",
        certificate.display(),
        key.display()
    ));
    cluster.resume();
    let trusting = |authority: &Authority| {
        format!("sslmode=verify-full&sslrootcert={}", cluster.write("ca.pem", &authority.pem()).display())
    };
    create(&serve("sslmode=require"), "a", None).await.unwrap();
    get(&serve(&trusting(&authority)), "a").await.unwrap();
    assert_refused(get(&serve(&trusting(&Authority::new())), "a").await, Code::FailedPrecondition, &["certificate"]);
}
