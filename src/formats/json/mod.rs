//! JSON Lines and JSON lists, which are streamed, and other JSON documents.

mod document;
mod records;
mod scan;

use records::RecordMaker;
use scan::{LineCounter, is_nested, members, take_value, to_text};
use serde_json::{error::Category, value::RawValue};

use super::{
    blocks::{Block, Blocks, Cut, Text},
    record::Visit,
    rows::{self, RowShape, first_records},
};
use crate::table::{Options, Refusal, Result, Table, input::Sample, refusal};

type Rows = fn(&mut RecordMaker, &Block, Visit<'_>) -> Result<()>;

/// A title such as "[Prices]" is not JSON.
pub fn begins(head: &[u8]) -> bool {
    match head.trim_ascii_start() {
        [b'{', ..] => true,
        [b'[', rest @ ..] => {
            let rest = rest.trim_ascii_start();
            !rest.first().is_some_and(u8::is_ascii_alphabetic)
                || ["null", "NaN", "nan", "None", "Infinity"].iter().any(|word| rest.starts_with(word.as_bytes()))
        }
        _ => false,
    }
}

pub fn open(mut text: Text, options: &Options) -> Result<Table> {
    let maker = RecordMaker::new(options);
    if is_lines(&text.head) == Some(true) || text.first_line > 1 {
        let cut = |text: &[u8]| memchr::memrchr(b'\n', text).map(|at| at + 1);
        return table(text, maker, Box::new(cut), line_rows, None);
    }
    let opening = text.head.len() - text.head.trim_ascii_start().len();
    // A list around one object may only wrap a document.
    let is_wrapper = || text.rest.is_none() && document::wrapped_object(to_text(text.head.clone()).trim()).is_some();
    if text.head[opening] == b'{' || is_wrapper() {
        return document::open(text, maker);
    }
    text.head[opening] = b' ';
    table(text, maker, Box::new(scan::last_value_end), list_rows, Some(vec![String::new()]))
}

/// Whether each line is a value. `None` if the only line is one, and could be a whole document as well as one record.
pub fn is_lines(head: &[u8]) -> Option<bool> {
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let first = to_text(lines.next().unwrap_or_default().into());
    if !take_value(&mut &*first).is_ok_and(|value| value == first) {
        return Some(false);
    }
    let is_flat_record = || {
        first.starts_with('{')
            && !document::is_keyed_by_row(&first)
            && members(&first).all(|(_, value)| !is_nested(value))
    };
    (lines.next().is_some() || is_flat_record()).then_some(true)
}

/// `names` are for rows that have none of their own.
fn sample(
    maker: &mut RecordMaker,
    names: Option<Vec<String>>,
    rows: &dyn Fn(&mut RecordMaker, Visit<'_>) -> Result<()>,
) -> Result<(Sample, RowShape)> {
    let mut records = first_records(&mut |visit| rows(maker, visit))?;
    if maker.has_mixed_rows() {
        records = first_records(&mut |visit| rows(maker, visit))?;
    }
    rows::sample(records, maker.headings(names))
}

fn table(text: Text, mut maker: RecordMaker, cut: Cut, rows: Rows, names: Option<Vec<String>>) -> Result<Table> {
    let mut blocks = Blocks::new(text, b'\n', cut);
    let first = blocks.first()?;
    let (sample, shape) = sample(&mut maker, names, &|maker, visit| rows(maker, &first, visit))?;
    let is_large = blocks.has_more();
    let body = move |wanted: Vec<bool>| {
        maker.keep(&wanted, shape.has_only_wanted_cells());
        Ok(blocks.into_jobs(first, shape.reading(&wanted), move |block, visit| rows(&mut maker.clone(), block, visit)))
    };
    Ok(super::table(sample, is_large, Box::new(body)))
}

/// `line` is where the text that `error` is about begins.
fn not_json(error: &serde_json::Error, line: u64) -> Refusal {
    let cause = if error.classify() == Category::Eof { "it ends too soon" } else { "it has an unexpected character" };
    refusal!(at line + error.line().saturating_sub(1) as u64; "not valid JSON: ", cause)
}

fn line_rows(maker: &mut RecordMaker, block: &Block, visit: Visit<'_>) -> Result<()> {
    let text = to_text(block.bytes.clone());
    for (line, text) in (block.first_line..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let value: &RawValue = serde_json::from_str(text).map_err(|error| not_json(&error, line))?;
        if !maker.of_value(None, value.get(), line, visit)? {
            break;
        }
    }
    Ok(())
}

/// Each value is followed by a comma, or in the last block by the list's closing bracket.
fn list_rows(maker: &mut RecordMaker, block: &Block, visit: Visit<'_>) -> Result<()> {
    let text = to_text(block.bytes.clone());
    let mut rest = text.trim_start();
    let mut lines = LineCounter::new(&text, block.first_line);
    while !rest.starts_with(']') && (block.is_last || !rest.is_empty()) {
        let line = lines.line_of(rest);
        let value = take_value(&mut rest).map_err(|error| not_json(&error, line))?;
        if !maker.of_value(None, value, line, visit)? {
            return Ok(());
        }
        rest = rest.trim_start();
        match rest.strip_prefix(',') {
            Some(later) => rest = later.trim_start(),
            None if rest.starts_with(']') => {}
            None => {
                return Err(
                    refusal!(at lines.line_of(rest); "not valid JSON: a comma or the end of the list is missing"),
                );
            }
        }
    }
    match rest.get(1..).map(str::trim_start).filter(|after| !after.is_empty()) {
        Some(after) => Err(refusal!(at lines.line_of(after); "not valid JSON: text follows the end of the list")),
        None => Ok(()),
    }
}
