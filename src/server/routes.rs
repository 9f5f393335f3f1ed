//! The services, and which one a call goes to. tonic's router would add a web framework to every call.

use std::{convert::Infallible, future::ready};

use http::{Request, Response};
use tonic::{Status, body::Body, codec::CompressionEncoding, codegen::BoxFuture, server::NamedService};
use tonic_health::server::HealthReporter;
use tower::Service;

use super::{
    handlers::{Context, ProfitHandlers, SeriesHandlers},
    request_body::RequestBody,
    settings::Settings,
};
use crate::{
    series::Repository,
    wire::pb::{DESCRIPTOR, profit_service_server::ProfitServiceServer, series_service_server::SeriesServiceServer},
};

/// Health calls need no credentials, so they may not bring much.
const MAX_HEALTH_MESSAGE_BYTES: usize = 4096;

type Answering = BoxFuture<Response<Body>, Infallible>;
type Route = (&'static str, Box<dyn Fn(Request<RequestBody>) -> Answering + Send + Sync>);

pub struct Routes([Route; 5]);

/// Generated services are always ready, so nobody asks them.
fn route<S>(service: S) -> Route
where
    S: NamedService + Service<Request<RequestBody>, Future = Answering> + Clone + Send + Sync + 'static,
{
    (S::NAME, Box::new(move |request| service.clone().call(request)))
}

impl Routes {
    pub fn new(
        settings: &Settings,
        context: Context,
        repository: Repository,
    ) -> anyhow::Result<(Self, HealthReporter)> {
        macro_rules! tuned {
            ($server:expr) => {
                [CompressionEncoding::Zstd, CompressionEncoding::Gzip]
                    .into_iter()
                    .fold($server, |server, encoding| server.accept_compressed(encoding).send_compressed(encoding))
                    .max_decoding_message_size(settings.max_message_size)
            };
        }
        let (profit, series) = (ProfitHandlers(context.clone()), SeriesHandlers { context, repository });
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTOR)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
        };
        let (health, health_service) = tonic_health::server::health_reporter();
        let routes = [
            route(tuned!(ProfitServiceServer::new(profit))),
            route(tuned!(SeriesServiceServer::new(series))),
            route(tuned!(health_service).max_decoding_message_size(MAX_HEALTH_MESSAGE_BYTES)),
            route(tuned!(reflection().build_v1()?)),
            route(tuned!(reflection().build_v1alpha()?)),
        ];
        Ok((Self(routes), health))
    }

    pub fn call(&self, request: Request<RequestBody>) -> Answering {
        let wanted = request.uri().path().split('/').nth(1);
        match self.0.iter().find(|(name, _)| Some(*name) == wanted) {
            Some((_, service)) => service(request),
            None => Box::pin(ready(Ok(Status::unimplemented("this server has no such service").into_http()))),
        }
    }
}
