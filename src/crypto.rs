//! The one choice of cryptography for every TLS connection, made or accepted.

use std::sync::Arc;

use tokio_rustls::rustls::crypto::{self, CryptoProvider};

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
