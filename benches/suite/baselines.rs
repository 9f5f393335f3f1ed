//! Stock tonic servers to compare with, each run as a child process.
//!
//! `plain` is the service that one would write first: generated messages and the textbook loop.
//! `bare` does nothing but read and reply. Both answer `WatchMaxProfit` with an echo.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use tokio_stream::{StreamExt, wrappers::TcpListenerStream};
use tonic::{Request, Response, Status, Streaming, codegen::BoxStream};

use crate::{shapes::Textbook, support::pb};

pub const COMMAND: &str = "serve-baseline";

struct Handlers {
    solves: bool,
}

#[tonic::async_trait]
impl pb::profit_service_server::ProfitService for Handlers {
    async fn max_profit(&self, _: Request<pb::MaxProfitRequest>) -> tonic::Result<Response<pb::MaxProfitResponse>> {
        Ok(Response::new(pb::MaxProfitResponse::default()))
    }

    async fn stream_max_profit(
        &self,
        request: Request<Streaming<pb::StreamMaxProfitRequest>>,
    ) -> tonic::Result<Response<pb::StreamMaxProfitResponse>> {
        let (mut input, mut textbook, mut profit) = (request.into_inner(), Textbook::new(None, 0), 0);
        while let Some(message) = input.message().await? {
            if let Some(rules) = message.rules {
                textbook = Textbook::new(rules.max_trades, rules.fee.parse().unwrap());
            }
            if let Some(ticks) = message.ticks.filter(|_| self.solves) {
                profit = textbook.feed(ticks.fixed_prices.into_iter());
            }
        }
        let solution = pb::Solution { profit: profit.to_string(), ..Default::default() };
        Ok(Response::new(pb::StreamMaxProfitResponse { solution: Some(solution) }))
    }

    type LabelTicksStream = tokio_stream::Empty<tonic::Result<pb::LabelTicksResponse>>;

    async fn label_ticks(
        &self,
        _: tonic::Request<tonic::Streaming<pb::LabelTicksRequest>>,
    ) -> tonic::Result<tonic::Response<Self::LabelTicksStream>> {
        Err(tonic::Status::unimplemented("this service makes no labels"))
    }

    type ReviewTradingStream = BoxStream<pb::ReviewTradingResponse>;

    async fn review_trading(
        &self,
        _: Request<Streaming<pb::ReviewTradingRequest>>,
    ) -> tonic::Result<Response<Self::ReviewTradingStream>> {
        Err(tonic::Status::unimplemented("this service makes no reviews"))
    }

    type WatchMaxProfitStream = BoxStream<pb::WatchMaxProfitResponse>;

    async fn watch_max_profit(
        &self,
        request: Request<Streaming<pb::WatchMaxProfitRequest>>,
    ) -> tonic::Result<Response<Self::WatchMaxProfitStream>> {
        let echo = |message: Result<_, Status>| message.map(|_| pb::WatchMaxProfitResponse::default());
        Ok(Response::new(Box::pin(request.into_inner().map(echo))))
    }
}

#[tokio::main]
pub async fn serve(kind: &str) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    println!("{}", listener.local_addr().unwrap());
    let incoming = TcpListenerStream::new(listener)
        .map(|socket| socket.and_then(|socket| socket.set_nodelay(true).map(|()| socket)));
    let service = pb::profit_service_server::ProfitServiceServer::new(Handlers { solves: kind == "plain" });
    tonic::transport::Server::builder().serve_with_incoming(service, incoming).await.unwrap();
}

/// Killed when dropped.
pub struct Baseline {
    pub address: String,
    pub child: Child,
}

impl Baseline {
    pub fn start(kind: &str) -> Self {
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args([COMMAND, kind])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self { address: BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), child }
    }

    pub fn profit(&self) -> pb::profit_service_client::ProfitServiceClient<tonic::transport::Channel> {
        pb::profit_service_client::ProfitServiceClient::new(
            crate::support::endpoint(format!("http://{}", self.address)).connect_lazy(),
        )
    }
}

impl Drop for Baseline {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
