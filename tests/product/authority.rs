//! Certificates made for one test.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.distinguished_name.push(rcgen::DnType::CommonName, "test authority");
        Self(CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// A certificate for loopback, and its key.
    pub fn issue(&self) -> (String, String) {
        self.issue_for("127.0.0.1", 4000)
    }

    /// A certificate for a host or a user, which expires at the start of `year`, and its key.
    pub fn issue_for(&self, name: &str, year: i32) -> (String, String) {
        let (key, mut parameters) = (KeyPair::generate().unwrap(), CertificateParams::new([name.into()]).unwrap());
        parameters.distinguished_name.push(rcgen::DnType::CommonName, name);
        parameters.not_after = rcgen::date_time_ymd(year, 1, 1);
        (parameters.signed_by(&key, &self.0).unwrap().pem(), key.serialize_pem())
    }
}
