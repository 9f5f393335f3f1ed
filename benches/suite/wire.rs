//! The server end to end: what solving adds to receiving the bytes.

use std::{process::Command, time::Instant};

use bytes::Bytes;
use tokio::task::JoinSet;
use tonic::transport::Channel;

use crate::{
    baselines::Baseline,
    generator::{BATCH_TICKS, batches, fixed, stream, whole_numbers},
    measure::{Target, block_on, cpu_seconds, figure, heading, percentile, row},
    shapes::{self, Textbook},
    support::{Output, Server, fee, pb, prices, walk},
};

const TICKS: usize = 600 * BATCH_TICKS;
const ROUNDS: usize = 3;
const REPEATS: usize = 7;

type Client = pb::profit_service_client::ProfitServiceClient<Channel>;

/// Medians of several measurements, taken in turn so that drift in the machine hits all alike.
fn in_turn<const N: usize, const M: usize>(mut work: [&mut dyn FnMut() -> [f64; M]; N]) -> [[f64; M]; N] {
    let samples: Vec<[[f64; M]; N]> = (0..REPEATS).map(|_| work.each_mut().map(|work| work())).collect();
    let median = |at: usize, field: usize| {
        percentile(&mut samples.iter().map(|sample| sample[at][field]).collect::<Vec<_>>(), 0.5)
    };
    std::array::from_fn(|at| std::array::from_fn(|field| median(at, field)))
}

/// Nanoseconds for each of `count` items: on the clock, and of the server's processor time.
fn cost(server_id: u32, count: usize, work: impl Future<Output = ()>) -> [f64; 2] {
    let started = Instant::now();
    let clocks = || [started.elapsed().as_secs_f64(), cpu_seconds(server_id)];
    let before = clocks();
    block_on(work);
    let after = clocks();
    std::array::from_fn(|at| (after[at] - before[at]) * 1e9 / count as f64)
}

async fn checked(address: String, rules: Option<pb::Rules>, batches: Vec<Bytes>, expected: i64) {
    let opening = pb::StreamMaxProfitRequest { rules, ..Default::default() };
    assert_eq!(stream(&address, opening, &batches, ROUNDS).await.profit, expected.to_string());
}

fn expected(cap: Option<u32>, fee: i64, prices: &[i64]) -> i64 {
    Textbook::new(cap, fee).feed(prices.iter().copied().cycle().take(ROUNDS * prices.len()))
}

pub fn run() {
    heading("Server: streams of 32,768-tick batches");
    let (server, series) = (Server::start(""), walk(1, TICKS));
    let ours = |rules: &Option<pb::Rules>, batches: &[Bytes], expected| {
        cost(server.id(), ROUNDS * TICKS, checked(server.address.clone(), rules.clone(), batches.to_vec(), expected))
    };
    let (in_units, in_doubles) = (batches(&series, fixed), batches(&series, |chunk| prices(chunk.to_vec())));
    // Field 3 becomes field 15, which the schema does not have.
    let unknown: Vec<Bytes> =
        in_units.iter().map(|batch| [&batch[..5], &[15 << 3 | 2], &batch[6..]].concat().into()).collect();
    let real = shapes::real(TICKS).map(|prices| (batches(&prices, fixed), prices));
    let mut cases = vec![
        ("`fixed_prices`, K = 2", Some(2), 0, &in_units, &series, 1.75),
        ("`fixed_prices`, K = 100", Some(100), 0, &in_units, &series, 1.75),
        ("`fixed_prices`, fee, no cap", None, 10, &in_units, &series, 2.25),
        ("doubles, K = 2", Some(2), 0, &in_doubles, &series, 2.25),
    ];
    cases.extend(real.iter().map(|(batches, prices)| ("real ticks, fee, no cap", None, 150, batches, prices, 2.25)));
    for (name, cap, fee, batches, prices, most) in cases {
        let (rules, answer) = (whole_numbers(cap, fee), expected(cap, fee, prices));
        let [[_, solving], [_, receiving]] =
            in_turn([&mut || ours(&rules, batches, answer), &mut || ours(&rules, &unknown, 0)]);
        let other = format!("the same bytes in an unknown field, {} ns", figure(receiving));
        row(
            &format!("CPU a tick, {name}"),
            &format!("{} ns", figure(solving)),
            &other,
            solving / receiving,
            Target::AtMost(most),
        );
    }

    let (plain, rules, answer) = (Baseline::start("plain"), whole_numbers(Some(2), 0), expected(Some(2), 0, &series));
    let theirs =
        &mut || cost(plain.child.id(), ROUNDS * TICKS, checked(plain.address.clone(), None, in_units.clone(), answer));
    let [[tuned, ..], [stock, ..]] = in_turn([&mut || ours(&rules, &in_units, answer), theirs]);
    let millions = |nanoseconds: f64| format!("{}M", figure(1e3 / nanoseconds));
    row(
        "Ticks a second, K = 2",
        &millions(tuned),
        &format!("plain tonic service, {}", millions(stock)),
        stock / tuned,
        Target::AtLeast(3.0),
    );

    // The generator is confined with the server, since it has no core of its own.
    let confine = |cores: &str| {
        for id in [server.id(), std::process::id()] {
            // It fails if a thread ends meanwhile.
            assert!(
                (0..5)
                    .any(|_| Output::of(Command::new("taskset").args(["-acp", cores, &id.to_string()]), b"").code == 0)
            );
        }
    };
    let on_cores = |cores: &str, batches: &[Bytes], answer: i64| {
        confine(cores);
        cost(server.id(), 4 * ROUNDS * TICKS, async {
            let client = |_| {
                let work = checked(server.address.clone(), rules.clone(), batches.to_vec(), answer);
                std::thread::spawn(|| block_on(work))
            };
            [(); 4].map(client).into_iter().for_each(|client| client.join().unwrap());
        })
    };
    let [solving_on_one, solving_on_two, receiving_on_one, receiving_on_two] = in_turn([
        &mut || on_cores("0", &in_units, answer),
        &mut || on_cores("0,1", &in_units, answer),
        &mut || on_cores("0", &unknown, 0),
        &mut || on_cores("0,1", &unknown, 0),
    ]);
    confine(&format!("0-{}", all_cores() - 1));
    for (work, [one, server_cpu], [two, _], target) in [
        ("Ticks a second, four streams on two cores", solving_on_one, solving_on_two, Target::AtLeast(1.7)),
        ("The same bytes in an unknown field", receiving_on_one, receiving_on_two, Target::None),
    ] {
        let share = 100.0 * (1.0 - server_cpu / one);
        let other = format!("one core, {}, of which the generator takes {share:.0}%", millions(one));
        row(work, &millions(two), &other, one / two, target);
    }
}

