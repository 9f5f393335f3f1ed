//! Finds the rows in a JSON object, in the arrangements that APIs and pandas use.

use std::{collections::HashMap, io::Read, ops::Range};

use serde_json::value::RawValue;

use super::{
    not_json,
    records::RecordMaker,
    sample,
    scan::{LineCounter, is_nested, items, members, to_text, unquoted},
};
use crate::{
    formats::{
        self,
        blocks::{MAX_ROW_BYTES, Text},
        record::Visit,
    },
    table::{
        Result, Table,
        cells::kind::Kind,
        input::{Emit, Job, Jobs, MAX_COLUMNS},
        names, refusal,
    },
};

/// An object's rows may lie anywhere in it, so its text is held whole.
const MAX_DOCUMENT_BYTES: u64 = 2 << 30;
/// How many objects deep the rows may lie.
const MAX_DEPTH: usize = 8;
/// Of several lists of rows, the one under such a key is meant.
const LIKELY_KEYS: [&str; 5] = ["prices", "data", "candles", "results", "values"];

/// Where in the document a list or an object stands.
type Place = Range<usize>;

enum Arrangement {
    /// A list of prices, records or rows. `index` is a list with a first cell for each.
    Rows { rows: Place, index: Option<Place> },
    /// `{time: price}` or `{time: record}`. The key becomes a first column without a name.
    KeyedRows(Place),
    /// Lists of equal length.
    Columns(Vec<Place>),
    /// `{name: {time: value}}`, which pandas writes by default.
    KeyedColumns(Vec<Place>),
}

/// An arrangement, and the columns' names for rows that lack their own.
type Found = (Arrangement, Vec<String>);

pub fn open(Text { mut head, rest, is_live, .. }: Text, mut maker: RecordMaker) -> Result<Table> {
    // In a feed, an object that long is rather a record whose bracket is not closed.
    let (limit, excess) = match is_live {
        true => (MAX_ROW_BYTES as u64, "in a feed, a JSON object is limited to 8 MiB; give a larger one as a file"),
        false => (MAX_DOCUMENT_BYTES, "a JSON object is limited to 2 GiB; use a list, JSON Lines, CSV or Parquet"),
    };
    rest.map(|rest| rest.take(limit).read_to_end(&mut head)).transpose()?;
    if head.len() as u64 > limit {
        return Err(refusal!(excess));
    }
    let document = Document(to_text(head));
    let root = serde_json::from_str::<&RawValue>(&document.0).map_err(|error| not_json(&error, 1))?.get();
    let as_list =
        || root.starts_with('[').then(|| (Arrangement::Rows { rows: document.place(root), index: None }, Vec::new()));
    let found = wrapped_object(root).and_then(|object| document.find(object, MAX_DEPTH));
    let (arrangement, names) =
        found.filter(|found| root.starts_with('{') || has_prices(found)).or_else(as_list).ok_or_else(|| {
            let keys: Vec<_> = members(root).map(|(key, _)| unquoted(key)).take(20).collect();
            refusal!(format!(
                "expected one list of prices or of records, among the keys {keys:?}; save that list alone"
            ))
        })?;
    let (sample, shape) = sample(&mut maker, Some(names), &|maker, visit| document.rows(&arrangement, maker, visit))?;
    let body = move |wanted: Vec<bool>| {
        maker.keep(&wanted, shape.has_only_wanted_cells());
        let shape = shape.reading(&wanted);
        let job =
            move |emit: Emit<'_>| shape.read(true, emit, &mut |visit| document.rows(&arrangement, &mut maker, visit));
        Ok(Box::new([Ok(Box::new(job) as Job)].into_iter()) as Jobs)
    };
    Ok(formats::table(sample, false, Box::new(body)))
}

/// Whether an object's keys are times or row numbers, and not names.
pub fn is_keyed_by_row(object: &str) -> bool {
    let mut keys = members(object).take(10).map(|(key, _)| Kind::of(unquoted(key).as_bytes())).peekable();
    keys.peek().is_some() && keys.all(Kind::is_typed)
}

