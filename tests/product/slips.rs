//! A mistyped command destroys nothing.

use std::fs;

use crate::support::{Server, run_in, with_files};

#[test]
fn an_output_replaces_only_an_empty_file_or_an_earlier_output_of_its_kind() {
    let quotes = "symbol,time,bid,ask\nA,2024-01-02,1,2\nB,2024-01-02,1,2\nA,2024-01-03,5,6\nB,2024-01-03,5,6\n";
    let (_, folder) = with_files(&[("quotes.csv", quotes)], "--version");
    let solve = |arguments: &str| run_in(&folder, &format!("solve {arguments}"), "");
    let out = folder.path().join("out");
    let inputs = ["--prices 1,2", "quotes.csv --max-position 2", "quotes.csv --max-order 1"];
    let outputs = ["--trades out", "--labels out --label-details", "--chart out"];
    for output in outputs {
        for mine in ["tick_index,quantity,price\n0,5,1\n", "date,quantity\n2024-01-02,5\n", "<svg></svg>\n", "\n"] {
            fs::write(&out, mine).unwrap();
            solve(&format!("--prices 1,2 {output}")).assert_fails_naming(&["out", "--overwrite"]);
            assert_eq!(fs::read_to_string(&out).unwrap(), mine);
        }
        assert_eq!(solve(&format!("--prices 1,2 {output} --overwrite")).code, 0);
        fs::write(&out, "").unwrap();
        for input in inputs.iter().chain(&inputs) {
            assert_eq!(solve(&format!("{input} {output}")).code, 0, "{input} {output}");
        }
        for other in outputs.iter().filter(|&&other| other != output) {
            solve(&format!("--prices 1,2 {other}")).assert_fails_naming(&["--overwrite"]);
        }
    }
    solve("quotes.csv --trades quotes.csv --overwrite").assert_fails_naming(&["the input"]);
}

#[test]
fn the_series_commands_drop_ticks_and_fills_only_on_request() {
    let server = Server::start("");
    let series = |arguments: &str, stdin: &str| {
        run_in(&server.folder, &format!("series {arguments} --json --server {}", server.address), stdin)
    };
    let rows = |prices: &[u32], first_day: usize| {
        let row = |(day, price)| format!("2024-01-{day:02},{price}\n");
        format!("time,price\n{}", String::from_iter((first_day..).zip(prices).map(row)))
    };
    fs::write(server.path("fills.csv"), "tick_index,quantity\n0,1\n2,-1\n").unwrap();
    fs::write(server.path("mine.csv"), rows(&[1, 30, 2, 8], 1)).unwrap();
    let stored = series("append a mine.csv --fills fills.csv", "").json();

    series("replace a - --offset 1", &rows(&[3], 2)).assert_fails_naming(&["3 ticks", "amend", "--truncate"]);
    series("replace a - --offset 1", &rows(&[3, 2, 8], 2)).assert_fails_naming(&["fills", "--truncate"]);
    for cutoff in ["--before 2042", "--before-index 4"] {
        series(&format!("trim a {cutoff}"), "").assert_fails_naming(&["--all"]);
    }
    for files in ["profit.db", "mine.csv", "new.csv --fills fills.csv"] {
        series(&format!("export a {files}"), "").assert_fails_naming(&["--overwrite"]);
    }
    assert_eq!(series("show a", "").json(), stored);
    for _ in 0..2 {
        assert_eq!(series("export a new.csv --fills new-fills.csv", "").code, 0);
    }

    let totals = |arguments: &str, stdin: &str| {
        let line = series(arguments, stdin).json().remove(0);
        ["profit", "achieved_profit", "tick_count"].map(|field| line[field].to_string().replace('"', ""))
    };
    assert_eq!(totals("amend a - --offset 1", "3\n"), ["8", "1", "4"]);
    assert_eq!(totals("replace a - --offset 3", &rows(&[9], 4)), ["9", "1", "4"]);
    assert_eq!(totals("replace a - --offset 2 --truncate", &rows(&[5], 3)), ["4", "4", "3"]);
    assert_eq!(series("trim a --before 2024-01-03", "").json()[0]["first_index"], 2);
    for flag in ["--all", ""] {
        assert_eq!(series(&format!("trim a --before 2042 {flag}"), "").json()[0]["first_index"], 3);
    }
}
