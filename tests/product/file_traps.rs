//! Files that a plain reading would solve to a wrong answer without a word.

use crate::{
    files::{PLAIN, assert_alike, assert_layout, solve},
    support::run,
};

/// A header, and a row for each of `count` numbers.
fn table(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    format!("{header}\n{}", String::from_iter((0..count).map(|at| row(at) + "\n")))
}

#[test]
fn interleaved_series_are_refused_until_their_column_is_named() {
    // Each of the two series gains 0.25 at each of its 9 steps.
    let price = |at: usize| [50.0, 80.0][at % 2] + (at / 2) as f64 / 4.0;
    let day = |at: usize| 10 + at / 2;
    for (flags, file) in [
        (
            "--symbol-column ticker --symbol-column board",
            table("date,ticker,board,close", 20, |at| {
                format!("2024-03-{},X,{},{}", day(at), ["shares", "bonds"][at % 2], price(at))
            }),
        ),
        (
            "--symbol-column conId",
            table("time,conId,price", 20, |at| format!("17100000{:02},{},{}", at, 7001 + at % 2, price(at))),
        ),
        (
            "--symbol-column area",
            table("period,area,price", 20, |at| {
                format!("11.03.2024 {0}:00 - 11.03.2024 {0}:59,{1},{2}", day(at), ["North", "South"][at % 2], price(at))
            }),
        ),
    ] {
        run("solve", &file).assert_fails_naming(&flags.split(' ').collect::<Vec<_>>());
        let answers = run(&format!("solve --json --date-order dmy {flags}"), &file).json();
        assert_eq!(Vec::from_iter(answers.iter().map(|answer| &answer["profit"])), ["2.25"; 2], "{file}");
    }
}

#[test]
fn trades_that_merely_share_a_time_stay_one_series() {
    let row = |at: usize| {
        format!(
            "2024-03-11 09:30:{:02},{},{},100.0{},{}",
            at / 2,
            ["NYSE", "ARCA"][at % 2],
            ["buy", "sell"][at % 2],
            at % 2,
            100 + at
        )
    };
    let (answer, notes) = solve("", table("time,venue,side,price,size", 20, row));
    assert!(answer["profit"] == "0.1" && !notes.contains("warning"), "{answer} {notes}");
}

#[test]
fn symbols_that_differ_only_in_case_are_one_unless_they_share_times() {
    assert_alike("", "symbol,price\nabc,1\nABC,2\nabc,3\n", &["2"]);
    assert_alike(
        "",
        "date,symbol,price\n2024-03-11,Pa,1\n2024-03-11,PA,20\n2024-03-12,Pa,2\n2024-03-12,PA,23\n",
        &["1", "3"],
    );
}

#[test]
fn a_close_that_does_not_follow_the_market_is_passed_over() {
    for close in ["990", "0", "1.7976931348623157e308", ""] {
        assert_layout("time,last,close\n", &format!("2024-03-D,P,{close}"), PLAIN);
    }
}

#[test]
fn the_prices_of_orders_and_unnamed_quotes_are_refused_with_the_flags_for_quotes() {
    let events = "time,action,price,bid_px_00,ask_px_00\n1710000001,A,90,100,101\n1710000002,C,120,100,101\n";
    run("solve", events).assert_fails_naming(&["--bid-column \"bid_px_00\"", "--ask-column \"ask_px_00\""]);
    let output = run("solve", "2024-03-11 09:30,1.1001,1.1003\n2024-03-11 09:31,1.1004,1.1005\n");
    output.assert_fails_naming(&["--bid-column 2 --ask-column 3"]);
    assert!(!output.stderr.contains("--column"), "{}", output.stderr);
}

#[test]
fn an_empty_side_of_a_quote_is_unchanged() {
    let rows =
        ["1710000001,9,", "1710000002,,11", "1710000003,,10", "1710000004,14,15", "1710000005,,20", "1710000006,19,"];
    let file = |rows: Vec<&str>| format!("time,bid,ask\n{}\n", rows.join("\n"));
    for rows in [rows.into(), rows.into_iter().rev().collect()] {
        let (answer, _) = solve("", file(rows));
        assert_eq!((answer["profit"].as_str(), answer["tick_count"].as_u64()), (Some("9"), Some(5)));
    }
    assert!(run("watch", file(rows.into())).stdout.contains("Best profit 9 from 1 trade over 5 ticks"));
}

#[test]
fn thirty_seconds_are_not_read_as_thousands() {
    let file = "price\n110'165\n110'310\n111'005\n";
    for command in ["solve", "watch"] {
        run(command, file).assert_fails_naming(&["line 2", "32nds"]);
    }
    assert_eq!(solve("--decimal point", file).0["profit"], "840");
    assert_eq!(solve("", "price\n110'165\n110'650\n").0["profit"], "485");
}

#[test]
fn a_row_that_is_commented_out_is_no_tick() {
    assert_layout("date,close\n", "2024-03-D,P\n# 2024-03-D,5000\n# source: a vendor, 2024", PLAIN);
}

#[test]
fn a_title_in_brackets_is_not_json() {
    assert_layout("[NVDA]\ndate,close\n", "2024-03-D,P", PLAIN);
}

#[test]
fn a_bad_last_price_in_json_is_no_footer() {
    run("solve", r#"[{"close":1},{"close":5},{"close":"not traded"}]"#).assert_fails_naming(&["not traded"]);
}

#[test]
fn names_mean_what_they_say() {
    let answers = run("solve --json", "ts_code,close\nAA,1\nBB,20\nAA,2\nBB,21\n").json();
    assert_eq!(Vec::from_iter(answers.iter().map(|answer| &answer["profit"])), ["1"; 2]);
    assert_eq!(solve("--column none", "none,close\n1,5\n3,4\n").0["profit"], "2");
    run("solve --column a --time-column a", "a,b\n1,5\n3,4\n").assert_fails_naming(&["--time-column"]);
}

#[test]
fn rows_that_share_a_time_are_judged_alike_in_either_order() {
    let row = |at: usize| format!("2024-03-{},{}", 10 + at / 2, [50, 80][at / 2 % 2]);
    for file in [table("date,close", 20, row), table("date,close", 20, |at| row(19 - at))] {
        assert!(!solve("", &file).1.contains("warning"), "{file}");
    }
}

#[test]
fn a_stray_byte_is_not_blamed_for_another_fault() {
    let output = run("solve", b"date,close,note\n2024-03-11,1,\xe9\n2024-03-13,2,\n2024-03-12,3,\n2024-03-14,3,\n");
    assert!(output.stderr.contains("--sort") && !output.stderr.contains("--encoding"), "{output:?}");
}
