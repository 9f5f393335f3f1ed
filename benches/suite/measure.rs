//! Clocks, process statistics and table rows.

use std::{fs, time::Instant};

pub use crate::support::memory_mib;

pub fn heading(title: &str) {
    println!("\n### {title}\n\n| Work | Ours | Compared with | Ratio |\n|---|---|---|---|");
}

/// `ratio` is ours over the other, in the unit that both are given in.
pub fn row(work: &str, ours: &str, other: &str, ratio: f64) {
    println!("| {work} | {ours} | {other} | {} |", figure(ratio));
}

/// A measurement that stands alone.
pub fn fact(work: &str, ours: &str) {
    println!("| {work} | {ours} | | |");
}

/// About three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 0.1, 0.01, 0.001].iter().position(|&from| value >= from || value == 0.0).unwrap_or(5);
    format!("{value:.decimals$}")
}

/// The time that `work` takes, in seconds.
pub fn timed(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

pub fn median_seconds(runs: usize, work: impl Fn()) -> f64 {
    percentile(&mut Vec::from_iter((0..runs).map(|_| timed(&work))), 0.5)
}

pub fn time_a_tick(seconds: f64, tick_count: usize) -> String {
    format!("{} ns", figure(seconds * 1e9 / tick_count as f64))
}

/// The text of the file that a variable names, if it is set.
pub fn file_named_by(variable: &str) -> Option<String> {
    std::env::var_os(variable).map(|path| fs::read_to_string(path).expect(variable))
}

/// The medians of each side's measurements. The sides take turns, so that a slow spell of the machine hits all alike.
pub fn in_turn<const N: usize, const M: usize>(
    turns: usize,
    mut sides: [&mut dyn FnMut() -> [f64; M]; N],
) -> [[f64; M]; N] {
    let samples: Vec<[[f64; M]; N]> = (0..turns).map(|_| sides.each_mut().map(|side| side())).collect();
    let median = |side: usize, field: usize| {
        percentile(&mut samples.iter().map(|sample| sample[side][field]).collect::<Vec<_>>(), 0.5)
    };
    std::array::from_fn(|side| std::array::from_fn(|field| median(side, field)))
}

pub fn percentile(samples: &mut [f64], share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share) as usize]
}

/// Processor time of a process's living threads.
pub fn cpu_seconds(process_id: u32) -> f64 {
    let threads = fs::read_dir(format!("/proc/{process_id}/task")).unwrap();
    let nanoseconds = |path: std::path::PathBuf| {
        fs::read_to_string(path.join("schedstat")).ok()?.split(' ').next()?.parse::<f64>().ok()
    };
    threads.filter_map(|thread| nanoseconds(thread.ok()?.path())).sum::<f64>() / 1e9
}

/// One thread for the load generator leaves the other core to the server.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}
