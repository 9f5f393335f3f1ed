//! Taking in a stream of batches: what its first message settles, and what later ones cost.

use std::{future::poll_fn, ops::Range, pin::Pin, sync::Arc, task::Poll};

use tokio_stream::Stream;
use tonic::{Request, Status, Streaming};

use super::wire::{WireTicks, decode_include, decode_rules, pb};
use crate::{
    engine::Solver,
    model::{Error, Rules},
    resources::{Budget, Lease},
};

/// Ticks fed between two collections of settled trades, which bounds how many pile up.
const TICKS_BETWEEN_COLLECTIONS: usize = 1 << 15;

pub struct Opening {
    as_sent: pb::Rules,
    rules: Rules,
    include: pb::Include,
}

impl Opening {
    /// From the first message, if there is one. Also returns the solver that it asks for.
    pub fn new(first: Option<(&Option<pb::Rules>, Option<pb::Include>)>) -> Result<(Self, Solver), Error> {
        let (rules, include) = first.unwrap_or((&None, None));
        let (as_sent, include) = (rules.clone().unwrap_or_default(), include.unwrap_or_default());
        let rules = decode_rules(&as_sent)?;
        let solver = Solver::new(rules.clone(), decode_include(include)?);
        Ok((Self { as_sent, rules, include }, solver))
    }

    /// Refuses a message that changes the rules or what is included. It starts at tick `index`.
    #[inline]
    pub fn check(&self, rules: Option<&pb::Rules>, include: Option<pb::Include>, index: u64) -> Result<(), Error> {
        let changed = match rules {
            Some(rules) if *rules != self.as_sent && decode_rules(rules)? != self.rules => "rules",
            _ if include.is_some_and(|include| include != self.include) => "include",
            _ => return Ok(()),
        };
        let remedy = "set it in the first message, then leave it out or repeat it unchanged";
        Err(Error::invalid(changed, format_args!("changed in the message that starts at tick {index}; {remedy}")))
    }
}

/// The parts in which to feed a batch of `length` ticks. An empty batch is one empty part.
pub fn parts(solver: &Solver, length: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let width = if solver.streams_trades() { TICKS_BETWEEN_COLLECTIONS } else { length.max(1) };
    (0..length.max(1)).step_by(width).map(move |start| start..length.min(start + width))
}

/// Charges for the buffer that a compressed call's decoder keeps, which is as large as its largest batch.
pub struct Inflated(Option<Lease>);

impl Inflated {
    pub fn new<T>(request: &Request<T>, budget: &Arc<Budget>) -> Self {
        Self(request.metadata().get("grpc-encoding").filter(|&encoding| encoding != "identity").map(|_| budget.lease()))
    }

    #[inline]
    pub fn cover(&mut self, message: &impl prost::Message) -> Result<(), Error> {
        // The buffer grows by doubling.
        self.0.as_mut().map_or(Ok(()), |lease| lease.resize(lease.bytes().max(2 * message.encoded_len())))
    }
}

type Read = Result<Option<pb::StreamMaxProfitRequest>, Status>;

/// Adds small batches that have already arrived to `ticks`, so that they share one pass through the
/// engine. It never waits. Returns what it read and could not add.
pub async fn join_arrived(
    input: &mut Streaming<pb::StreamMaxProfitRequest>,
    ticks: &mut WireTicks,
    opening: &Opening,
) -> Option<Read> {
    poll_fn(|context| {
        while ticks.is_small() {
            let Poll::Ready(read) = Pin::new(&mut *input).poll_next(context) else { break };
            match &read {
                Some(Ok(pb::StreamMaxProfitRequest { rules, include, ticks: Some(later) }))
                    if opening.check(rules.as_ref(), *include, 0).is_ok() && ticks.join(later) => {}
                _ => return Poll::Ready(Some(read.transpose())),
            }
        }
        Poll::Ready(None)
    })
    .await
}
