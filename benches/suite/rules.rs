//! What each rule costs beside long only, and order limits beside a linear programme.

use std::f64::consts::TAU;

use profit_service::{Decimal, Direction, Include, Objective, Rules, RulesBuilder, Ticks};

use crate::{
    engine::{Vectors, solve, solve_with},
    measure::{fact, figure, file_named_by, heading, in_turn, median_seconds, row, time_a_tick, timed},
    peers::{file_of, peer_script},
    shapes::{textbook_with_cooldown, textbook_with_hold},
    support::{best_with_fee, walk},
};

const WALK_TICKS: usize = 5_000_000;

pub fn run() {
    heading("Library: each rule beside long only at the same costs, time a tick on a walk of 5M");
    rules_beside_long_only();
    heading("Library: order limits, time a tick");
    order_limits();
}

fn with_a_fee() -> RulesBuilder {
    Rules::builder().scale(0).fee(10.into())
}

/// Times `base` with `rule` and without it.
fn race(vectors: Vectors, work: &str, include: &Include, base: RulesBuilder, rule: fn(RulesBuilder) -> RulesBuilder) {
    let ticks = Ticks::fixed_prices(walk(1, WALK_TICKS));
    let [long_only, ours] = [base.clone(), rule(base)].map(|rules| rules.build().unwrap());
    // Totals and plans check each other. Under a wait they share one recurrence, so `waits` checks that first.
    let other = if *include == Include::default() { Include::default().with_trades() } else { Include::default() };
    let [plain, expected] = [&long_only, &ours].map(|rules| solve(rules, &other, &ticks));
    let time = |rules, expected| [timed(|| assert_eq!(solve_with(vectors, rules, include, &ticks), expected))];
    let [[ours], [theirs]] = in_turn(15, [&mut || time(&ours, expected), &mut || time(&long_only, plain)]);
    row(
        work,
        &time_a_tick(ours, WALK_TICKS),
        &format!("long only, {}", time_a_tick(theirs, WALK_TICKS)),
        ours / theirs,
    );
}

pub fn waits(vectors: Vectors, name: &str, include: &Include) {
    let prices = walk(1, WALK_TICKS);
    let best = |rules: RulesBuilder| solve(&rules.build().unwrap(), &Include::default(), &Ticks::fixed_prices(&prices));
    assert_eq!(best(with_a_fee().reentry_delay(2)), textbook_with_cooldown(None, 10, &prices).into());
    assert_eq!(best(with_a_fee().min_hold(10)), textbook_with_hold(10, 10, &prices).into());
    race(vectors, &format!("A delay of 2, {name}"), include, with_a_fee(), |rules| rules.reentry_delay(2));
    race(vectors, &format!("A minimum hold of 10, {name}"), include, with_a_fee(), |rules| rules.min_hold(10));
}

fn rules_beside_long_only() {
    let prices = walk(1, WALK_TICKS);
    let both = |rules: RulesBuilder| rules.direction(Direction::Both);
    let negated = Vec::from_iter(prices.iter().map(|price| -price));
    let two_books = best_with_fee(&prices, 10) + best_with_fee(&negated, 10);
    let totals = Include::default();
    assert_eq!(solve(&both(with_a_fee()).build().unwrap(), &totals, &Ticks::fixed_prices(&prices)), two_books.into());
    for (name, include) in [("totals", &totals), ("trades", &Include::default().with_trades())] {
        race(Vectors::Best, &format!("Both directions, {name}"), include, with_a_fee(), both);
        let capped = with_a_fee().max_trades(5000);
        race(Vectors::Best, &format!("Both directions, K = 5,000, {name}"), include, capped, both);
        let rate = Rules::builder().scale(0).fee_rate("0.000005".parse().unwrap());
        race(Vectors::Best, &format!("Log return at a rate of 0.000005, {name}"), include, rate, |rules| {
            rules.objective(Objective::LogReturn)
        });
        waits(Vectors::Best, name, include);
    }
}

/// Bids, asks, and what may be sold and bought.
type Market = [Vec<f64>; 4];

