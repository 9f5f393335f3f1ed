//! The standard health service. `SeriesService` and `BookService` follow the store, and the rest need nothing but the process.

use std::{pin::pin, time::Duration};

use prometheus_client::metrics::gauge::Gauge;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus, health_server};

use super::handlers::{
    generated::{book_service_server, profit_service_server, series_service_server},
    stream_from,
};
use crate::{series::Repository, store::StoreError};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default)]
struct Condition {
    /// `None` until the first check has ended.
    store_is_up: Option<bool>,
    is_stopping: bool,
}

impl Condition {
    /// The empty name stands for the whole server. `None` means that it is too early to say.
    fn status(self, service: &str) -> Option<ServingStatus> {
        let serves = match service {
            "" | profit_service_server::SERVICE_NAME => !self.is_stopping,
            series_service_server::SERVICE_NAME | book_service_server::SERVICE_NAME => {
                !self.is_stopping && self.store_is_up?
            }
            _ => return Some(ServingStatus::ServiceUnknown),
        };
        Some(if serves { ServingStatus::Serving } else { ServingStatus::NotServing })
    }
}

#[derive(Clone, Default)]
pub struct Health(watch::Sender<Condition>);

impl Health {
    pub fn stop_serving(&self) {
        self.0.send_modify(|condition| condition.is_stopping = true);
    }

    /// Never returns.
    pub async fn follow_store(self, repository: Repository, store_up: Gauge) {
        loop {
            let mut check = pin!(repository.check());
            let result = match timeout(CHECK_TIMEOUT, &mut check).await {
                Ok(result) => result,
                Err(_) => {
                    let late = StoreError::Unavailable(format!("it did not answer in {CHECK_TIMEOUT:?}"));
                    self.publish(Err(late), &store_up);
                    // The check goes on, since it may be on its way to a second host.
                    check.await
                }
            };
            self.publish(result, &store_up);
            sleep(CHECK_INTERVAL).await;
        }
    }

    fn publish(&self, result: Result<(), StoreError>, store_up: &Gauge) {
        store_up.set(result.is_ok().into());
        let before = self.0.borrow().store_is_up;
        if before != Some(result.is_ok()) {
            match &result {
                Err(error) => tracing::error!(%error, "SeriesService is not serving"),
                Ok(()) if before.is_some() => tracing::info!("SeriesService is serving again"),
                Ok(()) => {}
            }
            self.0.send_modify(|condition| condition.store_is_up = Some(result.is_ok()));
        }
    }
}

/// Waits until `service` has a status other than `last`.
async fn next_status(
    conditions: &mut watch::Receiver<Condition>,
    service: &str,
    last: Option<ServingStatus>,
) -> Option<ServingStatus> {
    let is_news = |condition: &Condition| condition.status(service).is_some_and(|status| Some(status) != last);
    conditions.wait_for(is_news).await.ok()?.status(service)
}

#[tonic::async_trait]
impl health_server::Health for Health {
    async fn check(&self, request: Request<HealthCheckRequest>) -> tonic::Result<Response<HealthCheckResponse>> {
        match next_status(&mut self.0.subscribe(), &request.get_ref().service, None).await {
            None | Some(ServingStatus::ServiceUnknown) => Err(Status::not_found("this server has no such service")),
            Some(status) => Ok(Response::new(HealthCheckResponse { status: status.into() })),
        }
    }

    type WatchStream = ReceiverStream<tonic::Result<HealthCheckResponse>>;

    async fn watch(&self, request: Request<HealthCheckRequest>) -> tonic::Result<Response<Self::WatchStream>> {
        let (mut conditions, service) = (self.0.subscribe(), request.into_inner().service);
        Ok(Response::new(stream_from(|sender| async move {
            let mut last = None;
            while let Some(status) = next_status(&mut conditions, &service, last).await {
                last = Some(status);
                let _ = sender.send(Ok(HealthCheckResponse { status: status.into() })).await;
            }
        })))
    }
}
