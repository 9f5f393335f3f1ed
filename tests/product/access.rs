//! TLS, client certificates and tokens, on every RPC.

use std::fs;

use tempfile::TempDir;
use tonic::{
    Code, Request,
    client::Grpc,
    transport::{Certificate, Channel, ClientTlsConfig, Identity},
};

use crate::{
    authority::Authority,
    support::{Output, Server, endpoint, profit, run},
};

const WRITER: &str = "w-0123456789";
const READER: &str = "r-9876543210";
const FEEDER: &str = "a-5647382910";

/// A folder with `ca.pem`, `cert.pem`, `key.pem`, `tokens` and `reader`.
fn credentials(authority: &Authority) -> TempDir {
    let (folder, (certificate, key)) = (TempDir::new().unwrap(), authority.issue());
    let tokens = format!("\u{feff}# desk\r\n{WRITER}\r\n\r\n{READER}  read-only # dashboard\r\n{FEEDER} append-only\n");
    for (name, text) in [
        ("ca.pem", authority.pem()),
        ("cert.pem", certificate),
        ("key.pem", key),
        ("tokens", tokens),
        ("reader", READER.into()),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

/// Every RPC in every file of the schema, so that a new one cannot be forgotten.
pub fn rpc_paths() -> Vec<String> {
    let mut paths = Vec::new();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/proto/profit/v1")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        let mut service = "";
        for line in text.lines() {
            match Vec::from_iter(line.trim().split([' ', '(']))[..] {
                ["service", name, ..] => service = name,
                ["rpc", name, ..] => paths.push(format!("/profit.v1.{service}/{name}")),
                _ => {}
            }
        }
    }
    assert!(paths.len() >= 23);
    paths
}

/// Those and both reflections.
fn guarded_paths() -> impl Iterator<Item = String> {
    let reflection = |version| format!("/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo");
    rpc_paths().into_iter().chain(["v1", "v1alpha"].map(reflection))
}

/// Sends one empty message. `Ok` means that it got as far as the handler, which may dislike it.
async fn knock(channel: &Channel, path: &str, token: Option<&str>) -> Result<(), Code> {
    let (mut client, mut request) = (Grpc::new(channel.clone()), Request::new(()));
    token.map(|token| request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap()));
    client.ready().await.map_err(|_| Code::Unavailable)?;
    match client.server_streaming(request, path.parse().unwrap(), tonic_prost::ProstCodec::<(), ()>::default()).await {
        Err(status) if status.code() != Code::InvalidArgument => Err(status.code()),
        _ => Ok(()),
    }
}

const HEALTH: &str = "/grpc.health.v1.Health/Check";

#[tokio::test]
async fn tokens_guard_every_rpc_but_health_and_never_reach_the_log() {
    let folder = credentials(&Authority::new());
    let server =
        Server::start_with(&format!("--token-file {}/tokens", folder.path().display()), &[("RUST_LOG", "trace")]);
    let channel = server.channel();
    for path in guarded_paths() {
        for token in [None, Some("wrong"), Some(&WRITER[..5]), Some("read-only")] {
            assert_eq!(knock(&channel, &path, token).await, Err(Code::Unauthenticated), "{path} with {token:?}");
        }
        // `token_limits` tries each kind of access on our own RPCs.
        for token in [READER, FEEDER].into_iter().filter(|_| path.contains("reflection")) {
            assert_eq!(knock(&channel, &path, Some(token)).await, Ok(()), "{path}");
        }
        assert_eq!(knock(&channel, &path, Some(WRITER)).await, Ok(()), "{path}");
    }
    assert_eq!(knock(&channel, HEALTH, None).await, Ok(()));
    assert!(
        server.log().contains("UNAUTHENTICATED") && !server.log().contains(WRITER) && !server.log().contains(READER)
    );
}

fn mutual_tls(folder: &TempDir) -> String {
    "--tls-cert @/cert.pem --tls-key @/key.pem --tls-client-ca @/ca.pem".replace('@', folder.path().to_str().unwrap())
}

#[tokio::test]
async fn client_certificates_guard_every_rpc_but_health() {
    let authority = Authority::new();
    let server = Server::start(&mutual_tls(&credentials(&authority)));
    let connect = |identity: Option<(String, String)>| {
        let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(authority.pem()));
        let tls = identity
            .into_iter()
            .fold(tls, |tls, (certificate, key)| tls.identity(Identity::from_pem(certificate, key)));
        endpoint(format!("https://{}", server.address)).tls_config(tls).unwrap().connect_lazy()
    };
    let (known, unknown, anonymous) =
        (connect(Some(authority.issue())), connect(Some(Authority::new().issue())), connect(None));
    for path in guarded_paths() {
        assert!(
            knock(&unknown, &path, None).await.is_err() && knock(&server.channel(), &path, None).await.is_err(),
            "{path}"
        );
        assert_eq!(knock(&anonymous, &path, None).await, Err(Code::Unauthenticated), "{path}");
        assert_eq!(knock(&known, &path, None).await, Ok(()), "{path}");
    }
    assert_eq!(knock(&anonymous, HEALTH, None).await, Ok(()));
}

#[test]
fn every_client_subcommand_uses_tls_certificates_tokens_and_compression() {
    let folder = credentials(&Authority::new());
    let server = Server::start(&format!("{} --token-file {}/tokens", mutual_tls(&folder), folder.path().display()));
    let call = |arguments: &str| {
        let arguments =
            format!("{arguments} --server {} --tls-ca ca.pem --tls-cert cert.pem --tls-key key.pem", server.address);
        Output::of(profit().current_dir(&folder).env("PROFIT_TOKEN", WRITER).args(arguments.split(' ')), b"1\n4\n")
    };
    for command in [
        "solve --compress gzip",
        "watch --compress zstd",
        "series append a",
        "series show a --token-file reader",
        "series list",
    ] {
        assert_eq!(call(&format!("{command} --json")).json().pop().unwrap()["profit"], "3", "{command}");
    }
    assert_eq!(call("health").stdout, "SERVING\n");
    for server in [&server, &Server::start("")] {
        let listen = server.address.replace("127.0.0.1", "0.0.0.0");
        assert_eq!(
            Output::of(profit().args(["health", "--local"]).env("PROFIT_LISTEN", listen), b"").stdout,
            "SERVING\n"
        );
    }
    call("series delete a --token-file reader").assert_fails_naming(&["read-only"]);
    assert_eq!(call("series delete a").code, 0);
    run(&format!("solve --prices 1 --server https://{}", server.address), "").assert_fails_naming(&["certificate"]);
}

#[test]
fn secrets_stay_out_of_help_and_errors() {
    let secret = |arguments: &[&str], store: &str| {
        let output =
            Output::of(profit().args(arguments).env("PROFIT_STORE", store).env("PROFIT_TOKEN", "hunter2"), b"");
        assert!(!format!("{output:?}").contains("hunter2"), "{output:?}");
        output
    };
    assert!(secret(&["serve", "--help"], "postgres://u:hunter2@127.0.0.1/d").stdout.contains("PROFIT_STORE"));
    assert!(secret(&["solve", "--help"], "").stdout.contains("PROFIT_TOKEN"));
    for store in
        ["postgres://u:hunter2@127.0.0.1:port/d", "mysql://u:hunter2@127.0.0.1/d", "host=127.0.0.1 password=hunter2"]
    {
        secret(&["serve"], store).assert_fails_naming(&["--store"]);
    }
}
