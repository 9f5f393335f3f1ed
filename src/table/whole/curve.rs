//! Solves a table that has been read under many sets of rules, on every core.

use std::{num::NonZero, sync::Mutex, thread};

use super::{load::Loaded, ticks::TickReader};
use crate::{
    driver::Solver,
    engine::Limits,
    model::{Include, Rules, Totals, Variation},
    table::{Refusal, Result, refusal},
};

/// A batch of this many ticks stays in the cache while every solver of a pass takes it.
const BATCH_TICKS: usize = 1 << 13;
/// Each pass reads the ticks again, and holds the states of all its solvers.
const MAX_SOLVERS_A_PASS: usize = 32;

/// One series under one combination of a variation.
pub struct CurvePoint {
    /// Its place among the table's.
    pub series: usize,
    pub combination: usize,
    pub rules: Rules,
    pub totals: Totals,
}

impl Loaded {
    /// Series by series, and not yet solved.
    pub fn curve(&self, variation: &Variation) -> Result<Vec<CurvePoint>> {
        let mut points = Vec::new();
        for (at, series) in self.series.iter().enumerate() {
            for combination in 0..variation.count() {
                let rules = variation.terms(combination, series.rules.terms()).check()?;
                points.push(CurvePoint { series: at, combination, rules, totals: Totals::default() });
            }
        }
        Ok(points)
    }

    pub fn ticks_of(&self, point: &CurvePoint) -> TickReader<'_> {
        let series = &self.series[point.series];
        self.ticks(series, series.rules.terms().timed_rule().is_some()).on_grid(point.rules.grid_scale())
    }

    /// `goes_on` is told of the ticks that have just been solved, from any thread, and can stop the work.
    pub fn solve_curve(
        &self,
        variation: &Variation,
        points: &mut [CurvePoint],
        goes_on: &(dyn Fn(usize) -> bool + Sync),
    ) -> Result<()> {
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        let pass_length = points.len().div_ceil(threads).clamp(1, MAX_SOLVERS_A_PASS);
        let mut sorted = Vec::from_iter(points);
        let input = |point: &CurvePoint| (point.series, point.rules.grid_scale());
        sorted.sort_by_key(|point| input(point));
        let passes = sorted.chunk_by_mut(|a, b| input(a) == input(b)).flat_map(|alike| alike.chunks_mut(pass_length));
        // A failure takes the queue away, so that the other threads begin no more passes.
        let queue = Mutex::new(Some(passes));
        let lock = || queue.lock().expect("nothing panics under this lock");
        let work = || {
            let mut passes = std::iter::from_fn(|| lock().as_mut()?.next());
            passes.try_for_each(|pass| self.solve_together(variation, pass, goes_on)).inspect_err(|_| *lock() = None)
        };
        thread::scope(|scope| {
            let workers = Vec::from_iter((0..threads).map(|_| scope.spawn(work)));
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// `points` are of one series on one grid.
    fn solve_together(
        &self,
        variation: &Variation,
        points: &mut [&mut CurvePoint],
        goes_on: &dyn Fn(usize) -> bool,
    ) -> Result<()> {
        let about = |point: &CurvePoint, error| {
            let subject = self.series[point.series].subject();
            Refusal::from(error).after(format!("{subject}with {}: ", variation.describe(point.combination)))
        };
        let mut reader = self.ticks_of(points[0]);
        let solvers = points.iter().map(|point| Solver::new(&point.rules, &Include::default()));
        let mut solvers = solvers.collect::<Result<Vec<_>, _>>()?;
        while let Some(ticks) = reader.next_ticks(BATCH_TICKS)? {
            for (solver, point) in solvers.iter_mut().zip(&*points) {
                solver.feed_supervised(&ticks, &mut { Limits::DEFAULT }).map_err(|error| about(point, error))?;
                if !goes_on(ticks.len()) {
                    return Err(refusal!("the work was stopped"));
                }
            }
        }
        for (solver, point) in solvers.into_iter().zip(points) {
            let totals = solver.finish().map_err(|error| about(point, error))?.totals();
            point.totals = Totals { rounded_count: reader.rounded_count, ..totals };
        }
        Ok(())
    }
}
