//! `StreamTicks`: reads on while the disk is busy, and folds acknowledgements for a slow reader.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use tokio::sync::mpsc;
use tonic::{Code, Request, Status, Streaming};

use super::{
    context::Context,
    responder::{Level, Responder},
    series_note::SeriesNote,
};
use crate::{
    model::Totals,
    series::{Appender, Receipt, Refusal, clipped_name},
    wire::{
        pb,
        status::{about_series, is_retryable},
    },
};

/// Memory for batches that are not yet on disk. At this much, or less on a small budget, flow control slows the sender.
const IN_FLIGHT_BYTES: usize = 56 << 20;
/// Acknowledgements are folded, so only refusals that nobody reads can pile up past this.
const LARGE_BACKLOG_BYTES: usize = 1 << 20;

/// The responses that wait for the reader, in the order of their commits. A series' acknowledgements are folded into
/// one, but never across a refusal.
#[derive(Default)]
struct Waiting {
    queue: VecDeque<(Arc<str>, Result<Totals, pb::BatchError>)>,
    taken_count: usize,
    /// For each series, the number of the acknowledgement that the next may replace.
    latest: HashMap<Arc<str>, usize>,
    bytes: usize,
}

impl Waiting {
    fn entry_bytes((name, verdict): &(Arc<str>, Result<Totals, pb::BatchError>)) -> usize {
        name.len() + 2 * size_of::<Totals>() + verdict.as_ref().map_or_else(|error| error.message.len(), |_| 0)
    }

    /// The next response takes no more than this.
    fn next_bytes(&self) -> usize {
        self.queue.front().map_or(0, Self::entry_bytes)
    }

    fn put(&mut self, name: Arc<str>, verdict: Result<Totals, pb::BatchError>) {
        match self.latest.get(&name) {
            Some(number) if verdict.is_ok() => return self.queue[number - self.taken_count].1 = verdict,
            None if verdict.is_ok() => drop(self.latest.insert(name.clone(), self.taken_count + self.queue.len())),
            _ => drop(self.latest.remove(&name)),
        }
        self.bytes += Self::entry_bytes(self.queue.push_back_mut((name, verdict)));
    }

    fn take(&mut self) -> Option<pb::StreamTicksResponse> {
        let entry = self.queue.pop_front()?;
        self.bytes -= Self::entry_bytes(&entry);
        let (name, verdict) = entry;
        if self.latest.get(&name) == Some(&self.taken_count) {
            self.latest.remove(&name);
        }
        self.taken_count += 1;
        let solution = verdict.as_ref().ok().map(|&totals| totals.into());
        Some(pb::StreamTicksResponse { name: name.to_string(), solution, error: verdict.err() })
    }

    /// Returns the status that is to end the call, if a refusal is not to be reported in a response.
    fn note(&mut self, receipt: Receipt, context: &Context, reports_errors: bool) -> Result<(), Status> {
        let Receipt { name, batch_count, result, .. } = receipt;
        let verdict = match result {
            Ok(totals) => Ok(totals),
            Err(Refusal { error, next_offset }) => {
                let status = about_series(error.into(), &name, next_offset);
                context.count_refusals(&status, batch_count);
                if !reports_errors {
                    return Err(status);
                } else if status.code() == Code::DataLoss {
                    tracing::error!(series = &*name, problem = status.message(), "stored data is damaged");
                }
                Err(pb::BatchError {
                    code: status.code().into(),
                    message: status.message().into(),
                    next_offset: next_offset.unwrap_or(0),
                    retryable: is_retryable(&status),
                })
            }
        };
        self.put(name, verdict);
        Ok(())
    }
}

/// Whatever ends the input, every batch that was read is stored or refused, and then acknowledged.
pub async fn run(
    context: Context,
    appender: Arc<Appender>,
    request: Request<Streaming<pb::StreamTicksRequest>>,
    responder: Responder<pb::StreamTicksResponse>,
) -> Result<(), Status> {
    let (note, mut input) = (SeriesNote::of(&request), request.into_inner());
    let (receipt_sender, mut receipts) = mpsc::unbounded_channel::<Receipt>();
    let (mut waiting, mut lease) = (Waiting::default(), context.lease());
    let (mut in_flight, mut ending, mut reports_errors) = (0, None, false);
    while ending.is_none() || in_flight > 0 {
        responder.backlog.set(if waiting.bytes > LARGE_BACKLOG_BYTES { Level::Large } else { Level::Small });
        let has_room = in_flight == 0 || (in_flight < IN_FLIGHT_BYTES && appender.has_room());
        tokio::select! {
            biased;
            Some(receipt) = receipts.recv(), if in_flight > 0 => {
                in_flight -= receipt.bytes;
                let noted = waiting.note(receipt, &context, reports_errors).and_then(|()| Ok(lease.resize(waiting.bytes)?));
                if let (Err(status), None | Some(Ok(()))) = (noted, &ending) {
                    ending = Some(Err(status));
                }
            }
            Ok(slot) = responder.reserve(waiting.next_bytes()), if !waiting.queue.is_empty() => {
                slot.send(&waiting.take().expect("one is waiting"));
            }
            message = input.message(), if ending.is_none() && has_room => {
                let submit = |pb::StreamTicksRequest { name, offset, ticks, report_errors }| {
                    note.set(&name);
                    reports_errors |= report_errors;
                    appender.append(&name, offset, context.receive(ticks), &receipt_sender).or_else(|error| {
                        let result = Err(Refusal { error: error.into(), next_offset: None });
                        let receipt = Receipt { name: clipped_name(&name).into(), bytes: 0, batch_count: 1, result };
                        waiting.note(receipt, &context, reports_errors)?;
                        Ok(lease.resize(waiting.bytes).map(|()| 0)?)
                    })
                };
                match message.and_then(|message| message.map(submit).transpose()) {
                    Ok(Some(bytes)) => in_flight += bytes,
                    Ok(None) => ending = Some(Ok(())),
                    Err(status) => ending = Some(Err(status)),
                }
            }
        }
    }
    drop(input);
    while let Some(response) = waiting.take() {
        responder.send(response).await?;
    }
    ending.unwrap_or(Ok(()))
}
