//! Live streams: the time from a tick to its answer, and memory on very long ones.

use std::time::Instant;

use crate::{
    baselines::Baseline,
    generator::{batches, call, fixed, framed, stream, whole_numbers},
    measure::{block_on, fact, figure, heading, memory_mib, percentile, row},
    shapes::Textbook,
    support::{Server, TRADES, best_with_fee, fee, open_stream, pb, prices, walk},
};

pub fn run() {
    heading("Live streams");
    block_on(latency());
    block_on(memory());
}

async fn latency() {
    let (server, echo, series) = (Server::start(""), Baseline::start("bare"), walk(1, 40_000));
    let mut streams = Vec::new();
    for mut client in [server.profit(), echo.profit()] {
        let (sender, requests) = open_stream();
        streams.push((sender, client.watch_max_profit(requests).await.unwrap().into_inner(), Vec::new(), None));
    }
    for (turn, chunk) in series.chunks(500).enumerate() {
        for (sender, responses, times, last) in &mut streams {
            for &price in chunk {
                let opening = pb::WatchMaxProfitRequest { rules: fee("10"), include: TRADES, ticks: None };
                let request = pb::WatchMaxProfitRequest {
                    ticks: prices([price]),
                    ..if turn == 0 { opening } else { Default::default() }
                };
                let started = Instant::now();
                sender.send(request).await.unwrap();
                *last = responses.message().await.unwrap().unwrap().solution;
                times.push(started.elapsed().as_secs_f64() * 1e6);
            }
        }
    }
    assert_eq!(streams[0].3.as_ref().unwrap().profit, best_with_fee(&series, 10).to_string());
    for (name, share) in [("median", 0.5), ("99th percentile", 0.99)] {
        let [ours, theirs] = [0, 1].map(|at| percentile(&mut streams[at].2, share));
        let other = format!("bare tonic echo, {} µs", figure(theirs));
        row(&format!("Tick to answer, {name}"), &format!("{} µs", figure(ours)), &other, ours / theirs);
    }
}

async fn memory() {
    let series = walk(1, 10_000_000);
    let (batches, ten_times) = (batches(&series, fixed), || series.iter().copied().cycle().take(10 * series.len()));
    let peak = |server: &Server| memory_mib(server.id(), "VmHWM").unwrap();
    let mib = |amount: f64| format!("{} MiB", figure(amount));

    let mut peaks = Vec::new();
    for rounds in [1, 10] {
        let (server, opening) =
            (Server::start(""), pb::StreamMaxProfitRequest { rules: whole_numbers(None, 10), ..Default::default() });
        let expected = Textbook::new(None, 10).feed(ten_times().take(rounds * series.len()));
        assert_eq!(stream(&server.address, opening, &batches, rounds).await.profit, expected.to_string());
        peaks.push(peak(&server));
    }
    row("Peak memory, 100M ticks", &mib(peaks[1]), &format!("10M ticks, {}", mib(peaks[0])), peaks[1] / peaks[0]);

    let (server, mut earned, mut count) = (Server::start(""), 0, 0);
    let opening = framed(&pb::WatchMaxProfitRequest { rules: whole_numbers(None, 0), include: TRADES, ticks: None });
    let messages = [opening].into_iter().chain(batches.iter().cycle().take(10 * batches.len()).cloned());
    let add = |response: pb::WatchMaxProfitResponse| {
        for trade in response.solution.unwrap().trades {
            earned += trade.profit.parse::<i64>().unwrap();
            count += 1;
        }
    };
    assert_eq!(call(&server.address, "ProfitService/WatchMaxProfit", messages, add).await, 0);
    assert_eq!(earned, Textbook::new(None, 0).feed(ten_times()));
    let work = format!("Peak memory, 100M ticks and their {}M trades", figure(f64::from(count) / 1e6));
    fact(&work, &mib(peak(&server)));
}
