//! A column of exact decimals whose decimal mark may still be open.

use std::ops::Range;

use super::bytes::{only_byte, put_bytes, put_column, take_bytes, take_column};
use crate::{
    model::Decimal,
    read::cells::number::{Evidence, Mark, Number},
};

/// How a row's digits make a number: its count of decimals, or one of the values below.
type Form = u8;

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
}

/// `None` for a number that is long or missing.
fn decimals(form: Form, mark: Mark) -> Option<u32> {
    match (form, mark) {
        (UNSURE_POINT, Mark::Point) | (UNSURE_COMMA, Mark::Comma) => Some(3),
        (UNSURE_POINT | UNSURE_COMMA, _) => Some(0),
        (LONG | MISSING, _) => None,
        (decimals, _) => Some(decimals.into()),
    }
}

impl Numbers {
    #[inline(always)]
    pub fn push(&mut self, number: Option<Number>) {
        let (digits, form) = match number.map(|number| (number.value.parts(), number.evidence)) {
            None => (0, MISSING),
            Some(((digits, _), Evidence::Unsure(mark))) => (digits as i64, UNSURE_POINT + mark as u8),
            Some(((digits, exponent @ -200..=0), _)) if digits.unsigned_abs() < 1 << 63 => {
                (digits as i64, -exponent as u8)
            }
            Some(((digits, exponent), _)) => self.add_long([(digits >> 64) as i64, digits as i64, exponent.into()]),
        };
        self.digits.push(digits);
        self.forms.push(form);
    }

    #[cold]
    fn add_long(&mut self, words: [i64; 3]) -> (i64, Form) {
        self.long.extend(words);
        (self.long.len() as i64 / 3 - 1, LONG)
    }

    /// Adds numbers that all have `decimals` decimals.
    pub fn extend_fixed(&mut self, digits: &[i64], decimals: u8) {
        self.digits.extend(digits);
        self.forms.resize(self.digits.len(), decimals);
    }

    pub fn extend_from(&mut self, other: &Self, rows: &[usize]) {
        for &row in rows {
            let (digits, form) = match (other.digits[row], other.forms[row]) {
                (place, LONG) => self.add_long(other.long.as_chunks().0[place as usize]),
                short => short,
            };
            self.digits.push(digits);
            self.forms.push(form);
        }
    }

    pub fn len(&self) -> usize {
        self.digits.len()
    }

    pub fn is_missing(&self, row: usize) -> bool {
        self.forms[row] == MISSING
    }

    pub fn has_missing(&self) -> bool {
        self.forms.contains(&MISSING)
    }

    pub fn is_unsure(&self, row: usize) -> bool {
        matches!(self.forms[row], UNSURE_POINT | UNSURE_COMMA)
    }

    /// A row's value in a column whose decimal mark is `mark`.
    #[inline]
    pub fn get(&self, row: usize, mark: Mark) -> Option<Decimal> {
        match (self.digits[row], self.forms[row]) {
            (place, LONG) => {
                let [high, low, exponent] = self.long.as_chunks().0[place as usize];
                Some(Decimal::from_parts(i128::from(high) << 64 | i128::from(low.cast_unsigned()), exponent as i32))
            }
            (digits, form) => Some(Decimal::new(digits.into(), decimals(form, mark)?)),
        }
    }

    /// The rows among `rows` that stand for them all: the least and the greatest of each form, and every long one.
    pub fn extremes(&self, rows: Range<usize>) -> Vec<usize> {
        let (digits, forms) = (&self.digits[rows.clone()], &self.forms[rows.clone()]);
        if only_byte(forms).is_some_and(|form| form < LONG) {
            let (least, most) = digits.iter().fold((i64::MAX, i64::MIN), |(a, b), &value| (a.min(value), b.max(value)));
            let place = |wanted| rows.start + digits.iter().take_while(|&&value| value != wanted).count();
            return vec![place(least), place(most)];
        }
        let (mut found, mut by_form) = (Vec::new(), [None::<[usize; 2]>; LONG as usize]);
        for row in rows {
            match by_form.get_mut(usize::from(self.forms[row])).map(|ends| ends.get_or_insert([row; 2])) {
                Some([least, _]) if self.digits[row] < self.digits[*least] => *least = row,
                Some([_, most]) if self.digits[row] > self.digits[*most] => *most = row,
                None if self.forms[row] == LONG => found.push(row),
                _ => {}
            }
        }
        found.extend(by_form.iter().flatten().flatten());
        found
    }

    /// Adds `rows` to `units`, on the grid of `scale`, which they fit. A missing row repeats `latest`, which is
    /// updated to each price. Returns how many rounding changed.
    pub fn to_grid(
        &self,
        rows: impl Iterator<Item = usize>,
        (mark, scale): (Mark, u32),
        latest: &mut i64,
        units: &mut Vec<i64>,
    ) -> u64 {
        // What the digits of each form are multiplied by, or 0 for a form that is missing, long or needs rounding.
        let factors: [i64; 256] = std::array::from_fn(|form| {
            decimals(form as Form, mark)
                .and_then(|decimals| scale.checked_sub(decimals))
                .map_or(0, |shift| 10_i64.pow(shift))
        });
        let (mut price, mut rounded_count) = (*latest, 0);
        units.extend(rows.map(|row| {
            match factors[usize::from(self.forms[row])] {
                0 => {
                    if let Some(exact) =
                        self.get(row, mark).map(|value| value.to_grid(scale).expect("the scale was chosen to fit"))
                    {
                        (price, rounded_count) = (exact.units, rounded_count + u64::from(exact.rounded));
                    }
                }
                factor => price = self.digits[row] * factor,
            }
            price
        }));
        *latest = price;
        rounded_count
    }

    pub(super) fn pack(&self, bytes: &mut Vec<u8>) {
        put_column(bytes, &self.digits);
        put_bytes(bytes, &self.forms);
        put_column(bytes, &self.long);
    }

    pub(super) fn unpack(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self { digits: take_column(bytes)?, forms: take_bytes(bytes)?, long: take_column(bytes)? })
    }
}
