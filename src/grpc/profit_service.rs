//! The handlers of `ProfitService`.

use std::{sync::Arc, time::Duration};

use prometheus_client::metrics::counter::Counter;
use tonic::{Request, Response, Status, Streaming};

use super::{
    Answer,
    feed::{Inflated, Opening, join_arrived, parts},
    outbox::{Outbox, Responses, discarding, respond},
    reply::Reply,
    wire::{WireTicks, decode_rules, pb},
};
use crate::{
    engine::{Curves, Outcome, Solver, curves},
    model::{Decimal, Error, Include, Ticks},
    resources::{Lease, Meter, Metered, Resources},
};

/// h2 ends a connection that holds too many unread frames below this size, so a call that is being
/// sent such messages never stops reading.
const SMALL_MESSAGE_BYTES: usize = 256;
/// Making a trade into a message costs about as much as this many ticks.
const EFFORT_A_TRADE: u64 = 32;

#[derive(Clone)]
pub struct ProfitHandlers {
    pub resources: Arc<Resources>,
    pub tick_counter: Counter,
    pub stall_timeout: Duration,
}

impl ProfitHandlers {
    #[inline]
    fn decode(&self, ticks: Option<WireTicks>) -> Result<Ticks, Error> {
        let ticks = Ticks::try_from(ticks.unwrap_or_default())?;
        self.tick_counter.inc_by(ticks.len() as u64);
        Ok(ticks)
    }

    /// Feeds a batch and moves the trades that it settles into the reply.
    async fn collect(
        &self,
        metered: Box<Metered>,
        ticks: Ticks,
        mut reply: Reply,
    ) -> Result<(Box<Metered>, Reply), Error> {
        let effort =
            metered.solver.effort(ticks.len()) * if metered.solver.streams_trades() { EFFORT_A_TRADE } else { 1 };
        let job = move |solver: &mut Solver, meter: &mut Meter| {
            for part in parts(solver, ticks.len()) {
                meter.extra_bytes = ticks.bytes() + reply.bytes();
                solver.feed_part(&ticks, part, meter)?;
                if solver.streams_trades() {
                    reply.add_trades(solver.take_settled())?;
                }
            }
            meter.hold(solver, reply.bytes())?;
            Ok(reply)
        };
        metered.run(&self.resources, effort, job).await
    }

    async fn conclude(&self, metered: Box<Metered>, reply: Reply, curves: Curves) -> Result<pb::Solution, Error> {
        let (outcome, _lease) = metered.finish(&self.resources).await?;
        let items = outcome.trades.len() + outcome.frontier.len() + curves.forward.len();
        self.resources.workers.run(EFFORT_A_TRADE * items as u64, || reply.finish(outcome, curves)).await
    }

    async fn watch(
        &self,
        input: &mut Streaming<pb::WatchMaxProfitRequest>,
        mut inflated: Inflated,
        outbox: &mut Outbox<pb::WatchMaxProfitResponse>,
    ) -> Result<(Outcome, Lease), Status> {
        let mut next = input.message().await?;
        let (opening, solver) = Opening::new(next.as_ref().map(|first| (&first.rules, first.include)))?;
        let mut metered = self.resources.meter(solver);
        while let Some(message) = next {
            opening.check(message.rules.as_ref(), message.include, metered.solver.tick_count())?;
            inflated.cover(&message)?;
            let ticks = Arc::new(self.decode(message.ticks)?);
            metered.meter.extra_bytes = ticks.bytes();
            for part in parts(&metered.solver, ticks.len()) {
                metered = metered.feed(&self.resources, &ticks, part).await?;
                outbox.post(metered.solver.summary(), metered.solver.take_settled()).await?;
                if ticks.bytes() < SMALL_MESSAGE_BYTES {
                    outbox.check_backlog()?
                } else {
                    outbox.wait_for_reader().await?
                }
            }
            drop(ticks);
            metered.meter.hold(&metered.solver, 0)?;
            next = loop {
                tokio::select! {
                    biased;
                    () = outbox.send_piece(), if !outbox.is_empty() => {}
                    message = input.message() => break message?,
                }
            };
        }
        Ok(metered.finish(&self.resources).await?)
    }
}

#[tonic::async_trait]
impl pb::profit_service_server::ProfitService for ProfitHandlers {
    async fn max_profit(&self, request: Request<pb::MaxProfitRequest>) -> Answer<pb::MaxProfitResponse> {
        let pb::MaxProfitRequest { rules, include, ticks } = request.into_inner();
        let (rules, include) = (decode_rules(&rules.unwrap_or_default())?, include.unwrap_or_default());
        let mut ticks = self.decode(ticks)?;
        let mut metered =
            self.resources.meter(Solver::new(rules, Include { trades: include.trades, frontier: include.frontier }));
        let mut tables = Curves::default();
        if include.curves {
            Reply::check_curves(ticks.len())?;
            metered.meter.extra_bytes = ticks.bytes() * 2 + ticks.len() * 2 * size_of::<Decimal>();
            let effort = metered.solver.effort(ticks.len()) * EFFORT_A_TRADE;
            let job = |solver: &mut Solver, meter: &mut Meter| Ok((curves(solver.rules(), &ticks, meter)?, ticks));
            (metered, (tables, ticks)) = metered.run(&self.resources, effort, job).await?;
        }
        let (metered, reply) = self.collect(metered, ticks, Reply::default()).await?;
        Ok(Response::new(pb::MaxProfitResponse { solution: Some(self.conclude(metered, reply, tables).await?) }))
    }

    async fn stream_max_profit(
        &self,
        request: Request<Streaming<pb::StreamMaxProfitRequest>>,
    ) -> Answer<pb::StreamMaxProfitResponse> {
        let (mut inflated, mut input) = (Inflated::new(&request, &self.resources.budget), request.into_inner());
        let mut next = input.message().await?;
        let (opening, solver) = Opening::new(next.as_ref().map(|first| (&first.rules, first.include)))?;
        let (mut metered, mut reply) = (self.resources.meter(solver), Reply::default());
        while let Some(message) = next {
            opening.check(message.rules.as_ref(), message.include, metered.solver.tick_count())?;
            inflated.cover(&message)?;
            let mut ticks = message.ticks.unwrap_or_default();
            let unjoined = join_arrived(&mut input, &mut ticks, &opening).await;
            (metered, reply) = self.collect(metered, self.decode(Some(ticks))?, reply).await?;
            next = match unjoined {
                Some(read) => read?,
                None => input.message().await?,
            };
        }
        Ok(Response::new(pb::StreamMaxProfitResponse {
            solution: Some(self.conclude(metered, reply, Curves::default()).await?),
        }))
    }

    type WatchMaxProfitStream = Responses<pb::WatchMaxProfitResponse>;

    async fn watch_max_profit(
        &self,
        request: Request<Streaming<pb::WatchMaxProfitRequest>>,
    ) -> Answer<Self::WatchMaxProfitStream> {
        let inflated = Inflated::new(&request, &self.resources.budget);
        let (this, mut input) = (self.clone(), request.into_inner());
        Ok(Response::new(respond(|sender| async move {
            let wrap = |solution, done| pb::WatchMaxProfitResponse { solution: Some(solution), done };
            let mut outbox = Outbox::new(sender, wrap, this.resources.budget.lease(), this.stall_timeout);
            let ending = this.watch(&mut input, inflated, &mut outbox).await;
            discarding(input, outbox.close(ending)).await;
        })))
    }
}
