//! Price files as people have them.

use std::io::Write;

use serde_json::Value;

use crate::support::{best_with_fee, run, walk};

#[track_caller]
pub fn solve(flags: &str, file: impl AsRef<[u8]>) -> (Value, String) {
    let output = run(&format!("solve --json {flags}"), &file);
    assert_eq!(output.code, 0, "{}: {}", String::from_utf8_lossy(file.as_ref()), output.stderr);
    (output.json().remove(0), output.stderr)
}

/// Every file below holds 998.5, 1200.25, 1100 and 1150, oldest first: 251.75 one way and 100.25 the other.
#[track_caller]
pub fn assert_clean(flags: &str, file: impl AsRef<[u8]>) {
    let (answer, notes) = solve(flags, &file);
    let totals = (answer["profit"].as_str(), answer["tick_count"].as_u64());
    assert_eq!(totals, (Some("251.75"), Some(4)), "{}\n{notes}", String::from_utf8_lossy(file.as_ref()));
}

/// The best profit of each series, both as a whole file and as a feed.
#[track_caller]
pub fn assert_alike(flags: &str, file: &str, profits: &[&str]) {
    for command in ["solve", "watch"] {
        let output = run(&format!("{command} --json {flags}"), file);
        assert!(output.code == 0 && !output.stderr.contains("warning"), "{command} {flags}\n{file}\n{}", output.stderr);
        let mut totals = output.json();
        totals.retain(|line| line.get("event").is_none_or(|event| event == "done"));
        assert_eq!(Vec::from_iter(totals.iter().map(|line| &line["profit"])), profits, "{command} {flags}\n{file}");
    }
}

/// Refused, both as a whole file and as a feed.
#[track_caller]
pub fn assert_doubted(flags: &str, file: &str, words: &[&str]) {
    for command in ["solve", "watch"] {
        let output = run(&format!("{command} {flags}"), file);
        let error = output.stderr.lines().last().unwrap_or_default();
        assert!(
            output.code == 1 && words.iter().all(|word| error.contains(word)),
            "{command}\n{file:.900}\n{output:?}"
        );
    }
}

pub const CLEAN: &str = "Date,Close\n2024-03-11,998.5\n2024-03-12,1200.25\n2024-03-13,1100\n2024-03-14,1150\n";

/// `head`, then `row` four times with `D` for the day and `P` for the price, in both orders where it has a day.
pub fn assert_layout(head: &str, row: &str, prices: [&str; 4]) {
    let rows: Vec<String> =
        (11..).zip(prices).map(|(day, price)| row.replace('D', &day.to_string()).replace('P', price) + "\n").collect();
    assert_clean("", format!("{head}{}", rows.concat()));
    if row.contains('D') {
        assert_clean("", format!("{head}{}", rows.into_iter().rev().collect::<String>()));
    }
}

pub const PLAIN: [&str; 4] = ["998.5", "1200.25", "1100", "1150"];

#[test]
fn separators_titles_and_headers() {
    for (head, row) in [
        ("", "P"),
        ("XYZ\n", "P"),
        ("", "2024-03-D,P"),
        ("", "2024-03-D P"),
        ("Date   Open  Close\n", "2024-03-D  7   P"),
        ("DATE | volume | CLOSE \r\n\r\n", " 2024-03-D | 7 | P \r"),
        ("sep=;\nDatum;Eröffnung;Schluss\n", "D.03.2024;7;P"),
        ("Prices of 2024, in USD\nExported,2024-04-01\nRows,4\n\nDate,Open,Close\n", "2024-03-D,7,P\n,,"),
        ("Report for March 2024\nDate,XYZ\n", "2024-03-D,P"),
        ("Ticker,XYZ,XYZ\nPrice,Open,Close\nDate,,\n", "2024-03-D,7,P"),
        (",when,XYZ\n", "5,2024-03-D,P"),
        ("Date,7203\n", "2024-03-D,P"),
        (",0\n", "2024-03-D,P"),
        ("# exported\ndate\tAdj Close\tPrev Close\tXYZ.Close\n", "2024-03-D\t1\t2\tP\t"),
        ("Date,Open,Last Price (USD),Note\n", "2024-03-D,7,P,\"a note,\non two lines\""),
        ("<TICKER>,<DATE>,<TIME>,<CLOSE>\n", "XYZ,20240311,09D00,P"),
        ("date,time,price\n", "11/03/2024,9:D AM,P"),
        ("date,timestamp,bid,ask\n", "2024-03-11,17101D000000,P,P"),
        ("", "17101D000,P"),
        ("time,bid,ask,last\n", "2024-03-D,P,P,0"),
        ("time,bid,ask,last\n", "2024-03-D,P,P,"),
        ("price,startTime\n", "P,17101D000000"),
        ("Date,XYZ,Volume\n", "2024-03-D,P,7"),
        ("Expiry Date,Date,Close\n", "2024-03-28,2024-03-D,P"),
        ("Day,Month,Year,XYZ\n", "D,3,2024,P"),
        ("Date,Hour,Price\n", "2024-03-11,D,P"),
        ("Year,Price\n", "20D,P"),
        ("Date,Close\n", "D-Mar,P"),
        ("일자,종가\n", "2024년 03월 D일,P"),
        ("<DATE>;<TIME>;<CLOSE>\n", "240311;00D00;P"),
        ("Open,Close\n", "2024-03-D,7,P"),
        ("Date,Close\n", "5,2024-03-D,P"),
        ("", "{\"t\": \"2024-03-D\", \"Close\": P, \"tags\": [1]}"),
        ("", "[17101D000000, \"P\"]"),
    ] {
        assert_layout(head, row, PLAIN);
    }
    for file in [
        CLEAN.replace('\n', "\r"),
        CLEAN.replace("2024-03-13", "Date,Close\n2024-03-13"),
        format!("{CLEAN}\n\"Downloaded from a vendor, all rights reserved\"\n"),
        "998.5, 1200.25, 1100, 1150".into(),
        "998.5 1200.25 1100 1150\n".into(),
    ] {
        assert_clean("", file);
    }
}

