//! Archives, workbooks, encodings, nested JSON and wide files.

use std::io::{Cursor, Write};

use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    files::{CLEAN, PLAIN, assert_clean, assert_layout},
    support::run,
};

fn zipped(members: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn zstd_and_a_zip_with_one_table() {
    assert_clean("", zstd::encode_all(CLEAN.as_bytes(), 0).unwrap());
    assert_clean("", zipped(&[("__MACOSX/._a.csv", "junk"), ("README.txt", "Prices"), ("data/a.csv", CLEAN)]));
    run("solve", zipped(&[("a.csv", CLEAN), ("b.csv", CLEAN)])).assert_fails_naming(&["a.csv", "b.csv"]);
    run("solve", zipped(&[("a.txt", CLEAN), ("b.csv", CLEAN)])).assert_fails_naming(&["a.txt", "b.csv"]);
    assert_clean("", zipped(&[("a.csv", CLEAN), ("a.txt", "Status report\nA gap of 60s was found in this month.\n")]));
}

/// Two sheets of four rows each, from the third row on. Their dates are day numbers in a date's style.
fn workbook(sheets: [[&str; 4]; 2]) -> Vec<u8> {
    let text = |place: &str, text: &str| format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let [first, second] = sheets.map(|cells| {
        let row = |(row, cell): (i32, &str)| match cell.parse::<f64>() {
            Ok(_) => format!(
                r#"<row r="{row}"><c r="B{row}" s="1"><v>{}</v></c><c r="C{row}"><v>{cell}</v></c></row>"#,
                45_359 + row
            ),
            Err(_) => format!(r#"<row r="{row}">{}</row>"#, text(&format!("C{row}"), cell)),
        };
        let (header, rows) = (text("B2", "Date") + &text("C2", "Close"), String::from_iter((3..).zip(cells).map(row)));
        format!(r#"<worksheet><sheetData><row r="2">{header}</row>{rows}</sheetData></worksheet>"#)
    });
    workbook_of(&first, &second)
}

fn workbook_of(first: &str, second: &str) -> Vec<u8> {
    let link = |id: &str, kind: &str, target: &str| {
        format!(
            r#"<Relationship Id="{id}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
        )
    };
    zipped(&[
        ("_rels/.rels", &format!("<Relationships>{}</Relationships>", link("w", "officeDocument", "xl/workbook.xml"))),
        (
            "xl/workbook.xml",
            r#"<workbook xmlns:r="r"><sheets><sheet name="One" sheetId="1" r:id="a"/><sheet name="Two" sheetId="2" r:id="b"/></sheets></workbook>"#,
        ),
        (
            "xl/_rels/workbook.xml.rels",
            &format!(
                "<Relationships>{}{}</Relationships>",
                link("a", "worksheet", "worksheets/a.xml"),
                link("b", "worksheet", "worksheets/b.xml")
            ),
        ),
        (
            "xl/styles.xml",
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="20"/></cellXfs></styleSheet>"#,
        ),
        ("xl/worksheets/a.xml", first),
        ("xl/worksheets/b.xml", second),
    ])
}

#[test]
fn a_workbook_gives_its_one_sheet_of_numbers_or_the_one_that_is_named() {
    let with_notes = workbook([["Some", "words", "on the", "source"], PLAIN]);
    assert_clean("", &with_notes);
    assert!(run("solve", &with_notes).stdout.contains("2024-03-11"));

    let two = workbook([["1", "2", "oops", "4"], PLAIN]);
    assert_clean("--sheet two", &two);
    run("solve", &two).assert_fails_naming(&["One", "Two", "--sheet"]);
    run("solve --sheet Three", &two).assert_fails_naming(&["Three", "One", "Two"]);
    run("solve --sheet One", &two).assert_fails_naming(&["line 5", "oops"]);
    run("solve --sheet One", CLEAN).assert_fails_naming(&["no workbook"]);
}

#[test]
fn a_merged_cell_stands_in_each_of_its_rows_and_a_day_may_end_at_24() {
    let text = |place: &str, text: &str| format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let header =
        [("A1", "Symbol"), ("B1", "Date"), ("C1", "Time"), ("D1", "Close")].map(|(place, name)| text(place, name));
    let row = |(row, (symbol, clock, price)): (i32, (&str, f64, i32))| {
        let lead = text(&format!("A{row}"), symbol) + &format!(r#"<c r="B{row}" s="1"><v>45362</v></c>"#);
        let lead = if symbol.is_empty() { "" } else { &lead };
        format!(r#"<row r="{row}">{lead}<c r="C{row}" s="2"><v>{clock}</v></c><c r="D{row}"><v>{price}</v></c></row>"#)
    };
    let rows = String::from_iter((2..).zip([("AB", 0.5, 1), ("", 1.0, 3), ("CD", 0.5, 50), ("", 1.0, 54)]).map(row));
    let merged =
        String::from_iter(["A2:A3", "B2:B3", "A4:A5", "B4:B5"].map(|cells| format!(r#"<mergeCell ref="{cells}"/>"#)));
    let sheet = format!(
        r#"<worksheet><sheetData><row r="1">{}</row>{rows}</sheetData><mergeCells>{merged}</mergeCells></worksheet>"#,
        header.concat()
    );
    let answers = run("solve --json --sheet One", workbook_of(&sheet, &sheet)).json();
    assert_eq!(Vec::from_iter(answers.iter().map(|answer| &answer["profit"])), ["2", "4"]);
    assert_eq!(answers[1]["trades"][0]["exit_time"], 1_710_201_600_000_000_000_i64);
}

#[test]
fn another_encoding_is_named_by_a_flag_and_never_guessed() {
    let text = CLEAN
        .replace("Date,Close", "日付,始値,終値")
        .replace(",9", ",1,9")
        .replace(",11", ",2,11")
        .replace(",12", ",3,12");
    let bytes = encoding_rs::SHIFT_JIS.encode(&text).0;
    assert_clean("--encoding shift_jis", &bytes);
    assert_clean("--column 3", &bytes);
    run("solve", &bytes).assert_fails_naming(&["--encoding"]);
}

#[test]
fn formats_that_are_not_read_are_named() {
    run("solve", b"ARROW1\0\0\xff\xff\xff\xff1,2\n").assert_fails_naming(&["Arrow"]);
    run("solve", b"SQLite format 3\0\x10\0").assert_fails_naming(&["SQLite"]);
    run("solve", Vec::from_iter((1..=255).cycle().take(4000))).assert_fails_naming(&["not text"]);
}

#[test]
fn columns_nested_in_json() {
    let (times, prices) = ("[1710000001,1710000002,1710000003,1710000004]", "[998.5,1200.25,1100,1150]");
    assert_clean(
        "",
        format!(
            r#"{{"chart":{{"result":[{{"timestamp":{times},"indicators":{{"quote":[{{"open":[1,2,3,4],"close":{prices}}}]}}}}]}}}}"#
        ),
    );
    assert_clean("", r#"{"history":{"columns":["open","close"],"data":[[1,998.5],[2,1200.25],[3,1100],[4,1150]]}}"#);
    assert_layout("", r#"{"date":"2024-03-D","bar":{"open":7,"close":P}}"#, PLAIN);
}

#[test]
fn columns_are_joined_from_several_inner_objects_but_never_picked_among_them() {
    let quotes =
        r#""quote": [{"close": [998.5, 1200.25, 1100, 1150]}], "adjusted": [{"adjclose": [998, 1200, 1100, 1150]}]"#;
    assert_clean("", format!(r#"{{"result": [{{"timestamp": [1, 2, 3, 4], "indicators": {{{quotes}}}}}]}}"#));
    run("solve", r#"{"A": {"close": [1, 2]}, "B": {"close": [5, 9]}}"#).assert_fails_naming(&["several columns"]);
}

#[test]
fn nan_is_missing_only_outside_json_strings() {
    let rows = [("NaNo", "1"), ("a\\\"NaN", "1"), ("NaNo", "NaN"), ("NaNo", "3")];
    let file = rows.map(|(symbol, price)| format!("{{\"symbol\":\"{symbol}\",\"price\":{price}}}\n")).concat();
    let answers = run("solve --json", file).json();
    assert_eq!([&answers[0]["symbol"], &answers[0]["profit"], &answers[1]["symbol"]], ["NaNo", "2", "a\"NaN"]);
}

#[test]
fn prose_in_quotes_and_other_headings() {
    assert_layout("Date,Close,Note\n", "2024-03-D,P,\"Halted,\nthen resumed, at 10, as planned\"", PLAIN);
    assert_layout("Дата;Откр.;Цена;Объём\n", "D.03.2024;7;P;3", PLAIN);
    assert_layout("Date,Hour Ending,North Hub\n", "2024-03-11,D,P", PLAIN);
}

#[test]
fn all_columns_are_solved_apart_and_shown_as_one_table() {
    let file = "Date,AAA,Long name,Volume\n2024-03-11,1.5,,7\n2024-03-12,3,20,8\n2024-03-13,2,120.25,9\n";
    assert_eq!(
        run("solve --all-columns", file).stdout,
        "symbol     ticks  trades  best profit\n\
         AAA            3       1         1.5\n\
         Long name      2       1       100.25\n"
    );
}

#[test]
fn a_list_of_candidates_omits_none() {
    let names: Vec<String> = (0..60).map(|at| format!("S{at}X")).collect();
    let file = format!("Date,{}\n2024-03-11{}\n2024-03-12{}\n", names.join(","), ",1.5".repeat(60), ",2.5".repeat(60));
    run("solve", file).assert_fails_naming(&Vec::from_iter(names.iter().map(String::as_str)));
}

#[test]
fn a_cut_table_says_so() {
    let printed = run("solve", "1\n2\n".repeat(20)).stdout;
    assert!(printed.contains("The first 16 trades:") && printed.contains("4 more"), "{printed}");
}

#[test]
fn an_output_name_may_not_promise_another_format() {
    let folder = tempfile::tempdir().unwrap();
    for (flag, name) in [("--labels", "labels.parquet"), ("--trades", "trades.csv.gz"), ("--chart", "chart.PNG")] {
        run(&format!("solve {flag} {}", folder.path().join(name).display()), CLEAN).assert_fails_naming(&[flag, name]);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

/// Both hold the first 39 rows of `examples/prices.csv`.
#[test]
fn older_and_open_document_workbooks() {
    let expected = run("solve --json examples/prices.csv --to 2025-02-25", "").json();
    assert_eq!(expected[0]["tick_count"], 39);
    for ending in ["xls", "ods"] {
        assert_eq!(run(&format!("solve --json tests/fixtures/prices.{ending}"), "").json(), expected);
    }
}
