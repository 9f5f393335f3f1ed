//! A request's bytes on their way to the decoder: charged to the budget, timed, and cut off at shutdown.

use std::{
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use bytes::Bytes;
use http_body::Frame;
use tokio::time::{Instant, Sleep, sleep};
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};
use tonic::{Status, body::Body};

use super::call::shutting_down;
use crate::resources::Lease;

/// A compression flag and a length come before each gRPC message.
const PREFIX_BYTES: usize = 5;
/// Silence in the middle of a message is a fault long before silence between two is.
const MID_MESSAGE_TIMEOUT: Duration = Duration::from_secs(60);

/// Follows the message boundaries in a stream of bytes.
#[derive(Default)]
struct Framing {
    prefix: [u8; PREFIX_BYTES],
    /// Of the current message, with its prefix.
    received: usize,
    largest: usize,
}

impl Framing {
    fn advance(&mut self, mut bytes: &[u8]) {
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
            let missing = PREFIX_BYTES.saturating_add(u32::from_be_bytes(length) as usize) - self.received;
            let step = missing.min(bytes.len());
            self.largest = self.largest.max(self.received + step);
            (self.received, bytes) = (if step == missing { 0 } else { self.received + step }, &bytes[step..]);
        }
    }
}

pub struct RequestBody {
    inner: Body,
    framing: Framing,
    lease: Lease,
    idle_timeout: Duration,
    timer: Option<Pin<Box<Sleep>>>,
    waiting: bool,
    draining: Option<Pin<Box<WaitForCancellationFutureOwned>>>,
}

impl RequestBody {
    pub fn new(inner: Body, lease: Lease, idle_timeout: Duration, draining: Option<CancellationToken>) -> Self {
        let draining = draining.map(|token| Box::pin(token.cancelled_owned()));
        Self { inner, framing: Framing::default(), lease, idle_timeout, timer: None, waiting: false, draining }
    }

    fn poll_silence(&mut self, context: &mut Context<'_>) -> Poll<Status> {
        let limit =
            if self.framing.received > 0 { self.idle_timeout.min(MID_MESSAGE_TIMEOUT) } else { self.idle_timeout };
        let timer = self.timer.get_or_insert_with(|| Box::pin(sleep(limit)));
        if !std::mem::replace(&mut self.waiting, true) {
            timer.as_mut().reset(Instant::now() + limit);
        }
        let remedy = "send an empty batch now and then, or raise --idle-timeout";
        timer
            .as_mut()
            .poll(context)
            .map(|()| Status::resource_exhausted(format!("the call was idle for {limit:?}; {remedy}")))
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
        let Poll::Ready(frame) = Pin::new(&mut this.inner).poll_frame(context) else {
            return this.poll_silence(context).map(|status| Some(Err(status)));
        };
        this.waiting = false;
        if let Some(bytes) = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()) {
            this.framing.advance(bytes);
            // The decoder keeps the buffer of its largest message until the call ends.
            this.lease.resize(this.framing.largest)?;
        }
        Poll::Ready(frame)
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
