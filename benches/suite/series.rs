//! Durable series: how far commits are shared, how close large batches come to the disk, and memory.

use std::{
    collections::HashMap,
    fs::File,
    io::Write,
    ops::Range,
    time::{Duration, Instant},
};

use bytes::Bytes;
use tokio::task::JoinSet;

use crate::{
    generator::{BATCH_TICKS, call, fixed, framed, whole_numbers},
    measure::{Target, block_on, fact, figure, heading, memory_mib, row},
    support::{Server, best_with_fee, pb, postgres::Postgres, prices, walk},
};

const FEE: i64 = 10;

pub async fn create(server: &Server, prefix: &'static str, numbers: Range<usize>) {
    let client = server.series();
    let creator = |first: usize| {
        let (mut client, numbers) = (client.clone(), numbers.clone());
        async move {
            for number in numbers.skip(first).step_by(8) {
                let request =
                    pb::CreateSeriesRequest { name: format!("{prefix}{number}"), rules: whole_numbers(None, FEE) };
                client.create_series(request).await.unwrap();
            }
        }
    };
    (0..8).map(creator).collect::<JoinSet<_>>().join_all().await;
}

/// Sends `messages` on one `StreamTicks` call, and checks that each of `count` series ends as `prices` does.
async fn feed(address: &str, messages: Vec<Bytes>, count: usize, expected: (String, u64)) {
    let mut last = HashMap::new();
    let note = |response: pb::StreamTicksResponse| drop(last.insert(response.name, response.solution.unwrap()));
    assert_eq!(call(address, "SeriesService/StreamTicks", messages.into_iter(), note).await, 0);
    assert!(
        last.len() == count && last.into_values().all(|solution| (solution.profit, solution.tick_count) == expected)
    );
}

fn totals(prices: &[i64]) -> (String, u64) {
    (best_with_fee(prices, FEE).to_string(), prices.len() as u64)
}

/// Ticks a second for `count` series that are fed one tick a message, on one stream for each replica.
async fn one_tick_rate(replicas: &[Server], prefix: &'static str, count: usize, length: usize) -> f64 {
    create(&replicas[0], prefix, 0..count).await;
    let (series, share) = (walk(1, length), count / replicas.len());
    let feeds: Vec<_> = (0..)
        .step_by(share)
        .zip(replicas)
        .map(|(first, replica)| {
            let tick = |at: usize, number| {
                framed(&pb::StreamTicksRequest {
                    name: format!("{prefix}{number}"),
                    offset: at as u64,
                    ticks: fixed(&series[at..=at]),
                })
            };
            let messages: Vec<Bytes> =
                (0..length).flat_map(|at| (first..first + share).map(move |number| tick(at, number))).collect();
            // Messages that are ready together share a frame, as they do from tonic's client.
            let frames: Vec<Bytes> = messages.chunks(100).map(|messages| messages.concat().into()).collect();
            let (address, expected) = (replica.address.clone(), totals(&series));
            async move { feed(&address, frames, share, expected).await }
        })
        .collect();
    let started = Instant::now();
    feeds.into_iter().collect::<JoinSet<_>>().join_all().await;
    (count * length) as f64 / started.elapsed().as_secs_f64()
}

/// Ticks a second when each waits for its own commit.
async fn single_commit_rate(server: &Server) -> f64 {
    create(server, "single", 0..1).await;
    let (mut client, series, started) = (server.series(), walk(1, 2000), Instant::now());
    for (offset, &price) in (0..).zip(&series) {
        let request = pb::AppendTicksRequest { name: "single0".into(), offset, ticks: prices([price]) };
        assert_eq!(client.append_ticks(request).await.unwrap().into_inner().solution.unwrap().tick_count, offset + 1);
    }
    series.len() as f64 / started.elapsed().as_secs_f64()
}

/// Megabytes a second through the server, and into a plain file that is synced after each batch or only once.
async fn large_batches(server: &Server, prefix: &'static str, ticks: fn(&[i64]) -> Option<pb::Ticks>) -> [f64; 3] {
    create(server, prefix, 0..1).await;
    let series = walk(1, 1000 * BATCH_TICKS);
    let batch = |(at, chunk)| {
        framed(&pb::StreamTicksRequest {
            name: format!("{prefix}0"),
            offset: (at * BATCH_TICKS) as u64,
            ticks: ticks(chunk),
        })
    };
    let messages: Vec<Bytes> = series.chunks(BATCH_TICKS).enumerate().map(batch).collect();
    let rate = |started: Instant| 8e-6 * series.len() as f64 / started.elapsed().as_secs_f64();
    let [each, once] = [1, messages.len()].map(|batches_a_sync| {
        let (mut file, started) =
            (File::create_new(server.path(&format!("{prefix}-{batches_a_sync}"))).unwrap(), Instant::now());
        for group in messages.chunks(batches_a_sync) {
            group.iter().for_each(|message| file.write_all(message).unwrap());
            file.sync_data().unwrap();
        }
        rate(started)
    });
    let (expected, started) = (totals(&series), Instant::now());
    feed(&server.address, messages, 1, expected).await;
    [rate(started), each, once]
}

async fn throughput(store: &str, replicas: &[Server], targets: [Target; 2]) {
    let thousands = |rate: f64| format!("{}k ticks/s", figure(rate / 1e3));
    let (single, shared) =
        (single_commit_rate(&replicas[0]).await, one_tick_rate(&replicas[..1], "one", 1000, 2000).await);
    let other = format!("one commit a tick, {}", thousands(single));
    row(&format!("{store}, 1,000 series, a tick a message"), &thousands(shared), &other, shared / single, targets[0]);
    if replicas.len() > 1 {
        let two = one_tick_rate(replicas, "two", 1000, 2000).await;
        row(
            &format!("{store}, the same over two replicas"),
            &thousands(two),
            "one replica",
            two / shared,
            Target::None,
        );
    }
    let doubles = |chunk: &[i64]| prices(chunk.to_vec());
    for (form, ticks) in [("fixed", fixed as fn(&[i64]) -> _), ("double", doubles)] {
        let [ours, each, once] = large_batches(&replicas[0], form, ticks).await;
        let other =
            format!("a file synced after each batch, {} MB/s (once at the end, {})", figure(each), figure(once));
        row(
            &format!("{store}, 32,768-tick batches of {form} prices"),
            &format!("{} MB/s", figure(ours)),
            &other,
            ours / each,
            targets[1],
        );
    }
}

pub fn run() {
    heading("Durable series");
    block_on(async {
        throughput("SQLite", &[Server::start("")], [Target::AtLeast(50.0), Target::AtLeast(0.333)]).await;
        if std::env::var_os("POSTGRES_BIN").is_some() {
            let cluster = Postgres::start();
            throughput(
                "PostgreSQL",
                &[(); 2].map(|()| Server::start(&format!("--store {}", cluster.url()))),
                [Target::None; 2],
            )
            .await;
        } else {
            fact("PostgreSQL", "not measured: set POSTGRES_BIN");
        }
        for count in [10_000, 100_000] {
            let server = [Server::start("")];
            one_tick_rate(&server, "series-", count, 3).await;
            let resident = || figure(memory_mib(server[0].id(), "VmRSS").unwrap());
            let active = resident();
            server[0].wait_for_metric("profit_memory_used_bytes", |bytes| bytes == 0.0);
            tokio::time::sleep(Duration::from_secs(12)).await;
            fact(&format!("Memory with {count} series"), &format!("{active} MiB active, {} MiB idle", resident()));
        }
    });
}
