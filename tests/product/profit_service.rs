//! `MaxProfit` and `StreamMaxProfit`.

use tokio_stream::iter;
use tonic::Code;
use tonic_types::StatusExt;

use crate::support::{Server, TRADES, assert_refused, best_with_fee, fee, pb, prices, walk};

fn cap(max_trades: u32) -> Option<pb::Rules> {
    Some(pb::Rules { max_trades: Some(max_trades), ..Default::default() })
}

async fn solve(
    server: &Server,
    rules: Option<pb::Rules>,
    include: Option<pb::Include>,
    ticks: Option<pb::Ticks>,
) -> tonic::Result<pb::Solution> {
    Ok(server.profit().max_profit(pb::MaxProfitRequest { rules, include, ticks }).await?.into_inner().solution.unwrap())
}

async fn stream(server: &Server, messages: Vec<pb::StreamMaxProfitRequest>) -> tonic::Result<pb::Solution> {
    Ok(server.profit().stream_max_profit(iter(messages)).await?.into_inner().solution.unwrap())
}

fn batch(rules: Option<pb::Rules>, ticks: Option<pb::Ticks>) -> pb::StreamMaxProfitRequest {
    pb::StreamMaxProfitRequest { rules, include: None, ticks }
}

#[tokio::test]
async fn the_three_classic_methods_and_no_file_written() {
    let (server, six) = (Server::start(""), || prices([3, 2, 6, 5, 0, 3]));
    assert_eq!(solve(&server, cap(2), None, six()).await.unwrap().profit, "7");
    assert_eq!(solve(&server, fee("2"), None, prices([1, 3, 2, 8, 4, 9])).await.unwrap().profit, "8");
    let tables = solve(&server, cap(1), Some(pb::Include { curves: true, ..Default::default() }), six()).await.unwrap();
    assert_eq!((tables.forward.concat(), tables.reverse.concat()), ("004444".into(), "443330".into()));
    let frontier = Some(pb::Include { frontier: true, ..Default::default() });
    assert_eq!(solve(&server, cap(1_000_000_000), frontier, six()).await.unwrap().frontier, ["4", "7"]);
    assert_eq!(solve(&server, None, None, None).await.unwrap().profit, "0");
    assert_eq!(stream(&server, Vec::new()).await.unwrap().profit, "0");
    assert!(!server.path("profit.db").exists());
}

#[tokio::test]
async fn a_trade_carries_its_quotes_times_costs_and_score() {
    let ticks = pb::Ticks {
        bids: vec![10.0, 7.5, 9.005],
        asks: vec![10.5, 8.0, 9.5],
        times: vec![-5, 0, 7],
        positions: vec![0, 1, 1],
        ..Default::default()
    };
    let rules = pb::Rules {
        fee_rate: "0.01".into(),
        direction: pb::Direction::Short.into(),
        scale: Some(2),
        ..fee("0.1").unwrap()
    };
    let solution = solve(&Server::start(""), Some(rules), TRADES, Some(ticks)).await.unwrap();
    let expected = pb::Trade {
        side: pb::Side::Short.into(),
        entry_index: 0,
        exit_index: 1,
        entry_price: "10".into(),
        exit_price: "8".into(),
        profit: "1.72".into(),
        entry_time: Some(-5),
        exit_time: Some(0),
        settled_index: Some(2),
        ..Default::default()
    };
    assert_eq!(solution.trades, [expected]);
    assert_eq!(
        (solution.rounded_count, &*solution.achieved_profit, solution.capture_ratio),
        (1, "0.73", Some(0.73 / 1.72))
    );
}

#[tokio::test]
async fn one_price_a_message_and_large_batches_give_the_unary_plan() {
    let (server, series) = (Server::start(""), walk(1, 150_000));
    for (length, width) in [(3000, 1), (150_000, 100_000)] {
        let series = &series[..length];
        let whole = solve(&server, fee("9"), TRADES, prices(series.to_vec())).await.unwrap();
        assert_eq!(whole.profit, best_with_fee(series, 9).to_string());
        let opening = pb::StreamMaxProfitRequest { rules: fee("9"), include: TRADES, ticks: None };
        let batches = series.chunks(width).map(|chunk| batch(fee("9.0"), prices(chunk.to_vec())));
        assert_eq!(stream(&server, [opening].into_iter().chain(batches).collect()).await.unwrap(), whole);
    }
}