#[test]
fn number_styles() {
    assert_layout("Date,Price\n", "2024-03-D,\"$P\"", ["998.50", "1,200.25", "1,100", "1,150"]);
    assert_layout("Datum;Kurs\n", "D.03.2024;P €", ["998,5", "1.200,25", "1.100", "1.150"]);
    assert_layout("", "D/03/2024\tP", ["998,5", "1\u{a0}200,25", "1 100", "1'150"]);
    assert_layout("Kurs\n", "P", ["998,5", "1200,25", "1100", "1150"]);
    assert_layout("", "P", ["998,5", "1200,25", "1100", "1150"]);
    assert_layout("", "P", ["9.985e2", "1.20025E+03", "+1100", "115e1"]);
    assert_eq!(solve("", "1\n0.1234567890123456789012\n-1\n0\n").0["profit"], "1");
    assert_eq!(solve("", "9007199254740993\n9007199254740994\n").0["profit"], "1");
    assert_eq!(solve("", "1.5e-17\n4.5e-17\n").0["profit"], "0.00000000000000003");
    let (answer, notes) = solve("--scale 1", "1.05\n1.5\n2.75\n");
    assert!(
        answer["profit"] == "1.8" && answer["rounded_count"] == 2 && notes.contains("2 prices rounded"),
        "{answer} {notes}"
    );
}

#[test]
fn an_ambiguous_number_is_refused_until_a_flag_or_another_column_settles_it() {
    for file in [
        "Datum;Kurs\n11.03.2024;1.100\n12.03.2024;1.150\n",
        "Date,Price\n2024-03-11,\"1,100\"\n2024-03-12,\"1,150\"\n",
        "1,100\n1,150\n",
    ] {
        run("solve", file).assert_fails_naming(&["--decimal", "100"]);
        let mut profits =
            ["point", "comma"].map(|mark| solve(&format!("--decimal {mark}"), file).0["profit"].to_string());
        profits.sort();
        assert_eq!(profits, ["\"0.05\"", "\"50\""]);
    }
    assert_eq!(solve("", "Datum;Kurs;Hoch\n11.03.2024;1.100;1.100,5\n12.03.2024;1.150;1.200\n").0["profit"], "50");
}

