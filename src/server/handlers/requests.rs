//! A stream of requests as a source of batches. Its first message settles the rules and what is included.

use std::{future::poll_fn, pin::Pin, task::Poll};

use tokio_stream::Stream;
use tonic::{Status, Streaming};

use super::context::Context;
use crate::{
    driver::{Solver, Source},
    model::{Error, Field, Rules, Ticks},
    wire::{
        pb,
        rules::{decode_include, decode_rules},
        ticks::WireTicks,
    },
};

/// The streaming RPCs have a message type each, with the fields of the unary request.
macro_rules! as_unary_request {
    ($($message:ty),+) => {$(
        impl From<$message> for pb::MaxProfitRequest {
            fn from(message: $message) -> Self {
                Self { rules: message.rules, include: message.include, ticks: message.ticks }
            }
        }
    )+};
}
as_unary_request!(pb::StreamMaxProfitRequest, pb::WatchMaxProfitRequest);

impl From<pb::LabelTicksRequest> for pb::MaxProfitRequest {
    fn from(pb::LabelTicksRequest { rules, ticks }: pb::LabelTicksRequest) -> Self {
        Self { rules, include: None, ticks }
    }
}

type Read = Result<Option<pb::MaxProfitRequest>, Status>;

pub struct Requests<'a, M> {
    input: &'a mut Streaming<M>,
    context: &'a Context,
    /// What has been read and not yet taken: at the start, the first message.
    unread: Option<Read>,
    joins: bool,
    rules_as_sent: pb::Rules,
    rules: Rules,
    include: pb::Include,
    tick_count: u64,
}

impl<'a, M: Into<pb::MaxProfitRequest>> Requests<'a, M> {
    /// Waits for the first message, if there is one. Also returns the solver that it asks for.
    pub async fn open(input: &'a mut Streaming<M>, context: &'a Context) -> Result<(Self, Solver), Status> {
        let first: Option<pb::MaxProfitRequest> = input.message().await?.map(Into::into);
        let rules_as_sent = first.as_ref().and_then(|first| first.rules.clone()).unwrap_or_default();
        let include = first.as_ref().and_then(|first| first.include.clone()).unwrap_or_default();
        let rules = decode_rules(&rules_as_sent)?;
        let solver = Solver::new(&rules, &decode_include(include.clone())?)?;
        Ok((
            Self {
                input,
                context,
                unread: Some(Ok(first)),
                joins: false,
                rules_as_sent,
                rules,
                include,
                tick_count: 0,
            },
            solver,
        ))
    }

    /// For a call that does not answer each batch. A batch costs as much as some hundred ticks, so with a tick in each
    /// message, solving those together that have already arrived is three times as fast.
    pub fn joining_small_batches(self) -> Self {
        Self { joins: true, ..self }
    }

    /// Never waits. What it reads and cannot add to `ticks` is left unread.
    async fn join_arrived(&mut self, ticks: &mut WireTicks) {
        poll_fn(|context| {
            while ticks.is_small() && self.unread.is_none() {
                let Poll::Ready(read) = Pin::new(&mut *self.input).poll_next(context) else { break };
                match read.map(|message| message.map(Into::into)) {
                    Some(Ok(ref message @ pb::MaxProfitRequest { ticks: Some(ref later), .. }))
                        if self.check(message).is_ok() && ticks.join(later) => {}
                    other => self.unread = Some(other.transpose()),
                }
            }
            Poll::Ready(())
        })
        .await;
    }

    /// Refuses a message that changes the rules or what is included.
    #[inline]
    fn check(&self, message: &pb::MaxProfitRequest) -> Result<(), Error> {
        let field = match &message.rules {
            Some(rules) if *rules != self.rules_as_sent && decode_rules(rules)? != self.rules => "rules",
            _ if message.include.as_ref().is_some_and(|include| *include != self.include) => "include",
            _ => return Ok(()),
        };
        Err(changed(Field::Other(field), self.tick_count))
    }
}

/// The refusal of a message that changes what the first one set.
pub fn changed(field: Field, tick_count: u64) -> Error {
    let remedy = "set it in the first message, then leave it out or repeat it unchanged";
    Error::invalid(field, format!("changed in the message that starts at tick {tick_count}; {remedy}"))
}

impl<M: Into<pb::MaxProfitRequest>> Source<Status> for Requests<'_, M> {
    async fn next(&mut self) -> Result<Option<Ticks<'static>>, Status> {
        let message = match self.unread.take() {
            Some(read) => read?,
            None => self.input.message().await?.map(Into::into),
        };
        let Some(mut message) = message else { return Ok(None) };
        self.check(&message)?;
        if self.joins {
            self.join_arrived(message.ticks.get_or_insert_default()).await;
        }
        let ticks = self.context.receive(message.ticks)?;
        self.tick_count += ticks.len() as u64;
        Ok(Some(ticks))
    }
}
