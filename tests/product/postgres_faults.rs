//! PostgreSQL under reloads, standbys, poolers, failovers and publications.

use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tonic::{Code, Request};

use crate::{
    authority::Authority,
    calls::{append, create, delete, get, record, trim},
    stores::Store,
    support::{
        Server, assert_refused, bust, execution, pb,
        postgres::{PASSWORD, Postgres},
        prices,
    },
};

const WAITING: &str = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'";

fn cluster_of(store: &Store) -> &Postgres {
    let Store::Postgres(cluster) = store else { unreachable!() };
    cluster
}

fn briefly<T>(message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.set_timeout(Duration::from_millis(700));
    request
}

fn first_tick() -> pb::AppendTicksRequest {
    pb::AppendTicksRequest { name: "a".into(), offset: 0, ticks: prices([1]) }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_reload_cannot_turn_synchronous_commits_off() {
    let store = Store::Postgres(Postgres::start());
    let (server, cluster) = (store.serve(), cluster_of(&store));
    create(&server, "a", None).await.unwrap();
    cluster.reload_with("wal_writer_delay", "10s").await;
    cluster.reload_with("synchronous_commit", "off").await;
    for offset in 0..8 {
        append(&server, "a", offset, prices([1])).await.unwrap();
    }
    cluster.crash();
    cluster.resume();
    assert_eq!(store.number("SELECT next_index FROM @series").await, 8);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn nothing_is_acknowledged_that_no_standby_has() {
    let store = Store::Postgres(Postgres::start());
    let (server, cluster) = (store.serve(), cluster_of(&store));
    create(&server, "a", None).await.unwrap();
    cluster.reload_with("synchronous_standby_names", "absent").await;
    server.wait_for_store(false);
    let other = pb::CreateSeriesRequest { name: "b".into(), rules: None };
    for _ in 0..2 {
        server.series().append_ticks(briefly(first_tick())).await.unwrap_err();
        server.series().create_series(briefly(other.clone())).await.unwrap_err();
        // Cancelling them has made both visible.
        store.wait_for_number("SELECT count(*) + sum(next_index)::bigint FROM @series", 3).await;
    }

    let cancel = "SELECT count(pg_cancel_backend(pid)) FROM pg_stat_activity \
                  WHERE wait_event = 'SyncRep' AND query LIKE '%advanced%' AND query_start > now() - interval '0.3s'";
    let (cancelled, ()) = tokio::join!(append(&server, "a", 1, prices([5])), store.wait_for_number(cancel, 1));
    assert_refused(cancelled, Code::Unavailable, &[]);

    cluster.reload_with("synchronous_standby_names", "").await;
    assert_eq!(append(&server, "a", 0, prices([1, 5])).await.unwrap(), ("4".into(), 2));
    server.wait_for_store(true);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and PgBouncer"]
async fn an_abandoned_append_is_cancelled_through_a_pooler() {
    let store = Store::Postgres(Postgres::start());
    let cluster = cluster_of(&store);
    for is_encrypted in [false, true] {
        if is_encrypted {
            cluster.encrypt(&Authority::new().issue(), "host all all 127.0.0.1/32 scram-sha-256");
        }
        let pooler = cluster.pooler();
        let server = Server::start(&format!("--store {}", pooler.url));
        create(&server, "a", None).await.unwrap();
        let locker = cluster.client().await;
        locker.batch_execute("BEGIN; SELECT FROM profit_series FOR UPDATE").await.unwrap();
        let mut client = server.series();
        let call = tokio::spawn(async move { client.append_ticks(first_tick()).await });
        store.wait_for_number(WAITING, 1).await;
        call.abort();
        store.wait_for_number(WAITING, 0).await;
        locker.batch_execute("COMMIT").await.unwrap();
        assert_eq!(get(&server, "a").await.unwrap().tick_count, 0);
    }
}

/// Passes bytes on to `port` until it is frozen. From then on it keeps its connections, takes new ones, and is silent.
async fn freezable_host(port: u16, frozen: CancellationToken) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let own_port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let frozen = frozen.clone();
            tokio::spawn(async move {
                let mut database = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
                if frozen.run_until_cancelled(tokio::io::copy_bidirectional(&mut client, &mut database)).await.is_none()
                {
                    std::future::pending::<()>().await;
                }
            });
        }
    });
    own_port
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_host_that_hangs_is_passed_over_and_health_returns() {
    let (cluster, frozen) = (Postgres::start(), CancellationToken::new());
    let first = freezable_host(cluster.port, frozen.clone()).await;
    let hosts = format!("127.0.0.1:{first},127.0.0.1:{}", cluster.port);
    let server = Server::start(&format!("--store postgres://profit:{PASSWORD}@{hosts}/postgres"));
    create(&server, "a", None).await.unwrap();
    server.wait_for_store(true);
    frozen.cancel();
    server.wait_for_log("is serving again");
    assert_eq!(append(&server, "a", 0, prices([1, 2])).await.unwrap().0, "1");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_database_that_takes_no_writes_is_not_serving_and_a_silent_one_is_given_up() {
    let store = Store::Postgres(Postgres::start());
    let (server, cluster) = (store.serve(), cluster_of(&store));
    create(&server, "a", None).await.unwrap();
    for (value, is_up) in [("on", false), ("off", true)] {
        cluster.reload_with("default_transaction_read_only", value).await;
        server.wait_for_store(is_up);
    }
    let locker = cluster.client().await;
    locker.batch_execute("BEGIN; SELECT FROM profit_series FOR UPDATE").await.unwrap();
    assert_refused(append(&server, "a", 0, prices([1])).await, Code::Unavailable, &["20s"]);
}

/// It looks at every table, so it holds for those of later formats too.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_migration_keeps_grants_and_works_under_a_publication() {
    let store = Store::Postgres(Postgres::start());
    store.execute(include_str!("../fixtures/store-v1.sql")).await;
    store
        .execute(
            "CREATE ROLE app LOGIN PASSWORD 'app'; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app;
             INSERT INTO @deleted VALUES (99); INSERT INTO @blocks VALUES (99, 0, '');
             CREATE PUBLICATION everything FOR ALL TABLES; CREATE PUBLICATION chosen FOR TABLE @series, @blocks",
        )
        .await;
    get(&store.serve(), "long").await.unwrap();
    let ungranted = "SELECT count(*) FROM pg_tables, unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS privilege \
                     WHERE schemaname = 'public' AND NOT has_table_privilege('app', schemaname || '.' || tablename, privilege)";
    assert_eq!(store.number(ungranted).await, 0);
    let server = Server::start(&format!("--store postgres://app:app@127.0.0.1:{}/postgres", cluster_of(&store).port));
    append(&server, "long", 70_000, prices([400])).await.unwrap();
    trim(&server, "long", 5).await.unwrap();
    delete(&server, "doubles").await;
    let traded = vec![execution("a", "quotes", "1", 5, 1, 10), bust("a", "quotes", "1", 1)];
    assert_eq!(record(&server, traded).await.unwrap().stored_count, 2);
    server.books().delete_book(pb::DeleteBookRequest { account: "a".into(), series: "quotes".into() }).await.unwrap();
    store.wait_for_number("SELECT count(*) FROM @books", 0).await;
    assert_eq!(store.number("SELECT count(*) FROM pg_publication_tables WHERE pubname = 'chosen'").await, 5);
    server.wait_for_store(true);
    store.wait_for_number("SELECT count(*) FROM @blocks WHERE series_id IN (1, 99)", 0).await;
}
