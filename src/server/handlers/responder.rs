//! A stream of responses, on their way to a client that may read slowly, or never.

use std::{marker::PhantomData, sync::Arc};

use prost::Message;
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Response, Status};

use super::encoded::{Encoded, PREPAID_RESPONSE_BYTES};
use crate::resources::{Budget, Lease, tasks};

/// Responses queued for the transport.
const QUEUED_RESPONSES: usize = 8;

/// How much a call holds for its reader, which decides what becomes of it after `--stall-timeout` without a read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// It is left alone.
    #[default]
    Small,
    /// It is ended if the memory is needed.
    Large,
    /// It is ended.
    Full,
}

/// Carries a call's [`Level`] from its handler to its watchdog.
#[derive(Clone, Default)]
pub struct Backlog(watch::Sender<Level>);

impl Backlog {
    pub fn full() -> Self {
        Self(watch::Sender::new(Level::Full))
    }

    pub fn level(&self) -> Level {
        *self.0.borrow()
    }

    pub fn set(&self, level: Level) {
        if self.level() != level {
            self.0.send_replace(level);
        }
    }

    pub async fn wait_until_large(&self) {
        let _ = self.0.subscribe().wait_for(|&level| level != Level::Small).await;
    }
}

/// Runs `work` in a task of its own, so that it goes on reading while the transport is not taking
/// responses. The task is dropped as soon as the call has ended.
pub fn stream_from<R: Send + 'static, F>(work: impl FnOnce(mpsc::Sender<R>) -> F) -> ReceiverStream<R>
where
    F: Future<Output = ()> + Send + 'static,
{
    let (sender, receiver) = mpsc::channel(QUEUED_RESPONSES);
    let work = work(sender.clone());
    tasks::spawn(async move {
        tokio::select! {
            biased;
            () = work => {}
            () = sender.closed() => {}
        }
    });
    ReceiverStream::new(receiver)
}

pub type Responses = ReceiverStream<Result<Encoded, Status>>;

/// Sends the responses of one call, each of which is an `M`.
pub struct Responder<M> {
    sender: mpsc::Sender<Result<Encoded, Status>>,
    budget: Arc<Budget>,
    pub backlog: Backlog,
    message: PhantomData<fn(M)>,
}

/// A place in the queue, with the memory for a response.
pub struct Slot<'a, M> {
    permit: mpsc::Permit<'a, Result<Encoded, Status>>,
    lease: Lease,
    message: PhantomData<fn(M)>,
}

impl<M: Message> Slot<'_, M> {
    pub fn send(self, message: &M) {
        self.permit.send(Encoded::new(message, self.lease).map_err(Into::into));
    }
}

impl<M: Message + 'static> Responder<M> {
    /// Answers with what `work` sends, and then with its error, if it ends with one.
    pub fn start<F>(budget: &Arc<Budget>, work: impl FnOnce(Self) -> F) -> Response<Responses>
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        let backlog = Backlog::default();
        let mut response = Response::new(stream_from(|sender| {
            let responder =
                Self { sender: sender.clone(), budget: budget.clone(), backlog: backlog.clone(), message: PhantomData };
            // Each future around it would have room for two copies, and an idle stream would pay for them all.
            let work = Box::pin(work(responder));
            async move {
                if let Err(status) = work.await {
                    let _ = sender.send(Err(status)).await;
                }
            }
        }));
        response.extensions_mut().insert(backlog);
        response
    }

    /// Whether the queue has a free place.
    pub fn has_room(&self) -> bool {
        self.sender.capacity() > 0
    }

    /// Waits until a response of up to `bytes` can be sent. Dropping the future loses nothing.
    pub async fn reserve(&self, bytes: usize) -> Result<Slot<'_, M>, Status> {
        let gone = |_| Status::cancelled("the client has gone");
        let permit = self.sender.reserve().await.map_err(gone)?;
        let mut lease = self.budget.lease();
        if bytes > PREPAID_RESPONSE_BYTES && lease.resize(bytes).is_err() {
            // Sending is what frees the events or ticks behind it, so it must never wait for other calls. The lease
            // for those has room for one response at a time.
            self.sender.reserve_many(QUEUED_RESPONSES - 1).await.map(drop).map_err(gone)?;
            lease.record(bytes);
        }
        Ok(Slot { permit, lease, message: PhantomData })
    }

    pub async fn send(&self, message: M) -> Result<(), Status> {
        self.reserve(message.encoded_len()).await?.send(&message);
        Ok(())
    }
}
