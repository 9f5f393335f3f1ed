//! `profit solve`, `profit watch` and `profit series`.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use serde_json::{Value, json};

use crate::support::{Server, best_with_fee, lines, profit, run, signal, walk};

#[test]
fn solve_prints_a_table_or_json() {
    let table = "Best profit 8.5 from 2 trades over 6 ticks\n\n\
                 side  entry   price  exit    price  profit\n\
                 long  tick 0      1  tick 3    8       5\n\
                 long  tick 4      4  tick 5    9.5     3.5\n";
    assert_eq!(run("solve --prices 1,3,2,8,4,9.5 --fee 2", "").stdout, table);
    let trade = json!({"side": "SIDE_SHORT", "entry_index": 0, "exit_index": 1, "entry_price": "-1", "exit_price": "-3", "profit": "2", "settled_index": 2});
    let expected = json!({"profit": "2", "trade_count": 1, "tick_count": 3, "rounded_count": 0, "frontier": ["2"], "trades": [trade]});
    assert_eq!(run("solve --prices -1,-3,0 --direction short --frontier --json", "").json(), [expected]);
    assert!(run("solve --prices 100,150,1,2 --objective log-return", "").stdout.contains("growth 3x"));
    assert!(
        run("solve --position-column 2 --fee 2", "price,held\n1,0\n3,0\n2,1\n8,0\n4,0\n9,0")
            .stdout
            .contains("achieved 4, 50.0% of perfect")
    );
    assert!(run("solve", "time,bid,ask\n1700000000,2,1\n1700000001,2,1\n").stderr.contains("swapped"));
    assert!(run("solve", "1700000000,1\n1700000001,2\n").stdout.contains("2023-11-14 22:13:21"));
    assert_eq!(run("solve --json", "").json()[0]["profit"], "0");
}

#[test]
fn bad_input_exits_1_and_bad_usage_exits_2() {
    run("solve --prices 1,two", "").assert_fails_naming(&["price 2", "two"]);
    run("solve --prices 1,2 --fee-rate 1.5", "").assert_fails_naming(&["--fee-rate", "[0, 1)"]);
    run("solve no-such-file.csv", "").assert_fails_naming(&["no-such-file.csv"]);
    for usage in [
        "solve --max-trades -1",
        "solve a --prices 1",
        "solve --bid-column 1",
        "solve --direction up",
        "serve --memory-budget lots",
        "",
    ] {
        assert_eq!(run(usage, "").code, 2, "{usage}");
    }
    assert!(run("completions bash", "").stdout.contains("--max-trades"));
}

#[test]
fn a_server_gives_the_same_output_also_past_4_mib() {
    let (server, series) = (Server::start(""), walk(1, 600_000));
    for (rules, length) in [
        ("", 600_000),
        ("--max-trades 3000 --frontier --fee-rate 0.000001", 40_000),
        ("--direction both --reentry-delay 2", 5000),
    ] {
        let here = run(&format!("solve --json {rules}"), lines(&series[..length]));
        assert!(
            run(&format!("solve --json {rules} --server {}", server.url()), lines(&series[..length])).stdout
                == here.stdout,
            "{rules}"
        );
        assert!(
            here.code == 0
                && (!rules.is_empty()
                    || here.stdout.starts_with(&format!("{{\"profit\":\"{}\"", best_with_fee(&series, 0))))
        );
    }
}

