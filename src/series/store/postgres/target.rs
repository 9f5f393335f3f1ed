//! A database and how to reach it, in the driver's terms.

use std::fmt;

use anyhow::{Context, ensure};
use tokio_postgres::{Config, config::Host};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{postgres_settings, postgres_tls};

/// libpq would wait for a silent database for many minutes. These are in seconds, seconds and milliseconds.
const DEFAULTS: [(&str, &str); 3] =
    [("connect_timeout", "5"), ("keepalives_idle", "10"), ("tcp_user_timeout", "20000")];

#[derive(Clone)]
pub struct Target {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
}

impl Target {
    /// `address` is the URL after its `://`.
    pub fn new(address: &str) -> anyhow::Result<Self> {
        let mut settings = postgres_settings::read(address, |name| std::env::var(name).ok())?;
        for (keyword, value) in DEFAULTS {
            settings.entry(keyword).or_insert(value.into());
        }
        ensure!(
            settings.contains_key("host") || settings.contains_key("hostaddr"),
            "the URL has no host; add one, or the folder of a socket as ?host=FOLDER, or set PGHOST"
        );
        let (mode, tls) = postgres_tls::configure(&mut settings)?;
        let mut pairs = Vec::new();
        for (keyword, value) in &settings {
            let (name, value) = match (*keyword, value.as_str()) {
                ("keepalives_count", value) => ("keepalives_retries", value),
                // A primary that takes no writes would be of no use as a store.
                ("target_session_attrs", "primary") => ("target_session_attrs", "read-write"),
                other => other,
            };
            let pair = format!("{name}='{}'", value.replace('\\', "\\\\").replace('\'', "\\'"));
            pair.parse::<Config>().ok().with_context(|| format!("{keyword} has a value that is not supported"))?;
            pairs.push(pair);
        }
        let mut config: Config = pairs.join(" ").parse().expect("each pair was parsed by itself");
        config.ssl_mode(mode);
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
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
