//! The other end of one connection.

use std::{
    net::SocketAddr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use tokio::time::sleep;
use tokio_rustls::rustls::{
    pki_types::{CertificateDer, UnixTime},
    server::danger::ClientCertVerifier,
};
use tokio_util::sync::CancellationToken;
use tonic::Status;

pub struct Peer {
    pub address: SocketAddr,
    /// The chain that it presented, if any.
    certificates: Vec<CertificateDer<'static>>,
    /// The authorities that last accepted that chain. A reload brings others, which must check it again.
    certified_by: Mutex<Option<Arc<dyn ClientCertVerifier>>>,
    /// Why its calls are refused, if there was no room for the connection.
    pub refusal: Option<Status>,
    pub draining: CancellationToken,
    pub calls_started: AtomicU64,
    pub calls_ended: AtomicU64,
}

impl Peer {
    pub fn new(
        address: SocketAddr,
        certificates: Vec<CertificateDer<'static>>,
        refusal: Option<Status>,
        draining: CancellationToken,
    ) -> Self {
        Self {
            address,
            certificates,
            certified_by: Mutex::default(),
            refusal,
            draining,
            calls_started: 0.into(),
            calls_ended: 0.into(),
        }
    }

    pub fn is_certified_by(&self, authorities: &Arc<dyn ClientCertVerifier>) -> bool {
        let Some((own, intermediates)) = self.certificates.split_first() else { return false };
        let mut certified_by = self.certified_by.lock().expect("nothing panics under this lock");
        if !certified_by.as_ref().is_some_and(|known| Arc::ptr_eq(known, authorities)) {
            let verdict = authorities.verify_client_cert(own, intermediates, UnixTime::now());
            *certified_by = verdict.ok().map(|_| authorities.clone());
        }
        certified_by.is_some()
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
