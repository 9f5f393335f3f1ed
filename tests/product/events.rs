//! `watch` and `solve` tell the same things, as promptly, whether they solve here or on a server.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
    sync::mpsc,
};

use serde_json::{Value, json};
use tokio_stream::{StreamExt, wrappers::TcpListenerStream};
use tonic::{Request, Response, Streaming, codegen::BoxStream};

use crate::support::{PATIENCE, Server, pb, profit, run, run_in, walk};

#[test]
fn a_burst_is_told_in_full_while_the_feed_stays_open() {
    let server = Server::start("");
    // With 257 pairs, the trades fill a response exactly.
    for (place, pairs) in
        [(vec![], 2000), (vec!["--server", &server.address], 2000), (vec!["--server", &server.address], 257)]
    {
        let mut command = profit();
        command.args(["watch", "--json"]).args(place).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stdin, stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
        stdin.write_all("1\n2\n".repeat(pairs).as_bytes()).unwrap();
        let events =
            std::iter::repeat_with(|| serde_json::from_str::<Value>(&lines.recv_timeout(PATIENCE).unwrap()).unwrap());
        let told =
            events.take_while(|event| event["tick_count"] != 2 * pairs).filter(|event| event["event"] == "trade");
        assert_eq!(told.count(), pairs - 1);
        drop(stdin);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn every_output_is_the_same_on_a_server() {
    let (server, folder) = (Server::start(""), tempfile::TempDir::new().unwrap());
    let rows = (1_700_000_000..).zip(walk(1, 5000)).map(|(time, price)| format!("{time},S{},{price}\n", time % 2));
    std::fs::write(folder.path().join("in.csv"), "time,symbol,price\n".to_owned() + &rows.collect::<String>()).unwrap();
    for command in ["solve", "solve --json --frontier", "watch", "watch --json --max-trades 300"] {
        let [here, there] = server.places().map(|place| {
            let arguments = format!("{command} in.csv --trades t --labels l --chart c {place}");
            let output = run_in(&folder, &arguments, "");
            assert_eq!(output.code, 0, "{output:?}");
            (output.stdout, ["t", "l", "c"].map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap()))
        });
        assert!(here == there, "{command}");
    }
}

#[test]
fn a_bad_row_ends_a_feed_after_the_trades_that_had_settled() {
    let server = Server::start("");
    for place in server.places() {
        let output = run(&format!("watch {place}"), "1\n5\n2\n9\noops\n");
        assert_eq!(
            (output.code, &*output.stdout),
            (1, "long from 1 at tick 0 to 5 at tick 1: profit 4, settled at tick 2\n")
        );
        assert!(output.stderr.contains("line 5"), "{output:?}");
    }
}

/// Answers nothing until the input has ended, and then only counts the ticks.
struct Hesitant;

#[tonic::async_trait]
impl pb::profit_service_server::ProfitService for Hesitant {
    async fn max_profit(&self, _: Request<pb::MaxProfitRequest>) -> tonic::Result<Response<pb::MaxProfitResponse>> {
        unreachable!("the command line only watches")
    }

    async fn stream_max_profit(
        &self,
        _: Request<Streaming<pb::StreamMaxProfitRequest>>,
    ) -> tonic::Result<Response<pb::StreamMaxProfitResponse>> {
        unreachable!("the command line only watches")
    }

    type LabelTicksStream = tokio_stream::Empty<tonic::Result<pb::LabelTicksResponse>>;

    async fn label_ticks(
        &self,
        _: tonic::Request<tonic::Streaming<pb::LabelTicksRequest>>,
    ) -> tonic::Result<tonic::Response<Self::LabelTicksStream>> {
        Err(tonic::Status::unimplemented("this service makes no labels"))
    }

    type ReviewTradingStream = tokio_stream::Empty<tonic::Result<pb::ReviewTradingResponse>>;

    async fn review_trading(
        &self,
        _: tonic::Request<tonic::Streaming<pb::ReviewTradingRequest>>,
    ) -> tonic::Result<tonic::Response<Self::ReviewTradingStream>> {
        Err(tonic::Status::unimplemented("this service makes no reviews"))
    }

    type WatchMaxProfitStream = BoxStream<pb::WatchMaxProfitResponse>;

    async fn watch_max_profit(
        &self,
        request: Request<Streaming<pb::WatchMaxProfitRequest>>,
    ) -> tonic::Result<Response<Self::WatchMaxProfitStream>> {
        let messages = request.into_inner().map(Result::unwrap);
        let counts = messages.map(|message| message.ticks.map_or(0, |ticks| ticks.fixed_prices.len() as u64));
        let answer = tokio::time::timeout(PATIENCE, counts.fold(0, |total, count| total + count));
        let answer = tokio_stream::once(answer).then(|answer| answer).map(Result::unwrap).map(|tick_count| {
            let solution = pb::Solution { profit: "0".into(), tick_count, ..Default::default() };
            Ok(pb::WatchMaxProfitResponse { solution: Some(solution), done: true })
        });
        Ok(Response::new(Box::pin(answer)))
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn solve_sends_ahead_of_the_answers() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, service) =
        (listener.local_addr().unwrap(), pb::profit_service_server::ProfitServiceServer::new(Hesitant));
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(service, TcpListenerStream::new(listener)));
    assert_eq!(
        run(&format!("solve --json --server {address}"), "1\n".repeat(100_000)).json()[0]["tick_count"],
        100_000
    );
}

#[test]
fn watch_gives_the_times_of_trades_as_solve_does() {
    let (server, file) = (Server::start(""), tempfile::NamedTempFile::new().unwrap());
    let rows = "time,price\n2024-01-10 09:00:00,1\n2024-01-10 09:01:30,5\n2024-01-10 09:02:00,2\n";
    std::fs::write(&file, rows).unwrap();
    let mut expected = run("solve --json", rows).json()[0]["trades"][0].clone();
    assert_eq!(expected["exit_time"], 1_704_877_290_000_000_000_i64);
    expected["event"] = "trade".into();
    for arguments in [String::new(), file.path().display().to_string(), format!("--server {}", server.address)] {
        assert!(run(&format!("watch --json {arguments}"), rows).json().contains(&expected), "{arguments}");
        let text = run(&format!("watch {arguments}"), rows).stdout;
        assert!(text.starts_with("long from 1 at 2024-01-10 09:00:00 to 5 at 2024-01-10 09:01:30: profit 4"), "{text}");
    }
}

#[test]
fn a_feed_leaves_out_the_times_that_it_is_not_sure_of() {
    let times = |rows: &str| {
        let trades = run("watch --json", rows).json().into_iter().filter(|event| event["event"] == "trade");
        trades.map(|trade| json!([trade["entry_time"].is_i64(), trade["exit_time"].is_i64()])).collect::<Vec<_>>()
    };
    let clock_change = "time,price\n2024-10-27 02:40,1\n2024-10-27 02:50,5\n2024-10-27 02:00,2\n2024-10-27 03:00,9\n";
    assert_eq!(times(clock_change), [json!([true, true]), json!([false, true])]);
    assert_eq!(times("date,price\n11/01/2024,1\n13/01/2024,5\n"), [json!([false, true])]);
    let night = "time,price\n23:59:58,1\n00:00:01,5\n";
    assert_eq!(times(night), [json!([false, false])]);
    assert!(run("watch", night).stdout.starts_with("long from 1 at 23:59:58 to 5 at 00:00:01"));
}
