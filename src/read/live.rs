//! Reads rows as they arrive. What a whole file would settle later is settled at once, or refused.

use anyhow::{anyhow, bail, ensure};

use super::{
    batch::{Batch, Extra, Numbers},
    cells::{
        number::{Mark, approximately},
        time::{Parser, Shape, Zone},
        zone::LocalClock,
    },
    notes::Note,
    options::Options,
    order::Order,
    parallel::{Jobs, one_by_one},
    positions,
    source::Source,
    survey::Survey,
};
use crate::{
    model::{
        Objective, Rules, beyond_grid,
        quantity::{ONE_UNIT, Units},
    },
    outliers::Outliers,
};

/// What a feed yields.
pub enum Live {
    /// A remark on how it is being read.
    Note(Note),
    /// A row with a price.
    Tick(LiveTick),
}

/// One row, on the grid.
pub struct LiveTick {
    /// Set where the feed has a column of symbols.
    pub symbol: Option<String>,
    /// The price, or the bid.
    pub bid: i64,
    /// Set where the feed has quotes.
    pub ask: Option<i64>,
    /// Set where the feed has positions.
    pub position: Option<Units>,
    /// Set where the feed has sizes.
    pub sizes: Option<[f64; 2]>,
    /// Set where the row leaves no doubt of its time.
    pub time: Option<(i64, Shape)>,
    /// Its prices that rounding changed.
    pub rounded_count: u64,
}

impl Live {
    /// Hands on each row before it waits for the next. Errors name the source.
    pub fn follow(
        source: Source,
        options: &Options,
        rules: &Rules,
        mut emit: impl FnMut(Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        ensure!(!options.sort, "--sort needs a whole file, and a feed has no end");
        ensure!(
            options.from.is_none() && options.to.is_none(),
            "--from and --to need a whole file; give it by its name"
        );
        ensure!(options.fills.is_none(), "--fills needs a whole file of prices; for a feed, use --position-column");
        Survey::run(source, options, true, |survey, jobs, notes| {
            follow(
                Feed { parser: survey.layout.parser.clone(), survey, options, rules, notes, series: Vec::new() },
                jobs,
                &mut emit,
            )
        })
    }
}

type EmitLive<'a> = &'a mut dyn FnMut(Live) -> anyhow::Result<()>;

fn follow(mut feed: Feed<'_>, jobs: Jobs, emit: EmitLive<'_>) -> anyhow::Result<()> {
    feed.tell_notes(emit)?;
    one_by_one(jobs, &mut |decoded| {
        let (batch, witnesses) = feed.survey.take(decoded)?;
        let mut witnesses = witnesses.into_iter().peekable();
        for row in 0..batch.len() {
            // Witnesses are checked row by row, so that the rows before a contradicting cell are still handed on.
            while let Some(witness) = witnesses.next_if(|witness| witness.line <= batch.lines[row] as u64) {
                feed.survey.style.observe(witness)?;
                feed.survey.style.check_apostrophes()?;
            }
            for (number, columns) in feed.survey.series_of(batch.symbol(row)) {
                let tick = feed.tick(number, &batch, &batch.prices[columns], row)?;
                feed.tell_notes(emit)?;
                tick.map(|tick| emit(Live::Tick(tick))).transpose()?;
            }
        }
        Ok(())
    })?;
    feed.survey.conclude(&mut feed.notes)?;
    feed.tell_notes(emit)
}

/// What is remembered of one series.
#[derive(Default)]
struct Followed {
    order: Order,
    clock: LocalClock,
    outliers: [Outliers; 2],
    /// Each kind of outlier is told only once.
    warned: [bool; 2],
    /// The price, or the bid and the ask. A side that a row leaves empty is unchanged.
    latest: [Option<i64>; 2],
    position: Units,
    sizes: [f64; 2],
}

struct Feed<'a> {
    survey: Survey,
    parser: Parser,
    options: &'a Options,
    rules: &'a Rules,
    notes: Vec<Note>,
    series: Vec<Followed>,
}

