//! Makes rows of cells from a JSON value. Numbers keep their text, so none passes through a float.
//!
//! Each value inside a record is a column, named by its path: `data.p`, or `bids.0.price`. The exception is a list of
//! trades or bars in a record that has no price of its own. Each of its items is a row, with the record's other cells.

use std::borrow::Cow;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::scan::{is_nested, items, members, unquoted};
use crate::{
    formats::record::{Record, Visit},
    table::{
        Options, Result,
        input::{Heading, MAX_COLUMNS},
        names, refusal,
    },
};

/// The most keys that a column's path may have.
const MAX_DEPTH: usize = 5;
/// Only so many items of a list are columns.
const MAX_ITEMS: usize = 32;

type Path<'a> = Vec<Cow<'a, str>>;

#[derive(Clone, Default)]
pub struct RecordMaker {
    /// A column for each path: as it is compared, and as it was first spelled.
    keys: IndexMap<String, Vec<String>, RandomState>,
    /// The columns that the user has named as prices, as they are compared.
    asked: Vec<String>,
    /// Set once the columns are chosen. No key is added after that.
    wanted: Option<Vec<usize>>,
    /// Nothing deeper than this is wanted.
    depth: usize,
    has_met_a_list: bool,
    record: Record,
}

/// One-letter keys, as exchanges use them, differ by case. Others do not.
fn comparable(key: &str) -> Cow<'_, str> {
    let is_plain = key.len() == 1 || key.bytes().all(|byte| byte.is_ascii_graphic() && !byte.is_ascii_uppercase());
    if is_plain { key.into() } else { key.trim().to_lowercase().into() }
}

fn comparable_path<'a>(path: &'a [impl AsRef<str>]) -> Cow<'a, str> {
    match path {
        [key] => comparable(key.as_ref()),
        _ => Vec::from_iter(path.iter().map(|key| comparable(key.as_ref()))).join(".").into(),
    }
}

/// The members of an object, or the first items of a list under their places in it.
fn entries(value: &str) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    let listed = items(if value.starts_with('[') { value } else { "" }).take(MAX_ITEMS).enumerate();
    members(value)
        .map(|(key, value)| (unquoted(key), value))
        .chain(listed.map(|(at, item)| (at.to_string().into(), item)))
}

/// Whether a key names a price in `value`, or in an object within it. With `in_lists`, in a list's first item too.
fn names_a_price(value: &str, in_lists: bool, depth: usize) -> bool {
    let is_within = |inner| depth > 1 && names_a_price(inner, in_lists, depth - 1);
    match value.starts_with('[') {
        true => in_lists && items(value).next().is_some_and(is_within),
        false => members(value)
            .any(|(key, inner)| (!inner.starts_with('[') && names::is_price_key(&unquoted(key))) || is_within(inner)),
    }
}

impl RecordMaker {
    pub fn new(options: &Options) -> Self {
        let asked = [&options.column, &options.bid_column].into_iter().flatten();
        let asked = asked.map(|name| comparable_path(&Vec::from_iter(name.split('.'))).into_owned());
        Self { asked: asked.collect(), depth: MAX_DEPTH, ..Self::default() }
    }

    /// Whether lists came as rows before any record did. They must then be read again, as records.
    pub fn has_mixed_rows(&self) -> bool {
        self.has_met_a_list && !self.keys.is_empty()
    }

    /// The keys that were met, or else `names` where the rows have none of their own. `None` if a row may be the header.
    pub fn headings(&self, names: Option<Vec<String>>) -> Option<Vec<Heading>> {
        if !self.keys.is_empty() {
            return Some(
                self.keys.values().map(|path| Heading { is_path: true, ..Heading::new(path.clone()) }).collect(),
            );
        }
        let names = names.filter(|names| names.len() > 1 || !self.has_met_a_list)?;
        Some(names.into_iter().map(|name| Heading::new([name])).collect())
    }

    /// Adds no key from now on. With `leaves_others_out`, a row has only the wanted columns.
    pub fn keep(&mut self, wanted: &[bool], leaves_others_out: bool) {
        let mut is_wanted = wanted.iter();
        let had_keys = !self.keys.is_empty();
        self.keys.retain(|_, _| is_wanted.next() == Some(&true));
        self.depth = self.keys.values().map(Vec::len).max().unwrap_or(had_keys.into());
        self.wanted = Some((0..wanted.len()).filter(|&at| wanted[at] && leaves_others_out).collect());
    }

