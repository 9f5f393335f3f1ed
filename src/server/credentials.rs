//! The tokens and certificates in force. When they are replaced, the calls that are open are checked again.

use std::{future::pending, sync::Arc};

use http::HeaderMap;
use ring::digest::Digest;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tonic::Status;

use super::{
    access::{Tokens, sent_token},
    handlers::Caller,
    methods::Needs,
    peer::Peer,
    settings::Settings,
    tls::Tls,
};

struct InForce {
    /// `None` when no token is required.
    tokens: Option<Tokens>,
    /// `None` serves plain text.
    tls: Option<Tls>,
}

pub struct Credentials(watch::Sender<InForce>);

impl Credentials {
    pub fn load(settings: &Settings) -> anyhow::Result<Self> {
        let tokens = settings.token_file.as_deref().map(Tokens::load).transpose()?;
        Ok(Self(watch::Sender::new(InForce { tokens, tls: Tls::load(settings)? })))
    }

    /// Tokens and certificates are read apart, so that a bad certificate cannot keep a revoked token alive.
    pub fn reload(&self, settings: &Settings) -> anyhow::Result<()> {
        let mut tokens = self.0.borrow().tokens.clone();
        let token_result = tokens.as_mut().zip(settings.token_file.as_ref()).map(|(tokens, file)| tokens.reload(file));
        let mut tls = Tls::load(settings);
        self.0.send_modify(|in_force| {
            in_force.tokens = tokens;
            if let Ok(tls) = &mut tls {
                in_force.tls = tls.take();
            }
        });
        token_result.transpose().and(tls).map(drop)
    }

    /// `None` serves plain text.
    pub fn acceptor(&self) -> Option<TlsAcceptor> {
        self.0.borrow().tls.as_ref().map(|tls| tls.acceptor.clone())
    }

    /// When the server's certificate expires, in Unix seconds.
    pub fn expiry(&self) -> Option<i64> {
        self.0.borrow().tls.as_ref()?.expiry
    }

    /// `None` for a call that needs no credentials.
    pub fn claim(&self, needs: Needs, headers: &HeaderMap, peer: &Arc<Peer>, caller: &Option<Caller>) -> Option<Claim> {
        let is_guarded = {
            let InForce { tokens, tls } = &*self.0.borrow();
            tokens.is_some() || tls.as_ref().is_some_and(|tls| tls.client_authorities.is_some())
        };
        (is_guarded && needs != Needs::Nothing).then(|| Claim {
            needs,
            token: sent_token(headers),
            peer: peer.clone(),
            caller: caller.clone(),
            in_force: self.0.subscribe(),
        })
    }
}

/// What one call needs, and the credentials that it came with.
pub struct Claim {
    needs: Needs,
    token: Option<Digest>,
    peer: Arc<Peer>,
    caller: Option<Caller>,
    in_force: watch::Receiver<InForce>,
}

impl Claim {
    /// Sets `token_name` if a known token was sent, whether or not that allows the call.
    pub fn check(&mut self, token_name: &mut Option<Arc<str>>) -> Result<(), Status> {
        let InForce { tokens, tls } = &*self.in_force.borrow_and_update();
        let authorities = tls.as_ref().and_then(|tls| tls.client_authorities.as_ref());
        if authorities.is_some_and(|authorities| !self.peer.is_certified_by(authorities)) {
            return Err(Status::unauthenticated("this server requires a client certificate that it trusts"));
        }
        let Some(tokens) = tokens else { return Ok(()) };
        let token = tokens.find(self.token.as_ref())?;
        *token_name = Some(token.name.clone());
        token.allow(self.needs)?;
        self.caller.as_ref().map_or(Ok(()), |caller| caller.limit_to(token.scope.clone()))
    }

    /// Completes when a reload has taken the call's right away.
    pub async fn revoked(mut self) -> Status {
        while self.in_force.changed().await.is_ok() {
            if let Err(status) = self.check(&mut None) {
                return status;
            }
        }
        pending().await
    }
}
