//! `--vary`: each row is what a run of its own would give.

use std::fs;

use serde_json::Value;

use crate::support::{Server, run, run_in, walk};

fn prices() -> String {
    let row = |(at, price): (i64, i64)| format!("{},{}.{:02}\n", 1_700_000_000 + 600 * at, price / 100, price % 100);
    "time,price\n".to_owned() + &String::from_iter((0..).zip(walk(1, 700)).map(row))
}

/// Its figures, without what only a curve has.
fn totals(mut row: Value) -> Value {
    row.as_object_mut().unwrap().retain(|name, _| name != "rules" && name != "share_of_first");
    row
}

#[test]
fn each_row_is_what_a_run_of_its_own_gives() {
    let server = Server::start("");
    let on_server = format!("--server {}", server.address);
    run(&format!("series append a - --json {on_server}"), prices()).json();
    for varied in [
        &[("fee", "0,0.05,0.000000000001"), ("min-hold", "5,30m,1")][..],
        &[("fee-rate", "0.000001,0"), ("max-trades", "3,50"), ("reentry-delay", "2")],
        &[("session", "1d,4h"), ("multiplier", "1,50")],
        &[("max-order", "1,2"), ("max-position", "2,5")],
        &[("scale", "1,2,0")],
    ] {
        let mut each = vec![String::new()];
        for (rule, values) in varied {
            each = each
                .iter()
                .flat_map(|flags| values.split(',').map(move |value| format!("{flags} --{rule} {value}")))
                .collect();
        }
        let vary = String::from_iter(varied.iter().map(|(rule, values)| format!(" --vary {rule}={values}")));
        let expected = Vec::from_iter(
            each.iter().map(|flags| run(&format!("solve --json --totals-only {flags}"), prices()).json().remove(0)),
        );
        let commands = ["solve".to_owned(), format!("solve {on_server}"), format!("series solve a {on_server}")];
        // A stored series keeps its scale.
        for command in &commands[..if varied[0].0 == "scale" { 2 } else { 3 }] {
            let rows = run(&format!("{command} --json {vary}"), prices()).json();
            assert!(rows[0]["share_of_first"] == 1.0 && rows[0]["rules"] != rows[1]["rules"]);
            assert_eq!(Vec::from_iter(rows.into_iter().map(totals)), expected, "{command} {vary}");
        }
    }
}

#[test]
fn each_symbol_has_its_own_first_row_and_its_own_line() {
    let folder = tempfile::tempdir().unwrap();
    let table = "time,symbol,price\n1700000001,<A>,10\n1700000001,B,50\n1700000002,<A>,14\n1700000002,B,52\n";
    let lines = run_in(&folder, "solve --vary fee=0,1 --chart curve.svg", table).stdout;
    let rows = Vec::from_iter(lines.lines().skip(1).map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    assert_eq!(rows, ["<A> 0 4 1 100.0", "<A> 1 3 1 75.0", "B 0 2 1 100.0", "B 1 1 1 50.0"]);
    let chart = fs::read_to_string(folder.path().join("curve.svg")).unwrap();
    assert!(chart.contains(">&lt;A&gt;<") && chart.matches("<circle").count() == 8, "{chart}");
}

#[test]
fn what_cannot_be_varied_is_refused_before_any_work() {
    let many = Vec::from_iter((0..101).map(|number| number.to_string())).join(",");
    for (flags, words) in [
        (format!("--vary fee={many} --vary max-trades={many}"), "10000 combinations"),
        (format!("--vary fee=1 --vary max-trades={many} --chart a.svg"), "8 lines"),
        ("--vary fee=1,-1".into(), "negative"),
        ("--vary fee=1 --vary fee=2".into(), "twice"),
        ("--vary min-hold=1,5m".into(), "time"),
        ("--vary direction=long".into(), "no rule with a number"),
        ("--vary fee=1,".into(), "no value for fee"),
        ("--vary fee=1 --trades a.csv".into(), "cannot be used with"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let output = run_in(&folder, &format!("solve --prices 1,2 {flags}"), "");
        assert!(output.code != 0 && output.stdout.is_empty() && output.stderr.contains(words), "{flags}: {output:?}");
    }
}
