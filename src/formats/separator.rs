//! Finds what separates the fields of delimited text.

use csv::ByteRecord;

use super::dialect::{BLANKS, Dialect, NONE};
use crate::table::{
    Options, Result,
    cells::{kind::Kind, number},
    names, quoted, refusal,
    setting::{COLUMN, DECIMAL},
};

/// In order of preference.
const CANDIDATES: [u8; 6] = [b'\t', b';', b'|', b',', NONE, BLANKS];
const ROWS_JUDGED: usize = 300;

fn split(head: &[u8], separator: u8) -> Vec<ByteRecord> {
    let dialect = Dialect::new(separator, head);
    let rows = dialect.reader(head).into_byte_records().take(ROWS_JUDGED).flatten();
    let tidied = |mut row| {
        dialect.tidy(&mut row);
        row
    };
    rows.map(tidied).collect()
}

pub fn holds_a_number(line: &[u8]) -> bool {
    let splits = [b'\t', b';', b'|', b',', NONE].into_iter().flat_map(|separator| split(line, separator));
    let begins_typed = |row: &ByteRecord| row.iter().next().is_some_and(|cell| Kind::of(cell).is_typed());
    let mut rows = splits.chain(split(line, BLANKS).into_iter().filter(begins_typed));
    !line.starts_with(b"#") && rows.any(|row| row.iter().any(|cell| Kind::of(cell) == Kind::Number))
}

/// The separator under which the most text reads as numbers and times.
pub fn detect(head: &[u8], options: &Options) -> Result<u8> {
    if let [b's' | b'S', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] = *head {
        return Ok(separator);
    }
    // A separator that the text lacks splits nothing.
    let scores = CANDIDATES.map(|separator| match separator == NONE || head.contains(&separator) {
        true => score(head, separator),
        false => (0, false),
    });
    let [.., unsplit, blanks] = scores;
    let best = scores.iter().max().copied().unwrap_or_default();
    // Blanks must win clearly, since they also cut up a column of names or notes.
    let fair = |at: usize| {
        scores[at] == best || (best == blanks && 4 * scores[at].0 >= 3 * best.0 && scores[at].0 > unsplit.0)
    };
    let chosen = (0..CANDIDATES.len()).find(|&at| fair(at)).map_or(NONE, |at| CANDIDATES[at]);
    if chosen == b',' && unsplit.0 == best.0 && best.0 > 0 { comma_or_none(head, options) } else { Ok(chosen) }
}

/// The digits that stand in numbers and times under `separator`, and whether it splits any row.
fn score(head: &[u8], separator: u8) -> (usize, bool) {
    let rows = split(head, separator);
    let rows: Vec<_> = rows.iter().filter(|row| separator == NONE || row.len() > 1).collect();
    let (mut typed, mut against) = (0, 0);
    for row in &rows {
        let kinds: Vec<Kind> = row.iter().map(Kind::of).collect();
        // A title's numbers stand among words, and say nothing of the separator.
        let is_title = kinds.iter().take(2).all(|&kind| kind == Kind::Text);
        for (cell, kind) in row.iter().zip(kinds) {
            let digits = cell.iter().filter(|byte| byte.is_ascii_digit()).count();
            typed += if kind.is_typed() { digits } else { 0 };
            // Blanks also stand inside cells, so a split on them must leave no fragments.
            let fragment = if kind == Kind::Text && digits > 0 { cell.trim_ascii().len() } else { 0 };
            against += if separator == BLANKS { fragment + if is_title { digits } else { 0 } } else { 0 };
        }
    }
    (typed.saturating_sub(against), !rows.is_empty())
}

/// Every line reads both as one number with a comma in it and as several numbers.
fn comma_or_none(head: &[u8], options: &Options) -> Result<u8> {
    let (lines, rows) = (split(head, NONE), split(head, b','));
    let is_number = |line: &ByteRecord| number::parse(line[0].trim_ascii()).is_some();
    let Some(example) = lines.iter().find(|line| is_number(line) && line[0].contains(&b',')) else {
        return Ok(if rows.iter().any(|row| row.len() > 1 && row.iter().any(|cell| Kind::of(cell).is_typed())) {
            b','
        } else {
            NONE
        });
    };
    let header = rows.iter().zip(&lines).take_while(|(_, line)| !is_number(line)).map(|(row, _)| row).last();
    let mut data = rows.iter().skip_while(|row| !row.iter().any(|cell| Kind::of(cell).is_typed()));
    let by_number = [&options.column, &options.bid_column].into_iter().flatten().any(|column| column != "1");
    Ok(match header {
        Some(header) if header.len() > 1 => b',',
        Some(header) if names::is_known(&header[0]) => NONE,
        _ if options.decimal.is_some() => NONE,
        _ if by_number || data.clone().all(|row| row[0].len() >= 8) => b',',
        _ if data.any(|row| row.len() == 1 || row[0].contains(&b'.')) => NONE,
        _ => {
            let cause = format!("{} may be one number or several fields; add ", quoted(example[0].trim_ascii()));
            return Err(refusal!(
                cause,
                DECIMAL.to("point"),
                " or ",
                DECIMAL.to("comma"),
                " for one number, or ",
                COLUMN,
                " for fields"
            ));
        }
    })
}
