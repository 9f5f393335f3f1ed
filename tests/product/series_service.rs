//! `SeriesService`, on both stores.

use std::collections::HashMap;

use tokio_stream::iter;
use tonic::Code;

use crate::{
    calls::{append, create, delete, get, solve, whole},
    stores::{Store, on_both_stores},
    support::{TRADES, assert_refused, best_with_fee, drain, fee, pb, prices, walk},
};

on_both_stores!(
    retries_are_safe_and_refused_batches_store_nothing,
    names_are_any_text_and_pages_cover_them_all,
    one_stream_feeds_many_series,
    a_bad_batch_ends_a_stream_after_the_good_ones_before_it,
    replicas_see_each_others_appends_and_deletions,
    stored_ticks_are_solved_under_other_rules_and_over_ranges,
);

async fn retries_are_safe_and_refused_batches_store_nothing(store: Store) {
    let (mut server, rules) = (store.serve(), Some(pb::Rules { scale: Some(1), ..fee("2").unwrap() }));
    assert_refused(append(&server, "a", 0, prices([1])).await, Code::NotFound, &["\"a\""]);
    assert_eq!(create(&server, "a", rules.clone()).await.unwrap().rules, rules);
    create(&server, "a", rules).await.unwrap();
    assert_refused(create(&server, "a", fee("3")).await, Code::AlreadyExists, &["rules"]);
    let doubles = |prices: &[f64]| Some(pb::Ticks { prices: prices.into(), ..Default::default() });
    for _ in 0..2 {
        assert_eq!(append(&server, "a", 0, doubles(&[1.0, 3.0, 2.01])).await.unwrap(), ("0".into(), 3));
    }
    let overlapping = Some(pb::Ticks { fixed_prices: vec![20, 80], ..Default::default() });
    assert_eq!(append(&server, "a", 2, overlapping).await.unwrap(), ("5".into(), 4));
    assert_refused(append(&server, "a", 2, prices([2, 7, 4])).await, Code::AlreadyExists, &["tick 3"]);
    for offset in [5, u64::MAX] {
        assert_refused(append(&server, "a", offset, prices([1])).await, Code::FailedPrecondition, &["offset is 4"]);
    }
    assert_refused(append(&server, "a", 4, doubles(&[100.0, f64::NAN])).await, Code::InvalidArgument, &["prices[5]"]);
    assert_eq!(append(&server, "a", 4, prices([4])).await.unwrap(), ("5".into(), 5));
    server.restart();
    assert_eq!(append(&server, "a", 5, None).await.unwrap(), ("5".into(), 5));
    assert_eq!(append(&server, "a", 5, prices([9])).await.unwrap(), ("8".into(), 6));
    assert_eq!(get(&server, "a").await.unwrap().rounded_count, 1);
}

async fn names_are_any_text_and_pages_cover_them_all(store: Store) {
    let server = store.serve();
    let mut names =
        ["a", "A", "'; DROP TABLE series; --", "nul\0byte", "株価", "%", &"x".repeat(1024)].map(String::from);
    for name in &names {
        create(&server, name, None).await.unwrap();
    }
    for name in ["", &"x".repeat(1025)] {
        assert_refused(create(&server, name, None).await, Code::InvalidArgument, &["name"]);
    }
    let (mut listed, mut page_token) = (Vec::new(), String::new());
    for _ in 0..3 {
        let page = server
            .series()
            .list_series(pb::ListSeriesRequest { page_size: 3, page_token, ..Default::default() })
            .await
            .unwrap()
            .into_inner();
        listed.extend(page.series.into_iter().map(|series| series.name));
        page_token = page.next_page_token;
    }
    names.sort();
    assert_eq!((&listed[..], &*page_token), (&names[..], ""));
}

async fn one_stream_feeds_many_series(store: Store) {
    let (server, series) = (store.serve(), [1, 2, 3, 4, 5].map(|seed| walk(seed, 1500)));
    for number in 0..series.len() {
        create(&server, &number.to_string(), fee("3")).await.unwrap();
    }
    let tick = |at: usize, number: usize| pb::StreamTicksRequest {
        report_errors: false,
        name: number.to_string(),
        offset: at as u64,
        ticks: prices([series[number][at]]),
    };
    let requests: Vec<_> =
        (0..1000).chain(500..1500).flat_map(|at| (0..5).map(move |number| tick(at, number))).collect();
    let (responses, ending) = drain(server.series().stream_ticks(iter(requests)).await.unwrap().into_inner()).await;
    ending.unwrap();
    let mut acknowledged = HashMap::new();
    for pb::StreamTicksResponse { name, solution, .. } in responses {
        let (solution, prices) = (solution.unwrap(), &series[name.parse::<usize>().unwrap()]);
        assert_eq!(solution.profit, best_with_fee(&prices[..solution.tick_count as usize], 3).to_string());
        assert!(acknowledged.insert(name, solution.tick_count) <= Some(solution.tick_count));
    }
    assert_eq!(acknowledged.into_values().collect::<Vec<_>>(), [1500; 5]);
    assert!(server.metric("profit_commit_seconds_count") < 3750.0, "appends share commits");
}

