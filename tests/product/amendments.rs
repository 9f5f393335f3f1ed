//! Corrections in place, and what a consumer needs in order to take back what they void.

use tonic::Code;
use tonic_types::StatusExt;

use crate::{
    calls::{amend, append, create, delete, get, read, solve, trim, whole},
    stores::{Store, on_both_stores},
    support::{Server, TRADES, assert_refused, best_with_fee, drain, fee, pb, prices, walk},
};

on_both_stores!(amendments_succeed_at_once_beside_a_feed_and_leave_checkpoints);

async fn amendments_succeed_at_once_beside_a_feed_and_leave_checkpoints(store: Store) {
    const STORED: usize = 600_000;
    let (feeder, corrector) = (store.serve(), store.serve());
    let mut series = walk(5, STORED + 200);
    create(&feeder, "a", fee("7")).await.unwrap();
    append(&feeder, "a", 0, prices(series[..STORED].to_vec())).await.unwrap();
    let feed = async {
        for (offset, &price) in (0..).zip(&series).skip(STORED) {
            append(&feeder, "a", offset, prices([price])).await.unwrap();
        }
    };
    let places = [STORED - 3, 0, 32_767, 300_000, STORED - 3];
    let correct = async {
        for (revision, offset) in (0..).zip(places) {
            let (_, now) = amend(&corrector, "a", offset as u64, revision, prices([5, 6, 4])).await.unwrap();
            assert_eq!(now, revision + 1);
        }
    };
    tokio::join!(feed, correct);
    places.into_iter().for_each(|offset| series[offset..offset + 3].copy_from_slice(&[5, 6, 4]));
    assert!(read(&feeder, "a").await.unwrap() == prices(series.clone()).unwrap());
    assert_eq!(get(&feeder, "a").await.unwrap().profit, best_with_fee(&series, 7).to_string());
    assert!(store.number("SELECT count(*) FROM @checkpoints").await >= 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_amendment_keeps_fills_and_whatever_it_leaves_out() {
    let server = Server::start("");
    let fill = |index, quantity: &str| pb::Fill { index, quantity: quantity.into(), ..Default::default() };
    let mut ticks = pb::Ticks {
        prices: vec![1.0, 90.0, 2.0, 8.0],
        times: vec![10, 20, 30, 4_102_444_800_000_000_000],
        bid_sizes: vec![1.0; 4],
        ask_sizes: vec![2.0; 4],
        fills: vec![fill(0, "1"), fill(1, "-1"), fill(2, "1")],
        ..Default::default()
    };
    create(&server, "a", None).await.unwrap();
    append(&server, "a", 0, Some(ticks.clone())).await.unwrap();
    let timed = |price, time| Some(pb::Ticks { times: vec![time], ..prices([price])? });
    let with_fill = |quantity| Some(pb::Ticks { fills: vec![fill(1, quantity)], ..prices([3])? });
    for (offset, revision, ticks, code, word) in [
        (1, 1, prices([3]), Code::Aborted, "revision 0"),
        (3, 0, prices([3, 3]), Code::FailedPrecondition, "tick 4"),
        (1, 0, timed(3, 9), Code::InvalidArgument, "times[1]"),
        (1, 0, timed(3, 31), Code::InvalidArgument, "times[2]"),
        (1, 0, with_fill("-2"), Code::InvalidArgument, "fills"),
    ] {
        assert_refused(amend(&server, "a", offset, revision, ticks).await, code, &[word]);
    }
    assert_eq!(amend(&server, "a", 1, 0, with_fill("-1")).await.unwrap(), ("8".into(), 1));
    assert_eq!(amend(&server, "a", 3, 1, timed(8, 40)).await.unwrap(), ("8".into(), 2));
    (ticks.prices[1], ticks.times[3]) = (3.0, 40);
    assert_eq!(read(&server, "a").await.unwrap(), ticks);
    let later = pb::SolveSeriesRequest { start_index: Some(3), ..whole("a") };
    assert_eq!(solve(&server, later).await.unwrap().achieved_profit, "0");
    assert_eq!(get(&server, "a").await.unwrap().achieved_profit, "8");
    let next = pb::Ticks { bid_sizes: vec![1.0], ask_sizes: vec![1.0], ..timed(9, 50).unwrap() };
    assert_eq!(append(&server, "a", 4, Some(next)).await.unwrap(), ("9".into(), 5));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cursor_learns_of_a_trim_beside_a_correction_and_of_another_series() {
    let server = Server::start("");
    let series_id = create(&server, "a", None).await.unwrap().id;
    append(&server, "a", 0, prices([1, 9, 2, 8])).await.unwrap();
    amend(&server, "a", 3, 0, prices([7])).await.unwrap();
    trim(&server, "a", 2).await.unwrap();
    assert_refused(amend(&server, "a", 1, 2, prices([7, 7])).await, Code::FailedPrecondition, &["tick 1"]);
    let resume = async || {
        let cursor = pb::SolveSeriesRequest { revision: Some(0), series_id, ..whole("a") };
        let status = solve(&server, cursor).await.unwrap_err();
        let facts = status.get_details_error_info().unwrap().metadata;
        (status.code(), ["revision", "first_index", "changed_index"].map(|key| facts[key].parse::<u64>().unwrap()))
    };
    assert_eq!(resume().await, (Code::Aborted, [2, 2, 3]));
    delete(&server, "a").await;
    assert_ne!(create(&server, "a", None).await.unwrap().id, series_id);
    assert_eq!(resume().await, (Code::Aborted, [0, 0, 0]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_fill_is_told_with_the_tick_that_settled_it_however_the_ticks_are_batched() {
    let (server, series) = (Server::start(""), walk(2, 300));
    let rules = Some(pb::Rules { max_position: "3".into(), max_order: "1".into(), ..fee("2").unwrap() });
    let watch = async |length| {
        let batch = |part: &[i64]| pb::WatchMaxProfitRequest {
            rules: rules.clone(),
            include: TRADES,
            ticks: prices(part.to_vec()),
        };
        let batches = tokio_stream::iter(Vec::from_iter(series.chunks(length).map(batch)));
        drain(server.profit().watch_max_profit(batches).await.unwrap().into_inner()).await.0
    };
    let fills = |responses: &[pb::WatchMaxProfitResponse]| {
        Vec::from_iter(responses.iter().flat_map(|response| response.solution.clone().unwrap().fills))
    };
    let expected = fills(&watch(300).await);
    assert!(expected.iter().filter(|fill| fill.settled_index.is_some()).count() > 50);
    assert_eq!(fills(&watch(7).await), expected);
    // Each is in the plan as soon as the input reaches that tick, and is not settled a tick sooner.
    for fill in expected.iter().filter(|fill| fill.settled_index.is_some()).step_by(10) {
        for (end, is_settled) in [(fill.settled_index.unwrap(), false), (fill.settled_index.unwrap() + 1, true)] {
            let request = pb::MaxProfitRequest {
                rules: rules.clone(),
                include: TRADES,
                ticks: prices(series[..end as usize].to_vec()),
            };
            let plan = server.profit().max_profit(request).await.unwrap().into_inner().solution.unwrap().fills;
            assert_eq!(plan.contains(fill), is_settled, "{fill:?}");
        }
    }
}
