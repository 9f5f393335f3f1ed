//! A column of exact numbers whose decimal mark may still be open.

use std::{borrow::Cow, ops::Range};

use super::bytes::{only_byte, put_bytes, put_column, take_bytes, take_column};
use crate::{
    engine::Backend,
    model::Decimal,
    table::{
        cells::number::{Evidence, Mark, Number, approximately},
        input::Shared,
    },
};

/// How a row's digits make a number: its count of decimals, or one of the values below.
type Form = u8;

/// The digits are the bits of a double.
const DOUBLE: Form = 251;
/// `1.234` and `1,234` have three decimals under their own mark, and none under the other.
const UNSURE_POINT: Form = 252;
const UNSURE_COMMA: Form = 253;
/// The digits are a place in the list of long numbers.
const LONG: Form = 254;
const MISSING: Form = 255;

#[derive(Clone, Default)]
pub struct Numbers {
    digits: Vec<i64>,
    forms: Vec<Form>,
    /// Three words each: the high and the low half of the digits, and the exponent.
    long: Vec<i64>,
    /// Finite doubles that stay where the caller has them, with the least and the greatest. The rest is then empty.
    lent: Option<(Shared, [f64; 2])>,
}

/// `None` for a number that is a double, long or missing.
fn decimals(form: Form, mark: Mark) -> Option<u32> {
    match (form, mark) {
        (UNSURE_POINT, Mark::Point) | (UNSURE_COMMA, Mark::Comma) => Some(3),
        (UNSURE_POINT | UNSURE_COMMA, _) => Some(0),
        (DOUBLE | LONG | MISSING, _) => None,
        (decimals, _) => Some(decimals.into()),
    }
}

impl Numbers {
    /// `None` unless all are finite.
    pub(super) fn lent(values: &Shared) -> Option<Self> {
        let bounds = Backend::default().finite_bounds(values)?;
        Some(Self { lent: Some((values.clone(), bounds)), ..Self::default() })
    }

    #[inline(always)]
    pub fn push(&mut self, number: Option<Number>) {
        let entry = match number.map(|number| (number.value.parts(), number.evidence)) {
            None => (0, MISSING),
            Some(((digits, _), Evidence::Unsure(mark))) => (digits as i64, UNSURE_POINT + mark as u8),
            Some(((digits, exponent @ -200..=0), _)) if digits.unsigned_abs() < 1 << 63 => {
                (digits as i64, -exponent as u8)
            }
            Some(((digits, exponent), _)) => self.add_long([(digits >> 64) as i64, digits as i64, exponent.into()]),
        };
        self.push_entry(entry);
    }

    #[inline]
    pub fn push_exact(&mut self, value: Option<Decimal>) {
        self.push(value.map(|value| Number { value, evidence: Evidence::Neither }));
    }

    pub fn append(&mut self, later: &Self) {
        if later.long.is_empty() && later.lent.is_none() {
            self.digits.extend(&later.digits);
            self.forms.extend(&later.forms);
        } else {
            (0..later.len()).for_each(|row| self.push_from(later, row));
        }
    }

    /// Adds a finite double as it is.
    pub(super) fn push_double(&mut self, value: f64) {
        self.push_entry((value.to_bits().cast_signed(), DOUBLE));
    }

    #[inline(always)]
    fn push_entry(&mut self, (digits, form): (i64, Form)) {
        self.digits.push(digits);
        self.forms.push(form);
    }

    #[cold]
    fn add_long(&mut self, words: [i64; 3]) -> (i64, Form) {
        self.long.extend(words);
        (self.long.len() as i64 / 3 - 1, LONG)
    }

    /// Adds numbers that all have `decimals` decimals.
    pub(super) fn extend_fixed(&mut self, digits: &[i64], decimals: u8) {
        self.digits.extend(digits);
        self.forms.resize(self.digits.len(), decimals);
    }

