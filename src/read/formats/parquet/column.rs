//! Reads one Parquet column in slices of typed values.

use std::io::Write;

use anyhow::{Context, bail, ensure};
use jiff::{SignedDuration, civil::Time};
use parquet::{
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::{ByteArray, DataType, Int96},
};

use super::meaning::Meaning;
use crate::{
    model::Decimal,
    read::{cells::units::DAY, formats::guard::guarded},
};

/// The Julian day on which 1970 began. INT96 times count such days.
const JULIAN_1970: i128 = 2_440_588;

/// A null is a default value.
pub enum Values {
    Whole(Vec<i64>),
    /// Numbers that need more than 64 bits.
    Wide(Vec<i128>),
    Doubles(Vec<f64>),
    Floats(Vec<f32>),
    Text(Vec<ByteArray>),
}

/// Consecutive values of one column.
pub struct Slice {
    pub meaning: Meaning,
    pub values: Values,
    /// 0 for each null. Empty where there is none.
    levels: Vec<i16>,
}

/// Reads `count` values, and puts a default in the place of each null.
fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    count: usize,
    levels: &mut Vec<i16>,
) -> anyhow::Result<Vec<T::T>> {
    let mut values = Vec::with_capacity(count);
    let (rows, ..) = guarded(|| reader.read_records(count, Some(levels), None, &mut values))?;
    ensure!(rows == count, "the column has fewer values than the file has rows");
    if values.len() == count {
        levels.clear();
        return Ok(values);
    }
    let mut values = values.into_iter();
    Ok(levels
        .iter()
        .map(|&level| if level > 0 { values.next().unwrap_or_default() } else { T::T::default() })
        .collect())
}

/// Keeps numbers in 64 bits where all of them fit.
fn narrowed(values: Vec<i128>) -> Values {
    values.iter().map(|&value| value.try_into()).collect::<Result<_, _>>().map_or(Values::Wide(values), Values::Whole)
}

fn of_bytes(values: Vec<ByteArray>, levels: &[i16], meaning: Meaning) -> anyhow::Result<Values> {
    let bytes =
        || values.iter().enumerate().map(|(row, value)| if levels.get(row) == Some(&0) { &[] } else { value.data() });
    Ok(match meaning {
        Meaning::Exact(_) => {
            narrowed(bytes().map(big_endian).collect::<Option<_>>().context("a decimal has over 38 digits")?)
        }
        Meaning::Floating => Values::Floats(bytes().map(half_float).collect()),
        _ => Values::Text(values),
    })
}

fn big_endian(bytes: &[u8]) -> Option<i128> {
    let sign = -i128::from(bytes.first().is_some_and(|&byte| byte >= 0x80));
    bytes.iter().try_fold(sign, |value, &byte| value.checked_mul(256)?.checked_add(byte.into()))
}

fn half_float(bytes: &[u8]) -> f32 {
    half::f16::from_le_bytes(bytes.try_into().unwrap_or_default()).into()
}

fn since_1970(time: Int96) -> i128 {
    let [low, high, day] = [0, 1, 2].map(|at| i128::from(time.data()[at]));
    (day - JULIAN_1970) * DAY + (high << 32 | low)
}

impl Slice {
    pub fn read(reader: &mut ColumnReader, meaning: Meaning, count: usize) -> anyhow::Result<Self> {
        let (mut levels, unsigned) = (Vec::new(), meaning == Meaning::Unsigned);
        let values = match reader {
            _ if meaning == Meaning::Other => bail!("its type holds no prices, times or symbols"),
            ColumnReader::Int32ColumnReader(reader) => {
                let widen = |value: i32| if unsigned { value.cast_unsigned().into() } else { i64::from(value) };
                Values::Whole(read(reader, count, &mut levels)?.into_iter().map(widen).collect())
            }
            ColumnReader::Int64ColumnReader(reader) => match read(reader, count, &mut levels)? {
                values if unsigned => narrowed(values.into_iter().map(|value| value.cast_unsigned().into()).collect()),
                values => Values::Whole(values),
            },
            ColumnReader::Int96ColumnReader(reader) => {
                narrowed(read(reader, count, &mut levels)?.into_iter().map(since_1970).collect())
            }
            ColumnReader::FloatColumnReader(reader) => Values::Floats(read(reader, count, &mut levels)?),
            ColumnReader::DoubleColumnReader(reader) => Values::Doubles(read(reader, count, &mut levels)?),
            ColumnReader::ByteArrayColumnReader(reader) => {
                of_bytes(read(reader, count, &mut levels)?, &levels, meaning)?
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => of_bytes(
                read(reader, count, &mut levels)?.into_iter().map(ByteArray::from).collect(),
                &levels,
                meaning,
            )?,
            ColumnReader::BoolColumnReader(_) => bail!("it holds booleans"),
        };
        Ok(Self { meaning, values, levels })
    }

    pub fn has_nulls(&self) -> bool {
        !self.levels.is_empty()
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.levels.get(row) == Some(&0)
    }

    /// A value as the shortest text that means it. `buffer` is used for all but text.
    pub fn spell<'a>(&'a self, row: usize, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        buffer.clear();
        match &self.values {
            _ if self.is_null(row) => return b"null",
            Values::Text(values) => return values[row].data(),
            Values::Doubles(values) => buffer.extend(zmij::Buffer::new().format(values[row]).as_bytes()),
            Values::Floats(values) => buffer.extend(zmij::Buffer::new().format(values[row]).as_bytes()),
            Values::Whole(values) => self.spell_whole(values[row].into(), buffer),
            Values::Wide(values) => self.spell_whole(values[row], buffer),
        }
        buffer
    }

    fn spell_whole(&self, value: i128, buffer: &mut Vec<u8>) {
        let text = match self.meaning {
            Meaning::Exact(0) | Meaning::Unsigned => {
                return buffer.extend(itoa::Buffer::new().format(value).as_bytes());
            }
            Meaning::Exact(decimals) => Some(Decimal::new(value, decimals.into()).into()),
            Meaning::Moment { unit, spelling } => spelling.spell(value.saturating_mul(unit.into())),
            Meaning::TimeOfDay { unit } => i64::try_from(value.saturating_mul(unit.into()))
                .ok()
                .and_then(|since| Time::MIN.checked_add(SignedDuration::from_nanos(since)).ok())
                .map(|time| time.to_string()),
            _ => None,
        };
        let _ = match text {
            Some(text) => write!(buffer, "{text}"),
            None => write!(buffer, "{value} (out of range)"),
        };
    }
}
