//! Thousands of open streams, beside clients that misbehave. It runs on loopback for a fixed time.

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
    support::{
        Server, TRADES, best_with_fee, drain, either_direction, endpoint, every_second, fee, open_stream, pb, prices,
        walk, zigzag,
    },
};

/// Each budget in MiB, with the number of streams that take a little over half of it.
const RUNS: [(f64, usize); 2] = [(64.0, 1000), (512.0, 10_000)];
const CONNECTIONS: usize = 100;
/// Enough costly calls at once to take every worker of their class several times over.
const CROWD: usize = 70;
/// Of each kind of heavy answer, and of stalled readers.
const HEAVY_CLIENTS: usize = 20;
const STORED_TICKS: u64 = 500_000;
const DURATION: Duration = Duration::from_secs(30);

type Client = pb::profit_service_client::ProfitServiceClient<tonic::transport::Channel>;

fn connect(address: &str) -> Client {
    Client::new(endpoint(format!("http://{address}")).connect_lazy())
}

/// The 99th percentile of small calls, a millisecond apart, in microseconds. Also the share that was refused.
async fn probe(address: &str, duration: Duration) -> (f64, f64) {
    let (mut client, mut times, end) = (connect(address), Vec::new(), Instant::now() + duration);
    let mut refused_count = 0;
    while Instant::now() < end {
        let started = Instant::now();
        let request = pb::MaxProfitRequest { rules: fee("2"), include: None, ticks: prices([1, 3, 2, 8, 4, 9]) };
        match client.max_profit(request).await {
            Ok(reply) => assert_eq!(reply.into_inner().solution.unwrap().profit, "8"),
            Err(status) if status.code() == Code::ResourceExhausted => refused_count += 1,
            Err(status) => panic!("{status}"),
        }
        times.push(started.elapsed().as_secs_f64() * 1e6);
        sleep(Duration::from_millis(1)).await;
    }
    (percentile(&mut times, 0.99), f64::from(refused_count) / times.len() as f64)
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
    HeavyReply,
    HeavyStream,
    StallsOnStored,
}

/// One round of one kind of bad behaviour. It fails as its call did, where the client stayed to see.
async fn misbehave(kind: Misbehaviour, address: &str) -> tonic::Result<()> {
    let watch = |rules, include, ticks| pb::WatchMaxProfitRequest { rules, include, ticks };
    let (mut client, (sender, requests)) = (connect(address), open_stream());
    match kind {
        // Sends trades and reads none.
        NeverReads => {
            let responses = client.watch_max_profit(requests).await?.into_inner();
            for _ in 0..40 {
                let _ =
                    sender.send(watch(whole_numbers(None, 0), TRADES, fixed(&[1, 2].repeat(BATCH_TICKS / 2)))).await;
            }
            drop(sender);
            drain(responses).await.1
        }
        // Cancels in mid-stream.
        Cancels => {
            let _responses = client.watch_max_profit(requests).await?;
            let _ = sender.send(watch(whole_numbers(Some(5000), 0), TRADES, fixed(&walk(1, BATCH_TICKS)))).await;
            sleep(Duration::from_millis(20)).await;
            Ok(())
        }
        // Sends bytes that are no message.
        SendsJunk => {
            let junk = bytes::Bytes::from_static(&[0, 0, 0, 0, 3, 0xff, 0xff, 0xff]);
            let code = call(address, "ProfitService/StreamMaxProfit", [junk].into_iter(), |(): ()| {}).await;
            Err(tonic::Status::new(Code::from(code as i32), ""))
        }
        // Narrows forever, and asks for the frontier, which must keep every swing.
        Narrows => {
            let include = Some(pb::Include { frontier: true, ..Default::default() });
            let mut responses = client.watch_max_profit(requests).await?.into_inner();
            for start in (0..1 << 40).step_by(BATCH_TICKS) {
                let narrowing: Vec<i64> =
                    (start..start + BATCH_TICKS as i64).map(|at| ((1 << 40) - at) * (at % 2 * 2 - 1)).collect();
                let _ = sender.send(watch(whole_numbers(None, 0), include.clone(), fixed(&narrowing))).await;
                responses.message().await?;
                sleep(Duration::from_millis(5)).await;
            }
            Ok(())
        }
        // Sends a few kilobytes that inflate to 56 MB.
        Inflates => {
            let request = pb::MaxProfitRequest {
                rules: whole_numbers(None, 0),
                include: None,
                ticks: fixed(&vec![1; 7_000_000]),
            };
            client.send_compressed(CompressionEncoding::Zstd).max_profit(request).await.map(drop)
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
            Ok(())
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
            client.max_profit(request).await.map(drop)
        }
        // A trade and a period for every tick, in one reply or in pieces with the frontier.
        HeavyReply | HeavyStream => {
            let include =
                pb::Include { trades: true, frontier: kind == HeavyStream, periods: every_second(), curves: false };
            let (rules, include, ticks) = (either_direction(), Some(include), zigzag(0..32_000));
            let solution = if kind == HeavyReply {
                client.max_profit(pb::MaxProfitRequest { rules, include, ticks }).await?.into_inner().solution
            } else {
                let responses = client.watch_max_profit(tokio_stream::iter([watch(rules, include, ticks)])).await?;
                let (mut pieces, ending) = drain(responses.into_inner()).await;
                ending.map(|()| pieces.pop().unwrap().solution)?
            };
            assert_eq!(solution.unwrap().profit, "31999");
            Ok(())
        }
        // Asks for a stored series' ticks and its trades, and reads neither.
        StallsOnStored => {
            let channel = endpoint(format!("http://{address}")).initial_stream_window_size(1 << 16).connect_lazy();
            let mut client = pb::series_service_client::SeriesServiceClient::new(channel);
            let _ticks = client.read_ticks(pb::ReadTicksRequest { name: "a".into(), ..Default::default() }).await?;
            let request = pb::SolveSeriesRequest { name: "a".into(), include: TRADES, ..Default::default() };
            let _trades = client.solve_series(request).await?;
            sleep(DURATION / 4).await;
            Ok(())
        }
    }
}

