//! The server's side of TLS and mutual TLS.

use std::sync::Arc;

use anyhow::Context;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        RootCertStore, ServerConfig,
        server::{WebPkiClientVerifier, danger::ClientCertVerifier},
    },
};
use x509_cert::der::Decode;

use super::settings::Settings;
use crate::crypto::{certificates, private_key};

pub struct Tls {
    pub acceptor: TlsAcceptor,
    /// Set where client certificates are required.
    pub client_authorities: Option<Arc<dyn ClientCertVerifier>>,
    /// Of the server's own certificate, in Unix seconds.
    pub expiry: Option<i64>,
}

impl Tls {
    /// `None` serves plain text.
    pub fn load(settings: &Settings) -> anyhow::Result<Option<Self>> {
        let (Some(chain_file), Some(key_file)) = (&settings.tls_cert, &settings.tls_key) else { return Ok(None) };
        let provider = crate::crypto::provider();
        let verifier = match &settings.tls_client_ca {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(file) => {
                let mut roots = RootCertStore::empty();
                for certificate in certificates(file)? {
                    roots.add(certificate).with_context(|| format!("bad certificate in {}", file.display()))?;
                }
                // A probe has no certificate. The gate lets such a peer ask for health and nothing else.
                WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider.clone())
                    .allow_unauthenticated()
                    .build()?
            }
        };
        let client_authorities = settings.tls_client_ca.as_ref().map(|_| verifier.clone());
        let (chain, key) = (certificates(chain_file)?, private_key(key_file)?);
        let validity = x509_cert::Certificate::from_der(&chain[0]).ok().map(|parsed| parsed.tbs_certificate.validity);
        let expiry = validity.map(|validity| validity.not_after.to_unix_duration().as_secs().cast_signed());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)
            .with_context(|| {
                format!("cannot use the certificate {} with the key {}", chain_file.display(), key_file.display())
            })?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        config.alpn_protocols.extend((!settings.grpc_web_origins.is_empty()).then(|| b"http/1.1".to_vec()));
        if expiry.is_some_and(|expiry| expiry < jiff::Timestamp::now().as_second()) {
            tracing::warn!(file = %chain_file.display(), "the certificate has expired, so clients will refuse it");
        }
        Ok(Some(Self { acceptor: Arc::new(config).into(), client_authorities, expiry }))
    }
}
