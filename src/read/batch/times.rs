//! A column of times: as they were written, and as numbers where that is all there is to them.

use std::borrow::Cow;

use jiff::Timestamp;

use super::bytes::{put_bytes, put_column, take_bytes, take_column};
use crate::read::cells::time::{Parser, Shape, Stamp};

/// How a column's times are written out again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spelling {
    /// From their own text. The others are for typed columns, which have none.
    #[default]
    Text,
    Utc,
    Local,
    Date,
    /// As whole numbers of this many nanoseconds.
    Count(i64),
}

impl Spelling {
    /// `None` past the year 9999.
    pub fn spell(self, nanoseconds: i128) -> Option<String> {
        let moment = || Timestamp::from_nanosecond(nanoseconds).ok();
        Some(match self {
            Self::Count(unit) => (nanoseconds / i128::from(unit)).to_string(),
            Self::Text | Self::Utc => moment()?.to_string(),
            Self::Local => moment()?.strftime("%FT%T%.f").to_string(),
            Self::Date => moment()?.strftime("%F").to_string(),
        })
    }
}

/// What a whole column has in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeForm {
    pub spelling: Spelling,
    /// Set while every time has this shape and reads only one way. Otherwise each is read again from its text.
    pub shape: Option<Shape>,
}

#[derive(Clone, Default)]
pub struct Times {
    pub form: TimeForm,
    /// Empty unless the form has a shape.
    nanoseconds: Vec<i64>,
    text: Vec<u8>,
    text_ends: Vec<i64>,
}

impl Times {
    pub fn typed(nanoseconds: Vec<i64>, spelling: Spelling, shape: Shape) -> Self {
        Self { form: TimeForm { spelling, shape: Some(shape) }, nanoseconds, ..Self::default() }
    }

    #[inline(always)]
    pub fn push(&mut self, text: &[u8], stamp: Option<Stamp>) {
        let shape = stamp.map(|stamp| stamp.shape);
        if self.text_ends.is_empty() {
            self.form.shape = shape;
        }
        match stamp.and_then(|stamp| stamp.plain()) {
            Some(nanoseconds) if self.form.shape == shape => self.nanoseconds.push(nanoseconds),
            _ => self.forget_numbers(),
        }
        self.push_text(text);
    }

    #[inline(always)]
    fn push_text(&mut self, text: &[u8]) {
        self.text.extend_from_slice(text);
        self.text_ends.push(self.text.len() as i64);
    }

    fn forget_numbers(&mut self) {
        self.form.shape = None;
        self.nanoseconds.clear();
    }

    pub fn len(&self) -> usize {
        self.nanoseconds.len().max(self.text_ends.len())
    }

    /// Whether rows of `other` can be added as they are.
    pub fn accepts(&self, other: &Self) -> bool {
        let both_text = [self, other].iter().all(|times| times.form.spelling == Spelling::Text);
        self.len() == 0 || self.form == other.form || both_text
    }

    /// `other` is one that it [accepts](Self::accepts).
    pub fn extend_from(&mut self, other: &Self, rows: &[usize]) {
        if self.len() == 0 {
            self.form = other.form;
        }
        match self.form == other.form {
            true => self.nanoseconds.extend(rows.iter().filter_map(|&row| other.nanoseconds.get(row))),
            false => self.forget_numbers(),
        }
        if !other.text_ends.is_empty() {
            rows.iter().for_each(|&row| self.push_text(&other.text(row)));
        }
    }

    /// Every row's nanoseconds and their one shape, where they have one.
    pub fn plain(&self) -> Option<(&[i64], Shape)> {
        Some((&self.nanoseconds, self.form.shape?))
    }

    /// Empty where the file has no times.
    pub fn text(&self, row: usize) -> Cow<'_, [u8]> {
        match (self.text_ends.get(row), self.nanoseconds.get(row)) {
            (Some(&end), _) => {
                self.text[row.checked_sub(1).map_or(0, |row| self.text_ends[row]) as usize..end as usize].into()
            }
            (None, time) => {
                time.and_then(|&time| self.form.spelling.spell(time.into())).unwrap_or_default().into_bytes().into()
            }
        }
    }

    pub fn are_equal(&self, row: usize, other: usize) -> bool {
        self.plain().map_or_else(|| self.text(row) == self.text(other), |(times, _)| times[row] == times[other])
    }

    #[inline]
    pub fn stamp(&self, row: usize, parser: &mut Parser) -> Option<Stamp> {
        match self.plain() {
            Some((nanoseconds, shape)) => Some(Stamp::unambiguous(nanoseconds[row].into(), shape)),
            None => parser.parse(&self.text(row)),
        }
    }

    pub(super) fn text_bytes(&self) -> usize {
        self.text.len()
    }

    pub(super) fn pack(&self, bytes: &mut Vec<u8>) {
        put_column(bytes, &self.nanoseconds);
        put_column(bytes, &self.text_ends);
        put_bytes(bytes, &self.text);
    }

    pub(super) fn unpack(bytes: &mut &[u8], form: TimeForm) -> Option<Self> {
        Some(Self { form, nanoseconds: take_column(bytes)?, text_ends: take_column(bytes)?, text: take_bytes(bytes)? })
    }
}
