//! The handlers of `SeriesService`.

use prost::Message;
use tokio::sync::mpsc;
use tonic::{Request, Response, Status, Streaming};

use super::{
    caller::Caller,
    context::{Answer, Answers, Context},
    encoded::Encoded,
    generated::series_service_server::SeriesService,
    guarded::{Guarded, open},
    responder::Responses,
    series_reading, series_solving, tick_stream,
};
use crate::{
    model::{Error, Field},
    series::{Amendment, Correction, Cutoff, MAX_NAME_BYTES, Refusal, Repository, Series, check_prefix},
    wire::{
        pb::{self, trim_series_request::Before},
        rules::decode_rules,
        status::about_series,
    },
};

const DEFAULT_PAGE_SIZE: u32 = 100;
const MAX_PAGE_SIZE: u32 = 1000;
/// What a series on a page takes, as a row and as a message, if its name is of the greatest length.
const LISTED_SERIES_BYTES: usize = 3 * MAX_NAME_BYTES;
/// Marks a page token, the rest of which is the last name of the previous page.
const PAGE_TOKEN_PREFIX: &str = "after:";

#[derive(Clone)]
pub struct SeriesHandlers {
    pub context: Context,
    pub repository: Repository,
}

impl From<Series> for pb::Series {
    fn from(Series { id, name, rules, totals, edition, .. }: Series) -> Self {
        Self {
            id: id.cast_unsigned(),
            name,
            rules: Some((&rules).into()),
            solution: Some(totals.into()),
            revision: edition.revision,
            first_index: edition.first_index,
        }
    }
}

/// Does `work` on the series `name`, and puts that name in any error.
async fn about<T>(name: &str, work: impl Future<Output = tonic::Result<T>>) -> tonic::Result<T> {
    work.await.map_err(|status| about_series(status, name, None))
}

impl SeriesHandlers {
    async fn answer_about<M: Message>(&self, name: &str, work: impl Future<Output = tonic::Result<M>>) -> Answer {
        self.context.answer(&about(name, work).await?)
    }
}

#[tonic::async_trait]
impl SeriesService for SeriesHandlers {
    async fn create_series(&self, request: Request<Guarded<pb::CreateSeriesRequest>>) -> Answer {
        let pb::CreateSeriesRequest { name, rules } = open(request)?;
        self.answer_about(&name, async {
            let series = self.repository.create(&name, decode_rules(&rules.unwrap_or_default())?).await?;
            Ok(pb::CreateSeriesResponse { series: Some(series.into()) })
        })
        .await
    }

    async fn append_ticks(&self, request: Request<Guarded<pb::AppendTicksRequest>>) -> Answer {
        let pb::AppendTicksRequest { name, offset, ticks } = open(request)?;
        self.answer_about(&name, async {
            let (sender, mut receipts) = mpsc::unbounded_channel();
            self.repository.appender.append(&name, offset, self.context.receive(ticks), &sender)?;
            drop(sender);
            let receipt =
                receipts.recv().await.ok_or_else(|| Status::unavailable("the append was interrupted; retry it"))?;
            let totals = receipt
                .result
                .map_err(|Refusal { error, next_offset }| about_series(error.into(), &name, next_offset))?;
            Ok(pb::AppendTicksResponse { solution: Some(totals.into()) })
        })
        .await
        .inspect_err(|status| self.context.counters.refused_batches.count(status, 1))
    }

    type StreamTicksStream = Responses;

    async fn stream_ticks(&self, request: Request<Streaming<Guarded<pb::StreamTicksRequest>>>) -> Answers {
        let (context, appender) = (self.context.clone(), self.repository.appender.clone());
        self.context.answers(|responder| tick_stream::run(context, appender, request, responder))
    }

    async fn get_series(&self, request: Request<Guarded<pb::GetSeriesRequest>>) -> Answer {
        let pb::GetSeriesRequest { name } = open(request)?;
        self.answer_about(&name, async {
            Ok(pb::GetSeriesResponse { series: Some(self.repository.catalog.get(&name).await?.into()) })
        })
        .await
    }

    async fn delete_series(&self, request: Request<Guarded<pb::DeleteSeriesRequest>>) -> Answer {
        let pb::DeleteSeriesRequest { name } = open(request)?;
        self.answer_about(&name, async {
            Ok(self.repository.catalog.delete(&name).await.map(|()| pb::DeleteSeriesResponse {})?)
        })
        .await
    }

