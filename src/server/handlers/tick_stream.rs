//! `StreamTicks`: reads on while the disk is busy, and folds acknowledgements for a slow reader.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use tokio::sync::mpsc;
use tonic::{Code, Request, Status, Streaming};

use super::{
    caller::Caller,
    context::Context,
    guarded::Guarded,
    responder::{Level, Responder},
};
use crate::{
    model::Totals,
    series::{Appender, Receipt, Refusal, clipped_name},
    wire::{
        pb,
        status::{about_series, batch_error},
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
        match result {
            Ok(totals) => {
                self.put(name, Ok(totals));
                Ok(())
            }
            Err(Refusal { error, next_offset }) => {
                let status = about_series(error.into(), &name, next_offset);
                context.counters.refused_batches.count(&status, batch_count);
                self.refuse(name, status, next_offset, reports_errors)
            }
        }
    }

    fn refuse(
        &mut self,
        name: Arc<str>,
        status: Status,
        next_offset: Option<u64>,
        reports_errors: bool,
    ) -> Result<(), Status> {
        if !reports_errors {
            return Err(status);
        } else if status.code() == Code::DataLoss {
            tracing::error!(series = &*name, problem = status.message(), "stored data is damaged");
        }
        self.put(name, Err(batch_error(&status, next_offset)));
        Ok(())
    }
}

/// Whatever ends the input, every batch that was read is stored or refused, and then acknowledged.
pub async fn run(
    context: Context,
    appender: Arc<Appender>,
    request: Request<Streaming<Guarded<pb::StreamTicksRequest>>>,
    responder: Responder<pb::StreamTicksResponse>,
) -> Result<(), Status> {
    let caller = Caller::of(&request);
    let mut input = request.into_inner();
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
                let submit = |message: Guarded<_>| {
                    let (allowed, pb::StreamTicksRequest { name, offset, ticks, report_errors }) = message.with_verdict(&caller);
                    reports_errors |= report_errors;
                    let append = |()| Ok(appender.append(&name, offset, context.receive(ticks), &receipt_sender)?);
                    allowed.and_then(append).or_else(|status| {
                        let status = about_series(status, &name, None);
                        context.counters.refused_batches.count(&status, 1);
                        waiting.refuse(clipped_name(&name).into(), status, None, reports_errors)?;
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
