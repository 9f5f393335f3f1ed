//! Arrow's columns as the table layer's values.

use std::{ops::Range, sync::Arc};

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, cast::AsArray, downcast_integer_array,
    downcast_temporal_array, types::*,
};
use arrow_schema::{DataType, TimeUnit};
use profit_service::internals::table::{
    cells::units::DAY,
    input::{NULL, Shared, Spelling, Values},
};
use pyo3::{IntoPyObjectExt, prelude::*};

use crate::{column::UNITS, lending::arrow_chunks};

/// One column of any library that speaks Arrow.
#[pyclass(frozen, module = "profit._native")]
#[derive(Clone)]
pub struct ArrowColumn {
    data_type: DataType,
    chunks: Arc<[ArrayRef]>,
    /// The row at which each chunk ends.
    ends: Arc<[usize]>,
}

#[pymethods]
impl ArrowColumn {
    /// The columns of a frame with their names, or one column without a name.
    #[staticmethod]
    fn split(data: &Bound<'_, PyAny>) -> PyResult<Vec<(Option<String>, Self)>> {
        let (data_type, chunks) = arrow_chunks(data)?;
        let DataType::Struct(fields) = &data_type else { return Ok(vec![(None, Self::new(data_type, chunks))]) };
        let column = |at: usize| chunks.iter().map(|chunk| chunk.as_struct().column(at).clone()).collect();
        let named = fields.iter().enumerate();
        Ok(named
            .map(|(at, field)| (Some(field.name().clone()), Self::new(field.data_type().clone(), column(at))))
            .collect())
    }

    fn __len__(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// One value, as a key: a whole number as that, and anything else as its text.
    fn __getitem__<'py>(&self, py: Python<'py>, row: usize) -> PyResult<Bound<'py, PyAny>> {
        match self.values(row..row + 1).unwrap_or_default() {
            Values::Exact { digits, decimals: 0 } => digits[0].into_bound_py_any(py),
            Values::Doubles(values) => values[0].into_bound_py_any(py),
            other => String::from_utf8_lossy(other.spell(0, &mut Vec::new())).into_bound_py_any(py),
        }
    }
}

fn unit_of(unit: &TimeUnit) -> (&'static str, i64) {
    UNITS[*unit as usize]
}

impl ArrowColumn {
    /// For a column of timestamps, NumPy's name for their unit, and their zone.
    pub fn time_type(&self) -> Option<(&'static str, Option<&str>)> {
        let DataType::Timestamp(unit, zone) = &self.data_type else { return None };
        Some((unit_of(unit).0, zone.as_deref()))
    }

    fn new(data_type: DataType, chunks: Vec<ArrayRef>) -> Self {
        let ends = chunks.iter().scan(0, |end, chunk| Some(*end + chunk.len()).inspect(|&next| *end = next)).collect();
        Self { data_type, chunks: chunks.into(), ends }
    }

    /// `None` if its type holds no prices, times or symbols.
    pub fn values(&self, rows: Range<usize>) -> Option<Values> {
        let first = self.ends.partition_point(|&end| end <= rows.start);
        let chunks = self.chunks.iter().zip(&*self.ends).skip(first).map(|(chunk, &end)| (chunk, end - chunk.len()));
        let parts = Vec::from_iter(chunks.take_while(|&(_, start)| start < rows.end).map(|(chunk, start)| {
            let skipped = rows.start.saturating_sub(start);
            chunk.slice(skipped, chunk.len().min(rows.end - start) - skipped)
        }));
        let parts: Option<Vec<_>> = parts.iter().map(|part| Some((values_of(part)?, part.len()))).collect();
        parts.map(Values::joined)
    }
}

fn each<T: ArrowPrimitiveType, U: Copy>(
    array: &PrimitiveArray<T>,
    null: U,
    convert: impl Fn(T::Native) -> U,
) -> Vec<U> {
    match array.null_count() {
        0 => array.values().iter().map(|&value| convert(value)).collect(),
        _ => array.iter().map(|value| value.map_or(null, &convert)).collect(),
    }
}

