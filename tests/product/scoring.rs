//! Fills, sessions, periods and labels, through the server and the command line.

use std::fs;

use serde_json::json;
use tokio_stream::iter;
use tonic::Code;

use crate::{
    calls::{append, create, get, solve, whole},
    stores::{Store, on_both_stores},
    support::{Server, assert_refused, drain, pb, prices, run, run_in, with_files},
};

on_both_stores!(fills_are_stored_with_their_ticks_and_carried_into_a_range);

const PRICES: &str = "time,price\n2024-01-30 10:00,10\n2024-01-31 10:00,14\n2024-02-01 10:00,12\n2024-02-02 10:00,20\n";
const FILLS: &str = "Time,Side,Qty,Price,Commission\n2024-01-30 10:05,BUY,59,10.005,1\n2024-02-01 11:00,Sell,59,,\n";

fn with_fills(series: &[i64], fills: &[(u64, &str)]) -> Option<pb::Ticks> {
    let fill = |&(index, quantity): &(u64, &str)| pb::Fill { index, quantity: quantity.into(), ..Default::default() };
    Some(pb::Ticks { fills: fills.iter().map(fill).collect(), ..prices(series.to_vec()).unwrap() })
}

async fn fills_are_stored_with_their_ticks_and_carried_into_a_range(store: Store) {
    let mut server = store.serve();
    create(&server, "a", None).await.unwrap();
    append(&server, "a", 0, with_fills(&[1, 3], &[(1, "2")])).await.unwrap();
    append(&server, "a", 2, prices([4, 6])).await.unwrap();
    server.restart();
    append(&server, "a", 1, with_fills(&[3, 4, 6, 9], &[(1, "2.0"), (4, "-2")])).await.unwrap();
    for fills in [&[][..], &[(1, "3")], &[(1, "2"), (1, "0")]] {
        assert_refused(append(&server, "a", 0, with_fills(&[1, 3], fills)).await, Code::AlreadyExists, &["tick 1"]);
    }
    assert_refused(
        append(&server, "a", 5, with_fills(&[1], &[(0, "1")])).await,
        Code::InvalidArgument,
        &["fills", "tick 0"],
    );
    let totals = get(&server, "a").await.unwrap();
    assert_eq!((&*totals.achieved_profit, totals.broken_rules), ("12", vec!["max_position".into()]));
    let range = pb::SolveSeriesRequest { start_index: Some(3), ..whole("a") };
    assert_eq!(solve(&server, range).await.unwrap().achieved_profit, "6");
}

#[tokio::test(flavor = "multi_thread")]
async fn labels_come_in_pieces_and_are_limited_by_the_memory_of_a_call() {
    let server = Server::start("--max-call-memory 2MB");
    let label = async |batches: usize| {
        let batch = pb::LabelTicksRequest { rules: None, ticks: prices([1, 3].repeat(5000)) };
        drain(server.profit().label_ticks(iter(vec![batch; batches])).await.unwrap().into_inner()).await
    };
    let pieces = label(2).await.0;
    assert_eq!(Vec::from_iter(pieces.iter().map(|piece| piece.done)), [vec![false; 26], vec![true]].concat());
    let last = pieces[26].labels.as_ref().unwrap();
    assert_eq!(
        (last.first_index, &last.long_advantages[..2], last.profits.last()),
        (26 * 768, &[2.0, -2.0][..], Some(&20_000.0))
    );
    assert_refused(label(4).await.1, Code::ResourceExhausted, &["labels"]);
}

#[test]
fn fills_are_scored_by_the_month_here_and_on_a_server() {
    let server = Server::start("");
    for place in server.places() {
        let arguments = format!("solve p.csv --fills f.csv --periods 1mo --json --chart c.svg {place}");
        let (output, folder) = with_files(&[("p.csv", PRICES), ("f.csv", FILLS)], &arguments);
        let answer = &output.json()[0];
        let months =
            [0, 1].map(|at| json!([answer["periods"][at]["profit"], answer["periods"][at]["achieved_profit"]]));
        assert_eq!(months, [json!(["236", "234.705"]), json!(["472", "-118"])]);
        assert_eq!((&answer["achieved_profit"], &answer["trades"][0]["quantity"]), (&json!("116.705"), &json!("59")));
        assert!(output.stderr.contains("--max-position 59 --direction long") && !output.stderr.contains("warning"));
        // Two fills, and two in the legend.
        assert_eq!(fs::read_to_string(folder.path().join("c.svg")).unwrap().matches("<path class=\"own").count(), 4);
    }
}

#[test]
fn trading_that_does_not_fit_is_warned_of_or_refused_by_its_line() {
    let solve = |fills: &str, flags: &str| {
        with_files(&[("p.csv", PRICES), ("f.csv", fills)], &format!("solve p.csv --fills f.csv {flags}")).0
    };
    assert!(solve(FILLS, "--max-position 10 --session 1d").stderr.contains("broke --max-position and --session"));
    solve("time,quantity\n2024-01-31,1\n2024-01-30 09:59,1\n", "").assert_fails_naming(&[
        "f.csv",
        "line 3",
        "before the first tick",
    ]);
    solve("time,side,quantity\n2024-01-31,hold,1\n", "").assert_fails_naming(&["line 2", "hold"]);
    solve("time,symbol,quantity\n2024-01-31,A,1\n2024-01-31,B,1\n", "").assert_fails_naming(&["--symbol"]);
    // What was held before the range is opened at its first price, 14, and sold at 12.
    assert_eq!(solve(FILLS, "--from 2024-01-31 --json").json()[0]["achieved_profit"], "-118");
    with_files(&[], "solve --prices 1,2 --session 1d").0.assert_fails_naming(&["times"]);
    with_files(&[("p.csv", PRICES)], "solve p.csv --periods 7h").0.assert_fails_naming(&["--periods", "7h"]);
}

