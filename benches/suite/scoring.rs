//! What calendars add to a stream, and labels beside the same two tables in numba.

use profit_service::{Include, Rules, Ticks};

use crate::{
    engine::solve,
    generator::{BATCH_TICKS, framed, stream, whole_numbers},
    measure::{block_on, cpu_seconds, figure, heading, in_turn, median_seconds, row},
    peers::{dollars, file_of, peer_script},
    support::{Server, best_with_fee, pb, walk},
};

const STREAM_TICKS: usize = 20_000_000;
const DAY_TICKS: usize = 100_000;
const LABEL_TICKS: usize = 1_000_000;

pub fn run() {
    heading("Calendars and labels");
    calendars();
    labels();
}

fn calendars() {
    let (server, prices) = (Server::start(""), walk(1, STREAM_TICKS));
    let batch = |(number, chunk): (usize, &[i64])| {
        let times = (number * BATCH_TICKS..)
            .take(chunk.len())
            .map(|at| (at * 86_400_000_000_000_usize.div_ceil(DAY_TICKS)) as i64);
        let ticks = pb::Ticks { fixed_prices: chunk.to_vec(), times: times.collect(), ..Default::default() };
        framed(&pb::StreamMaxProfitRequest { ticks: Some(ticks), ..Default::default() })
    };
    let batches: Vec<_> = prices.chunks(BATCH_TICKS).enumerate().map(batch).collect();
    let daily = Some(pb::Calendar { every: "1d".into(), ..Default::default() });
    let measure = |session: &Option<pb::Calendar>, periods: &Option<pb::Calendar>| {
        let expected: i64 = prices
            .chunks(if session.is_some() { DAY_TICKS } else { STREAM_TICKS })
            .map(|part| best_with_fee(part, 10))
            .sum();
        let rules = Some(pb::Rules { session: session.clone(), ..whole_numbers(None, 10).unwrap() });
        let include = Some(pb::Include { periods: periods.clone(), ..Default::default() });
        let before = cpu_seconds(server.id());
        let solution =
            block_on(stream(&server.address, pb::StreamMaxProfitRequest { rules, include, ticks: None }, &batches, 1));
        assert_eq!(
            (solution.profit, solution.periods.len()),
            (expected.to_string(), periods.iter().count() * STREAM_TICKS / DAY_TICKS)
        );
        [(cpu_seconds(server.id()) - before) * 1e9 / STREAM_TICKS as f64]
    };
    let [[plain], [sessions], [periods]] =
        in_turn(9, [&mut || measure(&None, &None), &mut || measure(&daily, &None), &mut || measure(&None, &daily)]);
    for (name, ours) in [("sessions", sessions), ("periods", periods)] {
        let work = format!("Server CPU a tick, a timed walk with a fee, daily {name} of 100,000 ticks");
        row(&work, &format!("{} ns", figure(ours)), &format!("without them, {} ns", figure(plain)), ours / plain);
    }
}

fn labels() {
    let prices = dollars(LABEL_TICKS);
    let file = file_of(&prices);
    let (rules, ticks) = (Rules::builder().fee_rate("0.001".parse().unwrap()).build().unwrap(), Ticks::prices(&prices));
    let label = || profit_service::solve(&rules, &Include::default().with_labels(), &ticks).unwrap().labels;
    let checksum: f64 = label().long_advantages[..LABEL_TICKS - 1].iter().map(|advantage| advantage.abs()).sum();
    let best = solve(&rules, &Include::default(), &ticks);
    let median = |work: &dyn Fn()| [median_seconds(21, work), checksum];
    let [[ours, _], [plan, _], [numba, theirs]] = in_turn(
        3,
        [
            &mut || median(&|| assert_eq!(label().known_indices.len(), LABEL_TICKS)),
            &mut || median(&|| assert_eq!(solve(&rules, &Include::default().with_trades(), &ticks), best)),
            &mut || peer_script("numba", "0.68.1", "two_tables.py", file.path()),
        ],
    );
    assert!((theirs / checksum - 1.0).abs() < 1e-6, "the advantages add up to {checksum}, and numba's to {theirs}");
    let (work, each) = ("Labels with advantages, a walk of 1M doubles at 0.1% a side", |seconds: f64| {
        format!("{} ms", figure(seconds * 1e3))
    });
    row(work, &each(ours), &format!("the plan with trades, {}", each(plan)), ours / plan);
    row(
        "The same",
        &each(ours),
        &format!("the two tables in numba, without known indices, {}", each(numba)),
        ours / numba,
    );
}