/// Two clients of each kind and the crowds, until the time is up. Returns the rounds that ended.
async fn misbehave_for_a_while(address: String) -> usize {
    let client = |kind: Misbehaviour| {
        let (address, end) = (address.clone(), tokio::time::Instant::now() + DURATION);
        async move {
            let mut rounds = 0;
            while let Ok(ending) = tokio::time::timeout_at(end, misbehave(kind, &address)).await {
                let is_expected = match ending.as_ref().map_err(tonic::Status::code) {
                    Ok(()) => !matches!(kind, NeverReads | SendsJunk | Narrows),
                    Err(code) => code == Code::ResourceExhausted || (kind == SendsJunk && code == Code::Internal),
                };
                assert!(is_expected, "{kind:?}: {ending:?}");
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
        .chain([HeavyReply, HeavyStream, StallsOnStored].repeat(HEAVY_CLIENTS))
        .map(client)
        .collect::<JoinSet<_>>()
        .join_all()
        .await
        .iter()
        .sum()
}

/// Opens the streams, says so, and gives each a tick every five seconds while `DURATION` lasts. Returns the answers checked.
async fn behave(address: String, stream_count: usize, opened: std::sync::mpsc::SyncSender<()>) -> usize {
    let (clients, mut streams) = ([(); CONNECTIONS].map(|()| connect(&address)), Vec::new());
    for number in 0..stream_count {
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
            tokio::time::sleep_until(start + period.mul_f64(at as f64 + number as f64 / stream_count as f64)).await;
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
    RUNS.into_iter().for_each(|(budget_mib, stream_count)| soak(budget_mib, stream_count));
}

fn soak(budget_mib: f64, stream_count: usize) {
    heading(&format!("Soak on {budget_mib} MiB: {stream_count} open streams beside misbehaving clients for 30 s"));
    let mut server = Server::start(&format!("--memory-budget {budget_mib}MiB --stall-timeout 2s"));
    block_on(async {
        let mut client = server.series();
        client.create_series(pb::CreateSeriesRequest { name: "a".into(), rules: None }).await.unwrap();
        let ticks = zigzag(0..STORED_TICKS);
        client.append_ticks(pb::AppendTicksRequest { name: "a".into(), offset: 0, ticks }).await.unwrap();
    });
    server.restart();
    let resident = || memory_mib(server.id(), "VmRSS").unwrap();
    let ((idle, _), empty) = (block_on(probe(&server.address, DURATION / 6)), resident());

    let (opened, wait) = std::sync::mpsc::sync_channel(0);
    let good = in_background(behave(server.address.clone(), stream_count, opened));
    wait.recv().unwrap();
    let with_streams = resident();
    wait.recv().unwrap();
    let bad = in_background(misbehave_for_a_while(server.address.clone()));
    let (loaded, refused_share) = block_on(probe(&server.address, DURATION));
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
    fact("Small unary calls told to retry", &format!("{}%", figure(100.0 * refused_share)));
    fact("Answers checked; rounds of misbehaviour", &format!("{answers}; {rounds}"));
    fact(
        "Memory for each idle stream",
        &format!("{} KiB", figure((with_streams - empty) * 1024.0 / stream_count as f64)),
    );
    let peak = memory_mib(server.id(), "VmHWM").unwrap();
    let allowed = 1.25 * budget_mib + 100.0;
    row(
        "Peak memory",
        &format!("{} MiB", figure(peak)),
        &format!("what the manual allows, {allowed} MiB"),
        peak / allowed,
    );
    fact("Memory 15 s afterwards", &format!("{} MiB (empty: {})", figure(resident()), figure(empty)));
}
