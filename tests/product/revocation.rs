//! A reload ends the open calls that have lost their right, however far they have got.

use std::fs;

use tempfile::TempDir;
use tonic::{
    Code,
    transport::{Certificate, ClientTlsConfig, Identity},
};

use crate::{
    authority::Authority,
    support::{Server, assert_refused, drain, endpoint, open_stream, pb, prices, signal, with_token},
};

#[tokio::test(flavor = "multi_thread")]
async fn a_token_that_is_gone_or_narrowed_loses_its_open_calls() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("tokens");
    fs::write(&file, "kept\ngone\nnarrowed").unwrap();
    let server = Server::start(&format!("--token-file {}", file.display()));
    let name = || String::from("a");
    server
        .series()
        .create_series(with_token("kept", pb::CreateSeriesRequest { name: name(), rules: None }))
        .await
        .unwrap();
    let watch =
        async |token| server.series().watch_series(with_token(token, pb::WatchSeriesRequest { name: name() })).await;
    let mut still_reading = watch("narrowed").await.unwrap().into_inner();
    let mut feeds = Vec::new();
    for (token, code) in [("gone", Code::Unauthenticated), ("narrowed", Code::PermissionDenied)] {
        let (sender, requests) = open_stream();
        feeds.push((
            sender,
            server.series().stream_ticks(with_token(token, requests)).await.unwrap().into_inner(),
            code,
        ));
    }
    // This call has no response yet.
    let (_sender, requests) = open_stream();
    let mut client = server.profit();
    let unanswered = tokio::spawn(async move { client.stream_max_profit(with_token("gone", requests)).await });
    server.wait_for_metric("profit_open_streams", |streams| streams == 4.0);

    fs::write(&file, "kept\nnarrowed read-only").unwrap();
    signal(server.id(), "HUP");
    assert_refused(unanswered.await.unwrap(), Code::Unauthenticated, &["not known"]);
    for (sender, responses, code) in feeds {
        assert_refused(drain(responses).await.1, code, &["token"]);
        let _ = sender.send(pb::StreamTicksRequest { name: name(), ticks: prices([7]), ..Default::default() }).await;
    }
    let append = pb::AppendTicksRequest { name: name(), offset: 0, ticks: prices([1, 4]) };
    server.series().append_ticks(with_token("kept", append)).await.unwrap();
    while still_reading.message().await.unwrap().unwrap().solution.unwrap().profit != "3" {}

    fs::write(&file, "# nobody\n").unwrap();
    signal(server.id(), "HUP");
    assert_refused(drain(still_reading).await.1, Code::Unauthenticated, &[]);
    assert_refused(watch("kept").await, Code::Unauthenticated, &[]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_removed_authority_loses_its_connections_and_a_bad_certificate_keeps_no_token_alive() {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let authority = Authority::new();
    let (certificate, key) = authority.issue();
    for (name, text) in [("cert", &*certificate), ("key", &key), ("ca", &authority.pem()), ("tokens", "kept\ngone")] {
        write(name, text);
    }
    let flags = "--tls-cert @/cert --tls-key @/key --tls-client-ca @/ca --token-file @/tokens";
    let server = Server::start(&flags.replace('@', folder.path().to_str().unwrap()));
    let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(authority.pem()));
    let endpoint = endpoint(format!("https://{}", server.address));
    let channel = endpoint.tls_config(tls.identity(Identity::from_pem(&certificate, &key))).unwrap().connect_lazy();
    let open = async |token| {
        let (sender, requests) = open_stream();
        let mut client = pb::profit_service_client::ProfitServiceClient::new(channel.clone());
        client.watch_max_profit(with_token(token, requests)).await.map(|responses| (sender, responses.into_inner()))
    };
    let (kept, gone) = (open("kept").await.unwrap(), open("gone").await.unwrap());

    write("tokens", "kept");
    write("cert", "half written");
    signal(server.id(), "HUP");
    assert_refused(drain(gone.1).await.1, Code::Unauthenticated, &["token"]);
    open("kept").await.unwrap();

    write("cert", &certificate);
    write("ca", &Authority::new().pem());
    signal(server.id(), "HUP");
    assert_refused(drain(kept.1).await.1, Code::Unauthenticated, &["certificate"]);
    assert_refused(open("kept").await, Code::Unauthenticated, &["certificate"]);
}
