//! Puts the services on a socket, behind the limits and checks that make it safe to leave running.

mod access;
mod call;
mod connections;
mod gate;
mod handlers;
mod listener;
mod methods;
mod metrics;
mod peer;
mod request_body;
mod routes;
mod settings;
mod tls;

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use http::{HeaderName, Method};
pub use settings::Settings;
use tokio_util::sync::CancellationToken;
use tonic_health::{ServingStatus, server::HealthReporter};
use tower_http::cors::{AllowHeaders, CorsLayer};

use self::{access::Access, connections::Connections, gate::Gate, listener::bind, metrics::Metrics, routes::Routes};
use crate::{
    engine::Limits,
    resources::Resources,
    series::{Location, Repository},
    wire::pb::{profit_service_server, series_service_server},
};

/// The empty name stands for the whole server.
const HEALTH_NAMES: [&str; 3] = ["", profit_service_server::SERVICE_NAME, series_service_server::SERVICE_NAME];

/// Serves until `shutdown` completes, then drains within the grace period.
pub async fn serve(settings: &Settings, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
    let location: Location = settings.store.parse().map_err(anyhow::Error::msg).context("--store")?;
    let (tls, access) = (tls::acceptor(settings)?, Access::load(settings)?);
    let listener = bind(&settings.listen).await?;
    let address = listener.local_addr()?;
    let limits = Limits { state_bytes: settings.max_call_memory, work: settings.max_work };
    let resources = Resources::new(limits, settings.memory_budget)?;
    let metrics = Arc::new(Metrics::new(resources.budget.clone()));
    if let Some(address) = &settings.metrics_listen {
        let listener = bind(address).await?;
        tracing::info!(address = %listener.local_addr()?, "serving metrics");
        tokio::spawn(metrics.clone().serve(listener));
    }
    if !address.ip().is_loopback() && tls.is_none() && access.is_open() {
        tracing::warn!("listening beyond loopback with neither TLS nor tokens; see --tls-cert and --token-file");
    }
    let repository = Repository::start(&location, &resources, metrics.commit_seconds.clone());
    // `ProfitService` needs no store, so a broken one is reported and does not stop the server.
    if location.exists() {
        repository.catalog.tidy();
    }
    let (tick_counter, stall_timeout) = (metrics.ticks.clone(), settings.stall_timeout);
    let context = handlers::Context { resources: resources.clone(), tick_counter, stall_timeout };
    let (routes, health) = Routes::new(settings, context, repository)?;
    set_health(&health, ServingStatus::Serving).await;
    let gate = Gate::new(settings, routes, access, resources.budget.clone(), metrics.clone());
    let draining = CancellationToken::new();
    let connections = Connections::new(settings, tls, gate, cors(settings), metrics, draining.clone());
    tracing::info!(%address, store = %location, "listening");

    tokio::select! {
        () = connections.accept(&listener) => {}
        () = shutdown => {}
    }
    tracing::info!("shutting down");
    set_health(&health, ServingStatus::NotServing).await;
    draining.cancel();
    // Accepting goes on meanwhile, so that a probe hears NOT_SERVING.
    let drained = async {
        tokio::select! {
            () = connections.accept(&listener) => {}
            () = connections.all_closed() => {}
        }
    };
    // A little is kept back, so that the process has exited when the grace period ends.
    if tokio::time::timeout(settings.grace_period.mul_f64(0.95), drained).await.is_err() {
        tracing::warn!("the grace period ended with calls still open");
    }
    Ok(())
}

async fn set_health(health: &HealthReporter, status: ServingStatus) {
    for name in HEALTH_NAMES {
        health.set_service_status(name, status).await;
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
