//! `ReviewTrading`, `profit review` and `profit compare`.

use std::fs;

use serde_json::json;
use tokio_stream::iter;
use tonic::{Code, Status};

use crate::{
    limits::assert_recovers,
    support::{Server, assert_refused, drain, every_second, fee, pb, prices, run_in, with_files, zigzag},
};

const BARS: &str = "Date,Open,High,Low,Close\n2024-05-13,10,14.5,7,11\n2024-05-14,11,13,9,12\n2024-05-15,12,30,1,20\n";
const TRADES: &str = "Size,EntryTime,EntryPrice,ExitTime,ExitPrice\n1,2024-05-13,10,2024-05-15,12\n";

async fn review(
    server: &Server,
    requests: Vec<pb::ReviewTradingRequest>,
) -> Result<Vec<pb::ReviewTradingResponse>, Status> {
    let (responses, ending) = drain(server.profit().review_trading(iter(requests)).await?.into_inner()).await;
    ending.map(|()| responses)
}

/// Buys on every even tick and sells on every odd one.
fn alternating(indices: std::ops::Range<u64>) -> pb::ReviewTradingRequest {
    let positions = indices.clone().map(|index| 1 - index as i32 % 2).collect();
    pb::ReviewTradingRequest {
        ticks: zigzag(indices).map(|ticks| pb::Ticks { positions, ..ticks }),
        ..Default::default()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_lists_come_in_pieces_and_the_rest_comes_last() {
    let first = pb::ReviewTradingRequest { periods: every_second(), ..alternating(0..701) };
    let responses = review(&Server::start(""), vec![first, alternating(701..2000)]).await.unwrap();
    let pieces = Vec::from_iter(responses.iter().map(|response| response.review.clone().unwrap()));
    let entries = pieces.iter().flat_map(|piece| &piece.round_trips).map(|trip| trip.entry_index);
    assert!(entries.eq((0..2000).step_by(2)));
    assert_eq!(pieces.iter().map(|piece| piece.periods.len()).sum::<usize>(), 2000);
    assert_eq!(responses.iter().position(|response| response.done), Some(responses.len() - 1));
    let last = &pieces[pieces.len() - 1];
    assert_eq!((&*last.achieved_profit, last.capture_ratio, last.luck.unwrap().p_value), ("1000", Some(1.0), 0.0001));
    assert_eq!(last.rules.as_ref().unwrap().max_position, "1");
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_input_and_limits_name_their_cause() {
    let server = Server::start("--max-call-memory 2MiB");
    let with = |change: &dyn Fn(&mut pb::ReviewTradingRequest)| {
        let mut request = alternating(2..4);
        change(&mut request);
        vec![alternating(0..2), request]
    };
    let bars = |opens: Vec<f64>, highs| {
        vec![pb::ReviewTradingRequest { opens, highs, lows: vec![1.0, 2.0], ..alternating(0..2) }]
    };
    let asking = |what_ifs| vec![pb::ReviewTradingRequest { what_ifs, ..alternating(0..2) }];
    let time_stop = |ticks| pb::WhatIf { kind: pb::WhatIfKind::TimeStop.into(), ticks, ..Default::default() };
    let log_return = Some(pb::Rules { objective: pb::Objective::LogReturn.into(), ..Default::default() });
    for (requests, words) in [
        (vec![], "fills"),
        (vec![pb::ReviewTradingRequest { ticks: prices([1, 2]), ..Default::default() }], "fills"),
        (vec![pb::ReviewTradingRequest { rules: log_return, ..alternating(0..2) }], "rules.objective"),
        (with(&|request| request.rules = fee("1")), "rules: changed in the message that starts at tick 2"),
        (with(&|request| request.opens = vec![1.0; 2]), "opens[2]"),
        (bars(vec![1.0], vec![3.0; 2]), "opens[1]"),
        (bars(vec![1.0; 2], vec![3.0, 1.5]), "highs[1]: 1.5 is below the low"),
        (bars(vec![1.0; 2], vec![f64::NAN; 2]), "highs[0]"),
        (asking(vec![time_stop(0)]), "time-stop=0"),
        (asking(vec![pb::WhatIf::default()]), "what_ifs"),
    ] {
        assert_refused(review(&server, requests).await, Code::InvalidArgument, &[words]);
    }
    assert_refused(
        review(&server, asking(vec![time_stop(1); 500_000])).await,
        Code::ResourceExhausted,
        &["200 what-ifs"],
    );
    assert_refused(
        review(&server, vec![alternating(0..20_000)]).await,
        Code::ResourceExhausted,
        &["review fewer ticks"],
    );
    assert_recovers(&server).await;
}

#[test]
fn a_file_is_reviewed_alike_in_process_and_on_a_server() {
    let server = Server::start("");
    let lines = server.places().map(|place| {
        let flags =
            format!("--round-trips r.csv --report r.html --what-if take-profit=0.1 --periods 1d --json {place}");
        let (output, folder) =
            with_files(&[("p.csv", BARS), ("f.csv", TRADES)], &format!("review p.csv --fills f.csv {flags}"));
        assert_eq!(
            fs::read_to_string(folder.path().join("r.csv")).unwrap(),
            "side,entry_index,exit_index,entry_time,exit_time,entry_price,exit_price,quantity,profit,most_favorable,\
             most_adverse,is_open\nlong,0,2,2024-05-13,2024-05-15,10,12,1,2,4.5,-3,false\n"
        );
        // Its own earlier outputs are replaced, and the user's files are not.
        assert_eq!(run_in(&folder, &format!("review p.csv --fills f.csv {flags}"), "").stdout, output.stdout);
        fs::write(folder.path().join("r.html"), "<!DOCTYPE html>mine").unwrap();
        run_in(&folder, &format!("review p.csv --fills f.csv {flags}"), "")
            .assert_fails_naming(&["r.html", "--overwrite"]);
        output.json()
    });
    assert_eq!(lines[0], lines[1]);
    assert_eq!(lines[0][0]["what_ifs"][0]["change"], "-9");
    assert_eq!(lines[0][0]["periods"][2]["achieved_profit"], "0");
}

#[test]
fn highs_and_lows_are_used_only_where_they_are_the_prices_own() {
    let extremes = |prices: &str, flags: &str| {
        let output =
            with_files(&[("p.csv", prices), ("f.csv", TRADES)], &format!("review p.csv --fills f.csv --json {flags}"))
                .0;
        let trip = &output.json()[0]["round_trips"][0];
        json!([trip["most_favorable"], trip["most_adverse"]])
    };
    assert_eq!(extremes(BARS, "--column Open"), json!(["2", "0"]));
    assert_eq!(extremes(&BARS.replace("14.5,7", ","), ""), json!(["3", "-1"]));
    let ticker = "time,open,high,low,last\n2024-05-13,10,30,7,11\n2024-05-14,10,30,7,12\n2024-05-15,10,30,7,13\n";
    assert_eq!(extremes(ticker, ""), json!(["2", "1"]));
    for faulty in ["10,14.5,0", "10,7,14.5", "1000,1450,700"].map(|bar| BARS.replace("10,14.5,7", bar)) {
        let output = with_files(&[("p.csv", &faulty), ("f.csv", TRADES)], "review p.csv --fills f.csv").0;
        output.assert_fails_naming(&["line 2", "--suspect-rows skip"]);
        assert_eq!(extremes(&faulty, "--suspect-rows skip"), json!(["3", "-1"]));
    }
}

const PANEL: &str = "date,symbol,close\n2024-05-13,A,10\n2024-05-13,B,20\n2024-05-13,C,5\n2024-05-14,A,7\n2024-05-14,B,22\n\
                     2024-05-15,A,12\n2024-05-15,B,18\n";
const BOTH: &str = "date,symbol,quantity\n2024-05-13,A,1\n2024-05-13,B,1\n";

#[test]
fn several_symbols_are_one_portfolio_unless_some_lack_prices() {
    let review =
        |fills: &str| with_files(&[("p.csv", PANEL), ("f.csv", fills)], "review p.csv --fills f.csv --json").0.json();
    let lines = review(BOTH);
    let drawdowns = [&lines[0], &lines[1], &lines[2]["total"]].map(|line| line["max_drawdown"].clone());
    assert_eq!(json!([lines[1]["symbol"], drawdowns]), json!(["B", ["3", "4", "1"]]));
    assert_eq!(review(&format!("{BOTH}2024-05-13,D,1\n")).len(), 2);
}

#[test]
fn a_variant_is_compared_as_it_is_reviewed() {
    let late = "date,symbol,quantity,price\n2024-05-14,A,1,7.125\n";
    let (output, folder) = with_files(
        &[("p.csv", PANEL), ("both.csv", BOTH), ("late.csv", late)],
        "compare p.csv both.csv ./late.csv --json",
    );
    let lines = output.json();
    assert_eq!(
        json!([lines[0]["variant"], lines[0]["achieved_profit"], lines[1]["variant"]]),
        json!(["late.csv", "4.875", "both.csv"])
    );
    let total = &run_in(&folder, "review p.csv --fills both.csv --json", "").json()[2]["total"];
    assert_eq!(
        [&lines[1]["max_drawdown"], &lines[1]["luck"]["error"]],
        [&total["max_drawdown"], &total["luck"]["error"]]
    );
    run_in(&folder, "compare p.csv both.csv gone.csv", "").assert_fails_naming(&["gone.csv"]);
    run_in(&folder, &format!("compare p.csv{}", " x".repeat(20_001)), "").assert_fails_naming(&["20000 variants"]);
    run_in(&folder, "review p.csv", "").assert_fails_naming(&["--fills", "--position-column"]);
}
