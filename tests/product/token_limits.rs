//! Every RPC with every kind of token, and tokens that are limited to some series or accounts.

use std::fs;

use prost::Message;
use tempfile::TempDir;
use tonic::{Code, Request, Status, client::Grpc};

use crate::{
    access::rpc_paths,
    support::{
        Server, assert_refused, drain, execution, from_time, next_round, open_stream, pb, prices, signal, with_token,
    },
};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Access {
    Read,
    Append,
    Write,
}

/// Which fields of the request hold a series and an account. 0 is none.
type Fields = (u32, u32);

/// What each RPC needs. The test fails for one that the schema has and this has not.
fn rule(rpc: &str) -> (Access, Fields) {
    match rpc {
        "MaxProfit" | "StreamMaxProfit" | "WatchMaxProfit" | "LabelTicks" | "ReviewTrading" => (Access::Read, (0, 0)),
        // Their answers are tested below.
        "ListSeries" | "ScoreBooks" => (Access::Read, (0, 0)),
        "RecordExecutions" => (Access::Append, (0, 0)),
        "GetSeries" | "WatchSeries" | "SolveSeries" | "ReadTicks" => (Access::Read, (1, 0)),
        "CreateSeries" | "AppendTicks" | "StreamTicks" => (Access::Append, (1, 0)),
        "AmendTicks" | "ReplaceTicks" | "TrimSeries" | "DeleteSeries" => (Access::Write, (1, 0)),
        "ListExecutions" | "ReviewBook" => (Access::Read, (2, 1)),
        "SetBook" | "DeleteBook" => (Access::Write, (2, 1)),
        other => panic!("say here what {other} needs, and which names it takes"),
    }
}

/// Any request whose first two fields are text.
#[derive(Clone, Message)]
struct Names {
    #[prost(string, tag = "1")]
    first: String,
    #[prost(string, tag = "2")]
    second: String,
}

/// How the call begins: with a response, or with its end.
async fn knock(server: &Server, path: &str, token: &str, names: Names) -> Result<(), Status> {
    let mut client = Grpc::new(server.channel());
    client.ready().await.unwrap();
    let codec = tonic_prost::ProstCodec::<Names, ()>::default();
    client
        .server_streaming(with_token(token, names), path.parse().unwrap(), codec)
        .await?
        .into_inner()
        .message()
        .await
        .map(drop)
}

fn serve(tokens: &str) -> (Server, TempDir) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("tokens"), format!("all\n{tokens}")).unwrap();
    (Server::start(&format!("--token-file {}/tokens", folder.path().display())), folder)
}

