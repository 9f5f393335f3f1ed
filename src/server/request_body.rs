//! A request's bytes on their way to the decoder: inflated, charged to the budget, timed, and cut off at shutdown.
//!
//! Every message of every service is paid for here, before it is decoded.

use std::{
    pin::Pin,
    sync::{Arc, OnceLock},
    task::{Context, Poll},
    time::Duration,
};

use bytes::Bytes;
use http_body::{Body as _, Frame};
use tokio::{
    sync::oneshot,
    time::{Instant, Sleep, sleep},
};
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};
use tonic::{Status, body::Body};

use super::{
    call::shutting_down,
    inflater::{Inflater, PREFIX_BYTES, Step},
};
use crate::resources::{Budget, Lease};

/// The fixed charge for a call covers this much, so small messages never touch the shared counter.
const PREPAID_BYTES: usize = 8 << 10;
/// Silence in the middle of a message is a fault long before silence between two is.
const MID_MESSAGE_TIMEOUT: Duration = Duration::from_secs(60);

/// Follows the message boundaries in a stream of bytes.
#[derive(Default)]
struct Framing {
    prefix: [u8; PREFIX_BYTES],
    /// Of the current message, with its prefix.
    received: usize,
    largest: usize,
    /// The greatest length that a prefix has stated.
    announced: usize,
    /// The largest message that the latest bytes completed.
    completed: Option<usize>,
}

impl Framing {
    fn advance(&mut self, mut bytes: &[u8]) {
        self.completed = None;
        while !bytes.is_empty() {
            if let (0, Some(&prefix)) = (self.received, bytes.first_chunk()) {
                self.prefix = prefix;
            } else if let Some(slot) = self.prefix.get_mut(self.received) {
                // The prefix is cut, so it comes a byte at a time, and says nothing until it is whole.
                *slot = bytes[0];
                if self.received + 1 < PREFIX_BYTES {
                    (self.received, bytes) = (self.received + 1, &bytes[1..]);
                    continue;
                }
            }
            let [_, length @ ..] = self.prefix;
            self.announced = self.announced.max(u32::from_be_bytes(length) as usize);
            let missing = PREFIX_BYTES.saturating_add(u32::from_be_bytes(length) as usize) - self.received;
            let step = missing.min(bytes.len());
            self.largest = self.largest.max(self.received + step);
            self.completed = self.completed.max((step == missing).then_some(self.received + step));
            (self.received, bytes) = (if step == missing { 0 } else { self.received + step }, &bytes[step..]);
        }
    }
}

/// What the gate allows one call's input.
pub struct Allowance {
    pub max_message_bytes: usize,
    pub idle_timeout: Duration,
    /// What the transport takes from a client while nobody reads.
    pub window_bytes: usize,
    /// The smallest message after which the handler may stop reading for a while.
    pub pauses_from_bytes: usize,
    /// Ends the input when it is cancelled.
    pub draining: Option<CancellationToken>,
    /// Where to leave the reason for cutting the input off, for a handler that would not pass it on.
    pub failure: Option<Arc<OnceLock<Status>>>,
    /// Where to leave the rest of the input when the handler stops reading it.
    pub unread: Option<oneshot::Sender<Body>>,
}

pub struct RequestBody {
    inner: Body,
    inflater: Option<Box<Inflater>>,
    framing: Framing,
    messages: Lease,
    /// A lease of its own, so that it does not make a call with small messages count as a large one.
    window: Lease,
    allowance: Allowance,
    timer: Option<Pin<Box<Sleep>>>,
    waiting: bool,
    draining: Option<Pin<Box<WaitForCancellationFutureOwned>>>,
}

impl RequestBody {
    pub fn wrap(request: http::Request<Body>, budget: &Arc<Budget>, mut allowance: Allowance) -> http::Request<Self> {
        let inflater = Inflater::for_call(request.headers(), allowance.max_message_bytes);
        let draining = allowance.draining.take().map(|token| Box::pin(token.cancelled_owned()));
        let (framing, messages, window) = (Framing::default(), budget.lease(), budget.lease());
        request.map(|inner| Self {
            inner,
            inflater,
            framing,
            messages,
            window,
            allowance,
            timer: None,
            waiting: false,
            draining,
        })
    }

