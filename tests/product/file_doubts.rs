//! A doubt that can change a number is refused with the flag that settles it, and clean data needs no flag.

use std::fs;

use crate::{
    files::{assert_alike, assert_doubted, solve},
    support::{Server, run, with_files},
};

fn list(prices: &str) -> String {
    format!("price\n{}\n", prices.replace(' ', "\n"))
}

#[test]
fn a_placeholder_or_a_wrong_unit_is_refused_until_it_is_kept_or_skipped() {
    for (bad, as_it_stands) in
        [("0", "112"), ("-1", "113"), ("-999", "1111"), ("9999.99", "9903.99"), ("10400", "10304"), ("1.04", "110.96")]
    {
        let file = list(&format!("100 101 102 103 104 {bad} 104 105 106 107 108"));
        assert_doubted("", &file, &["line 7", bad, "--suspect-rows skip", "--suspect-rows keep"]);
        assert_alike("--suspect-rows skip", &file, &["8"]);
        assert_alike("--suspect-rows keep", &file, &[as_it_stands]);
    }
    run("solve", list("52 53 5250 51 54 0.53 55 54")).assert_fails_naming(&["line 4", "2 rows in all"]);
    run("solve --prices 100,101,0,102,103", "").assert_fails_naming(&["--suspect-rows"]);
    assert!(run("solve --prices 100,101,0,102,103 --suspect-rows skip", "").stdout.contains("Best profit 3 "));
}

#[test]
fn a_suspect_row_that_changes_nothing_is_only_noted_unless_it_would_be_labelled_or_stored() {
    let file = "bid,ask\n100,101\n101,102\n102,10300\n104,105\n";
    let (answer, notes) = solve("", file);
    assert!(answer["profit"] == "3" && notes.contains("since it changes nothing"), "{answer} {notes}");
    with_files(&[("a.csv", file)], "solve a.csv --labels b.csv").0.assert_fails_naming(&["--suspect-rows"]);
    let server = Server::start("");
    run(&format!("series append a --server {}", server.url()), file).assert_fails_naming(&["--suspect-rows"]);
}

#[test]
fn a_split_is_told_from_the_two_closes_alone() {
    let file = "Date,Close,Adj Close\n2024-03-11,10,100\n2024-03-12,11,110\n2024-03-13,110,110\n2024-03-14,110,110\n";
    assert_doubted("", file, &["line 4", "--column \"Adj Close\""]);
    assert_alike("--column adj_close", file, &["10"]);
    assert_alike("--suspect-rows keep", file, &["100"]);
    let wild_day = "Date,Open,Close,Adj Close\n2024-03-11,10,10,9\n2024-03-12,14,10,9\n2024-03-13,10,10,9\n";
    assert_alike("--column Open", wild_day, &["4"]);
}

#[test]
fn prices_that_really_reach_zero_or_swing_widely_need_no_flag() {
    for (prices, best) in [
        ("41 38 22 9 0 0 3 19 44 61", "61"),
        ("35 30 31 12 0 -1 -14.5 -2 18 40", "55.5"),
        ("30 42 31 2900 4100 380 35 31", "4081"),
        ("0.5 1 3 9 20 55 140", "139.5"),
        ("100 101 102 35 36 37", "4"),
        ("1.2 1.25 1.22 1.21 0 0 0", "0.05"),
        ("3 2 6 5 0 3", "7"),
    ] {
        assert_alike("", &list(prices), &[best]);
    }
}

#[test]
fn a_roll_to_another_contract_is_no_profit() {
    let rows = ["100,H5", "101,H5", "100.5,H5", "101.5,H5", "120,M5", "121,M5", "120.5,M5", "121,M5"];
    let file = String::from_iter(rows.iter().zip(10..).map(|(row, day)| format!("2025-03-{day},{row}\n")));
    let file = format!("date,close,contract\n{file}");
    assert_doubted("", &file, &["line 6", "--symbol-column \"contract\""]);
    assert_alike("--symbol-column contract", &file, &["2", "1.5"]);
    assert_alike("", &file.replace(",12", ",10"), &["3.5"]);
}

#[test]
fn two_series_that_take_turns_are_refused_however_late_the_second_begins() {
    let row = |at: usize| {
        let time = 1_700_000_000 + at;
        format!("{time},{}\n", 50 + at % 2)
            + &if at >= 5000 { format!("{time},{}\n", 80 + at % 2) } else { String::new() }
    };
    let file = format!("time,price\n{}", String::from_iter((0..5100).map(row)));
    assert_doubted("", &file, &["several series", "--symbol-column none"]);
    assert_eq!(run("solve --symbol-column none", &file).code, 0);
}