    #[inline]
    pub fn push_from(&mut self, other: &Self, row: usize) {
        let entry = match other.entry(row) {
            (place, LONG) => self.add_long(other.long.as_chunks().0[place as usize]),
            short => short,
        };
        self.push_entry(entry);
    }

    pub fn extend_from(&mut self, other: &Self, rows: &[usize]) {
        if let Some((values, _)) = &other.lent {
            let values: &[f64] = values;
            self.digits.extend(rows.iter().map(|&row| values[row].to_bits().cast_signed()));
            self.forms.resize(self.digits.len(), DOUBLE);
        } else if other.long.is_empty() {
            self.digits.extend(rows.iter().map(|&row| other.digits[row]));
            self.forms.extend(rows.iter().map(|&row| other.forms[row]));
        } else {
            rows.iter().for_each(|&row| self.push_from(other, row));
        }
    }

    pub(super) fn blank(&mut self, row: usize) {
        if self.lent.is_some() {
            *self = self.copied();
        }
        self.forms[row] = MISSING;
    }

    fn copied(&self) -> Self {
        let mut copy = Self::default();
        (0..self.len()).for_each(|row| copy.push_from(self, row));
        copy
    }

    #[inline]
    fn entry(&self, row: usize) -> (i64, Form) {
        match &self.lent {
            Some((values, _)) => (values[row].to_bits().cast_signed(), DOUBLE),
            None => (self.digits[row], self.forms[row]),
        }
    }

    pub fn len(&self) -> usize {
        self.lent.as_ref().map_or(self.digits.len(), |(values, _)| values.len())
    }

    #[inline]
    pub fn is_missing(&self, row: usize) -> bool {
        self.forms.get(row) == Some(&MISSING)
    }

    /// Whether a row is written just as the one before it.
    #[inline]
    pub fn repeats(&self, row: usize) -> bool {
        self.entry(row) == self.entry(row - 1)
    }

    pub fn has_missing(&self) -> bool {
        self.forms.contains(&MISSING)
    }

    /// A row's value in a column whose decimal mark is `mark`.
    #[inline]
    pub fn get(&self, row: usize, mark: Mark) -> Option<Decimal> {
        match self.entry(row) {
            (bits, DOUBLE) => Decimal::from_double(f64::from_bits(bits.cast_unsigned())),
            (place, LONG) => {
                let [high, low, exponent] = self.long.as_chunks().0[place as usize];
                Some(Decimal::from_parts(i128::from(high) << 64 | i128::from(low.cast_unsigned()), exponent as i32))
            }
            (digits, form) => Some(Decimal::new(digits.into(), decimals(form, mark)?)),
        }
    }

    pub fn nearest_double(&self, row: usize, mark: Mark) -> Option<f64> {
        match self.entry(row) {
            (bits, DOUBLE) => Some(f64::from_bits(bits.cast_unsigned())),
            _ => self.get(row, mark).map(Decimal::to_double),
        }
    }

