//! A response's bytes on their way to the transport. They stay charged to the budget until they have gone out.

use std::{
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard},
    task::{Context, Poll, Waker},
    time::Duration,
};

use bytes::{Buf, Bytes};
use http_body::Frame;
use tokio::time::Instant;
use tonic::{Status, body::Body};

use super::handlers::PREPAID_RESPONSE_BYTES;
use crate::resources::Lease;

/// The transport takes no more of a response once it holds this much of it.
pub const SEND_BUFFER_BYTES: usize = 1 << 16;
/// A larger frame is handed over in parts, so that the rest can be freed if nobody reads it.
const WHOLE_FRAME_BYTES: usize = 2 * SEND_BUFFER_BYTES;

/// What a response holds. The transport does not poll a body whose client has stopped reading, so the watchdog needs
/// its own way in.
#[derive(Clone)]
pub struct Flow(Arc<Mutex<FlowState>>);

pub struct FlowState {
    /// Dropping it stops the handler.
    pub messages: Body,
    pub unsent: Bytes,
    /// The encoder keeps a buffer as large as this until the call ends.
    largest_frame_bytes: usize,
    lease: Lease,
    /// When the transport last took a frame, unless it has asked for the next since.
    held_up_since: Option<Instant>,
    /// The status with which the watchdog has ended the call.
    pub ending: Option<Status>,
    waker: Option<Waker>,
}

impl Flow {
    pub fn new(messages: Body, lease: Lease) -> Self {
        let unsent = Bytes::new();
        let state = FlowState {
            messages,
            unsent,
            largest_frame_bytes: 0,
            lease,
            held_up_since: None,
            ending: None,
            waker: None,
        };
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn lock(&self) -> MutexGuard<'_, FlowState> {
        self.0.lock().expect("nothing panics under this lock")
    }

    /// For how long the client has not made room for the next frame.
    pub fn held_up_for(&self) -> Duration {
        self.lock().held_up_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// Stops the handler and frees its answers now. The client finds `status` whenever it reads on.
    pub fn end(&self, status: Status) {
        let mut state = self.lock();
        state.messages = Body::empty();
        state.unsent = Bytes::new();
        state.ending = Some(status);
        let transport_bytes = transport_bytes(state.largest_frame_bytes);
        state.lease.record(transport_bytes);
        state.waker.take().into_iter().for_each(Waker::wake);
    }
}

/// What the transport holds for a slow reader: its own buffer, and the frame that waits to go into that.
fn transport_bytes(frame_bytes: usize) -> usize {
    2 * frame_bytes.min(SEND_BUFFER_BYTES)
}

impl FlowState {
    /// Each message was charged before it was made. Its lease ended as it was copied into a frame, and this takes over.
    fn account(&mut self, is_sending: bool) {
        if self.largest_frame_bytes > PREPAID_RESPONSE_BYTES {
            let in_transport = if is_sending { transport_bytes(self.largest_frame_bytes) } else { 0 };
            self.lease.record(self.largest_frame_bytes + in_transport);
        }
    }

    pub fn poll_frame(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if self.unsent.is_empty() {
            let polled = http_body::Body::poll_frame(Pin::new(&mut self.messages), context);
            let data = match polled {
                Poll::Ready(Some(Ok(frame))) if frame.is_data() => frame.into_data().expect("it is data"),
                other => {
                    self.held_up_since = None;
                    self.waker = Some(context.waker().clone());
                    self.account(false);
                    return other;
                }
            };
            self.largest_frame_bytes = self.largest_frame_bytes.max(data.len());
            self.account(true);
            if data.len() <= WHOLE_FRAME_BYTES {
                self.held_up_since = Some(Instant::now());
                return Poll::Ready(Some(Ok(Frame::data(data))));
            }
            self.unsent = data;
        }
        // A copy, since a slice in the transport would keep the whole frame alive.
        let part = Bytes::copy_from_slice(&self.unsent[..self.unsent.len().min(SEND_BUFFER_BYTES)]);
        self.unsent.advance(part.len());
        self.held_up_since = Some(Instant::now());
        Poll::Ready(Some(Ok(Frame::data(part))))
    }
}
