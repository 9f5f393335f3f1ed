//! Reviews against a plain reading of their definitions, a tick at a time and in whole numbers.

use fastrand::Rng;

use super::{Change, Evidence, Inquiry, Review, compare, review, review_portfolio};
use crate::model::{Calendar, Decimal, Direction, ErrorKind, Field, Fill, Rules, Ticks};

const MULTIPLIER: i64 = 5;
const FEE: i64 = 2;

#[derive(Debug)]
struct Case {
    bids: Vec<i64>,
    asks: Vec<i64>,
    times: Vec<i64>,
    /// The tick and the quantity of each fill.
    fills: Vec<(usize, i64)>,
}

#[derive(Clone, Debug, Default)]
struct Trip {
    entry: usize,
    exit: usize,
    entry_price: i64,
    is_long: bool,
    last_closed: i64,
    profit: i64,
    marks: Vec<i64>,
}

#[derive(Default)]
struct Replay {
    positions: Vec<i64>,
    values: Vec<i64>,
    trips: Vec<Trip>,
}

fn rules() -> Rules {
    Rules::builder().scale(0).fee(FEE.into()).multiplier(MULTIPLIER.into()).build().unwrap()
}

impl Case {
    fn new(random: &mut Rng) -> Self {
        let length = random.usize(3..=11);
        let level = if random.u8(..4) == 0 { 0 } else { 30 };
        let bids = Vec::from_iter((0..length).map(|_| level + random.i64(-9..=9)));
        let mut times = Vec::from_iter((0..length).map(|_| random.i64(0..20) * 1000));
        times.sort_unstable();
        let mut fills = Vec::from_iter(
            (0..random.usize(1..16)).map(|_| (random.usize(..length), [-2, -1, 1, 2][random.usize(..4)])),
        );
        fills.sort_by_key(|fill| fill.0);
        Self { asks: bids.iter().map(|bid| bid + random.i64(0..3)).collect(), bids, times, fills }
    }

    fn own_fills(&self) -> Vec<Fill> {
        self.fills.iter().map(|&(tick, quantity)| Fill::new(tick as u64, quantity.into())).collect()
    }

