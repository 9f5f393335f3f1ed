//! Accepts connections and runs HTTP/2 on them. tonic's own loop has no limit, idle time or back-off.

use std::{convert::Infallible, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto::Builder,
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Status, body::Body};
use tower::{Layer, ServiceExt, service_fn, util::BoxCloneService};
use tower_http::cors::CorsLayer;

use super::{
    credentials::Credentials,
    flow::SEND_BUFFER_BYTES,
    gate::{Gate, full},
    listener::next_connection,
    metrics::Metrics,
    peer::Peer,
    settings::Settings,
};
use crate::resources::{Budget, Lease, tasks};

/// Room for the windows of a thousand paused streams, if their frames are 256 bytes or more. h2 also counts what each
/// unread frame falls short of that size, and closes the connection when that passes half of this. Some 40 paused
/// streams of one-tick messages would reach it, which is why handlers do not pause such streams for a slow reader.
const CONNECTION_WINDOW_BYTES: u32 = 1 << 30;
const MAX_FRAME_BYTES: u32 = 1 << 18;
/// Above the limit on open calls, so that a client is refused instead of silently queueing.
const SPARE_STREAMS: u32 = 128;
/// The buffers of HTTP/2 and TLS for a connection that is in use.
const CONNECTION_BYTES: usize = 48 << 10;
/// This many connections are not charged, so that the first clients get in whatever the budget.
const FREE_CONNECTIONS: usize = 256;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection without calls is closed after about this long. Clients reconnect by themselves.
const UNUSED_TIMEOUT: Duration = Duration::from_mins(10);
/// Connections past the limit that are kept just long enough to be told why.
const OVERFLOW_CONNECTIONS: usize = 64;
const OVERFLOW_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a peer with no open calls is given to read what was sent, and to hang up.
const LINGER: Duration = Duration::from_secs(1);

pub struct Connections {
    shared: Arc<Shared>,
    permits: Arc<Semaphore>,
    overflow: Arc<Semaphore>,
    max_connections: u32,
    budget: Arc<Budget>,
    /// Those that were open when the shutdown began, and those that came during it.
    tasks: [TaskTracker; 2],
}

struct Shared {
    http: Builder<TokioExecutor>,
    credentials: Arc<Credentials>,
    gate: Arc<Gate>,
    web: Option<CorsLayer>,
    metrics: Arc<Metrics>,
    unused_timeout: Duration,
    draining: CancellationToken,
}

impl Connections {
    pub fn new(
        settings: &Settings,
        credentials: Arc<Credentials>,
        budget: Arc<Budget>,
        gate: Gate,
        web: Option<CorsLayer>,
        metrics: Arc<Metrics>,
        draining: CancellationToken,
    ) -> Self {
        let mut http = Builder::new(TokioExecutor::new());
        http.http1().timer(TokioTimer::new());
        http.http2()
            .timer(TokioTimer::new())
            .auto_date_header(false)
            .initial_stream_window_size(settings.stream_window_bytes() as u32)
            .initial_connection_window_size(CONNECTION_WINDOW_BYTES)
            .max_frame_size(MAX_FRAME_BYTES)
            .max_send_buf_size(SEND_BUFFER_BYTES)
            .max_concurrent_streams(settings.max_streams + SPARE_STREAMS)
            .max_pending_accept_reset_streams(settings.max_streams as usize)
            .keep_alive_interval(settings.keepalive)
            .keep_alive_timeout(settings.keepalive);
        let http = if web.is_some() { http } else { http.http2_only() };
        let unused_timeout = settings.idle_timeout.min(UNUSED_TIMEOUT);
        Self {
            shared: Arc::new(Shared {
                http,
                credentials,
                gate: Arc::new(gate),
                web,
                metrics,
                unused_timeout,
                draining,
            }),
            permits: Arc::new(Semaphore::new(settings.max_connections as usize)),
            overflow: Arc::new(Semaphore::new(OVERFLOW_CONNECTIONS)),
            max_connections: settings.max_connections,
            budget,
            tasks: Default::default(),
        }
    }

