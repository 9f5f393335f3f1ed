//! Labels: their values, and the promise of their known indices.

use fastrand::Rng;

use super::{
    cases::{long_case, pick, short_case},
    continued,
    oracle::Case,
};
use crate::{
    engine::Backend,
    model::{Calendar, Include, Labels, Side},
};

fn labels(case: &Case) -> Labels {
    case.solve(Include::default().with_labels()).labels
}

/// As bits, so that NaN equals itself.
fn row(labels: &Labels, at: usize) -> [Option<u64>; 6] {
    let Labels { long_entry_advantages: long_entries, short_entry_advantages: short_entries, .. } = labels;
    [&labels.positions, &labels.long_advantages, &labels.short_advantages, &labels.profits, long_entries, short_entries]
        .map(|column| column.get(at).map(|value| value.to_bits()))
}

/// On its first tick every plan arrives flat, so there the advantages, which the search checks, are the entry's.
#[test]
fn an_entry_advantage_is_the_advantage_with_no_past() {
    let mut random = Rng::with_seed(23);
    for _ in 0..500 {
        let mut case = short_case(&mut random);
        case.terms.max_trades = None;
        case.terms.reentry_delay = 0;
        let whole = labels(&case);
        let length = whole.positions.len();
        for at in 0..length {
            let [_, long, short, ..] = row(&labels(&case.slice(at..length)), 0);
            assert_eq!(row(&whole, at)[4..], [long, short], "at {at}: {case:?}");
        }
    }
}

#[test]
fn advantages_agree_with_exhaustive_search() {
    let mut random = Rng::with_seed(20);
    for _ in 0..1500 {
        let mut case = short_case(&mut random);
        (case.terms.max_trades, case.terms.reentry_delay) = (None, 0);
        let (labels, best) = (labels(&case), case.best_through_each_state());
        for (at, [flat, others @ ..]) in best.into_iter().enumerate() {
            for ((side, column), held) in
                [(Side::Long, &labels.long_advantages), (Side::Short, &labels.short_advantages)].into_iter().zip(others)
            {
                assert_eq!(column.is_empty(), !case.sides().contains(&side));
                let Some(&got) = column.get(at) else { continue };
                match held.map(|held| case.money(held - flat.unwrap()).to_string().parse::<f64>().unwrap()) {
                    Some(expected) => assert!(
                        got == expected || (case.is_log() && (got - expected).abs() < 1e-10),
                        "{got}, {expected} at {at}: {case:?}"
                    ),
                    None => assert!(got.is_nan(), "{case:?}"),
                }
            }
            assert_eq!(labels.profits[at], case.slice(0..at + 1).solve(Include::default()).totals.profit.to_double());
        }
    }
}

#[test]
fn no_continuation_changes_a_row_that_was_said_to_be_known() {
    let (mut random, mut checked) = (Rng::with_seed(21), 0);
    for number in 0..500 {
        let mut case = long_case(&mut random, number).slice(0..50);
        case.terms.max_trades = case.terms.max_trades.filter(|_| random.u8(..4) == 0);
        case.terms.min_hold = pick(&mut random, &[0, 0, 0, 3]);
        case.terms.session = pick(&mut random, &[None, None, Some("5s")]).map(Calendar::every);
        let whole = labels(&case);
        for _ in 0..6 {
            let kept = random.usize(1..=50);
            let other = labels(&if random.bool() { continued(&mut random, &case, kept) } else { case.slice(0..kept) });
            for at in (0..kept).filter(|&at| whole.known_indices[at] < kept as u64) {
                assert_eq!(row(&other, at), row(&whole, at), "row {at} of {kept}: {case:?}");
                checked += 1;
            }
        }
        assert!((0..).zip(&whole.known_indices).all(|(at, known)| (at..=50).contains(known)));
    }
    assert!(checked > 20_000, "only {checked} rows were known");
}

#[test]
fn labels_follow_the_plan_whatever_the_batches() {
    let mut random = Rng::with_seed(22);
    for number in 0..100 {
        let case = long_case(&mut random, number);
        let (ticks, include) = (case.ticks(), Include::default().with_labels().with_trades());
        let whole = case.solve(include.clone());
        let pieces =
            case.solve_in(&[ticks.slice(0, 0..7), ticks.slice(0, 7..ticks.len())], include, Backend::default());
        assert_eq!(format!("{pieces:?}"), format!("{whole:?}"));
        let mut positions = vec![0.0; ticks.len()];
        for trade in &whole.trades {
            positions[trade.entry.index as usize..trade.exit.index as usize].fill(if trade.side == Side::Long {
                1.0
            } else {
                -1.0
            });
        }
        assert_eq!(whole.labels.positions, positions);
    }
}
