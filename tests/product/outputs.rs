//! `--trades`, `--labels` and `--chart`.

use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
};

use tempfile::TempDir;

use crate::support::{Output, lines, profit, run_in, walk};

const ALL: &str = "--trades trades.csv --labels labels.csv --chart chart.svg";

fn solve(folder: &TempDir, flags: &str, file: &str) -> Output {
    run_in(folder, &format!("solve {flags}"), file)
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn labels_follow_the_inputs_rows_and_trades_follow_time() {
    let folder = TempDir::new().unwrap();
    let file = "Datum;Kurs\n17.03.2024;2,5\n16.03.2024;n/a\n15.03.2024;9\n14.03.2024;4\n13.03.2024;1\n";
    assert_eq!(solve(&folder, &format!("{ALL} --direction both"), file).code, 0);
    assert_eq!(
        read(&folder, "labels.csv"),
        "time,price,position\n17.03.2024,2.5,0\n16.03.2024,,-1\n15.03.2024,9,-1\n14.03.2024,4,1\n13.03.2024,1,1\n"
    );
    assert_eq!(
        read(&folder, "trades.csv"),
        "side,entry_index,exit_index,entry_time,exit_time,entry_price,exit_price,profit,settled_index\n\
         long,0,2,13.03.2024,15.03.2024,1,9,8,3\nshort,2,3,15.03.2024,17.03.2024,9,2.5,6.5,\n"
    );
    assert_eq!(solve(&folder, "--labels labels.csv --sort", "t,bid,ask\n3,9,10\n1,1,2\n2,4,5\n").code, 0);
    assert_eq!(read(&folder, "labels.csv"), "time,bid,ask,position\n3,9,10,0\n1,1,2,1\n2,4,5,1\n");
    assert_eq!(solve(&folder, "--labels labels.csv", "bid;ask\n1.100;1,200\n2.000,5;3.000\n").code, 0);
    assert_eq!(read(&folder, "labels.csv"), "bid,ask,position\n1100,1.2,1\n2000.5,3000,0\n");
}

#[test]
fn labels_fed_back_as_positions_capture_everything() {
    let (folder, file) = (TempDir::new().unwrap(), lines(&walk(1, 300_000)));
    assert_eq!(solve(&folder, &format!("{ALL} --fee 20 --direction both"), &file).code, 0);
    let scored =
        solve(&folder, "labels.csv --position-column position --fee 20 --direction both --json --totals-only", "")
            .json();
    assert_eq!(scored[0]["capture_ratio"], 1.0);
    assert_eq!(scored[0]["trade_count"], read(&folder, "trades.csv").lines().count() - 1);
    let chart = read(&folder, "chart.svg");
    assert!(chart.len() < 60_000 && chart.contains("The largest 30 trades are marked") && !chart.contains("NaN"));
}

#[test]
fn symbols_stay_text() {
    let folder = TempDir::new().unwrap();
    let output = solve(&folder, ALL, "symbol,price\n=1+1,1\n=1+1,2\n<b>&\u{1b}[0m,5\n");
    assert!(output.code == 0 && !output.stdout.contains('\u{1b}'));
    assert_eq!(read(&folder, "labels.csv"), "symbol,price,position\n'=1+1,1,1\n'=1+1,2,0\n<b>&\u{1b}[0m,5,0\n");
    assert!(read(&folder, "trades.csv").contains("\n'=1+1,long"));
    let chart = read(&folder, "chart.svg");
    let chart = roxmltree::Document::parse(&chart).unwrap();
    assert!(chart.descendants().any(|node| node.text().is_some_and(|text| text.starts_with("<b>&"))));
}

#[test]
fn a_failed_run_leaves_files_as_they_were() {
    let folder = TempDir::new().unwrap();
    for name in ["trades.csv", "labels.csv", "chart.svg"] {
        fs::write(folder.path().join(name), "1\n2\n").unwrap();
    }
    solve(&folder, &format!("{ALL} --overwrite"), "1\n2\noops\n").assert_fails_naming(&["oops"]);
    solve(
        &folder,
        &format!("{ALL} --overwrite --direction both --max-trades 10001 --reentry-delay 1"),
        &"1\n2\n".repeat(12_000),
    )
    .assert_fails_naming(&["10000"]);
    solve(&folder, "--overwrite --trades trades.csv --chart nowhere/chart.svg", "1\n2\n")
        .assert_fails_naming(&["nowhere"]);
    solve(&folder, "labels.csv --labels ./labels.csv", "").assert_fails_naming(&["the input"]);
    let from_stdin = fs::File::open(folder.path().join("labels.csv")).unwrap();
    let output = profit().current_dir(&folder).args(["solve", "--labels", "labels.csv"]).stdin(from_stdin).output();
    assert!(String::from_utf8(output.unwrap().stderr).unwrap().contains("the input"));
    if cfg!(target_os = "linux") {
        solve(&folder, "--overwrite --trades trades.csv --chart /dev/full", "1\n2\n")
            .assert_fails_naming(&["/dev/full"]);
    }
    let contents: Vec<_> =
        fs::read_dir(&folder).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    assert_eq!(contents, ["1\n2\n"; 3]);
}

#[test]
fn files_are_written_even_when_the_reader_of_stdout_has_gone() {
    for (command, first_output) in [("watch", ""), ("solve", ""), ("solve", "--trades /dev/stdout")] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("in.csv"), "1\n2\n".repeat(50_000)).unwrap();
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let arguments = format!("{command} in.csv {first_output} --labels labels.csv");
        assert!(
            profit().current_dir(&folder).args(arguments.split_whitespace()).stdout(writer).status().unwrap().success()
        );
        assert!(
            read(&folder, "labels.csv") == "price,position\n".to_owned() + &"1,1\n2,0\n".repeat(50_000),
            "{arguments}"
        );
    }
}

#[test]
fn output_to_an_open_descriptor_is_added_to_what_its_file_holds() {
    let (labels, totals) = ("price,position\n1,1\n2,0\n", "Best profit 1 from 1 trade over 2 ticks\n");
    for (redirection, expected) in [
        ("/dev/stdout >> log", format!("earlier\n{labels}{totals}")),
        ("/dev/stdout > log", format!("{labels}{totals}")),
        ("log >> log", format!("earlier\n{labels}{totals}")),
        ("/dev/stderr 2>> log", format!("earlier\n{labels}")),
        ("/dev/fd/3 3>> log", format!("earlier\n{labels}")),
    ] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("log"), "earlier\n").unwrap();
        let script = format!("\"$0\" solve --prices 1,2 --totals-only --labels {redirection}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).arg(profit().get_program()).current_dir(&folder).stdout(Stdio::null());
        assert!(shell.status().unwrap().success());
        assert_eq!(read(&folder, "log"), expected, "{redirection}");
    }
}

#[test]
fn a_killed_run_leaves_no_file_behind() {
    let folder = TempDir::new().unwrap();
    let mut child =
        profit().current_dir(&folder).args(["solve", "--trades", "t.csv"]).stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so the run has begun to read once it is written.
    child.stdin.as_mut().unwrap().write_all("1\n2\n".repeat(100_000).as_bytes()).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
