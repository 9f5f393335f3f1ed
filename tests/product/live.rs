//! `WatchMaxProfit`, with readers that are prompt, slow and gone.

use tokio_stream::iter;
use tonic::Code;

use crate::support::{Server, TRADES, assert_refused, assert_serves, drain, fee, open_stream, pb, prices, walk};

fn batch(rules: Option<pb::Rules>, values: impl IntoIterator<Item = i64>) -> pb::WatchMaxProfitRequest {
    pb::WatchMaxProfitRequest { rules, include: TRADES, ticks: prices(values) }
}

/// Each message settles `trades` trades.
fn zigzags(messages: usize, trades: i64) -> impl Iterator<Item = pb::WatchMaxProfitRequest> {
    std::iter::repeat_n(batch(None, (0..2 * trades).map(|at| 1 + at % 2)), messages)
}

#[tokio::test]
async fn each_batch_is_answered_while_the_stream_is_open() {
    let (server, (sender, requests)) = (Server::start(""), open_stream());
    let mut responses = server.profit().watch_max_profit(requests).await.unwrap().into_inner();
    for (values, profit, settled) in [
        (vec![1, 3, 2, 8], "5", None),
        (vec![6], "5", None),
        (vec![], "5", None),
        (vec![4], "5", Some(5)),
        (vec![9], "8", None),
    ] {
        sender.send(batch(fee("2"), values)).await.unwrap();
        let pb::WatchMaxProfitResponse { solution: Some(solution), done: false } =
            responses.message().await.unwrap().unwrap()
        else {
            panic!()
        };
        assert_eq!(
            (&*solution.profit, solution.trades.first().and_then(|trade| trade.settled_index)),
            (profit, settled)
        );
    }
    drop(sender);
    let (rest, ending) = drain(responses).await;
    let [pb::WatchMaxProfitResponse { solution: Some(last), done: true }] = &rest[..] else {
        panic!("{rest:?}, {ending:?}")
    };
    assert_eq!((last.trades.len(), last.trades[0].entry_index, last.trades[0].settled_index), (1, 5, None));
}

#[tokio::test]
async fn the_pieces_join_into_the_unary_answer_under_every_kind_of_rules() {
    let (server, series) = (Server::start(""), walk(2, 12_000));
    for (max_trades, reentry_delay, frontier) in
        [(None, 0, true), (Some(2500), 0, true), (None, 3, false), (Some(70), 1, true)]
    {
        let rules = Some(pb::Rules { max_trades, reentry_delay, ..Default::default() });
        let include = Some(pb::Include { trades: true, frontier, ..Default::default() });
        let request =
            pb::MaxProfitRequest { rules: rules.clone(), include: include.clone(), ticks: prices(series.clone()) };
        let whole = server.profit().max_profit(request).await.unwrap().into_inner().solution.unwrap();
        let batches: Vec<_> = series
            .chunks(7000)
            .map(|chunk| pb::WatchMaxProfitRequest { include: include.clone(), ..batch(rules.clone(), chunk.to_vec()) })
            .collect();
        let (responses, _) = drain(server.profit().watch_max_profit(iter(batches)).await.unwrap().into_inner()).await;
        assert_eq!(responses.iter().position(|response| response.done), Some(responses.len() - 1));
        let joined =
            responses.into_iter().filter_map(|response| response.solution).reduce(|earlier, later| pb::Solution {
                trades: [earlier.trades, later.trades.clone()].concat(),
                frontier: [earlier.frontier, later.frontier.clone()].concat(),
                ..later
            });
        assert_eq!(joined, Some(whole));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_reader_gets_folded_answers_and_every_trade_and_harms_nobody() {
    let server = Server::start("");
    let mut client = pb::profit_service_client::ProfitServiceClient::new(
        crate::support::endpoint(server.url()).initial_stream_window_size(1 << 14).connect_lazy(),
    );
    let ticks = (0..40_000).map(|at| batch(None, [at % 2]));
    let responses = client.watch_max_profit(iter(ticks)).await.unwrap().into_inner();
    server.wait_for_metric("profit_ticks_total", |ticks| ticks == 40_000.0);
    assert_serves(&mut client).await;
    let (responses, ending) = drain(responses).await;
    let entries: Vec<u64> = responses
        .iter()
        .flat_map(|response| &response.solution.as_ref().unwrap().trades)
        .map(|trade| trade.entry_index)
        .collect();
    assert!(entries.into_iter().eq((0..40_000).step_by(2)), "{ending:?}");
    assert!(responses.len() < 40_000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_that_keeps_reading_holds_back_a_faster_sender() {
    let server = Server::start("");
    let (responses, ending) =
        drain(server.profit().watch_max_profit(iter(zigzags(2, 200_000))).await.unwrap().into_inner()).await;
    ending.unwrap();
    assert_eq!(
        responses.iter().map(|response| response.solution.as_ref().unwrap().trades.len()).sum::<usize>(),
        400_000
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_that_never_reads_is_told_so_and_its_memory_is_freed() {
    let server = Server::start("--stall-timeout 200ms");
    for (messages, trades) in [(30, 50_000), (100_000, 15)] {
        let (mut client, (sender, requests)) = (server.profit(), open_stream());
        let responses = client.watch_max_profit(requests).await.unwrap().into_inner();
        for message in zigzags(messages, trades) {
            sender.send(message).await.unwrap();
        }
        server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes < 2e6);
        assert_serves(&mut client).await;
        assert_refused(drain(responses).await.1, Code::ResourceExhausted, &["read responses"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancelled_call_frees_everything() {
    let (server, (sender, requests)) = (Server::start(""), open_stream());
    let mut client = server.profit();
    let mut responses = client.watch_max_profit(requests).await.unwrap().into_inner();
    sender
        .send(batch(Some(pb::Rules { max_trades: Some(50_000), ..Default::default() }), walk(3, 200_000)))
        .await
        .unwrap();
    responses.message().await.unwrap();
    assert!(server.metric("profit_memory_used_bytes") > 4e6);
    drop((responses, sender));
    server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes == 0.0);
    server.wait_for_metric("profit_open_streams", |streams| streams == 0.0);
}

#[tokio::test]
async fn answers_before_a_bad_batch_still_arrive() {
    let server = Server::start("");
    let bad = pb::WatchMaxProfitRequest {
        ticks: Some(pb::Ticks { prices: vec![f64::NAN], ..Default::default() }),
        ..Default::default()
    };
    let (responses, ending) =
        drain(server.profit().watch_max_profit(iter([batch(None, [1, 5, 2]), bad])).await.unwrap().into_inner()).await;
    assert_eq!(responses[0].solution.as_ref().unwrap().trades[0].profit, "4");
    assert_refused(ending, Code::InvalidArgument, &["prices[3]"]);
}
