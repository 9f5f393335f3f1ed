//! One column of a chunk. Whatever has no type here is handed over as text, and read as a file's cell would be.

use std::borrow::Cow;

use jiff::Timestamp;

use super::{shared::Shared, texts::Texts};
use crate::{
    engine::Backend,
    model::Decimal,
    table::cells::{
        kind::Kind,
        units::{DAY, HOUR, SECOND},
    },
};

/// Stands for a missing whole number or time, as it does in NumPy.
pub const NULL: i64 = i64::MIN;

#[derive(Clone, Default)]
pub enum Values {
    /// Nobody wants this column.
    #[default]
    Unread,
    Text(Texts),
    /// NaN is a missing value.
    Doubles(Shared),
    /// Each is its digits over `10^decimals`.
    Exact {
        digits: Vec<i64>,
        decimals: u8,
    },
    /// Since 1970.
    Times {
        nanoseconds: Vec<i64>,
        spelling: Spelling,
    },
}

/// What kind of time a number of nanoseconds stands for, and so how it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Utc,
    /// As some clock showed it.
    Local,
    Date,
    /// A whole number of this many nanoseconds.
    Count(i64),
}

impl Spelling {
    pub fn spell(self, nanoseconds: i128) -> String {
        match (self, Timestamp::from_nanosecond(nanoseconds)) {
            (Self::Count(unit), _) => (nanoseconds / i128::from(unit)).to_string(),
            (Self::Utc, Ok(moment)) => moment.to_string(),
            (Self::Local, Ok(moment)) => moment.strftime("%FT%T%.f").to_string(),
            (Self::Date, Ok(moment)) => moment.strftime("%F").to_string(),
            (_, Err(_)) => "(out of range)".into(),
        }
    }
}

fn spelled<T>(values: impl Iterator<Item = Option<T>>, spell: impl Fn(T) -> String) -> Values {
    Values::Text(values.map(|value| value.map(&spell).unwrap_or_default()).collect())
}

fn present(counts: &[i64]) -> impl Iterator<Item = Option<i128>> {
    counts.iter().map(|&count| (count != NULL).then_some(count.into()))
}

/// The time of day that is so many nanoseconds after midnight. A day may end at 24:00.
pub fn clock_text(time: i128) -> String {
    let clock = format!("{:02}:{:02}:{:02}", time / HOUR, time / (60 * SECOND) % 60, time / SECOND % 60);
    match time {
        0..=DAY if time % SECOND == 0 => clock,
        0..=DAY => format!("{clock}.{:09}", time % SECOND),
        _ => "(no time of day)".into(),
    }
}

/// `None` if a value needs more than 64 bits.
fn narrowed(values: impl Iterator<Item = Option<i128>>) -> Option<Vec<i64>> {
    let mut all_fit = true;
    let mut narrow = |value: i128| {
        all_fit &= value.unsigned_abs() <= i64::MAX as u128;
        value as i64
    };
    let narrow_values = Vec::from_iter(values.map(|value| value.map_or(NULL, &mut narrow)));
    all_fit.then_some(narrow_values)
}

impl Values {
    /// Whole numbers, or decimals that all have this many decimals.
    pub fn of_digits(digits: impl Iterator<Item = Option<i128>> + Clone, decimals: u8) -> Self {
        match narrowed(digits.clone()) {
            Some(digits) => Self::Exact { digits, decimals },
            None => spelled(digits, |digits| Decimal::new(digits, decimals.into()).into()),
        }
    }

    /// A single stands for the shortest decimal that prints it: 1.1, and not 1.100000024.
    pub fn of_singles(singles: impl Iterator<Item = f32>) -> Self {
        let mut buffer = zmij::Buffer::new();
        let widen = |single: f32| buffer.format(single).parse().unwrap_or(single.into());
        Self::Doubles(Shared::new(Vec::<f64>::from_iter(singles.map(widen))))
    }

    /// Each count is of `unit` nanoseconds since 1970, or is [`NULL`].
    pub fn of_times(mut counts: Vec<i64>, unit: i64, spelling: Spelling) -> Self {
        let limit = i64::MAX / unit;
        let [least, most] = Backend::default().bounds(&counts);
        if -limit <= least && most <= limit {
            counts.iter_mut().for_each(|count| *count *= unit);
        } else if present(&counts).flatten().all(|count| count.abs() <= limit.into()) {
            counts.iter_mut().filter(|count| **count != NULL).for_each(|count| *count *= unit);
        } else {
            return spelled(present(&counts), |count| spelling.spell(count * i128::from(unit)));
        }
        Self::Times { nanoseconds: counts, spelling }
    }

