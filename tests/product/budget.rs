//! Nothing that a caller sends escapes the memory budget, and nobody's work shuts out anybody else's.

use tokio::task::JoinSet;
use tokio_stream::iter;
use tonic::{
    Code, Request,
    codec::CompressionEncoding::{Gzip, Zstd},
};
use tonic_reflection::pb::v1::{ServerReflectionRequest, server_reflection_client::ServerReflectionClient};

use crate::{
    calls::{append, create, delete, get},
    limits::{assert_recovers, both_directions},
    support::{Server, assert_refused, best_with_fee, drain, fee, pb, prices, walk},
};

#[tokio::test(flavor = "multi_thread")]
async fn a_message_is_charged_as_it_inflates_and_before_it_is_unpacked() {
    let server = Server::start("--memory-budget 16MiB");
    let positions = Some(pb::Ticks { positions: vec![0; 3 << 20], ..Default::default() });
    for (method, ticks) in [(Gzip, prices(vec![1; 2 << 20])), (Zstd, prices(vec![1; 2 << 20])), (Zstd, positions)] {
        let request = pb::MaxProfitRequest { ticks, ..Default::default() };
        let answer = server.profit().send_compressed(method).max_profit(request).await;
        assert_refused(answer, Code::ResourceExhausted, &["--memory-budget"]);
    }
    assert_recovers(&server).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn compressed_messages_of_any_size_arrive_whole() {
    let (server, series) = (Server::start(""), walk(1, 150_000));
    for method in [Gzip, Zstd] {
        let cuts = [0, 0, 1, 2, 32_769, 32_770, 149_999, 150_000];
        let batch = |cut: &[usize]| pb::StreamMaxProfitRequest {
            rules: fee("2"),
            include: None,
            ticks: prices(series[cut[0]..cut[1]].to_vec()),
        };
        let batches = Vec::from_iter(cuts.windows(2).map(batch));
        let reply = server.profit().send_compressed(method).stream_max_profit(iter(batches)).await.unwrap();
        assert_eq!(reply.into_inner().solution.unwrap().profit, best_with_fee(&series, 2).to_string());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn reflection_decimals_and_page_tokens_have_small_limits() {
    let server = Server::start("");
    let request = ServerReflectionRequest { host: "x".repeat(100_000), message_request: None };
    let plain = ServerReflectionClient::new(server.channel());
    for (mut client, code) in
        [(plain.clone().send_compressed(Gzip), Code::ResourceExhausted), (plain, Code::OutOfRange)]
    {
        let responses = client.server_reflection_info(iter([request.clone()])).await.unwrap().into_inner();
        assert_refused(drain(responses).await.1, code, &["4096"]);
    }
    assert_refused(create(&server, "a", fee(&"0".repeat(129))).await, Code::InvalidArgument, &["rules.fee", "128"]);
    let page = pb::ListSeriesRequest { page_token: format!("after:{}", "x".repeat(1025)), ..Default::default() };
    assert_refused(server.series().list_series(page).await, Code::InvalidArgument, &["page_token"]);
}

/// Each costly call would run for minutes.
#[tokio::test(flavor = "multi_thread")]
async fn cheaper_work_does_not_queue_behind_a_crowd_of_costly_calls() {
    let (server, mut crowd) = (Server::start(""), JoinSet::new());
    for _ in 0..70 {
        let mut client = server.profit();
        crowd.spawn(async move { client.max_profit(both_directions(10_000, 60_000)).await });
    }
    server.wait_for_metric("profit_ticks_total", |ticks| ticks == 70.0 * 60_000.0);
    create(&server, "a", None).await.unwrap();
    assert_eq!(append(&server, "a", 0, prices(0..100_000)).await.unwrap().0, "99999");
    assert!(crowd.try_join_next().is_none());
}

#[tokio::test(flavor = "multi_thread")]
async fn idle_series_give_way() {
    let server = Server::start("--memory-budget 8MiB");
    for name in (0..60).map(|number| number.to_string()) {
        create(&server, &name, both_directions(100, 0).rules).await.unwrap();
        append(&server, &name, 0, prices(vec![5; 20_000])).await.unwrap();
    }
    assert_eq!(append(&server, "0", 20_000, prices([7])).await.unwrap(), ("2".into(), 20_001));
}

#[tokio::test(flavor = "multi_thread")]
async fn thousands_of_idle_series_take_little_memory_and_go_on_where_they_were() {
    const COUNT: usize = 4000;
    let server = Server::start("");
    let fee_of = |number: usize| number as i64 % 7;
    for number in 0..COUNT {
        create(&server, &number.to_string(), fee(&fee_of(number).to_string())).await.unwrap();
    }
    for part in [0..20, 20..21, 21..40] {
        let (offset, end) = (part.start as u64, part.end);
        let requests = (0..COUNT).map(move |number| pb::StreamTicksRequest {
            name: number.to_string(),
            offset,
            ticks: prices(walk(number as u64, 40)[part.clone()].to_vec()),
            report_errors: false,
        });
        let responses = server.series().stream_ticks(iter(requests)).await.unwrap().into_inner();
        let (responses, ending) = drain(responses).await;
        assert_eq!((responses.len(), ending.is_ok()), (COUNT, true));
        for pb::StreamTicksResponse { name, solution, .. } in responses {
            let number = name.parse().unwrap();
            assert_eq!(solution.unwrap().profit, best_with_fee(&walk(number as u64, end), fee_of(number)).to_string());
        }
    }
    server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes < 500.0 * COUNT as f64);
    assert!(server.metric("profit_memory_used_bytes") > 100.0 * COUNT as f64, "they are still in memory");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bulk_feed_on_a_small_budget_is_slowed() {
    let server = Server::start("--memory-budget 8MiB");
    create(&server, "a", None).await.unwrap();
    let batch = |at: u64| pb::StreamTicksRequest {
        name: "a".into(),
        offset: at * 20_000,
        ticks: prices(vec![1; 20_000]),
        report_errors: false,
    };
    let responses = server.series().stream_ticks(iter((0..100).map(batch))).await.unwrap().into_inner();
    drain(responses).await.1.unwrap();
    assert_eq!(get(&server, "a").await.unwrap().tick_count, 2_000_000);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_abandoned_append_stops_and_does_not_outlive_its_series() {
    let (server, costly) = (Server::start(""), both_directions(10_000, 1_000_000));
    create(&server, "a", costly.rules).await.unwrap();
    let (mut client, request) =
        (server.series(), pb::AppendTicksRequest { name: "a".into(), offset: 0, ticks: costly.ticks });
    let call = tokio::spawn(async move { client.append_ticks(Request::new(request)).await });
    server.wait_for_metric("profit_ticks_total", |ticks| ticks > 0.0);
    call.abort();
    assert_recovers(&server).await;
    delete(&server, "a").await;
    create(&server, "a", None).await.unwrap();
    assert_eq!(append(&server, "a", 0, prices([1, 2])).await.unwrap(), ("1".into(), 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn raising_the_limit_on_work_revives_a_series() {
    let mut server = Server::start_with("", &[("PROFIT_MAX_WORK", "1000000")]);
    create(&server, "a", both_directions(100, 0).rules).await.unwrap();
    append(&server, "a", 0, prices(vec![5; 70_000])).await.unwrap();
    let binding = || prices([1, 5].repeat(200));
    assert_refused(append(&server, "a", 70_000, binding()).await, Code::ResourceExhausted, &["ticks times trades"]);
    server.restart_with("PROFIT_MAX_WORK", "100000000");
    assert_eq!(append(&server, "a", 70_000, binding()).await.unwrap().0, "400");
}
