//! Appends, amendments, replacements, trims, merging, executions, followers and kills at random, against a plain model.
//!
//! `HISTORY_KILLS=1000` makes a long run.

use std::{collections::BTreeMap, time::Duration};

use fastrand::Rng;
use tokio::sync::watch;
use tonic::{Code, transport::Channel};

use crate::{
    book_model::{BookModel, Figures, figures_of},
    calls::{create, score, whole},
    stores::{Store, on_both_stores},
    support::{PATIENCE, Server, TRADES, best_with_fee, drain, endpoint, fee, from_time, next_round, pb, prices},
};

on_both_stores!(nothing_is_lost_or_doubled);

type Client = pb::series_service_client::SeriesServiceClient<Channel>;
type BookClient = pb::book_service_client::BookServiceClient<Channel>;
/// A trade's entry and exit.
type Span = (u64, u64);

/// Prices are drawn from a billion values, so that one plan is the best.
const FEE: i64 = 300_000_000;

#[derive(Clone, Default)]
struct Model {
    first_index: usize,
    /// Trimmed ones too.
    prices: Vec<i64>,
    revision: u64,
    books: BookModel,
}

/// Ticks are a minute apart, so the books' hours and windows begin among them.
fn time_of(index: usize) -> i64 {
    1_700_000_000_000_000_000 + index as i64 * 60_000_000_000
}

fn timed(offset: usize, new: Vec<i64>) -> Option<pb::Ticks> {
    Some(pb::Ticks { times: (offset..offset + new.len()).map(time_of).collect(), ..prices(new)? })
}

#[derive(Clone, Debug)]
enum Change {
    Append { offset: usize, new: Vec<i64> },
    Replace { offset: usize, new: Vec<i64>, count: usize, revision: u64 },
    Amend { offset: usize, new: Vec<i64>, revision: u64 },
    Trim { before: usize },
    Record(Vec<pb::Execution>),
}

impl Change {
    fn is_a_revision(&self) -> bool {
        !matches!(self, Self::Append { .. } | Self::Record(_))
    }
}

impl Model {
    fn draw(&mut self, random: &mut Rng) -> Change {
        let (count, kept) = (self.prices.len(), self.prices.len() - self.first_index);
        let length = if random.u8(..150) == 0 { random.usize(..40_000) } else { random.usize(..3) } + 1;
        let new = Vec::from_iter((0..length).map(|_| random.i64(0..1_000_000_000)));
        match random.u8(..26) {
            // The count stays the same, so only the revision shows this one.
            0 if kept >= length => Change::Replace { offset: count - length, new, count, revision: self.revision },
            1 if kept > 0 => {
                let offset = count - random.usize(1..=kept.min(if length == 1 { usize::MAX } else { 30 }));
                Change::Replace { offset, new: new[1..].into(), count, revision: self.revision }
            }
            2 if kept > 40 => Change::Trim { before: self.first_index + random.usize(1..kept) },
            3 | 4 if kept >= length => {
                let offset = random.usize(self.first_index..=count - length);
                Change::Amend { offset, new, revision: self.revision }
            }
            5..=10 => {
                let times = time_of(self.first_index.saturating_sub(200))..time_of(count + 10);
                Change::Record(self.books.draw(random, "a", times, length.min(2500)))
            }
            _ => Change::Append { offset: count, new },
        }
    }

    fn apply(&mut self, change: &Change) {
        self.revision += u64::from(change.is_a_revision());
        match change {
            Change::Append { offset, new } | Change::Replace { offset, new, .. } => {
                self.prices.splice(offset.., new.iter().copied());
            }
            Change::Amend { offset, new, .. } => self.prices[*offset..][..new.len()].copy_from_slice(new),
            Change::Trim { before } => self.first_index = *before,
            // The model of books took them as they were drawn.
            Change::Record(_) => {}
        }
    }

    /// The earliest window that the trims have left whole.
    fn window_start(&self) -> i64 {
        time_of(self.first_index)
    }

    fn book_figures(&self) -> Figures {
        let skipped = self.first_index.saturating_sub(1);
        let ticks = Vec::from_iter((skipped..).map(time_of).zip(self.prices[skipped..].iter().copied()));
        self.books.score(&ticks, self.window_start()..i64::MAX, FEE)
    }

