//! Amendments beside a live feed: whether they succeed at the first try, and how long the feed waits.

use std::time::{Duration, Instant};

use tokio::time::{interval, sleep};

use crate::{
    measure::{block_on, figure, heading, percentile, row},
    support::{Server, best_with_fee, fee, open_stream, pb, postgres::Postgres, prices, walk},
};

const STORED_TICKS: usize = 5_100_000;
const TICK_INTERVAL: Duration = Duration::from_millis(1);
const PHASE_TICKS: usize = 5000;
const AMENDMENTS: u32 = 10;
/// How far before the head each phase amends. The first phase only feeds.
const DISTANCES: [Option<usize>; 3] = [None, Some(10), Some(5_000_000)];

pub fn run() {
    heading("Ten amendments beside a feed of 1,000 ticks a second: the longest wait for an acknowledgement");
    block_on(measure("SQLite", &Server::start("")));
    if std::env::var_os("POSTGRES_BIN").is_some() {
        let cluster = Postgres::start();
        block_on(measure("PostgreSQL", &Server::start(&format!("--store {}", cluster.url()))));
    }
}

/// Sends a tick every millisecond. Returns how many milliseconds each waited.
async fn feed(server: &Server, start: usize, ticks: Vec<i64>) -> Vec<f64> {
    let (sender, requests) = open_stream();
    let mut responses = server.series().stream_ticks(requests).await.unwrap().into_inner();
    let send = async move {
        let (mut clock, mut sent) = (interval(TICK_INTERVAL), Vec::new());
        for (offset, price) in (start as u64..).zip(ticks) {
            sent.push(clock.tick().await.into_std());
            let request =
                pb::StreamTicksRequest { name: "a".into(), offset, ticks: prices([price]), report_errors: false };
            sender.send(request).await.unwrap();
        }
        sent
    };
    let receive = async {
        let mut acknowledged = Vec::new();
        while let Some(response) = responses.message().await.unwrap() {
            acknowledged.resize(response.solution.unwrap().tick_count as usize - start, Instant::now());
        }
        acknowledged
    };
    let (sent, acknowledged) = tokio::join!(send, receive);
    sent.iter().zip(acknowledged).map(|(&sent, heard)| 1e3 * (heard - sent).as_secs_f64()).collect()
}

async fn measure(store: &str, server: &Server) {
    let mut series = walk(1, STORED_TICKS + DISTANCES.len() * PHASE_TICKS);
    let mut client = server.series();
    client.create_series(pb::CreateSeriesRequest { name: "a".into(), rules: fee("10") }).await.unwrap();
    for (offset, batch) in (0..).step_by(100_000).zip(series[..STORED_TICKS].chunks(100_000)) {
        let request = pb::AppendTicksRequest { name: "a".into(), offset, ticks: prices(batch.to_vec()) };
        client.append_ticks(request).await.unwrap();
    }
    let (mut revision, mut undisturbed) = (0, 0.0);
    for (phase, distance) in DISTANCES.into_iter().enumerate() {
        let start = STORED_TICKS + phase * PHASE_TICKS;
        let feeding = feed(server, start, series[start..start + PHASE_TICKS].to_vec());
        let amending = async {
            let mut times = Vec::new();
            for offset in distance.into_iter().flat_map(|distance| (start - distance..).take(AMENDMENTS as usize)) {
                sleep(TICK_INTERVAL * PHASE_TICKS as u32 / (2 * AMENDMENTS)).await;
                series[offset] += 100;
                let (offset, ticks, started) = (offset as u64, prices([series[offset]]), Instant::now());
                let amended =
                    client.amend_ticks(pb::AmendTicksRequest { name: "a".into(), offset, ticks, revision }).await;
                revision = amended.expect("it succeeds at the first try").into_inner().revision;
                times.push(1e3 * started.elapsed().as_secs_f64());
            }
            times
        };
        let (mut waits, mut times) = tokio::join!(feeding, amending);
        let longest = percentile(&mut waits, 1.0);
        let Some(distance) = distance else {
            undisturbed = longest;
            continue;
        };
        row(
            &format!("{store}, {distance} ticks back, each taking {} ms", figure(percentile(&mut times, 0.5))),
            &format!("{} ms", figure(longest)),
            &format!("the feed alone, {} ms", figure(undisturbed)),
            longest / undisturbed,
        );
    }
    let stored = client.get_series(pb::GetSeriesRequest { name: "a".into() }).await.unwrap().into_inner().series;
    assert_eq!(stored.unwrap().solution.unwrap().profit, best_with_fee(&series, 10).to_string());
}
