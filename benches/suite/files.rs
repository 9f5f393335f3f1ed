//! `profit solve` on long files, beside polars, which only reads them.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use profit_service::Decimal;

use crate::{
    measure::{figure, heading, in_turn, memory_mib, row, timed},
    peers::peer_script,
    support::{best_with_fee, profit, walk},
};

const ROWS: usize = 10_000_000;

fn write_csv(path: &Path, prices: &[i64], time: fn(jiff::Timestamp) -> String) {
    let mut out = BufWriter::new(File::create(path).unwrap());
    writeln!(out, "time,price,size").unwrap();
    for (second, cents) in (1_700_000_000..).zip(prices) {
        let time = time(jiff::Timestamp::from_second(second).unwrap());
        writeln!(out, "{time},{}.{:02},{}", cents / 100, cents % 100, cents % 7 * 100).unwrap();
    }
    out.into_inner().unwrap().sync_all().unwrap();
}

/// Returns its output, and raises `peak` to the most memory that it took, in MiB.
pub fn run_watched(command: &mut Command, peak: &mut f64) -> String {
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    // A process that has exited reports no memory.
    while let Some(mib) = memory_mib(child.id(), "VmHWM") {
        *peak = mib.max(*peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

pub fn score_fills() {
    heading("A million fills on 10M ticks, from CSV files");
    let prices = walk(1, ROWS);
    let folder = tempfile::tempdir().unwrap();
    let [ticks, fills] = ["ticks.csv", "fills.csv"].map(|name| folder.path().join(name));
    let time = |time: jiff::Timestamp| time.strftime("%F %T").to_string();
    write_csv(&ticks, &prices, time);
    let mut out = BufWriter::new(File::create(&fills).unwrap());
    writeln!(out, "Time,Symbol,Side,Quantity,Price,Commission").unwrap();
    let mut achieved = 0;
    for (number, (second, cents)) in (1_700_000_000..).zip(&prices).step_by(10).enumerate() {
        let (side, sign) = if number % 2 == 0 { ("Buy", -1) } else { ("Sell", 1) };
        let time = time(jiff::Timestamp::from_second(second).unwrap());
        writeln!(out, "{time},XYZ,{side},30,{}.{:02},0.35", cents / 100, cents % 100).unwrap();
        achieved += sign * 30 * cents - 35;
    }
    out.into_inner().unwrap().sync_all().unwrap();
    let money = |cents: i64| format!("{cents}e-2").parse::<Decimal>().unwrap();
    let measure = |arguments: &[&Path], expected: String| {
        let mut peak = 0.0;
        let solve = || assert!(run_watched(profit().arg("solve").args(arguments), &mut peak).contains(&expected));
        [timed(solve), peak]
    };
    let [[scoring, peak], [solving, _]] = in_turn(
        7,
        [&mut || measure(&[&ticks, "--fills".as_ref(), &fills], format!("achieved {},", money(achieved))), &mut || {
            measure(&[&ticks], format!("Best profit {} from", money(best_with_fee(&prices, 0))))
        }],
    );
    let ours = format!("{} s in {} MiB", figure(scoring), figure(peak));
    let work = "Read, place and score, with ISO times, sides, prices and fees";
    row(work, &ours, &format!("solving the ticks alone, {} s", figure(solving)), scoring / solving);
}

pub fn run() {
    heading("Files of 10M rows: read and solve, no fee, no cap");
    let (prices, folder) = (walk(1, ROWS), tempfile::tempdir().unwrap());
    let expected =
        format!("Best profit {} from", format!("{}e-2", best_with_fee(&prices, 0)).parse::<Decimal>().unwrap());
    write_csv(&folder.path().join("epoch.csv"), &prices, |time| time.as_millisecond().to_string());
    write_csv(&folder.path().join("iso.csv"), &prices, |time| time.strftime("%F %T").to_string());
    for (work, name) in [
        ("CSV, epoch times", "epoch.csv"),
        ("CSV, ISO times", "iso.csv"),
        ("Parquet, 2 columns", "epoch.2.parquet"),
        ("Parquet, 6 columns", "epoch.6.parquet"),
    ] {
        let (file, mut peak) = (folder.path().join(name), 0.0);
        let mut solve = || assert!(run_watched(profit().arg("solve").arg(&file), &mut peak).starts_with(&expected));
        let mut read = || {
            let [seconds, sum] = peer_script("polars", "2.2.0", "price_files.py", &file);
            assert!((100.0 * sum / prices.iter().sum::<i64>() as f64 - 1.0).abs() < 1e-9);
            [seconds]
        };
        // polars goes first, since it writes the Parquet files.
        let [[theirs], [ours]] = in_turn(5, [&mut read, &mut || [timed(&mut solve)]]);
        let other = format!("polars 2.2.0, reading only, {} s", figure(theirs));
        row(work, &format!("{} s in {} MiB", figure(ours), figure(peak)), &other, ours / theirs);
    }
    twenty_fees(&folder.path().join("epoch.csv"), &prices);
}

fn twenty_fees(file: &Path, prices: &[i64]) {
    let measure = |fees: std::ops::RangeInclusive<i64>| {
        let list = Vec::from_iter(fees.clone().map(|cents| format!("0.{cents:02}"))).join(",");
        let flags =
            if fees.start() == fees.end() { ["--fee".into(), list] } else { ["--vary".into(), format!("fee={list}")] };
        let mut output = String::new();
        let seconds = timed(|| {
            output = run_watched(profit().args(["solve", "--json", "--totals-only"]).arg(file).args(flags), &mut 0.0)
        });
        let profit = |line| {
            serde_json::from_str::<serde_json::Value>(line).unwrap()["profit"].as_str().unwrap().parse::<Decimal>()
        };
        assert!(output.lines().map(profit).eq(fees.map(|fee| format!("{}e-2", best_with_fee(prices, fee)).parse())));
        [seconds]
    };
    let [[twenty], [one]] = in_turn(5, [&mut || measure(1..=20), &mut || measure(10..=10)]);
    row(
        "Twenty fees with `--vary`, on the CSV with epoch times",
        &format!("{} s", figure(twenty)),
        &format!("one fee, {} s", figure(one)),
        twenty / one,
    );
}
