//! The stores as an operator meets them: locks, stops and restores.

use std::{fs, process::Command, time::Duration};

use tokio::task::JoinSet;
use tonic::{Code, Request};

use crate::{
    calls::{append, create, get, solve, whole},
    stores::{Store, on_both_stores},
    support::{Server, assert_refused, pb, postgres::Postgres, prices, run, signal},
};

on_both_stores!(creating_a_series_wins_its_race_with_deleting_it);

const WAITING: &str = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'";

async fn creating_a_series_wins_its_race_with_deleting_it(store: Store) {
    let server = store.serve();
    let mut client = server.series();
    let deleting = tokio::spawn(async move {
        loop {
            let _ = client.delete_series(pb::DeleteSeriesRequest { name: "a".into() }).await;
        }
    });
    for _ in 0..100 {
        create(&server, "a", None).await.unwrap();
    }
    deleting.abort();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_clean_stop_leaves_one_whole_file() {
    let mut server = Server::start("");
    create(&server, "a", None).await.unwrap();
    append(&server, "a", 0, prices([1, 2])).await.unwrap();
    signal(server.id(), "TERM");
    assert!(server.wait().success() && !server.path("profit.db-wal").exists());
    server.restart();
    assert_eq!(get(&server, "a").await.unwrap().profit, "1");
}

#[test]
fn keywords_are_not_taken_for_a_file() {
    run("serve --store host=db", "").assert_fails_naming(&["postgres://"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn abandoned_calls_leave_no_query_waiting_for_a_lock() {
    let store = Store::Postgres(Postgres::start());
    let (server, Store::Postgres(cluster)) = (store.serve(), &store) else { unreachable!() };
    create(&server, "a", None).await.unwrap();
    let locker = cluster.client().await;
    locker.batch_execute("BEGIN; LOCK profit_series").await.unwrap();
    for _ in 0..6 {
        let call = |_| {
            let (mut client, mut request) = (server.series(), Request::new(pb::GetSeriesRequest { name: "a".into() }));
            request.set_timeout(Duration::from_millis(200));
            async move { client.get_series(request).await.unwrap_err() }
        };
        (0..20).map(call).collect::<JoinSet<_>>().join_all().await;
        assert!(store.number(WAITING).await <= 8);
    }
    store.wait_for_number(WAITING, 0).await;
    locker.batch_execute("COMMIT").await.unwrap();
    get(&server, "a").await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn an_append_that_timed_out_in_the_queue_is_never_written() {
    let store = Store::Postgres(Postgres::start());
    let (server, other, Store::Postgres(cluster)) = (store.serve(), store.serve(), &store) else { unreachable!() };
    for name in ["stalled", "retried", "given up", "corrected"] {
        create(&server, name, None).await.unwrap();
        append(&server, name, 0, prices([1])).await.unwrap();
    }
    let (name, ticks) = ("corrected".into(), prices([10, 20]));
    let correction = pb::ReplaceTicksRequest { name, offset: 0, ticks, expected_tick_count: 1, revision: 0 };
    other.series().replace_ticks(correction).await.unwrap();

    // One locked row holds up the commit that all later appends queue behind.
    let locker = cluster.client().await;
    locker.batch_execute("BEGIN; SELECT FROM profit_series WHERE full_name = 'stalled' FOR UPDATE").await.unwrap();
    let time_out = async |name: &str| {
        let mut request = Request::new(pb::AppendTicksRequest { name: name.into(), offset: 1, ticks: prices([777]) });
        request.set_timeout(Duration::from_millis(300));
        server.series().append_ticks(request).await.unwrap_err();
    };
    let later = async {
        store.wait_for_number(WAITING, 1).await;
        tokio::join!(time_out("retried"), time_out("corrected"));
        let release = async {
            time_out("given up").await;
            server.wait_for_metric("profit_open_streams", |streams| streams <= 3.0);
            locker.batch_execute("COMMIT").await.unwrap();
        };
        tokio::join!(
            append(&server, "retried", 1, prices([777])),
            append(&server, "corrected", 2, prices([50])),
            release
        )
    };
    let (stalled, (retried, corrected, ())) = tokio::join!(append(&server, "stalled", 1, prices([2])), later);
    assert_eq!([stalled, retried, corrected].map(|answer| answer.unwrap().0), ["1", "776", "40"]);
    assert_eq!(solve(&server, whole("corrected")).await.unwrap().profit, "40");
    assert_eq!(get(&server, "given up").await.unwrap().tick_count, 1);
}

/// Runs the line of `docs/storage.md` that begins with `program`.
fn run_from_the_manual(program: &str, cluster: &Postgres) {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/storage.md")).unwrap();
    let line = manual.lines().find(|line| line.starts_with(program)).unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("\"$POSTGRES_BIN\"/{line}")])
        .env("PROFIT_STORE", cluster.url())
        .current_dir(&cluster.folder);
    assert!(shell.status().unwrap().success(), "{line}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn the_manual_restores_over_existing_tables_and_a_botched_restore_is_named() {
    let store = Store::Postgres(Postgres::start());
    let (mut server, Store::Postgres(cluster)) = (store.serve(), &store) else { unreachable!() };
    create(&server, "a", None).await.unwrap();
    append(&server, "a", 0, prices([1, 2])).await.unwrap();
    run_from_the_manual("pg_dump ", cluster);
    append(&server, "a", 2, prices([9])).await.unwrap();

    store.execute("INSERT INTO profit_format SELECT * FROM profit_format").await;
    server.restart();
    assert_refused(get(&server, "a").await, Code::FailedPrecondition, &["2 rows", "pg_restore"]);
    let health = format!("health --service profit.v1.SeriesService --server {}", server.address);
    run(&health, "").assert_fails_naming(&["NOT_SERVING"]);

    server.kill();
    run_from_the_manual("pg_restore ", cluster);
    server.restart();
    assert_eq!(append(&server, "a", 2, prices([5])).await.unwrap(), ("4".into(), 3));
    create(&server, "b", None).await.unwrap();
}
