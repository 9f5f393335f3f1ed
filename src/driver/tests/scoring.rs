//! Sessions, periods, quantities and the caller's own fills.

use fastrand::Rng;

use super::cases::{long_case, pick, time_of};
use crate::{
    engine::Backend,
    model::{Calendar, Decimal, ErrorKind, Fill, Include, Rules, Side, Ticks},
    solve,
};

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

#[test]
fn sessions_stand_alone_and_periods_are_the_growth_of_the_totals() {
    let mut random = Rng::with_seed(30);
    for number in 0..200 {
        let plain = long_case(&mut random, number).slice(0..50);
        let mut case = plain.clone();
        // Ten ticks a session, and two or thirty a period.
        case.terms.session = Some(Calendar::every("5s"));
        let include = Include::default().with_trades().with_periods(Calendar::every(pick(&mut random, &["1s", "15s"])));
        let (ticks, cut) = (case.ticks(), random.usize(..50));
        let answer =
            case.solve_in(&[ticks.slice(0, 0..cut), ticks.slice(0, cut..50)], include.clone(), Backend::default());
        assert_eq!(answer, case.solve(include));
        let sessions =
            (0..5).map(|session| plain.slice(10 * session..10 * session + 10).solve(Include::default()).totals);
        assert_eq!(case.units(answer.totals.profit), sessions.map(|totals| case.units(totals.profit)).sum());
        for trade in &answer.trades {
            let next_session = trade.entry.index / 10 * 10 + 10;
            assert!(trade.exit.index < next_session && trade.settled_index.unwrap_or(50) <= next_session, "{trade:?}");
        }
        let (mut count, mut sum) = (0, 0);
        for period in &answer.periods {
            assert!(
                period.start_time <= time_of(count as i64)
                    && (count == 0 || period.start_time == time_of(count as i64))
            );
            (count, sum) = (count + period.tick_count as usize, sum + case.units(period.profit));
            assert_eq!(sum, case.units(case.slice(0..count).solve(Include::default()).totals.profit));
        }
        assert_eq!(count, 50);
    }
}

#[test]
fn the_best_plan_fed_back_as_fills_captures_everything() {
    let mut random = Rng::with_seed(31);
    for number in 0..200 {
        let mut case = long_case(&mut random, number);
        if case.is_log() {
            continue;
        }
        let one_unit = case.solve(Include::default()).totals.profit;
        let quantity = *case.terms.max_position.insert(decimal(pick(&mut random, &["59", "0.002", "1e3"])));
        let plan = case.solve(Include::default().with_trades());
        assert_eq!(Some(plan.totals.profit), one_unit.times(quantity));
        let fills = plan.trades.iter().flat_map(|trade| {
            let opened = if trade.side == Side::Long { quantity } else { quantity.negated() };
            [Fill::new(trade.entry.index, opened), Fill::new(trade.exit.index, opened.negated())]
        });
        let totals =
            solve(&case.rules(), &Include::default(), &case.ticks().with_fills(Vec::from_iter(fills))).unwrap().totals;
        assert_eq!(
            (totals.achieved_profit.unwrap_or_default(), totals.broken_rules.names().count()),
            (plan.totals.profit, 0)
        );
    }
}

#[test]
fn fills_pay_their_own_fees_or_the_rules_and_say_what_they_broke() {
    let rules =
        Rules::builder().fee(decimal("0.5")).fee_rate(decimal("0.01")).session(Calendar::every("1s")).build().unwrap();
    let own = Fill { price: Some(decimal("10.2")), fee: Some(decimal("-0.1")), ..Fill::new(0, 3.into()) };
    let ticks = Ticks::quotes(&[10.0, 20.0, 30.0], &[11.0, 21.0, 31.0]).with_times(&[0, 1, 1_000_000_000]);
    let totals =
        solve(&rules, &Include::default(), &ticks.with_fills(&[own, Fill::new(1, (-5).into())])).unwrap().totals;
    // -30.6 + 0.1, then 100 - 1 - 3 * 0.5, and the short closed at the end: -62 - 0.62 - 2 * 0.5.
    assert_eq!(totals.achieved_profit, Some(decimal("3.38")));
    assert_eq!(Vec::from_iter(totals.broken_rules.names()), ["direction", "max_position", "session"]);
}

#[test]
fn a_total_past_37_digits_names_its_field_and_tick() {
    let (fine, large) = (Rules::builder().scale(18).fee_rate(decimal("1e-8")), decimal("999999999999.99999999"));
    let ticks = Ticks::prices(&[1.0, 3.0]);
    let best = solve(&fine.clone().max_position(large).build().unwrap(), &Include::default(), &ticks).unwrap_err();
    let fill = Fill { price: Some(decimal("1.234567890123456789")), ..Fill::new(1, large) };
    let own = solve(&fine.build().unwrap(), &Include::default(), &ticks.with_fills(vec![fill])).unwrap_err();
    for (error, field) in [(best, "rules.max_position"), (own, "ticks.fills")] {
        assert!(
            error.kind() == ErrorKind::Limit && error.to_string().starts_with(&format!("by tick 1, {field}")),
            "{error}"
        );
    }
}

#[test]
fn a_multiplier_does_what_scaling_the_prices_does() {
    let mut random = Rng::with_seed(32);
    for _ in 0..300 {
        let multiplier = decimal(pick(&mut random, &["50", "0.1", "12.5", "0.00673421", "999999999"]));
        let prices = Vec::from_iter((0..40).map(|_| random.i64(-20..200)));
        let positions = Vec::from_iter(prices.iter().map(|_| random.i32(-1..=1)));
        let fee =
            multiplier.times(decimal(pick(&mut random, &["0", "3", "41"]))).unwrap().plus(decimal("0.07")).unwrap();
        let rules = Rules::builder().fee(fee).fee_rate(decimal(pick(&mut random, &["0", "0.0005"])));
        let rules = rules.direction(crate::Direction::Both).reentry_delay(random.u32(..2));
        let (digits, exponent) = multiplier.parts();
        let scaled = Vec::from_iter(prices.iter().map(|price| price * digits as i64));
        let answer = |rules: crate::RulesBuilder, prices: &[i64]| {
            let ticks = Ticks::fixed_prices(prices).with_positions(&positions);
            let solution =
                solve(&rules.build().unwrap(), &Include::default().with_trades().with_labels(), &ticks).unwrap();
            let profits = Vec::from_iter(solution.trades.iter().map(|trade| trade.profit));
            (solution.totals, profits, format!("{:?}", solution.labels))
        };
        let expected = answer(rules.clone().scale(exponent.unsigned_abs()), &scaled);
        assert_eq!(
            answer(rules.scale(0).multiplier(multiplier), &prices),
            expected,
            "{multiplier} with a fee of {fee}"
        );
    }
}