    fn ticks(&self) -> Ticks<'_> {
        Ticks::fixed_quotes(&self.bids, &self.asks).with_times(&self.times).with_fills(self.own_fills())
    }

    fn mid(&self, tick: usize) -> f64 {
        (self.bids[tick] + self.asks[tick]) as f64 / 2.0
    }

    /// Trades one unit at a time, so that no fill crosses zero.
    fn replay(&self) -> Replay {
        let mut replay = Replay::default();
        let mut held = 0_i64;
        let closing = |held: i64, tick: usize| {
            held * MULTIPLIER * if held > 0 { self.bids[tick] } else { self.asks[tick] } - FEE * held.abs()
        };
        let last = self.bids.len() - 1;
        for tick in 0..=last {
            for &(_, quantity) in self.fills.iter().filter(|fill| fill.0 == tick) {
                let before = held;
                let price = if quantity > 0 { self.asks[tick] } else { self.bids[tick] };
                for unit in std::iter::repeat_n(quantity.signum(), quantity.unsigned_abs() as usize) {
                    if held == 0 {
                        replay.trips.push(Trip {
                            entry: tick,
                            entry_price: price,
                            is_long: unit > 0,
                            ..Trip::default()
                        });
                    }
                    let trip = replay.trips.last_mut().unwrap();
                    trip.profit -= unit * price * MULTIPLIER + if unit * held < 0 { FEE } else { 0 };
                    trip.exit = tick;
                    trip.last_closed = before;
                    held += unit;
                }
            }
            replay.positions.push(held);
            replay.values.push(replay.trips.iter().map(|trip| trip.profit).sum::<i64>() + closing(held, tick));
            if let Some(trip) = replay.trips.last_mut().filter(|_| held != 0) {
                trip.marks.push(trip.profit + closing(held, tick));
                if tick == last {
                    *trip = Trip {
                        exit: last,
                        last_closed: held,
                        profit: trip.profit + closing(held, tick),
                        ..trip.clone()
                    };
                }
            }
        }
        replay
    }

    /// Adds each tick's excess to its block, in a span from `first` to `last`.
    fn add_excess(&self, positions: &[i64], earnings: &[f64], [first, last]: [i64; 2], row: &mut [f64]) {
        let length = self.bids.len();
        let is_positive = (0..length).all(|tick| self.mid(tick) > 0.0);
        let level = |tick: usize| if is_positive { self.mid(tick) } else { 1.0 };
        let exposures = (0..length - 1).map(|tick| (positions[tick] * MULTIPLIER) as f64 * level(tick));
        let mean = exposures.sum::<f64>() / (length - 1) as f64;
        for tick in 0..length {
            let move_share =
                tick.checked_sub(1).map_or(0.0, |before| (self.mid(tick) - self.mid(before)) / level(before));
            row[(1000 * (self.times[tick] - first) / (last - first + 1)) as usize] +=
                earnings[tick] - mean * move_share;
        }
    }

    fn add_luck(&self, span: [i64; 2], row: &mut [f64]) {
        let Replay { positions, values, .. } = self.replay();
        let growth = values.iter().zip([0].iter().chain(&values)).map(|(value, before)| (value - before) as f64);
        self.add_excess(&positions, &Vec::from_iter(growth), span, row);
    }

    /// Returns its earnings.
    fn add_what_if(&self, change: Change, span: [i64; 2], row: &mut [f64]) -> f64 {
        let Replay { positions, trips, .. } = self.replay();
        let length = self.bids.len();
        let mut added = vec![0; length];
        for trip in &trips {
            let gain = |tick: usize| (self.mid(tick) - trip.entry_price as f64) * if trip.is_long { 1.0 } else { -1.0 };
            let distance = |fraction: Decimal| fraction.to_double() * trip.entry_price.abs() as f64;
            for tick in trip.entry..trip.exit {
                let is_flat = match change {
                    Change::EnterLater(ticks) => tick < trip.entry + ticks as usize,
                    Change::ExitLater(_) => false,
                    Change::TimeStop(ticks) => tick >= trip.entry + ticks as usize,
                    Change::StopLoss(fraction) => (trip.entry..=tick).any(|at| -gain(at) >= distance(fraction)),
                    Change::TakeProfit(fraction) => (trip.entry..=tick).any(|at| gain(at) >= distance(fraction)),
                };
                added[tick] -= i64::from(is_flat) * positions[tick];
            }
            if let Change::ExitLater(ticks) = change {
                (trip.exit..(length - 1).min(trip.exit + ticks as usize))
                    .for_each(|tick| added[tick] += trip.last_closed);
            }
        }
        let earned = |tick: usize| (added[tick - 1] * MULTIPLIER) as f64 * (self.mid(tick) - self.mid(tick - 1));
        let earnings = Vec::from_iter([0.0].into_iter().chain((1..length).map(earned)));
        self.add_excess(&added, &earnings, span, row);
        earnings.iter().sum()
    }
}

fn span(cases: &[Case]) -> [i64; 2] {
    let times = || cases.iter().flat_map(|case| case.times.iter().copied());
    [times().min().unwrap(), times().max().unwrap()]
}

fn drawdown(values: impl Iterator<Item = i64>) -> Decimal {
    values.fold((0, 0), |(high, fall), value| (high.max(value), (high - value).max(fall))).1.into()
}

/// Tries every pattern of signs, where there are few enough.
#[track_caller]
fn assert_evidence(got: &[Evidence], rows: &[Vec<f64>]) {
    let used = Vec::from_iter((0..1000).filter(|&block| rows.iter().any(|row| row[block].abs() > 1e-9)));
    let error = |row: &[f64]| used.iter().map(|&block| row[block] * row[block]).sum::<f64>().sqrt();
    let errors = Vec::from_iter(rows.iter().map(|row| error(row)));
    let score = |at: usize, signs: u32| {
        let signed =
            used.iter().enumerate().map(|(bit, &block)| rows[at][block] * f64::from(1 - 2 * (signs >> bit & 1) as i32));
        if errors[at] > 1e-9 { signed.sum::<f64>() / errors[at] } else { 0.0 }
    };
    let patterns = 0..if used.len() <= 11 { 1 << used.len() } else { 0 };
    let highest =
        Vec::from_iter(patterns.map(|signs| (0..rows.len()).map(|at| score(at, signs)).fold(f64::MIN, f64::max)));
    assert_eq!(got.len(), rows.len());
    for (at, (got, row)) in got.iter().zip(rows).enumerate() {
        assert!(
            (got.excess - row.iter().sum::<f64>()).abs() < 1e-6 && (got.error - errors[at]).abs() < 1e-6,
            "{got:?}"
        );
        let as_high = highest.iter().filter(|&&other| other >= score(at, 0) - 1e-5).count();
        assert!(highest.is_empty() || (got.p_value - as_high as f64 / highest.len() as f64).abs() < 0.02, "{got:?}");
    }
}

