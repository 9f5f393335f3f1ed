//! The other end of one connection.

use std::{
    net::SocketAddr,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tonic::Status;

pub struct Peer {
    pub address: SocketAddr,
    pub has_certificate: bool,
    /// Why its calls are refused, if there was no room for the connection.
    pub refusal: Option<Status>,
    pub draining: CancellationToken,
    pub calls_started: AtomicU64,
    pub calls_ended: AtomicU64,
}

impl Peer {
    pub fn new(
        address: SocketAddr,
        has_certificate: bool,
        refusal: Option<Status>,
        draining: CancellationToken,
    ) -> Self {
        Self { address, has_certificate, refusal, draining, calls_started: 0.into(), calls_ended: 0.into() }
    }

    /// Completes after a whole `period` in which no call was open.
    pub async fn unused_for(&self, period: Duration) {
        loop {
            let ended = self.calls_ended.load(Relaxed);
            sleep(period).await;
            if self.calls_started.load(Relaxed) == ended {
                return;
            }
        }
    }
}
