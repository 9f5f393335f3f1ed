//! One series being solved, in this process or on a server, behind the same two calls.

use std::rc::Rc;

use anyhow::Context;
use tokio::{runtime::Runtime, sync::mpsc};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Streaming;

use crate::{
    engine::{Limits, Solver},
    grpc::{
        client::{self, Link, connect, explain},
        wire::pb::{self, profit_service_client::ProfitServiceClient},
    },
    model::{Decimal, Include, Rules, Summary, Ticks, Trade},
};

/// Takes trades in time order, as they become known.
pub type Sink<'a> = &'a mut dyn FnMut(&mut dyn Iterator<Item = Trade>) -> anyhow::Result<()>;

pub enum Place {
    Here,
    Server(Rc<Runtime>, Box<ProfitServiceClient<Link>>),
}

pub enum Session {
    Here(Box<Solver>),
    Server(Box<Remote>),
}

pub struct Remote {
    runtime: Rc<Runtime>,
    /// `None` after the half-close.
    requests: Option<mpsc::Sender<pb::WatchMaxProfitRequest>>,
    responses: Streaming<pb::WatchMaxProfitResponse>,
    sent_ticks: u64,
    frontier: Vec<Decimal>,
}

impl Place {
    pub fn new(server: Option<&str>, options: &client::Options) -> anyhow::Result<Self> {
        let Some(url) = server else { return Ok(Self::Here) };
        let runtime = super::client_runtime()?;
        let client = runtime.block_on(async { anyhow::Ok(connect!(ProfitServiceClient, options, url)) })?;
        Ok(Self::Server(Rc::new(runtime), Box::new(client)))
    }

    pub fn start(&mut self, rules: &Rules, include: Include) -> anyhow::Result<Session> {
        let Self::Server(runtime, client) = self else {
            return Ok(Session::Here(Box::new(Solver::new(rules.clone(), include))));
        };
        let (requests, queue) = mpsc::channel(2);
        requests.try_send(pb::WatchMaxProfitRequest {
            rules: Some(rules.into()),
            include: Some(include.into()),
            ticks: None,
        })?;
        let responses =
            runtime.block_on(client.watch_max_profit(ReceiverStream::new(queue))).map_err(explain)?.into_inner();
        let remote = Remote {
            runtime: runtime.clone(),
            requests: Some(requests),
            responses,
            sent_ticks: 0,
            frontier: Vec::new(),
        };
        Ok(Session::Server(Box::new(remote)))
    }
}

impl Session {
    /// Returns the totals after `ticks`, which are not empty.
    pub fn feed(&mut self, ticks: Ticks, sink: Sink<'_>) -> anyhow::Result<Summary> {
        match self {
            Self::Here(solver) => {
                solver.feed(&ticks, &mut { Limits::DEFAULT })?;
                sink(&mut solver.take_settled())?;
                Ok(solver.summary())
            }
            Self::Server(remote) => {
                remote.sent_ticks += ticks.len() as u64;
                let request = pb::WatchMaxProfitRequest { ticks: Some(ticks.into()), ..Default::default() };
                // If the call has ended, its responses say why.
                if let Some(requests) = &remote.requests {
                    let _ = requests.blocking_send(request);
                }
                remote.receive(sink)
            }
        }
    }

    /// Returns the totals and the frontier.
    pub fn finish(self, sink: Sink<'_>) -> anyhow::Result<(Summary, Vec<Decimal>)> {
        match self {
            Self::Here(solver) => {
                let mut outcome = solver.finish();
                sink(&mut outcome.trades)?;
                Ok((outcome.summary, outcome.frontier))
            }
            Self::Server(mut remote) => {
                remote.requests = None;
                Ok((remote.receive(sink)?, remote.frontier))
            }
        }
    }
}

impl Remote {
    /// Reads until all that was sent is answered.
    fn receive(&mut self, sink: Sink<'_>) -> anyhow::Result<Summary> {
        loop {
            let response = self
                .runtime
                .block_on(self.responses.message())
                .map_err(explain)?
                .context("the server ended the call early")?;
            let solution = response.solution.unwrap_or_default();
            sink(&mut solution.trades.iter().map(Trade::try_from).collect::<Result<Vec<_>, _>>()?.into_iter())?;
            self.frontier
                .extend(solution.frontier.iter().map(|text| text.parse()).collect::<Result<Vec<Decimal>, _>>()?);
            if response.done || (self.requests.is_some() && solution.tick_count == self.sent_ticks) {
                return Ok((&solution).try_into()?);
            }
        }
    }
}
