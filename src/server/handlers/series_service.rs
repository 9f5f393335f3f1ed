//! The handlers of `SeriesService`.

use tokio::sync::mpsc;
use tonic::{Request, Response, Status, Streaming};

use super::{
    context::{Answer, Context},
    outbox::{Batches, Outbox, Responses, respond},
    series_note::noted,
    tick_stream,
};
use crate::{
    driver::{Solver, drive},
    model::{Error, Field},
    series::{MAX_NAME_BYTES, Repository, Selection, Series},
    wire::{
        pb,
        rules::{decode_include, decode_rules, decode_terms},
    },
};

const DEFAULT_PAGE_SIZE: u32 = 100;
const MAX_PAGE_SIZE: u32 = 1000;
/// Marks a page token, the rest of which is the last name of the previous page.
const PAGE_TOKEN_PREFIX: &str = "after:";

#[derive(Clone)]
pub struct SeriesHandlers {
    pub context: Context,
    pub repository: Repository,
}

impl From<Series> for pb::Series {
    fn from(series: Series) -> Self {
        Self { rules: Some((&series.rules).into()), solution: Some(series.totals.into()), name: series.name }
    }
}

impl SeriesHandlers {
    async fn solve(
        &self,
        request: pb::SolveSeriesRequest,
        outbox: &mut Outbox<pb::SolveSeriesResponse>,
    ) -> Result<(), Status> {
        let include = decode_include(request.include.clone().unwrap_or_default())?;
        let series = self.repository.catalog.get(&request.name).await?;
        let rules = series.other_rules(request.rules.as_ref().map(decode_terms).transpose()?)?;
        let pb::SolveSeriesRequest { start_index, end_index, start_time, end_time, .. } = request;
        let selection = Selection { start_index, end_index, start_time, end_time };
        let mut cursor = self.repository.reader.select(&series, selection).await?;
        let solver = Solver::new(&rules, &include)?.starting_at(cursor.index());
        drive(self.context.meter(solver), &mut cursor, outbox).await
    }
}

#[tonic::async_trait]
impl pb::series_service_server::SeriesService for SeriesHandlers {
    async fn create_series(&self, request: Request<pb::CreateSeriesRequest>) -> Answer<pb::CreateSeriesResponse> {
        let pb::CreateSeriesRequest { name, rules } = noted!(request);
        let series = self.repository.catalog.create(&name, decode_rules(&rules.unwrap_or_default())?).await?;
        Ok(Response::new(pb::CreateSeriesResponse { series: Some(series.into()) }))
    }

    async fn append_ticks(&self, request: Request<pb::AppendTicksRequest>) -> Answer<pb::AppendTicksResponse> {
        let pb::AppendTicksRequest { name, offset, ticks } = noted!(request);
        let (sender, mut receipts) = mpsc::unbounded_channel();
        self.repository.appender.append(&name, offset, self.context.receive(ticks)?, &sender)?;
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
        let (context, appender) = (self.context.clone(), self.repository.appender.clone());
        Ok(Response::new(respond(|sender| tick_stream::run(context, appender, request, sender))))
    }

    async fn get_series(&self, request: Request<pb::GetSeriesRequest>) -> Answer<pb::GetSeriesResponse> {
        Ok(Response::new(pb::GetSeriesResponse {
            series: Some(self.repository.catalog.get(&noted!(request).name).await?.into()),
        }))
    }

    async fn delete_series(&self, request: Request<pb::DeleteSeriesRequest>) -> Answer<pb::DeleteSeriesResponse> {
        self.repository.catalog.delete(&noted!(request).name).await?;
        Ok(Response::new(pb::DeleteSeriesResponse {}))
    }

    async fn list_series(&self, request: Request<pb::ListSeriesRequest>) -> Answer<pb::ListSeriesResponse> {
        let pb::ListSeriesRequest { page_size, page_token } = request.into_inner();
        let size = if page_size == 0 { DEFAULT_PAGE_SIZE } else { page_size.min(MAX_PAGE_SIZE) };
        let after = page_token.strip_prefix(PAGE_TOKEN_PREFIX).or(page_token.is_empty().then_some(""));
        let after = after.filter(|name| name.len() <= MAX_NAME_BYTES).ok_or_else(|| {
            Error::invalid(Field::Other("page_token"), "not a token; pass a next_page_token, or nothing")
        })?;
        let mut page = self.repository.catalog.list(after, size + 1).await?;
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
        let mut updates = self.repository.watchers.watch(&noted!(request).name).await?;
        Ok(Response::new(respond(|sender| async move {
            while let Ok(slot) = sender.reserve().await {
                let update = updates.borrow_and_update().clone();
                let ended = update.is_err();
                slot.send(
                    update.map(|totals| pb::WatchSeriesResponse { solution: Some(totals.into()) }).map_err(Into::into),
                );
                if ended || updates.changed().await.is_err() {
                    break;
                }
            }
        })))
    }

    type SolveSeriesStream = Responses<pb::SolveSeriesResponse>;

    async fn solve_series(&self, request: Request<pb::SolveSeriesRequest>) -> Answer<Self::SolveSeriesStream> {
        let (this, request) = (self.clone(), noted!(request));
        Ok(Response::new(respond(|sender| async move {
            let wrap = |solution, done| pb::SolveSeriesResponse { solution: Some(solution), done };
            let mut outbox = Outbox::new(sender, wrap, Batches::FromStore, &this.context);
            let ending = this.solve(request, &mut outbox).await;
            outbox.close(ending).await;
        })))
    }
}