/// The value if it is an object, or the object in a list that holds nothing else.
pub fn wrapped_object(value: &str) -> Option<&str> {
    let only_item = || items(value).next().filter(|_| items(value).nth(1).is_none());
    if value.starts_with('{') { Some(value) } else { only_item().filter(|item| item.starts_with('{')) }
}

fn has_prices((_, names): &Found) -> bool {
    names.iter().any(|name| names::is_price(name))
}

/// An object's keys and values.
type Members<'a> = [(String, &'a str)];

struct Document(String);

impl Document {
    fn place(&self, value: &str) -> Place {
        let start = value.as_ptr().addr() - self.0.as_ptr().addr();
        start..start + value.len()
    }

    fn at(&self, place: &Place) -> &str {
        &self.0[place.clone()]
    }

    fn find(&self, object: &str, depth: usize) -> Option<Found> {
        if is_keyed_by_row(object) {
            return Some((Arrangement::KeyedRows(self.place(object)), vec![String::new(); 2]));
        }
        let members: Vec<_> =
            members(object).map(|(key, value)| (unquoted(key).into_owned(), value)).take(MAX_COLUMNS + 1).collect();
        if members.len() > MAX_COLUMNS {
            return None;
        }
        let found = self.split(&members).or_else(|| self.lists(&members)).or_else(|| self.keyed_columns(&members));
        if found.as_ref().is_some_and(|found| has_prices(found) || self.is_whole(found)) {
            return found;
        }
        let inner = members.iter().filter_map(|(_, value)| wrapped_object(value)).filter(|_| depth > 1);
        let mut below: Vec<Found> = inner.filter_map(|object| self.find(object, depth - 1)).collect();
        if !matches!(found, Some((Arrangement::Columns(_), _))) && (below.len() > 1 || found.is_some()) {
            below.retain(has_prices);
        }
        match found {
            // The times may stand here, and the prices further in.
            Some((Arrangement::Columns(lists), names)) => Some(self.joined(lists, names, below)),
            found => match below.pop() {
                Some(only) if below.is_empty() => Some(only),
                // Prices that cannot all be joined are those of several symbols, and none may be picked in silence.
                Some((Arrangement::Columns(lists), names))
                    if below.iter().all(|other| self.is_as_long(other, &lists)) =>
                {
                    Some(self.joined(lists, names, below))
                }
                _ => found,
            },
        }
    }

    fn is_as_long(&self, (other, _): &Found, lists: &[Place]) -> bool {
        matches!(other, Arrangement::Columns(theirs) if items(self.at(&theirs[0])).count() == items(self.at(&lists[0])).count())
    }

    /// Some columns, with those among `others` that are as long.
    fn joined(&self, mut lists: Vec<Place>, mut names: Vec<String>, others: Vec<Found>) -> Found {
        for other in others {
            if self.is_as_long(&other, &lists)
                && let (Arrangement::Columns(theirs), their_names) = other
            {
                lists.extend(theirs);
                names.extend(their_names);
            }
        }
        (Arrangement::Columns(lists), names)
    }

    /// Whether the search can stop here. Columns may continue in inner objects, and a list of one object may only wrap
    /// the rows.
    fn is_whole(&self, (arrangement, _): &Found) -> bool {
        match arrangement {
            Arrangement::Columns(_) => false,
            Arrangement::Rows { rows, .. } => wrapped_object(self.at(rows)).is_none(),
            _ => true,
        }
    }

    /// `{"columns": names, "index": times, "data": rows}`, where the index may be left out.
    fn split(&self, members: &Members<'_>) -> Option<Found> {
        let list = |name: &str| {
            members.iter().find(|(key, value)| key == name && value.starts_with('[')).map(|member| member.1)
        };
        let (names, rows, index) =
            (items(list("columns")?).map(|name| unquoted(name).into()), list("data")?, list("index"));
        let names = index.map(|_| String::new()).into_iter().chain(names).take(MAX_COLUMNS).collect();
        Some((Arrangement::Rows { rows: self.place(rows), index: index.map(|index| self.place(index)) }, names))
    }

