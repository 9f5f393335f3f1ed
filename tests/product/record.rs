//! A stored series as a feed's record: refusals that stop one series, corrections, merging, and the commands.

use std::fs;

use tonic::Code;
use tonic_types::StatusExt;

use crate::{
    calls::{append, create, get, solve, whole},
    stores::{Store, on_both_stores},
    support::{Server, TRADES, best_with_fee, drain, fee, pb, prices, run, run_in, walk},
};

on_both_stores!(
    another_replica_notices_a_correction_that_keeps_the_count,
    small_blocks_are_merged_and_trimmed_ones_removed,
    resuming_near_the_head_reads_no_old_block
);

#[tokio::test]
async fn a_refused_batch_stops_only_its_own_series() {
    let server = Server::start("");
    for name in ["late", "sound"] {
        create(&server, name, None).await.unwrap();
    }
    let batch = |(name, offset, time): (&str, u64, i64)| pb::StreamTicksRequest {
        name: name.into(),
        offset,
        ticks: Some(pb::Ticks { prices: vec![time as f64], times: vec![time], ..Default::default() }),
        report_errors: true,
    };
    let batches = [("late", 0, 5), ("sound", 0, 1), ("late", 1, 4), ("late", 2, 6), ("none", 0, 1), ("sound", 1, 3)];
    let responses = server.series().stream_ticks(tokio_stream::iter(batches.map(batch))).await.unwrap().into_inner();
    let (responses, ending) = drain(responses).await;
    ending.unwrap();
    let errors = |name: &str| {
        let errors = responses.iter().filter(|reply| reply.name == name).filter_map(|reply| reply.error.as_ref());
        Vec::from_iter(errors.map(|error| (Code::from(error.code), error.next_offset)))
    };
    assert_eq!(errors("late"), [(Code::InvalidArgument, 1), (Code::FailedPrecondition, 1)]);
    assert_eq!((errors("none"), errors("sound")), (vec![(Code::NotFound, 0)], vec![]));
    assert_eq!(get(&server, "sound").await.unwrap().profit, "2");

    let details = append(&server, "late", 9, prices([1])).await.unwrap_err().get_details_error_info().unwrap().metadata;
    assert_eq!((&*details["series"], &*details["next_offset"]), ("late", "1"));
    assert!(responses.iter().filter_map(|reply| reply.error.as_ref()).all(|error| !error.retryable));
    let refused = |code| server.metric(&format!("profit_batches_refused_total{{code=\"{code}\"}}"));
    assert_eq!(
        ["INVALID_ARGUMENT", "FAILED_PRECONDITION", "NOT_FOUND", "DATA_LOSS"].map(refused),
        [1.0, 2.0, 1.0, 0.0]
    );
    assert_eq!(server.metric("profit_ticks_stored_total"), 3.0);
}

async fn another_replica_notices_a_correction_that_keeps_the_count(store: Store) {
    let (feeder, corrector) = (store.serve(), store.serve());
    create(&feeder, "a", None).await.unwrap();
    append(&feeder, "a", 0, prices([1, 90, 2, 3])).await.unwrap();
    let mut watcher = feeder.series().watch_series(pb::WatchSeriesRequest { name: "a".into() }).await.unwrap();
    let mut follower =
        feeder.series().solve_series(pb::SolveSeriesRequest { follow: true, ..whole("a") }).await.unwrap();
    watcher.get_mut().message().await.unwrap();
    follower.get_mut().message().await.unwrap();

    let (name, ticks) = ("a".into(), prices([9, 2, 3]));
    let correction = pb::ReplaceTicksRequest { name, offset: 1, ticks, expected_tick_count: 4, revision: 0 };
    corrector.series().replace_ticks(correction.clone()).await.unwrap();
    assert_eq!(corrector.series().replace_ticks(correction).await.unwrap_err().code(), Code::Aborted);

    let seen = watcher.get_mut().message().await.unwrap().unwrap();
    assert_eq!((seen.revision, &*seen.solution.unwrap().profit), (1, "9"));
    let ending = drain(follower.into_inner()).await.1.unwrap_err();
    assert_eq!(
        (ending.code(), &*ending.get_details_error_info().unwrap().metadata["changed_index"]),
        (Code::Aborted, "1")
    );
    assert_eq!(append(&feeder, "a", 4, prices([5])).await.unwrap(), ("11".into(), 5));
}

async fn small_blocks_are_merged_and_trimmed_ones_removed(store: Store) {
    let (server, series) = (store.serve(), walk(3, 100_000));
    create(&server, "a", fee("3")).await.unwrap();
    for (offset, &price) in (0..).zip(&series[..40]) {
        append(&server, "a", offset, prices([price])).await.unwrap();
    }
    store.wait_for_number("SELECT count(*) FROM @blocks", 1).await;
    assert_eq!(solve(&server, whole("a")).await.unwrap().profit, best_with_fee(&series[..40], 3).to_string());

    append(&server, "a", 40, prices(series[40..].to_vec())).await.unwrap();
    let before = Some(pb::trim_series_request::Before::BeforeIndex(99_900));
    server.series().trim_series(pb::TrimSeriesRequest { name: "a".into(), before }).await.unwrap();
    store.wait_for_number("SELECT count(*) FROM @blocks", 1).await;
    let totals = get(&server, "a").await.unwrap();
    assert_eq!((totals.profit, totals.tick_count), (best_with_fee(&series[99_900..], 3).to_string(), 100_000));
}