async fn begin_book(server: &Server, account: &str, series: &str) {
    let request = pb::CreateSeriesRequest { name: series.into(), rules: None };
    server.series().create_series(with_token("all", request)).await.unwrap();
    let request = pb::RecordExecutionsRequest { executions: vec![execution(account, series, "1", 5, 1, 10)] };
    server.books().record_executions(with_token("all", request)).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn every_rpc_is_tried_with_every_kind_of_token() {
    let accesses = [("read-only", Access::Read), ("append-only", Access::Append), ("read-write", Access::Write)];
    let limits = [
        ("", [false; 2]),
        ("series=mine series=md/*", [true, false]),
        ("account=mine", [false, true]),
        ("series=m* account=mine", [true; 2]),
    ];
    let kinds = Vec::from_iter(accesses.into_iter().flat_map(|access| limits.map(|limit| (access, limit))));
    let lines = kinds.iter().enumerate().map(|(at, (access, limit))| format!("t{at} {} {}\n", access.0, limit.0));
    let (server, _folder) = serve(&String::from_iter(lines));
    for path in rpc_paths() {
        let (needs, (series_field, account_field)) = rule(path.rsplit('/').next().unwrap());
        for (at, &((_, access), (_, [limits_series, limits_accounts]))) in kinds.iter().enumerate() {
            begin_book(&server, "theirs", "theirs").await;
            let mut denials = Vec::new();
            for (series, account) in
                [("mine", "mine"), ("theirs", "mine"), ("absent", "mine"), ("mine", "theirs"), ("mine", "mine2")]
            {
                let field = |number| {
                    if number == series_field {
                        series
                    } else if number == account_field {
                        account
                    } else {
                        ""
                    }
                };
                let result =
                    knock(&server, &path, &format!("t{at}"), Names { first: field(1).into(), second: field(2).into() })
                        .await;
                let is_denied = access < needs
                    || (limits_series && series_field > 0 && series != "mine")
                    || (limits_accounts && account_field > 0 && account != "mine");
                let denial = result.err().filter(|status| status.code() == Code::PermissionDenied);
                assert_eq!(denial.is_some(), is_denied, "{path} with token {at} on {account} in {series}");
                denials.push(denial.map(|status| status.message().replace(series, "")));
            }
            assert_eq!(denials[1], denials[2], "{path} tells whether a series exists");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn lists_totals_and_batches_leave_other_names_out() {
    let (server, _folder) = serve("desk series=b series=d* account=x");
    for series in ["a", "b", "b2", "c", "d1", "d2", "e"] {
        begin_book(&server, "x", series).await;
        begin_book(&server, "x2", series).await;
    }
    let mut listed = Vec::new();
    let mut page_token = String::new();
    while listed.is_empty() || !page_token.is_empty() {
        let request = pb::ListSeriesRequest { page_size: 1, page_token, prefix: String::new() };
        let page = server.series().list_series(with_token("desk", request)).await.unwrap().into_inner();
        listed.push(page.series[0].name.clone());
        page_token = page.next_page_token;
    }
    assert_eq!(listed, ["b", "d1", "d2"]);

    let request = pb::ScoreBooksRequest { window: from_time(0), ..Default::default() };
    let round = next_round(&mut server.books().score_books(with_token("desk", request)).await.unwrap().into_inner())
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(round.books.iter().map(|book| format!("{} {}", book.account, book.series))),
        ["x b", "x d1", "x d2"]
    );
    assert_eq!(Vec::from_iter(round.totals.iter().map(|total| &*total.account)), ["", "x"]);

    let executions = [("x", "a"), ("x", "absent"), ("x2", "b"), ("x", "b")]
        .map(|(account, series)| execution(account, series, "2", 5, 1, 10));
    let request = with_token("desk", pb::RecordExecutionsRequest { executions: executions.into() });
    let reply = server.books().record_executions(request).await.unwrap().into_inner();
    assert_eq!((reply.stored_count, reply.refusals.len()), (1, 3));
    assert!(reply.refusals.iter().all(|refusal| refusal.code == Code::PermissionDenied as i32));

    let batches = ["a", "b"].map(|name| pb::StreamTicksRequest {
        name: name.into(),
        offset: 0,
        ticks: prices([1]),
        report_errors: true,
    });
    let responses = server.series().stream_ticks(with_token("desk", tokio_stream::iter(batches))).await.unwrap();
    let codes =
        drain(responses.into_inner()).await.0.into_iter().map(|response| response.error.map(|error| error.code));
    assert_eq!(Vec::from_iter(codes), [Some(Code::PermissionDenied as i32), None]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reload_that_takes_a_name_away_ends_the_calls_that_use_it() {
    let (server, folder) = serve("desk series=kept series=lost");
    for series in ["kept", "lost"] {
        begin_book(&server, "x", series).await;
    }
    let watch = async |name: &str| {
        let request: Request<_> = with_token("desk", pb::WatchSeriesRequest { name: name.into() });
        server.series().watch_series(request).await.unwrap().into_inner()
    };
    let (mut kept, lost) = (watch("kept").await, watch("lost").await);
    let request = pb::ScoreBooksRequest { window: from_time(0), follow: true, ..Default::default() };
    let mut rounds = server.books().score_books(with_token("desk", request)).await.unwrap().into_inner();
    next_round(&mut rounds).await.unwrap();
    let (sender, requests) = open_stream();
    let mut feed = server.series().stream_ticks(with_token("desk", requests)).await.unwrap().into_inner();
    let batch = |name: &str| pb::StreamTicksRequest { name: name.into(), ticks: prices([1]), ..Default::default() };

    fs::write(folder.path().join("tokens"), "desk series=kept").unwrap();
    signal(server.id(), "HUP");
    assert_refused(drain(lost).await.1, Code::PermissionDenied, &["series"]);
    assert_refused(next_round(&mut rounds).await, Code::PermissionDenied, &["series"]);
    sender.send(batch("kept")).await.unwrap();
    feed.message().await.unwrap();
    while kept.message().await.unwrap().unwrap().solution.unwrap().tick_count == 0 {}
    sender.send(batch("lost")).await.unwrap();
    assert_refused(drain(feed).await.1, Code::PermissionDenied, &["series"]);
}
