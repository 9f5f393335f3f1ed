//! A column of times: as they were written, and as numbers where that is all there is to them.

use std::borrow::Cow;

use super::bytes::{put_bytes, put_column, take_bytes, take_column};
use crate::{
    engine::Backend,
    table::{
        cells::time::{Parser, Shape, Stamp, small_whole},
        input::{NULL, Spelling, Texts, Values},
    },
};

/// What a whole column has in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeForm {
    /// Set where the times are kept only as numbers, and are spelled when they are shown.
    pub spelling: Option<Spelling>,
    /// Set while every time has this shape and reads only one way. Otherwise each is read again from its text.
    pub shape: Option<Shape>,
}

#[derive(Clone, Default)]
pub struct Times {
    pub form: TimeForm,
    /// Empty unless the form has a shape.
    nanoseconds: Vec<i64>,
    texts: Texts,
}

/// The values as whole numbers, if they all are and spelling them again would give the same text.
fn whole_numbers(values: &Values) -> Option<Cow<'_, [i64]>> {
    match values {
        Values::Exact { digits, decimals: 0 } => Some(digits.into()),
        Values::Doubles(values) => {
            values.iter().map(|&value| (value == value as i64 as f64).then_some(value as i64)).collect()
        }
        Values::Text(texts) => {
            let mut numbers = Vec::with_capacity(texts.count());
            for cell in texts.iter() {
                numbers.push(small_whole(cell).filter(|_| cell[0] != b'0' || cell.len() == 1)?);
            }
            Some(numbers.into())
        }
        _ => None,
    }
}

impl Times {
    pub fn read(values: &Values, row_count: usize, parser: &mut Parser) -> Self {
        let typed = |nanoseconds, spelling, shape| Self {
            form: TimeForm { spelling: Some(spelling), shape: Some(shape) },
            nanoseconds,
            texts: Texts::default(),
        };
        if let Values::Times { nanoseconds, spelling } = values
            && !nanoseconds.contains(&NULL)
        {
            let shape = match spelling {
                Spelling::Utc | Spelling::Count(_) => Shape::UTC,
                Spelling::Local => Shape::LOCAL,
                Spelling::Date => Shape { clocked: false, ..Shape::LOCAL },
            };
            return typed(nanoseconds.clone(), *spelling, shape);
        }
        if let Some(counts) = whole_numbers(values).filter(|counts| !counts.is_empty())
            && let [least, most] = Backend::default().bounds(&counts)
            && let Some((unit, shape)) = parser.count_unit(least, most)
        {
            let mut nanoseconds = counts.into_owned();
            nanoseconds.iter_mut().for_each(|count| *count *= unit);
            return typed(nanoseconds, Spelling::Count(unit), shape);
        }
        Self::parse(values.as_text(row_count).into_owned(), parser)
    }

    pub fn parse(texts: Texts, parser: &mut Parser) -> Self {
        let mut shape = texts.iter().next().and_then(|cell| parser.parse(cell)).map(|stamp| stamp.shape);
        let mut nanoseconds = Vec::with_capacity(texts.count());
        for cell in texts.iter() {
            let Some(time) =
                parser.parse(cell).filter(|stamp| Some(stamp.shape) == shape).and_then(|stamp| stamp.plain())
            else {
                shape = None;
                nanoseconds = Vec::new();
                break;
            };
            nanoseconds.push(time);
        }
        Self { form: TimeForm { spelling: None, shape }, nanoseconds, texts }
    }

    pub fn len(&self) -> usize {
        self.nanoseconds.len().max(self.texts.count())
    }

    /// Whether rows of `other` can be added as they are.
    pub fn accepts(&self, other: &Self) -> bool {
        self.len() == 0 || self.form == other.form || self.form.spelling.is_none()
    }

    /// `other` is one that it [accepts](Self::accepts).
    pub fn extend_from(&mut self, other: &Self, rows: &[usize]) {
        if other.len() == 0 || rows.is_empty() {
            return;
        }
        if self.len() == 0 {
            self.form = other.form;
        }
        if self.form.shape == other.form.shape {
            self.nanoseconds.extend(rows.iter().map_while(|&row| other.nanoseconds.get(row)));
        } else {
            self.form.shape = None;
            self.nanoseconds.clear();
        }
        if self.form.spelling.is_none() {
            rows.iter().for_each(|&row| self.texts.push(&other.text(row)));
        }
    }

    /// Every row's nanoseconds and their one shape, where they have one.
    pub fn plain(&self) -> Option<(&[i64], Shape)> {
        Some((&self.nanoseconds, self.form.shape?))
    }

    /// Empty where the table has no times.
    #[inline]
    pub fn text(&self, row: usize) -> Cow<'_, [u8]> {
        match self.form.spelling {
            Some(spelling) => spelling.spell(self.nanoseconds[row].into()).into_bytes().into(),
            None => self.texts.cell(row).into(),
        }
    }

    #[inline]
    pub fn stamp(&self, row: usize, parser: &mut Parser) -> Option<Stamp> {
        match self.plain() {
            Some((nanoseconds, shape)) => Some(Stamp::unambiguous(nanoseconds[row].into(), shape)),
            None => parser.parse(self.texts.cell(row)),
        }
    }

    pub(super) fn text_bytes(&self) -> usize {
        self.texts.bytes.len()
    }

    pub(super) fn pack(&self, bytes: &mut Vec<u8>) {
        put_column(bytes, &self.nanoseconds);
        put_column(bytes, &self.texts.ends);
        put_bytes(bytes, &self.texts.bytes);
    }

    pub(super) fn unpack(bytes: &mut &[u8], form: TimeForm) -> Option<Self> {
        let nanoseconds = take_column(bytes)?;
        Some(Self { form, nanoseconds, texts: Texts { ends: take_column(bytes)?, bytes: take_bytes(bytes)? } })
    }
}
