//! What each column is called and what the sample shows in it.

use crate::table::{
    Result,
    cells::{
        kind::Kind,
        number::{self, Evidence},
        time::{Parser, Stamp},
    },
    input::{Heading, Sample, Texts},
    names, refusal,
    setting::Setting,
};

/// Values that are enough to tell what a column holds.
const VALUES_JUDGED: usize = 200;

pub struct Column<'a> {
    pub index: usize,
    pub heading: &'a Heading,
    /// The names that say what it holds.
    pub names: Vec<String>,
    /// Its first cells that are not missing.
    pub values: Vec<&'a [u8]>,
    /// What most of them are.
    pub kind: Kind,
    pub parser: Parser,
    /// Those of them that read as times.
    pub stamps: Vec<Stamp>,
}

/// Of a path, only the end says what a column holds: `data.price` is a price, and so is `price.value`.
fn telling_names(heading: &Heading) -> Vec<String> {
    match &heading.parts[..] {
        [_, _, ..] if !heading.is_path => heading.parts.clone(),
        // The levels of a book may be changes to it, so they are taken only when the user names them.
        [_, later @ ..] if later.iter().any(|part| part.parse::<usize>().is_ok()) => Vec::new(),
        [.., side, last] if names::is(side, "bid ask bestbid bestask offer") => vec![format!("{side} {last}")],
        [.., outer, last] if names::is(last, "value amount raw") && !names::is(outer, "data") => vec![outer.clone()],
        [.., last] => vec![last.clone()],
        [] => Vec::new(),
    }
}

impl<'a> Column<'a> {
    /// Every column of a table, as `rows` of its sample show it.
    pub fn all(sample: &'a Sample, rows: &[&'a Texts]) -> Vec<Self> {
        sample.headings.iter().enumerate().map(|(index, heading)| Self::new(index, heading, rows)).collect()
    }

    fn new(index: usize, heading: &'a Heading, rows: &[&'a Texts]) -> Self {
        let filled = rows.iter().map(|row| row.cell(index)).filter(|cell| !cell.is_empty());
        let values: Vec<_> = filled.clone().filter(|cell| !number::is_missing(cell)).take(VALUES_JUDGED).collect();
        let kinds: Vec<Kind> = values.iter().map(|cell| Kind::of(cell)).collect();
        let count = |wanted: &Kind| kinds.iter().filter(|&kind| kind == wanted).count();
        let commonest = [Kind::Text, Kind::Time, Kind::Number].into_iter().max_by_key(count);
        let kind = commonest.filter(|_| !values.is_empty()).or(heading.kind).unwrap_or(Kind::Missing);
        let mut parser = Parser::for_sample(filled.take(VALUES_JUDGED));
        let stamps = values.iter().filter_map(|cell| parser.parse(cell)).collect();
        Self { index, heading, names: telling_names(heading), values, kind, parser, stamps }
    }

    /// How many records deep it lies.
    pub fn depth(&self) -> usize {
        if self.heading.is_path { self.heading.parts.len().max(1) } else { 1 }
    }

    pub fn is_named(&self, list: &str) -> bool {
        self.has_name(|name| names::is(name, list))
    }

    pub fn has_name(&self, test: impl Fn(&str) -> bool) -> bool {
        self.names.iter().any(|name| test(name))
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
        let numbers = self.values.iter().filter_map(|cell| number::parse(cell));
        let unset = numbers.filter(|number| is_unset(number::approximately(number.value)));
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
        (self.kind == Kind::Text || self.is_whole()) && !self.has_name(names::is_amount)
    }

    /// Its number in a row of the sample, near enough to compare with others.
    pub fn number(&self, row: &Texts) -> Option<f64> {
        number::parse(row.cell(self.index)).map(|number| number::approximately(number.value))
    }

    pub fn evidence(&self) -> impl Iterator<Item = Evidence> {
        self.values.iter().filter_map(|cell| Some(number::parse(cell)?.evidence))
    }

    /// Empty if it has no name.
    pub fn full_name(&self) -> String {
        self.heading.parts.join(if self.heading.is_path { "." } else { " " })
    }

    /// How a message names it: in quotes, or by its number.
    pub fn label(&self) -> String {
        let name = self.full_name();
        let is_garbled = name.contains(|c: char| c.is_control() && !c.is_whitespace() || c == '\u{fffd}');
        if name.is_empty() || is_garbled { (self.index + 1).to_string() } else { format!("{name:?}") }
    }
}

pub fn list<'a>(columns: impl IntoIterator<Item = &'a Column<'a>>) -> String {
    Vec::from_iter(columns.into_iter().map(Column::label)).join(", ")
}

/// The column that the user asks for with `setting`, by name or by number.
pub fn resolve(columns: &[Column<'_>], setting: Setting, wanted: &str) -> Result<usize> {
    if let Some(number) = wanted.parse::<usize>().ok().filter(|number| (1..=columns.len()).contains(number)) {
        return Ok(number - 1);
    }
    let plain = |name: &str| name.to_lowercase().replace([' ', '_', '.', '<', '>'], "");
    let plain_wanted = plain(wanted);
    let ways: [&dyn Fn(&Column<'_>) -> bool; 4] = [
        &|column| column.full_name() == wanted,
        &|column| column.has_name(|name| name == wanted),
        &|column| plain(&column.full_name()) == plain_wanted,
        &|column| column.has_name(|name| plain(name) == plain_wanted),
    ];
    let called = |way: &dyn Fn(&Column<'_>) -> bool| Vec::from_iter(columns.iter().filter(|column| way(column)));
    let asked = setting.to(format!("{wanted:?}"));
    match ways.into_iter().map(called).find(|found| !found.is_empty()).as_deref() {
        Some([only]) => Ok(only.index),
        Some(found) => Err(refusal!(
            asked,
            format!(" fits several columns ({}); give a full name or a number", list(found.to_vec()))
        )),
        None => Err(refusal!(asked, format!(" is no column; there are {}", list(columns)))),
    }
}
