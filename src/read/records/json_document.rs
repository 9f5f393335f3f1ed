//! Finds the rows in a JSON document, in the arrangements that APIs and pandas use.

use std::{io::Read, ops::Range};

use anyhow::{Context, ensure};
use serde_json::value::RawValue;

use super::{
    Bytes,
    json::{Object, Values, without_nan},
};
use crate::read::layout::Kind;

/// A document is held whole, unlike JSON Lines.
const MAX_DOCUMENT_BYTES: u64 = 2 << 30;
/// How many objects deep the rows may lie.
const MAX_DEPTH: usize = 3;
/// Of several lists of rows, the one under such a key is meant.
const LIKELY_KEYS: [&str; 5] = ["prices", "data", "candles", "results", "values"];

/// The columns' names where the rows lack them, and the rows. Each row comes with a value that shows its
/// line, and with its own text if that is not the value's.
struct Found<'a> {
    names: Option<Vec<String>>,
    rows: Vec<(&'a RawValue, Option<Box<str>>)>,
}

/// Returns the rows and the columns' names.
pub fn read(bytes: Bytes) -> anyhow::Result<(Values, Option<Vec<String>>)> {
    let text = without_nan(std::io::read_to_string(bytes.take(MAX_DOCUMENT_BYTES + 1))?);
    ensure!(
        text.len() as u64 <= MAX_DOCUMENT_BYTES,
        "a JSON document is limited to 2 GiB; use JSON Lines, CSV or Parquet"
    );
    let root: &RawValue = serde_json::from_str(&text).context("not valid JSON")?;
    let Found { names, rows } = find(root, MAX_DEPTH).with_context(|| {
        let keys: Vec<_> = object(root).into_iter().flat_map(Object::into_keys).take(20).collect();
        format!("expected one list of prices or of records, among the keys {keys:?}; save that list alone")
    })?;
    let place = |value: &RawValue| -> Range<usize> {
        let start = value.get().as_ptr().addr() - text.as_ptr().addr();
        start..start + value.get().len()
    };
    let mut rows = rows.into_iter().map(|(value, made)| (place(value), made)).collect::<Vec<_>>().into_iter();
    let (mut line, mut counted) = (1, 0);
    let values = move |value: &mut String| {
        let Some((place, made)) = rows.next() else { return Ok(None) };
        line += text[counted.min(place.start)..place.start].matches('\n').count() as u64;
        counted = counted.max(place.start);
        made.as_deref().unwrap_or(&text[place]).clone_into(value);
        Ok(Some(line))
    };
    Ok((Box::new(values), names))
}

fn list(value: &RawValue) -> Option<Vec<&RawValue>> {
    value.get().starts_with('[').then(|| serde_json::from_str(value.get()).ok())?
}

fn object(value: &RawValue) -> Option<Object<'_>> {
    value.get().starts_with('{').then(|| serde_json::from_str(value.get()).ok())?
}

fn is_nested(value: &RawValue) -> bool {
    value.get().starts_with(['[', '{'])
}

/// Whether its keys are times or row numbers, and not names.
pub fn is_keyed_by_row(object: &Object<'_>) -> bool {
    !object.is_empty() && object.keys().take(10).all(|key| Kind::of(key.as_bytes()).is_typed())
}

fn row_of<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<Box<str>> {
    Some(format!("[{}]", cells.into_iter().collect::<Vec<_>>().join(",")).into())
}

fn quoted(key: &str) -> String {
    serde_json::Value::from(key).to_string()
}

fn of_list<'a>(name: &str, values: Vec<&'a RawValue>) -> Found<'a> {
    let names = (!values.iter().any(|value| is_nested(value))).then(|| vec![name.into()]);
    Found { names, rows: values.into_iter().map(|value| (value, None)).collect() }
}

