//! A table under each combination of `vary`.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

use profit_service::{
    Decimal, Totals,
    internals::{Variation, messages, table::CurvePoint},
};
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::{
    question::{Question, unreadable},
    reading::{BATCH_TICKS, Reading, failed},
    review::refuse_table,
};

/// A series' place, each rule's place among its values, and the figures that `_curve.py` names.
type Row = (usize, Vec<usize>, [Option<f64>; 5]);

#[pyclass(module = "profit._native")]
pub struct Curve {
    reading: Py<Reading>,
    variation: Variation,
    points: Vec<CurvePoint>,
}

#[pymethods]
impl Curve {
    #[new]
    fn new(question: &Question, reading: Py<Reading>) -> PyResult<Self> {
        let variation = question.variation.clone().ok_or_else(|| PyValueError::new_err("vary: name a rule"))?;
        Ok(Self { points: reading.get().loaded.curve(&variation).map_err(refuse_table)?, reading, variation })
    }

    fn __len__(&self) -> usize {
        self.points.len()
    }

    /// Solves all points here, on other threads, while this one looks for Ctrl-C.
    fn solve(&mut self, py: Python<'_>) -> PyResult<()> {
        let Self { reading, variation, points } = self;
        let loaded = &reading.get().loaded;
        let is_wanted = AtomicBool::new(true);
        let waiter = thread::current();
        let work = || {
            let solved = loaded.solve_curve(variation, points, &|_| is_wanted.load(Relaxed));
            is_wanted.store(false, Relaxed);
            waiter.unpark();
            solved
        };
        py.detach(|| {
            thread::scope(|scope| {
                let worker = scope.spawn(work);
                while is_wanted.load(Relaxed) {
                    thread::park_timeout(Duration::from_millis(100));
                    Python::attach(|py| py.check_signals()).inspect_err(|_| is_wanted.store(false, Relaxed))?;
                }
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(refuse_table)
            })
        })
    }

    /// The encoded rules of one point, and its batches of encoded ticks.
    fn encode(&self, at: usize) -> PyResult<(Vec<u8>, Vec<Vec<u8>>)> {
        let point = &self.points[at];
        let mut reader = self.reading.get().loaded.ticks_of(point);
        let mut batches = Vec::new();
        while let Some(ticks) = reader.next_ticks(BATCH_TICKS).map_err(failed)? {
            batches.push(messages::encode_ticks(ticks, &point.rules).1);
        }
        Ok((messages::encode_rules(&point.rules), batches))
    }

    /// Takes a server's encoded solution for that point.
    fn decode(&mut self, at: usize, solution: &[u8]) -> PyResult<()> {
        self.points[at].totals = messages::decode_totals(solution).map_err(unreadable)?;
        Ok(())
    }

    fn rows(&self) -> Vec<Row> {
        let row = |point: &CurvePoint| {
            let Totals { profit, trade_count, volume, achieved_profit, .. } = point.totals;
            let [profit, volume, achieved] =
                [Some(profit), volume, achieved_profit].map(|it| it.map(Decimal::to_double));
            let figures = [profit, Some(trade_count as f64), volume, achieved, point.totals.capture_ratio()];
            (point.series, self.variation.places(point.combination), figures)
        };
        self.points.iter().map(row).collect()
    }
}
