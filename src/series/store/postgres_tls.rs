//! A `postgres://` URL, with libpq's meanings for `sslmode` and `sslrootcert`, which the driver lacks.

use std::{fmt, str::FromStr, sync::Arc, time::Duration};

use tokio_postgres::config::Host;
use tokio_rustls::rustls::{
    self, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a database may be silent at the level of TCP before its connection is given up.
const DEAD_PEER_TIMEOUT: Duration = Duration::from_secs(20);

/// A database and how to reach it.
#[derive(Clone)]
pub struct Target {
    pub(super) config: tokio_postgres::Config,
    pub(super) tls: ClientConfig,
}

impl FromStr for Target {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut verify, mut root_file, mut kept) = (false, None, Vec::new());
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("sslrootcert", path)) => {
                    (verify, root_file) = (true, Some(path).filter(|&path| path != "system"))
                }
                Some(("sslmode", "verify-ca" | "verify-full")) => verify = true,
                _ => kept.push(parameter),
            }
        }
        if verify {
            kept.push("sslmode=require");
        }
        let mut config: tokio_postgres::Config = format!("{address}?{}", kept.join("&"))
            .parse()
            .map_err(|_| "the PostgreSQL URL is not valid; percent-encode its password, and check its parameters")?;
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let connect_timeout = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        config
            .connect_timeout(connect_timeout)
            .tcp_user_timeout(DEAD_PEER_TIMEOUT)
            .keepalives_idle(DEAD_PEER_TIMEOUT / 2);
        let provider = crate::crypto::provider();
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?;
        let builder = match verify {
            true => builder.with_root_certificates(roots(root_file)?),
            false => {
                let verifier = EncryptOnly(provider.signature_verification_algorithms);
                builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier))
            }
        };
        Ok(Self { config, tls: builder.with_no_client_auth() })
    }
}

fn roots(file: Option<&str>) -> Result<RootCertStore, String> {
    let certificates = match file {
        Some(path) => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|error| format!("cannot read sslrootcert {path}: {error}"))?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        Err("no certificate to verify PostgreSQL with; set sslrootcert to a PEM file".into())
    } else {
        Ok(roots)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name,
            _ => "",
        };
        write!(f, "postgres://{host}/{}", self.config.get_dbname().unwrap_or_default())
    }
}

/// `prefer` and `require` encrypt without asking who the server is, as they do in libpq.
#[derive(Debug)]
struct EncryptOnly(WebPkiSupportedAlgorithms);

type Checked<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for EncryptOnly {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Checked<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls12_signature(message, certificate, signed, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls13_signature(message, certificate, signed, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
