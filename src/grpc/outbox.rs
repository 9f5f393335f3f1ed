//! Answers on their way to a client that may read slowly, or never.

use std::{collections::VecDeque, time::Duration};

use tokio::{
    sync::mpsc::{self, error::TrySendError},
    task::yield_now,
    time::timeout,
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};

use super::wire::pb;
use crate::{
    engine::{Outcome, Trades},
    model::{Decimal, Summary},
    resources::Lease,
};

/// Trades or frontier entries in one response: few enough to make without holding up other calls.
const PIECE_ITEMS: usize = 256;
/// Responses queued for the transport.
const QUEUED_RESPONSES: usize = 8;
/// Past this many unsent trades (16 MiB), the call waits for its reader.
const BACKLOG_TRADES: usize = 1 << 18;
/// What a trade takes as a message.
const QUEUED_TRADE_BYTES: usize = 256;
/// A call that has ended may wait for its reader indefinitely only if it holds less than this.
const SMALL_REMAINDER_BYTES: usize = 1 << 20;
/// A full queue that does not move within this time means a slow reader, whose answers are folded.
const FOLD_AFTER: Duration = Duration::from_millis(10);

pub type Responses<R> = ReceiverStream<Result<R, Status>>;

/// Runs `work` in a task of its own, so that it goes on reading while the transport is not taking
/// responses. The task is dropped as soon as the client has gone.
pub fn respond<R: Send + 'static, F>(work: impl FnOnce(mpsc::Sender<Result<R, Status>>) -> F) -> Responses<R>
where
    F: Future<Output = ()> + Send + 'static,
{
    let (sender, receiver) = mpsc::channel(QUEUED_RESPONSES);
    let work = work(sender.clone());
    tokio::spawn(async move {
        tokio::select! {
            biased;
            () = work => {}
            () = sender.closed() => {}
        }
    });
    ReceiverStream::new(receiver)
}

/// Runs `closing` while throwing input away: a client that is blocked in sending would never read the error.
pub async fn discarding<T>(mut input: Streaming<T>, closing: impl Future<Output = ()>) {
    let discard = async {
        while let Ok(Some(_)) = input.message().await {}
        drop(input);
        std::future::pending().await
    };
    tokio::select! {
        biased;
        () = closing => {}
        () = discard => {}
    }
}

/// The latest totals, with every trade that is still to be sent.
pub struct Outbox<R> {
    sender: mpsc::Sender<Result<R, Status>>,
    /// Makes a response from a solution and `done`.
    wrap: fn(pb::Solution, bool) -> R,
    unsent: Option<(Summary, Trades)>,
    /// `Some` once the input has ended.
    frontier: Option<VecDeque<Decimal>>,
    /// The most that the queue has been able to hold. What it holds now cannot be seen from here.
    queue_bytes: usize,
    lease: Lease,
    stall_timeout: Duration,
}

impl<R> Outbox<R> {
    pub fn new(
        sender: mpsc::Sender<Result<R, Status>>,
        wrap: fn(pb::Solution, bool) -> R,
        lease: Lease,
        stall_timeout: Duration,
    ) -> Self {
        Self { sender, wrap, unsent: None, frontier: None, queue_bytes: 0, lease, stall_timeout }
    }

    pub fn is_empty(&self) -> bool {
        self.unsent.is_none()
    }

    /// Sends an answer if the reader keeps up, and otherwise folds it into the next.
    pub async fn post(&mut self, summary: Summary, trades: Trades) -> Result<(), Status> {
        let behind = !self.is_empty();
        self.fold(summary, trades)?;
        while !self.is_empty() {
            match self.sender.clone().try_reserve_owned() {
                Ok(slot) => drop(slot.send(Ok(self.next_piece()))),
                Err(TrySendError::Full(_)) if !behind && timeout(FOLD_AFTER, self.send_piece()).await.is_ok() => {}
                Err(_) => break,
            }
            if !self.is_empty() {
                yield_now().await;
            }
        }
        Ok(())
    }

