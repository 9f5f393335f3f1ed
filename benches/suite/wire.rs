//! The server end to end: what solving adds to receiving the bytes.

use std::{process::Command, time::Instant};

use bytes::Bytes;
use tokio::task::JoinSet;
use tonic::transport::Channel;

use crate::{
    baselines::Baseline,
    generator::{BATCH_TICKS, batches, fixed, stream, whole_numbers},
    measure::{block_on, cpu_seconds, figure, heading, in_turn, row},
    shapes::Textbook,
    support::{Output, Server, fee, pb, prices, walk},
};

const TICKS: usize = 600 * BATCH_TICKS;
const ROUNDS: usize = 3;
const TURNS: usize = 7;

type Client = pb::profit_service_client::ProfitServiceClient<Channel>;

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
    heading("Server: one stream of a walk, in batches of 32,768 ticks");
    let (server, series) = (Server::start(""), walk(1, TICKS));
    let ours = |rules: &Option<pb::Rules>, batches: &[Bytes], expected| {
        cost(server.id(), ROUNDS * TICKS, checked(server.address.clone(), rules.clone(), batches.to_vec(), expected))
    };
    let (in_units, in_doubles) = (batches(&series, fixed), batches(&series, |chunk| prices(chunk.to_vec())));
    // Field 3 becomes field 15, which the schema does not have.
    let unknown: Vec<Bytes> =
        in_units.iter().map(|batch| [&batch[..5], &[15 << 3 | 2], &batch[6..]].concat().into()).collect();
    let (plain, millions) = (Baseline::start("plain"), |nanoseconds: f64| format!("{}M", figure(1e3 / nanoseconds)));
    for (name, cap, fee) in [("K = 2", Some(2), 0), ("a fee and no cap", None, 10)] {
        let (rules, answer) = (whole_numbers(cap, fee), expected(cap, fee, &series));
        let theirs = || checked(plain.address.clone(), rules.clone(), in_units.clone(), answer);
        let [[time, solving], [_, with_doubles], [_, receiving], [plain_time, _]] = in_turn(
            TURNS,
            [
                &mut || ours(&rules, &in_units, answer),
                &mut || ours(&rules, &in_doubles, answer),
                &mut || ours(&rules, &unknown, 0),
                &mut || cost(plain.child.id(), ROUNDS * TICKS, theirs()),
            ],
        );
        let other = format!("plain tonic service, {}", millions(plain_time));
        row(&format!("Ticks a second, {name}"), &millions(time), &other, plain_time / time);
        for (form, cpu) in [("fixed prices", solving), ("doubles", with_doubles)] {
            let other = format!("only receiving as many bytes, {} ns", figure(receiving));
            row(&format!("CPU a tick, {name}, {form}"), &format!("{} ns", figure(cpu)), &other, cpu / receiving);
        }
    }

    let (rules, answer) = (whole_numbers(Some(2), 0), expected(Some(2), 0, &series));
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
    let [[one, server_cpu], [two, _]] =
        in_turn(TURNS, [&mut || on_cores("0", &in_units, answer), &mut || on_cores("0,1", &in_units, answer)]);
    confine(&format!("0-{}", all_cores() - 1));
    let share = 100.0 * (1.0 - server_cpu / one);
    let other = format!("one core, {}, of which the generator takes {share:.0}%", millions(one));
    row("Ticks a second, K = 2, four streams on two cores", &millions(two), &other, one / two);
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
    let [our_calls, their_calls, our_messages, their_messages] = in_turn(
        TURNS,
        [
            &mut || cost(ours, CALLERS * CALLS, async { unary(server.profit(), Some("8")).await }),
            &mut || cost(theirs, CALLERS * CALLS, async { unary(bare.profit(), None).await }),
            &mut || cost(ours, MESSAGES, async { one_tick(server.profit(), MESSAGES / 2).await }),
            &mut || cost(theirs, MESSAGES, async { one_tick(bare.profit(), 0).await }),
        ],
    );
    let describe = |[time, cpu]: [f64; 2]| format!("{}k ({} µs of CPU each)", figure(1e6 / time), figure(cpu / 1e3));
    for (work, ours, theirs) in
        [("Small unary calls", our_calls, their_calls), ("One-tick messages", our_messages, their_messages)]
    {
        let other = format!("bare tonic handler, {}", describe(theirs));
        row(&format!("{work} a second"), &describe(ours), &other, theirs[0] / ours[0]);
    }
    let [ours, theirs] = [our_calls, their_calls].map(|[_, cpu]| cpu / 1e3);
    let other = format!("bare tonic handler, {} µs", figure(theirs));
    row("CPU of a small unary call", &format!("{} µs", figure(ours)), &other, ours / theirs);
}