    /// Visits the rows of a record, a list or a single value. `lead` is a first cell that stands outside it.
    pub fn of_value(&mut self, lead: Option<&str>, value: &str, line: u64, visit: Visit<'_>) -> Result<bool> {
        self.record.line = line;
        let is_flat = || !value.starts_with('{') && !items(value).any(is_nested);
        if self.depth == 0 || (self.keys.is_empty() && is_flat()) {
            self.has_met_a_list |= is_nested(value);
            let cells = items(if value.starts_with('[') { value } else { "" });
            return visit(
                self.of_cells(lead.into_iter().chain(cells).chain((!is_nested(value)).then_some(value)), line),
            );
        }
        let mut cells = vec![""; self.keys.len()];
        if let Some(lead) = lead {
            self.put(&mut cells, &[Cow::Borrowed("")], lead);
        }
        match items(value).next().filter(|first| value.starts_with('[') && first.starts_with('{')) {
            Some(_) => self.of_list(&cells, &Path::new(), value, visit),
            None => self.of_record(cells, Path::new(), value, visit),
        }
    }

    fn of_list<'a>(&mut self, outer: &[&'a str], path: &Path<'a>, list: &'a str, visit: Visit<'_>) -> Result<bool> {
        for item in items(list) {
            let mut cells = outer.to_vec();
            cells.resize(self.keys.len(), "");
            if !self.of_record(cells, path.clone(), item, visit)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn of_record<'a>(
        &mut self,
        mut cells: Vec<&'a str>,
        mut path: Path<'a>,
        record: &'a str,
        visit: Visit<'_>,
    ) -> Result<bool> {
        let mut lists = Vec::new();
        self.put_entries(&mut cells, &mut path, record, Some(&mut lists));
        let rows = lists.iter().position(|(path, list)| self.holds_rows(path, list, record)).map(|at| lists.remove(at));
        for (mut path, list) in lists {
            self.put_entries(&mut cells, &mut path, list, None);
        }
        if cells.len() > MAX_COLUMNS {
            return Err(refusal!(at self.record.line; format!("records are limited to {MAX_COLUMNS} different keys")));
        }
        if let Some((path, list)) = rows {
            return self.of_list(&cells, &path, list, visit);
        }
        self.record.cells.clear();
        for cell in cells {
            self.record.cells.push_field(unquoted(if cell == "null" { "" } else { cell }).as_bytes());
        }
        visit(&self.record)
    }

    /// `list` has records or lists as its items, and lies at `path` in `record`.
    fn holds_rows(&self, path: &Path<'_>, list: &str, record: &str) -> bool {
        let prefix = comparable_path(path) + ".";
        let is_asked = |asked: &String| {
            asked.strip_prefix(&*prefix).is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        let has_prices =
            || items(list).next().is_some_and(|first| first.starts_with('[') || names_a_price(first, true, MAX_DEPTH));
        !path.last().is_some_and(|key| names::is(key, names::BOOK_SIDE))
            && (self.asked.iter().any(is_asked) || (has_prices() && !names_a_price(record, false, MAX_DEPTH)))
    }

    /// A list that may hold rows is left for later, if there are `lists` to add it to.
    fn put_entries<'a>(
        &mut self,
        cells: &mut Vec<&'a str>,
        path: &mut Path<'a>,
        value: &'a str,
        mut lists: Option<&mut Vec<(Path<'a>, &'a str)>>,
    ) {
        for (key, inner) in entries(value) {
            path.push(key);
            match &mut lists {
                _ if !is_nested(inner) => self.put(cells, path, inner),
                _ if path.len() >= self.depth => {}
                Some(lists) if inner.starts_with('[') && items(inner).next().is_some_and(is_nested) => {
                    lists.push((path.clone(), inner))
                }
                _ => self.put_entries(cells, path, inner, lists.as_deref_mut()),
            }
            path.pop();
        }
    }

    fn put<'a>(&mut self, cells: &mut Vec<&'a str>, path: &[Cow<'_, str>], value: &'a str) {
        let key = comparable_path(path);
        match self.keys.get_index_of(&*key) {
            Some(column) => cells[column] = value,
            None if self.wanted.is_none() && cells.len() <= MAX_COLUMNS => {
                self.keys.insert(key.into(), path.iter().map(|key| key.to_string()).collect());
                cells.push(value);
            }
            None => {}
        }
    }

    /// The row for values that are in the order of the columns.
    pub fn of_cells<'a>(&mut self, cells: impl Iterator<Item = &'a str>, line: u64) -> &Record {
        let mut cells = Vec::from_iter(cells.take(MAX_COLUMNS + 1));
        if let Some(wanted) = self.wanted.as_ref().filter(|wanted| !wanted.is_empty()) {
            cells = wanted.iter().map(|&at| cells.get(at).copied().unwrap_or_default()).collect();
        }
        self.record.cells.clear();
        self.record.line = line;
        // A row of empty strings, or of no cells, has a missing price, and must not look like a blank line.
        for cell in cells.iter().copied().chain(cells.is_empty().then_some("")).map(unquoted) {
            self.record.cells.push_field(if cell.is_empty() { b"null" } else { cell.as_bytes() });
        }
        &self.record
    }
}
