//! How the command line reaches a server.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, anyhow};
use clap::builder::BoolishValueParser;
use tonic::{
    Code, Request, Status,
    codec::CompressionEncoding,
    metadata::{Ascii, MetadataValue},
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(30);
/// Large enough that h2 tolerates a stream's window of small, unread responses.
const CONNECTION_WINDOW_BYTES: u32 = 1 << 28;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Compression {
    Gzip,
    Zstd,
}

/// Credentials and transport options. Their variables differ from the server's, which may share a shell.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Options {
    /// Trust the authorities in this PEM file instead of the system's
    #[arg(long, env = "PROFIT_CLIENT_TLS_CA", value_name = "FILE", global = true)]
    tls_ca: Option<PathBuf>,
    /// Present this PEM client certificate
    #[arg(long, env = "PROFIT_CLIENT_TLS_CERT", value_name = "FILE", requires = "tls_key", global = true)]
    tls_cert: Option<PathBuf>,
    /// The client certificate's PEM private key
    #[arg(long, env = "PROFIT_CLIENT_TLS_KEY", value_name = "FILE", requires = "tls_cert", global = true)]
    tls_key: Option<PathBuf>,
    /// Send the first token in this file; PROFIT_TOKEN may hold the token itself
    #[arg(long, env = "PROFIT_CLIENT_TOKEN_FILE", value_name = "FILE", global = true)]
    token_file: Option<PathBuf>,
    /// Send the token beyond loopback without TLS
    #[arg(long, env = "PROFIT_CLIENT_ALLOW_PLAINTEXT", value_parser = BoolishValueParser::new(), global = true)]
    allow_plaintext: bool,
    /// Compress messages
    #[arg(long, env = "PROFIT_CLIENT_COMPRESS", value_name = "METHOD", global = true)]
    compress: Option<Compression>,
}

#[derive(Clone)]
pub struct Bearer(Option<MetadataValue<Ascii>>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            request.metadata_mut().insert("authorization", value.clone());
        }
        Ok(request)
    }
}

pub type Link = InterceptedService<Channel, Bearer>;

/// Connects a generated client of type `$client`, with the compression that the options ask for. It takes responses of
/// any size, since a stored tick comes with all its fills.
macro_rules! connect {
    ($client:ident, $options:expr, $url:expr) => {{
        let client = $client::new($options.link($url).await?).max_decoding_message_size(usize::MAX);
        $options
            .compression()
            .into_iter()
            .fold(client, |client, method| client.send_compressed(method).accept_compressed(method))
    }};
}
pub(crate) use connect;

impl Options {
    pub async fn link(&self, url: &str) -> anyhow::Result<Link> {
        let bearer = self.bearer()?;
        let channel = self.endpoint(url, bearer.0.is_some())?.connect().await.map_err(|error| {
            let cause = anyhow!(error).root_cause().to_string();
            let remedy = "; make the server's certificate with basicConstraints=CA:FALSE";
            anyhow!("cannot reach {url}: {cause}{}", if cause.contains("CaUsedAsEndEntity") { remedy } else { "" })
        })?;
        Ok(InterceptedService::new(channel, bearer))
    }

    /// A URL without a scheme uses TLS when a TLS option is given.
    fn endpoint(&self, url: &str, sends_token: bool) -> anyhow::Result<Endpoint> {
        let wants_tls = self.tls_ca.is_some() || self.tls_cert.is_some();
        let (scheme, address) = url.split_once("://").unwrap_or((if wants_tls { "https" } else { "http" }, url));
        let scheme = scheme.to_ascii_lowercase();
        // Any other scheme would be spoken as plain text, token and all.
        anyhow::ensure!(
            ["http", "https", "unix"].contains(&&*scheme),
            "--server {url} has an unknown scheme; use https:// for TLS, or http:// for plain text"
        );
        let url = format!("{scheme}://{address}");
        let endpoint = Endpoint::from_shared(url.clone())
            .with_context(|| format!("--server {url} is not a URL"))?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(KEEPALIVE)
            .initial_connection_window_size(CONNECTION_WINDOW_BYTES);
        if scheme == "https" {
            return endpoint.tls_config(self.tls()?).context("cannot set up TLS");
        }
        anyhow::ensure!(!wants_tls, "{url} is not encrypted, but a TLS option was given; use https://");
        let stays_here = scheme == "unix" || endpoint.uri().host().is_some_and(crate::crypto::is_loopback);
        anyhow::ensure!(
            !sends_token || stays_here || self.allow_plaintext,
            "the token would reach {url} in plain text; use https://, or --allow-plaintext if the network encrypts it"
        );
        Ok(endpoint)
    }

