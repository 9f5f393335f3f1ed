//! `StreamTicks`: reads on while the disk is busy, and folds acknowledgements for a slow reader.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use tokio::sync::mpsc;
use tonic::{Request, Status, Streaming};

use super::{context::Context, outbox::discarding, series_note::SeriesNote};
use crate::{
    model::Totals,
    series::{Appender, Receipt},
    wire::pb,
};

/// Memory for batches that are not yet on disk. At this much, or less on a small budget, flow control slows the sender.
const IN_FLIGHT_BYTES: usize = 32 << 20;

/// At most one waiting acknowledgement for each series, in the order of their commits.
#[derive(Default)]
struct Acknowledgements {
    order: VecDeque<Arc<str>>,
    latest: HashMap<Arc<str>, Totals>,
    bytes: usize,
}

impl Acknowledgements {
    fn entry_bytes(name: &str) -> usize {
        name.len() + 2 * size_of::<Totals>()
    }

    fn put(&mut self, name: Arc<str>, totals: Totals) {
        if self.latest.insert(name.clone(), totals).is_none() {
            self.bytes += Self::entry_bytes(&name);
            self.order.push_back(name);
        }
    }

    fn take(&mut self) -> Option<pb::StreamTicksResponse> {
        let name = self.order.pop_front()?;
        self.bytes -= Self::entry_bytes(&name);
        Some(pb::StreamTicksResponse { solution: self.latest.remove(&name).map(Into::into), name: name.to_string() })
    }
}

/// Whatever ends the input, every batch that was read is stored or refused, and then acknowledged.
pub async fn run(
    context: Context,
    appender: Arc<Appender>,
    request: Request<Streaming<pb::StreamTicksRequest>>,
    output: mpsc::Sender<Result<pb::StreamTicksResponse, Status>>,
) {
    let (note, mut input) = (SeriesNote::of(&request), request.into_inner());
    let (receipt_sender, mut receipts) = mpsc::unbounded_channel();
    let (mut waiting, mut lease) = (Acknowledgements::default(), context.resources.budget.lease());
    let (mut in_flight, mut ending) = (0, None);
    while ending.is_none() || in_flight > 0 {
        let has_room = in_flight == 0 || (in_flight < IN_FLIGHT_BYTES && appender.has_room());
        tokio::select! {
                    biased;
                    Some(Receipt { name, bytes, result }) = receipts.recv(), if in_flight > 0 => {
                        in_flight -= bytes;
                        let noted = result.and_then(|totals| {
                            waiting.put(name, totals);
                            Ok(lease.resize(waiting.bytes)?)
                        });
                        if let (Err(error), None | Some(Ok(()))) = (noted, &ending) {
                            ending = Some(Err(error.into()));
                        }
                    }
                    Ok(slot) = output.reserve(), if !waiting.order.is_empty() => {
                        slot.send(Ok(waiting.take().expect("one is waiting")));
                    }
                    message = input.message(), if ending.is_none() && has_room => {
                        let submit = |request: pb::StreamTicksRequest| {
        note.set(&request.name);
                            Ok(appender.append(&request.name, request.offset, context.receive(request.ticks)?, &receipt_sender)?)
                        };
                        match message.and_then(|message| message.map(submit).transpose()) {
                            Ok(Some(bytes)) => in_flight += bytes,
                            Ok(None) => ending = Some(Ok(())),
                            Err(status) => ending = Some(Err(status)),
                        }
                    }
                }
    }
    let closing = async {
        for response in std::iter::from_fn(|| waiting.take()).map(Ok).chain(ending.and_then(Result::err).map(Err)) {
            let _ = output.send(response).await;
        }
    };
    discarding(input, closing).await;
}
