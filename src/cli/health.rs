//! `profit health`.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Context, ensure};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use super::client::{Target, block_on, connect, explain};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Health {
    #[command(flatten)]
    target: Target,
}

impl Health {
    pub fn run(self) -> anyhow::Result<()> {
        let check = async {
            let mut client = connect!(HealthClient, self.target.options, &self.target.server);
            anyhow::Ok(client.check(HealthCheckRequest::default()).await.map_err(explain)?.into_inner().status())
        };
        let answer = block_on(async { Ok(tokio::time::timeout(TIMEOUT, check).await) })?;
        let status = answer.ok().with_context(|| format!("{} did not answer in {TIMEOUT:?}", self.target.server))??;
        ensure!(status == ServingStatus::Serving, "the server is {}", status.as_str_name());
        Ok(writeln!(io::stdout(), "{}", status.as_str_name())?)
    }
}
