//! One call from its headers to its trailers: its permit, its one log line and its metrics.

use std::{
    pin::Pin,
    sync::{Arc, OnceLock, atomic::Ordering::Relaxed},
    task::{Context, Poll},
};

use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body::Frame;
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{Instant, Sleep, sleep_until},
};
use tokio_util::sync::WaitForCancellationFutureOwned;
use tonic::{Code, Status, body::Body};

use super::{
    handlers::SeriesNote,
    methods::{Kind, Method},
    metrics::Metrics,
    peer::Peer,
};
use crate::{model::Error, resources::Lease, wire::status::code_name};

/// A reply is handed to the transport in parts, so that its call stays open and charged until it has gone out.
pub const SEND_BUFFER_BYTES: usize = 1 << 16;

/// The headers by which callers know their own calls.
const TRACE_HEADERS: [&str; 2] = ["traceparent", "x-request-id"];
const MAX_TRACE_BYTES: usize = 128;

pub fn shutting_down() -> Status {
    Status::unavailable("the server is shutting down; reconnect and go on from the last answer")
}

pub fn deadline_passed() -> Status {
    Status::deadline_exceeded("the call's deadline has passed")
}

/// Reports the call when dropped, as cancelled unless it saw a status.
pub struct Call {
    method: &'static Method,
    peer: Arc<Peer>,
    metrics: Arc<Metrics>,
    started: Instant,
    code: Code,
    problem: Option<String>,
    series: Option<SeriesNote>,
    trace_ids: [Option<String>; TRACE_HEADERS.len()],
    /// The name of the token that it came with.
    pub token: Option<Arc<str>>,
    /// Takes the place of the handler's own status.
    pub input_failure: Option<Arc<OnceLock<Status>>>,
    /// Its place among the open calls, and in the memory budget.
    pub pass: Option<(OwnedSemaphorePermit, Lease)>,
}

impl Call {
    pub fn start(method: &'static Method, peer: Arc<Peer>, metrics: Arc<Metrics>) -> Self {
        metrics.open_streams.inc();
        peer.calls_started.fetch_add(1, Relaxed);
        let (problem, series, trace_ids, token, input_failure, pass) = Default::default();
        Self {
            method,
            peer,
            metrics,
            started: Instant::now(),
            code: Code::Cancelled,
            problem,
            series,
            trace_ids,
            token,
            input_failure,
            pass,
        }
    }

    /// Takes what the log line needs from the request, and leaves the handler a way to name its series.
    pub fn describe(&mut self, request: &mut Request<Body>) {
        self.trace_ids = TRACE_HEADERS.map(|name| {
            let id = request.headers().get(name)?.as_bytes();
            Some(String::from_utf8_lossy(&id[..id.len().min(MAX_TRACE_BYTES)]).into_owned())
        });
        if self.method.is_about_series() {
            request.extensions_mut().insert(self.series.insert(SeriesNote::default()).clone());
        }
    }

    /// Keeps the call open until the response's body has ended.
    pub fn respond(mut self, response: Response<Body>, deadline: Option<Instant>) -> Response<Body> {
        if self.note_status(response.headers()) {
            return response;
        }
        let draining =
            (self.method.kind == Kind::ServerStreams).then(|| Box::pin(self.peer.draining.clone().cancelled_owned()));
        let deadline =
            deadline.filter(|_| self.method.kind != Kind::Unary).map(|deadline| Box::pin(sleep_until(deadline)));
        response.map(|inner| Body::new(ResponseBody { inner, unsent: Bytes::new(), call: self, deadline, draining }))
    }

    fn charge(&mut self, reply_bytes: usize) -> Result<(), Error> {
        self.pass.as_mut().map_or(Ok(()), |(_, lease)| lease.resize(lease.bytes().max(reply_bytes)))
    }

    fn note_status(&mut self, headers: &HeaderMap) -> bool {
        let Some(code) = headers.get(Status::GRPC_STATUS) else { return false };
        self.code = Code::from_bytes(code.as_bytes());
        if self.code != Code::Ok {
            self.problem = Status::from_header_map(headers).map(|status| status.message().into());
        }
        true
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let (method, time) = (self.method.name, self.started.elapsed());
        self.metrics.count_call(method, self.code, time);
        self.metrics.open_streams.dec();
        self.peer.calls_ended.fetch_add(1, Relaxed);
        let (code, peer, problem) = (code_name(self.code), self.peer.address, self.problem.as_deref());
        let (series, token) = (self.series.as_ref().and_then(SeriesNote::get), self.token.as_deref());
        let ([traceparent, request_id], seconds) =
            (self.trace_ids.each_ref().map(Option::as_deref), time.as_secs_f64());
        tracing::info!(
            target: "profit::call", method, code, seconds, %peer, series, token, traceparent, request_id, problem, "call"
        );
        if self.code == Code::DataLoss {
            tracing::error!(method, series, problem, "stored data is damaged");
        }
    }
}

struct ResponseBody {
    inner: Body,
    unsent: Bytes,
    call: Call,
    deadline: Option<Pin<Box<Sleep>>>,
    draining: Option<Pin<Box<WaitForCancellationFutureOwned>>>,
}

impl ResponseBody {
    fn end_with(&mut self, status: Status) -> Result<Frame<Bytes>, Status> {
        (self.inner, self.deadline, self.draining) = (Body::empty(), None, None);
        let mut trailers = HeaderMap::new();
        status.add_header(&mut trailers)?;
        self.call.note_status(&trailers);
        Ok(Frame::trailers(trailers))
    }

    fn next_part(&mut self) -> Frame<Bytes> {
        Frame::data(self.unsent.split_to(self.unsent.len().min(SEND_BUFFER_BYTES)))
    }
}

impl http_body::Body for ResponseBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let this = self.get_mut();
        if !this.unsent.is_empty() {
            return Poll::Ready(Some(Ok(this.next_part())));
        }
        let status = if this.deadline.as_mut().is_some_and(|deadline| deadline.as_mut().poll(context).is_ready()) {
            deadline_passed()
        } else if let Poll::Ready(frame) = Pin::new(&mut this.inner).poll_frame(context) {
            if let Some(trailers) = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.trailers_ref()) {
                if let Some(failure) = this.call.input_failure.take().and_then(|failure| failure.get().cloned()) {
                    return Poll::Ready(Some(this.end_with(failure)));
                }
                this.call.note_status(trailers);
            }
            let large = frame
                .as_ref()
                .and_then(|frame| frame.as_ref().ok()?.data_ref())
                .filter(|data| data.len() > SEND_BUFFER_BYTES);
            let Some(data) = large else { return Poll::Ready(frame) };
            match this.call.charge(data.len()) {
                Ok(()) => {
                    this.unsent = data.clone();
                    return Poll::Ready(Some(Ok(this.next_part())));
                }
                Err(refusal) => refusal.into(),
            }
        } else if this.draining.as_mut().is_some_and(|draining| draining.as_mut().poll(context).is_ready()) {
            shutting_down()
        } else {
            return Poll::Pending;
        };
        Poll::Ready(Some(this.end_with(status)))
    }

    fn is_end_stream(&self) -> bool {
        self.unsent.is_empty() && self.inner.is_end_stream()
    }
}
