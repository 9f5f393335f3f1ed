//! JSON and JSON Lines. Numbers keep their text, so none passes through a float.

use std::{
    borrow::Cow,
    io::{BufRead, Read},
    ops::Range,
};

use anyhow::{Context, anyhow, bail, ensure};
use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::{Bytes, Record, Records, Table, take_sample};

/// A document is held whole, unlike JSON Lines.
const MAX_DOCUMENT_BYTES: u64 = 2 << 30;

type Object<'a> = IndexMap<String, &'a RawValue>;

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

/// Yields the text of one row after another, with its line.
type Values = Box<dyn FnMut(&mut String) -> anyhow::Result<Option<u64>>>;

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
    let first = lines.next().unwrap_or_default();
    let is_flat = |object: Object<'_>| object.values().all(|value| !value.get().starts_with(['[', '{']));
    let is_lines = serde_json::from_slice::<&RawValue>(first).is_ok()
        && (lines.next().is_some() || serde_json::from_slice(first).is_ok_and(is_flat));
    let (values, given_names) = if is_lines { (json_lines(whole(head)), None) } else { document(whole(head))? };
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
                return Ok(Some(line));
            }
        }
    })
}

/// A list of rows, a list under one key, or lists of equal length as columns.
fn document(bytes: Bytes) -> anyhow::Result<(Values, Option<Vec<String>>)> {
    let text = std::io::read_to_string(bytes.take(MAX_DOCUMENT_BYTES + 1))?;
    ensure!(
        text.len() as u64 <= MAX_DOCUMENT_BYTES,
        "a JSON document is limited to 2 GiB; use JSON Lines, CSV or Parquet"
    );
    let root: &RawValue = serde_json::from_str(&text).context("not valid JSON")?;
    let place = |value: &RawValue| {
        let start = value.get().as_ptr().addr() - text.as_ptr().addr();
        start..start + value.get().len()
    };
    let (names, lists): (Vec<String>, Vec<Vec<&RawValue>>) = lists_in(root)?.into_iter().unzip();
    let holds_rows = lists[0].iter().any(|value| value.get().starts_with(['[', '{']));
    let columns: Vec<Vec<Range<usize>>> = lists.into_iter().map(|list| list.into_iter().map(place).collect()).collect();
    let (mut row, mut line, mut counted) = (0, 1, 0);
    let values = move |value: &mut String| {
        let Some(first) = columns[0].get(row) else { return Ok(None) };
        line += text[counted..first.start].matches('\n').count() as u64;
        let cells: Vec<&str> = columns.iter().map(|column| &text[column[row].clone()]).collect();
        *value = if holds_rows { cells[0].into() } else { format!("[{}]", cells.join(",")) };
        (row, counted) = (row + 1, first.start);
        Ok(Some(line))
    };
    Ok((Box::new(values), (!holds_rows).then_some(names)))
}

fn lists_in(root: &RawValue) -> anyhow::Result<Vec<(String, Vec<&RawValue>)>> {
    let list = |value| serde_json::from_str::<Vec<&RawValue>>(RawValue::get(value)).ok();
    let Ok(object) = serde_json::from_str::<Object<'_>>(root.get()) else {
        return Ok(vec![(String::new(), list(root).unwrap_or_default())]);
    };
    let lists: Vec<_> = object
        .iter()
        .filter_map(|(key, &value)| Some((key.clone(), list(value)?)))
        .filter(|(_, list)| !list.is_empty())
        .collect();
    let (of_rows, of_cells): (Vec<_>, Vec<_>) =
        lists.into_iter().partition(|(_, list)| list[0].get().starts_with(['[', '{']));
    match (&of_rows[..], &of_cells[..]) {
        ([_], _) => Ok(of_rows),
        ([], [(_, first), others @ ..]) if others.iter().all(|(_, list)| list.len() == first.len()) => Ok(of_cells),
        _ => {
            let keys: Vec<_> = object.keys().take(20).collect();
            bail!(
                "expected one list of prices or records under the keys {keys:?}; in pandas, use to_json(orient=\"records\")"
            )
        }
    }
}
