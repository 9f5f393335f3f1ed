//! Checks a server's certificate as far as is asked: not at all, for its authority, or for its name too.

use anyhow::ensure;
use tokio_rustls::rustls::{
    self, CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use x509_cert::{
    TbsCertificate,
    der::{Decode, Encode, asn1::ObjectIdentifier},
};

use super::provider;

const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
const ALTERNATIVE_NAMES: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.29.17");

#[derive(Debug)]
pub struct Verifier {
    /// `None` encrypts without asking who the server is.
    trust: Option<Trust>,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
struct Trust {
    /// A server may also present one of these itself, as one with a self-signed certificate does.
    certificates: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    checks_name: bool,
}

impl Verifier {
    pub fn trusting_anyone() -> Self {
        Self { trust: None, algorithms: provider().signature_verification_algorithms }
    }

    pub fn trusting(certificates: Vec<CertificateDer<'static>>, checks_name: bool) -> anyhow::Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        ensure!(!roots.is_empty(), "there is no certificate to trust");
        Ok(Self { trust: Some(Trust { certificates, roots, checks_name }), ..Self::trusting_anyone() })
    }
}

type Checked<T> = Result<T, rustls::Error>;

/// rustls reads only version 3 certificates, and PostgreSQL's own manual makes version 1.
fn fields(certificate: &CertificateDer<'_>) -> Checked<TbsCertificate> {
    Ok(x509_cert::Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?.tbs_certificate)
}

/// For a certificate that is trusted by itself. As in libpq, its common name counts if it has no other names.
fn check_trusted(certificate: &CertificateDer<'_>, name: Option<&ServerName<'_>>, now: UnixTime) -> Checked<()> {
    let TbsCertificate { validity, subject, extensions, .. } = fields(certificate)?;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet.into());
    } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired.into());
    }
    let Some(name) = name else { return Ok(()) };
    if extensions.iter().flatten().any(|extension| extension.extn_id == ALTERNATIVE_NAMES) {
        return verify_server_name(&ParsedCertificate::try_from(certificate)?, name);
    }
    let mut common_names = subject.0.iter().flat_map(|part| part.0.iter()).filter(|part| part.oid == COMMON_NAME);
    match common_names.any(|common| common.value.value().eq_ignore_ascii_case(name.to_str().as_bytes())) {
        true => Ok(()),
        false => Err(CertificateError::NotValidForName.into()),
    }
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
        let Some(Trust { certificates, roots, checks_name }) = &self.trust else {
            return Ok(ServerCertVerified::assertion());
        };
        if certificates.iter().any(|trusted| trusted == certificate) {
            check_trusted(certificate, checks_name.then_some(name), now)?;
        } else {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&certificate, roots, intermediates, now, self.algorithms.all)?;
            if *checks_name {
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
        let key = fields(certificate)?.subject_public_key_info.subject_public_key;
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
        let key = fields(certificate)?.subject_public_key_info.to_der().map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
