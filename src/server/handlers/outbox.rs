//! The sink for a stream of solutions. For a slow reader it folds totals together and keeps every trade.

use std::time::Duration;

use prost::Message;
use tokio::{task::yield_now, time::timeout};
use tonic::Status;

use super::{
    encoded::PREPAID_RESPONSE_BYTES,
    responder::{Level, Responder},
};
use crate::{
    driver::{Events, Sink},
    model::Ticks,
    resources::Lease,
    wire::{
        events::{PIECE_EVENTS, encode_piece},
        pb,
    },
};

/// Past this many unsent trades (18 MiB), the call waits for its reader.
const BACKLOG_TRADES: usize = 1 << 18;
/// The most that a trade, a fill or a period takes on the wire, and the most that the totals do.
const EVENT_WIRE_BYTES: usize = 256;
const TOTALS_WIRE_BYTES: usize = 512;
/// A call that has ended may wait for its reader indefinitely only if it holds less than this.
const SMALL_REMAINDER_BYTES: usize = 1 << 20;
/// A full queue that does not move within this time means a slow reader, whose answers are folded.
const FOLD_AFTER: Duration = Duration::from_millis(10);
/// h2 ends a connection that holds too many unread frames below this size, so a call that is being sent such messages
/// never stops reading.
pub const SMALL_MESSAGE_BYTES: usize = 256;

/// Who sends the batches, which decides how they are answered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Batches {
    /// Each is answered.
    FromClient,
    /// Until the totals cover this many ticks, only those that settle something are answered. The next is not read
    /// until the answers have been, since it is safe where it is.
    FromStore { quiet_ticks: u64 },
}

pub struct Outbox<M> {
    responder: Responder<M>,
    /// Makes a response from a solution and `done`.
    wrap: Box<dyn Fn(pb::Solution, bool) -> M + Send + Sync>,
    pub batches: Batches,
    /// Whether the source can be left unread while the client catches up.
    may_pause: bool,
    /// Every trade that is still to be sent, and the latest totals.
    unsent: Option<Events>,
    lease: Lease,
}

impl<M: Message + 'static> Sink<Status> for Outbox<M> {
    fn note_batch(&mut self, ticks: &Ticks<'_>) {
        self.may_pause = ticks.bytes() >= SMALL_MESSAGE_BYTES;
    }

    async fn take(&mut self, events: Events) -> Result<(), Status> {
        match self.batches {
            // `close` sends these.
            _ if events.are_last() => self.fold(events),
            Batches::FromStore { quiet_ticks } => {
                if !events.are_only_totals() || events.totals().tick_count >= quiet_ticks {
                    self.fold(events)?;
                }
                self.send_all().await;
                Ok(())
            }
            Batches::FromClient => {
                self.post(events).await?;
                self.bound_backlog().await
            }
        }
    }

    async fn while_waiting(&mut self) {
        self.send_all().await;
    }
}

impl<M: Message + 'static> Outbox<M> {
    pub fn new(
        responder: Responder<M>,
        wrap: impl Fn(pb::Solution, bool) -> M + Send + Sync + 'static,
        batches: Batches,
        lease: Lease,
    ) -> Self {
        Self { responder, wrap: Box::new(wrap), batches, may_pause: true, unsent: None, lease }
    }

    /// Sends what is left.
    pub async fn close(mut self) {
        if self.lease.bytes() >= SMALL_REMAINDER_BYTES {
            self.responder.backlog.set(Level::Full);
        }
        self.send_all().await;
    }

    /// Sends an answer if the reader keeps up, and otherwise leaves it to be folded into the next.
    async fn post(&mut self, events: Events) -> Result<(), Status> {
        let is_behind = self.unsent.is_some();
        self.fold(events)?;
        while self.unsent.is_some() {
            if self.responder.has_room() {
                self.send_piece().await;
            } else if is_behind || timeout(FOLD_AFTER, self.send_piece()).await.is_err() {
                break;
            }
        }
        Ok(())
    }

    /// Waits until the backlog is small again. A call that cannot wait is allowed half as much again, and then fails.
    async fn bound_backlog(&mut self) -> Result<(), Status> {
        while self.backlog() > BACKLOG_TRADES + if self.may_pause { 0 } else { BACKLOG_TRADES / 2 } {
            if !self.may_pause {
                self.discard();
                return Err(Status::resource_exhausted("too many trades are waiting; read responses while you send"));
            }
            self.responder.backlog.set(Level::Full);
            self.send_piece().await;
            self.responder.backlog.set(Level::Large);
        }
        Ok(())
    }

    async fn send_all(&mut self) {
        while self.unsent.is_some() {
            self.send_piece().await;
        }
    }

    /// Sends one response as soon as there is room. Dropping the future loses nothing.
    async fn send_piece(&mut self) {
        if self.backlog() > PIECE_EVENTS {
            yield_now().await;
        }
        if self.batches != Batches::FromClient && !self.responder.has_room() {
            // However few the events are, the stored ticks behind them are held too.
            self.responder.backlog.set(self.responder.backlog.level().max(Level::Large));
        }
        let slot = self.responder.reserve(self.piece_bytes()).await;
        let has_more = slot.ok().zip(self.unsent.as_mut()).is_some_and(|(slot, events)| {
            let (solution, done) = encode_piece(events);
            slot.send(&(self.wrap)(solution, done));
            events.len() > 0
        });
        if !has_more {
            self.discard();
        }
    }

    /// After an error `events` are lost, so no response says `done`.
    fn fold(&mut self, events: Events) -> Result<(), Status> {
        let joined_bytes = self.unsent.as_ref().map_or(0, |earlier| earlier.bytes_while_joining(&events));
        self.lease.resize(self.lease.bytes().max(joined_bytes))?;
        let events = match self.unsent.take() {
            Some(earlier) => earlier.followed_by(events),
            None => events,
        };
        let event_bytes = self.unsent.insert(events).bytes();
        if self.piece_bytes() > PREPAID_RESPONSE_BYTES {
            self.lease.record(event_bytes + self.piece_bytes());
        }
        if self.backlog() > PIECE_EVENTS {
            self.responder.backlog.set(Level::Large);
        }
        Ok(())
    }

    fn discard(&mut self) {
        self.unsent = None;
        self.lease.record(0);
        self.responder.backlog.set(Level::Small);
    }

    /// The unsent events, not counting the totals.
    fn backlog(&self) -> usize {
        self.unsent.as_ref().map_or(0, |events| events.len() - 1)
    }

    /// The most that the next response can take. It may have one fill more than a piece.
    fn piece_bytes(&self) -> usize {
        self.backlog().min(PIECE_EVENTS + 1) * EVENT_WIRE_BYTES + TOTALS_WIRE_BYTES
    }
}
