//! Prometheus metrics, and the small HTTP server that shows them.

use std::{convert::Infallible, sync::Arc, time::Duration};

use http::{Response, StatusCode, header::CONTENT_TYPE};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use tokio::{net::TcpListener, sync::Semaphore};
use tonic::Code;

use super::{
    credentials::Credentials,
    handlers::{Counters, Refusals},
    listener::next_connection,
    methods::METHODS,
};
use crate::{
    resources::{Budget, tasks},
    series::StoreMetrics,
    wire::status::{CODE_NAMES, code_name},
};

const MAX_SCRAPES: usize = 16;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(10);

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub struct Metrics {
    registry: Registry,
    budget: Arc<Budget>,
    credentials: Arc<Credentials>,
    certificate_expiry: Gauge,
    pub store_up: Gauge,
    calls: Family<Labels<2>, Counter>,
    call_seconds: Family<Labels<1>, Histogram, fn() -> Histogram>,
    memory_used: Gauge,
    pub counters: Counters,
    pub open_streams: Gauge,
    pub open_connections: Gauge,
    pub store: StoreMetrics,
}

/// From 50 microseconds to about a minute.
fn seconds() -> Histogram {
    Histogram::new(exponential_buckets(50e-6, 4.0, 11))
}

impl Metrics {
    pub fn new(budget: Arc<Budget>, credentials: Arc<Credentials>) -> Self {
        fn add<M: prometheus_client::registry::Metric + Clone>(
            registry: &mut Registry,
            name: &str,
            help: &str,
            metric: M,
        ) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("profit");
        let all = &mut registry;
        add(all, "memory_budget_bytes", "The memory budget", Gauge::<i64>::default()).set(budget.limit_bytes as i64);
        let versions = add(all, "build_info", "The version of the server", Family::<Labels<1>, Gauge>::default());
        versions.get_or_create(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
        let certificate_expiry = Gauge::default();
        if credentials.expiry().is_some() {
            let help = "When the server's certificate expires";
            all.register("certificate_expiry_timestamp_seconds", help, certificate_expiry.clone());
        }
        let metrics = Self {
            store_up: add(all, "store_up", "Whether the store could be written at its last check", Gauge::default()),
            calls: add(all, "calls", "Finished calls", Family::default()),
            call_seconds: add(
                all,
                "call_seconds",
                "Time from a call's start to its end",
                Family::new_with_constructor(seconds as _),
            ),
            memory_used: add(all, "memory_used_bytes", "The part of the memory budget in use", Gauge::default()),
            counters: Counters {
                received_ticks: add(all, "ticks", "Ticks received", Counter::default()),
                refused_batches: Refusals(add(all, "batches_refused", "Appends that were refused", Family::default())),
                stored_executions: add(all, "executions_stored", "Executions added to books", Counter::default()),
                refused_executions: Refusals(add(
                    all,
                    "executions_refused",
                    "Executions that were refused",
                    Family::default(),
                )),
            },
            store: StoreMetrics {
                commit_seconds: add(all, "commit_seconds", "Time of one transaction in the store", seconds()),
                stored_ticks: add(all, "ticks_stored", "Ticks appended to stored series", Counter::default()),
            },
            open_streams: add(all, "open_streams", "Calls in progress", Gauge::default()),
            open_connections: add(all, "open_connections", "Open connections", Gauge::default()),
            registry,
            budget,
            credentials,
            certificate_expiry,
        };
        // A counter that first appears as 1 shows no increase, so an alert would miss the first event.
        for code in &CODE_NAMES[1..] {
            for Refusals(family) in [&metrics.counters.refused_batches, &metrics.counters.refused_executions] {
                drop(family.get_or_create(&[("code", code)]));
            }
        }
        for method in METHODS {
            drop(metrics.call_seconds.get_or_create(&[("method", method.name)]));
            for code in CODE_NAMES {
                drop(metrics.calls.get_or_create(&[("method", method.name), ("code", code)]));
            }
        }
        metrics
    }

    pub fn count_call(&self, method: &'static str, code: Code, time: Duration) {
        self.calls.get_or_create(&[("method", method), ("code", code_name(code))]).inc();
        self.call_seconds.get_or_create(&[("method", method)]).observe(time.as_secs_f64());
    }

    pub async fn serve(self: Arc<Self>, listener: TcpListener) {
        let scrapes = Arc::new(Semaphore::new(MAX_SCRAPES));
        loop {
            let (socket, _) = next_connection(&listener).await;
            let (Ok(permit), metrics) = (scrapes.clone().try_acquire_owned(), self.clone()) else { continue };
            tasks::spawn(async move {
                let service =
                    service_fn(|request| std::future::ready(Ok::<_, Infallible>(metrics.page(request.uri().path()))));
                let connection =
                    http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
                let _ = tokio::time::timeout(SCRAPE_TIMEOUT, connection).await;
                drop(permit);
            });
        }
    }

    fn page(&self, path: &str) -> Response<String> {
        let page = if path == "/metrics" {
            self.memory_used.set(self.budget.used_bytes() as i64);
            self.certificate_expiry.set(self.credentials.expiry().unwrap_or_default());
            let mut text = String::new();
            encode(&mut text, &self.registry).expect("writing to a string succeeds");
            Response::builder()
                .header(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")
                .body(text)
        } else {
            Response::builder().status(StatusCode::NOT_FOUND).body("metrics are at /metrics\n".into())
        };
        page.expect("the headers are constant")
    }
}
