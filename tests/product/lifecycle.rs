//! Starting, stopping, and peers that die without a word.

use std::fs;

use tokio::net::{TcpListener, TcpStream};
use tonic::Code;
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use crate::{
    authority::Authority,
    calls::{create, get, open_watch},
    support::{Server, assert_refused, drain, endpoint, open_stream, pb, prices, run, run_in, signal, walk},
};

#[tokio::test(flavor = "multi_thread")]
async fn a_signal_drains_the_server_which_then_exits_0() {
    for name in ["TERM", "INT"] {
        let mut server = Server::start("--grace-period 100s");
        create(&server, "a", None).await.unwrap();
        let mut health =
            HealthClient::new(server.channel()).watch(HealthCheckRequest::default()).await.unwrap().into_inner();
        assert_eq!(health.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
        let (_sender, watch) = open_watch(&server).await.unwrap();
        let dashboard =
            server.series().watch_series(pb::WatchSeriesRequest { name: "a".into() }).await.unwrap().into_inner();
        let _silent = TcpStream::connect(&server.address).await.unwrap();

        let (ticks, requests) = open_stream();
        let acknowledgements = server.series().stream_ticks(requests).await.unwrap().into_inner();
        for offset in 0..500 {
            ticks
                .send(pb::StreamTicksRequest { name: "a".into(), offset, ticks: prices([1]), report_errors: false })
                .await
                .unwrap();
        }
        let rules = Some(pb::Rules { max_trades: Some(60), reentry_delay: 1, ..Default::default() });
        let (mut client, request) =
            (server.profit(), pb::MaxProfitRequest { rules, include: None, ticks: prices(walk(1, 300_000)) });
        let unary = tokio::spawn(async move { client.max_profit(request).await });
        server.wait_for_metric("profit_ticks_total", |ticks| ticks == 300_500.0);

        signal(server.id(), name);
        assert_eq!(drain(health).await.0[0].status(), ServingStatus::NotServing);
        assert_refused(drain(watch).await.1, Code::Unavailable, &["shutting down"]);
        assert_refused(drain(dashboard).await.1, Code::Unavailable, &["shutting down"]);
        let (acknowledged, ending) = drain(acknowledgements).await;
        assert_refused(ending, Code::Unavailable, &["shutting down"]);
        assert_eq!(acknowledged.last().unwrap().solution.as_ref().unwrap().tick_count, 500);
        assert_eq!(unary.await.unwrap().unwrap().into_inner().solution.unwrap().trade_count, 60);
        assert_eq!(server.wait().code(), Some(0));
        run(&format!("health --server {}", server.address), "").assert_fails_naming(&["cannot reach"]);
        server.restart();
        assert_eq!(get(&server, "a").await.unwrap().tick_count, 500);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_grace_period_ends_a_call_that_will_not_finish() {
    let mut server = Server::start("--grace-period 3s");
    let rules = Some(pb::Rules { max_trades: Some(10_000), reentry_delay: 1, ..Default::default() });
    let (mut client, request) =
        (server.profit(), pb::MaxProfitRequest { rules, include: None, ticks: prices(walk(1, 1_000_000)) });
    let unary = tokio::spawn(async move { client.max_profit(request).await });
    server.wait_for_metric("profit_ticks_total", |ticks| ticks > 0.0);
    signal(server.id(), "TERM");
    server.wait_for_log("shutting down");
    run(&format!("health --server {}", server.address), "").assert_fails_naming(&["NOT_SERVING"]);
    assert_eq!(server.wait().code(), Some(0));
    assert!(unary.await.unwrap().is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn keepalive_finds_a_peer_that_went_silent() {
    let (server, relay) = (Server::start("--keepalive 500ms"), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let channel = endpoint(format!("http://{}", relay.local_addr().unwrap())).connect_lazy();
    let (_sender, requests) = open_stream();
    let call = tokio::spawn(async {
        pb::profit_service_client::ProfitServiceClient::new(channel).watch_max_profit(requests).await
    });
    let (mut near, mut far) = (relay.accept().await.unwrap().0, TcpStream::connect(&server.address).await.unwrap());
    // Once the call is open the relay stops, but keeps both sockets.
    let _responses = tokio::select! {
        responses = call => responses.unwrap().unwrap(),
        ended = tokio::io::copy_bidirectional(&mut near, &mut far) => panic!("{ended:?}"),
    };
    server.wait_for_metric("profit_open_connections", |connections| connections == 0.0);
    server.wait_for_metric("profit_open_streams", |streams| streams == 0.0);
}

#[test]
fn a_failure_to_start_is_one_line_and_exit_1() {
    let server = Server::start("");
    fs::write(server.path("junk"), "two words\n").unwrap();
    let (certificate, _) = Authority::new().issue();
    fs::write(server.path("cert.pem"), certificate).unwrap();
    fs::write(server.path("key.pem"), Authority::new().issue().1).unwrap();
    fs::write(server.path("nameless"), " name=feed\n").unwrap();
    for (arguments, words) in [
        (format!("--listen {}", server.address), ["cannot listen", "in use"]),
        ("--tls-cert junk --tls-key key.pem".into(), ["certificate", "junk"]),
        ("--tls-cert cert.pem --tls-key junk".into(), ["private key", "junk"]),
        ("--tls-cert cert.pem --tls-key key.pem".into(), ["cert.pem", "key.pem"]),
        ("--store nowhere/profit.db".into(), ["--store", "folder"]),
        ("--token-file junk".into(), ["junk", "line 1"]),
        ("--token-file nameless".into(), ["line 1", "token first"]),
    ] {
        let output = run_in(&server.folder, &format!("serve {arguments}"), "");
        output.assert_fails_naming(&words);
        assert_eq!(output.stderr.lines().count(), 1, "{output:?}");
    }
}