    async fn list_series(&self, request: Request<Guarded<pb::ListSeriesRequest>>) -> Answer {
        let caller = Caller::of(&request);
        let pb::ListSeriesRequest { page_size, page_token, prefix } = open(request)?;
        check_prefix("prefix", &prefix)?;
        let size = if page_size == 0 { DEFAULT_PAGE_SIZE } else { page_size.min(MAX_PAGE_SIZE) };
        let after = page_token.strip_prefix(PAGE_TOKEN_PREFIX).or(page_token.is_empty().then_some(""));
        let after = after.filter(|name| name.len() <= MAX_NAME_BYTES).ok_or_else(|| {
            Error::invalid(Field::Other("page_token"), "not a token; pass a next_page_token, or nothing")
        })?;
        let lease = self.context.resources.budget.charge(size as usize * LISTED_SERIES_BYTES)?;
        let mut page = self.repository.catalog.list(&caller.sees(&prefix, "").series.after(after), size + 1).await?;
        let more = page.len() > size as usize;
        page.truncate(size as usize);
        let next_page_token =
            page.last().filter(|_| more).map(|last| format!("{PAGE_TOKEN_PREFIX}{}", last.name)).unwrap_or_default();
        let response = pb::ListSeriesResponse { series: page.into_iter().map(Into::into).collect(), next_page_token };
        Ok(Response::new(Encoded::new(&response, lease)?))
    }

    type WatchSeriesStream = Responses;

    async fn watch_series(&self, request: Request<Guarded<pb::WatchSeriesRequest>>) -> Answers {
        let pb::WatchSeriesRequest { name } = open(request)?;
        let series = about(&name, async { Ok(self.repository.catalog.get(&name).await?) }).await?;
        let mut updates = self.repository.watchers.watch(&series);
        self.context.answers(|responder| async move {
            loop {
                // The totals are read only once they can be sent, so a slow reader gets the latest.
                let slot = responder.reserve(0).await?;
                let now =
                    updates.borrow_and_update().clone().map_err(|error| about_series(error.into(), &name, None))?;
                slot.send(&pb::WatchSeriesResponse { solution: Some(now.totals.into()), revision: now.revision });
                if updates.changed().await.is_err() {
                    return Ok(());
                }
            }
        })
    }

    type SolveSeriesStream = Responses;

    async fn solve_series(&self, request: Request<Guarded<pb::SolveSeriesRequest>>) -> Answers {
        let Self { context, repository } = self.clone();
        let request = open(request)?;
        self.context.answers(|responder| async move {
            about(&request.name, series_solving::run(&context, &repository, &request, responder)).await
        })
    }

    type ReadTicksStream = Responses;

    async fn read_ticks(&self, request: Request<Guarded<pb::ReadTicksRequest>>) -> Answers {
        let repository = self.repository.clone();
        let request = open(request)?;
        self.context.answers(|responder| async move {
            about(&request.name, series_reading::run(&repository, &request, responder)).await
        })
    }

    async fn amend_ticks(&self, request: Request<Guarded<pb::AmendTicksRequest>>) -> Answer {
        let pb::AmendTicksRequest { name, offset, ticks, revision } = open(request)?;
        self.answer_about(&name, async {
            let ticks = self.context.receive(ticks)?;
            let now = self.repository.reviser.amend(&name, Amendment { offset, ticks, revision }).await?;
            Ok(pb::AmendTicksResponse { solution: Some(now.totals.into()), revision: now.revision })
        })
        .await
    }

    async fn replace_ticks(&self, request: Request<Guarded<pb::ReplaceTicksRequest>>) -> Answer {
        let pb::ReplaceTicksRequest { name, offset, ticks, expected_tick_count, revision } = open(request)?;
        self.answer_about(&name, async {
            let ticks = self.context.receive(ticks)?;
            let _lease = self.context.resources.budget.charge(ticks.bytes())?;
            let series = self.repository.catalog.get(&name).await?;
            let replaced = self
                .repository
                .reviser
                .replace(&series, Correction { offset, ticks, expected_tick_count, revision })
                .await;
            let now = replaced.map_err(|error| about_series(error.into(), &name, Some(series.totals.tick_count)))?;
            Ok(pb::ReplaceTicksResponse { solution: Some(now.totals.into()), revision: now.revision })
        })
        .await
    }

    async fn trim_series(&self, request: Request<Guarded<pb::TrimSeriesRequest>>) -> Answer {
        let pb::TrimSeriesRequest { name, before } = open(request)?;
        self.answer_about(&name, async {
            let cutoff =
                match before.ok_or_else(|| Error::invalid(Field::Other("before_index"), "set this or before_time"))? {
                    Before::BeforeIndex(index) => Cutoff::Index(index),
                    Before::BeforeTime(time) => Cutoff::Time(time),
                };
            Ok(pb::TrimSeriesResponse { series: Some(self.repository.reviser.trim(&name, cutoff).await?.into()) })
        })
        .await
    }
}
