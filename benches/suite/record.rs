//! A stored series as a feed's record: what merging small blocks gives back, and how soon followers hear of a trade.

use std::time::{Duration, Instant};

use crate::{
    generator::whole_numbers,
    measure::{block_on, fact, figure, heading, in_turn, memory_mib, percentile, row, timed},
    series::{create, totals},
    support::{Server, TRADES, drain, pb, prices, wait_for, walk},
};

const TICKS: usize = 40_000;
const FOLLOWERS: usize = 1000;
const FOLLOWED_SERIES: usize = 200;

pub fn run() {
    heading("A feed's record, on SQLite");
    merging();
    block_on(following());
}

fn number(server: &Server, query: &str) -> f64 {
    let store = rusqlite::Connection::open(server.path("profit.db")).unwrap();
    store.query_row(query, [], |row| row.get::<_, i64>(0)).unwrap() as f64
}

/// A server whose one series has had these prices, a millisecond apart, in batches of `length`.
/// Each waits for the one before, since batches that arrive together would share a block.
async fn fed(series: &[i64], length: usize) -> Server {
    let server = Server::start("");
    create(&server, "", 0..1).await;
    let mut client = server.series();
    for (offset, chunk) in (0..).step_by(length).zip(series.chunks(length)) {
        let times = (offset..offset + chunk.len() as u64).map(|at| at as i64 * 1_000_000).collect();
        let ticks = Some(pb::Ticks { fixed_prices: chunk.into(), times, ..Default::default() });
        client.append_ticks(pb::AppendTicksRequest { name: "0".into(), offset, ticks }).await.unwrap();
    }
    server
}

fn merging() {
    let series = walk(1, TICKS);
    let (single, bulk) = (block_on(fed(&series, 1)), block_on(fed(&series, TICKS)));
    wait_for("merging", || (number(&single, "SELECT count(*) FROM blocks") < TICKS as f64 / 4000.0).then_some(()));
    let used = "SELECT (page_count - freelist_count) * page_size \
                FROM pragma_page_count(), pragma_freelist_count(), pragma_page_size()";
    // Every table takes a page even while it is empty, however many ticks there are.
    let without_ticks = number(&block_on(fed(&[], 1)), used);
    let [ours, theirs] = [&single, &bulk].map(|server| (number(server, used) - without_ticks) / TICKS as f64);
    let bytes = |bytes| format!("{} B a tick", figure(bytes));
    row("Pages in use after single-tick appends", &bytes(ours), &format!("in bulk, {}", bytes(theirs)), ours / theirs);
    let solve = |server: &Server| {
        block_on(async {
            let request = pb::SolveSeriesRequest { name: "0".into(), ..Default::default() };
            let responses = server.series().solve_series(request).await.unwrap().into_inner();
            drain(responses).await.0.pop().unwrap().solution.unwrap().profit
        })
    };
    let expected = totals(&series).0;
    let time = |server| [1e3 * timed(|| assert_eq!(solve(server), expected))];
    let [[ours], [theirs]] = in_turn(21, [&mut || time(&single), &mut || time(&bulk)]);
    row("Solving them", &format!("{} ms", figure(ours)), &format!("in bulk, {} ms", figure(theirs)), ours / theirs);
}

/// Each append settles one trade, which five followers wait for.
async fn following() {
    let (server, rounds) = (Server::start(""), 20);
    let (mut client, mut followers) = (server.series(), Vec::new());
    for number in 0..FOLLOWED_SERIES {
        let request = pb::CreateSeriesRequest { name: number.to_string(), rules: whole_numbers(None, 0) };
        client.create_series(request).await.unwrap();
    }
    let connections = [(); 20].map(|()| server.series());
    for number in 0..FOLLOWERS {
        let name = (number % FOLLOWED_SERIES).to_string();
        let request = pb::SolveSeriesRequest { name, include: TRADES, follow: true, ..Default::default() };
        let mut responses = connections[number % 20].clone().solve_series(request).await.unwrap().into_inner();
        responses.message().await.unwrap();
        followers.push(tokio::spawn(async move {
            let mut arrivals = Vec::new();
            while arrivals.len() < rounds {
                for trade in responses.message().await.unwrap().unwrap().solution.unwrap().trades {
                    assert_eq!((trade.exit_index as usize, &*trade.profit), (3 * arrivals.len() + 1, "4"));
                    arrivals.push(Instant::now());
                }
            }
            arrivals
        }));
    }
    let mut acknowledgements = Vec::new();
    for turn in 0..rounds * FOLLOWED_SERIES {
        let (name, offset) = ((turn % FOLLOWED_SERIES).to_string(), (turn / FOLLOWED_SERIES * 3) as u64);
        client.append_ticks(pb::AppendTicksRequest { name, offset, ticks: prices([1, 5, 1]) }).await.unwrap();
        acknowledgements.push(Instant::now());
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    let mut delays = Vec::new();
    for (number, follower) in followers.into_iter().enumerate() {
        let own = acknowledgements[number % FOLLOWED_SERIES..].iter().step_by(FOLLOWED_SERIES);
        delays
            .extend(follower.await.unwrap().iter().zip(own).map(|(heard, &sent)| 1e3 * (*heard - sent).as_secs_f64()));
    }
    let [median, tail] = [0.5, 0.99].map(|share| figure(percentile(&mut delays, share)));
    let memory = figure(memory_mib(server.id(), "VmHWM").unwrap());
    let result = format!("median {median} ms, p99 {tail} ms, in {memory} MiB");
    fact("1,000 followers of 200 series, from an acknowledgement to its trade", &result);
}
