//! A review beside the plan with trades, and a sweep beside StepM in the `arch` package.

use profit_service::{Decimal, Fill, Include, Inquiry, Rules, Ticks, compare, review};

use crate::{
    engine::solve,
    measure::{figure, heading, in_turn, median_seconds, row, timed},
    peers::{dollars, file_of, peer_script},
};

const TICKS: usize = 10_000_000;
const ROUND_TRIPS: usize = 100_000;
const VARIANTS: usize = 1000;
const BARS: usize = 5000;
const ARCH_VERSION: &str = "9.0.0";

pub fn run() {
    heading("Reviews, on a walk of doubles");
    long_review();
    sweep();
}

fn long_review() {
    let prices = dollars(TICKS);
    let times = Vec::from_iter((0..TICKS as i64).map(|second| (1_700_000_000 + second) * 1_000_000_000));
    let mut random = fastrand::Rng::with_seed(2);
    let room = TICKS / ROUND_TRIPS;
    let mut fills = Vec::new();
    let mut expected = 0.0;
    for start in (0..TICKS).step_by(room) {
        let [entry, exit] = [start + random.usize(..room / 2), start + random.usize(room / 2..room)];
        fills.extend([Fill::new(entry as u64, 1.into()), Fill::new(exit as u64, (-1).into())]);
        expected += prices[exit] - prices[entry] - 0.001 * (prices[exit].abs() + prices[entry].abs());
    }
    let rules = Rules::builder().fee_rate("0.001".parse().unwrap()).build().unwrap();
    let plain = Ticks::prices(&prices).with_times(&times);
    let traded = plain.clone().with_fills(&fills);
    let best = solve(&rules, &Include::default(), &plain);
    let reviewing = || {
        let review = review(&rules, &Inquiry::default(), &traded).unwrap();
        assert!((review.achieved_profit.to_double() / expected - 1.0).abs() < 1e-9);
        assert_eq!((review.profit, review.round_trips.len(), review.what_ifs.len() >= 12), (best, ROUND_TRIPS, true));
    };
    let planning = || assert_eq!(solve(&rules, &Include::default().with_trades(), &plain), best);
    let [[ours], [plan]] = in_turn(9, [&mut || [timed(reviewing)], &mut || [timed(planning)]]);
    let work = "10M timed ticks at 0.1% a side, with 100,000 round trips and the usual what-ifs";
    row(
        work,
        &format!("{} ms", figure(ours * 1e3)),
        &format!("the plan with trades, {} ms", figure(plan * 1e3)),
        ours / plan,
    );
}

fn sweep() {
    let prices = dollars(BARS);
    // Each variant holds while the price is above what it was some bars before, and acts some bars late.
    let position = |variant: usize, bar: usize| {
        let [span, lag] = [2 + variant % 200, variant / 200];
        f64::from(bar >= span + lag && prices[bar - lag] > prices[bar - lag - span])
    };
    let positions = Vec::from_iter(
        (0..VARIANTS)
            .flat_map(|variant| (0..BARS).map(move |bar| (variant, bar)))
            .map(|(variant, bar)| position(variant, bar)),
    );
    let fills_of = |held: &[f64]| {
        let changes = held.iter().zip([0.0].iter().chain(held)).map(|(after, before)| (after - before) as i64);
        Vec::from_iter(
            (0..)
                .zip(changes)
                .filter(|change| change.1 != 0)
                .map(|(bar, change)| Fill::new(bar, Decimal::from(change))),
        )
    };
    let comparing = || {
        let variants = Vec::from_iter(positions.chunks(BARS).map(fills_of));
        compare(&Rules::default(), &Ticks::prices(&prices), &variants).unwrap()
    };
    let standings = comparing();
    for standing in &standings {
        let earnings = (1..BARS).map(|bar| position(standing.variant, bar - 1) * (prices[bar] - prices[bar - 1]));
        assert!((standing.achieved_profit.to_double() - earnings.sum::<f64>()).abs() < 1e-6);
    }
    let ours = median_seconds(5, || assert_eq!(comparing(), standings));
    let [theirs, found] =
        peer_script("arch", ARCH_VERSION, "sweep.py", file_of(&[&prices[..], &positions].concat()).path());
    assert_eq!(standings.iter().filter(|standing| standing.luck.p_value <= 0.05).count(), found as usize);
    let other = format!(
        "`StepM` in arch {ARCH_VERSION} with only 499 draws, {} s, which is {} times as long",
        figure(theirs),
        figure(theirs / ours)
    );
    row(
        "Comparing 1,000 variants of 5,000 bars, with 9,999 draws",
        &format!("{} s", figure(ours)),
        &other,
        ours / theirs,
    );
}
