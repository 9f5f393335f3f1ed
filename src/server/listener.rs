//! Listening sockets, for gRPC and for metrics.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use anyhow::Context;
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream, lookup_host},
    time::sleep,
};

const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);
/// After a restart all clients reconnect at once. The system may cut this to its own limit.
const BACKLOG: u32 = 4096;

/// Listens on the first address that `name` stands for and that is free. `check` may refuse any of them beforehand.
pub async fn bind(name: &str, check: impl Fn(IpAddr) -> anyhow::Result<()>) -> anyhow::Result<TcpListener> {
    let cannot_listen = || format!("cannot listen on {name}");
    let mut result = Err(io::ErrorKind::AddrNotAvailable.into());
    for address in lookup_host(name).await.with_context(cannot_listen)? {
        check(address.ip())?;
        result = listen(address);
        if result.is_ok() {
            break;
        }
    }
    result.with_context(cannot_listen)
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this option would let another process take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Waits out errors such as a lack of file descriptors, on which a plain loop would spin.
pub async fn next_connection(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok(accepted) => return accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(ACCEPT_BACKOFF).await;
            }
        }
    }
}