    /// The decoder keeps the buffer of its largest message until the call ends, and copies each message out of it.
    fn charge(&mut self) -> Result<(), Status> {
        let Framing { largest, completed, .. } = self.framing;
        let inflating = self.inflater.as_ref().map_or(0, |inflater| inflater.held_bytes());
        self.messages.resize((largest + completed.unwrap_or(0) + inflating).saturating_sub(PREPAID_BYTES))?;
        let may_pause = completed.is_some_and(|bytes| bytes >= self.allowance.pauses_from_bytes);
        Ok(self.window.resize(if may_pause { self.allowance.window_bytes } else { 0 })?)
    }

    /// The next frame, with plain messages in it.
    fn poll_plain(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        loop {
            match self.inflater.as_mut().map_or(Ok(Step::NeedsInput), |inflater| inflater.step())? {
                Step::Output(bytes) => return Poll::Ready(Some(Ok(Frame::data(bytes)))),
                Step::Working => {
                    // Other calls get a turn between steps.
                    context.waker().wake_by_ref();
                    return Poll::Pending;
                }
                Step::NeedsInput => {}
            }
            let Poll::Ready(frame) = Pin::new(&mut self.inner).poll_frame(context) else {
                return self.poll_silence(context).map(|status| Some(Err(status)));
            };
            self.waiting = false;
            let Some(inflater) = &mut self.inflater else { return Poll::Ready(frame) };
            let frame = frame.transpose()?;
            match frame.as_ref().and_then(Frame::data_ref) {
                Some(bytes) => inflater.push(bytes),
                None if inflater.is_mid_message() => Err(Status::internal("the input ended within a message"))?,
                None => return Poll::Ready(frame.map(Ok)),
            }
            self.charge()?;
        }
    }

    fn poll_silence(&mut self, context: &mut Context<'_>) -> Poll<Status> {
        let is_mid_message =
            self.framing.received > 0 || self.inflater.as_ref().is_some_and(|inflater| inflater.is_mid_message());
        let limit = self.allowance.idle_timeout.min(if is_mid_message { MID_MESSAGE_TIMEOUT } else { Duration::MAX });
        let timer = self.timer.get_or_insert_with(|| Box::pin(sleep(limit)));
        if !std::mem::replace(&mut self.waiting, true) {
            timer.as_mut().reset(Instant::now() + limit);
        }
        let remedy = match is_mid_message {
            true => "it stopped within a message, so check the client and the network",
            false => "send an empty batch now and then, or raise --idle-timeout",
        };
        timer
            .as_mut()
            .poll(context)
            .map(|()| Status::resource_exhausted(format!("the call was idle for {limit:?}; {remedy}")))
    }
}

impl Drop for RequestBody {
    fn drop(&mut self) {
        if let Some(unread) = self.allowance.unread.take() {
            let _ = unread.send(std::mem::take(&mut self.inner));
        }
    }
}

impl http_body::Body for RequestBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let this = self.get_mut();
        if this.draining.as_mut().is_some_and(|draining| draining.as_mut().poll(context).is_ready()) {
            return Poll::Ready(Some(Err(shutting_down())));
        }
        // Being polled again means that the last message has been handed over.
        this.framing.completed = None;
        let polled = this.poll_plain(context);
        match &polled {
            Poll::Ready(Some(Ok(frame))) => this.framing.advance(frame.data_ref().map_or(&[], |bytes| bytes)),
            Poll::Ready(Some(Err(_))) => this.inflater = None,
            _ => {}
        }
        let polled = this.charge().map_or_else(|refusal| Poll::Ready(Some(Err(refusal))), |()| polled);
        if let Allowance { failure: Some(failure), max_message_bytes: limit, .. } = &this.allowance {
            if let Poll::Ready(Some(Err(status))) = &polled {
                failure.get_or_init(|| status.clone());
            } else if this.framing.announced > *limit {
                failure.get_or_init(|| Status::out_of_range(format!("a message is past the limit of {limit} bytes")));
            }
        }
        polled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn message_boundaries_are_found_however_the_bytes_are_cut() {
        let message = |length: u32| [&[0], &length.to_be_bytes()[..], &vec![255; length as usize]].concat();
        let bytes = [3, 0, 300, 0, 7].map(message).concat();
        for width in 1..40 {
            let mut framing = Framing::default();
            bytes.chunks(width).for_each(|chunk| framing.advance(chunk));
            assert_eq!((framing.largest, framing.received), (305, 0));
            framing.advance(&message(9)[..8]);
            assert_eq!(framing.received, 8);
        }
    }
}
