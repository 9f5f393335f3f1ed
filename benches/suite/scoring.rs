//! What calendars add to a stream, and labels beside the same two tables in numba.

use std::cell::RefCell;

use profit_service::{Event, Include, Rules, Ticks};

use crate::{
    engine::{Vectors, solve_with},
    generator::{BATCH_TICKS, framed, stream, whole_numbers},
    measure::{block_on, cpu_seconds, figure, heading, in_turn, median_seconds, row},
    peers::{dollars, file_of, peer_script},
    support::{Server, best_with_fee, pb, walk},
};

const STREAM_TICKS: usize = 20_000_000;
const DAY_TICKS: usize = 100_000;

pub fn run() {
    heading("Calendars and labels");
    calendars();
    labels(Vectors::Best);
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

/// The system's allocator reuses columns of a million rows when it can, and never those of ten million.
pub fn labels(vectors: Vectors) {
    labels_of(vectors, 1, 21);
    labels_of(vectors, 10, 5);
}

fn labels_of(vectors: Vectors, millions: usize, runs: usize) {
    let prices = dollars(millions * 1_000_000);
    let file = file_of(&prices);
    let rules = Rules::builder().fee_rate("0.001".parse().unwrap()).build().unwrap();
    let ticks = Ticks::prices(&prices);
    let label = || {
        let mut solver = vectors.solver(&rules, &Include::default().with_labels());
        solver.feed(&ticks).unwrap();
        let Some(Event::Labels(labels)) = solver.finish().unwrap().next() else { panic!("labels come first") };
        labels
    };
    // As in the peer's loop, each result lives until the next one is there.
    let latest = RefCell::new(label());
    let checksum: f64 = latest.borrow().long_advantages[..prices.len() - 1].iter().map(|value| value.abs()).sum();
    let plan = |include: &Include| solve_with(vectors, &rules, include, &ticks);
    let best = plan(&Include::default());
    let median = |work: &dyn Fn()| [median_seconds(runs, work), checksum];
    let [[ours, _], [plan, _], [numba, theirs]] = in_turn(
        3,
        [
            &mut || median(&|| assert_eq!(latest.replace(label()).known_indices.len(), prices.len())),
            &mut || median(&|| assert_eq!(plan(&Include::default().with_trades()), best)),
            &mut || peer_script("numba", "0.68.1", "two_tables.py", file.path()),
        ],
    );
    assert!((theirs / checksum - 1.0).abs() < 1e-6, "the advantages add up to {checksum}, and numba's to {theirs}");
    let each = |seconds: f64| format!("{} ms", figure(seconds * 1e3));
    let work = format!("Labels with advantages, a walk of {millions}M doubles at 0.1% a side");
    row(&work, &each(ours), &format!("the two tables in numba, without known indices, {}", each(numba)), ours / numba);
    row("The same", &each(ours), &format!("the plan with trades, {}", each(plan)), ours / plan);
}
