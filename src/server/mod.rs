//! Puts the services on a socket, behind the limits and checks that make it safe to leave running.

mod access;
mod call;
mod connections;
mod credentials;
mod exposure;
mod flow;
mod gate;
mod handlers;
mod health;
mod inflater;
mod listener;
mod methods;
mod metrics;
mod peer;
mod request_body;
mod response_body;
mod routes;
mod settings;
mod tls;
mod watchdog;

use std::{convert::Infallible, sync::Arc, time::Duration};

use anyhow::Context;
use http::{HeaderName, Method};
pub use settings::{DEFAULT_LISTEN, Settings};
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout_at},
};
use tokio_util::sync::CancellationToken;
use tower_http::cors::{AllowHeaders, CorsLayer};

use self::{
    connections::Connections, credentials::Credentials, exposure::check_exposure, gate::Gate, health::Health,
    listener::bind, metrics::Metrics, routes::Routes,
};
use crate::{
    books::Books,
    engine::Limits,
    resources::{Resources, tasks},
    series::Repository,
    store::Location,
};

const MIN_DRAIN_DELAY: Duration = Duration::from_millis(50);

/// Serves until `shutdown` completes, then drains within the grace period. `reloads` asks for the tokens and
/// certificates to be read again.
pub async fn serve(settings: &Settings, shutdown: impl Future<Output = ()>, reloads: &Notify) -> anyhow::Result<()> {
    let location: Location = settings.store.parse().context("--store")?;
    let credentials = Arc::new(Credentials::load(settings)?);
    let listener = bind(&settings.listen, |address| check_exposure(address, settings)).await?;
    let address = listener.local_addr()?;
    let limits = Limits { state_bytes: settings.max_call_memory, work: settings.max_work };
    let resources = Resources::new(limits, settings.memory_budget)?;
    let metrics = Arc::new(Metrics::new(resources.budget.clone(), credentials.clone()));
    if let Some(address) = &settings.metrics_listen {
        let listener = bind(address, |_| Ok(())).await?;
        tracing::info!(address = %listener.local_addr()?, "serving metrics");
        tasks::spawn(metrics.clone().serve(listener));
    }
    let repository = Repository::start(&location, &resources, metrics.store.clone());
    let books = Books::start(&repository.opener);
    if location.exists() {
        books.shelf.tidy();
    }
    let context = handlers::Context { resources: resources.clone(), counters: metrics.counters.clone() };
    let (health, draining, budget) = (Health::default(), CancellationToken::new(), resources.budget.clone());
    tasks::spawn(health.clone().follow_store(repository.clone(), metrics.store_up.clone()));
    let routes = Routes::new(settings, context, repository.clone(), books, health.clone())?;
    let gate = Gate::new(settings, routes, credentials.clone(), budget.clone(), metrics.clone());
    let connections =
        Connections::new(settings, credentials.clone(), budget, gate, cors(settings), metrics, draining.clone());
    tracing::info!(%address, store = %location, "listening");

    let stop = async {
        shutdown.await;
        tracing::info!("shutting down");
        health.stop_serving();
        // Even without a delay, those who watch health hear of it before their streams are ended.
        sleep(settings.drain_delay.max(MIN_DRAIN_DELAY)).await;
        draining.cancel();
        // A little is kept back, so that the process has exited when the grace period ends.
        let deadline = Instant::now() + settings.grace_period.mul_f64(0.9);
        if timeout_at(deadline, connections.earlier_closed()).await.is_err() {
            tracing::warn!("the grace period ended with calls still open");
        }
        deadline
    };
    // Accepting goes on meanwhile, so that a probe hears NOT_SERVING.
    let deadline = tokio::select! {
        never = connections.accept(&listener) => match never {},
        never = keep_reloading(&credentials, settings, reloads) => match never {},
        deadline = stop => deadline,
    };
    // A proxy tries another replica if it cannot connect, but not once it has sent its request.
    drop(listener);
    let _ = timeout_at(deadline, connections.later_closed()).await;
    Ok(repository.close().await?)
}

async fn keep_reloading(credentials: &Credentials, settings: &Settings, reloads: &Notify) -> Infallible {
    loop {
        reloads.notified().await;
        match credentials.reload(settings) {
            Ok(()) => tracing::info!("reloaded the tokens and certificates"),
            Err(error) => tracing::error!(error = format!("{error:#}"), "kept the old credentials where a file is bad"),
        }
    }
}

/// `Some` turns gRPC-Web on.
fn cors(settings: &Settings) -> Option<CorsLayer> {
    (!settings.grpc_web_origins.is_empty()).then(|| {
        CorsLayer::new()
            .allow_origin(settings.grpc_web_origins.clone())
            .allow_methods([Method::POST])
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers(["grpc-status", "grpc-message", "grpc-status-details-bin"].map(HeaderName::from_static))
            .max_age(Duration::from_secs(3600))
    })
}
