//! The sink for a stream of responses, on their way to a client that may read slowly, or never.

use std::time::Duration;

use tokio::{
    sync::mpsc::{self, error::TrySendError},
    task::yield_now,
    time::timeout,
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};

use super::context::Context;
use crate::{
    driver::{Events, Sink},
    model::Ticks,
    resources::Lease,
    wire::{
        events::{PIECE_EVENTS, encode_piece},
        pb,
    },
};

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
/// h2 ends a connection that holds too many unread frames below this size, so a call that is being sent such messages
/// never stops reading.
pub const SMALL_MESSAGE_BYTES: usize = 256;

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

/// Who sends the batches, which decides how they are answered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Batches {
    /// Each is answered.
    FromClient,
    /// Until the totals cover this many ticks, only those that settle something are answered.
    FromStore { quiet_ticks: u64 },
}

pub struct Outbox<R> {
    sender: mpsc::Sender<Result<R, Status>>,
    /// Makes a response from a solution and `done`.
    wrap: Box<dyn Fn(pb::Solution, bool) -> R + Send + Sync>,
    pub batches: Batches,
    /// Whether the source can be left unread while the client catches up.
    may_pause: bool,
    /// Every trade that is still to be sent, and the latest totals.
    unsent: Option<Events>,
    /// The most that the queue has been able to hold. What it holds now cannot be seen from here.
    queue_bytes: usize,
    lease: Lease,
    stall_timeout: Duration,
}

impl<R> Sink<Status> for Outbox<R> {
    fn note_batch(&mut self, ticks: &Ticks<'_>) {
        self.may_pause = self.batches != Batches::FromClient || ticks.bytes() >= SMALL_MESSAGE_BYTES;
    }

    async fn take(&mut self, events: Events) -> Result<(), Status> {
        if events.are_last() {
            // `close` sends them. If they do not fit the budget, none is sent, so that no response says `done`.
            return self.fold(events).inspect_err(|_| self.unsent = None);
        }
        if let Batches::FromStore { quiet_ticks } = self.batches
            && events.are_only_totals()
            && events.totals().tick_count < quiet_ticks
        {
            return Ok(());
        }
        self.post(events).await?;
        self.bound_backlog().await
    }

    async fn while_waiting(&mut self) {
        while self.unsent.is_some() {
            self.send_piece().await;
        }
    }
}

impl<R> Outbox<R> {
    pub fn new(
        sender: mpsc::Sender<Result<R, Status>>,
        wrap: impl Fn(pb::Solution, bool) -> R + Send + Sync + 'static,
        batches: Batches,
        context: &Context,
    ) -> Self {
        let (lease, stall_timeout) = (context.resources.budget.lease(), context.stall_timeout);
        Self {
            sender,
            wrap: Box::new(wrap),
            batches,
            may_pause: true,
            unsent: None,
            queue_bytes: 0,
            lease,
            stall_timeout,
        }
    }

    /// Sends what is left, and then the error, if the call ended with one.
    pub async fn close(mut self, mut ending: Result<(), Status>) {
        while self.unsent.is_some() {
            if self.lease.bytes() < SMALL_REMAINDER_BYTES {
                self.send_piece().await;
            } else if timeout(self.stall_timeout, self.send_piece()).await.is_err() {
                ending = ending.and(Err(self.give_up()));
            }
        }
        let _ = self.lease.resize(self.queue_bytes.min(self.lease.bytes()));
        if let Err(status) = ending {
            let _ = self.sender.send(Err(status)).await;
        }
        // The queue stays charged until the transport has emptied it.
        let _ = self.sender.reserve_many(QUEUED_RESPONSES).await;
    }

    /// Sends an answer if the reader keeps up, and otherwise leaves it to be folded into the next.
    async fn post(&mut self, events: Events) -> Result<(), Status> {
        let behind = self.unsent.is_some();
        self.fold(events)?;
        while self.unsent.is_some() {
            match self.sender.clone().try_reserve_owned() {
                Ok(slot) => drop(slot.send(Ok(self.next_piece()))),
                Err(TrySendError::Full(_)) if !behind && timeout(FOLD_AFTER, self.send_piece()).await.is_ok() => {}
                Err(_) => break,
            }
            if self.unsent.is_some() {
                yield_now().await;
            }
        }
        Ok(())
    }

    /// Waits until the backlog is small again, and fails if the reader takes nothing for too long. A call that cannot
    /// wait is allowed half as much again, and then fails at once.
    async fn bound_backlog(&mut self) -> Result<(), Status> {
        while self.backlog() > BACKLOG_TRADES + if self.may_pause { 0 } else { BACKLOG_TRADES / 2 } {
            if !self.may_pause || timeout(self.stall_timeout, self.send_piece()).await.is_err() {
                return Err(self.give_up());
            }
        }
        Ok(())
    }

    /// Sends one response as soon as there is room. Dropping the future loses nothing.
    async fn send_piece(&mut self) {
        if self.backlog() > PIECE_EVENTS {
            yield_now().await;
        }
        match self.sender.clone().reserve_owned().await {
            Ok(slot) => drop(slot.send(Ok(self.next_piece()))),
            Err(_) => self.unsent = None,
        }
    }

    fn fold(&mut self, events: Events) -> Result<(), Status> {
        let events = match self.unsent.take() {
            Some(earlier) => earlier.followed_by(events),
            None => events,
        };
        let bytes = self.unsent.insert(events).bytes();
        let piece_bytes = self.backlog().min(PIECE_EVENTS) * QUEUED_TRADE_BYTES;
        self.queue_bytes = self.queue_bytes.max(piece_bytes * (QUEUED_RESPONSES + 2));
        Ok(self.lease.resize(bytes + self.queue_bytes)?)
    }

    /// The unsent events, not counting the totals.
    fn backlog(&self) -> usize {
        self.unsent.as_ref().map_or(0, |events| events.len() - 1)
    }

    fn give_up(&mut self) -> Status {
        self.unsent = None;
        Status::resource_exhausted("too many trades have waited too long to be read; read responses while you send")
    }

    fn next_piece(&mut self) -> R {
        let events = self.unsent.as_mut().expect("callers check that there is something to send");
        let (solution, done) = encode_piece(events);
        if events.len() == 0 {
            self.unsent = None;
            let _ = self.lease.resize(self.queue_bytes);
        }
        (self.wrap)(solution, done)
    }
}
