//! One connection: to the first of the hosts that will have it, and with its errors sorted by what can be done.

use std::{collections::HashMap, error::Error, future::poll_fn, io, net::IpAddr, task::Poll, time::Duration};

use tokio::{net::lookup_host, time::timeout};
use tokio_postgres::{
    AsyncMessage, Client, Column, Row,
    config::{Host, SslMode},
    error::SqlState,
    types::{ToSql, Type},
};
use tokio_util::task::AbortOnDropHandle;

use super::target::{Server, Target};
use crate::{
    resources::tasks,
    store::{
        StoreError, StoreResult,
        statement::{Cells, Rows, Statement, Value},
    },
};

/// The function in PostgreSQL that warns of a commit which no standby has confirmed. Its text may be translated.
const STANDBY_WAIT: &str = "SyncRepWaitForLSN";
/// The classes of SQLSTATE for a refused login, an unknown database, an unknown schema, and a missing right or table.
const PERMANENT_CLASSES: [&str; 4] = ["28", "3D", "3F", "42"];
/// The driver tells its own errors apart only by their text.
const PERMANENT_FAILURES: [&str; 2] = ["authentication error", "invalid configuration"];
const TLS_FAILURE: &str = "error performing TLS handshake";

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let cause = match (error.as_db_error(), error.source()) {
            (Some(reported), _) => reported.message().to_owned(),
            (None, Some(source)) => format!("{error}: {source}"),
            (None, None) => error.to_string(),
        };
        // rustls reports what it refuses as invalid data. Any other kind is the network's doing.
        let network = error.source().and_then(|source| source.downcast_ref::<io::Error>());
        let is_network = network.is_some_and(|error| error.kind() != io::ErrorKind::InvalidData);
        match error.code() {
            Some(&SqlState::DISK_FULL) => Self::Full(cause),
            Some(&SqlState::DATA_CORRUPTED | &SqlState::INDEX_CORRUPTED) => Self::Damaged(cause),
            Some(code) if PERMANENT_CLASSES.iter().any(|class| code.code().starts_with(class)) => Self::Unusable(cause),
            None if !is_network && cause.starts_with(TLS_FAILURE) => {
                Self::Unusable(format!("{cause}; check sslmode and sslrootcert"))
            }
            None if !is_network && PERMANENT_FAILURES.iter().any(|text| cause.starts_with(text)) => {
                Self::Unusable(cause)
            }
            _ => Self::Unavailable(cause),
        }
    }
}

pub async fn within<T>(patience: Duration, work: impl Future<Output = StoreResult<T>>) -> StoreResult<T> {
    let late = |_| StoreError::Unavailable(format!("PostgreSQL did not answer in {patience:?}"));
    timeout(patience, work).await.map_err(late)?
}

pub struct Connection {
    pub client: Client,
    pub server: Server,
    /// `None` for a socket.
    pub address: Option<IpAddr>,
    statements: HashMap<String, tokio_postgres::Statement>,
    /// Ending it closes the socket, even in the middle of a query.
    _task: AbortOnDropHandle<()>,
}

impl Connection {
    /// The driver's own search would wait for ever for a host that accepts a connection and then hangs.
    pub async fn open(target: &Target) -> StoreResult<Self> {
        let mut failure = StoreError::Unavailable("the host has no address".into());
        for server in target.servers_to_try() {
            let addresses = within(target.connect_timeout, addresses(&server)).await.unwrap_or_else(|error| {
                failure = error;
                Vec::new()
            });
            for address in addresses {
                match timeout(target.connect_timeout, Self::open_at(target, &server, address)).await {
                    Ok(Ok(connection)) => return Ok(connection),
                    Ok(Err(error)) => failure = error.into(),
                    Err(_) => {
                        server.note_silence();
                        failure = StoreError::Unavailable(format!("connecting took {:?}", target.connect_timeout));
                    }
                }
            }
        }
        Err(failure)
    }

    async fn open_at(target: &Target, server: &Server, address: Option<IpAddr>) -> Result<Self, tokio_postgres::Error> {
        let mut config = target.config_for(server, address);
        let (client, mut socket) = match config.connect(server.tls.clone()).await {
            // As in libpq, `prefer` goes on to plain text where the server's rules allow nothing else.
            Err(refusal)
                if server.encryption == SslMode::Prefer
                    && refusal.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) =>
            {
                config.ssl_mode(SslMode::Disable).connect(server.tls.clone()).await.map_err(|_| refusal)?
            }
            connected => connected?,
        };
        let task = tasks::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| socket.poll_message(context)).await {
                // PostgreSQL would go on to report success. Closing the connection makes the commit fail instead.
                if matches!(message, AsyncMessage::Notice(notice) if notice.routine() == Some(STANDBY_WAIT)) {
                    return;
                }
            }
        });
        let _task = AbortOnDropHandle::new(task);
        Ok(Self { client, server: server.clone(), address, statements: HashMap::new(), _task })
    }

    /// `sql` is written as that of a shared [`Statement`].
    pub async fn query(&mut self, sql: &str, values: &[&(dyn ToSql + Sync)]) -> StoreResult<Vec<Row>> {
        self.prepare(sql).await?;
        Ok(self.client.query(&self.statements[sql], values).await?)
    }

    async fn prepare(&mut self, sql: &str) -> StoreResult<()> {
        if !self.statements.contains_key(sql) {
            let spelled = sql.replace('@', "profit_").replace("/*", "").replace("*/", "");
            self.statements.insert(sql.into(), self.client.prepare(&spelled).await?);
        }
        Ok(())
    }

    /// All are sent before any is waited for, so together they take one round trip.
    pub async fn run_all(&mut self, statements: &[Statement]) -> StoreResult<Vec<Rows>> {
        for statement in statements {
            self.prepare(statement.sql).await?;
        }
        let values =
            Vec::from_iter(statements.iter().map(|statement| Vec::from_iter(statement.values.iter().map(bound))));
        let query = |at: usize| Box::pin(self.client.query(&self.statements[statements[at].sql], &values[at]));
        let mut queries = Vec::from_iter((0..statements.len()).map(query));
        // The driver sends a query when it is first polled, so this sends them in order.
        let sent = poll_fn(|context| {
            Poll::Ready(Vec::from_iter(queries.iter_mut().map(|query| query.as_mut().poll(context))))
        })
        .await;
        let mut answers = Vec::with_capacity(statements.len());
        for (query, state) in queries.into_iter().zip(sent) {
            let rows = if let Poll::Ready(rows) = state { rows } else { query.await };
            answers.push(rows?.iter().map(cells).collect::<Result<_, _>>()?);
        }
        Ok(answers)
    }
}

fn bound(value: &Value) -> &(dyn ToSql + Sync) {
    match value {
        Value::Number(number) => number,
        Value::Bytes(bytes) => bytes,
    }
}

fn cells(row: &Row) -> Result<Cells, tokio_postgres::Error> {
    let value = |(at, column): (usize, &Column)| match *column.type_() == Type::BYTEA {
        true => row.try_get(at).map(Value::Bytes),
        false => row.try_get(at).map(Value::Number),
    };
    Ok(row.columns().iter().enumerate().map(value).collect::<Result<Vec<_>, _>>()?.into())
}

async fn addresses(server: &Server) -> StoreResult<Vec<Option<IpAddr>>> {
    let (Host::Tcp(name), None) = (&server.host, server.address) else { return Ok(vec![server.address]) };
    let unknown = |error| StoreError::Unavailable(format!("cannot look up the host: {error}"));
    Ok(lookup_host((&**name, server.port)).await.map_err(unknown)?.map(|found| Some(found.ip())).collect())
}
