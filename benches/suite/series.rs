//! Durable series: how far commits are shared, how close large batches come to the disk, and memory.

use std::{
    cell::Cell,
    collections::HashMap,
    io::Write,
    ops::Range,
    time::{Duration, Instant},
};

use bytes::Bytes;
use tokio::task::JoinSet;

use crate::{
    generator::{BATCH_TICKS, call, fixed, framed, whole_numbers},
    measure::{block_on, fact, figure, heading, in_turn, memory_mib, row, timed},
    support::{Server, best_with_fee, pb, postgres::Postgres, prices, walk},
};

const FEE: i64 = 10;
const TURNS: usize = 3;

pub async fn create(server: &Server, prefix: &str, numbers: Range<usize>) {
    let client = server.series();
    let creator = |first: usize| {
        let (mut client, numbers, prefix) = (client.clone(), numbers.clone(), prefix.to_owned());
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

pub fn totals(prices: &[i64]) -> (String, u64) {
    (best_with_fee(prices, FEE).to_string(), prices.len() as u64)
}

/// Ticks a second for `count` series that are fed one tick a message, on one stream for each replica.
async fn one_tick_rate(replicas: &[Server], prefix: &str, count: usize, length: usize) -> f64 {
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
                    report_errors: false,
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
async fn single_commit_rate(server: &Server, prefix: &str) -> f64 {
    create(server, prefix, 0..1).await;
    let (mut client, series, started) = (server.series(), walk(1, 2000), Instant::now());
    for (offset, &price) in (0..).zip(&series) {
        let request = pb::AppendTicksRequest { name: format!("{prefix}0"), offset, ticks: prices([price]) };
        assert_eq!(client.append_ticks(request).await.unwrap().into_inner().solution.unwrap().tick_count, offset + 1);
    }
    series.len() as f64 / started.elapsed().as_secs_f64()
}

/// Ticks a second through the server, in large batches.
fn large_batch_rate(server: &Server, prefix: &str, series: &[i64], ticks: fn(&[i64]) -> Option<pb::Ticks>) -> f64 {
    block_on(create(server, prefix, 0..1));
    let batch = |(at, chunk)| {
        let (name, offset) = (format!("{prefix}0"), (at * BATCH_TICKS) as u64);
        framed(&pb::StreamTicksRequest { name, offset, ticks: ticks(chunk), report_errors: false })
    };
    let (messages, expected) = (series.chunks(BATCH_TICKS).enumerate().map(batch).collect(), totals(series));
    series.len() as f64 / timed(|| block_on(feed(&server.address, messages, 1, expected)))
}

/// Ticks a second into a plain file, which gets `tick_bytes` for each and is synced after each batch.
fn file_rate(server: &Server, tick_count: usize, tick_bytes: usize) -> f64 {
    let (mut file, batch) = (tempfile::tempfile_in(&server.folder).unwrap(), vec![1; BATCH_TICKS * tick_bytes]);
    let write = |_| file.write_all(&batch).and_then(|()| file.sync_data()).unwrap();
    tick_count as f64 / timed(|| (0..tick_count / BATCH_TICKS).for_each(write))
}

fn throughput(store: &str, replicas: &[Server]) {
    let used = Cell::new(0);
    let new_prefix = || format!("{}-", used.replace(used.get() + 1));
    let one_tick = |replicas| [block_on(one_tick_rate(replicas, &new_prefix(), 1000, 1000))];
    let thousands = |rate: f64| format!("{}k ticks/s", figure(rate / 1e3));
    let [[shared], [single]] = in_turn(
        TURNS,
        [&mut || one_tick(&replicas[..1]), &mut || [block_on(single_commit_rate(&replicas[0], &new_prefix()))]],
    );
    let other = format!("one commit a tick, {}", thousands(single));
    row(&format!("{store}, 1,000 series, a tick a message"), &thousands(shared), &other, shared / single);
    if replicas.len() > 1 {
        let [[two], [one]] = in_turn(TURNS, [&mut || one_tick(replicas), &mut || one_tick(&replicas[..1])]);
        row(
            &format!("{store}, the same over two replicas"),
            &thousands(two),
            &format!("one replica, {}", thousands(one)),
            two / one,
        );
    }
    let (series, doubles) = (walk(1, 500 * BATCH_TICKS), |chunk: &[i64]| prices(chunk.to_vec()));
    // A block keeps each of this walk's fixed prices as a step of one byte, and each double whole.
    for (form, ticks, tick_bytes) in [("fixed prices", fixed as fn(&[i64]) -> _, 1), ("doubles", doubles, 8)] {
        let [[ours], [theirs]] = in_turn(
            TURNS,
            [&mut || [large_batch_rate(&replicas[0], &new_prefix(), &series, ticks)], &mut || {
                [file_rate(&replicas[0], series.len(), tick_bytes)]
            }],
        );
        let millions = |rate: f64| format!("{}M ticks/s", figure(rate / 1e6));
        let other = format!("a file given the same {tick_bytes} B a tick, {}", millions(theirs));
        row(&format!("{store}, large batches of {form}"), &millions(ours), &other, ours / theirs);
    }
}

/// The server's memory just after `count` series have each been fed a few ticks.
async fn active_mib(server: &[Server], count: usize) -> f64 {
    one_tick_rate(server, "series-", count, 3).await;
    memory_mib(server[0].id(), "VmRSS").unwrap()
}

/// Disks vary more from minute to minute than two builds do, so here the builds take many short turns.
pub fn beside_an_earlier_build() {
    let Some(earlier) = std::env::var_os("BENCH_EARLIER") else { return };
    heading("Beside an earlier build: memory, and appends in ticks a second");
    let [ours, theirs] = [Server::start(""), Server::start_other(&earlier, "")]
        .map(|server| block_on(active_mib(std::slice::from_ref(&server), 100_000)));
    let [ours_text, theirs_text] = [ours, theirs].map(|mib| format!("{} MiB", figure(mib)));
    row("Memory with 100,000 active series", &ours_text, &theirs_text, ours / theirs);
    compare("SQLite", &[Server::start(""), Server::start_other(&earlier, "")]);
    if std::env::var_os("POSTGRES_BIN").is_some() {
        let clusters = [(); 2].map(|()| Postgres::start());
        let [ours, theirs] = clusters.each_ref().map(|cluster| format!("--store {}", cluster.url()));
        compare("PostgreSQL", &[Server::start(&ours), Server::start_other(&earlier, &theirs)]);
    }
}

fn compare(store: &str, servers: &[Server; 2]) {
    let series = walk(1, 200 * BATCH_TICKS);
    let turns = Cell::new(0);
    let rates = |at: usize| {
        let prefix = |work: &str| format!("{work}{}-", turns.replace(turns.get() + 1));
        [
            block_on(one_tick_rate(&servers[at..=at], &prefix("ticks"), 200, 1000)),
            large_batch_rate(&servers[at], &prefix("fixed"), &series, fixed),
            large_batch_rate(&servers[at], &prefix("doubles"), &series[..series.len() / 4], |chunk| {
                prices(chunk.to_vec())
            }),
        ]
    };
    let [ours, theirs] = in_turn(15, [&mut || rates(0), &mut || rates(1)]);
    let works = ["200 series, a tick a message", "large batches of fixed prices", "large batches of doubles"];
    for (at, work) in works.into_iter().enumerate() {
        let [ours_text, theirs_text] = [ours[at], theirs[at]].map(|rate| format!("{}M", figure(rate / 1e6)));
        row(&format!("{store}, {work}"), &ours_text, &theirs_text, ours[at] / theirs[at]);
    }
}

pub fn run() {
    heading("Stored series");
    throughput("SQLite", &[Server::start("")]);
    if std::env::var_os("POSTGRES_BIN").is_some() {
        let cluster = Postgres::start();
        throughput("PostgreSQL", &[(); 2].map(|()| Server::start(&format!("--store {}", cluster.url()))));
    } else {
        fact("PostgreSQL", "not measured: set POSTGRES_BIN");
    }
    block_on(async {
        for count in [10_000, 100_000] {
            let server = [Server::start("")];
            let active = figure(active_mib(&server, count).await);
            let resident = || figure(memory_mib(server[0].id(), "VmRSS").unwrap());
            server[0].wait_for_metric("profit_memory_used_bytes", |bytes| bytes == 0.0);
            tokio::time::sleep(Duration::from_secs(12)).await;
            fact(&format!("Memory with {count} series"), &format!("{active} MiB active, {} MiB idle", resident()));
        }
    });
}
