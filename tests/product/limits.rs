//! Each limit refuses, and the server then serves as before.

use std::time::Duration;

use tokio::{io::AsyncReadExt, net::TcpStream};
use tonic::{Code, Request, codec::CompressionEncoding};

use crate::{
    calls::open_watch,
    support::{PATIENCE, Server, TRADES, assert_refused, assert_serves, drain, open_stream, pb, prices, run, walk},
};

pub fn both_directions(max_trades: u32, length: usize) -> pb::MaxProfitRequest {
    let rules = pb::Rules {
        max_trades: Some(max_trades),
        direction: pb::Direction::Both.into(),
        reentry_delay: 1,
        ..Default::default()
    };
    pb::MaxProfitRequest { rules: Some(rules), include: None, ticks: prices(walk(1, length)) }
}

pub async fn assert_recovers(server: &Server) {
    server.wait_for_metric("profit_open_streams", |streams| streams == 0.0);
    server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes == 0.0);
    assert_serves(&mut server.profit()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn connections_and_streams() {
    for what in ["connections", "streams"] {
        let server = Server::start_with("", &[(&format!("PROFIT_MAX_{}", what.to_uppercase()), "2")]);
        let held = (open_watch(&server).await.unwrap(), open_watch(&server).await.unwrap());
        server.wait_for_metric(&format!("profit_open_{what}"), |open| open == 2.0);
        assert_refused(open_watch(&server).await, Code::ResourceExhausted, &[&format!("--max-{what}")]);
        assert_eq!(run(&format!("health --server {}", server.address), "").code, 0);
        drop(held);
        server.wait_for_metric("profit_open_connections", |connections| connections == 0.0);
        assert_recovers(&server).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn message_size_before_and_after_decompression() {
    let server = Server::start("--max-message-size 64KiB");
    let request = pb::MaxProfitRequest { ticks: prices([1; 9000]), ..Default::default() };
    assert_refused(server.profit().max_profit(request.clone()).await, Code::OutOfRange, &["65536"]);
    let compressed = server.profit().send_compressed(CompressionEncoding::Zstd).max_profit(request).await;
    assert_refused(compressed, Code::ResourceExhausted, &["65536"]);
    assert_recovers(&server).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn idle_streams_and_silent_connections() {
    let server = Server::start("--idle-timeout 300ms");
    let (_sender, responses) = open_watch(&server).await.unwrap();
    assert_refused(drain(responses).await.1, Code::ResourceExhausted, &["--idle-timeout"]);
    let mut silent = TcpStream::connect(&server.address).await.unwrap();
    tokio::time::timeout(PATIENCE, silent.read_to_end(&mut Vec::new()))
        .await
        .expect("the connection stays open")
        .unwrap();
    assert_recovers(&server).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_work_and_the_memory_of_one_call() {
    let server = Server::start("--max-work 100000 --max-call-memory 200KB");
    assert_refused(
        server.profit().max_profit(both_directions(100, 1001)).await,
        Code::ResourceExhausted,
        &["100000 ticks times"],
    );
    server.profit().max_profit(both_directions(100, 1000)).await.unwrap();
    let include = Some(pb::Include { frontier: true, ..Default::default() });
    let frontier = pb::MaxProfitRequest { rules: None, include, ticks: prices(walk(1, 50_000)) };
    assert_refused(server.profit().max_profit(frontier).await, Code::ResourceExhausted, &["200000 bytes"]);
    assert_recovers(&server).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_memory_of_all_calls_together() {
    let server = Server::start("--memory-budget 12MB");
    let rules = Some(pb::Rules { max_trades: Some(1_000_000), ..Default::default() });
    let (mut held, request) =
        (Vec::new(), pb::WatchMaxProfitRequest { rules, include: None, ticks: prices(walk(1, 100_000)) });
    let refusal = loop {
        let (sender, mut responses) = open_watch(&server).await.unwrap();
        sender.send(request.clone()).await.unwrap();
        match responses.message().await {
            Ok(_) if held.len() < 20 => held.push((sender, responses)),
            other => break other,
        }
    };
    assert_refused(refusal, Code::ResourceExhausted, &["--memory-budget"]);
    assert!(!held.is_empty() && server.metric("profit_memory_used_bytes") <= 12e6);
    assert_serves(&mut server.profit()).await;
    drop(held);
    assert_recovers(&server).await;
}

/// The call would run for minutes, so its memory comes back only if it is stopped.
#[tokio::test(flavor = "multi_thread")]
async fn heavy_calls_leave_the_network_free_and_stop_when_cancelled() {
    let server = Server::start_with("", &[("TOKIO_WORKER_THREADS", "1")]);
    let mut client = server.profit();
    let heavy = tokio::spawn(async move { client.max_profit(both_directions(10_000, 1_000_000)).await });
    server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes > 2e7);
    assert_serves(&mut server.profit()).await;
    assert!(!heavy.is_finished());
    heavy.abort();
    assert_recovers(&server).await;
}

/// Bare HTTP/2, since a gRPC client would enforce the deadline itself.
#[tokio::test(flavor = "multi_thread")]
async fn the_server_enforces_deadlines_and_survives_malformed_messages() {
    let server = Server::start("");
    let (client, connection) = h2::client::handshake(TcpStream::connect(&server.address).await.unwrap()).await.unwrap();
    tokio::spawn(connection);
    let heavy = prost::Message::encode_to_vec(&both_directions(10_000, 1_000_000));
    for (method, message, ends, code) in [
        ("MaxProfit", &heavy[..], true, "4"),
        ("WatchMaxProfit", &[], false, "4"),
        ("MaxProfit", &[0xff; 9], true, "13"),
    ] {
        let request = http::Request::post(format!("{}/profit.v1.ProfitService/{method}", server.url()));
        let request =
            request.header("content-type", "application/grpc").header("grpc-timeout", "1500m").body(()).unwrap();
        let (response, mut body) = client.clone().ready().await.unwrap().send_request(request, false).unwrap();
        body.send_data([&[0], &(message.len() as u32).to_be_bytes()[..], message].concat().into(), ends).unwrap();
        let (head, mut body) = response.await.unwrap().into_parts();
        while body.data().await.is_some_and(|data| data.is_ok()) {}
        let trailers = if head.headers.contains_key("grpc-status") {
            head.headers
        } else {
            body.trailers().await.unwrap().unwrap()
        };
        assert_eq!(trailers["grpc-status"], code, "{method}");
    }
    assert_recovers(&server).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_generous_deadline_changes_nothing() {
    let server = Server::start("");
    let mut request = Request::new(both_directions(2, 100));
    request.set_timeout(Duration::from_hours(1_000_000));
    assert_eq!(server.profit().max_profit(request).await.unwrap().into_inner().solution.unwrap().trade_count, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_idle_stream_is_charged_for_the_buffers_that_it_keeps_and_no_more() {
    for compressed in [false, true] {
        let (server, (sender, requests)) = (Server::start(""), open_stream());
        let mut client =
            if compressed { server.profit().send_compressed(CompressionEncoding::Zstd) } else { server.profit() };
        let mut responses = client.watch_max_profit(requests).await.unwrap().into_inner();
        sender
            .send(pb::WatchMaxProfitRequest { ticks: prices(vec![1; 1_000_000]), ..Default::default() })
            .await
            .unwrap();
        responses.message().await.unwrap();
        server.wait_for_metric("profit_memory_used_bytes", |bytes| (8e6..9e6).contains(&bytes));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unread_ending_is_given_up() {
    let server = Server::start("--stall-timeout 200ms");
    let request = pb::WatchMaxProfitRequest { rules: None, include: TRADES, ticks: prices([1, 2].repeat(250_000)) };
    let responses = server.profit().watch_max_profit(tokio_stream::iter([request])).await.unwrap().into_inner();
    server.wait_for_metric("profit_ticks_total", |ticks| ticks > 0.0);
    server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes < 1e6);
    assert_refused(drain(responses).await.1, Code::ResourceExhausted, &["read responses"]);
    assert_recovers(&server).await;
}
