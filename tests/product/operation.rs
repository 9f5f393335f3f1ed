//! What an operator relies on: health, reloading, draining, and refusing what is not gRPC.

use std::fs;

use tokio::net::TcpStream;
use tonic::{Code, Request};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use crate::{
    authority::Authority,
    calls::{append, create, get, open_watch, solve, whole},
    stores::Store,
    support::{Server, assert_refused, assert_serves, http_1, open_stream, pb, prices, run, signal, wait_for},
};

#[tokio::test(flavor = "multi_thread")]
async fn a_post_that_is_not_grpc_runs_nothing() {
    let server = Server::start("--grpc-web-origins HTTPS://Desk.example:443/");
    create(&server, "a", None).await.unwrap();
    let (client, connection) = h2::client::handshake(TcpStream::connect(&server.address).await.unwrap()).await.unwrap();
    tokio::spawn(connection);
    let request = http::Request::post(format!("{}/profit.v1.SeriesService/DeleteSeries", server.url()));
    let request = request.header("content-type", "text/plain").body(()).unwrap();
    let (response, mut body) = client.ready().await.unwrap().send_request(request, false).unwrap();
    let _ = body.send_data(b"\0\0\0\0\x03\n\x01a"[..].into(), true);
    assert_eq!(response.await.unwrap().status(), 415);
    get(&server, "a").await.unwrap();

    let preflight = b"OPTIONS / HTTP/1.1\r\nHost: test\r\nOrigin: https://desk.example\r\nConnection: close\r\n\r\n";
    assert!(
        String::from_utf8(http_1(&server.address, preflight)).unwrap().contains("allow-origin: https://desk.example")
    );
    for origin in ["https://a.example/app", "https://me@a.example", "https://a.example:x", "a.example"] {
        assert_eq!(run(&format!("serve --store nowhere/a.db --grpc-web-origins {origin}"), "").code, 2, "{origin}");
    }
    run(&format!("health --server grpcs://{}", server.address), "").assert_fails_naming(&["unknown scheme"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_health_of_series_follows_the_store() {
    let store = Store::sqlite();
    let server = store.serve();
    let ask = |service: &str| run(&format!("health --server {} --service profit.v1.{service}", server.address), "");
    create(&server, "a", None).await.unwrap();
    assert_eq!((ask("SeriesService").code, server.metric("profit_store_up")), (0, 1.0));
    let version = store.number("PRAGMA user_version").await;
    store.execute("PRAGMA user_version = 99").await;
    wait_for("the store to be down", || (ask("SeriesService").code == 1).then_some(()));
    assert_eq!((ask("ProfitService").code, server.metric("profit_store_up")), (0, 0.0));
    store.execute(&format!("PRAGMA user_version = {version}")).await;
    wait_for("the store to be back", || (ask("SeriesService").code == 0).then_some(()));

    ask("Other").assert_fails_naming(&["no such service"]);
    let unknown = HealthCheckRequest { service: "other".into() };
    let mut statuses = HealthClient::new(server.channel()).watch(unknown).await.unwrap().into_inner();
    assert_eq!(statuses.message().await.unwrap().unwrap().status(), ServingStatus::ServiceUnknown);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hangup_reloads_tokens_and_leaves_the_streams_of_those_that_stay() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tokens");
    fs::write(&file, "old\nkept").unwrap();
    let server = Server::start(&format!("--token-file {} --log-format json", file.display()));
    fn with<T>(token: &str, message: T) -> Request<T> {
        let mut request = Request::new(message);
        request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
        request.metadata_mut().insert("x-request-id", "r\"1".parse().unwrap());
        request
    }
    let call =
        async |token| server.series().get_series(with(token, pb::GetSeriesRequest { name: "x\ny".into() })).await;
    let (sender, requests) = open_stream();
    let mut responses = server.profit().watch_max_profit(with("kept", requests)).await.unwrap().into_inner();
    for (text, logged) in [("new name=desk read-only\nkept", "reloaded"), ("two words", "kept the old")] {
        fs::write(&file, text).unwrap();
        signal(server.id(), "HUP");
        server.wait_for_log(logged);
        assert_refused(call("old").await, Code::Unauthenticated, &[]);
        assert_refused(call("new").await, Code::NotFound, &[]);
    }
    sender.send(pb::WatchMaxProfitRequest { ticks: prices([1, 4]), ..Default::default() }).await.unwrap();
    assert_eq!(responses.message().await.unwrap().unwrap().solution.unwrap().profit, "3");
    server.wait_for_log(r#""series":"x\ny","token":"desk","request_id":"r\"1""#);
}

#[test]
fn a_hangup_replaces_an_expired_certificate() {
    let (folder, authority) = (tempfile::tempdir().unwrap(), Authority::new());
    let install = |year| {
        let (certificate, key) = authority.issue_for("127.0.0.1", year);
        for (name, text) in [("cert", certificate), ("key", key), ("ca", authority.pem())] {
            fs::write(folder.path().join(name), text).unwrap();
        }
    };
    install(2000);
    let folder = folder.path().display();
    let server = Server::start(&format!("--tls-cert {folder}/cert --tls-key {folder}/key"));
    let health = || run(&format!("health --server {} --tls-ca {folder}/ca", server.address), "").code;
    assert!(server.log().contains("has expired") && health() == 1);
    assert_eq!(server.metric("profit_certificate_expiry_timestamp_seconds"), 946_684_800.0);
    install(2100);
    signal(server.id(), "HUP");
    server.wait_for_log("reloaded");
    assert_eq!((health(), server.metric("profit_certificate_expiry_timestamp_seconds")), (0, 4_102_444_800.0));
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_are_served_through_the_drain_delay() {
    let server = Server::start("--drain-delay 1h");
    signal(server.id(), "TERM");
    server.wait_for_log("shutting down");
    run(&format!("health --server {}", server.address), "").assert_fails_naming(&["NOT_SERVING"]);
    assert_serves(&mut server.profit()).await;
    open_watch(&server).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_data_loss_moves_a_counter_and_is_an_error_in_the_log() {
    let store = Store::sqlite();
    let (server, counter) = (store.serve(), r#"profit_calls_total{method="SolveSeries",code="DATA_LOSS"}"#);
    assert!(
        server.metrics().contains(&format!("{counter} 0")) && server.metrics().contains("profit_build_info{version=")
    );
    create(&server, "a", None).await.unwrap();
    append(&server, "a", 0, prices([1, 2])).await.unwrap();
    store.execute("DELETE FROM @blocks").await;
    assert_refused(solve(&server, whole("a")).await, Code::DataLoss, &[]);
    server.wait_for_metric(counter, |count| count == 1.0);
    wait_for("the error", || {
        server.log().lines().any(|line| line.contains("ERROR") && line.contains("damaged")).then_some(())
    });
}