    /// A rise of more than the fee is settled by a fall of more than the fee.
    fn settled_trades(&self) -> Vec<Span> {
        let (mut trades, mut low, mut high) = (Vec::new(), self.first_index, None::<usize>);
        for (at, &price) in self.prices.iter().enumerate().skip(self.first_index) {
            match high {
                Some(peak) if price > self.prices[peak] => high = Some(at),
                Some(peak) if self.prices[peak] - price > FEE => {
                    trades.push((low as u64, peak as u64));
                    (low, high) = (at, None);
                }
                None if price < self.prices[low] => low = at,
                None if price - self.prices[low] > FEE => high = Some(at),
                _ => {}
            }
        }
        trades
    }

    async fn check(&self, server: &Server) {
        let books = score(server, from_time(self.window_start())).await.unwrap().books;
        let figures = books.iter().map(|book| (book.account.clone(), figures_of(book).unwrap()));
        assert_eq!(Figures::from_iter(figures), self.book_figures());
        let mut client = server.series();
        let series = client.get_series(pb::GetSeriesRequest { name: "a".into() }).await.unwrap().into_inner().series;
        let pb::Series { solution, revision, first_index, .. } = series.unwrap();
        let (totals, kept) = (solution.unwrap(), &self.prices[self.first_index..]);
        assert_eq!(
            (totals.profit, totals.tick_count as usize, revision, first_index as usize),
            (best_with_fee(kept, FEE).to_string(), self.prices.len(), self.revision, self.first_index)
        );
        let request = pb::ReadTicksRequest { name: "a".into(), ..Default::default() };
        let (pieces, ending) = drain(client.read_ticks(request).await.unwrap().into_inner()).await;
        ending.unwrap();
        let stored = pieces.into_iter().flat_map(|piece| piece.ticks.unwrap_or_default().prices);
        assert!(stored.map(|price| price as i64).eq(kept.iter().copied()));
    }
}

async fn send(channel: Channel, change: Change) -> tonic::Result<()> {
    let mut client = Client::new(channel.clone());
    let name = String::from("a");
    match change {
        Change::Append { offset, new } => {
            client
                .append_ticks(pb::AppendTicksRequest { name, offset: offset as u64, ticks: timed(offset, new) })
                .await?;
        }
        Change::Replace { offset, new, count, revision } => {
            let (offset, ticks, expected_tick_count) = (offset as u64, timed(offset, new), count as u64);
            client
                .replace_ticks(pb::ReplaceTicksRequest { name, offset, ticks, expected_tick_count, revision })
                .await?;
        }
        Change::Amend { offset, new, revision } => {
            let request = pb::AmendTicksRequest { name, offset: offset as u64, ticks: timed(offset, new), revision };
            client.amend_ticks(request).await?;
        }
        Change::Trim { before } => {
            let before = Some(pb::trim_series_request::Before::BeforeIndex(before as u64));
            client.trim_series(pb::TrimSeriesRequest { name, before }).await?;
        }
        Change::Record(executions) => {
            let reply = BookClient::new(channel).record_executions(pb::RecordExecutionsRequest { executions }).await?;
            assert_eq!(reply.into_inner().refusals, []);
        }
    }
    Ok(())
}

/// What a follower has been sent.
#[derive(Default)]
struct Followed {
    trades_by_revision: BTreeMap<u64, Vec<Span>>,
    /// The revision and the tick count of the latest response.
    head: (u64, usize),
}

