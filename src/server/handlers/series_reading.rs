//! `ReadTicks`: stored ticks in small pieces.

use tonic::Status;

use super::responder::{Level, Responder};
use crate::{
    series::{Repository, Selection},
    wire::pb,
};

/// A piece fits the transport's buffer, so little is left behind if nobody reads it.
const PIECE_BYTES: usize = 1 << 16;

pub async fn run(
    repository: &Repository,
    request: &pb::ReadTicksRequest,
    responder: Responder<pb::ReadTicksResponse>,
) -> Result<(), Status> {
    let series = repository.catalog.get(&request.name).await?;
    let reader = &repository.client_opener.reader;
    let pb::ReadTicksRequest { start_index, end_index, start_time, end_time, .. } = *request;
    let range = reader.select(&series, Selection { start_index, end_index, start_time, end_time }).await?;
    let mut opening_position = String::from(reader.position_before(&series, range.start).await?);
    let mut cursor = reader.cursor(&series, range);
    responder.backlog.set(Level::Full);
    loop {
        let first_index = cursor.index();
        let ticks = cursor.next_batch().await?.unwrap_or_default().ticks;
        if ticks.is_empty() && opening_position.is_empty() {
            responder.backlog.set(Level::Large);
            return Ok(());
        }
        // Positions say themselves what is held, so a client that copies them must open nothing.
        if !ticks.positions.is_empty() && !opening_position.is_empty() {
            opening_position = "0".into();
        }
        // Fills can make any part of a batch the large one, so it is halved until each piece fits.
        let mut parts = Vec::from_iter(std::iter::once(0..ticks.len()));
        while let Some(part) = parts.pop() {
            let piece = ticks.slice(first_index, part.clone());
            if piece.bytes() > PIECE_BYTES && part.len() > 1 {
                let middle = part.start.midpoint(part.end);
                parts.extend([middle..part.end, part.start..middle]);
                continue;
            }
            let response = pb::ReadTicksResponse {
                offset: first_index + part.start as u64,
                ticks: Some(piece.into()),
                revision: series.edition.revision,
                opening_position: std::mem::take(&mut opening_position),
            };
            responder.send(response).await?;
        }
    }
}
