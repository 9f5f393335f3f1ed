//! One column as `_source.py` hands it over: from Arrow, or as a NumPy array.

use std::{ops::Range, sync::Arc};

use numpy::{Element, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use profit_service::internals::table::{
    TimeZone,
    cells::units::DAY,
    input::{Shared, Spelling, Texts, Values},
    zone_or_offset,
};
use pyo3::{
    IntoPyObjectExt, intern,
    prelude::*,
    types::{PyString, PyTuple},
};

use crate::{arrow::ArrowColumn, clock::TimeType, lending::LentDoubles};

/// NumPy's names for the units of time that Arrow has too, with their nanoseconds.
pub const UNITS: [(&str, i64); 4] = [("s", 1_000_000_000), ("ms", 1_000_000), ("us", 1_000), ("ns", 1)];
/// How Python and its libraries print that there is no value. Not all of those marks can be compared.
const MISSING: [&str; 5] = ["None", "nan", "NaN", "<NA>", "NaT"];

pub enum Column {
    Arrow(ArrowColumn),
    Doubles(Shared),
    /// For each row, a place among the distinct values, or -1 where it has none.
    Coded(Vec<i32>, Values),
    /// Converted as a whole.
    Other(Values),
}

/// A column, with what its type says of its times.
pub struct Typed {
    pub column: Column,
    pub time_type: TimeType,
    pub zone: Option<TimeZone>,
}

/// The array itself if it is contiguous and of this type already, and otherwise a copy that is.
fn required<'py, T: Element>(array: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<T>>> {
    if let Some(exact) = array.cast::<PyArray1<T>>().ok().filter(|exact| exact.is_contiguous() && exact.is_aligned()) {
        return Ok(exact.clone());
    }
    Ok(array.call_method1("astype", (numpy::dtype::<T>(array.py()),))?.cast_into()?)
}

impl Typed {
    /// A tuple has codes and the distinct values that they stand for. `zone` is that of a NumPy array of times, which
    /// are then in UTC.
    pub fn new(values: &Bound<'_, PyAny>, zone: Option<Bound<'_, PyAny>>) -> PyResult<Self> {
        if let Ok(column) = values.cast::<ArrowColumn>() {
            let (unit, name) = column.get().time_type().unzip();
            let zone = name.flatten().map(|name| name.into_py_any(values.py())).transpose()?.map(Arc::new);
            let time_type = TimeType { unit, zone };
            return Ok(Self {
                column: Column::Arrow(column.get().clone()),
                time_type,
                zone: name.flatten().and_then(zone_or_offset),
            });
        }
        if let Ok(pair) = values.cast::<PyTuple>() {
            let mut zone = None;
            let distinct = Values::Text(texts(&pair.get_item(1)?, &mut zone)?);
            let column = Column::Coded(required(&pair.get_item(0)?)?.to_vec()?, distinct);
            return Ok(Self { column, time_type: TimeType { unit: None, zone: None }, zone });
        }
        let mut named_zone = zone.as_ref().map(zone_of).transpose()?;
        let mut time_type = TimeType { unit: None, zone: zone.map(|zone| zone.unbind().into()) };
        let dtype = values.cast::<PyUntypedArray>()?.dtype();
        let column = match (dtype.kind(), dtype.itemsize()) {
            (b'f', ..=4) => Column::Other(Values::of_singles(required::<f32>(values)?.to_vec()?.into_iter())),
            (b'f', _) => Column::Doubles(Shared::new(LentDoubles::new(&required(values)?)?)),
            (b'i' | b'b', _) | (b'u', ..8) => {
                Column::Other(Values::Exact { digits: required(values)?.to_vec()?, decimals: 0 })
            }
            (kind @ (b'M' | b'm'), _) => Column::Other(times(values, kind, &mut time_type)?),
            (b'S', _) => Column::Other(Values::Text(texts(&values.call_method1("astype", ("U",))?, &mut named_zone)?)),
            _ => Column::Other(Values::Text(texts(values, &mut named_zone)?)),
        };
        Ok(Self { column, time_type, zone: named_zone })
    }
}

