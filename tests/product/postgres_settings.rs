//! Connection settings mean what they do in libpq.

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, KeyPair};
use tonic::Code;

use crate::{
    authority::Authority,
    calls::create,
    support::{
        Server, assert_refused,
        postgres::{PASSWORD, Postgres},
    },
};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn settings_mean_what_they_do_in_libpq_and_lasting_errors_say_so() {
    let cluster = Postgres::start();
    let (url, port) = (cluster.url(), cluster.port.to_string());
    cluster.client().await.batch_execute("CREATE ROLE guest LOGIN PASSWORD 'guest'").await.unwrap();
    let attempt = async |url: &str, variables: &[(&str, &str)]| {
        create(&Server::start_with(&format!("--store {url}"), variables), "a", None).await
    };
    let lasting = Code::FailedPrecondition;
    assert_refused(
        attempt(&format!("postgres://guest:guest@127.0.0.1:{port}/postgres"), &[]).await,
        lasting,
        &["permission"],
    );
    assert_refused(attempt(&url.replace("profit:", "nobody:"), &[]).await, lasting, &["nobody"]);
    assert_refused(attempt(&url, &[("PGSSLMODE", "require")]).await, lasting, &["TLS"]);
    let variables = [("PGHOST", "127.0.0.1"), ("PGPORT", &port), ("PGUSER", "profit"), ("PGPASSWORD", PASSWORD)];
    attempt("postgres:///postgres", &variables).await.unwrap();
    attempt(&format!("postgres://127.0.0.1:1/postgres?port={port}&target_session_attrs=primary"), &variables)
        .await
        .unwrap();
    let read_only = [("PGOPTIONS", "-c default_transaction_read_only=on"), ("PGTARGETSESSIONATTRS", "read-write")];
    assert_refused(attempt(&url, &read_only).await, Code::Unavailable, &["does not allow writes"]);

    // The database's certificate is for another name, and its user logs in by certificate.
    let authority = Authority::new();
    let ((certificate, key), (own, own_key)) =
        (authority.issue_for("db.example", 4000), authority.issue_for("profit", 4000));
    let [ca, own, own_key] = [("my ca", &authority.pem()), ("own", &own), ("own.key", &own_key)]
        .map(|(name, text)| cluster.write(name, text).display().to_string().replace(' ', "%20"));
    cluster.write("data/server.crt", &certificate);
    cluster.write("data/server.key", &key);
    cluster.write("data/pg_hba.conf", "hostssl all all 127.0.0.1/32 cert");
    cluster.configure("ssl = on\nssl_ca_file = '../my ca'");
    cluster.crash();
    cluster.resume();
    let with = |mode| format!("{url}?sslmode={mode}&sslrootcert={ca}&sslcert={own}&sslkey={own_key}");
    attempt(&with("verify-ca"), &[]).await.unwrap();
    assert_refused(attempt(&with("verify-full"), &[]).await, lasting, &["db.example"]);
    assert_refused(attempt(&format!("{url}?sslmode=require"), &[]).await, lasting, &["certificate"]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_version_1_certificate_is_enough_to_encrypt() {
    let cluster = Postgres::start();
    let certificate = include_str!("../fixtures/version-1-certificate.pem");
    cluster.write("data/server.crt", certificate);
    cluster.write("data/server.key", certificate);
    for version in ["TLSv1.2", "TLSv1.3"] {
        cluster.configure(&format!("ssl = on\nssl_max_protocol_version = '{version}'"));
        cluster.crash();
        cluster.resume();
        create(&Server::start(&format!("--store {}?sslmode=require", cluster.url())), "a", None).await.unwrap();
    }
}

/// As PostgreSQL's manual makes one: its own authority, with only a common name.
fn self_signed(name: &str, expiry_year: i32) -> (String, String) {
    let (key, mut parameters) = (KeyPair::generate().unwrap(), CertificateParams::default());
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(DnType::CommonName, name);
    parameters.not_after = rcgen::date_time_ymd(expiry_year, 1, 1);
    (parameters.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn what_works_in_psql_works_here() {
    let cluster = Postgres::start();
    let folder = cluster.folder.path().display();
    let attempt = async |query: &str| {
        let url = format!("postgres://profit:{PASSWORD}@/postgres?port={}&{query}", cluster.port);
        create(&Server::start(&format!("--store {url}")), "a", None).await
    };
    let own = self_signed("localhost", 4000);
    cluster.configure(&format!("unix_socket_directories = '{folder}'"));
    cluster.encrypt(&own, "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256");
    let root = format!("sslrootcert={}", cluster.write("own.pem", &own.0).display());
    attempt("hostaddr=127.0.0.1&sslmode=require").await.unwrap();
    attempt(&format!("host={folder}&sslmode=require")).await.unwrap();
    attempt(&format!("host=localhost&sslmode=verify-full&{root}")).await.unwrap();
    attempt(&format!("host=127.0.0.1&sslmode=verify-ca&{root}")).await.unwrap();
    assert_refused(attempt(&format!("host=127.0.0.1&{root}")).await, Code::FailedPrecondition, &["NotValidForName"]);

    let expired = self_signed("localhost", 2001);
    cluster.encrypt(&expired, "hostnossl all all 127.0.0.1/32 scram-sha-256");
    attempt("host=127.0.0.1&sslmode=prefer").await.unwrap();
    assert_refused(attempt("host=127.0.0.1&sslmode=require").await, Code::FailedPrecondition, &["pg_hba"]);
    assert_refused(attempt(&format!("host=localhost&{root}")).await, Code::FailedPrecondition, &["certificate"]);
    cluster.write("own.pem", &expired.0);
    assert_refused(attempt(&format!("host=localhost&{root}")).await, Code::FailedPrecondition, &["xpired"]);
}
