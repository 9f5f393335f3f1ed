//! The handlers of `SeriesService`.

use std::{sync::Arc, time::Duration};

use prometheus_client::metrics::counter::Counter;
use tokio::sync::mpsc;
use tonic::{Request, Response, Status, Streaming};

use super::{
    Answer,
    outbox::{Outbox, Responses, respond},
    tick_stream,
    wire::{WireTicks, decode_include, decode_rules, decode_terms, pb},
};
use crate::{
    engine::{Outcome, Solver},
    model::{Error, Ticks},
    resources::{Lease, Resources},
    series::{Catalog, Receipts, Series, Span},
};

const DEFAULT_PAGE_SIZE: u32 = 100;
const MAX_PAGE_SIZE: u32 = 1000;
/// Marks a page token, the rest of which is the last name of the previous page.
const PAGE_TOKEN_PREFIX: &str = "after:";

#[derive(Clone)]
pub struct SeriesHandlers {
    pub catalog: Arc<Catalog>,
    pub resources: Arc<Resources>,
    pub tick_counter: Counter,
    pub stall_timeout: Duration,
}

impl From<Series> for pb::Series {
    fn from(series: Series) -> Self {
        Self { rules: Some((&series.rules).into()), solution: Some(series.summary.into()), name: series.name }
    }
}

impl SeriesHandlers {
    /// Queues a batch, and returns the bytes that its receipt will report.
    pub(super) fn submit(
        &self,
        name: &str,
        offset: u64,
        ticks: Option<WireTicks>,
        receipts: &Receipts,
    ) -> Result<usize, Status> {
        let ticks = Ticks::try_from(ticks.unwrap_or_default())?;
        self.tick_counter.inc_by(ticks.len() as u64);
        Ok(self.catalog.append(name, offset, ticks, receipts)?)
    }

    async fn solve(
        &self,
        request: pb::SolveSeriesRequest,
        outbox: &mut Outbox<pb::SolveSeriesResponse>,
    ) -> Result<(Outcome, Lease), Status> {
        let include = decode_include(request.include.unwrap_or_default())?;
        let series = self.catalog.get(&request.name).await?;
        let rules = series.other_rules(request.rules.as_ref().map(decode_terms).transpose()?)?;
        let pb::SolveSeriesRequest { start_index, end_index, start_time, end_time, .. } = request;
        let mut cursor = self.catalog.read(&series, Span { start_index, end_index, start_time, end_time }).await?;
        let mut metered = self.resources.meter(Solver::new(rules, include).starting_at(cursor.index()));
        while let Some(ticks) = cursor.next().await? {
            let (length, ticks) = (ticks.len(), Arc::new(ticks));
            metered.meter.extra_bytes = ticks.bytes() + cursor.bytes();
            metered = metered.feed(&self.resources, &ticks, 0..length).await?;
            let settled = metered.solver.take_settled();
            if settled.len() > 0 {
                outbox.post(metered.solver.summary(), settled).await?;
                outbox.wait_for_reader().await?;
            }
        }
        Ok(metered.finish(&self.resources).await?)
    }
}

#[tonic::async_trait]
impl pb::series_service_server::SeriesService for SeriesHandlers {
    async fn create_series(&self, request: Request<pb::CreateSeriesRequest>) -> Answer<pb::CreateSeriesResponse> {
        let pb::CreateSeriesRequest { name, rules } = request.into_inner();
        let series = self.catalog.create(&name, decode_rules(&rules.unwrap_or_default())?).await?;
        Ok(Response::new(pb::CreateSeriesResponse { series: Some(series.into()) }))
    }

    async fn append_ticks(&self, request: Request<pb::AppendTicksRequest>) -> Answer<pb::AppendTicksResponse> {
        let pb::AppendTicksRequest { name, offset, ticks } = request.into_inner();
        let (sender, mut receipts) = mpsc::unbounded_channel();
        self.submit(&name, offset, ticks, &sender)?;
        drop(sender);
        let receipt =
            receipts.recv().await.ok_or_else(|| Status::unavailable("the append was interrupted; retry it"))?;
        Ok(Response::new(pb::AppendTicksResponse { solution: Some(receipt.result?.into()) }))
    }

    type StreamTicksStream = Responses<pb::StreamTicksResponse>;

    async fn stream_ticks(
        &self,
        request: Request<Streaming<pb::StreamTicksRequest>>,
    ) -> Answer<Self::StreamTicksStream> {
        Ok(Response::new(respond(|sender| tick_stream::run(self.clone(), request, sender))))
    }

    async fn get_series(&self, request: Request<pb::GetSeriesRequest>) -> Answer<pb::GetSeriesResponse> {
        Ok(Response::new(pb::GetSeriesResponse {
            series: Some(self.catalog.get(&request.get_ref().name).await?.into()),
        }))
    }

    async fn delete_series(&self, request: Request<pb::DeleteSeriesRequest>) -> Answer<pb::DeleteSeriesResponse> {
        self.catalog.delete(&request.get_ref().name).await?;
        Ok(Response::new(pb::DeleteSeriesResponse {}))
    }

    async fn list_series(&self, request: Request<pb::ListSeriesRequest>) -> Answer<pb::ListSeriesResponse> {
        let pb::ListSeriesRequest { page_size, page_token } = request.into_inner();
        let size = if page_size == 0 { DEFAULT_PAGE_SIZE } else { page_size.min(MAX_PAGE_SIZE) };
        let after = page_token.strip_prefix(PAGE_TOKEN_PREFIX).or(page_token.is_empty().then_some(""));
        let after =
            after.ok_or_else(|| Error::invalid("page_token", "not a token; pass a next_page_token, or nothing"))?;
        let mut page = self.catalog.list(after, size + 1).await?;
        let more = page.len() > size as usize;
        page.truncate(size as usize);
        let next_page_token =
            page.last().filter(|_| more).map(|last| format!("{PAGE_TOKEN_PREFIX}{}", last.name)).unwrap_or_default();
        Ok(Response::new(pb::ListSeriesResponse {
            series: page.into_iter().map(Into::into).collect(),
            next_page_token,
        }))
    }

    type WatchSeriesStream = Responses<pb::WatchSeriesResponse>;

    async fn watch_series(&self, request: Request<pb::WatchSeriesRequest>) -> Answer<Self::WatchSeriesStream> {
        let mut updates = self.catalog.watch(&request.get_ref().name).await?;
        Ok(Response::new(respond(|sender| async move {
            while let Ok(slot) = sender.reserve().await {
                let update = updates.borrow_and_update().clone();
                let ended = update.is_err();
                slot.send(
                    update
                        .map(|summary| pb::WatchSeriesResponse { solution: Some(summary.into()) })
                        .map_err(Into::into),
                );
                if ended || updates.changed().await.is_err() {
                    break;
                }
            }
        })))
    }

    type SolveSeriesStream = Responses<pb::SolveSeriesResponse>;

    async fn solve_series(&self, request: Request<pb::SolveSeriesRequest>) -> Answer<Self::SolveSeriesStream> {
        let this = self.clone();
        Ok(Response::new(respond(|sender| async move {
            let wrap = |solution, done| pb::SolveSeriesResponse { solution: Some(solution), done };
            let mut outbox = Outbox::new(sender, wrap, this.resources.budget.lease(), this.stall_timeout);
            let ending = this.solve(request.into_inner(), &mut outbox).await;
            outbox.close(ending).await;
        })))
    }
}
