//! `profit solve` on a long CSV, beside libraries that only read it.

use std::{
    io::{BufWriter, Write},
    process::Stdio,
    time::Duration,
};

use profit_service::Decimal;

use crate::{
    measure::{fact, figure, heading, in_turn, memory_mib, row, timed},
    peers::python,
    support::{best_with_fee, profit, walk},
};

const ROWS: usize = 10_000_000;

pub fn run() {
    heading("A CSV of 10M rows");
    let prices = walk(1, ROWS);
    let expected =
        format!("Best profit {} from", format!("{}e-2", best_with_fee(&prices, 0)).parse::<Decimal>().unwrap());
    for times in ["ISO", "epoch"] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut out = BufWriter::new(file.as_file());
        writeln!(out, "time,price,size").unwrap();
        for (second, cents) in (1_700_000_000..).zip(&prices) {
            let moment = jiff::Timestamp::from_second(second).unwrap();
            let time =
                if times == "ISO" { moment.strftime("%F %T").to_string() } else { moment.as_millisecond().to_string() };
            writeln!(out, "{time},{}.{:02},{}", cents / 100, cents % 100, cents % 7 * 100).unwrap();
        }
        out.into_inner().unwrap().sync_all().unwrap();

        let mut peak = 0.0;
        let mut solve = || {
            let child =
                profit().arg("solve").arg(file.path()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            // A process that has exited reports no memory.
            while let Some(mib) = memory_mib(child.id(), "VmHWM") {
                peak = mib.max(peak);
                std::thread::sleep(Duration::from_millis(5));
            }
            assert!(child.wait_with_output().unwrap().stdout.starts_with(expected.as_bytes()));
        };
        let mut read = || {
            let [seconds, sum] = python("polars", "2.2.0", "read_csv.py", file.path());
            assert!((100.0 * sum / prices.iter().sum::<i64>() as f64 - 1.0).abs() < 1e-9);
            [seconds]
        };
        let [[ours], [theirs]] = in_turn(3, [&mut || [timed(&mut solve)], &mut read]);
        let other = format!("polars 2.2.0 `read_csv`, {} s", figure(theirs));
        row(&format!("Read and solve, {times} times"), &format!("{} s", figure(ours)), &other, ours / theirs);
        fact(&format!("Peak memory, {times} times"), &format!("{} MiB", figure(peak)));
    }
}