fn inquiry(random: &mut Rng) -> Inquiry {
    let [stop, target] = [0; 2].map(|_| ["0.0625", "0.125", "0.25"][random.usize(..3)].parse().unwrap());
    let kinds = [Change::EnterLater, Change::ExitLater, Change::TimeStop].map(|kind| kind(random.u64(1..4)));
    Inquiry::default().with_what_ifs(kinds.into_iter().chain([Change::StopLoss(stop), Change::TakeProfit(target)]))
}

fn assert_weighed(review: &Review, cases: &[Case]) {
    let mut luck = vec![0.0; 1000];
    cases.iter().for_each(|case| case.add_luck(span(cases), &mut luck));
    assert_evidence(&[review.luck], &[luck]);
    let rows = review.what_ifs.iter().map(|what_if| {
        let mut row = vec![0.0; 1000];
        let change: f64 = cases.iter().map(|case| case.add_what_if(what_if.kind, span(cases), &mut row)).sum();
        assert_eq!(what_if.change.to_double(), change, "{what_if:?}: {cases:?}");
        row
    });
    assert_evidence(&Vec::from_iter(review.what_ifs.iter().map(|what_if| what_if.evidence)), &Vec::from_iter(rows));
}

#[test]
fn a_review_agrees_with_a_replay_tick_by_tick() {
    let mut random = Rng::with_seed(1);
    for _ in 0..150 {
        let case = Case::new(&mut random);
        let review = review(&rules(), &inquiry(&mut random), &case.ticks()).unwrap();
        let Replay { values, trips, .. } = case.replay();
        assert_eq!(review.achieved_profit, values[values.len() - 1].into(), "{case:?}");
        assert_eq!(review.max_drawdown, drawdown(values.into_iter()), "{case:?}");
        let expected = trips.iter().map(|trip| {
            let marks = || trip.marks.iter().copied().chain([trip.profit]);
            let amounts = [trip.profit, marks().max().unwrap(), marks().min().unwrap()];
            (trip.entry as u64, trip.exit as u64, amounts.map(Decimal::from))
        });
        let got = review
            .round_trips
            .iter()
            .map(|trip| (trip.entry.index, trip.exit.index, [trip.profit, trip.most_favorable, trip.most_adverse]));
        assert_eq!(Vec::from_iter(got), Vec::from_iter(expected), "{case:?}");
        assert_weighed(&review, &[case]);
    }
}

#[test]
fn a_portfolio_shares_one_span_of_time() {
    let mut random = Rng::with_seed(2);
    for _ in 0..40 {
        let cases = [0; 3].map(|_| Case::new(&mut random));
        let (_, total) =
            review_portfolio(&cases.each_ref().map(|case| (rules(), case.ticks())), &inquiry(&mut random)).unwrap();
        let value_at = |time: i64, case: &Case| {
            case.times.iter().rposition(|&own| own <= time).map_or(0, |tick| case.replay().values[tick])
        };
        let values = (0..20).map(|step| cases.iter().map(|case| value_at(step * 1000, case)).sum());
        assert_eq!(total.max_drawdown, drawdown(values), "{cases:?}");
        assert_weighed(&total, &cases);
    }
}

#[test]
fn variants_are_tested_together() {
    let mut random = Rng::with_seed(3);
    for _ in 0..15 {
        let mut case = Case::new(&mut random);
        let mut rows = vec![vec![0.0; 1000]; 11];
        let variants = Vec::from_iter(rows.iter_mut().map(|row| {
            case.fills = Case::new(&mut random).fills;
            case.fills.retain(|fill| fill.0 < case.bids.len());
            case.add_luck(span(std::slice::from_ref(&case)), row);
            case.own_fills()
        }));
        let mut standings = compare(&rules(), &case.ticks().with_fills(Vec::new()), &variants).unwrap();
        assert!(standings.is_sorted_by(|a, b| a.luck.score() >= b.luck.score()));
        standings.sort_by_key(|standing| standing.variant);
        assert_evidence(&Vec::from_iter(standings.iter().map(|standing| standing.luck)), &rows);
    }
}

fn fill(index: u64, quantity: i64, price: Option<&str>, fee: Option<&str>) -> Fill {
    let parsed = |text: Option<&str>| text.map(|text| text.parse().unwrap());
    Fill { price: parsed(price), fee: parsed(fee), ..Fill::new(index, quantity.into()) }
}

