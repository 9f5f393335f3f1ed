//! `profit health`.

use std::{
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use tonic::{
    Code, Response,
    transport::{ClientTlsConfig, Endpoint},
};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus, health_client::HealthClient,
};

use super::client::{Target, block_on, connect, explain};
use crate::{crypto::Verifier, server::DEFAULT_LISTEN};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Health {
    /// Ask about one service: profit.v1.SeriesService serves only while its store works
    #[arg(long, value_name = "NAME")]
    service: Option<String>,
    /// Ask the server on this machine, at the port in PROFIT_LISTEN, with TLS or without; for a container's probe
    #[arg(long)]
    local: bool,
    #[command(flatten)]
    target: Target,
}

impl Health {
    pub fn run(self) -> anyhow::Result<()> {
        let check = async {
            let request = HealthCheckRequest { service: self.service.clone().unwrap_or_default() };
            let answer = match self.local {
                true => check_locally(request).await?,
                false => connect!(HealthClient, self.target.options, &self.target.server).check(request).await,
            };
            match answer {
                Err(status) if status.code() == Code::NotFound => {
                    bail!("the server has no such service; use profit.v1.ProfitService or profit.v1.SeriesService")
                }
                answer => Ok(answer.map_err(explain)?.into_inner().status()),
            }
        };
        let answer = block_on(async { Ok(tokio::time::timeout(TIMEOUT, check).await) })?;
        let status = answer.ok().with_context(|| format!("the server did not answer in {TIMEOUT:?}"))??;
        ensure!(
            status == ServingStatus::Serving,
            "{} is {}",
            self.service.as_deref().unwrap_or("the server"),
            status.as_str_name()
        );
        Ok(writeln!(io::stdout(), "{}", status.as_str_name())?)
    }
}

/// The server's certificate is for its public name, so it is not checked. Nothing secret is sent or learned.
async fn check_locally(request: HealthCheckRequest) -> anyhow::Result<tonic::Result<Response<HealthCheckResponse>>> {
    let listen = std::env::var("PROFIT_LISTEN").unwrap_or(DEFAULT_LISTEN.into());
    let address = match listen.rsplit_once(':') {
        Some(("0.0.0.0", port)) => format!("127.0.0.1:{port}"),
        Some(("[::]", port)) => format!("[::1]:{port}"),
        _ => listen,
    };
    let encrypted = Endpoint::from_shared(format!("https://{address}"))?
        .tls_config_with_verifier(ClientTlsConfig::new(), Arc::new(Verifier::trusting_anyone()))?;
    let channel = match encrypted.connect().await {
        Ok(channel) => channel,
        Err(_) => {
            let plain = Endpoint::from_shared(format!("http://{address}"))?.connect().await;
            plain.ok().with_context(|| format!("cannot reach {address}"))?
        }
    };
    Ok(HealthClient::new(channel).check(request).await)
}
