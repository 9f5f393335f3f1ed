//! Files of many blocks, and files past the stated limits.

use std::process::Command;

use crate::{
    files::solve,
    support::{Output, best_with_fee, run, walk},
};

#[test]
fn a_file_of_many_blocks_reads_as_a_short_one_does() {
    let prices = walk(7, 120_000);
    let rows = |row: fn(usize, &i64) -> String, joint: &str| {
        Vec::from_iter(prices.iter().enumerate().map(|(at, price)| row(at, price))).join(joint)
    };
    let plain: fn(usize, &i64) -> String = |_, price| format!("{price}.00");
    let record: fn(usize, &i64) -> String = |at, price| format!(r#"{{"price":{price},"key{at}":"],{{"}}"#);
    for file in [
        rows(plain, ","),
        format!("[{}]", rows(plain, ",")),
        format!("[{}]", rows(record, ",\n")),
        rows(record, "\n"),
        format!("note,price\n{}", rows(|_, price| format!("\"a,\n\"\"b\",{price}"), "\r\n")),
    ] {
        let answer = &run("solve --json --totals-only --fee 3", &file).json()[0];
        assert_eq!(answer["profit"], best_with_fee(&prices, 3).to_string(), "{}", &file[..60]);
        assert_eq!(answer["tick_count"], prices.len());
    }
}

#[test]
fn the_first_fault_of_a_long_file_is_told_with_its_line() {
    let mut rows = Vec::from_iter((0..150_000).map(|at| format!("{},{}.5", 1_700_000_000 + at, at % 9)));
    assert_eq!(solve("--totals-only", rows.join("\n")).0["tick_count"], 150_000);
    for at in [140_000, 100_000] {
        rows[at] = format!("{},oops", 1_700_000_000 + at);
    }
    run("solve", rows.join("\n")).assert_fails_naming(&["line 100001", "oops"]);
}

#[test]
fn what_is_past_a_limit_is_refused_within_a_gibibyte() {
    let repeated = |count, part: fn(usize) -> String| String::from_iter((0..count).map(part));
    let record = "{\"price\":1}\n";
    for (file, words) in [
        (format!("a,price\n1,2\n{}", ",".repeat(9 << 20)), &["line 3", "8 MiB"][..]),
        (format!("a,price\n1,2\n{}\n3,4\n", "1,".repeat(100_001)), &["line 3", "field|100000 columns"]),
        (format!("{}price\n{}2.5\n", "a,".repeat(100_000), "1.5,".repeat(100_000)), &["line 1", "100000 columns"]),
        // Without a header, such a line is a list of prices to `solve`, and a row to `watch`.
        (format!("{}2.5\n", "1.5,".repeat(100_000)).repeat(2), &["follows a list of prices|100000 columns"]),
        (
            format!("{{{}\"price\":1}}\n{record}", repeated(100_000, |at| format!("\"k{at}\":1,"))),
            &["line 1", "100000 different keys"],
        ),
        (format!("{record}{{\"a\":\"{}", "x".repeat(9 << 20)), &["line 2", "8 MiB"]),
        (format!("{record}{}\n", "[".repeat(1 << 20)), &["line 2", "not valid JSON"]),
        (
            format!("{}1{}\n{record}", "{\"a\":".repeat(1 << 17), "}".repeat(1 << 17)).repeat(2) + "{",
            &["line 5", "not valid JSON"],
        ),
    ] {
        for command in ["solve", "watch"] {
            let mut capped = Command::new("sh");
            capped.args(["-c", "ulimit -d 1048576; exec \"$0\" \"$1\"", env!("CARGO_BIN_EXE_profit"), command]);
            let output = Output::of(&mut capped, file.as_bytes());
            let is_named = |words: &&str| words.split('|').any(|word| output.stderr.contains(word));
            assert!(output.code == 1 && words.iter().all(is_named), "{command} {words:?}: {:.300}", output.stderr);
        }
    }
}

#[test]
fn a_column_of_too_many_symbols_is_refused() {
    let rows = String::from_iter((0..=200_000).map(|at| format!("S{at},1\n")));
    run("solve", format!("symbol,price\n{rows}")).assert_fails_naming(&["200000 symbols", "--symbol-column none"]);
}
