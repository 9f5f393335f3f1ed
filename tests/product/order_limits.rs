//! Order limits and minimum holds, through the server and the command line.

use std::fs;

use serde_json::json;
use tokio_stream::iter;
use tonic::Code;

use crate::{
    calls::{append, create},
    support::{Server, TRADES, assert_refused, drain, pb, prices, run, with_files},
};

const QUOTES: &str = "time,bid,ask,bid_size,ask_size\n2024-01-02 10:00,9,10,5,3\n2024-01-02 10:01,10,11,5,\n\
                      2024-01-02 10:02,15,16,4,9\n2024-01-02 10:03,13,14,9,9\n";

#[test]
fn a_plan_within_the_sizes_reaches_every_output_and_can_be_fed_back() {
    let server = Server::start("");
    for place in server.places() {
        let rules = format!("--max-position 5 --limit-to-sizes --json {place}");
        let (output, folder) =
            with_files(&[("q.csv", QUOTES)], &format!("solve q.csv --trades t --labels l --chart c {rules}"));
        let (answer, read) = (&output.json()[0], |name| fs::read_to_string(folder.path().join(name)).unwrap());
        assert_eq!(
            json!([answer["profit"], answer["volume"], answer["fills"][2]["quantity"]]),
            json!(["21", "5", "-4"])
        );
        assert_eq!(
            Vec::from_iter(read("l").lines().filter_map(|line| line.rsplit(',').next())),
            ["position", "3", "5", "1", "0"]
        );
        assert!(read("c").contains("best buy"));
        let scored = with_files(&[("q.csv", QUOTES), ("t", &read("t"))], &format!("solve q.csv --fills t {rules}")).0;
        assert_eq!(scored.json()[0]["capture_ratio"], 1.0);
    }
    assert_eq!(run("watch --max-position 5 --limit-to-sizes --json", QUOTES).json().pop().unwrap()["profit"], "21");
}

#[test]
fn what_cannot_be_done_is_named() {
    run("solve --limit-to-sizes", QUOTES.replace(",4,9", ",-4,9")).assert_fails_naming(&["line 4", "not a size"]);
    run("solve --limit-to-sizes", "bid,ask\n1,2\n").assert_fails_naming(&["--bid-size-column"]);
    run("solve --max-order 1 --min-hold 5m", QUOTES).assert_fails_naming(&["--min-hold", "--max-order"]);
    run("solve --max-order 1 --frontier", QUOTES).assert_fails_naming(&["--frontier", "--max-order"]);
    assert_eq!(run("solve --min-hold 3m --min-hold 2 --json", QUOTES).json()[0]["profit"], "3");
    let crossed = run("solve --max-order 1 --direction both --totals-only", "bid,ask\n5,9\n7,6\n5,9\n");
    assert!(crossed.stdout.contains("Best profit 1 ") && crossed.stderr.contains("buys back at once"), "{crossed:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn sizes_are_among_a_stored_tick_s_values() {
    let mut server = Server::start("");
    let sized = |series: [i64; 2], sizes: [f64; 2]| {
        Some(pb::Ticks { bid_sizes: sizes.into(), ask_sizes: sizes.into(), ..prices(series).unwrap() })
    };
    create(&server, "a", Some(pb::Rules { max_position: "9".into(), limit_to_sizes: true, ..Default::default() }))
        .await
        .unwrap();
    append(&server, "a", 0, sized([1, 2], [0.5, 2.0])).await.unwrap();
    server.restart();
    assert_refused(append(&server, "a", 1, sized([2, 5], [3.0, 9.0])).await, Code::AlreadyExists, &["tick 1"]);
    assert_refused(
        append(&server, "a", 1, sized([2, 5], [2.0, f64::NAN])).await,
        Code::InvalidArgument,
        &["bid_sizes[2]"],
    );
    assert_eq!(append(&server, "a", 1, sized([2, 5], [2.0, 1e300])).await.unwrap().0, "8");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tick_s_fills_share_a_response_and_lots_count_towards_the_memory_of_a_call() {
    let server = Server::start("--max-call-memory 1MB");
    let watch = async |max_position: &str, ticks| {
        let rules = Some(pb::Rules { max_position: max_position.into(), max_order: "1".into(), ..Default::default() });
        let requests = iter([pb::WatchMaxProfitRequest { rules, include: TRADES, ticks }]);
        drain(server.profit().watch_max_profit(requests).await.unwrap().into_inner()).await
    };
    // After the first tick, each sells and buys again.
    let crossed = pb::Ticks { bids: vec![2.0; 1000], asks: vec![1.0; 1000], ..Default::default() };
    let pieces =
        Vec::from_iter(watch("1", Some(crossed)).await.0.into_iter().map(|response| response.solution.unwrap().fills));
    let filled = Vec::from_iter(pieces.iter().filter(|fills| !fills.is_empty()));
    assert!(filled.len() > 7 && filled.windows(2).all(|pair| pair[0].last().unwrap().index < pair[1][0].index));
    assert_refused(watch("1000000", prices((0..100_000).rev())).await.1, Code::ResourceExhausted, &["max_position"]);
}