#[tokio::test]
async fn bad_ticks_are_named_by_field_and_index_in_the_whole_series() {
    let server = Server::start("");
    let rules = Some(pb::Rules { scale: Some(9), ..Default::default() });
    let good = pb::Ticks { times: vec![1, 2], positions: vec![0, 0], ..prices([1, 2]).unwrap() };
    let unpriced = pb::Ticks { prices: Vec::new(), times: vec![2, 3], ..good.clone() };
    let next = pb::Ticks { prices: vec![1.0, 2.0], ..unpriced.clone() };
    for (field, ticks) in [
        ("ticks.prices[3]", pb::Ticks { prices: vec![1.0, f64::NAN], ..next.clone() }),
        ("ticks.prices[2]", pb::Ticks { prices: vec![f64::NEG_INFINITY, 1.0], ..next.clone() }),
        ("ticks.asks[3]", pb::Ticks { bids: vec![1.0, 1.0], asks: vec![1.0, 5e9], ..unpriced.clone() }),
        ("ticks.asks[3]", pb::Ticks { bids: vec![1.0, 1.0], asks: vec![1.0], ..unpriced.clone() }),
        ("ticks.fixed_prices[3]", pb::Ticks { fixed_prices: vec![1, i64::MIN], ..unpriced.clone() }),
        (
            "ticks.fixed_bids[2]",
            pb::Ticks { fixed_bids: vec![i64::MIN, 0], fixed_asks: vec![i64::MAX / 4, 0], ..unpriced.clone() },
        ),
        ("ticks.times[2]", pb::Ticks { times: vec![1, 3], ..next.clone() }),
        ("ticks.times[3]", pb::Ticks { times: vec![3, 2], ..next.clone() }),
        ("ticks.times[2]", pb::Ticks { times: Vec::new(), ..next.clone() }),
        ("ticks.times[2]", unpriced.clone()),
        ("ticks.positions[3]", pb::Ticks { positions: vec![1, 2], ..next.clone() }),
        ("ticks", pb::Ticks { fixed_prices: vec![1, 2], ..next.clone() }),
    ] {
        let status = stream(&server, vec![batch(rules.clone(), Some(good.clone())), batch(None, Some(ticks))])
            .await
            .unwrap_err();
        assert_eq!(status.get_details_bad_request().unwrap().field_violations[0].field, field, "{status}");
        assert_refused::<()>(Err(status), Code::InvalidArgument, &[field]);
    }
}

#[tokio::test]
async fn bad_rules_are_named() {
    let (server, log) = (Server::start(""), pb::Objective::LogReturn.into());
    let rate = |rate: &str| pb::Rules { fee_rate: rate.into(), ..Default::default() };
    for (field, rules) in [
        ("rules.fee", fee("-1").unwrap()),
        ("rules.fee", fee("1e-18").unwrap()),
        ("rules.fee", fee("1e300").unwrap()),
        ("rules.fee", fee("1e-9999").unwrap()),
        ("rules.fee", pb::Rules { objective: log, ..fee("1").unwrap() }),
        ("rules.fee_rate", rate("1")),
        ("rules.fee_rate", rate("-0.1")),
        ("rules.fee_rate", rate("0.000000001")),
        ("rules.fee_rate", rate("1%")),
        ("rules.scale", pb::Rules { scale: Some(u32::MAX), ..Default::default() }),
        ("rules.direction", pb::Rules { direction: 9, ..Default::default() }),
        ("rules.objective", pb::Rules { objective: -1, ..Default::default() }),
        ("ticks.prices[1]", pb::Rules { objective: log, ..Default::default() }),
    ] {
        assert_refused(
            solve(&server, Some(rules), None, prices([1, 0])).await,
            Code::InvalidArgument,
            &[&format!("{field}: ")],
        );
    }
    assert!(solve(&server, fee("-1e9999"), None, None).await.unwrap_err().message().len() < 1000);
    let changed = vec![batch(fee("1"), prices([1, 2])), batch(fee("2"), None)];
    assert_refused(stream(&server, changed).await, Code::InvalidArgument, &["rules", "tick 2"]);
    let late = vec![batch(None, None), pb::StreamMaxProfitRequest { include: TRADES, ..Default::default() }];
    assert_refused(stream(&server, late).await, Code::InvalidArgument, &["include"]);
    let curves = pb::StreamMaxProfitRequest {
        include: Some(pb::Include { curves: true, ..Default::default() }),
        ..Default::default()
    };
    assert_refused(stream(&server, vec![curves]).await, Code::InvalidArgument, &["include.curves", "MaxProfit"]);
}

#[tokio::test]
async fn a_reply_is_refused_only_past_what_a_stock_client_accepts() {
    let (server, zigzag) = (Server::start(""), |trades: i64| prices((0..2 * trades).map(|at| 1 + at % 2)));
    let largest = solve(&server, None, TRADES, zigzag(168_000)).await.unwrap();
    assert!(prost::Message::encoded_len(&largest) > 4_100_000);
    assert_refused(solve(&server, None, TRADES, zigzag(170_000)).await, Code::ResourceExhausted, &["WatchMaxProfit"]);
    let curves = Some(pb::Include { curves: true, ..Default::default() });
    assert_refused(solve(&server, None, curves, zigzag(400_000)).await, Code::ResourceExhausted, &["include.curves"]);
}
