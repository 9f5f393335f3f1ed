//! JSON Lines and JSON lists, which are streamed, and other JSON documents.

mod document;
mod records;
mod scan;

use anyhow::{anyhow, bail};
use records::RecordMaker;
use scan::{LineCounter, is_nested, members, take_value, to_text};
use serde_json::error::Category;

use super::{
    blocks::{Block, Blocks, Cut, Text},
    table::Table,
};
use crate::read::cells::record::{Sample, Visit};

type Rows = fn(&mut RecordMaker, &Block, Visit<'_>) -> anyhow::Result<()>;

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

pub fn open(mut text: Text) -> anyhow::Result<Table> {
    if is_lines(&text) {
        let cut = |text: &[u8]| memchr::memrchr(b'\n', text).map(|at| at + 1);
        return table(text, Box::new(cut), line_rows, None);
    }
    let opening = text.head.len() - text.head.trim_ascii_start().len();
    // A list around one object may only wrap a document.
    let is_wrapper = || text.rest.is_none() && document::wrapped_object(to_text(text.head.clone()).trim()).is_some();
    if text.head[opening] == b'{' || is_wrapper() {
        return document::open(text);
    }
    text.head[opening] = b' ';
    table(text, Box::new(scan::last_value_end), list_rows, Some(vec![String::new()]))
}

/// Whether the first line is a whole value, and either another follows or it can only be one record.
fn is_lines(text: &Text) -> bool {
    let mut lines = text.head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let first = to_text(lines.next().unwrap_or_default().into());
    let is_record = || {
        first.starts_with('{')
            && !document::is_keyed_by_row(&first)
            && members(&first).all(|(_, value)| !is_nested(value))
    };
    take_value(&mut &*first).is_ok_and(|value| value == first) && (lines.next().is_some() || is_record())
}

fn table(text: Text, cut: Cut, rows: Rows, names: Option<Vec<String>>) -> anyhow::Result<Table> {
    let mut blocks = Blocks::new(text, b'\n', cut);
    let (first, mut maker, mut sample) = (blocks.first()?, RecordMaker::default(), Sample::default());
    rows(&mut maker, &first, &mut |record| sample.add(record))?;
    maker.name(&mut sample, names);
    Ok(Table {
        sample,
        is_large: blocks.has_more(),
        body: Box::new(move |layout, used| {
            maker.keep(used);
            blocks.into_jobs(first, layout, move |block, visit| rows(&mut maker.clone(), block, visit))
        }),
    })
}

/// `line` is where the text that `error` is about begins.
fn not_json(error: &serde_json::Error, line: u64) -> anyhow::Error {
    let cause = if error.classify() == Category::Eof { "it ends too soon" } else { "it has an unexpected character" };
    anyhow!("line {}: not valid JSON: {cause}", line + error.line().saturating_sub(1) as u64)
}

fn line_rows(maker: &mut RecordMaker, block: &Block, visit: Visit<'_>) -> anyhow::Result<()> {
    let text = to_text(block.bytes.clone());
    for (line, text) in (block.first_line..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let value: &serde_json::value::RawValue = serde_json::from_str(text).map_err(|error| not_json(&error, line))?;
        if !visit(maker.of_value(None, value.get(), line)?)? {
            break;
        }
    }
    Ok(())
}

/// Each value is followed by a comma, or in the last block by the list's closing bracket.
fn list_rows(maker: &mut RecordMaker, block: &Block, visit: Visit<'_>) -> anyhow::Result<()> {
    let text = to_text(block.bytes.clone());
    let (mut rest, mut lines) = (text.trim_start(), LineCounter::new(&text, block.first_line));
    while !rest.starts_with(']') && (block.is_last || !rest.is_empty()) {
        let line = lines.line_of(rest);
        let value = take_value(&mut rest).map_err(|error| not_json(&error, line))?;
        if !visit(maker.of_value(None, value, line)?)? {
            return Ok(());
        }
        rest = rest.trim_start();
        match rest.strip_prefix(',') {
            Some(later) => rest = later.trim_start(),
            None if rest.starts_with(']') => {}
            None => bail!("line {}: not valid JSON: a comma or the end of the list is missing", lines.line_of(rest)),
        }
    }
    match rest.get(1..).map(str::trim_start).filter(|after| !after.is_empty()) {
        Some(after) => bail!("line {}: not valid JSON: text follows the end of the list", lines.line_of(after)),
        None => Ok(()),
    }
}
