//! Appends, amendments, replacements, trims, merging, followers and kills at random, against a plain model.
//!
//! `HISTORY_KILLS=1000` makes a long run.

use std::{collections::BTreeMap, time::Duration};

use fastrand::Rng;
use tokio::sync::watch;
use tonic::{Code, transport::Channel};

use crate::{
    calls::{create, whole},
    stores::{Store, on_both_stores},
    support::{PATIENCE, Server, TRADES, best_with_fee, drain, endpoint, fee, pb, prices},
};

on_both_stores!(nothing_is_lost_or_doubled);

type Client = pb::series_service_client::SeriesServiceClient<Channel>;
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
}

#[derive(Clone, Debug)]
enum Change {
    Append { offset: usize, new: Vec<i64> },
    Replace { offset: usize, new: Vec<i64>, count: usize, revision: u64 },
    Amend { offset: usize, new: Vec<i64>, revision: u64 },
    Trim { before: usize },
}

impl Model {
    fn draw(&self, random: &mut Rng) -> Change {
        let (count, kept) = (self.prices.len(), self.prices.len() - self.first_index);
        let length = if random.u8(..150) == 0 { random.usize(..40_000) } else { random.usize(..3) } + 1;
        let new = Vec::from_iter((0..length).map(|_| random.i64(0..1_000_000_000)));
        match random.u8(..20) {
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
            _ => Change::Append { offset: count, new },
        }
    }

    fn apply(&mut self, change: &Change) {
        self.revision += u64::from(!matches!(change, Change::Append { .. }));
        match change {
            Change::Append { offset, new } | Change::Replace { offset, new, .. } => {
                self.prices.splice(offset.., new.iter().copied());
            }
            Change::Amend { offset, new, .. } => self.prices[*offset..][..new.len()].copy_from_slice(new),
            Change::Trim { before } => self.first_index = *before,
        }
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

    async fn check(&self, mut client: Client) {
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

async fn send(mut client: Client, change: Change) -> tonic::Result<()> {
    let name = String::from("a");
    match change {
        Change::Append { offset, new } => {
            client.append_ticks(pb::AppendTicksRequest { name, offset: offset as u64, ticks: prices(new) }).await?;
        }
        Change::Replace { offset, new, count, revision } => {
            let (offset, ticks, expected_tick_count) = (offset as u64, prices(new), count as u64);
            client
                .replace_ticks(pb::ReplaceTicksRequest { name, offset, ticks, expected_tick_count, revision })
                .await?;
        }
        Change::Amend { offset, new, revision } => {
            let request = pb::AmendTicksRequest { name, offset: offset as u64, ticks: prices(new), revision };
            client.amend_ticks(request).await?;
        }
        Change::Trim { before } => {
            let before = Some(pb::trim_series_request::Before::BeforeIndex(before as u64));
            client.trim_series(pb::TrimSeriesRequest { name, before }).await?;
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
    for round in 0..kills {
        let clients = Vec::from_iter(replicas.iter().map(Server::series));
        for left in (0..random.usize(1..24)).rev() {
            let (change, at) = (model.draw(&mut random), random.usize(..replicas.len()));
            if !matches!(change, Change::Append { .. }) {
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
            let client = random.choice(&replicas).unwrap().series();
            // A correction that was stored but not acknowledged is `ABORTED` when it is sent again.
            if call.await.unwrap().is_err()
                && let Err(status) = send(client.clone(), change.clone()).await
            {
                assert!(
                    status.code() == Code::Aborted && matches!(change, Change::Replace { .. } | Change::Amend { .. }),
                    "{status}"
                );
            }
            model.check(client).await;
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