    pub fn compression(&self) -> Option<CompressionEncoding> {
        self.compress.map(|method| match method {
            Compression::Gzip => CompressionEncoding::Gzip,
            Compression::Zstd => CompressionEncoding::Zstd,
        })
    }

    fn tls(&self) -> anyhow::Result<ClientTlsConfig> {
        crate::crypto::provider();
        let config = match &self.tls_ca {
            Some(file) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read(file)?)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        Ok(match (&self.tls_cert, &self.tls_key) {
            (Some(certificate), Some(key)) => config.identity(Identity::from_pem(read(certificate)?, read(key)?)),
            _ => config,
        })
    }

    fn bearer(&self) -> anyhow::Result<Bearer> {
        let Some(text) =
            self.token_file.as_deref().map(read).transpose()?.or_else(|| std::env::var("PROFIT_TOKEN").ok())
        else {
            return Ok(Bearer(None));
        };
        let token = text.lines().filter_map(|line| line.split_whitespace().next()).find(|word| !word.starts_with('#'));
        let mut value: MetadataValue<Ascii> =
            format!("Bearer {}", token.context("the token is empty")?).parse().context("the token is not ASCII")?;
        value.set_sensitive(true);
        Ok(Bearer(Some(value)))
    }
}

fn read(file: &Path) -> anyhow::Result<String> {
    crate::formats::text::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

/// Runs a subcommand's work on this thread. The runtime's one worker keeps a connection alive while that work blocks.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    tokio::task::LocalSet::new().block_on(&runtime, work)
}

/// For a call whose last response says that it is done.
pub async fn next_response<T>(responses: &mut tonic::Streaming<T>) -> anyhow::Result<T> {
    responses.message().await.map_err(explain)?.context("the server ended the call early")
}

/// A status as one line for a person.
pub fn explain(status: Status) -> anyhow::Error {
    let (message, code) = (status.message(), crate::wire::status::code_name(status.code()));
    match std::error::Error::source(&status).and_then(|source| anyhow::Chain::new(source).last()) {
        Some(cause) => {
            anyhow!("the connection to the server failed: {cause}; check that both sides use TLS, or neither")
        }
        None => {
            let remedy = match status.code() {
                Code::Unauthenticated => "; see --token-file, PROFIT_TOKEN and --tls-cert",
                Code::NotFound if message.contains("has no book") => "; `profit books score` shows the books",
                Code::NotFound => "; `profit series list` shows the names",
                _ => "",
            };
            anyhow!("{message}{remedy} ({code})")
        }
    }
}

/// The server of a subcommand that always needs one.
#[derive(clap::Args)]
pub struct Target {
    /// The server to call
    #[arg(long, env = "PROFIT_SERVER", value_name = "URL", default_value = "http://127.0.0.1:50051", global = true)]
    pub server: String,
    #[command(flatten)]
    pub options: Options,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_goes_beyond_loopback_only_over_tls_or_on_request() {
        let options = |allow_plaintext| Options {
            tls_ca: None,
            tls_cert: None,
            tls_key: None,
            token_file: None,
            allow_plaintext,
            compress: None,
        };
        for url in ["192.0.2.1:1", "HTTP://desk.example", "localhost.example:1", "[::]:1", "localhost@desk.example"] {
            assert!(options(false).endpoint(url, true).unwrap_err().to_string().contains("--allow-plaintext"), "{url}");
            assert!(options(false).endpoint(url, false).is_ok() && options(true).endpoint(url, true).is_ok(), "{url}");
        }
        for url in ["127.0.0.1:1", "http://LOCALHOST:1", "[::1]:1", "unix:///run/profit"] {
            assert!(options(false).endpoint(url, true).is_ok(), "{url}");
        }
    }
}