/// A daily cycle with a wandering level, noise and rare spikes, in cents. A tenth is lost on each sale.
fn power_prices() -> Market {
    let (mut random, mut level, count) = (fastrand::Rng::with_seed(1), 0.0, 365 * 288);
    let price = |at: usize| {
        level = 0.99 * level + 4.0 * (random.f64() - 0.5);
        let spike = if random.u16(..500) == 0 { 300.0 * random.f64() } else { 0.0 };
        (100.0 * (60.0 + 25.0 * (TAU * at as f64 / 288.0).sin() + level + 6.0 * random.f64() + spike)).round()
    };
    let cents: Vec<f64> = (0..count).map(price).collect();
    let [bids, asks] = [9.0, 10.0].map(|tenths| Vec::from_iter(cents.iter().map(|cents| cents * tenths / 1000.0)));
    [bids, asks, vec![1.0; count], vec![1.0; count]]
}

/// Rows of a time, a bid, an ask and their sizes, below a header.
fn ibm_quotes() -> Option<Market> {
    let text = file_named_by("BENCH_QUOTES")?;
    Some(
        [1, 2, 3, 4].map(|field| {
            text.lines().skip(1).map(|line| line.split(',').nth(field).unwrap().parse().unwrap()).collect()
        }),
    )
}

fn beside_highs(name: &str, most: i64, fee: f64, market: &Market) {
    let [bids, asks, to_sell, to_buy] = market;
    let values = [most as f64]
        .into_iter()
        .chain(bids.iter().map(|bid| bid - fee))
        .chain([asks, to_sell, to_buy].into_iter().flatten().copied());
    let file = file_of(&Vec::from_iter(values));
    let rules = Rules::builder()
        .max_position(most.into())
        .limit_to_sizes()
        .fee(Decimal::from_double(fee).unwrap())
        .build()
        .unwrap();
    let ticks = Ticks::quotes(bids, asks).with_sizes(to_sell, to_buy);
    let ours = |include: Include| {
        let profit = || profit_service::solve(&rules, &include, &ticks).unwrap().totals.profit.to_double();
        [median_seconds(21, || _ = profit()), profit()]
    };
    // HiGHS takes minutes, so it runs once.
    let [totals, fills, [theirs, optimum]] = in_turn(
        1,
        [&mut || ours(Include::default()), &mut || ours(Include::default().with_trades()), &mut || {
            peer_script("scipy", "1.17.1", "linear_programme.py", file.path())
        }],
    );
    for (what, [seconds, profit]) in [("totals", totals), ("fills", fills)] {
        assert!((profit / optimum - 1.0).abs() < 1e-7, "{name}: {profit}, and HiGHS finds {optimum}");
        let other =
            format!("HiGHS, {}, which is {} times as long", time_a_tick(theirs, bids.len()), figure(theirs / seconds));
        row(&format!("{name}, {what}"), &time_a_tick(seconds, bids.len()), &other, seconds / theirs);
    }
}

fn order_limits() {
    beside_highs("A made-up year of five-minute power prices, a four-hour battery", 48, 0.0, &power_prices());
    ibm_quotes()
        .inspect(|quotes| beside_highs("A day of IBM quotes with their sizes, 1,000 shares", 1000, 0.004, quotes));
    let (count, most) = (3_000_000_i64, 1_000_000);
    let rules = Rules::builder().scale(0).max_position(most.into()).max_order(1.into()).build().unwrap();
    let shapes = [
        ("falling", (|at| -at) as fn(i64) -> i64, 0),
        ("rising", |at| at, most * (count - most)),
        ("narrowing", |at| (1_500_000 - at / 2) * (at % 2 * 2 - 1), count / 2 * (count / 2 + 1)),
    ];
    for (name, price, expected) in shapes {
        let ticks = Ticks::fixed_prices(Vec::from_iter((0..count).map(price)));
        let solve = || profit_service::solve(&rules, &Include::default().with_trades(), &ticks).unwrap().totals.profit;
        let seconds = timed(|| assert_eq!(solve(), expected.into()));
        fact(
            &format!("3M {name} ticks, a position of a million orders, with fills"),
            &time_a_tick(seconds, count as usize),
        );
    }
}
