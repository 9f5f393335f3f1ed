//! Metrics and logs.

use tokio_stream::iter;

use crate::support::{Server, assert_serves, fee, pb, prices, wait_for};

#[tokio::test(flavor = "multi_thread")]
async fn each_call_is_one_json_line_and_one_count() {
    let server = Server::start("--log-format json");
    assert_serves(&mut server.profit()).await;
    let ticks = (0..100).map(|price| pb::StreamMaxProfitRequest { ticks: prices([price]), ..Default::default() });
    server.profit().stream_max_profit(iter(ticks)).await.unwrap();
    server.profit().max_profit(pb::MaxProfitRequest { rules: fee("\"\n"), ..Default::default() }).await.unwrap_err();
    let mut raw = tonic::client::Grpc::new(server.channel());
    raw.ready().await.unwrap();
    raw.unary(tonic::Request::new(()), "/made.Up/Path".parse().unwrap(), tonic_prost::ProstCodec::<(), ()>::default())
        .await
        .unwrap_err();
    let lines = wait_for("the log", || {
        Some(server.log()).filter(|log| log.matches("profit::call").count() == 4 && log.ends_with('\n'))
    });

    let lines: Vec<serde_json::Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 2 + 4);
    for (method, code) in [
        ("MaxProfit", "OK"),
        ("StreamMaxProfit", "OK"),
        ("MaxProfit", "INVALID_ARGUMENT"),
        ("Unknown", "UNIMPLEMENTED"),
    ] {
        assert!(
            lines.iter().any(|line| line["method"] == method && line["code"] == code),
            "{method} {code}: {lines:?}"
        );
        assert_eq!(server.metric(&format!("profit_calls_total{{method=\"{method}\",code=\"{code}\"}}")), 1.0);
    }
    assert_eq!(
        (server.metric("profit_ticks_total"), server.metric("profit_call_seconds_count{method=\"MaxProfit\"}")),
        (106.0, 2.0)
    );
    assert!(!server.metrics().contains("made.Up"));
}
