//! Reads consecutive values of one Parquet column.

use parquet::{
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::{DataType, Int96},
};

use super::meaning::Meaning;
use crate::{
    formats::guard::guarded,
    table::{
        Result,
        cells::units::DAY,
        input::{NULL, Shared, Spelling, Values},
        refusal,
    },
};

/// The Julian day on which 1970 began. INT96 times count such days.
const JULIAN_1970: i128 = 2_440_588;

/// The values that are not null, and where they stand.
struct Sparse<T> {
    values: Vec<T>,
    /// 0 for each null. Empty where there is none.
    levels: Vec<i16>,
}

impl<T> Sparse<T> {
    fn read<D: DataType<T = T>>(reader: &mut ColumnReaderImpl<D>, count: usize) -> Result<Self> {
        let mut read = Self { values: Vec::with_capacity(count), levels: Vec::new() };
        let (rows, ..) = guarded(|| reader.read_records(count, Some(&mut read.levels), None, &mut read.values))?;
        if rows != count {
            return Err(refusal!("the column has fewer values than the file has rows"));
        }
        if read.values.len() == count {
            read.levels.clear();
        }
        Ok(read)
    }

    /// One for each row. Without nulls they are not copied.
    fn filled(self, null: T) -> Vec<T>
    where
        T: Copy,
    {
        if self.levels.is_empty() { self.values } else { self.dense(null, |&value| value) }
    }

    /// The same, with each value converted.
    fn dense<'a, U: Clone>(&'a self, null: U, convert: impl Fn(&'a T) -> U) -> Vec<U> {
        let mut values = self.values.iter().map(convert);
        match self.levels.is_empty() {
            true => values.collect(),
            false => self
                .levels
                .iter()
                .map(|&level| (level > 0).then(|| values.next()).flatten().unwrap_or(null.clone()))
                .collect(),
        }
    }
}

pub fn read(reader: &mut ColumnReader, meaning: Meaning, count: usize) -> Result<Values> {
    let is_unsigned = meaning == Meaning::Unsigned;
    Ok(match reader {
        _ if meaning == Meaning::Other => return Err(refusal!("its type holds no prices, times or symbols")),
        ColumnReader::Int32ColumnReader(reader) => {
            let widen = |&value: &i32| if is_unsigned { value.cast_unsigned().into() } else { i64::from(value) };
            of_whole(Sparse::read(reader, count)?.dense(NULL, widen), meaning)
        }
        ColumnReader::Int64ColumnReader(reader) if is_unsigned => {
            let digits = Sparse::read(reader, count)?.dense(None, |value| Some(value.cast_unsigned().into()));
            Values::of_digits(digits.into_iter(), 0)
        }
        ColumnReader::Int64ColumnReader(reader) => of_whole(Sparse::read(reader, count)?.filled(NULL), meaning),
        ColumnReader::Int96ColumnReader(reader) => of_julian(&Sparse::read(reader, count)?, meaning),
        ColumnReader::FloatColumnReader(reader) => {
            Values::of_singles(Sparse::read(reader, count)?.filled(f32::NAN).into_iter())
        }
        ColumnReader::DoubleColumnReader(reader) => {
            Values::Doubles(Shared::new(Sparse::read(reader, count)?.filled(f64::NAN)))
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            of_bytes(Sparse::read(reader, count)?.dense(&[][..], |value| value.data()), meaning)?
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            of_bytes(Sparse::read(reader, count)?.dense(&[][..], |value| value.data()), meaning)?
        }
        ColumnReader::BoolColumnReader(reader) => {
            let words = Sparse::read(reader, count)?.dense("", |&value| if value { "true" } else { "false" });
            Values::Text(words.into_iter().collect())
        }
    })
}

fn of_whole(numbers: Vec<i64>, meaning: Meaning) -> Values {
    match meaning {
        Meaning::Moment { unit, spelling } => Values::of_times(numbers, unit, spelling),
        Meaning::TimeOfDay { unit } => Values::of_clocks(&numbers, unit),
        Meaning::Exact(decimals) => Values::Exact { digits: numbers, decimals },
        _ => Values::Exact { digits: numbers, decimals: 0 },
    }
}

/// A null has no bytes.
fn of_bytes(cells: Vec<&[u8]>, meaning: Meaning) -> Result<Values> {
    Ok(match meaning {
        Meaning::Exact(decimals) => {
            let digits = |bytes: &[u8]| if bytes.is_empty() { Some(None) } else { big_endian(bytes).map(Some) };
            let digits: Option<Vec<_>> = cells.into_iter().map(digits).collect();
            Values::of_digits(digits.ok_or_else(|| refusal!("a decimal has over 38 digits"))?.into_iter(), decimals)
        }
        Meaning::Floating => {
            let single = |bytes: &[u8]| bytes.try_into().map_or(f32::NAN, |half| half::f16::from_le_bytes(half).into());
            Values::of_singles(cells.into_iter().map(single))
        }
        _ => Values::Text(cells.into_iter().collect()),
    })
}

fn big_endian(bytes: &[u8]) -> Option<i128> {
    let sign = -i128::from(bytes.first().is_some_and(|&byte| byte >= 0x80));
    bytes.iter().try_fold(sign, |value, &byte| value.checked_mul(256)?.checked_add(byte.into()))
}

fn of_julian(times: &Sparse<Int96>, meaning: Meaning) -> Values {
    let nanoseconds = |time: &Int96| {
        let [low, high, day] = [0, 1, 2].map(|at| i128::from(time.data()[at]));
        (day - JULIAN_1970) * DAY + (high << 32 | low)
    };
    // Times outside the years 1678 to 2262 only order their rows, and microseconds are enough for that.
    let unit = if times.values.iter().all(|time| i64::try_from(nanoseconds(time)).is_ok()) { 1 } else { 1000 };
    let counts = times.dense(NULL, |time| (nanoseconds(time) / i128::from(unit)).try_into().unwrap_or(i64::MAX));
    let spelling = if let Meaning::Moment { spelling, .. } = meaning { spelling } else { Spelling::Local };
    Values::of_times(counts, unit, spelling)
}
