//! The handlers of `SeriesService`.

use tokio::sync::mpsc;
use tonic::{Request, Response, Status, Streaming};

use super::{
    context::{Answer, Context},
    outbox::{Responses, respond},
    series_note::SeriesNote,
    series_reading, series_solving, tick_stream,
};
use crate::{
    model::{Error, Field},
    series::{Correction, Cutoff, MAX_NAME_BYTES, Refusal, Repository, Series},
    wire::{
        pb::{self, trim_series_request::Before},
        rules::decode_rules,
        status::about_series,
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
    fn from(Series { name, rules, totals, edition, .. }: Series) -> Self {
        let (revision, first_index) = (edition.revision, edition.first_index);
        Self { name, rules: Some((&rules).into()), solution: Some(totals.into()), revision, first_index }
    }
}

/// Answers a request about the series `name`, and puts that name in the call's log line and in any error.
async fn about<T>(note: SeriesNote, name: &str, answer: impl Future<Output = tonic::Result<T>>) -> Answer<T> {
    note.set(name);
    answer.await.map(Response::new).map_err(|status| about_series(status, name, None))
}

fn note_and_message<T>(request: Request<T>) -> (SeriesNote, T) {
    (SeriesNote::of(&request), request.into_inner())
}

#[tonic::async_trait]
impl pb::series_service_server::SeriesService for SeriesHandlers {
    async fn create_series(&self, request: Request<pb::CreateSeriesRequest>) -> Answer<pb::CreateSeriesResponse> {
        let (note, pb::CreateSeriesRequest { name, rules }) = note_and_message(request);
        about(note, &name, async {
            let series = self.repository.catalog.create(&name, decode_rules(&rules.unwrap_or_default())?).await?;
            Ok(pb::CreateSeriesResponse { series: Some(series.into()) })
        })
        .await
    }

    async fn append_ticks(&self, request: Request<pb::AppendTicksRequest>) -> Answer<pb::AppendTicksResponse> {
        let (note, pb::AppendTicksRequest { name, offset, ticks }) = note_and_message(request);
        about(note, &name, async {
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
        let (note, pb::GetSeriesRequest { name }) = note_and_message(request);
        about(note, &name, async {
            Ok(pb::GetSeriesResponse { series: Some(self.repository.catalog.get(&name).await?.into()) })
        })
        .await
    }

    async fn delete_series(&self, request: Request<pb::DeleteSeriesRequest>) -> Answer<pb::DeleteSeriesResponse> {
        let (note, pb::DeleteSeriesRequest { name }) = note_and_message(request);
        about(note, &name, async {
            Ok(self.repository.catalog.delete(&name).await.map(|()| pb::DeleteSeriesResponse {})?)
        })
        .await
    }

    async fn list_series(&self, request: Request<pb::ListSeriesRequest>) -> Answer<pb::ListSeriesResponse> {
        let pb::ListSeriesRequest { page_size, page_token, prefix } = request.into_inner();
        if prefix.len() > MAX_NAME_BYTES {
            return Err(Error::invalid(
                Field::Other("prefix"),
                format!("is longer than a name's {MAX_NAME_BYTES} bytes"),
            )
            .into());
        }
        let size = if page_size == 0 { DEFAULT_PAGE_SIZE } else { page_size.min(MAX_PAGE_SIZE) };
        let after = page_token.strip_prefix(PAGE_TOKEN_PREFIX).or(page_token.is_empty().then_some(""));
        let after = after.filter(|name| name.len() <= MAX_NAME_BYTES).ok_or_else(|| {
            Error::invalid(Field::Other("page_token"), "not a token; pass a next_page_token, or nothing")
        })?;
        let mut page = self.repository.catalog.list(&prefix, after, size + 1).await?;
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
        let (note, pb::WatchSeriesRequest { name }) = note_and_message(request);
        let series = about(note, &name, async { Ok(self.repository.catalog.get(&name).await?) }).await?;
        let mut updates = self.repository.watchers.watch(series.get_ref());
        Ok(Response::new(respond(|sender| async move {
            while let Ok(slot) = sender.reserve().await {
                let update = updates.borrow_and_update().clone();
                let ended = update.is_err();
                let response = update
                    .map(|now| pb::WatchSeriesResponse { solution: Some(now.totals.into()), revision: now.revision });
                slot.send(response.map_err(|error| about_series(error.into(), &name, None)));
                if ended || updates.changed().await.is_err() {
                    break;
                }
            }
        })))
    }

    type SolveSeriesStream = Responses<pb::SolveSeriesResponse>;

    async fn solve_series(&self, request: Request<pb::SolveSeriesRequest>) -> Answer<Self::SolveSeriesStream> {
        let (Self { context, repository }, (note, request)) = (self.clone(), note_and_message(request));
        note.set(&request.name);
        Ok(Response::new(respond(|sender| series_solving::run(context, repository, request, sender))))
    }

    type ReadTicksStream = Responses<pb::ReadTicksResponse>;

    async fn read_ticks(&self, request: Request<pb::ReadTicksRequest>) -> Answer<Self::ReadTicksStream> {
        let (Self { context, repository }, (note, request)) = (self.clone(), note_and_message(request));
        Ok(Response::new(respond(|sender| async move {
            if let Err(status) =
                about(note, &request.name, series_reading::run(&context, &repository, &request, &sender)).await
            {
                let _ = sender.send(Err(status)).await;
            }
        })))
    }

    async fn replace_ticks(&self, request: Request<pb::ReplaceTicksRequest>) -> Answer<pb::ReplaceTicksResponse> {
        let (note, pb::ReplaceTicksRequest { name, offset, ticks, expected_tick_count, revision }) =
            note_and_message(request);
        about(note, &name, async {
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

    async fn trim_series(&self, request: Request<pb::TrimSeriesRequest>) -> Answer<pb::TrimSeriesResponse> {
        let (note, pb::TrimSeriesRequest { name, before }) = note_and_message(request);
        about(note, &name, async {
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
