//! What every call passes through: access, the limit on open calls, its deadline and the shutdown.

use std::{convert::Infallible, sync::Arc, time::Duration};

use http::{HeaderMap, Request, Response, StatusCode, header::CONTENT_TYPE};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, oneshot},
    time::Instant,
};
use tonic::{Status, body::Body};

use super::{
    call::{Call, shutting_down},
    credentials::Credentials,
    handlers::Backlog,
    methods::{Kind, MAX_STANDARD_MESSAGE_BYTES, Method, Needs},
    metrics::Metrics,
    peer::Peer,
    request_body::{Allowance, RequestBody},
    response_body::ResponseBody,
    routes::Routes,
    settings::Settings,
    watchdog::{Interruption, Watchdog},
};
use crate::{
    resources::{Budget, Lease},
    wire::status::passing,
};

/// Health calls need no credentials, so they draw on a pool of their own.
const MAX_HEALTH_CALLS: usize = 20_000;
/// This many are not charged, so that a probe is answered even when the budget is used up.
const FREE_HEALTH_CALLS: usize = 256;

/// The buffers, queues and tasks of a call that holds nothing else, as the soak benchmark measures them.
const CALL_BYTES: usize = 28 << 10;

pub struct Gate {
    routes: Routes,
    credentials: Arc<Credentials>,
    budget: Arc<Budget>,
    metrics: Arc<Metrics>,
    calls: Arc<Semaphore>,
    health_calls: Arc<Semaphore>,
    settings: Settings,
}

impl Gate {
    pub fn new(
        settings: &Settings,
        routes: Routes,
        credentials: Arc<Credentials>,
        budget: Arc<Budget>,
        metrics: Arc<Metrics>,
    ) -> Self {
        let [calls, health_calls] =
            [settings.max_streams as usize, MAX_HEALTH_CALLS].map(|count| Arc::new(Semaphore::new(count)));
        Self { routes, credentials, budget, metrics, calls, health_calls, settings: settings.clone() }
    }

    pub async fn call(
        self: Arc<Self>,
        mut request: Request<Body>,
        peer: Arc<Peer>,
    ) -> Result<Response<Body>, Infallible> {
        let method = Method::of(request.uri().path());
        let mut call = Call::start(method, peer.clone(), self.metrics.clone());
        call.describe(&mut request);
        if !is_grpc(request.headers()) {
            // A page from any origin may post plain text without asking first, so such a call must not run.
            let mut refusal = refuse(call, Status::invalid_argument("the content type must be application/grpc"));
            *refusal.status_mut() = StatusCode::UNSUPPORTED_MEDIA_TYPE;
            return Ok(refusal);
        }
        let mut claim = self.credentials.claim(method.needs, request.headers(), &peer, &call.caller);
        let access = claim.as_mut().map_or(Ok(()), |claim| claim.check(&mut call.token));
        match access.and_then(|()| self.admit(method, &peer)) {
            Ok(pass) => call.pass = Some(pass),
            Err(status) => return Ok(refuse(call, status)),
        }
        // Clients offer to decompress whether or not they want it. One that compresses does want it.
        if request.headers().get("grpc-encoding").is_none_or(|encoding| encoding == "identity") {
            request.headers_mut().remove("grpc-accept-encoding");
        }
        let deadline = timeout_of(request.headers()).map(|timeout| Instant::now() + timeout);
        let mut interruption = Interruption::new(deadline, claim);
        // The reflection service ends as if all were well when its input fails.
        let input_failure = method.is_reflection().then(Arc::default);
        let (unread, unread_input) = (method.kind == Kind::ClientStreams).then(oneshot::channel).unzip();
        let allowance = Allowance {
            max_message_bytes: if method.is_standard() {
                MAX_STANDARD_MESSAGE_BYTES
            } else {
                self.settings.max_message_size
            },
            idle_timeout: self.settings.idle_timeout,
            window_bytes: self.settings.stream_window_bytes(),
            pauses_from_bytes: method.pauses_from_bytes(),
            draining: (method.kind == Kind::ClientStreams).then(|| peer.draining.clone()),
            failure: input_failure.clone(),
            unread,
        };
        let mut response = tokio::select! {
            biased;
            response = self.routes.call(RequestBody::wrap(request, &self.budget, allowance)) => response?,
            status = interruption.wait() => status.into_http(),
        };
        if call.note_status(response.headers()) {
            return Ok(response);
        }
        let is_standard_stream = method.is_standard() && method.kind != Kind::Unary;
        let backlog = response.extensions_mut().remove().or_else(|| is_standard_stream.then(Backlog::default));
        let stall_timeout = self.settings.stall_timeout;
        let watchdog = Watchdog { interruption, unread_input, stall_timeout, budget: self.budget.clone() };
        Ok(response.map(|messages| {
            let mut body = ResponseBody::new(messages, backlog, call, watchdog);
            body.draining =
                (method.kind == Kind::ServerStreams).then(|| Box::pin(peer.draining.clone().cancelled_owned()));
            body.input_failure = input_failure;
            Body::new(body)
        }))
    }

    fn admit(&self, method: &Method, peer: &Peer) -> Result<(OwnedSemaphorePermit, Lease), Status> {
        if method.needs == Needs::Nothing {
            let permit = self.health_calls.clone().try_acquire_owned();
            let permit = permit.map_err(|_| passing("too many health calls are open".into()))?;
            let is_free = MAX_HEALTH_CALLS - self.health_calls.available_permits() <= FREE_HEALTH_CALLS;
            return Ok((permit, self.budget.charge(if is_free { 0 } else { CALL_BYTES })?));
        }
        if let Some(refusal) = &peer.refusal {
            return Err(refusal.clone());
        }
        if method.kind != Kind::Unary && peer.draining.is_cancelled() {
            return Err(shutting_down());
        }
        let permit = self.calls.clone().try_acquire_owned().map_err(|_| full(self.settings.max_streams, "streams"))?;
        Ok((permit, self.budget.charge(CALL_BYTES)?))
    }
}

fn refuse(mut call: Call, status: Status) -> Response<Body> {
    let response = status.into_http();
    call.note_status(response.headers());
    response
}

pub fn full(count: u32, what: &str) -> Status {
    passing(format!("the server is at its limit of {count} open {what}; retry later, or raise --max-{what}"))
}

/// gRPC-Web has been translated by now.
fn is_grpc(headers: &HeaderMap) -> bool {
    let rest = headers.get(CONTENT_TYPE).and_then(|kind| kind.as_bytes().strip_prefix(b"application/grpc"));
    matches!(rest, Some([] | [b'+' | b';', ..]))
}

/// The `grpc-timeout` header: up to eight digits and a unit.
fn timeout_of(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("grpc-timeout")?.to_str().ok().filter(|text| text.len() <= 9)?;
    let (digits, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let from_count = match unit {
        "H" => Duration::from_hours,
        "M" => Duration::from_mins,
        "S" => Duration::from_secs,
        "m" => Duration::from_millis,
        "u" => Duration::from_micros,
        "n" => Duration::from_nanos,
        _ => return None,
    };
    digits.parse().ok().map(from_count)
}
