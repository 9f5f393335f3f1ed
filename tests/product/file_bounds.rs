//! Files of many blocks, and files past the stated limits.

use crate::{
    files::solve,
    support::{best_with_fee, run, walk},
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
fn rows_past_the_limits_are_refused() {
    run("solve", format!("a,price\n1,2\n{}", ",".repeat(9 << 20))).assert_fails_naming(&["line 3", "8 MiB"]);
    run("solve", format!("a,price\n1,2\n{}\n3,4\n", "1,".repeat(100_001)))
        .assert_fails_naming(&["line 3", "100000 columns"]);
}
