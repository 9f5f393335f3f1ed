//! A review on the server: its ticks are kept within the budget, its work is done on a worker, and it goes out in pieces.

use prost::Message;
use tonic::{Status, Streaming};

use super::{
    caller::Caller,
    context::Context,
    guarded::Guarded,
    responder::{Level, Responder},
};
use crate::{
    engine::{Beside, Supervisor},
    model::{Error, Field, Fill, Rules, Ticks},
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
        let effort = effort::of_recording(ticks.len(), ticks.fills.len() + ticks.positions.len());
        self.record(effort, move |recorder, supervisor| recorder.add(&ticks, &mut Beside(supervisor, ticks.bytes())))
            .await
    }

    /// See [`Recorder::add_timed_fills`].
    pub async fn add_timed_fills(self, fills: Vec<Fill>) -> Result<Self, Error> {
        let effort = effort::of_recording(self.recorder.tick_count(), fills.len());
        self.record(effort, move |recorder, supervisor| recorder.add_timed_fills(&fills, supervisor)).await
    }

    async fn record(
        self,
        effort: u64,
        job: impl FnOnce(&mut Recorder, &mut dyn Supervisor) -> Result<(), Error> + Send + 'static,
    ) -> Result<Self, Error> {
        let Self { inquiry, mut recorder, mut meter } = self;
        let recorder = meter.supervise(effort, move |supervisor| {
            job(&mut recorder, supervisor)?;
            supervisor.allow(recorder.bytes()).map(|()| recorder)
        });
        Ok(Self { inquiry, recorder: recorder.await?, meter })
    }

    /// Ends the input.
    pub async fn finish(self) -> Result<Reviewed, Error> {
        let Self { inquiry, recorder, mut meter } = self;
        let review = meter.supervise(effort::of_review(&recorder), move |supervisor| -> Result<Review, Error> {
            let review = recorder.finish()?.review(&inquiry, supervisor)?;
            supervisor.allow(review.bytes()).map(|()| review)
        });
        Ok(Reviewed { review: review.await?, _meter: meter })
    }
}

/// A review, with its share of the budget.
pub struct Reviewed {
    pub review: Review,
    _meter: Metered<()>,
}

impl Reviewed {
    /// `wrap` makes a response of each piece, given whether it is the last.
    pub async fn send<M: Message + 'static>(
        self,
        responder: &Responder<M>,
        wrap: impl Fn(pb::Review, bool) -> M,
    ) -> Result<(), Status> {
        responder.backlog.set(Level::Full);
        for (piece, is_last) in encode_pieces(&self.review) {
            responder.send(wrap(piece, is_last)).await?;
        }
        responder.backlog.set(Level::Large);
        Ok(())
    }
}

/// `ReviewTrading`.
pub async fn review_trading(
    mut input: Streaming<Guarded<pb::ReviewTradingRequest>>,
    responder: Responder<pb::ReviewTradingResponse>,
    context: Context,
) -> Result<(), Status> {
    let caller = Caller::default();
    let mut next = Some(input.message().await?.unwrap_or_default().open(&caller)?);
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
        next = input.message().await?.map(|message| message.open(&caller)).transpose()?;
    }
    reviewing
        .finish()
        .await?
        .send(&responder, |review, done| pb::ReviewTradingResponse { review: Some(review), done })
        .await
}