#[test]
fn only_a_real_clock_change_may_step_back() {
    let night = |date: &str| format!("time,price\n{date} 02:00,1\n{date} 02:30,2\n{date} 02:00,4\n{date} 02:30,5\n");
    assert_alike("", &night("2024-10-27"), &["4"]);
    assert_alike("--time-zone Europe/Berlin --min-hold 90m", &night("2024-10-27"), &["4"]);
    assert_doubted("", &night("2024-03-12"), &["line 4"]);
    assert_doubted("--file-time-zone America/New_York", &night("2024-10-27"), &["line 4"]);
}

#[test]
fn rows_that_could_mean_two_things_name_their_line() {
    for (file, words) in [
        ("price\n998\n1.002\n1.005\n", &["--decimal"][..]),
        ("time,price\nQ1,1\nQ2,2\n", &["line 2", "--time-column none"]),
        ("time,price\n2024-03-11,1\n,2\n2024-03-13,3\n", &["line 3", "missing"]),
        ("date,close\n2024-03-28,10\n2024-03-29,11\n2024-Q2,21\n2024-04-02,12\n", &["line 4", "longer period"]),
        (
            "date,open,close,volume\n2024-03-11,9,10,500\n2024-03-12,11,600\n2024-03-13,9,12,500\n",
            &["line 3", "3 fields"],
        ),
        ("bid,ask\n21,20\n22,21\n23,22\n", &["--bid-column \"ask\" --ask-column \"bid\""]),
    ] {
        assert_doubted("", file, words);
    }
    assert_alike("--bid-column bid --ask-column ask", "bid,ask\n21,20\n22,21\n23,22\n", &["4"]);
    assert_alike("", "bid,ask\n20,21\n22,21.5\n23,24\n24,25\n", &["3.5"]);
}

#[test]
fn days_and_ranges_follow_the_zone_of_the_data() {
    let file = |zone: &str| {
        let rows = [("08 10", 10), ("08 15", 12), ("09 10", 20), ("09 15", 21)];
        format!(
            "time,price\n{}",
            String::from_iter(rows.map(|(time, price)| format!("2024-01-{time}:00:00{zone},{price}\n")))
        )
    };
    assert_alike("--session 1d", &file(" Australia/Sydney"), &["3"]);
    assert_alike("--session 1d --file-time-zone Australia/Sydney", &file(""), &["3"]);
    assert_alike("--session 1d", &file("+01:00"), &["3"]);
    assert_doubted("--session 1d", &file("+11:00"), &["line 3", "--time-zone"]);
    assert_alike("--session 1d --time-zone UTC", &file("+11:00"), &["8"]);
    assert_doubted("--session 1d", &file(" CST"), &["--file-time-zone"]);
    assert_alike("--session 1d --file-time-zone Asia/Shanghai", &file(" CST"), &["3"]);
    for zone in [" Australia/Sydney", "+11:00"] {
        assert_eq!(solve("--from 2024-01-09", file(zone)).0["profit"], "1");
    }
}

#[test]
fn very_small_prices_get_a_scale_that_fits_or_are_refused() {
    let coin = list("0.0000000012 0.0000000017");
    assert_eq!(solve("", &coin).0["profit"], "0.0000000005");
    run("watch", &coin).assert_fails_naming(&["line 2", "--scale"]);
    assert_alike("--scale 10", &coin, &["0.0000000005"]);
    let server = Server::start("");
    let append = |name: &str, file: &str| run(&format!("series append {name} --json --server {}", server.url()), file);
    for _ in 0..2 {
        assert_eq!(append("new", &coin).json()[0]["profit"], "0.0000000005");
    }
    assert_eq!(append("coarse", "").code, 0);
    append("coarse", &coin).assert_fails_naming(&["line 2", "--scale"]);
}

#[test]
fn a_label_on_a_bar_is_known_when_that_bar_has_ended() {
    for (heading, row, known) in [
        ("date,close", "2024-01-0D,P", "2024-01-03"),
        ("time,open,high,low,close", "2024-01-0D 09:00,9,20,9,P", "2024-01-03 09:00"),
        ("close_time,open,high,low,close", "2024-01-0D 09:00,9,20,9,P", "2024-01-02 09:00"),
        ("time,price", "2024-01-0D 09:00,P", "2024-01-02 09:00"),
    ] {
        let rows = (1..)
            .zip(["10", "14", "11", "15"])
            .map(|(day, price)| row.replace('D', &day.to_string()).replace('P', price));
        let file = format!("{heading}\n{}\n", Vec::from_iter(rows).join("\n"));
        let (_, folder) = with_files(&[("a.csv", &file)], "solve a.csv --labels b.csv --label-details");
        let labels = fs::read_to_string(folder.path().join("b.csv")).unwrap();
        assert!(labels.lines().nth(1).unwrap().ends_with(&format!(",1,{known},4")), "{labels}");
    }
}
