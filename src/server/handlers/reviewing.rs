//! A review on the server: its ticks are kept within the budget, its work is done on a worker, and it goes out in pieces.

use prost::Message;
use tonic::{Status, Streaming};

use super::{
    capped::Capped,
    context::Context,
    responder::{Level, Responder},
};
use crate::{
    engine::Beside,
    model::{Error, Field, Rules, Ticks},
    resources::{Metered, Origin, effort},
    review::{Inquiry, Recorder, Review},
    wire::{
        pb,
        review::{decode_inquiry, encode_pieces},
        rules::decode_rules,
    },
};

pub struct Reviewing {
    inquiry: Inquiry,
    recorder: Recorder,
    meter: Metered<()>,
}

impl Reviewing {
    pub fn new(rules: &Rules, inquiry: Inquiry, context: &Context) -> Result<Self, Error> {
        let recorder = Recorder::new(rules, &inquiry)?;
        Ok(Self { inquiry, recorder, meter: Metered::new((), Origin::Client, &context.resources) })
    }

    pub async fn add(self, ticks: Ticks<'static>) -> Result<Self, Error> {
        let Self { inquiry, mut recorder, mut meter } = self;
        let recorder = meter.supervise(effort::of_recording(&ticks), move |supervisor| {
            recorder.add(&ticks, &mut Beside(supervisor, ticks.bytes()))?;
            supervisor.allow(recorder.bytes()).map(|()| recorder)
        });
        Ok(Self { inquiry, recorder: recorder.await?, meter })
    }

    /// Ends the input, and sends the review. `wrap` makes a response of each piece, given whether it is the last.
    pub async fn answer<M: Message + 'static>(
        self,
        responder: &Responder<M>,
        wrap: impl Fn(pb::Review, bool) -> M,
    ) -> Result<(), Status> {
        let Self { inquiry, recorder, mut meter } = self;
        let review = meter.supervise(effort::of_review(&recorder), move |supervisor| -> Result<Review, Error> {
            let review = recorder.finish()?.review(&inquiry, supervisor)?;
            supervisor.allow(review.bytes()).map(|()| review)
        });
        let review = review.await?;
        responder.backlog.set(Level::Full);
        for (piece, is_last) in encode_pieces(&review) {
            responder.send(wrap(piece, is_last)).await?;
        }
        responder.backlog.set(Level::Large);
        Ok(())
    }
}

/// `ReviewTrading`.
pub async fn review_trading(
    mut input: Streaming<Capped<pb::ReviewTradingRequest>>,
    responder: Responder<pb::ReviewTradingResponse>,
    context: Context,
) -> Result<(), Status> {
    let mut next = Some(input.message().await?.unwrap_or_default().message);
    let first = next.as_ref().expect("it has just been set");
    let rules = decode_rules(&first.rules.clone().unwrap_or_default())?;
    let inquiry = decode_inquiry(first.periods.clone(), &first.what_ifs)?;
    let mut reviewing = Reviewing::new(&rules, inquiry.clone(), &context)?;
    while let Some(request) = next {
        let asked = decode_inquiry(request.periods, &request.what_ifs)?;
        let changes = [
            ("rules", request.rules.as_ref().map(decode_rules).transpose()?.is_some_and(|sent| sent != rules)),
            ("periods", asked.periods.is_some() && asked.periods != inquiry.periods),
            ("what_ifs", !asked.what_ifs.is_empty() && asked.what_ifs != inquiry.what_ifs),
        ];
        if let Some((field, _)) = changes.into_iter().find(|(_, has_changed)| *has_changed) {
            return Err(super::requests::changed(Field::Other(field), reviewing.recorder.tick_count() as u64).into());
        }
        let ticks = context.receive(request.ticks)?.with_bars(request.opens, request.highs, request.lows);
        reviewing = reviewing.add(ticks).await?;
        next = input.message().await?.map(|capped| capped.message);
    }
    reviewing.answer(&responder, |review, done| pb::ReviewTradingResponse { review: Some(review), done }).await
}