#[test]
fn encodings_json_and_gzip() {
    let utf16 =
        |order: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(order).collect::<Vec<u8>>();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let latin_title = [b"Kurs\xfcbersicht\n", CLEAN.as_bytes()].concat();
    for file in [
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        format!("\u{feff}{CLEAN}").into(),
        gzip.finish().unwrap(),
        latin_title,
    ] {
        assert_clean("", file);
    }
    for file in [
        "[998.5, null, 1200.25,\n 1.1e3, \"1150\"]",
        "[998.5, NaN, 1200.25, 1100, 1150]",
        r#"{"columns": ["Open", "Close"], "index": [1710400000, 1710300000, 1710200000, 1710100000], "data": [[7, 1150], [7, 1100], [7, 1200.25], [7, 998.5]]}"#,
        r#"{"Date": {"0": 4, "1": 3, "2": 2, "3": 1}, "Close": {"0": 1150, "1": 1100, "2": 1200.25, "3": 998.5}}"#,
        r#"{"2024-03-14": 1150, "2024-03-13": 1100, "2024-03-12": 1200.25, "2024-03-11": 998.5}"#,
        r#"{"Meta": {"a": "b"}, "Daily": {"2024-03-14": {"4. close": "1150"}, "2024-03-13": {"4. close": "1100"}, "2024-03-12": {"4. close": "1200.25"}, "2024-03-11": {"4. close": "998.5"}}}"#,
        r#"{"caps": [[1, 2]], "prices": [[1710100000, 998.5], [1710200000, 1200.25], [1710300000, 1100], [1710400000, 1150]]}"#,
        r#"{"name": "XYZ", "prices": [998.5, 1200.25, 1100, 1150]}"#,
        r#"{"t": [4, 3, 2, 1], "close": [1150, 1100, 1200.25, 998.5]}"#,
        r#"{"ok": true, "rows": [{"price": 1150, "time": 4}, {"time": 3, "price": 1100}, {"time": 2}, {"time": 2, "price": 1200.25}, {"time": 1, "price": 998.5}]}"#,
    ] {
        assert_clean("", file);
    }
}

#[test]
fn faults_are_refused_with_their_line() {
    for (from, to, words) in [
        ("1100", "eleven", &["line 4", "eleven"][..]),
        ("998.5", "1.2M", &["line 2", "1.2M"]),
        ("1100", "inf", &["line 4", "inf"]),
        ("1100", "1,100", &["line 4", "3 fields"]),
        ("998.5", "1,998.5", &["line 2", "3 fields"]),
        ("1100", "\"1100,5\"", &["line 4", "line 2"]),
        ("1100", "\"1100", &["line 4", "quote"]),
        ("1100", "1e30", &["line 4", "beyond"]),
        ("03-13", "03-01", &["line 4", "--sort"]),
        ("2024-03-14", "Total", &["line 5", "Total"]),
        ("2024-03-13,1100", "see the note below", &["line 4", "see the note"]),
    ] {
        for ending in ["\n", "\r\n"] {
            run("solve", CLEAN.replace(from, to).replace('\n', ending))
                .assert_fails_naming(&[&["stdin"], words].concat());
        }
    }
    for (flags, file, words) in [
        ("", "1\n\n\n2\nthree\n", &["line 5", "three"][..]),
        ("", "// prices\n[1, 2]\n", &["line 1", "comments"]),
        ("", "1O\n5\n6\n", &["line 1", "1O"]),
        ("", "date,value,volume\n2024-03-11,1.5 XAU,10\n", &["--column"]),
        ("", "date,close\n2024-03-11,\n2024-03-12,null\n", &["every row"]),
        ("", "Date,Price\n2024-03-11,1,010.25\n2024-03-12,1,011.25\n", &["line 2", "3 fields"]),
        ("", "date,close\n31-Jan,1\n01-Feb,5\n", &["--date-order"]),
        ("", "price\none\n2\n", &["line 2", "one"]),
        ("", "[Infinity, 1, 2]", &["line 1", "JSON"]),
        ("", "[1,\n2,\ntrue]", &["line 3", "true"]),
        ("", "{\"price\": 1}\n{\"price\": \n", &["line 2", "JSON"]),
        ("", "date,AAA,BBB\n2024-03-11,1,2\n", &["AAA", "BBB", "--column"]),
        ("", "just some words\nand more words\n", &["no row holds a number"]),
        ("", "PK\x03\x04 and so on", &["zip file is damaged"]),
        ("--column Open", CLEAN, &["Open", "Date", "Close"]),
        ("--objective log-return", "1\n0\n", &["line 2", "above 0"]),
        ("--position-column 2", "price,held\n1,2e12\n", &["line 2", "1e12"]),
    ] {
        run(&format!("solve {flags}"), file).assert_fails_naming(words);
    }
}

#[test]
fn missing_prices_are_skipped_and_counted() {
    let gaps = "2024-03-12,\n2024-03-12,N/A\n2024-03-12,null\n2024-03-12,.\n2024-03-12,NaN\n2024-03-13";
    assert_clean("", CLEAN.replace("2024-03-13", gaps));
    assert!(
        solve("", CLEAN.replace("2024-03-13", gaps)).1.contains("5 rows skipped for a missing price, first on line 4")
    );
}

