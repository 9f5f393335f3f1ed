//! Answers stay within the memory budget, whether many are asked for, nobody reads them, or all want them at once.

use tokio::task::JoinSet;
use tonic::{Code, transport::Channel};
use tonic_types::StatusExt;

use crate::{
    calls::{amend, append, create, open_watch, read, solve, whole},
    support::{
        Server, TRADES, assert_refused, drain, either_direction, endpoint, every_second, memory_mib, pb, prices, zigzag,
    },
};

const SMALL: &str = "--memory-budget 64MiB";

/// What the manual tells operators to allow: 1.25 times the budget, and 100 MiB.
#[track_caller]
fn assert_within_the_budget(server: &Server) {
    let peak = memory_mib(server.id(), "VmHWM");
    assert!(peak.is_none_or(|mib| mib < 180.0), "{peak:?} MiB");
}

/// A client whose unread answers stay on the server.
fn narrow_channel(server: &Server) -> Channel {
    endpoint(server.url()).initial_stream_window_size(1 << 14).connect_lazy()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crowd_of_heavy_answers_is_served_or_told_to_retry() {
    let server = Server::start(SMALL);
    let client = server.profit();
    for (trades, frontier, periods) in
        [(true, false, every_second()), (false, false, every_second()), (true, true, None)]
    {
        let include = Some(pb::Include { trades, frontier, periods, curves: false });
        let request = pb::MaxProfitRequest { rules: either_direction(), include, ticks: zigzag(0..32_000) };
        let call = |number: usize| {
            let (mut client, request) = (client.clone(), request.clone());
            async move {
                if number.is_multiple_of(2) {
                    return Ok(client.max_profit(request).await?.into_inner().solution.unwrap().profit);
                }
                let pb::MaxProfitRequest { rules, include, ticks } = request;
                let requests = tokio_stream::iter([pb::WatchMaxProfitRequest { rules, include, ticks }]);
                let (mut responses, ending) = drain(client.watch_max_profit(requests).await?.into_inner()).await;
                ending.map(|()| responses.pop().unwrap().solution.unwrap().profit)
            }
        };
        for answer in (0..100).map(call).collect::<JoinSet<_>>().join_all().await {
            match answer {
                Ok(profit) => assert_eq!(profit, "31999"),
                Err(status) => assert!(status.get_details_retry_info().is_some(), "{status}"),
            }
        }
        assert_eq!(call(0).await.unwrap(), "31999");
    }
    assert_within_the_budget(&server);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_that_can_never_fit_is_not_marked_for_a_retry() {
    let server = Server::start("--memory-budget 4MiB");
    let request = pb::MaxProfitRequest { ticks: prices(0..400_000), ..Default::default() };
    let status = server.profit().max_profit(request).await.unwrap_err();
    assert!(status.code() == Code::ResourceExhausted && status.get_details_retry_info().is_none(), "{status}");
}

#[tokio::test(flavor = "multi_thread")]
async fn unread_answers_of_every_kind_give_their_memory_back() {
    let server = Server::start(&format!("{SMALL} --stall-timeout 300ms"));
    create(&server, "a", None).await.unwrap();
    append(&server, "a", 0, zigzag(0..200_000)).await.unwrap();
    let mut series = pb::series_service_client::SeriesServiceClient::new(narrow_channel(&server));
    let mut unread = Vec::new();
    for _ in 0..15 {
        let request = pb::ReadTicksRequest { name: "a".into(), ..Default::default() };
        unread.push(series.read_ticks(request).await.unwrap().into_inner());
    }
    server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes > 4e6);
    // A unary reply is read as a stream here, since a stock call would read it whole.
    let mut raw = tonic::client::Grpc::new(narrow_channel(&server));
    raw.ready().await.unwrap();
    let request = pb::MaxProfitRequest { rules: either_direction(), include: TRADES, ticks: zigzag(0..60_000) };
    let (path, codec) = ("/profit.v1.ProfitService/MaxProfit", tonic_prost::ProstCodec::<_, ()>::default());
    let reply = raw.server_streaming(tonic::Request::new(request), path.parse().unwrap(), codec).await.unwrap();
    server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes < 3e6);
    // It was cut off within its one message, which tonic reports in place of the status.
    assert_refused(drain(reply.into_inner()).await.1, Code::Internal, &["EOF"]);
    for responses in unread {
        assert_refused(drain(responses).await.1, Code::ResourceExhausted, &["--stall-timeout"]);
    }

    // These hold too little to be ended for that alone. They go because a reader needs their turns.
    let mut unread = Vec::new();
    for _ in 0..12 {
        unread.push(series.solve_series(pb::SolveSeriesRequest { include: TRADES, ..whole("a") }).await.unwrap());
    }
    server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes > 14e6);
    assert_eq!(solve(&server, whole("a")).await.unwrap().profit, "100000");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_that_pauses_is_left_alone_while_memory_is_plentiful() {
    let server = Server::start("--stall-timeout 50ms");
    create(&server, "a", None).await.unwrap();
    append(&server, "a", 0, zigzag(0..100_000)).await.unwrap();
    let mut series = pb::series_service_client::SeriesServiceClient::new(narrow_channel(&server));
    let paused = series.solve_series(pb::SolveSeriesRequest { include: TRADES, ..whole("a") }).await.unwrap();
    let (sender, watched) = open_watch(&server).await.unwrap();
    sender.send(pb::WatchMaxProfitRequest { rules: None, include: TRADES, ticks: zigzag(0..300_000) }).await.unwrap();
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    drain(paused.into_inner()).await.1.unwrap();
    let reading = tokio::spawn(drain(watched));
    server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes < 6e6);
    drop(sender);
    reading.await.unwrap().1.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn followers_wait_their_turn_for_a_large_append() {
    let server = Server::start("--memory-budget 24MiB");
    create(&server, "a", None).await.unwrap();
    let (mut client, mut followers) = (server.series(), JoinSet::new());
    for _ in 0..60 {
        let request = pb::SolveSeriesRequest { include: TRADES, follow: true, end_index: Some(32_768), ..whole("a") };
        let mut responses = client.solve_series(request).await.unwrap().into_inner();
        responses.message().await.unwrap();
        followers.spawn(drain(responses));
    }
    append(&server, "a", 0, zigzag(0..32_768)).await.unwrap();
    while let Some(follower) = followers.join_next().await {
        let (responses, ending) = follower.unwrap();
        ending.unwrap();
        assert_eq!(responses.into_iter().map(|piece| piece.solution.unwrap().trades.len()).sum::<usize>(), 16_384);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn ticks_with_very_many_fills_stay_usable() {
    let mut server = Server::start("--memory-budget 16MiB");
    create(&server, "a", None).await.unwrap();
    for index in 0..12 {
        let fill = |quantity: &str| pb::Fill { index, quantity: quantity.into(), ..Default::default() };
        let fills = (0..10_000).flat_map(|_| ["1.5", "-1.5"].map(fill)).collect();
        append(&server, "a", index, Some(pb::Ticks { fills, ..prices([index as i64]).unwrap() })).await.unwrap();
    }
    assert_eq!(solve(&server, whole("a")).await.unwrap().profit, "11");
    rusqlite::Connection::open(server.path("profit.db")).unwrap().execute_batch("DELETE FROM checkpoints").unwrap();
    server.restart();
    assert_eq!(append(&server, "a", 12, prices([20])).await.unwrap(), ("20".into(), 13));
    assert_eq!(read(&server, "a").await.unwrap().fills.len(), 240_000);
    assert_eq!(amend(&server, "a", 11, 0, prices([21])).await.unwrap().0, "21");
}
