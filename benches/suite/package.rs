//! The Python package, beside the Rust library and beside what a researcher would otherwise use.

use std::{path::Path, process::Command};

use profit_service::{Include, Rules, Ticks};

use crate::{
    engine::solve,
    measure::{figure, heading, in_turn, median_seconds, row},
    peers::{dollars, environment, file_of, peer_script, script, succeed},
};

pub fn run() {
    heading("Python, on a walk of doubles at 0.1% a side");
    let home = environment("package", &["numba==0.68.1", "pandas"]);
    let mut install = Command::new(home.join("bin/pip"));
    let build = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("python");
    succeed(install.args(["install", "./python"]).env("CARGO_TARGET_DIR", build));
    let rules = Rules::builder().fee_rate("0.001".parse().unwrap()).build().unwrap();
    let best = |prices: &[f64]| solve(&rules, &Include::default(), &Ticks::prices(prices)).to_double();

    // `other` gives its seconds and its answer. Labels are checked against that, and profits against the library.
    let race = |work: &str, usage: &str, length, name: &str, other: &dyn Fn(&[f64], &Path) -> [f64; 2]| {
        let prices = dollars(length);
        let file = file_of(&prices);
        let [[ours, answer], [theirs, their_answer]] =
            in_turn(3, [&mut || script(&home, "package.py", usage, file.path()), &mut || other(&prices, file.path())]);
        let expected = if usage == "labels" { their_answer } else { best(&prices) };
        assert!((answer - expected).abs() <= 1e-6 * expected, "{work}: {answer}, not {expected}");
        let (unit, size) = if ours < 1e-3 { ("µs", 1e6) } else { ("ms", 1e3) };
        let time = |seconds: f64| format!("{} {unit}", figure(seconds * size));
        row(work, &time(ours), &format!("{name}, {}", time(theirs)), ours / theirs);
    };
    race("Totals for 20M prices", "totals", 20_000_000, "the Rust library", &|prices, _| {
        [median_seconds(9, || _ = best(prices)), best(prices)]
    });
    race("Totals for 250 prices", "small", 250, "`numpy.cumsum`", &|_, file| {
        script(&home, "package.py", "cumsum", file)
    });
    race("A frame of the trades of 1M prices", "trades", 1_000_000, "vectorbt's pivots", &|_, file| {
        peer_script("vectorbt", "1.2.2", "labels.py", file)
    });
    let peer = "the two tables in numba under a pandas `groupby`, without known indices";
    race("Labels for 500 symbols of 5,000 rows", "labels", 2_500_000, peer, &|_, file| {
        script(&home, "package.py", "groupby", file)
    });
}