fn digits<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &PrimitiveArray<T>, decimals: i8) -> Option<Values> {
    let digits = Vec::from_iter(array.iter().map(|value| value.map(Into::into)));
    Some(Values::of_digits(digits.into_iter(), decimals.try_into().ok()?))
}

fn counts<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &PrimitiveArray<T>) -> Vec<i64> {
    each(array, NULL, Into::into)
}

fn texts<'a>(cells: impl Iterator<Item = Option<&'a str>>) -> Values {
    Values::Text(cells.map(Option::unwrap_or_default).collect())
}

fn values_of(array: &dyn Array) -> Option<Values> {
    let counts = || downcast_temporal_array!(array => Some(counts(array)), _ => None);
    Some(match array.data_type() {
        DataType::Null => texts((0..array.len()).map(|_| None)),
        DataType::Boolean => texts(array.as_boolean().iter().map(|value| Some(if value? { "true" } else { "false" }))),
        DataType::Utf8 => texts(array.as_string::<i32>().iter()),
        DataType::LargeUtf8 => texts(array.as_string::<i64>().iter()),
        DataType::Utf8View => texts(array.as_string_view().iter()),
        DataType::Float64 if array.null_count() == 0 => {
            Values::Doubles(Shared::new(array.as_primitive::<Float64Type>().values().clone()))
        }
        DataType::Float64 => {
            Values::Doubles(Shared::new(each(array.as_primitive::<Float64Type>(), f64::NAN, |value| value)))
        }
        DataType::Float32 => {
            Values::of_singles(each(array.as_primitive::<Float32Type>(), f32::NAN, |value| value).into_iter())
        }
        DataType::Float16 => {
            Values::of_singles(each(array.as_primitive::<Float16Type>(), f32::NAN, f32::from).into_iter())
        }
        DataType::Int64 => {
            Values::Exact { digits: each(array.as_primitive::<Int64Type>(), NULL, |value| value), decimals: 0 }
        }
        DataType::Decimal32(_, decimals) => digits(array.as_primitive::<Decimal32Type>(), *decimals)?,
        DataType::Decimal64(_, decimals) => digits(array.as_primitive::<Decimal64Type>(), *decimals)?,
        DataType::Decimal128(_, decimals) => digits(array.as_primitive::<Decimal128Type>(), *decimals)?,
        DataType::Decimal256(..) => {
            let decimals = array.as_primitive::<Decimal256Type>();
            let text = |row| if decimals.is_null(row) { String::new() } else { decimals.value_as_string(row) };
            Values::Text((0..array.len()).map(text).collect())
        }
        DataType::Timestamp(unit, None) => Values::of_times(counts()?, unit_of(unit).1, Spelling::Local),
        DataType::Timestamp(unit, Some(_)) => Values::of_times(counts()?, unit_of(unit).1, Spelling::Utc),
        DataType::Date32 => Values::of_times(counts()?, DAY as i64, Spelling::Date),
        DataType::Date64 => Values::of_times(counts()?, 1_000_000, Spelling::Date),
        DataType::Time32(unit) | DataType::Time64(unit) => Values::of_clocks(&counts()?, unit_of(unit).1),
        DataType::Duration(unit) => {
            let ticks = array.to_data().into_builder().data_type(DataType::Int64).build().ok()?;
            Values::of_clocks(&each(&PrimitiveArray::<Int64Type>::from(ticks), NULL, |value| value), unit_of(unit).1)
        }
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let has_values = !dictionary.values().is_empty();
            let keys = if has_values { dictionary.normalized_keys() } else { vec![0; array.len()] };
            let places = keys
                .into_iter()
                .enumerate()
                .map(|(row, key)| (has_values && dictionary.keys().is_valid(row)).then_some(key));
            values_of(dictionary.values())?.gathered(places)
        }
        _ => downcast_integer_array!(array => digits(array, 0)?, _ => return None),
    })
}
