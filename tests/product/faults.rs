//! Kills servers in mid-stream while clients retry. `FAULT_KILLS` sets how often.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    time::Duration,
};

use fastrand::Rng;
use tokio::time::sleep;
use tonic::Code;

use crate::{
    calls::{create, get, solve, whole},
    stores::{Store, on_both_stores},
    support::{TRADES, endpoint, open_stream, pb, prices, wait_for, walk},
};

on_both_stores!(nothing_acknowledged_is_lost_or_counted_twice);

const TICKS: usize = 2_000_000;

struct Feed {
    rules: pb::Rules,
    prices: Vec<i64>,
    acknowledged: AtomicU64,
}

struct World {
    feeds: Vec<Feed>,
    urls: Mutex<Vec<String>>,
    stopped: AtomicBool,
}

/// Feeds every series through one replica. After any failure it goes on from its own last acknowledgement.
async fn keep_feeding(world: Arc<World>, replica: usize) {
    let (mut random, mut confirmed) = (Rng::with_seed(replica as u64), vec![0; world.feeds.len()]);
    while !world.stopped.load(SeqCst) {
        let url = world.urls.lock().unwrap()[replica].clone();
        let (sender, requests) = open_stream();
        let mut next = confirmed.clone();
        let send = async {
            while !world.stopped.load(SeqCst) {
                let number = random.usize(..next.len());
                let (start, longest) = (next[number], [1, 1, 9, 300][random.usize(..4)]);
                next[number] = TICKS.min(start + random.usize(1..=longest));
                let ticks = prices(world.feeds[number].prices[start..next[number]].to_vec());
                if sender
                    .send(pb::StreamTicksRequest {
                        name: number.to_string(),
                        offset: start as u64,
                        ticks,
                        report_errors: false,
                    })
                    .await
                    .is_err()
                {
                    break;
                }
                if random.u8(..8) == 0 {
                    sleep(Duration::from_millis(1)).await;
                }
            }
            drop(sender);
            Ok(())
        };
        let receive = async {
            let mut client = pb::series_service_client::SeriesServiceClient::new(endpoint(url).connect_lazy());
            let mut responses = client.stream_ticks(requests).await?.into_inner();
            while let Some(response) = responses.message().await? {
                let (number, count) = (response.name.parse::<usize>().unwrap(), response.solution.unwrap().tick_count);
                confirmed[number] = count as usize;
                world.feeds[number].acknowledged.fetch_max(count, SeqCst);
            }
            tonic::Result::<()>::Ok(())
        };
        if let Err(status) = tokio::try_join!(send, receive) {
            let wrong =
                [Code::AlreadyExists, Code::FailedPrecondition, Code::DataLoss, Code::NotFound, Code::InvalidArgument];
            assert!(!wrong.contains(&status.code()), "{status}");
            sleep(Duration::from_millis(10)).await;
        }
    }
}

async fn nothing_acknowledged_is_lost_or_counted_twice(store: Store) {
    let kills = std::env::var("FAULT_KILLS").map_or(8, |count| count.parse().unwrap());
    let (mut servers, mut random) = ([store.serve(), store.serve()], Rng::with_seed(1));
    let feed = |(seed, (max_trades, reentry_delay, direction)): (u64, (_, _, pb::Direction))| Feed {
        rules: pb::Rules {
            max_trades,
            reentry_delay,
            direction: direction.into(),
            fee: "25".into(),
            ..Default::default()
        },
        prices: walk(seed, TICKS),
        acknowledged: 0.into(),
    };
    let rules =
        [(None, 0, pb::Direction::Long), (Some(20), 0, pb::Direction::Short), (Some(3), 5, pb::Direction::Both)];
    let urls = Mutex::new(servers.iter().map(|server| server.url()).collect());
    let world = Arc::new(World { feeds: (0..).zip(rules).map(feed).collect(), urls, stopped: false.into() });
    for (number, feed) in world.feeds.iter().enumerate() {
        create(&servers[0], &number.to_string(), Some(feed.rules.clone())).await.unwrap();
    }
    let clients = [0, 1].map(|replica| tokio::spawn(keep_feeding(world.clone(), replica)));
    for kill in 0..kills {
        let victim = random.usize(..2);
        let received = servers[victim].metric("profit_ticks_total");
        let progress = || world.feeds.iter().map(|feed| feed.acknowledged.load(SeqCst)).sum::<u64>();
        let before = progress();
        wait_for("progress", || {
            (progress() > before || clients.iter().any(|client| client.is_finished())).then_some(())
        });
        assert!(!clients.iter().any(|client| client.is_finished()), "a client failed");
        servers[victim].wait_for_metric("profit_ticks_total", |ticks| ticks > received);
        sleep(Duration::from_micros(random.u64(..30_000))).await;
        if let (Store::Postgres(cluster), 3) = (&store, kill % 5) {
            cluster.crash();
            cluster.resume();
        }
        // Every third time both die, so that recovery cannot lean on a process that still has the store open.
        if kill % 3 == 0 {
            servers.iter_mut().for_each(|server| server.kill());
            servers[1 - victim].restart();
        }
        servers[victim].restart();
        for (number, feed) in world.feeds.iter().enumerate() {
            let acknowledged = feed.acknowledged.load(SeqCst);
            assert!(
                get(&servers[victim], &number.to_string()).await.unwrap().tick_count >= acknowledged,
                "lost at kill {kill}"
            );
        }
        *world.urls.lock().unwrap() = servers.iter().map(|server| server.url()).collect();
    }
    world.stopped.store(true, SeqCst);
    for client in clients {
        client.await.unwrap();
    }
    for (number, feed) in world.feeds.iter().enumerate() {
        let (name, server) = (number.to_string(), &servers[0]);
        let stored = get(server, &name).await.unwrap();
        assert!(stored.tick_count >= feed.acknowledged.load(SeqCst).max(1));
        let ticks = prices(feed.prices[..stored.tick_count as usize].to_vec());
        let request = pb::MaxProfitRequest { rules: Some(feed.rules.clone()), include: TRADES, ticks };
        let expected = server.profit().max_profit(request).await.unwrap().into_inner().solution.unwrap();
        assert!(solve(server, pb::SolveSeriesRequest { include: TRADES, ..whole(&name) }).await.unwrap() == expected);
        assert_eq!(stored, pb::Solution { trades: Vec::new(), ..expected });
        println!("series {number}: {} ticks after {kills} kills", stored.tick_count);
    }
}