/// Resumes from its last trade after a lost connection, and starts again only after `ABORTED`.
async fn follow(urls: watch::Receiver<Vec<String>>, followed: watch::Sender<Followed>, mut random: Rng) {
    let (mut revision, mut after_index) = (None, None);
    loop {
        let url = random.choice(urls.borrow().clone()).unwrap();
        let request = pb::SolveSeriesRequest { include: TRADES, follow: true, revision, after_index, ..whole("a") };
        let ending: tonic::Result<()> = async {
            let mut responses = Client::new(endpoint(url).connect_lazy()).solve_series(request).await?.into_inner();
            while let Some(response) = responses.message().await? {
                assert_eq!(*revision.get_or_insert(response.revision), response.revision);
                let pb::Solution { trades, tick_count, .. } = response.solution.unwrap();
                after_index = trades.last().map(|trade| trade.exit_index).or(after_index);
                followed.send_modify(|followed| {
                    let spans = trades.iter().map(|trade| (trade.entry_index, trade.exit_index));
                    followed.trades_by_revision.entry(response.revision).or_default().extend(spans);
                    followed.head = (response.revision, tick_count as usize);
                });
            }
            Ok(())
        }
        .await;
        if ending.expect_err("following has no end").code() == Code::Aborted {
            (revision, after_index) = (None, None);
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// Keeps the books that its rounds add up to, with their window's start. It calls again when that start moves.
async fn follow_books(
    urls: watch::Receiver<Vec<String>>,
    mut start: watch::Receiver<i64>,
    followed: watch::Sender<(i64, Figures)>,
    mut random: Rng,
) {
    loop {
        let url = random.choice(urls.borrow().clone()).unwrap();
        let request =
            pb::ScoreBooksRequest { window: from_time(*start.borrow_and_update()), follow: true, ..Default::default() };
        let call = async {
            let mut rounds = BookClient::new(endpoint(url).connect_lazy()).score_books(request).await?.into_inner();
            let mut books = Figures::new();
            while let Ok(round) = next_round(&mut rounds).await {
                books.extend(
                    round.books.iter().map(|book| (book.account.clone(), figures_of(book).unwrap_or_default())),
                );
                followed.send_replace((round.start_time, books.clone()));
            }
            tonic::Result::<()>::Ok(())
        };
        tokio::select! {
            _ = call => tokio::time::sleep(Duration::from_millis(5)).await,
            _ = start.changed() => {}
        }
    }
}

async fn nothing_is_lost_or_doubled(store: Store) {
    let kills: usize = std::env::var("HISTORY_KILLS").map_or(20, |kills| kills.parse().unwrap());
    let mut replicas = Vec::from_iter((0..if store.is_sqlite() { 1 } else { 2 }).map(|_| store.serve()));
    create(&replicas[0], "a", fee(&FEE.to_string())).await.unwrap();
    let urls = watch::Sender::new(Vec::from_iter(replicas.iter().map(Server::url)));
    let mut followers = [1, 2].map(|seed| {
        let (sender, receiver) = watch::channel(Followed::default());
        tokio::spawn(follow(urls.subscribe(), sender, Rng::with_seed(seed)));
        receiver
    });
    let (mut random, mut model, mut ended_revisions) = (Rng::with_seed(7), Model::default(), Vec::new());
    let window_start = watch::Sender::new(model.window_start());
    let (sender, mut followed_books) = watch::channel(Default::default());
    tokio::spawn(follow_books(urls.subscribe(), window_start.subscribe(), sender, Rng::with_seed(3)));
    for round in 0..kills {
        let clients = Vec::from_iter(replicas.iter().map(Server::channel));
        for left in (0..random.usize(1..24)).rev() {
            let (change, at) = (model.draw(&mut random), random.usize(..replicas.len()));
            if change.is_a_revision() {
                ended_revisions.push(model.settled_trades());
            }
            model.apply(&change);
            let call = tokio::spawn(send(clients[at].clone(), change.clone()));
            if left > 0 {
                call.await.unwrap().unwrap();
                continue;
            }
            std::thread::sleep(Duration::from_micros(random.u64(..6000)));
            replicas[at].restart();
            urls.send_replace(replicas.iter().map(Server::url).collect());
            let replica = random.choice(&replicas).unwrap();
            // A correction that was stored but not acknowledged is `ABORTED` when it is sent again.
            if call.await.unwrap().is_err()
                && let Err(status) = send(replica.channel(), change.clone()).await
            {
                assert!(
                    status.code() == Code::Aborted && matches!(change, Change::Replace { .. } | Change::Amend { .. }),
                    "{status}"
                );
            }
            model.check(replica).await;
        }
        window_start.send_if_modified(|start| std::mem::replace(start, model.window_start()) != *start);
        if round % 4 == 3 {
            let expected = (model.window_start(), model.book_figures());
            let agreed = tokio::time::timeout(PATIENCE, followed_books.wait_for(|followed| *followed == expected));
            agreed.await.expect("a follower of books is behind").unwrap();
        }
        for follower in followers.iter_mut().filter(|_| round % 4 == 3) {
            let head = (model.revision, model.prices.len() - model.first_index);
            let expected = model.settled_trades();
            // Many trades come in several responses with the same totals.
            let at_head = follower.wait_for(|followed| {
                followed.head == head && followed.trades_by_revision[&model.revision].len() >= expected.len()
            });
            let followed = tokio::time::timeout(PATIENCE, at_head).await.expect("a trade is missing").unwrap();
            assert!(followed.trades_by_revision[&model.revision] == expected, "round {round}");
        }
    }
    ended_revisions.push(model.settled_trades());
    for follower in &followers {
        for (&revision, trades) in &follower.borrow().trades_by_revision {
            assert!(ended_revisions[revision as usize].starts_with(trades), "revision {revision}");
        }
    }
    assert!(model.revision > 0 && store.number("SELECT merge_count FROM @series").await > 0);
}