    pub async fn accept(&self, listener: &TcpListener) -> Infallible {
        loop {
            let (socket, address) = next_connection(listener).await;
            let admitted = self.admit();
            let refusal = admitted.as_ref().err().cloned();
            let overflow = |_| self.overflow.clone().try_acquire_owned().map(|permit| (permit, self.budget.lease()));
            let Ok(permit) = admitted.or_else(overflow) else { continue };
            let shared = self.shared.clone();
            let tracked = self.tasks[usize::from(shared.draining.is_cancelled())].token();
            tasks::spawn(async move {
                shared.metrics.open_connections.inc();
                if let Err(error) = shared.greet(socket, address, refusal).await {
                    tracing::debug!(%address, %error, "a connection failed");
                }
                shared.metrics.open_connections.dec();
                drop((permit, tracked));
            });
        }
    }

    fn admit(&self) -> Result<(OwnedSemaphorePermit, Lease), Status> {
        let permit = self.permits.clone().try_acquire_owned().map_err(|_| full(self.max_connections, "connections"))?;
        let is_free = self.max_connections as usize - self.permits.available_permits() <= FREE_CONNECTIONS;
        Ok((permit, self.budget.charge(if is_free { 0 } else { CONNECTION_BYTES })?))
    }

    /// Completes once the connections from before the shutdown have closed.
    pub async fn earlier_closed(&self) {
        self.tasks[0].close();
        self.tasks[0].wait().await;
    }

    /// The same for those that came during it. Call it once no more are accepted.
    pub async fn later_closed(&self) {
        self.tasks[1].close();
        self.tasks[1].wait().await;
    }
}

/// A connection with or without TLS. It is boxed, so that the HTTP server is compiled once for both.
trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

impl Shared {
    async fn greet(
        &self,
        socket: TcpStream,
        address: SocketAddr,
        refusal: Option<Status>,
    ) -> Result<(), tower::BoxError> {
        socket.set_nodelay(true)?;
        let peer = |certificates| Arc::new(Peer::new(address, certificates, refusal, self.draining.child_token()));
        let Some(tls) = self.credentials.acceptor() else {
            return self.converse(Box::new(socket), peer(Vec::new())).await;
        };
        let socket = timeout(HANDSHAKE_TIMEOUT, tls.accept(socket)).await??;
        let peer = peer(socket.get_ref().1.peer_certificates().unwrap_or_default().to_vec());
        self.converse(Box::new(socket), peer).await
    }

    async fn converse(&self, socket: Box<dyn Socket>, peer: Arc<Peer>) -> Result<(), tower::BoxError> {
        let (gate, caller) = (self.gate.clone(), peer.clone());
        let grpc = service_fn(move |request| gate.clone().call(request, caller.clone()));
        let service = match &self.web {
            Some(cors) => BoxCloneService::new(cors.layer(tonic_web::GrpcWebLayer::new().layer(grpc))),
            None => BoxCloneService::new(
                grpc.map_request(|request: http::Request<hyper::body::Incoming>| request.map(Body::new)),
            ),
        };
        let mut connection = pin!(self.http.serve_connection(TokioIo::new(socket), TowerToHyperService::new(service)));
        let brief = peer.refusal.is_some() || peer.draining.is_cancelled();
        let retire = async {
            if brief {
                return sleep(OVERFLOW_TIMEOUT).await;
            }
            peer.draining.run_until_cancelled(peer.unused_for(self.unused_timeout)).await;
        };
        tokio::select! {
            result = connection.as_mut() => return result,
            () = retire => connection.as_mut().graceful_shutdown(),
        }
        // GOAWAY is out. A peer that never acknowledges it would otherwise be held forever.
        tokio::select! {
            result = connection => result,
            () = peer.unused_for(LINGER) => Ok(()),
            () = sleep(OVERFLOW_TIMEOUT), if peer.refusal.is_some() => Ok(()),
        }
    }
}
