//! Finds what separates the fields of delimited text.

use anyhow::bail;
use csv::ByteRecord;

use super::delimited::{reader, split_on_blanks};
use crate::read::{
    Options,
    layout::{Kind, names},
    number, quoted,
};

/// No text has this byte, so each line is one field.
pub const NONE: u8 = 0;
/// A run of blanks.
pub const BLANKS: u8 = b' ';
/// In order of preference.
const CANDIDATES: [u8; 6] = [b'\t', b';', b'|', b',', NONE, BLANKS];
const ROWS_JUDGED: usize = 300;

fn split(head: &[u8], separator: u8) -> Vec<ByteRecord> {
    let rows = reader(head, separator, head).into_byte_records().take(ROWS_JUDGED).filter_map(Result::ok);
    rows.map(|row| if separator == BLANKS { split_on_blanks(&row) } else { row }).collect()
}

pub fn holds_a_number(line: &[u8]) -> bool {
    let splits = [b'\t', b';', b'|', b',', NONE].into_iter().flat_map(|separator| split(line, separator));
    let begins_typed = |row: &ByteRecord| row.iter().next().is_some_and(|cell| Kind::of(cell).is_typed());
    let mut rows = splits.chain(split(line, BLANKS).into_iter().filter(begins_typed));
    !line.starts_with(b"#") && rows.any(|row| row.iter().any(|cell| Kind::of(cell) == Kind::Number))
}

/// The separator under which the most text reads as numbers and times.
pub fn detect(head: &[u8], options: &Options) -> anyhow::Result<u8> {
    if let [b's' | b'S', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] = *head {
        return Ok(separator);
    }
    let score = |&separator: &u8| {
        let rows = split(head, separator);
        let rows = || rows.iter().filter(|row| separator == NONE || row.len() > 1);
        let cells = || rows().flatten().map(<[u8]>::trim_ascii);
        let untyped = cells().filter(|cell| Kind::of(cell) == Kind::Text && cell.iter().any(u8::is_ascii_digit));
        // Blanks also stand inside cells, so a split on them must leave no fragments.
        let fragments = if separator == BLANKS { untyped.map(<[u8]>::len).sum() } else { 0 };
        let digits = |cell: &[u8]| cell.iter().filter(|byte| byte.is_ascii_digit()).count();
        // A title's numbers stand among words, and say nothing of the separator.
        let titles =
            rows().filter(|row| separator == BLANKS && row.iter().take(2).all(|cell| Kind::of(cell) == Kind::Text));
        let typed: usize = cells().filter(|cell| Kind::of(cell).is_typed()).map(digits).sum();
        (typed.saturating_sub(fragments + titles.flatten().map(digits).sum::<usize>()), rows().next().is_some())
    };
    let scores = CANDIDATES.map(|separator| score(&separator));
    let best = scores.iter().max().copied().unwrap_or_default();
    // Blanks must win clearly, since they also cut up a column of names or notes.
    let fair = |at: usize| {
        scores[at] == best || (best == scores[5] && 4 * scores[at].0 >= 3 * best.0 && scores[at].0 > scores[4].0)
    };
    let chosen = (0..CANDIDATES.len()).find(|&at| fair(at)).map_or(NONE, |at| CANDIDATES[at]);
    if chosen == b',' && scores[4].0 == best.0 && best.0 > 0 { comma_or_none(head, options) } else { Ok(chosen) }
}

/// Every line reads both as one number with a comma in it and as several numbers.
fn comma_or_none(head: &[u8], options: &Options) -> anyhow::Result<u8> {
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
        _ => bail!(
            "{} may be one number or several fields; add --decimal point or --decimal comma for one number, or --column for fields",
            quoted(example[0].trim_ascii())
        ),
    })
}
