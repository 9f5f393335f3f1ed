//! `profit serve`: logs, signals and the process's limits around the server.

use std::{
    cell::Cell,
    io::{self, IsTerminal},
    time::{Duration, Instant},
};

use tracing_subscriber::EnvFilter;

use super::interruption::{hangups, interruption, survive_the_limit_on_file_size};
use crate::server::{self, Settings};

/// Freed memory that waits the default seconds to be returned would carry a busy server past its budget.
const PURGE_DELAY_MILLISECONDS: std::ffi::c_long = 10;
const RETURN_MEMORY_EVERY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Serve {
    /// Logs go to stderr; JSON has one line a call. RUST_LOG filters them
    #[arg(long, env = "PROFIT_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    #[command(flatten)]
    settings: Settings,
}

impl Serve {
    pub fn run(self) -> anyhow::Result<()> {
        let json = self.log_format == LogFormat::Json;
        let asked =
            std::env::var("RUST_LOG").unwrap_or_else(|_| if json { "info" } else { "info,profit::call=off" }.into());
        // At their finest levels these crates print headers, and so tokens.
        let quieted =
            ["h2", "hyper", "tonic_web", "tower_http", "tokio_postgres"].map(|name| format!("{name}=warn")).join(",");
        let logs = tracing_subscriber::fmt()
            .with_env_filter(EnvFilter::new(format!("{asked},{quieted}")))
            .with_writer(io::stderr);
        let logs = logs.log_internal_errors(false);
        if json {
            logs.json().flatten_event(true).init()
        } else {
            logs.with_ansi(io::stderr().is_terminal()).init()
        }
        allow_many_connections();
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().on_thread_park(return_memory).build()?;
        // An idle server must wake to return memory too.
        runtime.spawn(async {
            loop {
                tokio::time::sleep(RETURN_MEMORY_EVERY).await;
            }
        });
        let result = runtime.block_on(async {
            survive_the_limit_on_file_size()?;
            server::serve(&self.settings, interruption()?, &*hangups()?).await
        });
        // Whatever is still running was not acknowledged, so nothing is lost by leaving it.
        runtime.shutdown_background();
        result
    }
}

/// The allocator keeps what a burst has freed until each thread asks it not to.
fn return_memory() {
    thread_local!(static LAST: Cell<Instant> = Cell::new(Instant::now()));
    if LAST.get().elapsed() >= RETURN_MEMORY_EVERY {
        mimalloc::collect(true);
        LAST.set(Instant::now());
    }
}

/// The usual soft limit of 1,024 descriptors is far below `--max-connections`.
fn allow_many_connections() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Nofile);
        let _ = setrlimit(Nofile, Rlimit { current: limit.maximum, ..limit });
    }
}
