//! The handlers of `ProfitService`.

use tonic::{Request, Response, Streaming};

use super::{
    context::{Answer, Answers, Context},
    generated::profit_service_server::ProfitService,
    guarded::Guarded,
    label_sender::LabelSender,
    outbox::{Batches, Outbox},
    reply::Reply,
    requests::Requests,
    responder::Responses,
    reviewing::review_trading,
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
impl ProfitService for ProfitHandlers {
    async fn max_profit(&self, request: Request<pb::MaxProfitRequest>) -> Answer {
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
        Ok(Response::new(reply.encode()))
    }

    async fn stream_max_profit(&self, request: Request<Streaming<pb::StreamMaxProfitRequest>>) -> Answer {
        let Self(context) = self;
        let mut input = request.into_inner();
        let (requests, solver) = Requests::open(&mut input, context).await?;
        let mut reply = Reply::new(&context.resources);
        drive(context.meter(solver), &mut requests.joining_small_batches(), &mut reply).await?;
        Ok(Response::new(reply.encode()))
    }

    type WatchMaxProfitStream = Responses;

    async fn watch_max_profit(&self, request: Request<Streaming<pb::WatchMaxProfitRequest>>) -> Answers {
        let context = self.0.clone();
        let mut input = request.into_inner();
        self.0.answers(|responder| async move {
            let wrap = |solution, done| pb::WatchMaxProfitResponse { solution: Some(solution), done };
            let mut outbox = Outbox::new(responder, wrap, Batches::FromClient, context.lease());
            let (mut requests, solver) = Requests::open(&mut input, &context).await?;
            let ending = drive(context.meter(solver), &mut requests, &mut outbox).await;
            drop(input);
            outbox.close().await;
            ending
        })
    }

    type LabelTicksStream = Responses;

    async fn label_ticks(&self, request: Request<Streaming<pb::LabelTicksRequest>>) -> Answers {
        let context = self.0.clone();
        let mut input = request.into_inner();
        self.0.answers(|responder| async move {
            let (requests, solver) = Requests::open(&mut input, &context).await?;
            let solver = context.meter(Solver::new(solver.rules(), &Include::default().with_labels())?);
            let sink = &mut LabelSender { responder, lease: context.lease() };
            drive(solver, &mut requests.joining_small_batches(), sink).await
        })
    }

    type ReviewTradingStream = Responses;

    async fn review_trading(&self, request: Request<Streaming<Guarded<pb::ReviewTradingRequest>>>) -> Answers {
        self.0.answers(|responder| review_trading(request.into_inner(), responder, self.0.clone()))
    }
}
