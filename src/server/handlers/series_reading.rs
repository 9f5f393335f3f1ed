//! `ReadTicks`: stored ticks in pieces that any client accepts.

use tokio::sync::mpsc;
use tonic::Status;

use super::context::Context;
use crate::{
    series::{Repository, Selection},
    wire::pb,
};

const PIECE_BYTES: usize = 1 << 18;

pub async fn run(
    context: &Context,
    repository: &Repository,
    request: &pb::ReadTicksRequest,
    sender: &mpsc::Sender<tonic::Result<pb::ReadTicksResponse>>,
) -> Result<(), Status> {
    let (series, reader) = (repository.catalog.get(&request.name).await?, &repository.opener.reader);
    let pb::ReadTicksRequest { start_index, end_index, start_time, end_time, .. } = *request;
    let range = reader.select(&series, Selection { start_index, end_index, start_time, end_time }).await?;
    let mut opening_position = String::from(reader.position_before(&series, range.start).await?);
    let (mut cursor, mut lease) = (reader.cursor(&series, range), context.resources.budget.lease());
    loop {
        let (first_index, ticks) = (cursor.index(), cursor.next_batch().await?.unwrap_or_default().ticks);
        if ticks.is_empty() && opening_position.is_empty() {
            // The queue stays charged until the transport has emptied it.
            let _ = sender.reserve_many(sender.max_capacity()).await;
            return Ok(());
        }
        lease.resize(lease.bytes().max(ticks.bytes() + sender.max_capacity() * ticks.bytes().min(PIECE_BYTES)))?;
        // Fills can make any part of a batch the large one, so it is halved until each piece fits.
        let mut parts = Vec::from_iter(std::iter::once(0..ticks.len()));
        while let Some(part) = parts.pop() {
            let (piece, middle) = (ticks.slice(first_index, part.clone()), part.start.midpoint(part.end));
            if piece.bytes() > PIECE_BYTES && part.len() > 1 {
                parts.extend([middle..part.end, part.start..middle]);
                continue;
            }
            let (offset, revision, opening_position) =
                (first_index + part.start as u64, series.edition.revision, std::mem::take(&mut opening_position));
            let _ = sender
                .send(Ok(pb::ReadTicksResponse { offset, ticks: Some(piece.into()), revision, opening_position }))
                .await;
        }
    }
}