    /// The values of `rows`, if all of those are doubles.
    fn doubles(&self, rows: Range<usize>) -> Option<Cow<'_, [f64]>> {
        if let Some((values, _)) = &self.lent {
            return Some(values[rows].into());
        }
        let as_double = |bits: &i64| f64::from_bits(bits.cast_unsigned());
        let forms = &self.forms[rows.clone()];
        // The first row spares a column of decimals the pass, which its callers make again for their own case.
        let are_doubles = forms.first() == Some(&DOUBLE) && only_byte(forms).is_some();
        are_doubles.then(|| self.digits[rows].iter().map(as_double).collect())
    }

    /// Doubles that are near enough to judge prices by. A missing value is NaN.
    pub fn approximations(&self, mark: Mark) -> Cow<'_, [f64]> {
        if let Some(doubles) = self.doubles(0..self.len()) {
            return doubles;
        }
        if let Some(decimals) = only_byte(&self.forms).and_then(|form| decimals(form, mark)) {
            let divisor = 10_f64.powi(decimals as i32);
            return self.digits.iter().map(|&digits| digits as f64 / divisor).collect();
        }
        (0..self.len()).map(|row| self.approximation(row, mark)).collect()
    }

    #[inline]
    pub fn approximation(&self, row: usize, mark: Mark) -> f64 {
        match self.entry(row) {
            (bits, DOUBLE) => f64::from_bits(bits.cast_unsigned()),
            _ => self.get(row, mark).map_or(f64::NAN, approximately),
        }
    }

    /// The values that stand for them all: the least and the greatest of each form, and every long one.
    pub fn extremes(&self, mark: Mark) -> Vec<Decimal> {
        let known_bounds = self.lent.as_ref().map(|(_, bounds)| *bounds);
        if let Some(bounds) = known_bounds.or_else(|| Backend::default().finite_bounds(&self.doubles(0..self.len())?)) {
            return bounds.into_iter().filter_map(Decimal::from_double).collect();
        }
        if let Some(decimals) = only_byte(&self.forms).and_then(|form| decimals(form, mark)) {
            return Backend::default().bounds(&self.digits).map(|digits| Decimal::new(digits.into(), decimals)).into();
        }
        // With all but its sign inverted, a negative double's bits are in the order of its value.
        let rank = |row: usize| match self.entry(row) {
            (bits @ ..0, DOUBLE) => bits ^ i64::MAX,
            (digits, _) => digits,
        };
        let mut rows = Vec::new();
        let mut by_form = vec![None::<[usize; 2]>; LONG as usize];
        for (row, &form) in self.forms.iter().enumerate() {
            match by_form.get_mut(usize::from(form)).map(|ends| ends.get_or_insert([row; 2])) {
                Some([least, _]) if rank(row) < rank(*least) => *least = row,
                Some([_, most]) if rank(row) > rank(*most) => *most = row,
                None if form == LONG => rows.push(row),
                _ => {}
            }
        }
        rows.extend(by_form.iter().flatten().flatten());
        rows.into_iter().filter_map(|row| self.get(row, mark)).collect()
    }

    /// `rows` on the grid of `scale`, and how many of them rounding changed. None is missing, and all fit the grid.
    pub fn to_grid(&self, rows: Range<usize>, mark: Mark, scale: u32) -> (Vec<i64>, u64) {
        const FITS: &str = "the grid has checked these prices";
        if let Some(doubles) = self.doubles(rows.clone()) {
            let mut units = vec![0; doubles.len()];
            let rounded_count = Backend::default().to_grid(&doubles, scale, &mut units).expect(FITS);
            return (units, rounded_count);
        }
        let factor_of = |form| Some(10_i64.pow(scale.checked_sub(decimals(form, mark)?)?));
        if let Some(factor) = only_byte(&self.forms[rows.clone()]).and_then(factor_of) {
            return (self.digits[rows].iter().map(|digits| digits * factor).collect(), 0);
        }
        let factors: [Option<i64>; 19] = std::array::from_fn(|form| factor_of(form as Form));
        let mut rounded_count = 0;
        let on_grid = |row: usize| match factors.get(usize::from(self.forms[row])) {
            Some(Some(factor)) => self.digits[row] * factor,
            _ => {
                let price = self.get(row, mark).and_then(|value| value.to_grid(scale)).expect(FITS);
                rounded_count += u64::from(price.rounded);
                price.units
            }
        };
        (rows.map(on_grid).collect(), rounded_count)
    }

    pub(super) fn pack(&self, bytes: &mut Vec<u8>) {
        if self.lent.is_some() {
            return self.copied().pack(bytes);
        }
        put_column(bytes, &self.digits);
        put_bytes(bytes, &self.forms);
        put_column(bytes, &self.long);
    }

    pub(super) fn unpack(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self { digits: take_column(bytes)?, forms: take_bytes(bytes)?, long: take_column(bytes)?, lent: None })
    }
}
