//! One call from its headers to its trailers: its permit, its one log line and its metrics.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use http::{HeaderMap, Request};
use tokio::{sync::OwnedSemaphorePermit, time::Instant};
use tonic::{Code, Status, body::Body};

use super::{handlers::Caller, methods::Method, metrics::Metrics, peer::Peer};
use crate::{resources::Lease, wire::status::code_name};

/// The headers by which callers know their own calls.
const TRACE_HEADERS: [&str; 2] = ["traceparent", "x-request-id"];
const MAX_TRACE_BYTES: usize = 128;

pub fn shutting_down() -> Status {
    Status::unavailable("the server is shutting down; reconnect and go on from the last answer")
}

/// Reports the call when dropped, as cancelled unless it saw a status.
pub struct Call {
    method: &'static Method,
    peer: Arc<Peer>,
    metrics: Arc<Metrics>,
    started: Instant,
    code: Code,
    problem: Option<String>,
    /// Set for a call about stored data.
    pub caller: Option<Caller>,
    trace_ids: [Option<String>; TRACE_HEADERS.len()],
    /// The name of the token that it came with.
    pub token: Option<Arc<str>>,
    /// Its place among the open calls, and in the memory budget.
    pub pass: Option<(OwnedSemaphorePermit, Lease)>,
}

impl Call {
    pub fn start(method: &'static Method, peer: Arc<Peer>, metrics: Arc<Metrics>) -> Self {
        metrics.open_streams.inc();
        peer.calls_started.fetch_add(1, Relaxed);
        Self {
            method,
            peer,
            metrics,
            started: Instant::now(),
            code: Code::Cancelled,
            problem: None,
            caller: None,
            trace_ids: Default::default(),
            token: None,
            pass: None,
        }
    }

    /// Takes what the log line needs from the request, and leaves the handler its [`Caller`].
    pub fn describe(&mut self, request: &mut Request<Body>) {
        self.trace_ids = TRACE_HEADERS.map(|name| {
            let id = request.headers().get(name)?.as_bytes();
            Some(String::from_utf8_lossy(&id[..id.len().min(MAX_TRACE_BYTES)]).into_owned())
        });
        if self.method.is_about_stored_data() {
            request.extensions_mut().insert(self.caller.insert(Caller::default()).clone());
        }
    }

    /// Returns whether `headers` have the call's status, as trailers do.
    pub fn note_status(&mut self, headers: &HeaderMap) -> bool {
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
        let (series, token) = (self.caller.as_ref().and_then(Caller::series), self.token.as_deref());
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
