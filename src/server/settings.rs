//! Every setting of the server, with its flag, its variable and its default.

use std::{path::PathBuf, time::Duration};

use clap::builder::BoolishValueParser;
use http::HeaderValue;

use crate::engine::Limits;

pub const DEFAULT_LISTEN: &str = "127.0.0.1:50051";

#[derive(Clone, clap::Args)]
pub struct Settings {
    /// Where to listen for gRPC
    #[arg(long, env = "PROFIT_LISTEN", value_name = "ADDRESS", default_value = DEFAULT_LISTEN)]
    pub listen: String,
    /// Where series are kept: a SQLite file, created on first use, or a postgres:// URL
    #[arg(long, env = "PROFIT_STORE", hide_env_values = true, value_name = "PATH|URL", default_value = "profit.db")]
    pub store: String,
    /// Serve Prometheus metrics at /metrics on this address
    #[arg(long, env = "PROFIT_METRICS_LISTEN", value_name = "ADDRESS")]
    pub metrics_listen: Option<String>,
    /// Serve gRPC-Web to pages from these origins, such as https://desk.example.com
    #[arg(long, env = "PROFIT_GRPC_WEB_ORIGINS", value_name = "ORIGINS", value_delimiter = ',', value_parser = origin)]
    pub grpc_web_origins: Vec<HeaderValue>,

    /// Serve TLS with this PEM certificate chain
    #[arg(long, env = "PROFIT_TLS_CERT", value_name = "FILE", requires = "tls_key", help_heading = "Access")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, env = "PROFIT_TLS_KEY", value_name = "FILE", requires = "tls_cert", help_heading = "Access")]
    pub tls_key: Option<PathBuf>,
    /// Require client certificates signed by an authority in this PEM file
    #[arg(long, env = "PROFIT_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert", help_heading = "Access")]
    pub tls_client_ca: Option<PathBuf>,
    /// Require a bearer token from this file: one a line, optionally followed by read-only or append-only, name=NAME,
    /// and series=NAME or account=NAME to limit it to those
    #[arg(long, env = "PROFIT_TOKEN_FILE", value_name = "FILE", help_heading = "Access")]
    pub token_file: Option<PathBuf>,
    /// Listen beyond loopback with neither tokens nor client certificates
    #[arg(long, env = "PROFIT_ALLOW_ANONYMOUS", value_parser = BoolishValueParser::new(), help_heading = "Access")]
    pub allow_anonymous: bool,
    /// Take tokens beyond loopback without TLS
    #[arg(long, env = "PROFIT_ALLOW_PLAINTEXT", value_parser = BoolishValueParser::new(), help_heading = "Access")]
    pub allow_plaintext: bool,

    /// Open connections
    #[arg(long, env = "PROFIT_MAX_CONNECTIONS", value_name = "N", default_value_t = 20_000, value_parser = count(), help_heading = "Limits")]
    pub max_connections: u32,
    /// Open calls, over all connections
    #[arg(long, env = "PROFIT_MAX_STREAMS", value_name = "N", default_value_t = 50_000, value_parser = count(), help_heading = "Limits")]
    pub max_streams: u32,
    /// One request message, after decompression
    #[arg(long, env = "PROFIT_MAX_MESSAGE_SIZE", value_name = "SIZE", default_value = "64MiB", value_parser = size, help_heading = "Limits")]
    pub max_message_size: usize,
    /// The state of all calls together
    #[arg(long, env = "PROFIT_MEMORY_BUDGET", value_name = "SIZE", default_value = "2GiB", value_parser = size, help_heading = "Limits")]
    pub memory_budget: usize,
    /// The state of one call or series
    #[arg(long, env = "PROFIT_MAX_CALL_MEMORY", value_name = "SIZE", default_value = "1GiB", value_parser = size, help_heading = "Limits")]
    pub max_call_memory: usize,
    /// Ticks times trades of one call, where a delay, a minimum hold or both directions meet a cap or frontier above 64
    #[arg(long, env = "PROFIT_MAX_WORK", value_name = "N", default_value_t = Limits::DEFAULT.work, help_heading = "Limits")]
    pub max_work: u64,
    /// How long a call may wait for its client's next message; the default outlasts a long weekend
    #[arg(long, env = "PROFIT_IDLE_TIMEOUT", value_name = "TIME", default_value = "120h", value_parser = duration, help_heading = "Limits")]
    pub idle_timeout: Duration,
    /// How long a client with a large backlog of answers may read nothing
    #[arg(long, env = "PROFIT_STALL_TIMEOUT", value_name = "TIME", default_value = "10s", value_parser = duration, help_heading = "Limits")]
    pub stall_timeout: Duration,
    /// Silence before a connection is pinged, and again before it is given up as dead
    #[arg(long, env = "PROFIT_KEEPALIVE", value_name = "TIME", default_value = "30s", value_parser = duration, help_heading = "Limits")]
    pub keepalive: Duration,
    /// How long to go on serving after health turns NOT_SERVING, so that load balancers can move away first
    #[arg(long, env = "PROFIT_DRAIN_DELAY", value_name = "TIME", default_value = "0s", value_parser = delay, help_heading = "Limits")]
    pub drain_delay: Duration,
    /// How long shutting down may take after that
    #[arg(long, env = "PROFIT_GRACE_PERIOD", value_name = "TIME", default_value = "10s", value_parser = duration, help_heading = "Limits")]
    pub grace_period: Duration,
}

impl Settings {
    /// How much a client may send to a stream that is not being read. It is charged, so a small budget allows less.
    pub fn stream_window_bytes(&self) -> usize {
        (self.memory_budget / 256).clamp(64 << 10, 1 << 20)
    }
}

fn count() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=100_000_000)
}

fn size(text: &str) -> Result<usize, String> {
    let bytes = parse_size::parse_size(text).ok().and_then(|bytes| usize::try_from(bytes).ok());
    bytes.filter(|&bytes| bytes > 0).ok_or_else(|| "expected a size above 0, such as 4096, 64MiB or 2GB".into())
}

fn delay(text: &str) -> Result<Duration, String> {
    const TEN_YEARS: Duration = Duration::from_hours(10 * 366 * 24);
    let time = text.parse::<jiff::SignedDuration>().ok().and_then(|time| Duration::try_from(time).ok());
    let time = time.or_else(|| text.parse().ok().map(Duration::from_secs));
    time.filter(|time| *time <= TEN_YEARS).ok_or_else(|| "expected a time such as 500ms, 10s, 5m or 48h".into())
}

fn duration(text: &str) -> Result<Duration, String> {
    Some(delay(text)?).filter(|time| !time.is_zero()).ok_or_else(|| "expected a time above 0".into())
}

/// Origins are compared byte for byte, so this spells one as a browser would.
fn origin(text: &str) -> Result<HeaderValue, String> {
    let spelled = || {
        let text = text.trim().to_ascii_lowercase();
        let uri: http::Uri = text.parse().ok().filter(|_| !text.contains(['*', '@', '?', '#']))?;
        let (scheme, host) = (uri.scheme_str()?, uri.host().filter(|host| !host.is_empty() && uri.path() == "/")?);
        let port = match (scheme, uri.port_u16()) {
            (_, None) if uri.authority()? != host => return None,
            (_, None) | ("http", Some(80)) | ("https", Some(443)) => String::new(),
            (_, Some(port)) => format!(":{port}"),
        };
        format!("{scheme}://{host}{port}").parse().ok()
    };
    spelled().ok_or_else(|| "expected scheme://host[:port] in ASCII, with no path or wildcard".into())
}
