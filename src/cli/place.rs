//! Where a series is solved: in this process or on a server. Both take the same source and give the same events.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
};

use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::{
    client::{self, Link, connect, explain, next_response},
    spelling::rule_flag,
};
use crate::{
    driver::{Event, Events, PART_TICKS, Sink, Solver, Source, drive},
    engine::Limits,
    model::{Include, Labels, Rules, Ticks, Totals, words::symbol_prefix},
    report::{Reports, Subject, stderr::warn},
    review::{Account, Inquiry, Review},
    table::TickReader,
    wire::{
        events::decode_piece,
        labels::add_piece,
        pb::{self, profit_service_client::ProfitServiceClient},
        review::{self, encode_opening},
    },
};

/// Batches sent ahead of their answers. This hides the round trip, yet their trades stay below what a server holds for
/// a reader that has paused.
const UNANSWERED_BATCHES: usize = 8;

/// The sink for one series' events.
pub struct Reporter<'a, 'r> {
    pub reports: &'a RefCell<Reports<'r>>,
    pub subject: Subject<'a>,
    /// The reader puts prices on the grid, so it counts those that were rounded, and the solver sees none.
    pub rounded_count: &'a Cell<u64>,
}

impl Reporter<'_, '_> {
    pub fn report(&mut self, events: impl Iterator<Item = Event>) -> anyhow::Result<()> {
        let rounded_count = self.rounded_count.get();
        let symbol = self.subject.symbol;
        let events = events.map(|event| match event {
            Event::Totals(totals) => Event::Totals(Totals { rounded_count, ..totals }),
            Event::Done(totals) => {
                warn_of_broken_rules(symbol, totals.broken_rules.names());
                Event::Done(Totals { rounded_count, ..totals })
            }
            other => other,
        });
        self.reports.borrow_mut().take(events, &mut self.subject)
    }
}

pub fn warn_of_broken_rules<'a>(symbol: Option<&str>, rules: impl Iterator<Item = &'a str>) {
    let mut flags = Vec::from_iter(rules.map(rule_flag));
    flags.dedup();
    if !flags.is_empty() {
        let (prefix, flags) = (symbol_prefix(symbol), flags.join(" and "));
        warn(format!(
            "{prefix}your trading broke {flags}, which the best must keep, so the percentage compares unlike things"
        ));
    }
}

impl Sink<anyhow::Error> for Reporter<'_, '_> {
    fn note_batch(&mut self, ticks: &Ticks<'_>) {
        self.reports.borrow_mut().note_batch(ticks);
    }

    fn wants_trades(&self) -> bool {
        self.reports.borrow().want_trades()
    }

    async fn take(&mut self, mut events: Events) -> anyhow::Result<()> {
        if !self.wants_trades() {
            events.drop_trades();
        }
        self.report(events)
    }
}

#[derive(Clone)]
pub enum Place {
    Here,
    Server(Box<ProfitServiceClient<Link>>),
}

impl Place {
    pub async fn new(server: Option<&str>, options: &client::Options) -> anyhow::Result<Self> {
        let Some(url) = server else { return Ok(Self::Here) };
        Ok(Self::Server(Box::new(connect!(ProfitServiceClient, options, url))))
    }

    /// `source` must give no empty batch, and its `next` must be cancel-safe.
    pub async fn solve(
        &self,
        include: &Include,
        source: &mut impl Source<anyhow::Error>,
        sink: &mut Reporter<'_, '_>,
    ) -> anyhow::Result<()> {
        match self {
            Self::Here => drive(Solver::new(sink.subject.rules, include)?, source, sink).await,
            // A feed has one of these futures for each symbol, and a call's state would double their size.
            Self::Server(client) => Box::pin(relay((**client).clone(), include, source, sink)).await,
        }
    }

    pub async fn label(&self, rules: &Rules, source: &mut impl Source<anyhow::Error>) -> anyhow::Result<Box<Labels>> {
        let mut labels = KeptLabels::default();
        let Self::Server(client) = self else {
            drive(Solver::new(rules, &Include::default().with_labels())?, source, &mut labels).await?;
            return Ok(labels.0);
        };
        let request = |ticks: Ticks<'_>| pb::LabelTicksRequest { rules: Some(rules.into()), ticks: Some(ticks.into()) };
        let call = async |requests| client.clone().label_ticks(requests).await;
        exchange(request(Ticks::default()), source, request, call, |response| {
            add_piece(&mut labels.0, response.labels.unwrap_or_default());
            Ok(response.done)
        })
        .await?;
        Ok(labels.0)
    }

    /// `ticks` are those that `account` was made of.
    pub async fn review(
        &self,
        account: &Account,
        inquiry: &Inquiry,
        mut ticks: TickReader<'_>,
    ) -> anyhow::Result<Review> {
        let Self::Server(client) = self else { return Ok(account.review(inquiry, &mut { Limits::OWN_PROCESS })?) };
        let mut review = Review::default();
        let call = async |requests| client.clone().review_trading(requests).await;
        exchange(encode_opening(account.rules(), inquiry), &mut ticks, Into::into, call, |response| {
            review::add_piece(&mut review, response.review.unwrap_or_default(), response.done)?;
            Ok(response.done)
        })
        .await?;
        Ok(review)
    }
}