    /// Each count is of `unit` nanoseconds since midnight, or is [`NULL`].
    pub fn of_clocks(counts: &[i64], unit: i64) -> Self {
        spelled(present(counts), |count| clock_text(count * i128::from(unit)))
    }

    /// What its type says that it holds.
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::Doubles(_) | Self::Exact { .. } => Some(Kind::Number),
            Self::Times { .. } => Some(Kind::Time),
            Self::Text(_) | Self::Unread => None,
        }
    }

    /// A value as the shortest text that means it. `buffer` is used for all but text.
    #[inline]
    pub fn spell<'a>(&'a self, row: usize, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        if let Self::Text(texts) = self {
            return texts.cell(row);
        }
        buffer.clear();
        let mut write = |text: &str| buffer.extend(text.as_bytes());
        match self {
            Self::Doubles(values) if !values[row].is_nan() => {
                // A column of whole numbers turns into doubles when one of them is missing.
                let mut shortest = zmij::Buffer::new();
                let text = shortest.format(values[row]);
                write(text.strip_suffix(".0").unwrap_or(text));
            }
            Self::Exact { digits, decimals: 0 } if digits[row] != NULL => {
                write(itoa::Buffer::new().format(digits[row]))
            }
            Self::Exact { digits, decimals } if digits[row] != NULL => {
                write(&String::from(Decimal::new(digits[row].into(), (*decimals).into())));
            }
            Self::Times { nanoseconds, spelling } if nanoseconds[row] != NULL => {
                write(&spelling.spell(nanoseconds[row].into()));
            }
            _ => {}
        }
        buffer
    }

    pub(in crate::table) fn as_text(&self, row_count: usize) -> Cow<'_, Texts> {
        if let Self::Text(texts) = self {
            return Cow::Borrowed(texts);
        }
        let mut texts = Texts::default();
        let mut buffer = Vec::new();
        (0..row_count).for_each(|row| texts.push(self.spell(row, &mut buffer)));
        Cow::Owned(texts)
    }

    /// The values at these places. `None` gives a missing one.
    pub fn gathered(&self, places: impl Iterator<Item = Option<usize>>) -> Self {
        fn gather<T: Copy>(values: &[T], places: impl Iterator<Item = Option<usize>>, missing: T) -> Vec<T> {
            places.map(|place| place.map_or(missing, |place| values[place])).collect()
        }
        match self {
            Self::Unread => Self::Unread,
            Self::Text(texts) => {
                Self::Text(places.map(|place| place.map_or(&[][..], |place| texts.cell(place))).collect())
            }
            Self::Doubles(values) => Self::Doubles(Shared::new(gather(values, places, f64::NAN))),
            Self::Exact { digits, decimals } => {
                Self::Exact { digits: gather(digits, places, NULL), decimals: *decimals }
            }
            Self::Times { nanoseconds, spelling } => {
                Self::Times { nanoseconds: gather(nanoseconds, places, NULL), spelling: *spelling }
            }
        }
    }

    /// Consecutive parts of one column, each with its count of rows.
    pub fn joined(mut parts: Vec<(Self, usize)>) -> Self {
        if parts.len() == 1 {
            return parts.remove(0).0;
        }
        let numbers = parts.iter().map(|(part, _)| match part {
            Self::Exact { digits: numbers, .. } | Self::Times { nanoseconds: numbers, .. } => Some(&numbers[..]),
            _ => None,
        });
        let doubles =
            parts.iter().map(|(part, _)| if let Self::Doubles(values) = part { Some(&**values) } else { None });
        match (parts.first(), numbers.collect::<Option<Vec<_>>>(), doubles.collect::<Option<Vec<_>>>()) {
            (Some(&(Self::Exact { decimals, .. }, _)), Some(all), _) => Self::Exact { digits: all.concat(), decimals },
            (Some(&(Self::Times { spelling, .. }, _)), Some(all), _) => {
                Self::Times { nanoseconds: all.concat(), spelling }
            }
            (Some(_), _, Some(all)) => Self::Doubles(Shared::new(all.concat())),
            _ => {
                let texts = Vec::from_iter(parts.iter().map(|(part, count)| part.as_text(*count)));
                Self::Text(texts.iter().flat_map(|texts| texts.iter()).collect())
            }
        }
    }
}
