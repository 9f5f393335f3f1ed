//! `profit solve` on long files, beside polars, which only reads them.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    process::Stdio,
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
        let mut solve = || {
            let child = profit().arg("solve").arg(&file).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            // A process that has exited reports no memory.
            while let Some(mib) = memory_mib(child.id(), "VmHWM") {
                peak = mib.max(peak);
                std::thread::sleep(Duration::from_millis(5));
            }
            assert!(child.wait_with_output().unwrap().stdout.starts_with(expected.as_bytes()));
        };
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
}
