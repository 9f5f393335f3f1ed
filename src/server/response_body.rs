//! The body of a response: its messages, and the status that ends it early.

use std::{
    pin::Pin,
    sync::{Arc, OnceLock},
    task::{Context, Poll},
};

use bytes::Bytes;
use http::HeaderMap;
use http_body::Frame;
use tokio_util::{sync::WaitForCancellationFutureOwned, task::AbortOnDropHandle};
use tonic::{Status, body::Body};

use super::{
    call::{Call, shutting_down},
    flow::Flow,
    handlers::Backlog,
    watchdog::Watchdog,
};
use crate::resources::tasks;

pub struct ResponseBody {
    flow: Flow,
    call: Call,
    /// `None` once it runs. Most unary replies are small and need none.
    watchdog: Option<Watchdog>,
    _watching: Option<AbortOnDropHandle<()>>,
    /// Ends the output at a shutdown, once it has nothing ready.
    pub draining: Option<Pin<Box<WaitForCancellationFutureOwned>>>,
    /// Takes the place of the handler's own status.
    pub input_failure: Option<Arc<OnceLock<Status>>>,
}

impl ResponseBody {
    /// Keeps `call` open until `messages` have ended. A stream comes with its `backlog`.
    pub fn new(messages: Body, backlog: Option<Backlog>, call: Call, watchdog: Watchdog) -> Self {
        let flow = Flow::new(messages, watchdog.budget.lease());
        let mut body =
            Self { flow, call, watchdog: Some(watchdog), _watching: None, draining: None, input_failure: None };
        backlog.into_iter().for_each(|backlog| body.start_watchdog(backlog));
        body
    }

    fn start_watchdog(&mut self, backlog: Backlog) {
        if let Some(watchdog) = self.watchdog.take() {
            self._watching = Some(AbortOnDropHandle::new(tasks::spawn(watchdog.run(self.flow.clone(), backlog))));
        }
    }

    fn end_with(&mut self, status: Status) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        self.flow.lock().messages = Body::empty();
        self.draining = None;
        let mut trailers = HeaderMap::new();
        status.add_header(&mut trailers)?;
        self.call.note_status(&trailers);
        Poll::Ready(Some(Ok(Frame::trailers(trailers))))
    }
}

impl http_body::Body for ResponseBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let this = self.get_mut();
        let mut state = this.flow.lock();
        if let Some(status) = state.ending.take() {
            drop(state);
            return this.end_with(status);
        }
        let polled = state.poll_frame(context);
        let is_large = !state.unsent.is_empty();
        drop(state);
        match &polled {
            Poll::Ready(Some(Ok(frame))) if let Some(trailers) = frame.trailers_ref() => {
                if let Some(failure) = this.input_failure.take().and_then(|failure| failure.get().cloned()) {
                    return this.end_with(failure);
                }
                this.call.note_status(trailers);
            }
            Poll::Pending if this.draining.as_mut().is_some_and(|wait| wait.as_mut().poll(context).is_ready()) => {
                return this.end_with(shutting_down());
            }
            _ if is_large && this.watchdog.is_some() => this.start_watchdog(Backlog::full()),
            _ => {}
        }
        polled
    }

    fn is_end_stream(&self) -> bool {
        let state = self.flow.lock();
        state.ending.is_none() && state.unsent.is_empty() && state.messages.is_end_stream()
    }
}
