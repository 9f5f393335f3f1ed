//! One unary call and one live stream: `cargo run --example client -- [URL]`.

use pb::{Include, MaxProfitRequest, Rules, Ticks, WatchMaxProfitRequest, profit_service_client::ProfitServiceClient};

// `docs/clients.md` has the build script that generates this in your own crate.
mod pb {
    tonic::include_proto!("profit.v1");
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).unwrap_or("http://127.0.0.1:50051".into());
    let mut client = ProfitServiceClient::connect(url).await?;
    let prices = [1.0, 3.0, 2.0, 8.0, 4.0, 9.0];
    let rules = Rules { fee: "2".into(), ..Rules::default() };
    let ticks = |prices: &[f64]| Some(Ticks { prices: prices.into(), ..Ticks::default() });

    let request = MaxProfitRequest { rules: Some(rules.clone()), include: None, ticks: ticks(&prices) };
    println!("best profit {}", client.max_profit(request).await?.into_inner().solution.unwrap_or_default().profit);

    let include = Some(Include { trades: true, ..Include::default() });
    let feed = prices.map(|price| WatchMaxProfitRequest {
        rules: Some(rules.clone()),
        include: include.clone(),
        ticks: ticks(&[price]),
    });
    let mut responses = client.watch_max_profit(tokio_stream::iter(feed)).await?.into_inner();
    while let Some(response) = responses.message().await? {
        for trade in response.solution.unwrap_or_default().trades {
            println!("trade {} -> {} earns {}", trade.entry_index, trade.exit_index, trade.profit);
        }
    }
    Ok(())
}