    /// One list of rows under a key, or lists of equal length as columns.
    fn lists(&self, members: &Members<'_>) -> Option<Found> {
        let lists = members.iter().filter(|(_, value)| value.starts_with('[') && items(value).next().is_some());
        let (mut of_rows, columns): (Vec<_>, Vec<_>) =
            lists.partition(|(_, list)| items(list).next().is_some_and(is_nested));
        let has_rows = !of_rows.is_empty();
        if of_rows.len() > 1 {
            of_rows.retain(|(key, _)| LIKELY_KEYS.contains(&key.as_str()));
        }
        if has_rows {
            let [(key, rows)] = of_rows[..] else { return None };
            return Some((Arrangement::Rows { rows: self.place(rows), index: None }, vec![key.clone()]));
        }
        let length = items(columns.first()?.1).count();
        let (places, names) = columns.iter().map(|(key, list)| (self.place(list), key.clone())).unzip();
        columns[1..]
            .iter()
            .all(|(_, list)| items(list).count() == length)
            .then_some((Arrangement::Columns(places), names))
    }

    fn keyed_columns(&self, all: &Members<'_>) -> Option<Found> {
        let is_column = |object: &str| is_keyed_by_row(object) && members(object).all(|(_, value)| !is_nested(value));
        (!all.is_empty() && all.iter().all(|(_, value)| is_column(value))).then(|| {
            let names = [String::new()].into_iter().chain(all.iter().map(|(key, _)| key.clone()));
            (Arrangement::KeyedColumns(all.iter().map(|(_, column)| self.place(column)).collect()), names.collect())
        })
    }

    fn rows(&self, arrangement: &Arrangement, maker: &mut RecordMaker, visit: Visit<'_>) -> Result<()> {
        // Every arrangement comes down to columns that are walked together. The last may hold whole rows.
        let (mut columns, holds_rows): (Vec<Box<dyn Iterator<Item = &str>>>, _) = match arrangement {
            Arrangement::Rows { rows, index } => {
                (index.iter().chain([rows]).map(|list| self.list(list)).collect(), true)
            }
            Arrangement::KeyedRows(rows) => {
                (vec![self.keys(rows), Box::new(items(self.at(rows)).skip(1).step_by(2))], true)
            }
            Arrangement::Columns(lists) => (lists.iter().map(|list| self.list(list)).collect(), false),
            Arrangement::KeyedColumns(objects) => {
                let values = objects.iter().map(|object| self.values_by_key(object, &objects[0]));
                ([self.keys(&objects[0])].into_iter().chain(values).collect(), false)
            }
        };
        let leading = if holds_rows { columns.len() - 1 } else { 0 };
        let mut lines = LineCounter::new(&self.0, 1);
        let mut cells = Vec::new();
        while let Some(value) = columns[leading].next() {
            cells.clear();
            cells.extend(
                columns
                    .iter_mut()
                    .enumerate()
                    .map(|(at, column)| if at == leading { value } else { column.next().unwrap_or("null") }),
            );
            let line = lines.line_of(value);
            let wants_more = match holds_rows {
                true => maker.of_value((leading > 0).then(|| cells[0]), value, line, visit)?,
                false => visit(maker.of_cells(cells.iter().copied(), line))?,
            };
            if !wants_more {
                break;
            }
        }
        Ok(())
    }

    fn list(&self, list: &Place) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(items(self.at(list)))
    }

    fn keys(&self, object: &Place) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(items(self.at(object)).step_by(2))
    }

    /// The values of `object` for the keys of `first`. They nearly always have the same keys, and then need no index.
    fn values_by_key(&self, object: &Place, first: &Place) -> Box<dyn Iterator<Item = &str> + '_> {
        if object == first || self.keys(object).eq(self.keys(first)) {
            return Box::new(members(self.at(object)).map(|(_, value)| value));
        }
        let values: HashMap<&str, &str> = members(self.at(object)).collect();
        Box::new(self.keys(first).map(move |key| values.get(key).copied().unwrap_or("null")))
    }
}
