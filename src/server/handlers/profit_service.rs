//! The handlers of `ProfitService`.

use tonic::{Request, Response, Streaming};

use super::{
    context::{Answer, Context},
    label_sender::LabelSender,
    outbox::{Batches, Outbox, Responses, discarding, respond},
    reply::Reply,
    requests::Requests,
};
use crate::{
    driver::{OneBatch, Solver, drive},
    model::Include,
    wire::{
        pb,
        rules::{decode_include, decode_rules},
    },
};

pub struct ProfitHandlers(pub Context);

#[tonic::async_trait]
impl pb::profit_service_server::ProfitService for ProfitHandlers {
    async fn max_profit(&self, request: Request<pb::MaxProfitRequest>) -> Answer<pb::MaxProfitResponse> {
        let (Self(context), pb::MaxProfitRequest { rules, include, ticks }) = (self, request.into_inner());
        let (rules, include) = (decode_rules(&rules.unwrap_or_default())?, include.unwrap_or_default());
        let solver = Solver::new(&rules, &decode_include(pb::Include { curves: false, ..include.clone() })?)?;
        let (mut metered, mut ticks) = (context.meter(solver), context.receive(ticks)?);
        let mut reply = Reply::new(&context.resources);
        if include.curves {
            Reply::check_curves(ticks.len())?;
            let curves;
            (curves, ticks) = metered.curves(ticks).await?;
            reply.add_curves(curves).await?;
        }
        drive(metered, &mut OneBatch(Some(ticks)), &mut reply).await?;
        Ok(Response::new(pb::MaxProfitResponse { solution: Some(reply.into_solution()) }))
    }

    async fn stream_max_profit(
        &self,
        request: Request<Streaming<pb::StreamMaxProfitRequest>>,
    ) -> Answer<pb::StreamMaxProfitResponse> {
        let Self(context) = self;
        let mut input = request.into_inner();
        let (requests, solver) = Requests::open(&mut input, context).await?;
        let mut reply = Reply::new(&context.resources);
        drive(context.meter(solver), &mut requests.joining_small_batches(), &mut reply).await?;
        Ok(Response::new(pb::StreamMaxProfitResponse { solution: Some(reply.into_solution()) }))
    }

    type WatchMaxProfitStream = Responses<pb::WatchMaxProfitResponse>;

    async fn watch_max_profit(
        &self,
        request: Request<Streaming<pb::WatchMaxProfitRequest>>,
    ) -> Answer<Self::WatchMaxProfitStream> {
        let context = self.0.clone();
        let mut input = request.into_inner();
        Ok(Response::new(respond(|sender| async move {
            let wrap = |solution, done| pb::WatchMaxProfitResponse { solution: Some(solution), done };
            let mut outbox = Outbox::new(sender, wrap, Batches::FromClient, &context);
            let solve = async {
                let (mut requests, solver) = Requests::open(&mut input, &context).await?;
                drive(context.meter(solver), &mut requests, &mut outbox).await
            };
            let ending = solve.await;
            discarding(input, outbox.close(ending)).await;
        })))
    }

    type LabelTicksStream = Responses<pb::LabelTicksResponse>;

    async fn label_ticks(&self, request: Request<Streaming<pb::LabelTicksRequest>>) -> Answer<Self::LabelTicksStream> {
        let (context, mut input) = (self.0.clone(), request.into_inner());
        Ok(Response::new(respond(|sender| async move {
            let label = async {
                let (requests, solver) = Requests::open(&mut input, &context).await?;
                let solver = context.meter(Solver::new(solver.rules(), &Include::default().with_labels())?);
                let sink = &mut LabelSender { sender: &sender, context: &context };
                drive(solver, &mut requests.joining_small_batches(), sink).await
            };
            if let Err(status) = label.await {
                discarding(input, async { drop(sender.send(Err(status)).await) }).await;
            }
        })))
    }
}
