//! Clocks, process statistics and table rows.

use std::{fmt::Debug, fs, time::Instant};

/// What a ratio or an amount should be.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

pub fn heading(title: &str) {
    println!("\n### {title}\n\n| Work | Ours | Compared with | Ratio | Target |\n|---|---|---|---|---|");
}

pub fn row(work: &str, ours: &str, other: &str, ratio: f64, target: Target) {
    let verdict = |met: bool| if met { "met" } else { "**missed**" };
    let target = match target {
        Target::AtLeast(least) => format!("at least {least}: {}", verdict(ratio >= least)),
        Target::AtMost(most) => format!("at most {most}: {}", verdict(ratio <= most)),
        Target::None => String::new(),
    };
    println!("| {work} | {ours} | {other} | {} | {target} |", figure(ratio));
}

/// A measurement that stands alone.
pub fn fact(work: &str, ours: &str) {
    println!("| {work} | {ours} | | | |");
}

/// About three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().position(|&from| value >= from).unwrap_or(2);
    format!("{value:.decimals$}")
}

/// The shortest of `runs` times in seconds, and the answer, which is the same each time.
pub fn best_of<T: PartialEq + Debug>(runs: usize, mut work: impl FnMut() -> T) -> (f64, T) {
    let timed = |_| {
        let started = Instant::now();
        let answer = std::hint::black_box(work());
        (started.elapsed().as_secs_f64(), answer)
    };
    let best = (0..runs).map(timed).reduce(|best, next| {
        assert_eq!(best.1, next.1);
        (best.0.min(next.0), best.1)
    });
    best.unwrap()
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

/// `VmRSS` is what a process holds now, and `VmHWM` the most that it has held.
pub fn memory_mib(process_id: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process_id}/status")).ok()?;
    let kib: f64 = status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().nth(1)?.parse().ok()?;
    Some(kib / 1024.0)
}

/// One thread for the load generator leaves the other core to the server.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}
