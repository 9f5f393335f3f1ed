//! Calls that several groups of tests make.

use prost::Message;
use tonic::Streaming;

use crate::support::{Server, drain, next_round, open_stream, pb};

pub async fn create(server: &Server, name: &str, rules: Option<pb::Rules>) -> tonic::Result<pb::Series> {
    Ok(server
        .series()
        .create_series(pb::CreateSeriesRequest { name: name.into(), rules })
        .await?
        .into_inner()
        .series
        .unwrap())
}

/// The profit and the tick count afterwards.
pub async fn append(
    server: &Server,
    name: &str,
    offset: u64,
    ticks: Option<pb::Ticks>,
) -> tonic::Result<(String, u64)> {
    let solution = server
        .series()
        .append_ticks(pb::AppendTicksRequest { name: name.into(), offset, ticks })
        .await?
        .into_inner()
        .solution;
    Ok(solution.map(|solution| (solution.profit, solution.tick_count)).unwrap())
}

pub async fn get(server: &Server, name: &str) -> tonic::Result<pb::Solution> {
    Ok(server
        .series()
        .get_series(pb::GetSeriesRequest { name: name.into() })
        .await?
        .into_inner()
        .series
        .unwrap()
        .solution
        .unwrap())
}

pub async fn delete(server: &Server, name: &str) {
    server.series().delete_series(pb::DeleteSeriesRequest { name: name.into() }).await.unwrap();
}

/// The last totals, with the trades of all pieces.
pub async fn solve(server: &Server, request: pb::SolveSeriesRequest) -> tonic::Result<pb::Solution> {
    let (pieces, ending) = drain(server.series().solve_series(request).await?.into_inner()).await;
    ending?;
    assert!(pieces.last().unwrap().done);
    let trades = pieces.iter().flat_map(|piece| piece.solution.clone().unwrap().trades).collect();
    Ok(pb::Solution { trades, ..pieces.last().unwrap().solution.clone().unwrap() })
}

pub fn whole(name: &str) -> pb::SolveSeriesRequest {
    pb::SolveSeriesRequest { name: name.into(), ..Default::default() }
}

type Open = (tokio::sync::mpsc::Sender<pb::WatchMaxProfitRequest>, Streaming<pb::WatchMaxProfitResponse>);

pub async fn open_watch(server: &Server) -> tonic::Result<Open> {
    let (sender, requests) = open_stream();
    Ok((sender, server.profit().watch_max_profit(requests).await?.into_inner()))
}

/// The profit and the revision afterwards.
pub async fn amend(
    server: &Server,
    name: &str,
    offset: u64,
    revision: u64,
    ticks: Option<pb::Ticks>,
) -> tonic::Result<(String, u64)> {
    let request = pb::AmendTicksRequest { name: name.into(), offset, ticks, revision };
    let response = server.series().amend_ticks(request).await?.into_inner();
    Ok((response.solution.unwrap().profit, response.revision))
}

pub async fn trim(server: &Server, name: &str, before_index: u64) -> tonic::Result<()> {
    let before = Some(pb::trim_series_request::Before::BeforeIndex(before_index));
    server.series().trim_series(pb::TrimSeriesRequest { name: name.into(), before }).await.map(drop)
}

/// All stored ticks as one batch.
pub async fn read(server: &Server, name: &str) -> tonic::Result<pb::Ticks> {
    let request = pb::ReadTicksRequest { name: name.into(), ..Default::default() };
    let mut client = server.series().max_decoding_message_size(usize::MAX);
    let (pieces, ending) = drain(client.read_ticks(request).await?.into_inner()).await;
    let bytes = Vec::from_iter(pieces.iter().flat_map(|piece| piece.ticks.iter().flat_map(Message::encode_to_vec)));
    ending.map(|()| pb::Ticks::decode(&*bytes).unwrap())
}

pub async fn record(server: &Server, executions: Vec<pb::Execution>) -> tonic::Result<pb::RecordExecutionsResponse> {
    Ok(server.books().record_executions(pb::RecordExecutionsRequest { executions }).await?.into_inner())
}

/// One round of all books.
pub async fn score(server: &Server, window: Option<pb::Window>) -> tonic::Result<pb::ScoreBooksResponse> {
    next_round(
        &mut server.books().score_books(pb::ScoreBooksRequest { window, ..Default::default() }).await?.into_inner(),
    )
    .await
}