#[test]
fn order_comes_from_the_times() {
    let timed = |times: [&str; 4], prices: [usize; 4]| {
        format!(
            "time,price\n{}",
            times.iter().zip(prices).map(|(time, at)| format!("{time},{}\n", PLAIN[at])).collect::<String>()
        )
    };
    let on_the_night = |times: [&str; 4]| times.map(|time| format!("2024-10-27 {time}"));
    let (autumn, minutes) =
        (on_the_night(["02:30", "02:59", "02:00", "03:10"]), on_the_night(["09:03", "09:02", "09:01", "09:00"]));
    for (flags, file, note) in [
        ("", timed(autumn.each_ref().map(|time| &**time), [0, 1, 2, 3]), "clock change"),
        ("", timed(minutes.each_ref().map(|time| &**time), [3, 2, 1, 0]), "newest first"),
        ("", timed(["04/01/2024", "03/01/2024", "02/01/2024", "01/01/2024"], [3, 2, 1, 0]), "newest first"),
        ("", timed(["30/01/24", "31/01/24", "01/02/24", "02/02/24"], [0, 1, 2, 3]), "times from"),
        ("", timed(["1700000000", "1700000000", "1700000000001", "1700000000002000"], [0, 1, 2, 3]), "times from"),
        ("", timed(["23:58", "23:59", "00:00", "00:01"], [0, 1, 2, 3]), "times from"),
        ("", timed(["Nov-23", "Dec-23", "Jan-24", "Feb-24"], [0, 1, 2, 3]), "times from"),
        ("", timed(["2024-Q2", "2024-Q1", "2023-Q4", "2023-Q3"], [3, 2, 1, 0]), "newest first"),
        (
            "",
            "date,time,price\n20240110,0,998.5\n20240110,1500,1200.25\n20240110,10000,1100\n20240110,11500,1150\n"
                .into(),
            "times from",
        ),
        (
            "--symbol-column none",
            "date,firm,price\n2024-01-10,A,998.5\n2024-01-10,B,1200.25\n2024-01-11,A,1100\n2024-01-11,B,1150\n".into(),
            "times from",
        ),
        ("--time-column none", timed(["Q1", "Q2", "Q3", "Q4"], [0, 1, 2, 3]), "oldest first"),
        ("--sort", timed(["1700000009", "1700000005", "1700000005", "1700000000"], [3, 1, 2, 0]), "times from"),
        ("--time-column none", timed(["2", "9", "1", "5"], [0, 1, 2, 3]), "oldest first"),
    ] {
        assert_clean(flags, &file);
        assert!(solve(flags, &file).1.contains(note), "{file}");
    }
    let either_way = "date,price\n01/02/2024,1\n02/01/2024,5\n";
    for flags in ["", "--sort"] {
        run(&format!("solve {flags}"), either_way).assert_fails_naming(&["--date-order"]);
    }
    assert_eq!(
        ["mdy", "dmy"].map(|order| solve(&format!("--date-order {order}"), either_way).0["profit"].clone()),
        ["4", "0"]
    );
    run("solve", "time,price\n2024-10-27T02:30Z,1\n2024-10-27T02:59Z,2\n2024-10-27T02:00Z,3\n")
        .assert_fails_naming(&["line 4"]);
    assert_eq!(solve("", CLEAN).0["trades"][0]["entry_time"], 1_710_115_200_000_000_000_i64);
}

#[test]
fn long_interleaved_symbols_are_each_put_in_order() {
    let series = [walk(1, 150_000), walk(2, 150_000)];
    let row = |at: usize| {
        format!(
            "UP,{},{}\nDOWN,{},{}\n",
            1_700_000_000 + at,
            series[0][at],
            1_800_000_000 - at,
            series[1][149_999 - at]
        )
    };
    let file = format!("ticker,time,last\n{}", (0..150_000).map(row).collect::<String>());
    let expected = series.each_ref().map(|prices| best_with_fee(prices, 30).to_string());
    for flags in ["", "--sort"] {
        let answers = run(&format!("solve --json --fee 30 {flags}"), &file).json();
        assert_eq!(
            answers.iter().map(|answer| [&answer["symbol"], &answer["profit"]]).collect::<Vec<_>>(),
            [["UP", &expected[0]], ["DOWN", &expected[1]]]
        );
    }
    assert_eq!(solve("--fee 30 --symbol down", &file).0["profit"], *expected[1]);
    run("solve --symbol X", &file).assert_fails_naming(&["UP", "DOWN"]);
}
