//! The gRPC face of the engine and the series: conversions, handlers, the server and a client.

pub mod client;
mod feed;
mod outbox;
mod profit_service;
mod reply;
mod series_service;
pub mod server;
mod status;
mod tick_stream;
pub mod wire;

type Answer<T> = tonic::Result<tonic::Response<T>>;
