//! Asks PostgreSQL to stop a connection's query, and waits until it has taken the request.
//!
//! The driver hangs up as soon as it has sent the request, and a pooler then throws it away. libpq waits for the other
//! side to hang up, and the wrappers here make the driver do the same.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};
use tokio_postgres::{
    config::Host,
    tls::{ChannelBinding, MakeTlsConnect, TlsConnect, TlsStream},
};

use super::connection::Connection;

/// `None` if the request could not be made.
pub async fn cancel_query(connection: &Connection) -> Option<()> {
    let server = &connection.server;
    match &server.host {
        Host::Tcp(name) => {
            send(connection, TcpStream::connect((connection.address?, server.port)).await.ok()?, name).await
        }
        #[cfg(unix)]
        Host::Unix(folder) => {
            let socket = tokio::net::UnixStream::connect(folder.join(format!(".s.PGSQL.{}", server.port))).await;
            send(connection, socket.ok()?, "").await
        }
    }
}

async fn send<S>(connection: &Connection, socket: S, host: &str) -> Option<()>
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let tls = MakeTlsConnect::<Patient<S>>::make_tls_connect(&mut connection.server.tls.clone(), host).ok()?;
    connection.client.cancel_token().cancel_query_raw(Patient(socket), Patient(tls)).await.ok()
}

/// A stream that shuts down by waiting for the other side to, or a TLS connector whose streams do.
struct Patient<T>(T);

impl<S: AsyncRead + Unpin> AsyncRead for Patient<S> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buf)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncWrite for Patient<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        // Nothing is ever sent in answer, so any end of the read is the hang-up.
        let _ = ready!(self.poll_read(context, &mut ReadBuf::new(&mut [0])));
        Poll::Ready(Ok(()))
    }
}

impl<S: TlsStream + Unpin> TlsStream for Patient<S> {
    fn channel_binding(&self) -> ChannelBinding {
        self.0.channel_binding()
    }
}

impl<S, T: TlsConnect<S, Future: Send + 'static>> TlsConnect<S> for Patient<T> {
    type Stream = Patient<T::Stream>;
    type Error = T::Error;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Stream, T::Error>> + Send>>;

    fn connect(self, socket: S) -> Self::Future {
        let handshake = self.0.connect(socket);
        Box::pin(async { handshake.await.map(Patient) })
    }
}
