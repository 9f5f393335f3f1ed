//! Makes a row of cells from a JSON value. Numbers keep their text, so none passes through a float.

use std::borrow::Cow;

use anyhow::ensure;
use indexmap::IndexMap;

use super::scan::{is_nested, items, members, unquoted};
use crate::{
    names,
    read::cells::record::{MAX_COLUMNS, Record, Sample},
};

/// How many objects deep a column may lie within a record.
const MAX_DEPTH: usize = 4;

#[derive(Clone, Default)]
pub struct RecordMaker {
    /// A column for each key or path of keys: as it is compared, and as it was first spelled.
    keys: IndexMap<String, Vec<String>>,
    /// Set once the columns are chosen. No key is added after that.
    used: Option<Vec<usize>>,
    has_met_a_list: bool,
    /// Whether the members of inner objects are columns too.
    opens_objects: Option<bool>,
    record: Record,
}

/// One-letter keys, as exchanges use them, differ by case. Others do not.
fn comparable(key: &str) -> Cow<'_, str> {
    let is_plain = key.len() == 1 || key.bytes().all(|byte| byte.is_ascii_graphic() && !byte.is_ascii_uppercase());
    if is_plain { key.into() } else { key.trim().to_lowercase().into() }
}

/// Whether an object has a value that is named as a price, or one inside an object that is, at most `depth` objects deep.
fn names_a_price(object: &str, depth: usize) -> bool {
    members(object).any(|(key, value)| {
        let is_named = names::is_price(&unquoted(key)) || unquoted(key) == "c";
        if value.starts_with('{') { depth > 1 && (is_named || names_a_price(value, depth - 1)) } else { is_named }
    })
}

impl RecordMaker {
    /// Names the sample's columns: by the keys that were met, or else by `names` where its rows have none of their own.
    pub fn name(&self, sample: &mut Sample, names: Option<Vec<String>>) {
        sample.names = match names {
            _ if !self.keys.is_empty() => Some(self.keys.values().cloned().collect()),
            Some(names) if names.len() > 1 || !self.has_met_a_list => {
                Some(names.into_iter().map(|name| vec![name]).collect())
            }
            _ => None,
        };
    }

    /// From now on only these columns are made, or all where there are no names.
    pub fn keep(&mut self, used: Option<Vec<usize>>) {
        if let Some(used) = used.as_ref().filter(|_| !self.keys.is_empty()) {
            self.keys = used
                .iter()
                .filter_map(|&at| self.keys.get_index(at))
                .map(|(key, name)| (key.clone(), name.clone()))
                .collect();
        }
        self.used = used;
    }

    /// The row for a record, a list or a single value. `lead` is a first cell that stands outside it.
    pub fn of_value(&mut self, lead: Option<&str>, value: &str, line: u64) -> anyhow::Result<&Record> {
        if !value.starts_with('{') {
            self.has_met_a_list |= is_nested(value);
            return Ok(
                self.of_cells(lead.into_iter().chain(items(value)).chain((!is_nested(value)).then_some(value)), line)
            );
        }
        // The first record decides. Inner objects become columns only if it has no price at its top level.
        let opens_objects =
            *self.opens_objects.get_or_insert_with(|| !names_a_price(value, 1) && names_a_price(value, MAX_DEPTH));
        let mut cells = vec!["null"; self.keys.len()];
        if let Some(lead) = lead {
            self.put(&mut cells, &[Cow::Borrowed("")], lead);
        }
        self.put_members(&mut cells, &mut Vec::new(), value, if opens_objects { MAX_DEPTH } else { 1 });
        ensure!(cells.len() <= MAX_COLUMNS, "line {line}: records are limited to {MAX_COLUMNS} different keys");
        Ok(self.fill(cells.into_iter(), line))
    }

    fn put_members<'a>(
        &mut self,
        cells: &mut Vec<&'a str>,
        path: &mut Vec<Cow<'a, str>>,
        object: &'a str,
        depth: usize,
    ) {
        for (key, value) in members(object) {
            path.push(unquoted(key));
            match depth > 1 && value.starts_with('{') {
                true => self.put_members(cells, path, value, depth - 1),
                false => self.put(cells, path, value),
            }
            path.pop();
        }
    }

    fn put<'a>(&mut self, cells: &mut Vec<&'a str>, path: &[Cow<'_, str>], value: &'a str) {
        let key = match path {
            [key] => comparable(key),
            _ => Vec::from_iter(path.iter().map(|key| comparable(key))).join("\n").into(),
        };
        match self.keys.get_index_of(&*key) {
            Some(column) => cells[column] = value,
            None if self.used.is_none() && cells.len() <= MAX_COLUMNS => {
                self.keys.insert(key.into(), path.iter().map(|key| key.to_string()).collect());
                cells.push(value);
            }
            None => {}
        }
    }

    /// The row for values that are in the order of the columns.
    pub fn of_cells<'a>(&mut self, cells: impl Iterator<Item = &'a str>, line: u64) -> &Record {
        let cells: Vec<&str> = cells.take(MAX_COLUMNS + 1).collect();
        match &self.used {
            Some(used) => {
                let picked: Vec<&str> = used.iter().map(|&at| cells.get(at).copied().unwrap_or("null")).collect();
                self.fill(picked.into_iter(), line)
            }
            None => self.fill(cells.into_iter(), line),
        }
    }

    fn fill<'a>(&mut self, cells: impl Iterator<Item = &'a str>, line: u64) -> &Record {
        self.record.cells.clear();
        self.record.line = line;
        for cell in cells.map(unquoted) {
            // An empty string is a missing value, and must not make its row look blank.
            self.record.cells.push_field(if cell.is_empty() { b"null" } else { cell.as_bytes() });
        }
        &self.record
    }
}
