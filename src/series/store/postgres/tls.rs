//! libpq's meanings for `sslmode`, `sslrootcert`, `sslcert` and `sslkey`, which the driver lacks.

use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use tokio_postgres::config::SslMode;
use tokio_rustls::rustls::{
    self, CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
    sign::{CertifiedKey, SingleCertAndKey},
};
use x509_cert::{
    der::{Decode, Encode},
    spki::SubjectPublicKeyInfoOwned,
};

use super::postgres_settings::Settings;
use crate::crypto::{certificates, private_key, provider};

/// Takes the four settings out of `settings`.
pub fn configure(settings: &mut Settings) -> anyhow::Result<(SslMode, ClientConfig)> {
    let [mode, root, certificate, key] =
        ["sslmode", "sslrootcert", "sslcert", "sslkey"].map(|name| settings.remove(name));
    let mode = mode.as_deref().unwrap_or(if root.is_some() { "verify-full" } else { "prefer" });
    let (encryption, verifies) = match mode {
        "disable" => (SslMode::Disable, false),
        "prefer" => (SslMode::Prefer, root.is_some()),
        "require" => (SslMode::Require, root.is_some()),
        "verify-ca" | "verify-full" => (SslMode::Require, true),
        _ => bail!("sslmode has a value that is not supported; use disable, prefer, require, verify-ca or verify-full"),
    };
    let (provider, root_file) = (provider(), root.filter(|path| path != "system"));
    let verifier = Verifier {
        roots: verifies.then(|| roots(root_file.as_deref())).transpose()?,
        // Anyone can get some certificate from a public authority, so those prove nothing without the name.
        checks_name: mode == "verify-full" || root_file.is_none(),
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match (certificate, key) {
        (None, None) => builder.with_no_client_auth(),
        (Some(certificate), Some(key)) => {
            let chain = certificates(certificate.as_ref()).context("sslcert")?;
            let key = provider.key_provider.load_private_key(private_key(key.as_ref()).context("sslkey")?)?;
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(CertifiedKey::new(chain, key))))
        }
        _ => bail!("sslcert and sslkey go together; set both"),
    };
    // `sslnegotiation=direct` needs this.
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok((encryption, config))
}

fn roots(file: Option<&str>) -> anyhow::Result<RootCertStore> {
    let certificates = match file {
        Some(path) => certificates(path.as_ref()).context("sslrootcert")?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    ensure!(!roots.is_empty(), "no certificate to verify PostgreSQL with; set sslrootcert to a PEM file");
    Ok(roots)
}

#[derive(Debug)]
struct Verifier {
    /// `None` encrypts without asking who the server is.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Checked<T> = Result<T, rustls::Error>;

/// rustls reads only version 3 certificates, and PostgreSQL's own manual makes version 1.
fn public_key(certificate: &CertificateDer<'_>) -> Checked<SubjectPublicKeyInfoOwned> {
    let parsed = x509_cert::Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?;
    Ok(parsed.tbs_certificate.subject_public_key_info)
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Checked<ServerCertVerified> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&certificate, roots, intermediates, now, self.algorithms.all)?;
            if self.checks_name {
                verify_server_name(&certificate, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        let key = public_key(certificate)?.subject_public_key;
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let mut algorithms = schemes.flat_map(|(_, algorithms)| *algorithms);
        match algorithms
            .any(|algorithm| algorithm.verify_signature(key.raw_bytes(), message, signed.signature()).is_ok())
        {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        let key = public_key(certificate)?.to_der().map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