#[test]
fn positions_may_be_any_quantity_and_a_blank_is_no_change() {
    let file = "price,held\n10,\n11,0.30000000000000004\n15,\n12,-2\n10,\n";
    for command in ["solve", "watch"] {
        let answer = run(&format!("{command} --position-column held --json"), file).json().pop().unwrap();
        assert_eq!(answer["achieved_profit"], "4.3", "{command}");
    }
}

#[test]
fn label_details_say_when_each_row_became_known() {
    let server = Server::start("");
    for place in server.places() {
        let arguments = format!("solve p.csv --labels l.csv --label-details --fee 1 {place}");
        let (_, folder) = with_files(&[("p.csv", PRICES)], &arguments);
        let expected = "time,price,position,long_advantage,profit,known_index,known_time,long_entry_advantage\n\
                        2024-01-30 10:00,10,1,3,0,2,2024-02-01 10:00,3\n2024-01-31 10:00,14,0,-1,3,3,2024-02-02 10:00,-2\n\
                        2024-02-01 10:00,12,1,7,3,4,,7\n2024-02-02 10:00,20,0,,10,4,,\n";
        assert_eq!(fs::read_to_string(folder.path().join("l.csv")).unwrap(), expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_ratio_is_given_between_unlike_things() {
    let server = Server::start("");
    let solve = async |rules: pb::Rules, fills: &[(u64, &str)]| {
        let ticks = with_fills(&[10, 14, 10], fills).map(|ticks| pb::Ticks { times: vec![0, 1, 2], ..ticks });
        let periods = Some(pb::Calendar { every: "1d".into(), ..Default::default() });
        let include = Some(pb::Include { periods, ..Default::default() });
        let request = pb::MaxProfitRequest { rules: Some(rules), ticks, include };
        server.profit().max_profit(request).await.unwrap().into_inner().solution.unwrap()
    };
    for (fills, size, direction, ratio) in [
        (&[(0, "100"), (1, "-100")][..], "100", pb::Direction::Long, 1.0),
        (&[(0, "0.5"), (0, "-0.5")], "0.5", pb::Direction::Long, 0.0),
        (&[(0, "1"), (1, "-2")], "1", pb::Direction::Both, 1.0),
    ] {
        let unlike = solve(pb::Rules::default(), fills).await;
        assert_eq!((unlike.capture_ratio, unlike.periods[0].capture_ratio), (None, None));
        assert_eq!(unlike.held, Some(pb::Held { max_position: size.into(), direction: direction.into() }));
        let held = pb::Rules { max_position: size.into(), direction: direction.into(), ..Default::default() };
        assert_eq!(solve(held, fills).await.capture_ratio, Some(ratio));
    }
    let long = pb::Rules { direction: pb::Direction::Long.into(), ..Default::default() };
    assert_eq!(solve(long, &[(1, "-1")]).await.capture_ratio, Some(1.0));
}

#[test]
fn positions_are_compared_with_the_size_and_the_sides_that_they_held() {
    let solve = |flags: &str, rows: &str| {
        let output = run(&format!("solve --position-column held --json {flags}"), format!("price,held\n{rows}"));
        output.json().remove(0)
    };
    for (size, achieved) in [(1, "3"), (2, "6")] {
        let answer = solve("", &format!("10,0\n12,-{size}\n9,0\n"));
        assert_eq!((&answer["achieved_profit"], &answer["capture_ratio"]), (&json!(achieved), &json!(1.0)));
    }
    assert_eq!(solve("--objective log-return", "10,0\n12,-1\n9,0\n")["capture_ratio"], 1.0);
    // A position on a row without a price is taken at the next price.
    assert_eq!(solve("", "10,0\n,1\n12,\n17,0\n")["achieved_profit"], "5");
}

#[test]
fn a_file_of_positions_can_be_appended_again_after_its_sizes_have_grown() {
    let server = Server::start("");
    let append = |flags: &str, rows: &str| {
        let arguments = format!("series append a --position-column held --json --server {} {flags}", server.address);
        run(&arguments, format!("price,held\n{rows}"))
    };
    assert_eq!(append("", "10,0\n11,1\n").json()[0]["achieved_profit"], "0");
    let grown = append("", "10,0\n11,1\n14,2\n15,2\n").json().remove(0);
    assert_eq!((&grown["achieved_profit"], &grown["held"]["max_position"]), (&json!("5"), &json!("2")));
    append("", "10,0\n11,-1\n14,2\n").assert_fails_naming(&["tick 1"]);
    // A file that goes on from there starts from what is held.
    assert_eq!(append("--offset 4", "17,2\n18,0\n").json()[0]["achieved_profit"], "11");
    let (_, folder) = with_files(&[], &format!("series export a p.csv --fills f.csv --server {}", server.address));
    assert_eq!(run_in(&folder, "solve p.csv --fills f.csv --json", "").json()[0]["achieved_profit"], "11");
}

#[test]
fn a_stored_series_keeps_its_multiplier() {
    let mut server = Server::start("");
    let append = |server: &Server, flags: &str, prices: &str| {
        run(&format!("series append a --json --server {} {flags}", server.address), prices).json().remove(0)
    };
    assert_eq!(append(&server, "--multiplier 50 --fee 60", "10\n11\n10\n14\n")["profit"], "140");
    server.restart();
    let later = append(&server, "--offset 4", "15\n");
    assert_eq!((&later["profit"], &later["rules"]["multiplier"]), (&json!("190"), &json!("50")));
}
