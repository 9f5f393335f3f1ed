//! Trades as labels, beside the Python libraries that researchers use for them.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use profit_service::{Include, Rules, Ticks};
use tempfile::NamedTempFile;

use crate::{
    engine::{Vectors, solve_with},
    measure::{heading, in_turn, median_seconds, row, time_a_tick},
    support::{Output, walk},
};

const TICKS: usize = 1_000_000;

pub fn succeed(command: &mut Command) -> String {
    let output = Output::of(command, b"");
    assert_eq!(output.code, 0, "{command:?}: {}", output.stderr);
    output.stdout
}

/// The folder of a Python environment. Each peer has its own, since their pandas versions conflict.
pub fn environment(name: &str, requirements: &[&str]) -> PathBuf {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if !home.join("ready").exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&home));
        succeed(Command::new(home.join("bin/pip")).arg("install").args(requirements));
        fs::write(home.join("ready"), "").unwrap();
    }
    home
}

/// Returns the two numbers that the script prints.
pub fn script(home: &Path, name: &str, argument: &str, data: &Path) -> [f64; 2] {
    let mut command = Command::new(home.join("bin/python"));
    command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
    let printed = succeed(command.arg(format!("benches/peers/{name}")).arg(argument).arg(data));
    printed.split_whitespace().map(|number| number.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap()
}

/// Runs a script with `package` installed.
pub fn peer_script(package: &str, version: &str, name: &str, data: &Path) -> [f64; 2] {
    script(&environment(&format!("{package}-{version}"), &[&format!("{package}=={version}")]), name, package, data)
}

pub fn file_of(doubles: &[f64]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, Vec::from_iter(doubles.iter().flat_map(|double| double.to_le_bytes()))).unwrap();
    file
}

/// Steps of up to 0.05 on a price that starts at 120.
pub fn dollars(length: usize) -> Vec<f64> {
    walk(1, length).iter().map(|cents| (cents - 988_000) as f64 / 100.0).collect()
}

pub fn run() {
    heading("Trades on a walk of 1M doubles at 0.1% a side: time a tick");
    trades_beside(Vectors::Best, "vectorbt", "1.2.2", 5);
    trades_beside(Vectors::Best, "tstrends", "0.6.0", 1);
}

pub fn trades_beside(vectors: Vectors, package: &str, version: &str, turns: usize) {
    let prices = dollars(TICKS);
    let file = file_of(&prices);
    let step = |(hold, release): (f64, f64), price: &f64| {
        (hold.max(release - price * 1.001), release.max(hold + price * 0.999))
    };
    let expected = prices.iter().fold((f64::MIN, 0.0), step).1;

    let rules = Rules::builder().fee_rate("0.001".parse().unwrap()).build().unwrap();
    let ticks = Ticks::prices(&prices);
    let once = || {
        let profit = solve_with(vectors, &rules, &Include::default().with_trades(), &ticks).to_double();
        assert!((profit / expected - 1.0).abs() < 1e-9);
    };
    // The peer's script reports a median too.
    let [[ours, _], [theirs, earned]] = in_turn(
        turns,
        [&mut || [median_seconds(300, once), expected], &mut || {
            peer_script(package, version, "labels.py", file.path())
        }],
    );
    let share = earned / expected;
    assert!((0.8..1.0 + 1e-9).contains(&share), "{package} earns {earned} of {expected}");
    let each = |seconds: f64| time_a_tick(seconds, TICKS);
    let other = format!("{package} {version}, {}, earning {:.2}% of the best", each(theirs), 100.0 * share);
    row("Plan with trades", &each(ours), &other, ours / theirs);
}
