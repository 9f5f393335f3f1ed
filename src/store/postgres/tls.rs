//! libpq's meanings for `sslmode`, `sslrootcert`, `sslcert` and `sslkey`, which the driver lacks.

use std::sync::Arc;

use anyhow::{Context, bail};
use tokio_postgres::config::SslMode;
use tokio_rustls::rustls::{
    ClientConfig,
    sign::{CertifiedKey, SingleCertAndKey},
};

use super::settings::Settings;
use crate::crypto::{Verifier, certificates, private_key, provider};

pub struct TlsSettings {
    mode: Option<String>,
    root: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
}

impl TlsSettings {
    pub fn take_from(settings: &mut Settings) -> Self {
        let [mode, root, certificate, key] =
            ["sslmode", "sslrootcert", "sslcert", "sslkey"].map(|name| settings.remove(name));
        Self { mode, root, certificate, key }
    }

    /// libpq's default is `prefer` everywhere, under which anyone on the way can take the password and the ticks.
    pub fn for_host(&self, is_loopback: bool) -> anyhow::Result<(SslMode, ClientConfig)> {
        let default = if is_loopback && self.root.is_none() { "prefer" } else { "verify-full" };
        let mode = self.mode.as_deref().unwrap_or(default);
        let (encryption, verifies) = match mode {
            "disable" => (SslMode::Disable, false),
            "prefer" => (SslMode::Prefer, self.root.is_some()),
            "require" => (SslMode::Require, self.root.is_some()),
            "verify-ca" | "verify-full" => (SslMode::Require, true),
            _ => bail!(
                "sslmode has a value that is not supported; use disable, prefer, require, verify-ca or verify-full"
            ),
        };
        let verifier = match self.root.as_deref().filter(|&path| path != "system") {
            _ if !verifies => Verifier::trusting_anyone(),
            Some(path) => certificates(path.as_ref())
                .and_then(|trusted| Verifier::trusting(trusted, mode == "verify-full"))
                .context("sslrootcert")?,
            // Anyone can get some certificate from a public authority, so those prove nothing without the name.
            None => Verifier::trusting(rustls_native_certs::load_native_certs().certs, true)
                .context("this system has no authorities to verify PostgreSQL with; set sslrootcert or sslmode")?,
        };
        Ok((encryption, self.client_config(verifier)?))
    }

    /// PostgreSQL has no TLS on a socket, and libpq asks for none there whatever `sslmode` says.
    #[cfg(unix)]
    pub fn for_socket(&self) -> anyhow::Result<(SslMode, ClientConfig)> {
        Ok((SslMode::Disable, self.client_config(Verifier::trusting_anyone())?))
    }

    fn client_config(&self, verifier: Verifier) -> anyhow::Result<ClientConfig> {
        let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (&self.certificate, &self.key) {
            (None, None) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let chain = certificates(certificate.as_ref()).context("sslcert")?;
                let key = provider().key_provider.load_private_key(private_key(key.as_ref()).context("sslkey")?)?;
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(CertifiedKey::new(chain, key))))
            }
            _ => bail!("sslcert and sslkey go together; set both"),
        };
        // `sslnegotiation=direct` needs this.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(config)
    }
}