fn find(root: &RawValue, depth: usize) -> Option<Found<'_>> {
    let Some(members) = object(root) else { return Some(of_list("", list(root)?)) };
    if is_keyed_by_row(&members) {
        return Some(keyed_rows(&members));
    }
    split(&members).or_else(|| lists(&members)).or_else(|| keyed_columns(&members)).or_else(|| {
        let inner = members.values().filter(|value| depth > 1 && value.get().starts_with('{'));
        let [only] = inner.filter_map(|value| find(value, depth - 1)).collect::<Vec<_>>().try_into().ok()?;
        Some(only)
    })
}

/// `{time: price}` or `{time: record}`. The key becomes a first column without a name.
fn keyed_rows<'a>(members: &Object<'a>) -> Found<'a> {
    let row = |(key, value): (&String, &&'a RawValue)| match value.get().strip_prefix('{') {
        Some(fields) if fields.trim() != "}" => (*value, Some(format!("{{\"\":{},{fields}", quoted(key)).into())),
        _ => (*value, row_of([&*quoted(key), value.get()])),
    };
    Found { names: Some(vec![String::new(); 2]), rows: members.iter().map(row).collect() }
}

/// `{"columns": names, "index": times, "data": rows}`.
fn split<'a>(members: &Object<'a>) -> Option<Found<'a>> {
    let names = list(members.get("columns")?)?.into_iter().map(|name| name.get().trim_matches('"').to_owned());
    let (index, data) =
        (members.get("index").and_then(|index| list(index)).unwrap_or_default(), list(members.get("data")?)?);
    let row = |(at, value): (usize, &'a RawValue)| {
        let first = index.get(at).map_or("null", |time| time.get());
        Some((value, row_of([first].into_iter().chain(list(value)?.into_iter().map(RawValue::get)))))
    };
    Some(Found {
        names: Some([String::new()].into_iter().chain(names).collect()),
        rows: data.into_iter().enumerate().map(row).collect::<Option<_>>()?,
    })
}

/// One list of rows under a key, or lists of equal length as columns.
fn lists<'a>(members: &Object<'a>) -> Option<Found<'a>> {
    let all = members.iter().filter_map(|(key, value)| Some((key, list(value).filter(|list| !list.is_empty())?)));
    let (mut of_rows, columns): (Vec<_>, Vec<_>) = all.partition(|(_, list)| is_nested(list[0]));
    if of_rows.len() > 1 {
        of_rows.retain(|(key, _)| LIKELY_KEYS.contains(&key.as_str()));
        return of_rows.pop().filter(|_| of_rows.is_empty()).map(|(key, rows)| of_list(key, rows));
    }
    if let Some((key, rows)) = of_rows.pop() {
        return Some(of_list(key, rows));
    }
    let (_, first) =
        columns.first().filter(|(_, first)| columns.iter().all(|(_, column)| column.len() == first.len()))?;
    let rows = first
        .iter()
        .enumerate()
        .map(|(at, &value)| (value, row_of(columns.iter().map(|(_, column)| column[at].get()))));
    Some(Found { names: Some(columns.iter().map(|&(key, _)| key.clone()).collect()), rows: rows.collect() })
}

/// `{name: {time: value}}`, which pandas writes by default.
fn keyed_columns<'a>(members: &Object<'a>) -> Option<Found<'a>> {
    let is_column = |column: &Object<'_>| is_keyed_by_row(column) && !column.values().any(|value| is_nested(value));
    let columns: Vec<Object<'a>> =
        members.values().map(|value| object(value).filter(is_column)).collect::<Option<_>>()?;
    let row = |(key, &value): (&String, &&'a RawValue)| {
        let cells = columns.iter().map(|column| column.get(key).map_or("null", |cell| cell.get()));
        (value, row_of([&*quoted(key)].into_iter().chain(cells)))
    };
    Some(Found {
        names: Some([String::new()].into_iter().chain(members.keys().cloned()).collect()),
        rows: columns.first()?.iter().map(row).collect(),
    })
}