/// Datetimes, whose `kind` is `M`, or times since midnight. Their unit is noted in `time_type`.
fn times(array: &Bound<'_, PyAny>, kind: u8, time_type: &mut TimeType) -> PyResult<Values> {
    let dtype = array.getattr("dtype")?.to_string();
    let own = dtype.rsplit('[').next().unwrap_or_default().trim_end_matches(']');
    let are_dates = kind == b'M' && ["D", "W", "M", "Y"].contains(&own);
    let usual = if are_dates { ("D", DAY as i64) } else { UNITS[0] };
    let (name, unit) = UNITS.into_iter().find(|(name, _)| *name == own).unwrap_or(usual);
    let counts = required(
        &array.call_method1("astype", (format!("{}8[{name}]", kind as char),))?.call_method1("view", ("i8",))?,
    )?
    .to_vec()?;
    time_type.unit = Some(if are_dates { "ms" } else { name });
    Ok(match kind {
        b'm' => Values::of_clocks(&counts, unit),
        _ if are_dates => Values::of_times(counts, unit, Spelling::Date),
        _ => Values::of_times(counts, unit, if time_type.zone.is_some() { Spelling::Utc } else { Spelling::Local }),
    })
}

/// Objects are read as they print, as the cells of a file are. The first datetime that has a named zone gives `zone`.
fn texts(array: &Bound<'_, PyAny>, zone: &mut Option<TimeZone>) -> PyResult<Texts> {
    let mut texts = Texts::default();
    let mut is_first = true;
    for object in required::<Py<PyAny>>(array)?.try_readonly()?.as_slice()? {
        let object = object.bind(array.py());
        if let Ok(text) = object.cast::<PyString>() {
            texts.push(text.to_string_lossy().as_bytes());
            continue;
        }
        let text = object.str()?;
        let text = Some(text.to_string_lossy()).filter(|text| !MISSING.contains(&&**text));
        if text.is_some() && std::mem::take(&mut is_first) {
            let own = object.getattr_opt(intern!(object.py(), "tzinfo"))?.filter(|own| !own.is_none());
            *zone = own.as_ref().map(zone_of).transpose()?.filter(|own| own.iana_name().is_some());
        }
        texts.push(text.unwrap_or_default().as_bytes());
    }
    Ok(texts)
}

/// The name of a zone, or of any kind of `tzinfo`: an IANA name or an offset, if it has either.
pub fn zone_name(zone: &Bound<'_, PyAny>) -> PyResult<String> {
    if zone.is_instance_of::<PyString>() {
        return zone.extract();
    }
    // These are where zoneinfo, pytz and dateutil keep it.
    for attribute in ["key", "zone", "_filename"] {
        if let Some(name) = zone.getattr_opt(attribute)?.and_then(|name| name.extract::<String>().ok()) {
            return Ok(name.rsplit("zoneinfo/").next().unwrap_or_default().into());
        }
    }
    let offset =
        zone.call_method1("utcoffset", (zone.py().None(),)).and_then(|offset| offset.call_method0("total_seconds"));
    Ok(match offset.and_then(|seconds| seconds.extract::<f64>()).map(|seconds| seconds as i64 / 60) {
        Ok(0) => "UTC".into(),
        Ok(minutes) => {
            format!("{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60)
        }
        Err(_) => zone.str()?.to_string(),
    })
}

/// The times of a column are in UTC already, so a zone that has no name costs only its days.
fn zone_of(zone: &Bound<'_, PyAny>) -> PyResult<TimeZone> {
    Ok(zone_or_offset(&zone_name(zone)?).unwrap_or(TimeZone::UTC))
}

impl Column {
    /// `None` if its type holds no prices, times or symbols.
    pub fn values(&self, rows: Range<usize>) -> Option<Values> {
        match self {
            Self::Arrow(column) => column.values(rows),
            Self::Doubles(values) => Some(Values::Doubles(values.part(rows))),
            Self::Coded(codes, distinct) => {
                Some(distinct.gathered(codes[rows].iter().map(|&code| code.try_into().ok())))
            }
            Self::Other(values) => Some(values.gathered(rows.map(Some))),
        }
    }
}
