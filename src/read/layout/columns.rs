//! What each column is called and what the sample shows in it.

use anyhow::{Context, bail};

use crate::{
    names,
    read::cells::{
        kind::Kind,
        number::{self, Evidence},
        record::Record,
        time::{Parser, Stamp},
    },
};

/// Values that are enough to tell what a column holds.
const VALUES_JUDGED: usize = 200;

pub struct Column<'a> {
    pub index: usize,
    pub names: Vec<String>,
    /// Its first cells that are not missing.
    pub values: Vec<&'a [u8]>,
    /// What most of them are.
    pub kind: Kind,
    pub parser: Parser,
    /// Those of them that read as times.
    pub stamps: Vec<Stamp>,
}

impl<'a> Column<'a> {
    /// `declared` is what its format says it holds, which counts where the sample shows nothing.
    pub fn new(index: usize, names: Vec<String>, declared: Option<Kind>, data: &'a [Record]) -> Self {
        let all = data.iter().map(|row| row.cell(index)).filter(|cell| !cell.is_empty());
        let values: Vec<_> = all.clone().filter(|cell| !number::is_missing(cell)).take(VALUES_JUDGED).collect();
        let kinds: Vec<Kind> = values.iter().map(|cell| Kind::of(cell)).collect();
        let count = |wanted: &Kind| kinds.iter().filter(|&kind| kind == wanted).count();
        let commonest = [Kind::Text, Kind::Time, Kind::Number].into_iter().max_by_key(count);
        let mut parser = Parser::for_sample(all);
        let stamps = values.iter().filter_map(|cell| parser.parse(cell)).collect();
        Self {
            index,
            names,
            kind: commonest.filter(|_| !values.is_empty()).or(declared).unwrap_or(Kind::Missing),
            values,
            parser,
            stamps,
        }
    }

    pub fn is_named(&self, list: &str) -> bool {
        self.names.iter().any(|name| names::is(name, list))
    }

    /// Whether most of its values are times, and all of those pass `test`.
    pub fn has_times(&self, test: impl Fn(&Stamp) -> bool) -> bool {
        2 * self.stamps.len() > self.values.len() && self.stamps.iter().all(test)
    }

    pub fn varies(&self) -> bool {
        self.values.iter().any(|cell| *cell != self.values[0])
    }

    /// Whether it holds whole numbers that only rise, or only fall.
    pub fn is_monotonic(&self, rising: bool) -> bool {
        let ordered = |a: &Stamp, b: &Stamp| if rising { a.readings <= b.readings } else { a.readings > b.readings };
        self.is_whole() && self.stamps.is_sorted_by(ordered)
    }

    /// The share of its values that stand for "none": zero, or a number beyond any price, such as the largest double.
    pub fn unset_share(&self) -> f64 {
        let is_unset = |value: f64| value == 0.0 || value.abs() > 1e30;
        let unset = self
            .values
            .iter()
            .filter_map(|cell| number::parse(cell))
            .filter(|number| is_unset(number::approximately(number.value)));
        if self.values.is_empty() { 1.0 } else { unset.count() as f64 / self.values.len() as f64 }
    }

    /// Whether it mostly counts up by one, as the hours or the intervals of a day do.
    pub fn is_counter(&self) -> bool {
        let counts: Vec<i64> = self.values.iter().filter_map(|cell| str::from_utf8(cell).ok()?.parse().ok()).collect();
        let steps = || counts.windows(2).filter(|pair| pair[0] != pair[1]);
        self.is_whole()
            && steps().count() > 0
            && 4 * steps().filter(|pair| pair[1] - pair[0] == 1).count() >= 3 * steps().count()
    }

    pub fn is_whole(&self) -> bool {
        !self.values.is_empty() && self.values.iter().all(|cell| cell.iter().all(u8::is_ascii_digit))
    }

    /// Whether it holds names or ids.
    pub fn may_identify(&self) -> bool {
        (self.kind == Kind::Text || self.is_whole()) && !self.names.iter().any(|name| names::is_amount(name))
    }

    /// Its number in a row of the sample, near enough to compare with others.
    pub fn number(&self, row: &Record) -> Option<f64> {
        number::parse(row.cell(self.index)).map(|number| number::approximately(number.value))
    }

    pub fn evidence(&self) -> impl Iterator<Item = Evidence> {
        self.values.iter().filter_map(|cell| Some(number::parse(cell)?.evidence))
    }

    /// How a message names it.
    pub fn label(&self) -> String {
        let is_garbled = self
            .names
            .iter()
            .any(|name| name.contains(|c: char| c.is_control() && !c.is_whitespace() || c == '\u{fffd}'));
        if self.names.is_empty() || is_garbled {
            format!("{}", self.index + 1)
        } else {
            format!("{:?}", self.names.join(" "))
        }
    }
}

pub fn list<'a>(columns: impl IntoIterator<Item = &'a Column<'a>>) -> String {
    Vec::from_iter(columns.into_iter().map(Column::label)).join(", ")
}

/// The column that `flag` asks for by name or by number.
pub fn resolve(columns: &[Column<'_>], flag: &str, wanted: &str) -> anyhow::Result<usize> {
    let by_number = wanted.parse::<usize>().ok().filter(|number| (1..=columns.len()).contains(number));
    if let Some(number) = by_number {
        return Ok(number - 1);
    }
    let plain = |name: &str| name.to_lowercase().replace([' ', '_', '.', '<', '>'], "");
    let called = |same: &dyn Fn(&str) -> bool| -> Vec<&Column<'_>> {
        columns
            .iter()
            .filter(|column| same(&column.names.join(" ")) || column.names.iter().any(|name| same(name)))
            .collect()
    };
    let mut found = called(&|name| name == wanted);
    if found.is_empty() {
        found = called(&|name| plain(name) == plain(wanted));
    }
    if found.len() > 1 {
        bail!("{flag} {wanted:?} fits several columns ({}); give a full name or a number", list(found));
    }
    found
        .first()
        .map(|column| column.index)
        .with_context(|| format!("{flag} {wanted:?} is no column; there are {}", list(columns)))
}
