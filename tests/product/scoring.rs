//! Fills, sessions, periods and labels, through the server and the command line.

use std::fs;

use serde_json::json;
use tokio_stream::iter;
use tonic::Code;

use crate::{
    calls::{append, create, get, solve, whole},
    stores::{Store, on_both_stores},
    support::{Server, assert_refused, drain, pb, prices, with_files},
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
    assert_eq!(Vec::from_iter(pieces.iter().map(|piece| piece.done)), [vec![false; 19], vec![true]].concat());
    let last = pieces[19].labels.as_ref().unwrap();
    assert_eq!(
        (last.first_index, &last.long_advantages[..2], last.profits.last()),
        (19 * 1024, &[2.0, -2.0][..], Some(&20_000.0))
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
        let answer =
            crate::support::run(&format!("{command} --position-column held --json"), file).json().pop().unwrap();
        assert_eq!(answer["achieved_profit"], "4.3", "{command}");
    }
}

#[test]
fn label_details_say_when_each_row_became_known() {
    let server = Server::start("");
    for place in server.places() {
        let arguments = format!("solve p.csv --labels l.csv --label-details --fee 1 {place}");
        let (_, folder) = with_files(&[("p.csv", PRICES)], &arguments);
        let expected = "time,price,position,long_advantage,profit,known_index,known_time\n\
                        2024-01-30 10:00,10,1,3,0,2,2024-02-01 10:00\n2024-01-31 10:00,14,0,-1,3,3,2024-02-02 10:00\n\
                        2024-02-01 10:00,12,1,7,3,4,\n2024-02-02 10:00,20,0,,10,4,\n";
        assert_eq!(fs::read_to_string(folder.path().join("l.csv")).unwrap(), expected);
    }
}

#[test]
fn fills_long_after_the_last_price_are_warned_of() {
    for (fills, is_late) in [(FILLS.replace("02-01 11", "02-02 16"), false), (FILLS.replace("02-01", "03-01"), true)] {
        let output = with_files(&[("p.csv", PRICES), ("f.csv", &fills)], "solve p.csv --fills f.csv").0;
        assert_eq!((output.code, output.stderr.contains("line 3 is long after")), (0, is_late), "{output:?}");
    }
}

#[test]
fn a_side_is_guessed_only_for_unsigned_quantities() {
    for fills in [
        "time,qty,strategy\n2024-01-31,1,short term\n2024-02-01,-1,short term\n",
        "time,qty,book,type\n2024-01-31,1,Long,Buy\n2024-02-01,1,Long,Sell\n",
    ] {
        let output = with_files(&[("p.csv", PRICES), ("f.csv", fills)], "solve p.csv --fills f.csv --json").0;
        assert_eq!(output.json()[0]["achieved_profit"], "4", "{fills}");
    }
}
