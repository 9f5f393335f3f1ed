//! The server's side of TLS and mutual TLS.

use std::{path::Path, sync::Arc};

use anyhow::{Context, ensure};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        RootCertStore, ServerConfig,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
        server::WebPkiClientVerifier,
    },
};

use super::settings::Settings;

/// `None` serves plain text.
pub fn acceptor(settings: &Settings) -> anyhow::Result<Option<TlsAcceptor>> {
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
    let chain = certificates(chain_file)?;
    let key = std::fs::read(key_file).with_context(|| format!("cannot read {}", key_file.display()))?;
    // The parser's own error may quote the key.
    let key = PrivateKeyDer::from_pem_slice(&key)
        .ok()
        .with_context(|| format!("no PEM private key in {}", key_file.display()))?;
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(verifier)
        .with_single_cert(chain, key)
        .with_context(|| {
            format!("cannot use the certificate {} with the key {}", chain_file.display(), key_file.display())
        })?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    config.alpn_protocols.extend((!settings.grpc_web_origins.is_empty()).then(|| b"http/1.1".to_vec()));
    Ok(Some(Arc::new(config).into()))
}

fn certificates(file: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read the certificate {}", file.display()))?;
    ensure!(!found.is_empty(), "no PEM certificate in {}", file.display());
    Ok(found)
}