async fn resuming_near_the_head_reads_no_old_block(store: Store) {
    let (server, series) = (store.serve(), walk(4, 400_000));
    create(&server, "a", fee("20")).await.unwrap();
    for (offset, batch) in (0..).step_by(40_000).zip(series.chunks(40_000)) {
        append(&server, "a", offset, prices(batch.to_vec())).await.unwrap();
    }
    let request = pb::SolveSeriesRequest { include: TRADES, ..whole("a") };
    let mut expected = solve(&server, request.clone()).await.unwrap();
    expected.trades.retain(|trade| trade.exit_index > 399_000);
    store.execute("UPDATE @blocks SET bytes = substr(bytes, 2) WHERE first_index < 100000").await;
    assert_eq!(
        solve(&server, pb::SolveSeriesRequest { after_index: Some(399_000), ..request }).await.unwrap(),
        expected
    );
}

#[test]
fn an_export_appends_again_to_the_same_totals_and_the_commands_correct_and_trim() {
    let server = Server::start("");
    let series = |arguments: &str, stdin: &str| {
        let arguments = arguments.replace('@', server.folder.path().to_str().unwrap());
        run(&format!("series {arguments} --server {} --json", server.url()), stdin).json()
    };
    let totals = |arguments: &str| {
        let line = series(arguments, "").remove(0);
        ["profit", "achieved_profit", "tick_count"].map(|field| line[field].clone())
    };
    let rules = "--max-position 100 --fee-rate 0.001";
    let stored = totals(&format!("append desk/a examples/prices.csv --fills examples/fills.csv {rules}"));
    series("export desk/a @/ticks.csv --fills @/fills.csv", "");
    assert_eq!(totals(&format!("append copy @/ticks.csv --fills @/fills.csv {rules}")), stored);
    assert_eq!(totals("solve copy"), stored);
    assert!(fs::read_to_string(server.path("ticks.csv")).unwrap().starts_with("time,price\n2025-01-0"));

    series("append desk/b -", "price\n1\n90000\n2\n5\n");
    let names = |arguments| Vec::from_iter(series(arguments, "").into_iter().map(|line| line["name"].clone()));
    assert_eq!(names("list --prefix desk/ --sort profit"), ["desk/b", "desk/a"]);
    assert_eq!(series("replace desk/b - --offset 1", "price\n9\n2\n5\n")[0]["profit"], "11");
    assert_eq!(series("trim desk/b --before-index 2", "")[0]["profit"], "3");
    assert_eq!(series("solve desk/b --fee 1", "")[0]["profit"], "2");
    let ended = series("solve desk/b --follow --end-index 4", "");
    assert_eq!(ended.last().unwrap()["profit"], "3");
}

#[test]
fn the_commands_keep_to_a_stored_session_unless_a_flag_changes_it() {
    let server = Server::start("");
    let series = |arguments: &str, stdin: &str| run(&format!("series {arguments} --server {}", server.url()), stdin);
    // These are 18:00 and 20:00 on 30 January in New York.
    let file = "time,price\n2024-01-30T23:00Z,10\n2024-01-31T01:00Z,14\n";
    assert_eq!(series("append a --session 1d --time-zone America/New_York", file).code, 0);
    for (flags, profit) in [("", "4"), ("--session 1d", "4"), ("--time-zone UTC", "0"), ("--day-starts 19:00", "0")] {
        assert_eq!(series(&format!("solve a --json {flags}"), "").json()[0]["profit"], profit, "{flags}");
    }
    assert_eq!(series("solve a --json --periods 1d", "").json()[0]["periods"].as_array().unwrap().len(), 1);
    assert_eq!(series("export a --from 2024-01-30T19:00", "").stdout, "time,price\n2024-01-31T01:00:00Z,14\n");
    assert_eq!(series("trim a --before 2024-01-30T19:00 --json", "").json()[0]["first_index"], 1);
}

#[test]
fn mistaken_commands_store_and_write_nothing() {
    let server = Server::start("");
    let series =
        |arguments: &str| run_in(&server.folder, &format!("series {arguments} --server {}", server.url()), "1\n2\n");
    series("append a --offset 9").assert_fails_naming(&["--offset"]);
    assert!(series("list --json").json().is_empty());
    assert_eq!(series("append a").code, 0);
    series("solve a --from 2025 --to 2024").assert_fails_naming(&["swap"]);
    series("export a same.csv --fills same.csv").assert_fails_naming(&["same.csv", "both"]);
    assert!(!server.path("same.csv").exists());
}
