//! JSON and JSON Lines. Numbers keep their text, so none passes through a float.

use std::{borrow::Cow, io::BufRead};

use anyhow::{Context, anyhow};
use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::{Bytes, Record, Records, Table, json_document, take_sample};

pub type Object<'a> = IndexMap<String, &'a RawValue>;

/// A title such as "[Prices]" is not JSON.
pub fn begins(head: &[u8]) -> bool {
    match head.trim_ascii_start() {
        [b'{', ..] => true,
        [b'[', rest @ ..] => {
            rest.trim_ascii_start().first().is_none_or(|byte| !byte.is_ascii_alphabetic() || b"nN".contains(byte))
        }
        _ => false,
    }
}

/// Python writes a bare NaN for a missing value, which JSON does not have.
pub fn without_nan(text: String) -> String {
    if text.contains("NaN") { text.replace("NaN", "null") } else { text }
}

/// Yields the text of one row after another, with its line.
pub type Values = Box<dyn FnMut(&mut String) -> anyhow::Result<Option<u64>>>;

struct Json {
    values: Values,
    text: String,
    /// The keys met so far, in lower case, each with its first spelling.
    names: IndexMap<String, String>,
}

fn cell(value: &RawValue) -> Cow<'_, str> {
    serde_json::from_str::<String>(value.get()).map_or(Cow::Borrowed(value.get()), Cow::Owned)
}

impl Records for Json {
    fn read(&mut self, record: &mut Record) -> anyhow::Result<bool> {
        let Some(line) = (self.values)(&mut self.text)? else { return Ok(false) };
        let bad = |error: serde_json::Error| {
            anyhow!("line {line}: not valid JSON: {}", error.to_string().replace("line 1 ", ""))
        };
        let cells: Vec<Cow<'_, str>> = match self.text.trim_start().as_bytes().first() {
            Some(b'{') => {
                let (mut cells, names) = (Vec::new(), &mut self.names);
                for (key, value) in serde_json::from_str::<Object<'_>>(&self.text).map_err(bad)? {
                    // One-letter keys, as exchanges use them, differ by case.
                    let entry = names.entry(if key.len() > 1 { key.trim().to_lowercase() } else { key.clone() });
                    let column = entry.index();
                    entry.or_insert(key);
                    cells.resize(cells.len().max(column + 1), Cow::Borrowed("null"));
                    cells[column] = cell(value);
                }
                cells.resize(names.len(), Cow::Borrowed("null"));
                cells
            }
            Some(b'[') => {
                serde_json::from_str::<Vec<&RawValue>>(&self.text).map_err(bad)?.into_iter().map(cell).collect()
            }
            _ => vec![cell(serde_json::from_str(&self.text).map_err(bad)?)],
        };
        record.cells.clear();
        cells.iter().for_each(|cell| record.cells.push_field(if cell.is_empty() { b"null" } else { cell.as_bytes() }));
        record.line = line;
        Ok(true)
    }
}

/// With no `sample_rows`, the sample is the first row.
pub fn open(head: Vec<u8>, whole: impl FnOnce(Vec<u8>) -> Bytes, sample_rows: usize) -> anyhow::Result<Table> {
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let first = without_nan(String::from_utf8_lossy(lines.next().unwrap_or_default()).into_owned());
    let first = first.as_bytes();
    let is_flat = |object: Object<'_>| {
        !json_document::is_keyed_by_row(&object) && object.values().all(|value| !value.get().starts_with(['[', '{']))
    };
    let is_lines = serde_json::from_slice::<&RawValue>(first).is_ok()
        && (lines.next().is_some() || serde_json::from_slice(first).is_ok_and(is_flat));
    let (values, given_names) =
        if is_lines { (json_lines(whole(head)), None) } else { json_document::read(whole(head))? };
    let mut records = Json { values, text: String::new(), names: IndexMap::new() };
    let sample = take_sample(&mut records, |rows| rows.len() < sample_rows.max(1))?;
    let keys: Vec<String> = records.names.values().cloned().collect();
    let names = if keys.is_empty() { given_names } else { Some(keys) };
    Ok(Table { records: Box::new(records), sample, names, separator: None })
}

fn json_lines(mut text: Bytes) -> Values {
    let mut line = 0;
    Box::new(move |value| {
        loop {
            value.clear();
            line += 1;
            if text.read_line(value).with_context(|| format!("line {line}"))? == 0 {
                return Ok(None);
            }
            if !value.trim().is_empty() {
                *value = without_nan(std::mem::take(value));
                return Ok(Some(line));
            }
        }
    })
}