#[test]
fn watch_reports_while_its_input_is_open_and_ends_quietly_on_ctrl_c() {
    let server = Server::start("");
    for place in [vec![], vec!["--server", &server.address]] {
        let mut command = profit();
        command
            .args(["watch", "--fee", "2", "--json"])
            .args(place)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let (mut stdin, stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let mut events = stdout.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        stdin.write_all(b"time,price\n").unwrap();
        for (at, (price, profit)) in [(1, "0"), (8, "5"), (4, "5"), (9, "8")].into_iter().enumerate() {
            writeln!(stdin, "2024-01-10 09:0{at},{price}").unwrap();
            if at == 2 {
                assert_eq!(events.next().unwrap()["settled_index"], 2);
            }
            let event = events.next().unwrap();
            assert_eq!((&event["event"], &event["profit"]), (&json!("profit"), &json!(profit)));
        }
        signal(child.id(), "INT");
        assert_eq!(events.map(|event| event["event"].clone()).collect::<Vec<_>>(), ["trade", "done"]);
        assert_eq!(child.wait().unwrap().code(), Some(0));
    }
}

#[test]
fn a_closed_pipe_ends_watch_and_solve_quietly() {
    for command in ["watch", "solve"] {
        let mut child = profit()
            .args([command, "--json"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        let _ = child.stdin.take().unwrap().write_all(lines(&walk(1, 5000)).as_bytes());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{command}");
    }
}

#[test]
fn watch_follows_each_symbol_and_refuses_a_feed_that_runs_backwards() {
    let done = run("watch", "symbol,price\nA,1\nB,5\nA,3\nB,9\n").stdout;
    assert!(done.contains("A: Best profit 2 from") && done.contains("B: Best profit 4 from"), "{done}");
    let backwards = run("watch", "time,price\n2024-01-10 09:01,1\n2024-01-10 09:00,2\n");
    backwards.assert_fails_naming(&["line 3", "oldest first"]);
}

#[test]
fn series_append_resumes_and_checks_what_it_skips() {
    let server = Server::start("");
    let series = |arguments: &str, stdin: &str| run(&format!("series {arguments} --server {}", server.address), stdin);
    let file = "date,close\n2024-01-10,1\n2024-01-11,3\n2024-01-12,2\n2024-01-13,8\n";
    assert_eq!(series("append a --fee 2 --json", &file[..37]).json()[0]["tick_count"], 2);
    let resumed = series("append a --json", file);
    assert!(
        resumed.json()[0]["profit"] == "5" && resumed.stderr.contains("2 ticks appended, 2 already stored"),
        "{resumed:?}"
    );
    let next_day = "date,close\n2024-01-14,4\n2024-01-15,9\n";
    series("append a", next_day).assert_fails_naming(&["tick 0", "--offset"]);
    series("append a --fee 3", file).assert_fails_naming(&["other rules"]);
    assert_eq!(series("append a --offset 4 --json", next_day).json()[0]["profit"], "8");
    series("append b", "date,close\n01/02/2024,1\n01/03/2024,2\n").assert_fails_naming(&["--date-order"]);
    assert_eq!(series("show a --json", "").json()[0]["rules"]["fee"], "2");
    assert_eq!(
        series("list", "").stdout,
        "name  ticks  trades  best profit  rules\na         6       2            8  long only, fee 2\n"
    );
    assert_eq!(series("delete a", "").code, 0);
    series("show a", "").assert_fails_naming(&["NOT_FOUND"]);
}

#[tokio::test]
async fn a_series_without_a_scale_refuses_prices_that_doubles_would_change() {
    let server = Server::start("");
    crate::calls::create(&server, "a", None).await.unwrap();
    let append =
        |name: &str, stdin: &str| run(&format!("series append {name} --json --server {}", server.address), stdin);
    let fine = "100000000.000000001\n100000000.000000003\n";
    append("a", &("1\n".repeat(200_000) + fine)).assert_fails_naming(&["without a scale", "100000000.000000001"]);
    let stored = &append("a", "0.1000000001\n0.3\n");
    assert_eq!((&stored.json()[0]["profit"], &stored.json()[0]["tick_count"]), (&json!("0.2"), &json!(2)));
    assert!(stored.stderr.contains("1 price rounded"), "{stored:?}");
    assert_eq!(append("b", fine).json()[0]["profit"], "0.000000002");
}

#[test]
fn errors_name_flags_wherever_they_mention_a_rule() {
    run("solve --prices 1,2 --fee 1 --objective log-return", "").assert_fails_naming(&["--fee: ", "use --fee-rate"]);
    run("solve --direction both --reentry-delay 1 --frontier", "1\n2\n".repeat(12_000))
        .assert_fails_naming(&["a lower --max-trades or leave out --frontier"]);
}
