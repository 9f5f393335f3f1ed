//! Ten thousand open streams, beside clients that misbehave. It runs on loopback for a fixed time.

use std::time::{Duration, Instant};

use Misbehaviour::*;
use tokio::{task::JoinSet, time::sleep};
use tonic::{Code, codec::CompressionEncoding};
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
    server_reflection_request::MessageRequest,
};

use crate::{
    generator::{BATCH_TICKS, call, fixed, whole_numbers},
    measure::{block_on, fact, figure, heading, memory_mib, percentile, row},
    support::{Server, TRADES, assert_serves, best_with_fee, endpoint, fee, open_stream, pb, prices, walk},
};

const STREAMS: usize = 10_000;
const CONNECTIONS: usize = 100;
/// Enough costly calls at once to take every worker of their class several times over.
const CROWD: usize = 70;
const BUDGET_MIB: f64 = 512.0;
const DURATION: Duration = Duration::from_secs(30);

type Client = pb::profit_service_client::ProfitServiceClient<tonic::transport::Channel>;

fn connect(address: &str) -> Client {
    Client::new(endpoint(format!("http://{address}")).connect_lazy())
}

/// The 99th percentile of small calls, a millisecond apart, in microseconds.
async fn probe(address: &str, duration: Duration) -> f64 {
    let (mut client, mut times, end) = (connect(address), Vec::new(), Instant::now() + duration);
    while Instant::now() < end {
        let started = Instant::now();
        assert_serves(&mut client).await;
        times.push(started.elapsed().as_secs_f64() * 1e6);
        sleep(Duration::from_millis(1)).await;
    }
    percentile(&mut times, 0.99)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Misbehaviour {
    NeverReads,
    Cancels,
    SendsJunk,
    Narrows,
    CostlyAndLong,
    CostlyAndShort,
    Inflates,
    FloodsReflection,
}

/// One round of one kind of bad behaviour. Returns how the call ended, where the client stayed to see.
async fn misbehave(kind: Misbehaviour, address: &str) -> Option<Code> {
    let watch = |rules, include, ticks| pb::WatchMaxProfitRequest { rules, include, ticks };
    let (mut client, (sender, requests)) = (connect(address), open_stream());
    match kind {
        // Sends trades and reads none.
        NeverReads => {
            let responses = client.watch_max_profit(requests).await.unwrap().into_inner();
            for _ in 0..40 {
                let _ =
                    sender.send(watch(whole_numbers(None, 0), TRADES, fixed(&[1, 2].repeat(BATCH_TICKS / 2)))).await;
            }
            drop(sender);
            crate::support::drain(responses).await.1.err().map(|status| status.code())
        }
        // Cancels in mid-stream.
        Cancels => {
            let _responses = client.watch_max_profit(requests).await.unwrap();
            let _ = sender.send(watch(whole_numbers(Some(5000), 0), TRADES, fixed(&walk(1, BATCH_TICKS)))).await;
            sleep(Duration::from_millis(20)).await;
            None
        }
        // Sends bytes that are no message.
        SendsJunk => {
            let junk = bytes::Bytes::from_static(&[0, 0, 0, 0, 3, 0xff, 0xff, 0xff]);
            Some(Code::from(
                call(address, "ProfitService/StreamMaxProfit", [junk].into_iter(), |(): ()| {}).await as i32,
            ))
        }
        // Narrows forever, and asks for the frontier, which must keep every swing.
        Narrows => {
            let include = Some(pb::Include { frontier: true, ..Default::default() });
            let mut responses = client.watch_max_profit(requests).await.unwrap().into_inner();
            for start in (0..1 << 40).step_by(BATCH_TICKS) {
                let narrowing: Vec<i64> =
                    (start..start + BATCH_TICKS as i64).map(|at| ((1 << 40) - at) * (at % 2 * 2 - 1)).collect();
                let _ = sender.send(watch(whole_numbers(None, 0), include.clone(), fixed(&narrowing))).await;
                if let Err(status) = responses.message().await {
                    return Some(status.code());
                }
                sleep(Duration::from_millis(5)).await;
            }
            None
        }
        // Sends a few kilobytes that inflate to 56 MB.
        Inflates => {
            let request = pb::MaxProfitRequest {
                rules: whole_numbers(None, 0),
                include: None,
                ticks: fixed(&vec![1; 7_000_000]),
            };
            let answer = client.send_compressed(CompressionEncoding::Zstd).max_profit(request).await;
            Some(answer.map_or_else(|status| status.code(), |_| Code::Ok))
        }
        // Asks for the schema without end, reads none of it, and then sends a request that inflates to 30 MB.
        FloodsReflection => {
            let ask = |host| ServerReflectionRequest {
                host,
                message_request: Some(MessageRequest::FileContainingSymbol("profit.v1.Rules".into())),
            };
            let mut client = ServerReflectionClient::new(endpoint(format!("http://{address}")).connect_lazy());
            let _unread = client.server_reflection_info(tokio_stream::iter(vec![ask(String::new()); 100_000])).await;
            let large = tokio_stream::iter([ask("x".repeat(30 << 20))]);
            let _refused = client.send_compressed(CompressionEncoding::Zstd).server_reflection_info(large).await;
            sleep(Duration::from_secs(1)).await;
            None
        }
        // The most expensive rules that are legal, on a long series or, for the crowd, a short one.
        CostlyAndLong | CostlyAndShort => {
            let rules = pb::Rules {
                direction: pb::Direction::Both.into(),
                reentry_delay: 50,
                ..whole_numbers(Some(10_000), 0).unwrap()
            };
            let request = pb::MaxProfitRequest {
                rules: Some(rules),
                include: TRADES,
                ticks: fixed(&walk(1, if kind == CostlyAndLong { 1_000_000 } else { 20_000 })),
            };
            Some(client.max_profit(request).await.map_or_else(|status| status.code(), |_| Code::Ok))
        }
    }
}

/// Two clients of each kind and the crowd, until the time is up. Returns the rounds that ended.
async fn misbehave_for_a_while(address: String) -> usize {
    let client = |kind: Misbehaviour| {
        let (address, end) = (address.clone(), tokio::time::Instant::now() + DURATION);
        async move {
            let mut rounds = 0;
            while let Ok(code) = tokio::time::timeout_at(end, misbehave(kind, &address)).await {
                let expected = if kind == SendsJunk { Code::Internal } else { Code::ResourceExhausted };
                assert!(
                    code.is_none_or(|code| code == expected
                        || (matches!(kind, CostlyAndLong | CostlyAndShort | Inflates) && code == Code::Ok)),
                    "{kind:?}: {code:?}"
                );
                rounds += 1;
                sleep(Duration::from_millis(20)).await;
            }
            rounds
        }
    };
    let kinds = [NeverReads, Cancels, SendsJunk, Narrows, CostlyAndLong, Inflates, FloodsReflection];
    kinds
        .into_iter()
        .chain(kinds)
        .chain([CostlyAndShort; CROWD])
        .map(client)
        .collect::<JoinSet<_>>()
        .join_all()
        .await
        .iter()
        .sum()
}

/// Opens the streams, says so, and gives each a tick every five seconds while `DURATION` lasts. Returns the answers checked.
async fn behave(address: String, opened: std::sync::mpsc::SyncSender<()>) -> usize {
    let (clients, mut streams) = ([(); CONNECTIONS].map(|()| connect(&address)), Vec::new());
    for number in 0..STREAMS {
        let (sender, requests) = open_stream();
        sender.send(pb::WatchMaxProfitRequest { rules: fee("2"), include: TRADES, ticks: None }).await.unwrap();
        let mut responses =
            clients[number % CONNECTIONS].clone().watch_max_profit(requests).await.unwrap().into_inner();
        responses.message().await.unwrap();
        streams.push((sender, responses, walk(number as u64, 6)));
    }
    (0..2).for_each(|_| opened.send(()).unwrap());
    let follow = |(number, (sender, mut responses, series)): (
        usize,
        (tokio::sync::mpsc::Sender<_>, tonic::Streaming<pb::WatchMaxProfitResponse>, Vec<i64>),
    )| async move {
        let (period, start) = (DURATION / series.len() as u32, tokio::time::Instant::now());
        for at in 0..series.len() {
            tokio::time::sleep_until(start + period.mul_f64(at as f64 + number as f64 / STREAMS as f64)).await;
            sender.send(pb::WatchMaxProfitRequest { ticks: prices([series[at]]), ..Default::default() }).await.unwrap();
            let solution = responses.message().await.unwrap().unwrap().solution.unwrap();
            assert_eq!(solution.profit, best_with_fee(&series[..=at], 2).to_string());
        }
        tokio::time::sleep_until(start + DURATION + Duration::from_secs(1)).await;
        series.len()
    };
    streams.into_iter().enumerate().map(follow).collect::<JoinSet<_>>().join_all().await.iter().sum()
}

/// Load comes from threads of low priority, as it would from other machines that do not share the probe's cores.
fn in_background<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> std::thread::JoinHandle<T> {
    std::thread::spawn(|| {
        rustix::process::nice(10).unwrap();
        block_on(work)
    })
}

pub fn run() {
    heading("Soak: 10,000 open streams beside misbehaving clients for 30 s");
    let server = Server::start(&format!("--memory-budget {BUDGET_MIB}MiB --stall-timeout 2s"));
    let resident = || memory_mib(server.id(), "VmRSS").unwrap();
    let (idle, empty) = (block_on(probe(&server.address, DURATION / 6)), resident());

    let (opened, wait) = std::sync::mpsc::sync_channel(0);
    let good = in_background(behave(server.address.clone(), opened));
    wait.recv().unwrap();
    let with_streams = resident();
    wait.recv().unwrap();
    let bad = in_background(misbehave_for_a_while(server.address.clone()));
    let loaded = block_on(probe(&server.address, DURATION));
    let (answers, rounds) = (good.join().unwrap(), bad.join().unwrap());
    server.wait_for_metric("profit_open_streams", |streams| streams == 0.0);
    server.wait_for_metric("profit_memory_used_bytes", |bytes| bytes == 0.0);
    block_on(probe(&server.address, DURATION / 2));

    let microseconds = |time: f64| format!("{} µs", figure(time));
    row(
        "Small unary call, 99th percentile",
        &microseconds(loaded),
        &format!("idle, {}", microseconds(idle)),
        loaded / idle,
    );
    fact("Answers checked; rounds of misbehaviour", &format!("{answers}; {rounds}"));
    fact("Memory for each idle stream", &format!("{} KiB", figure((with_streams - empty) * 1024.0 / STREAMS as f64)));
    let growth = memory_mib(server.id(), "VmHWM").unwrap() - empty;
    row(
        "Peak memory above the empty server",
        &format!("{} MiB", figure(growth)),
        &format!("the budget, {BUDGET_MIB} MiB"),
        growth / BUDGET_MIB,
    );
    fact("Memory 15 s afterwards", &format!("{} MiB (empty: {})", figure(resident()), figure(empty)));
}
