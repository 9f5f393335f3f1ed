//! The tokens and certificates in force, which can be replaced while the server runs.

use std::sync::{Arc, RwLock, RwLockReadGuard};

use http::HeaderMap;
use tokio_rustls::TlsAcceptor;
use tonic::Status;

use super::{access::Access, methods::Needs, settings::Settings, tls::Tls};

pub struct Credentials(RwLock<(Access, Option<Tls>)>);

impl Credentials {
    pub fn load(settings: &Settings) -> anyhow::Result<Self> {
        Ok(Self(RwLock::new((Access::load(settings)?, Tls::load(settings)?))))
    }

    /// Changes nothing unless every file is good. Calls that are already open go on.
    pub fn reload(&self, settings: &Settings) -> anyhow::Result<()> {
        let loaded = (Access::load(settings)?, Tls::load(settings)?);
        *self.0.write().expect("nothing panics under this lock") = loaded;
        Ok(())
    }

    fn current(&self) -> RwLockReadGuard<'_, (Access, Option<Tls>)> {
        self.0.read().expect("nothing panics under this lock")
    }

    /// `None` serves plain text.
    pub fn acceptor(&self) -> Option<TlsAcceptor> {
        self.current().1.as_ref().map(|tls| tls.acceptor.clone())
    }

    /// When the server's certificate expires, in Unix seconds.
    pub fn expiry(&self) -> Option<i64> {
        self.current().1.as_ref()?.expiry
    }

    /// See [`Access::check`].
    pub fn check(
        &self,
        needs: Needs,
        headers: &HeaderMap,
        has_certificate: bool,
        token_name: &mut Option<Arc<str>>,
    ) -> Result<(), Status> {
        self.current().0.check(needs, headers, has_certificate, token_name)
    }
}
