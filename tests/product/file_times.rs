//! Zones, ranges of time, and advice on rows that are out of order.

use crate::{files::solve, support::run};

/// The Unix seconds of two times, as the entry and the exit of the one trade between them.
#[track_caller]
fn seconds(flags: &str, heading: &str, [first, second]: [&str; 2]) -> [Option<i64>; 2] {
    let (answer, _) = solve(flags, format!("{heading},price\n{first},1\n{second},2\n"));
    ["entry_time", "exit_time"].map(|field| answer["trades"][0][field].as_i64().map(|time| time / 1_000_000_000))
}

#[test]
fn zones_come_from_the_cell_the_flag_or_the_heading() {
    // 16:00 UTC on 10 January and on 10 July 2024.
    let expected = [Some(1_704_902_400), Some(1_720_627_200)];
    let (new_york, local) = ("--file-time-zone America/New_York", ["2024-01-10 11:00", "2024-07-10 12:00"]);
    for (flags, heading, times) in [
        ("", "time", ["2024-01-10T16Z", "2024-07-10T16Z"]),
        ("", "time", ["20240110T160000Z", "20240710T180000+0200"]),
        ("", "time", ["2024-01-10 11:00:00 America/New_York", "2024-07-10 12:00:00 America/New_York"]),
        ("", "time", ["2024-01-10 11:00 EST", "2024-07-10 12:00 EDT"]),
        ("", "Time (America/New_York)", local),
        (new_york, "time", local),
        (new_york, "time", ["2024-01-10T16:00Z", "2024-07-10T16:00Z"]),
        (new_york, "time", ["1704902400", "1720627200"]),
    ] {
        assert_eq!(seconds(flags, heading, times), expected, "{flags} {times:?}");
    }
    assert_eq!(seconds("", "time", ["2024-01-10 11:00 IST", "2024-07-10 12:00 IST"]), [None; 2]);
}

#[test]
fn the_hour_that_autumn_repeats_is_told_apart_by_the_order_of_the_rows() {
    let flags = "--file-time-zone America/New_York";
    assert_eq!(
        seconds(flags, "time", ["2024-11-03 01:30", "2024-11-03 01:45"]),
        [Some(1_730_611_800), Some(1_730_612_700)]
    );
    let file = "time,price\n2024-11-03 00:30,3\n2024-11-03 01:30,1\n2024-11-03 01:00,2\n2024-11-03 02:00,1\n";
    assert_eq!(solve(flags, file).0["trades"][0]["exit_time"], 1_730_613_600_000_000_000_i64);
    for flags in [flags.into(), format!("{flags} --sort")] {
        let named = file.replace("0,", "0 ET,");
        assert_eq!(solve(&flags, named).0["trades"][0]["exit_time"], 1_730_613_600_000_000_000_i64);
    }
    run(&format!("solve {flags}"), file.replace("11-03", "11-05")).assert_fails_naming(&["line 4", "no clock change"]);
}

#[test]
fn a_range_takes_in_both_its_ends() {
    let rows = [
        "2023-12-31 23:00,1",
        "2024-01-01 00:00,2",
        "2024-01-31 12:00,4",
        "2024-02-01 03:00,8",
        "2025-01-01 00:00,1e30",
    ];
    let newest_first: Vec<_> = rows.into_iter().rev().collect();
    for (flags, profit) in [
        ("--from 2024 --to 2024", "6"),
        ("--to 2024-01", "3"),
        ("--from 2024-01-31 --to 2024-02-01", "4"),
        ("--to 2024-01-31T12:00", "3"),
        ("--to 2024-01-31T12:00+01:00", "1"),
        ("--to 2024-01-31T12:00Z --file-time-zone America/New_York", "1"),
        ("--from 2030", "0"),
    ] {
        for rows in [&rows[..], &newest_first] {
            assert_eq!(solve(flags, format!("time,price\n{}", rows.join("\n"))).0["profit"], profit, "{flags}");
        }
    }
    run("solve --from 2025 --to 2024", rows.join("\n")).assert_fails_naming(&["--from", "--to"]);
    run("solve --from 2024", "1\n2\n").assert_fails_naming(&["--from", "times"]);
}

#[test]
fn sorting_is_not_advised_where_it_would_be_wrong() {
    let night = "time,price\n2024-03-12 21:00,1\n2024-03-12 23:00,2\n2024-03-12 09:00,3\n2024-03-12 14:00,4\n2024-03-13 21:00,5\n";
    let undated = "session,time,price\nMon,09:30,1\nMon,15:00,2\nTue,09:30,3\nTue,15:00,4\n";
    for file in [night, undated] {
        let output = run("solve", file);
        output.assert_fails_naming(&["line 4", "--time-column none"]);
        assert!(!output.stderr.contains("--sort"), "{}", output.stderr);
    }
}

#[test]
fn times_with_and_without_an_offset_are_ordered_as_moments() {
    for rows in ["2024-03-04 14:30Z,1\n2024-03-04 10:30,3", "2024-03-04 22:30,1\n2024-03-05 04:00Z,3"] {
        let file = format!("time,price\n{rows}\n");
        assert_eq!(solve("--file-time-zone America/New_York", file).0["profit"], "2", "{rows}");
    }
    let file = "time,price\n2024-03-04 10:30,3\n2024-03-04 14:30Z,1\n";
    assert_eq!(solve("--file-time-zone America/New_York", file).0["profit"], "2");
}

#[test]
fn a_time_that_ends_in_no_zone_is_refused() {
    let file = "time,price\n2024-03-04 10:30,3\n2024-03-04 10:31,4\n2024-03-04 10:32 ./x,1\n";
    run("solve", file).assert_fails_naming(&["line 4", "not a time"]);
}
