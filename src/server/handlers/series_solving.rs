//! `SolveSeries`: stored ticks through the driver, for a consumer that may follow them and resume.

use tonic::Status;

use super::{
    context::Context,
    outbox::{Batches, Outbox},
    responder::Responder,
};
use crate::{
    driver::{Events, Sink, Solver, drive},
    model::Ticks,
    resources::{Metered, Origin},
    series::{Follower, Handled, Repository, Selection, Series},
    wire::{
        pb,
        rules::{decode_include, decode_terms},
    },
};

/// Leaves out what the consumer has already handled.
struct Resuming<'a>(&'a mut Outbox<pb::SolveSeriesResponse>, Handled);

impl Sink<Status> for Resuming<'_> {
    async fn take(&mut self, mut events: Events) -> Result<(), Status> {
        events.leave_out(self.1.index, self.1.period);
        self.0.take(events).await
    }
}

pub async fn run(
    context: &Context,
    repository: &Repository,
    request: &pb::SolveSeriesRequest,
    responder: Responder<pb::SolveSeriesResponse>,
) -> Result<(), Status> {
    let series = repository.catalog.get(&request.name).await?;
    let revision = series.edition.revision;
    let series_id = series.id.cast_unsigned();
    let wrap = move |solution, done| pb::SolveSeriesResponse { solution: Some(solution), done, revision, series_id };
    let mut outbox = Outbox::new(responder, wrap, Batches::FromStore { quiet_ticks: u64::MAX }, context.lease());
    solve(context, repository, &series, request, &mut outbox).await?;
    outbox.close().await;
    Ok(())
}

async fn solve(
    context: &Context,
    repository: &Repository,
    series: &Series,
    request: &pb::SolveSeriesRequest,
    outbox: &mut Outbox<pb::SolveSeriesResponse>,
) -> Result<(), Status> {
    let include = decode_include(request.include.clone().unwrap_or_default())?;
    let rules = series.other_rules(request.rules.as_ref().map(decode_terms).transpose()?)?;
    if request.series_id != 0 && request.series_id != series.id.cast_unsigned() {
        return Err(series.created_again().into());
    }
    if let Some(revision) = request.revision.filter(|&revision| revision != series.edition.revision) {
        return Err(series.changed_since(revision).into());
    }
    let pb::SolveSeriesRequest { start_index, end_index, start_time, end_time, .. } = *request;
    let (selection, updates) = (
        Selection { start_index, end_index, start_time, end_time },
        request.follow.then(|| repository.watchers.watch(series)),
    );
    let mut follower = Follower::new(&repository.client_opener, series, selection, updates).await?;
    outbox.batches = Batches::FromStore { quiet_ticks: follower.awaits_after().unwrap_or(u64::MAX) };
    if follower.awaits_start() {
        outbox.take(Solver::new(&rules, &include)?.feed(&Ticks::default())?).await?;
        follower.wait_for_start().await?;
    }
    let handled = Handled { index: request.after_index, period: request.after_period };
    let solver = follower.solver(&rules, &include, handled).await?;
    drive(Metered::new(solver, Origin::Store, &context.resources), &mut follower, &mut Resuming(outbox, handled)).await
}