fn all_cores() -> usize {
    std::fs::read_to_string("/proc/cpuinfo").unwrap().lines().filter(|line| line.starts_with("processor")).count()
}

pub fn small_messages() {
    const CALLERS: usize = 32;
    const CALLS: usize = 1000;
    const MESSAGES: usize = 2_000_000;
    let unary = async |client: Client, expected: Option<&'static str>| {
        let caller = |mut client: Client| async move {
            for _ in 0..CALLS {
                let request =
                    pb::MaxProfitRequest { rules: fee("2"), include: None, ticks: prices([1, 3, 2, 8, 4, 9]) };
                let solution = client.max_profit(request).await.unwrap().into_inner().solution;
                assert_eq!(solution.as_ref().map(|solution| &*solution.profit), expected);
            }
        };
        (0..CALLERS).map(|_| caller(client.clone())).collect::<JoinSet<_>>().join_all().await;
    };
    let one_tick = async |mut client: Client, expected: usize| {
        let messages =
            (0..MESSAGES as i64).map(|at| pb::StreamMaxProfitRequest { ticks: prices([at % 2]), ..Default::default() });
        let solution = client.stream_max_profit(tokio_stream::iter(messages)).await.unwrap().into_inner().solution;
        assert_eq!(solution.unwrap().profit, expected.to_string());
    };
    heading("Server: small messages");
    let server = Server::start("");
    let bare = Baseline::start("bare");
    let (ours, theirs) = (server.id(), bare.child.id());
    let [our_calls, their_calls, our_messages, their_messages] = in_turn([
        &mut || cost(ours, CALLERS * CALLS, async { unary(server.profit(), Some("8")).await }),
        &mut || cost(theirs, CALLERS * CALLS, async { unary(bare.profit(), None).await }),
        &mut || cost(ours, MESSAGES, async { one_tick(server.profit(), MESSAGES / 2).await }),
        &mut || cost(theirs, MESSAGES, async { one_tick(bare.profit(), 0).await }),
    ]);
    let describe = |[time, cpu]: [f64; 2]| format!("{}k ({} µs of CPU each)", figure(1e6 / time), figure(cpu / 1e3));
    for (work, ours, theirs) in
        [("Small unary calls", our_calls, their_calls), ("One-tick messages", our_messages, their_messages)]
    {
        let other = format!("bare tonic handler, {}", describe(theirs));
        row(&format!("{work} a second"), &describe(ours), &other, theirs[0] / ours[0], Target::AtLeast(0.85));
    }
}
