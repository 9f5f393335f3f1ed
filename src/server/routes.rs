//! The services, and which one a call goes to. tonic's router would add a web framework to every call.

use std::{convert::Infallible, future::ready};

use http::{Request, Response};
use tonic::{Status, body::Body, codec::CompressionEncoding, codegen::BoxFuture, server::NamedService};
use tonic_health::pb::health_server::HealthServer;
use tower::Service;

use super::{
    handlers::{
        BookHandlers, Context, ProfitHandlers, SeriesHandlers,
        generated::{
            book_service_server::BookServiceServer, profit_service_server::ProfitServiceServer,
            series_service_server::SeriesServiceServer,
        },
    },
    health::Health,
    methods::MAX_STANDARD_MESSAGE_BYTES,
    request_body::RequestBody,
    settings::Settings,
};
use crate::{books::Books, series::Repository, wire::pb::DESCRIPTOR};

type Answering = BoxFuture<Response<Body>, Infallible>;
type Route = (&'static str, Box<dyn Fn(Request<RequestBody>) -> Answering + Send + Sync>);

pub struct Routes([Route; 6]);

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
        books: Books,
        health: Health,
    ) -> anyhow::Result<Self> {
        macro_rules! tuned {
            ($server:expr, $max_message_bytes:expr) => {
                [CompressionEncoding::Zstd, CompressionEncoding::Gzip]
                    .into_iter()
                    .fold($server, |server, encoding| server.accept_compressed(encoding).send_compressed(encoding))
                    .max_decoding_message_size($max_message_bytes)
            };
        }
        let profit = ProfitHandlers(context.clone());
        let books = BookHandlers { context: context.clone(), books, opener: repository.opener.clone() };
        let series = SeriesHandlers { context, repository };
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTOR)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
        };
        let routes = [
            route(tuned!(ProfitServiceServer::new(profit), settings.max_message_size)),
            route(tuned!(SeriesServiceServer::new(series), settings.max_message_size)),
            route(tuned!(BookServiceServer::new(books), settings.max_message_size)),
            route(tuned!(HealthServer::new(health), MAX_STANDARD_MESSAGE_BYTES)),
            route(tuned!(reflection().build_v1()?, MAX_STANDARD_MESSAGE_BYTES)),
            route(tuned!(reflection().build_v1alpha()?, MAX_STANDARD_MESSAGE_BYTES)),
        ];
        Ok(Self(routes))
    }

    pub fn call(&self, request: Request<RequestBody>) -> Answering {
        let wanted = request.uri().path().split('/').nth(1);
        match self.0.iter().find(|(name, _)| Some(*name) == wanted) {
            Some((_, service)) => service(request),
            None => Box::pin(ready(Ok(Status::unimplemented("this server has no such service").into_http()))),
        }
    }
}