async fn a_bad_batch_ends_a_stream_after_the_good_ones_before_it(store: Store) {
    let server = store.serve();
    create(&server, "a", None).await.unwrap();
    let ticks = |offset| prices([if offset == 137 { i64::MAX } else { offset as i64 }]);
    let requests = (0..200).map(move |offset| pb::StreamTicksRequest {
        name: "a".into(),
        offset,
        ticks: ticks(offset),
        report_errors: false,
    });
    let (responses, ending) = drain(server.series().stream_ticks(iter(requests)).await.unwrap().into_inner()).await;
    assert_refused(ending, Code::InvalidArgument, &["prices[137]"]);
    let stored = get(&server, "a").await.unwrap();
    assert_eq!((&*stored.profit, Some(&stored)), ("136", responses.last().unwrap().solution.as_ref()));
}

async fn replicas_see_each_others_appends_and_deletions(store: Store) {
    let (one, other) = (store.serve(), store.serve());
    create(&one, "a", None).await.unwrap();
    let mut watcher =
        other.series().watch_series(pb::WatchSeriesRequest { name: "a".into() }).await.unwrap().into_inner();
    assert_eq!(watcher.message().await.unwrap().unwrap().solution.unwrap().tick_count, 0);
    for (offset, server) in (0..).zip([&one, &other, &one, &other]) {
        assert_eq!(
            append(server, "a", offset, prices([offset as i64])).await.unwrap(),
            (offset.to_string(), offset + 1)
        );
        assert_eq!(watcher.message().await.unwrap().unwrap().solution.unwrap().tick_count, offset + 1);
    }
    let (first, second) = tokio::join!(append(&one, "a", 4, prices([50])), append(&other, "a", 4, prices([70])));
    assert_ne!(first.is_ok(), second.is_ok());
    assert_eq!(get(&one, "a").await.unwrap().profit, if first.is_ok() { "50" } else { "70" });
    assert_refused(first.and(second), Code::AlreadyExists, &["tick 4"]);

    append(&other, "a", 5, prices([0])).await.unwrap();
    delete(&one, "a").await;
    assert_refused(drain(watcher).await.1, Code::NotFound, &[]);
    create(&one, "a", fee("1")).await.unwrap();
    append(&one, "a", 0, prices([9; 6])).await.unwrap();
    assert_eq!(append(&other, "a", 6, prices([12])).await.unwrap(), ("2".into(), 7), "the old series was cached");
}

async fn stored_ticks_are_solved_under_other_rules_and_over_ranges(store: Store) {
    let (server, series) = (store.serve(), walk(6, 90_000));
    let timed = |range: std::ops::Range<usize>| {
        Some(pb::Ticks {
            times: range.clone().map(|at| at as i64 / 2).collect(),
            ..prices(series[range].to_vec()).unwrap()
        })
    };
    create(&server, "a", Some(pb::Rules { scale: Some(2), ..fee("40").unwrap() })).await.unwrap();
    for range in [0..10, 10..80_000, 80_000..90_000] {
        append(&server, "a", range.start as u64, timed(range)).await.unwrap();
    }
    assert_eq!(solve(&server, whole("a")).await.unwrap(), get(&server, "a").await.unwrap());
    let asked = pb::SolveSeriesRequest { rules: fee("7"), include: TRADES, ..whole("a") };
    for (range, request) in [
        (0..90_000, asked.clone()),
        (5..70_001, pb::SolveSeriesRequest { start_index: Some(5), end_index: Some(70_001), ..asked.clone() }),
        (40_000..85_000, pb::SolveSeriesRequest { start_time: Some(20_000), end_time: Some(42_500), ..asked.clone() }),
        (90_000..90_000, pb::SolveSeriesRequest { start_index: Some(u64::MAX), ..asked.clone() }),
    ] {
        let request_of_range = pb::MaxProfitRequest { rules: fee("7"), include: TRADES, ticks: timed(range.clone()) };
        let mut expected = server.profit().max_profit(request_of_range).await.unwrap().into_inner().solution.unwrap();
        for trade in &mut expected.trades {
            let indices = [&mut trade.entry_index, &mut trade.exit_index].into_iter().chain(&mut trade.settled_index);
            indices.for_each(|index| *index += range.start as u64);
        }
        assert!(solve(&server, request).await.unwrap() == expected, "{range:?}");
    }
    let rescaled =
        pb::SolveSeriesRequest { rules: Some(pb::Rules { scale: Some(3), ..Default::default() }), ..whole("a") };
    assert_refused(solve(&server, rescaled).await, Code::InvalidArgument, &["rules.scale"]);
}
