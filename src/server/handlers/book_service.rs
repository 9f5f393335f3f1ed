//! The handlers of `BookService`.

use tonic::{Request, Status};

use super::{
    book_recording, book_scoring,
    caller::Caller,
    context::{Answer, Answers, Context},
    generated::book_service_server::BookService,
    guarded::{Guarded, open},
    responder::{Level, Responder, Responses},
    reviewing::Reviewing,
};
use crate::{
    books::{BookError, Books, PAGE_BYTES, Trading, Window},
    model::{Error, Field},
    series::Opener,
    wire::{books::encode_execution, pb, review::decode_inquiry, rules::decode_terms},
};

/// A review is given this many fills at a time.
const FILLS_A_BATCH: usize = 1 << 12;

#[derive(Clone)]
pub struct BookHandlers {
    pub context: Context,
    pub books: Books,
    pub opener: Opener,
}

pub fn decode_window(window: Option<pb::Window>) -> Result<Window, Error> {
    let pb::Window { start_time, end_time, period, at_time } = window.unwrap_or_default();
    Window::new(start_time, end_time, period.map(Into::into), at_time)
}

#[tonic::async_trait]
impl BookService for BookHandlers {
    async fn record_executions(&self, request: Request<Guarded<pb::RecordExecutionsRequest>>) -> Answer {
        let caller = Caller::of(&request);
        self.context.answer(&book_recording::run(self, &caller, open(request)?).await?)
    }

    async fn set_book(&self, request: Request<Guarded<pb::SetBookRequest>>) -> Answer {
        let pb::SetBookRequest { account, series, rules, currency } = open(request)?;
        self.books.shelf.set(&account, &series, rules.as_ref().map(decode_terms).transpose()?, currency).await?;
        self.context.answer(&pb::SetBookResponse {})
    }

    type ListExecutionsStream = Responses;

    async fn list_executions(&self, request: Request<Guarded<pb::ListExecutionsRequest>>) -> Answers {
        let request = open(request)?;
        self.context.answers(|responder| self.clone().list(request, responder))
    }

    type ScoreBooksStream = Responses;

    async fn score_books(&self, request: Request<Guarded<pb::ScoreBooksRequest>>) -> Answers {
        let caller = Caller::of(&request);
        let request = open(request)?;
        self.context.answers(|responder| book_scoring::run(self.clone(), caller, request, responder))
    }

    type ReviewBookStream = Responses;

    async fn review_book(&self, request: Request<Guarded<pb::ReviewBookRequest>>) -> Answers {
        let request = open(request)?;
        self.context.answers(|responder| self.clone().review(request, responder))
    }

    async fn delete_book(&self, request: Request<Guarded<pb::DeleteBookRequest>>) -> Answer {
        let pb::DeleteBookRequest { account, series } = open(request)?;
        self.books.shelf.delete(&account, &series).await?;
        self.context.answer(&pb::DeleteBookResponse {})
    }
}

impl BookHandlers {
    async fn list(
        self,
        request: pb::ListExecutionsRequest,
        responder: Responder<pb::ListExecutionsResponse>,
    ) -> Result<(), Status> {
        let times = request.start_time.unwrap_or(i64::MIN)..request.end_time.unwrap_or(i64::MAX);
        if times.end < times.start {
            return Err(Error::invalid(Field::Other("end_time"), "is before start_time; swap them").into());
        }
        let book = self.books.shelf.find(&request.account, &request.series).await?;
        let _lease = self.context.resources.budget.charge(PAGE_BYTES)?;
        let mut pages = self.books.shelf.pages(&book, times);
        responder.backlog.set(Level::Large);
        while let Some(page) = pages.next().await? {
            let executions = page.iter().map(|it| encode_execution(&book.account, &book.series, it)).collect();
            responder.send(pb::ListExecutionsResponse { executions }).await?;
        }
        Ok(())
    }

    async fn review(
        self,
        request: pb::ReviewBookRequest,
        responder: Responder<pb::ReviewBookResponse>,
    ) -> Result<(), Status> {
        let inquiry = decode_inquiry(request.periods, &request.what_ifs)?;
        let times = decode_window(request.window)?.times_now();
        let book = self.books.shelf.find(&request.account, &request.series).await?;
        let trading = Trading::read(&self.opener, &book, times).await?;
        let mut reviewing = Reviewing::new(&trading.rules, inquiry, &self.context)?;
        let mut ticks = trading.ticks(&self.opener);
        let mut next = Some(ticks.next().await?.ok_or(BookError::NoTicks)?);
        let carry = trading.carry(next.as_ref().expect("it has just been set"))?;
        while let Some(batch) = next {
            reviewing = reviewing.add(batch).await?;
            next = ticks.next().await?;
        }
        let mut fills = trading.fills(&carry);
        while let batch = Vec::from_iter(fills.by_ref().take(FILLS_A_BATCH))
            && !batch.is_empty()
        {
            reviewing = reviewing.add_timed_fills(batch).await?;
        }
        let mut reviewed = reviewing.finish().await?;
        trading.complete(&mut reviewed.review, &carry);
        reviewed.send(&responder, |review, done| pb::ReviewBookResponse { review: Some(review), done }).await
    }
}
