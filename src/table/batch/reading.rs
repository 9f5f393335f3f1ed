//! Reads a chunk's column as numbers, whatever its type.

use super::numbers::Numbers;
use crate::{
    engine::Backend,
    model::Decimal,
    table::{
        cells::number::{self, Evidence},
        input::{NULL, Values},
    },
};

/// Doubles are tried on one grid this many at a time, so that one odd value slows only its neighbours.
const GRID_ROWS: usize = 256;
/// Doubles with more decimals than this have no short spelling, and are printed one by one.
const MAX_GRID_DECIMALS: u32 = 12;

#[derive(Default)]
pub struct ReadNumbers {
    pub numbers: Numbers,
    /// The rows that are neither numbers nor marks for a missing one. They are missing in `numbers`.
    pub unreadable: Vec<usize>,
    /// The first row that gives each kind of evidence of the decimal mark.
    pub evidence: Vec<(Evidence, usize)>,
}

impl Numbers {
    /// Without `keeps_doubles`, a double becomes its shortest decimal, which shows how many decimals it has.
    pub fn read(values: &Values, row_count: usize, keeps_doubles: bool) -> ReadNumbers {
        let mut read = ReadNumbers::default();
        match values {
            Values::Doubles(values) if keeps_doubles => match Self::lent(values) {
                Some(lent) => read.numbers = lent,
                None => values.iter().for_each(|&value| read.keep_double(value)),
            },
            Values::Doubles(values) => read.add_as_decimals(values),
            Values::Exact { digits, decimals } if !digits.contains(&NULL) => {
                read.numbers.extend_fixed(digits, *decimals)
            }
            Values::Exact { digits, decimals } => {
                let exact = |&digits: &i64| (digits != NULL).then(|| Decimal::new(digits.into(), (*decimals).into()));
                digits.iter().for_each(|digits| read.numbers.push_exact(exact(digits)));
            }
            other => other.as_text(row_count).iter().enumerate().for_each(|(row, cell)| read.add_text(row, cell)),
        }
        read
    }
}

impl ReadNumbers {
    #[inline(always)]
    fn add_text(&mut self, row: usize, cell: &[u8]) {
        let number = number::parse(cell);
        match number.map(|number| number.evidence) {
            None if !cell.is_empty() && !number::is_missing(cell) => self.unreadable.push(row),
            None | Some(Evidence::Neither) => {}
            Some(evidence) if self.evidence.iter().all(|known| known.0 != evidence) => {
                self.evidence.push((evidence, row))
            }
            Some(_) => {}
        }
        self.numbers.push(number);
    }

    /// NaN is a missing value, and an infinity is no number.
    fn add_non_finite(&mut self, value: f64) {
        self.unreadable.extend(value.is_infinite().then(|| self.numbers.len()));
        self.numbers.push(None);
    }

    fn keep_double(&mut self, value: f64) {
        if value.is_finite() { self.numbers.push_double(value) } else { self.add_non_finite(value) }
    }

    fn add_as_decimals(&mut self, values: &[f64]) {
        let mut decimals = 0;
        let mut units = [0; GRID_ROWS];
        for values in values.chunks(GRID_ROWS) {
            let mut fits = |decimals| Backend::default().fits_grid(values, decimals, &mut units);
            // The grid only gets finer, so most chunks end up with one form throughout, which is the fastest to read.
            if let Some(fitting) = (decimals..=MAX_GRID_DECIMALS).find(|&decimals| fits(decimals)) {
                decimals = fitting;
                self.numbers.extend_fixed(&units[..values.len()], decimals as u8);
                continue;
            }
            for &value in values {
                match Decimal::from_double(value) {
                    Some(exact) => self.numbers.push_exact(Some(exact)),
                    None => self.add_non_finite(value),
                }
            }
        }
    }
}
