//! The one choice of cryptography for every TLS connection, made or accepted, and its files.

mod verifier;

use std::{net::IpAddr, path::Path, sync::Arc};

use anyhow::{Context, ensure};
use tokio_rustls::rustls::{
    crypto::{self, CryptoProvider},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

pub use verifier::Verifier;

/// It is also made the process's default, which is the only way to tell tonic's client of it.
pub fn provider() -> Arc<CryptoProvider> {
    #[cfg(feature = "aws-lc")]
    let chosen = crypto::aws_lc_rs::default_provider();
    #[cfg(not(feature = "aws-lc"))]
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, but compiles in a fraction of the time")]
    let chosen = crypto::ring::default_provider();
    let _ = chosen.install_default();
    CryptoProvider::get_default().expect("one was just installed").clone()
}

/// The certificates in a PEM file. A file with none is an error.
pub fn certificates(file: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read the certificate {}", file.display()))?;
    ensure!(!found.is_empty(), "no PEM certificate in {}", file.display());
    Ok(found)
}

pub fn private_key(file: &Path) -> anyhow::Result<PrivateKeyDer<'static>> {
    let key = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    // The parser's own error may quote the key.
    PrivateKeyDer::from_pem_slice(&key).ok().with_context(|| format!("no PEM private key in {}", file.display()))
}

/// Whether what is sent to `host` stays on this machine, and so needs no encryption. Any name but `localhost` could be
/// made to stand for another address, so none is looked up.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    address.map_or(host.eq_ignore_ascii_case("localhost"), |address| address.to_canonical().is_loopback())
}