impl Feed<'_> {
    fn tell_notes(&mut self, emit: EmitLive<'_>) -> anyhow::Result<()> {
        self.notes.drain(..).try_for_each(|note| emit(Live::Note(note)))
    }

    /// `None` for a row without a price, and until both sides of a quote have been seen.
    fn tick(
        &mut self,
        number: usize,
        batch: &Batch,
        prices: &[Numbers],
        row: usize,
    ) -> anyhow::Result<Option<LiveTick>> {
        if prices.iter().all(|column| column.is_missing(row)) {
            return Ok(None);
        }
        self.series.resize_with(self.series.len().max(number + 1), Followed::default);
        let (line, scale, time) = (batch.lines[row] as u64, self.rules.grid_scale(), self.time(number, batch, row)?);
        let is_unsure =
            prices.iter().chain(batch.extras.iter().map(|extra| &extra.1)).any(|column| column.is_unsure(row));
        let mark = if is_unsure { self.survey.style.commit(&mut self.notes, line)? } else { Mark::Point };
        let (Followed { latest, outliers, warned, position, sizes, .. }, mut rounded_count) =
            (&mut self.series[number], 0);
        for ((column, latest), outliers) in prices.iter().zip(&mut *latest).zip(outliers) {
            let Some(price) = column.get(row, mark) else { continue };
            if let Some(kind) = outliers
                .check(approximately(price))
                .filter(|&kind| !std::mem::replace(&mut warned[kind as usize], true))
            {
                self.notes.push(Note::Warning(format!(
                    "line {line}: {price} {}, and is solved as it stands",
                    kind.describe()
                )));
            }
            let price = price
                .to_grid(scale)
                .ok_or_else(|| anyhow!("line {line}: the price is {}; lower --scale", beyond_grid(scale)))?;
            ensure!(
                price.units > 0 || self.rules.terms().objective != Objective::LogReturn,
                "line {line}: log return needs prices above 0"
            );
            (*latest, rounded_count) = (Some(price.units), rounded_count + u64::from(price.rounded));
        }
        let (bid, ask) = (latest[0].filter(|_| latest[prices.len() - 1].is_some()), latest[1]);
        if let Some(stated) = batch.extra(Extra::Position).and_then(|column| column.get(row, mark)) {
            *position = positions::units(stated, line)?;
            ensure!(
                [-ONE_UNIT, 0, ONE_UNIT].contains(position) || self.rules.terms().objective != Objective::LogReturn,
                "line {line}: under log return a position is -1, 0 or 1"
            );
        }
        let (position, sizes) = (batch.extra(Extra::Position).map(|_| *position), batch.sizes(row, mark, sizes));
        ensure!(
            time.is_some() || !self.options.needs_times,
            "line {line}: the rules or --periods need a date and time here that leave no doubt; see --time-column and --date-order"
        );
        Ok(bid.map(|bid| LiveTick {
            symbol: self.survey.name_of(number, true),
            bid,
            ask,
            position,
            sizes,
            time,
            rounded_count,
        }))
    }

    /// Refuses a step back in time.
    fn time(&mut self, number: usize, batch: &Batch, row: usize) -> anyhow::Result<Option<(i64, Shape)>> {
        if batch.times.len() == 0 {
            return Ok(None);
        }
        let (Followed { order, clock, .. }, given) = (&mut self.series[number], self.options.date_order);
        let stamp = batch.times.stamp(row, &mut self.parser);
        let readings = order.observe(stamp, &batch.times.text(row), batch.lines[row] as u64);
        if let Some(line) = order.step_back(given) {
            bail!("line {line}: the time goes back, and a feed must be oldest first; give a whole file by its name");
        }
        let shape = stamp.map(|stamp| stamp.shape).filter(|shape| shape.dated || shape.clocked);
        let Some((time, shape)) = order.certain(readings, given).zip(shape) else { return Ok(None) };
        let (moment, shape) = match (shape.zone, &self.survey.layout.zone) {
            (Zone::Unstated | Zone::Unknown, Some(zone)) if shape.dated => {
                (clock.next(zone, time), Shape { clocked: true, zone: Zone::Known, ..shape })
            }
            (Zone::Unknown, _) => (None, shape),
            _ => (Some(time), shape),
        };
        Ok(moment.and_then(|moment| Some((moment.try_into().ok()?, shape))))
    }
}
