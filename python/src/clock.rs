//! How the caller writes times, so that results can be written alike.

use std::sync::Arc;

use profit_service::internals::table::Clock;
use pyo3::{IntoPyObjectExt, prelude::*};

/// NumPy's own mark for a missing time, which serves for a missing index too.
pub const MISSING: i64 = i64::MIN;

/// The unit and the zone of datetimes. Times that are numbers have no unit, and local ones no zone.
pub type Described = (&'static str, Py<PyAny>);

/// What a column's type says of its times.
#[derive(Clone, Default)]
pub struct TimeType {
    /// By NumPy's name for it.
    pub unit: Option<&'static str>,
    /// A name or a `tzinfo`, as the caller's library has it.
    pub zone: Option<Arc<Py<PyAny>>>,
}

#[derive(Clone)]
pub struct CallersClock {
    pub clock: Clock,
    time_type: TimeType,
}

impl CallersClock {
    /// `types` has one entry for each column of the data, and `columns` are those that hold its times.
    pub fn new(clock: Clock, types: &[TimeType], columns: &[usize]) -> Self {
        let only = columns.first().filter(|_| columns.len() == 1);
        Self { clock, time_type: only.and_then(|&at| types.get(at)).cloned().unwrap_or_default() }
    }

    pub fn show(&self, time: Option<i64>) -> i64 {
        time.map_or(MISSING, |time| self.clock.show(time))
    }

    pub fn describe(&self, py: Python<'_>) -> PyResult<Described> {
        let unit = self.time_type.unit.unwrap_or("ns");
        Ok(match (&self.clock, &self.time_type.zone) {
            (Clock::Count(_), _) => ("", py.None()),
            (Clock::Local(_), _) => (unit, py.None()),
            (Clock::Moments(_), Some(own)) => (unit, own.clone_ref(py)),
            (Clock::Moments(zone), None) => {
                (unit, zone.as_ref().and_then(|zone| zone.iana_name()).unwrap_or("UTC").into_py_any(py)?)
            }
        })
    }
}
