//! A database and the hosts at which it may be reached, in the driver's terms.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    net::IpAddr,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use tokio_postgres::{
    Config,
    config::{Host, LoadBalanceHosts, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    settings::{self, Settings},
    tls::TlsSettings,
};
use crate::crypto::is_loopback;

/// libpq would wait for a silent database for many minutes. The last is in milliseconds, and the others in seconds.
/// An idle connection is given up only when a probe is due, so those must be frequent.
const DEFAULTS: [(&str, &str); 4] =
    [("connect_timeout", "5"), ("keepalives_idle", "10"), ("keepalives_interval", "2"), ("tcp_user_timeout", "20000")];
const DEFAULT_PORT: u16 = 5432;
/// A host that hung is tried last for this long, so that not every new connection waits for it.
const SILENCE_REMEMBERED: Duration = Duration::from_mins(5);

/// One entry of the lists in `host`, `hostaddr` and `port`.
#[derive(Clone)]
pub struct Server {
    pub host: Host,
    /// Set where the host's name is not to be looked up.
    pub address: Option<IpAddr>,
    pub port: u16,
    pub encryption: SslMode,
    pub tls: MakeRustlsConnect,
    last_silence: Arc<Mutex<Option<Instant>>>,
}

impl Server {
    pub fn note_silence(&self) {
        *self.last_silence.lock().expect("nothing panics under this lock") = Some(Instant::now());
    }

    fn was_silent(&self) -> bool {
        let last_silence = *self.last_silence.lock().expect("nothing panics under this lock");
        last_silence.is_some_and(|when| when.elapsed() < SILENCE_REMEMBERED)
    }
}

pub struct Target {
    /// All that the servers have in common.
    config: Config,
    servers: Vec<Server>,
    /// For one address, up to the end of the login.
    pub(super) connect_timeout: Duration,
}

impl Target {
    /// `address` is the URL after its `://`.
    pub fn new(address: &str) -> anyhow::Result<Self> {
        Self::from_settings(settings::read(address, |name| std::env::var(name).ok())?)
    }

    fn from_settings(mut settings: Settings) -> anyhow::Result<Self> {
        for (keyword, value) in DEFAULTS {
            settings.entry(keyword).or_insert(value.into());
        }
        let tls = TlsSettings::take_from(&mut settings);
        let lists =
            parse(&settings.extract_if(.., |keyword, _| ["host", "hostaddr", "port"].contains(keyword)).collect())?;
        let (hosts, addresses, ports) = (lists.get_hosts(), lists.get_hostaddrs(), lists.get_ports());
        let count = hosts.len().max(addresses.len());
        ensure!(count > 0, "the URL has no host; add one, or the folder of a socket as ?host=FOLDER, or set PGHOST");
        ensure!(
            [hosts.len(), addresses.len()].iter().all(|length| [0, count].contains(length))
                && [0, 1, count].contains(&ports.len()),
            "host, hostaddr and port are lists of different lengths"
        );
        let server = |at: usize| {
            let address = addresses.get(at).copied();
            // Without a name, a certificate must be for the address.
            let name =
                hosts.get(at).filter(|host| address.is_none() || matches!(host, Host::Tcp(name) if !name.is_empty()));
            let host = name.cloned().unwrap_or_else(|| Host::Tcp(addresses[at].to_string()));
            let (encryption, tls) = match &host {
                Host::Tcp(name) => {
                    tls.for_host(is_loopback(&address.map_or(name.clone(), |address| address.to_string())))?
                }
                #[cfg(unix)]
                Host::Unix(_) => tls.for_socket()?,
            };
            let port = ports.get(at).or(ports.first()).copied().unwrap_or(DEFAULT_PORT);
            anyhow::Ok(Server {
                host,
                address,
                port,
                encryption,
                tls: MakeRustlsConnect::new(tls),
                last_silence: Arc::default(),
            })
        };
        let config = parse(&settings)?;
        Ok(Self {
            servers: (0..count).map(server).collect::<Result<_, _>>()?,
            connect_timeout: config.get_connect_timeout().copied().unwrap_or(Duration::MAX),
            config,
        })
    }

    pub(super) fn servers_to_try(&self) -> Vec<Server> {
        let shuffle = (self.config.get_load_balance_hosts() == LoadBalanceHosts::Random).then(RandomState::new);
        let mut servers = Vec::from_iter(self.servers.iter().enumerate());
        servers.sort_by_cached_key(|(at, server)| {
            (server.was_silent(), shuffle.as_ref().map(|random| random.hash_one(at)))
        });
        servers.into_iter().map(|(_, server)| server.clone()).collect()
    }

    pub(super) fn config_for(&self, server: &Server, address: Option<IpAddr>) -> Config {
        let mut config = self.config.clone();
        match &server.host {
            Host::Tcp(name) => config.host(name),
            #[cfg(unix)]
            Host::Unix(folder) => config.host_path(folder),
        };
        address.into_iter().for_each(|address| _ = config.hostaddr(address));
        config.port(server.port).ssl_mode(server.encryption);
        config
    }
}

fn parse(settings: &Settings) -> anyhow::Result<Config> {
    let mut pairs = Vec::new();
    for (keyword, value) in settings {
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
    Ok(pairs.join(" ").parse().expect("each pair was parsed by itself"))
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match &self.servers[0].host {
            Host::Tcp(name) => name,
            #[cfg(unix)]
            Host::Unix(_) => "",
        };
        write!(f, "postgres://{host}/{}", self.config.get_dbname().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_beyond_loopback_needs_tls_unless_sslmode_says_otherwise() {
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-1-certificate.pem");
        let modes = |address: &str| {
            let target = Target::from_settings(settings::read(address, |_| None).unwrap());
            // Only a machine without any authorities refuses, and it does so only where it must verify.
            target.map_or(vec![SslMode::Require], |target| {
                target.servers.iter().map(|server| server.encryption).collect()
            })
        };
        for address in ["db.example", "192.0.2.1", "localhost?hostaddr=192.0.2.1"] {
            assert_eq!(modes(address), [SslMode::Require], "{address}");
        }
        for address in ["localhost", "127.0.0.1", "[::1]", "db.example?hostaddr=127.0.0.1", "db.example?sslmode=prefer"]
        {
            assert_eq!(modes(address), [SslMode::Prefer], "{address}");
        }
        assert_eq!(modes(&format!("%2Frun,localhost?sslrootcert={root}")), [SslMode::Disable, SslMode::Require]);
    }
}
