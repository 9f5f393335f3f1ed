//! Ends a call that is being answered: at its deadline, when its credentials are revoked, or when nobody reads it.

use std::{
    future::{pending, poll_fn},
    pin::Pin,
    sync::Arc,
    time::Duration,
};

use http_body::Body as _;
use tokio::{
    sync::oneshot,
    time::{Instant, sleep, sleep_until},
};
use tonic::{Status, body::Body};

use super::{
    credentials::Claim,
    flow::Flow,
    handlers::{Backlog, Level},
};
use crate::{resources::Budget, wire::status::passing};

const LONGEST_LOOK_INTERVAL: Duration = Duration::from_secs(1);

/// What may cut a call short at any stage. `None` if nothing can.
pub struct Interruption(Option<Pin<Box<dyn Future<Output = Status> + Send>>>);

impl Interruption {
    pub fn new(deadline: Option<Instant>, claim: Option<Claim>) -> Self {
        if deadline.is_none() && claim.is_none() {
            return Self(None);
        }
        let late = async move {
            deadline.map(sleep_until)?.await;
            Some(())
        };
        let revoked = async move { Some(claim?.revoked().await) };
        Self(Some(Box::pin(async {
            tokio::select! {
                Some(()) = late => Status::deadline_exceeded("the call's deadline has passed"),
                Some(status) = revoked => status,
            }
        })))
    }

    /// Dropping the future loses nothing.
    pub async fn wait(&mut self) -> Status {
        match &mut self.0 {
            Some(interruption) => interruption.await,
            None => pending().await,
        }
    }
}

pub struct Watchdog {
    pub interruption: Interruption,
    /// Gives what is left of the request stream, once the handler has stopped reading it.
    pub unread_input: Option<oneshot::Receiver<Body>>,
    pub stall_timeout: Duration,
    pub budget: Arc<Budget>,
}

impl Watchdog {
    pub async fn run(self, flow: Flow, backlog: Backlog) {
        let Self { mut interruption, unread_input, stall_timeout, budget } = self;
        let stalled = async {
            // A client may send everything before it reads. So the time counts only from when its backlog is full.
            let mut not_full_at = Instant::now();
            loop {
                if backlog.level() == Level::Small {
                    backlog.wait_until_large().await;
                    not_full_at = Instant::now();
                }
                sleep(LONGEST_LOOK_INTERVAL.min(stall_timeout / 4)).await;
                if backlog.level() != Level::Full {
                    not_full_at = Instant::now();
                }
                let must_go =
                    not_full_at.elapsed() >= stall_timeout || (backlog.level() >= Level::Large && budget.is_short());
                if must_go && flow.held_up_for() >= stall_timeout {
                    return;
                }
            }
        };
        let end = async {
            flow.end(tokio::select! {
                status = interruption.wait() => status,
                () = stalled => passing(format!(
                    "the answers went unread for {stall_timeout:?}; read responses as they come, or raise --stall-timeout"
                )),
            });
        };
        tokio::join!(end, discard(unread_input));
    }
}

/// A client that is blocked in sending would never get to read why its call ended.
async fn discard(input: Option<oneshot::Receiver<Body>>) -> Option<()> {
    let mut input = input?.await.ok()?;
    loop {
        poll_fn(|context| Pin::new(&mut input).poll_frame(context)).await?.ok()?;
    }
}
