//! `profit health`.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use tonic::Code;
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use super::client::{Target, block_on, connect, explain};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Health {
    /// Ask about one service: profit.v1.SeriesService serves only while its store works
    #[arg(long, value_name = "NAME")]
    service: Option<String>,
    #[command(flatten)]
    target: Target,
}

impl Health {
    pub fn run(self) -> anyhow::Result<()> {
        let check = async {
            let mut client = connect!(HealthClient, self.target.options, &self.target.server);
            match client.check(HealthCheckRequest { service: self.service.clone().unwrap_or_default() }).await {
                Err(status) if status.code() == Code::NotFound => {
                    bail!("the server has no such service; use profit.v1.ProfitService or profit.v1.SeriesService")
                }
                answer => Ok(answer.map_err(explain)?.into_inner().status()),
            }
        };
        let answer = block_on(async { Ok(tokio::time::timeout(TIMEOUT, check).await) })?;
        let status = answer.ok().with_context(|| format!("{} did not answer in {TIMEOUT:?}", self.target.server))??;
        ensure!(
            status == ServingStatus::Serving,
            "{} is {}",
            self.service.as_deref().unwrap_or("the server"),
            status.as_str_name()
        );
        Ok(writeln!(io::stdout(), "{}", status.as_str_name())?)
    }
}