/// Only the totals, from a server.
pub async fn totals_from(
    client: &ProfitServiceClient<Link>,
    rules: &Rules,
    source: &mut impl Source<anyhow::Error>,
) -> anyhow::Result<Totals> {
    let mut last = pb::Solution::default();
    let opening = pb::WatchMaxProfitRequest { rules: Some(rules.into()), ..Default::default() };
    let request = |ticks: Ticks<'_>| pb::WatchMaxProfitRequest { ticks: Some(ticks.into()), ..Default::default() };
    let call = async |requests| client.clone().watch_max_profit(requests).await;
    exchange(opening, source, request, call, |response| {
        last = response.solution.unwrap_or_default();
        Ok(response.done)
    })
    .await?;
    Ok((&last).try_into()?)
}

impl Source<anyhow::Error> for TickReader<'_> {
    async fn next(&mut self) -> anyhow::Result<Option<Ticks<'static>>> {
        Ok(self.next_ticks(PART_TICKS)?)
    }
}

/// A call whose batches are sent without waiting for answers. `take` says whether a response is the last.
async fn exchange<Request, Response>(
    opening: Request,
    source: &mut impl Source<anyhow::Error>,
    encode: impl Fn(Ticks<'static>) -> Request,
    call: impl AsyncFnOnce(ReceiverStream<Request>) -> tonic::Result<tonic::Response<tonic::Streaming<Response>>>,
    mut take: impl FnMut(Response) -> anyhow::Result<bool>,
) -> anyhow::Result<()> {
    let (requests, queue) = mpsc::channel(1);
    let send = async move {
        let mut next = Some(opening);
        while let Some(request) = next {
            // If the call has ended, its responses say why.
            next = if requests.send(request).await.is_ok() { source.next().await?.map(&encode) } else { None };
        }
        anyhow::Ok(())
    };
    let receive = async {
        let mut responses = call(ReceiverStream::new(queue)).await.map_err(explain)?.into_inner();
        while !take(next_response(&mut responses).await?)? {}
        Ok(())
    };
    tokio::try_join!(send, receive).map(drop)
}

#[derive(Default)]
struct KeptLabels(Box<Labels>);

impl Sink<anyhow::Error> for KeptLabels {
    async fn take(&mut self, mut events: Events) -> anyhow::Result<()> {
        if let Some(Event::Labels(labels)) = events.next() {
            self.0 = labels;
        }
        Ok(())
    }
}

/// Carries batches to a server's driver and its events back, both at once.
async fn relay(
    mut client: ProfitServiceClient<Link>,
    include: &Include,
    source: &mut impl Source<anyhow::Error>,
    sink: &mut Reporter<'_, '_>,
) -> anyhow::Result<()> {
    let (requests, queue) = mpsc::channel(UNANSWERED_BATCHES + 1);
    let (rules, include) = (Some(sink.subject.rules.into()), Some(include.into()));
    requests.try_send(pb::WatchMaxProfitRequest { rules, include, ticks: None })?;
    let mut responses = client.watch_max_profit(ReceiverStream::new(queue)).await.map_err(explain)?.into_inner();
    let (mut requests, mut source_ending) = (Some(requests), Ok(()));
    // Each unanswered batch is known by the tick count that its answer will have.
    let (mut unanswered, mut sent_ticks) = (VecDeque::new(), 0);
    loop {
        tokio::select! {
            biased;
            response = next_response(&mut responses) => {
                let response = response?;
                let solution = response.solution.unwrap_or_default();
                unanswered.retain(|&tick_count| tick_count > solution.tick_count);
                let events = decode_piece(&solution, response.done)?.into_iter().filter(|event| match event {
                    // The opening message is answered too, though it is no batch.
                    Event::Totals(totals) => totals.tick_count > 0,
                    // After a bad row, only what the rows before it settled is told, as in a local run.
                    Event::Trade(trade) => trade.settled_index.is_some() || source_ending.is_ok(),
                    _ => source_ending.is_ok(),
                });
                sink.report(events)?;
                if response.done {
                    return source_ending;
                }
            }
            batch = source.next(), if requests.is_some() && unanswered.len() < UNANSWERED_BATCHES => match batch {
                Ok(Some(ticks)) => {
                    sink.note_batch(&ticks);
                    sent_ticks += ticks.len() as u64;
                    unanswered.push_back(sent_ticks);
                    let request = pb::WatchMaxProfitRequest { ticks: Some(ticks.into()), ..Default::default() };
                    // The queue has room for every unanswered batch. If the call has ended, its responses say why.
                    if let Some(requests) = &requests { let _ = requests.try_send(request); }
                }
                ending => (requests, source_ending) = (None, ending.map(drop)),
            },
        }
    }
}
