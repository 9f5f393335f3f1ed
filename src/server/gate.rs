//! What every call passes through: access, the limit on open calls, its deadline and the shutdown.

use std::{convert::Infallible, sync::Arc, time::Duration};

use http::{HeaderMap, Request, Response};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout_at},
};
use tonic::{Status, body::Body};

use super::{
    access::Access,
    call::{Call, deadline_passed, shutting_down},
    methods::{Kind, Method, Needs},
    metrics::Metrics,
    peer::Peer,
    request_body::RequestBody,
    routes::Routes,
    settings::Settings,
};
use crate::resources::{Budget, Lease};

/// Health calls need no credentials, so they draw on a pool of their own.
const MAX_HEALTH_CALLS: usize = 20_000;

/// The buffers, queues and tasks of a call that holds nothing else, as the soak benchmark measures them.
const CALL_BYTES: usize = 28 << 10;

pub struct Gate {
    routes: Routes,
    access: Access,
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
        access: Access,
        budget: Arc<Budget>,
        metrics: Arc<Metrics>,
    ) -> Self {
        let [calls, health_calls] =
            [settings.max_streams as usize, MAX_HEALTH_CALLS].map(|count| Arc::new(Semaphore::new(count)));
        Self { routes, access, budget, metrics, calls, health_calls, settings: settings.clone() }
    }

    pub async fn call(
        self: Arc<Self>,
        mut request: Request<Body>,
        peer: Arc<Peer>,
    ) -> Result<Response<Body>, Infallible> {
        let method = Method::of(request.uri().path());
        let mut call = Call::start(method, peer.clone(), self.metrics.clone());
        match self.admit(method, request.headers(), &peer) {
            Ok(pass) => call.pass = Some(pass),
            Err(status) => return Ok(call.respond(status.into_http(), None)),
        }
        // Clients offer to decompress whether or not they want it. One that compresses does want it.
        if request.headers().get("grpc-encoding").is_none_or(|encoding| encoding == "identity") {
            request.headers_mut().remove("grpc-accept-encoding");
        }
        let deadline = timeout_of(request.headers()).map(|timeout| Instant::now() + timeout);
        let draining = (method.kind == Kind::ClientStreams).then(|| peer.draining.clone());
        let request =
            request.map(|body| RequestBody::new(body, self.budget.lease(), self.settings.idle_timeout, draining));
        let answer = self.routes.call(request);
        let response = match deadline {
            Some(deadline) => {
                timeout_at(deadline, answer).await.unwrap_or_else(|_| Ok(deadline_passed().into_http()))?
            }
            None => answer.await?,
        };
        Ok(call.respond(response, deadline))
    }

    fn admit(&self, method: Method, headers: &HeaderMap, peer: &Peer) -> Result<(OwnedSemaphorePermit, Lease), Status> {
        self.access.check(method.needs, headers, peer.has_certificate)?;
        let full = |count: u32, what: &str| {
            Status::resource_exhausted(format!(
                "the server is at its limit of {count} open {what}; retry later, or raise --max-{what}"
            ))
        };
        let mut lease = self.budget.lease();
        if method.needs == Needs::Nothing {
            let permit = self.health_calls.clone().try_acquire_owned();
            return Ok((permit.map_err(|_| Status::resource_exhausted("too many health calls are open"))?, lease));
        }
        if peer.over_limit {
            return Err(full(self.settings.max_connections, "connections"));
        }
        if method.kind != Kind::Unary && peer.draining.is_cancelled() {
            return Err(shutting_down());
        }
        let permit = self.calls.clone().try_acquire_owned().map_err(|_| full(self.settings.max_streams, "streams"))?;
        lease.resize(CALL_BYTES)?;
        Ok((permit, lease))
    }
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