    /// Waits until the backlog is small again, and fails if the reader takes nothing for too long.
    pub async fn wait_for_reader(&mut self) -> Result<(), Status> {
        while self.backlog() > BACKLOG_TRADES {
            if timeout(self.stall_timeout, self.send_piece()).await.is_err() {
                return Err(self.give_up());
            }
        }
        Ok(())
    }

    /// For a caller that must not wait: fails once the backlog is half as large again as it may be.
    pub fn check_backlog(&mut self) -> Result<(), Status> {
        if self.backlog() > BACKLOG_TRADES + BACKLOG_TRADES / 2 { Err(self.give_up()) } else { Ok(()) }
    }

    /// Sends one response as soon as there is room. Dropping the future loses nothing.
    pub async fn send_piece(&mut self) {
        if self.backlog() > PIECE_ITEMS {
            yield_now().await;
        }
        match self.sender.clone().reserve_owned().await {
            Ok(slot) => drop(slot.send(Ok(self.next_piece()))),
            Err(_) => self.unsent = None,
        }
    }

    /// Sends what is left, then the outcome's last piece with `done`, or the error.
    pub async fn close(mut self, ending: Result<(Outcome, Lease), Status>) {
        let mut ending = ending.and_then(|(outcome, lease)| {
            drop(lease);
            self.frontier = Some(outcome.frontier.into());
            self.fold(outcome.summary, outcome.trades).inspect_err(|_| self.unsent = None)
        });
        while !self.is_empty() {
            if self.lease.bytes() < SMALL_REMAINDER_BYTES {
                self.send_piece().await;
            } else if timeout(self.stall_timeout, self.send_piece()).await.is_err() {
                ending = ending.and(Err(self.give_up()));
            }
        }
        self.frontier = None;
        let _ = self.lease.resize(self.queue_bytes.min(self.lease.bytes()));
        if let Err(status) = ending {
            let _ = self.sender.send(Err(status)).await;
        }
        // The queue stays charged until the transport has emptied it.
        let _ = self.sender.reserve_many(QUEUED_RESPONSES).await;
    }

    fn fold(&mut self, summary: Summary, mut trades: Trades) -> Result<(), Status> {
        if let Some((_, mut earlier)) = self.unsent.take() {
            earlier.append(trades);
            trades = earlier;
        }
        let bytes = trades.bytes() + self.frontier.as_ref().map_or(0, |frontier| frontier.len() * size_of::<Decimal>());
        self.queue_bytes =
            self.queue_bytes.max(trades.len().min(PIECE_ITEMS) * QUEUED_TRADE_BYTES * (QUEUED_RESPONSES + 2));
        self.unsent = Some((summary, trades));
        Ok(self.lease.resize(bytes + self.queue_bytes)?)
    }

    fn backlog(&self) -> usize {
        self.unsent.as_ref().map_or(0, |(_, trades)| trades.len())
    }

    fn give_up(&mut self) -> Status {
        self.unsent = None;
        Status::resource_exhausted("too many trades have waited too long to be read; read responses while you send")
    }

    fn next_piece(&mut self) -> R {
        let (summary, trades) = self.unsent.as_mut().expect("callers check that there is something to send");
        let mut solution =
            pb::Solution { trades: trades.take(PIECE_ITEMS).map(Into::into).collect(), ..(*summary).into() };
        let mut more = trades.len() > 0;
        if let Some(frontier) = self.frontier.as_mut().filter(|_| !more) {
            solution.frontier = frontier.drain(..frontier.len().min(PIECE_ITEMS)).map(String::from).collect();
            more = !frontier.is_empty();
        }
        if !more {
            self.unsent = None;
            let _ = self.lease.resize(self.queue_bytes);
        }
        (self.wrap)(solution, !more && self.frontier.is_some())
    }
}