#[test]
fn a_reversal_shares_its_fee_and_funding_belongs_to_the_open_round_trip() {
    let fills = [
        fill(0, 1, None, None),
        fill(1, 0, None, Some("0.5")),
        fill(1, -3, None, Some("1")),
        fill(2, 2, None, None),
        fill(2, 0, None, Some("7")),
    ];
    let rules = Rules::builder().scale(0).build().unwrap();
    let review = review(&rules, &Inquiry::default(), &Ticks::fixed_prices(&[10, 12, 11]).with_fills(&fills)).unwrap();
    assert_eq!(
        Vec::from_iter(review.round_trips.iter().map(|trip| trip.profit.to_string())),
        ["1.16666667", "1.33333333"]
    );
    assert_eq!([review.fees, review.achieved_profit].map(String::from), ["8.5", "-4.5"]);
    assert_eq!(
        (review.rules.terms().max_position, review.rules.terms().direction),
        (Some(2.into()), Some(Direction::Both))
    );
}

#[test]
fn highs_and_lows_count_only_for_what_was_held_through_the_bar() {
    let bars = || Ticks::prices(&[11., 12., 20.]).with_bars(&[10., 11., 12.], &[14., 13., 30.], &[7., 9., 1.]);
    for (entry, exit, extremes) in [
        (Some("10"), Some("12"), ["4", "-3"]),
        (Some("10.5"), Some("12"), ["2.5", "-1.5"]),
        (None, Some("15"), ["4", "-2"]),
        (None, None, ["19", "-10"]),
    ] {
        let ticks = bars().with_fills(vec![fill(0, 1, entry, None), fill(2, -1, exit, None)]);
        let trip = review(&Rules::default(), &Inquiry::default(), &ticks).unwrap().round_trips[0];
        assert_eq!([trip.most_favorable, trip.most_adverse].map(String::from), extremes, "{entry:?} to {exit:?}");
    }
    let upside_down = Ticks::prices(&[1., 2.]).with_bars(&[1., 2.], &[1., 2.], &[1., 3.]).with_positions(&[1, 0]);
    let error = review(&Rules::default(), &Inquiry::default(), &upside_down).unwrap_err();
    assert_eq!(
        (error.kind(), error.field(), error.index()),
        (ErrorKind::Invalid, Some(Field::Column("highs")), Some(1))
    );
}

#[test]
fn each_rule_is_named_when_it_is_broken_and_only_then() {
    let hours = [0, 1, 2, 3, 4, 24].map(|hour| hour * 3_600_000_000_000);
    let sizes = &[1., 1., 1., 1., 1., 0.5];
    let ticks = Ticks::prices(&[1., 2., 3., 4., 5., 6.]).with_times(&hours).with_sizes(sizes, sizes);
    let broken = |rules: crate::RulesBuilder| {
        let ticks = ticks.clone().with_positions(&[1, 1, 0, -1, -1, -1]);
        review(&rules.build().unwrap(), &Inquiry::default(), &ticks).unwrap().broken_rules.join(" ")
    };
    let rules = Rules::builder;
    assert_eq!(
        broken(rules().max_trades(2).reentry_delay(1).min_hold(2).min_hold_time("2h").session(Calendar::every("1w"))),
        ""
    );
    assert_eq!(
        broken(rules().max_trades(1).reentry_delay(2).min_hold(3).min_hold_time("3h").session(Calendar::every("1d"))),
        "max_trades reentry_delay session min_hold min_hold_time"
    );
    assert_eq!(broken(rules().max_order(1.into()).limit_to_sizes()), "limit_to_sizes");
    let half = "0.5".parse().unwrap();
    assert_eq!(
        broken(rules().direction(Direction::Long).max_position(half).max_order(half)),
        "direction max_position max_order"
    );
}

#[test]
fn perfect_play_scores_all_of_every_period() {
    let hours = [0, 10, 30, 40, 50, 80].map(|hour| hour * 3_600_000_000_000);
    let ticks = Ticks::prices(&[1., 5., 4., 9., 2., 7.]).with_times(&hours).with_positions(&[1, 1, 1, 0, 1, 0]);
    let rules = Rules::builder().fee(2.into()).build().unwrap();
    let review = review(&rules, &Inquiry::default().with_periods(Calendar::every("1d")), &ticks).unwrap();
    let periods = review.periods.iter().map(|period| (period.profit.to_double(), period.capture_ratio()));
    assert_eq!(Vec::from_iter(periods), [2.0, 4.0, -2.0, 5.0].map(|profit| (profit, Some(1.0))));
}
