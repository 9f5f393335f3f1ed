//! Takes one series of a whole table through the step, oldest row first, and chooses its grid.

use std::sync::Arc;

use super::{
    arrange::sort,
    extent::Extent,
    series::Series,
    spool::{Batches, Parked, Spool},
};
use crate::{
    model::{Phrase, Terms, Wording, quantity, wording, words::counted},
    table::{
        Options, Purpose, Question, Result, Scaling, SuspectRows, bars,
        batch::{Batch, NO_MOMENT},
        cells::number::Mark,
        doubts::{Watch, without_findings},
        grid::Grid,
        layout::Layout,
        order::{Order, RowOrder, TimeDoubt, Verdict},
        positions::Positions,
        refusal,
        setting::{FROM, TO},
        step::{Limit, Reading, Step},
    },
};

pub struct Settler<'a> {
    pub spool: &'a mut Spool,
    pub layout: &'a Layout,
    pub options: &'a Options,
    pub question: &'a Question,
    pub mark: Mark,
}

impl Settler<'_> {
    /// `series` comes with its rows in the table's order, and is left with its ticks.
    pub fn make_ticks(&mut self, series: &mut Series, order: &Order, notes: &mut Vec<Wording>) -> Result<()> {
        let Self { layout, options, mark, .. } = *self;
        let verdict = match layout.has_times() && series.tick_count() > 0 {
            true => order.verdict(options, layout, notes)?,
            false => Verdict::untimed(),
        };
        (series.row_order, series.time_doubt) = (verdict.row_order, verdict.doubt);
        let reading = Reading { layout, mark, date_order: verdict.readings[0], range: self.range(series)? };
        if verdict.row_order == RowOrder::Mixed {
            series.ticks = sort(std::mem::take(&mut series.ticks), &verdict, self.spool, layout)?;
        }
        let row_count = series.tick_count();
        let mut step = Step::new(Watch::new(options.suspect_rows != Some(SuspectRows::Keep), false));
        let is_reversed = verdict.row_order == RowOrder::NewestFirst;
        self.rewrite(series, is_reversed, |rows| {
            let ticks = step.take(if is_reversed { rows.reversed().into() } else { rows }, reading)?;
            bars::vet(ticks, mark, options.suspect_rows)
        })?;
        step.watch.finish(layout)?;
        series.ticks_before_range = step.ticks_before_range;
        series.findings = step.watch.findings;
        series.findings.sort_by_key(|finding| finding.ticks.start);
        if options.suspect_rows == Some(SuspectRows::Skip) {
            self.skip_suspects(series, notes)?;
        }
        if row_count > 0 && series.tick_count() == 0 && reading.range.iter().any(Option::is_some) {
            notes.push(wording!["no price lies within ", FROM, " and ", TO]);
        }
        match series.time_doubt.filter(|_| self.question.needs_times() && series.tick_count() > 0) {
            Some(doubt) => Err(refusal!("sessions, periods and holding times need dates and times, but ", doubt)),
            None => Ok(()),
        }
    }

    fn range(&self, series: &Series) -> Result<[Option<Limit>; 2]> {
        let Options { from, to, .. } = self.options;
        if (from.is_none() && to.is_none()) || series.tick_count() == 0 {
            return Ok([None; 2]);
        }
        if let Some(doubt) = series.time_doubt {
            return Err(refusal!(FROM, " and ", TO, " need times, but ", doubt));
        }
        let zone = self.question.time_zone.as_ref().or(self.layout.time.data_zone.as_ref());
        let limit = |side: usize| {
            let end = [from, to][side].as_ref()?;
            Some(Limit { time: end.moments(zone)[side], follows_offsets: zone.is_none() && !end.has_zone() })
        };
        match [0, 1].map(limit) {
            [Some(start), Some(end)] if start.time >= end.time => Err(refusal!(FROM, " is after ", TO, "; swap them")),
            range => Ok(range),
        }
    }

    /// Passes each batch through `change`, parks again those that it changes, and notes what the results hold.
    fn rewrite(
        &mut self,
        series: &mut Series,
        is_reversed: bool,
        mut change: impl FnMut(Arc<Batch>) -> Result<Arc<Batch>>,
    ) -> Result<()> {
        let mut list: Vec<Parked> = std::mem::take(&mut series.ticks).into_list();
        if is_reversed {
            list.reverse();
        }
        let mut ticks = Batches::default();
        series.extent = Extent::default();
        series.positions = Positions::default();
        for parked in list {
            let before = self.spool.fetch(&parked)?;
            let after = change(before.clone())?;
            series.extent.observe(&after, self.mark);
            series.positions.observe(&after, self.mark, self.question.terms.objective)?;
            if after.worked_moments.contains(&NO_MOMENT) {
                series.time_doubt.get_or_insert(TimeDoubt::OutOfRange);
            }
            if Arc::ptr_eq(&before, &after) {
                ticks.push(parked);
            } else {
                self.spool.discard(parked);
                self.spool.park(after, &mut ticks)?;
            }
        }
        series.ticks = ticks;
        Ok(())
    }

    /// The findings that cannot be skipped stay, and get the places that their ticks then have.
    fn skip_suspects(&mut self, series: &mut Series, notes: &mut Vec<Wording>) -> Result<()> {
        let skipped = Vec::from_iter(series.findings.extract_if(.., |finding| finding.can_skip));
        let Some(first) = skipped.first() else { return Ok(()) };
        for finding in &mut series.findings {
            let earlier = skipped.iter().filter(|other| other.ticks.end <= finding.ticks.start);
            let count: u64 = earlier.map(|other| other.ticks.end - other.ticks.start).sum();
            finding.ticks = finding.ticks.start.saturating_sub(count)..finding.ticks.end.saturating_sub(count);
        }
        let count_before = series.tick_count();
        let mut ranges = Vec::from_iter(skipped.iter().map(|finding| finding.ticks.clone()));
        let mut next_tick = 0;
        self.rewrite(series, false, |ticks| {
            let first_tick = next_tick;
            next_tick += ticks.len() as u64;
            Ok(without_findings(ticks, first_tick, &mut ranges))
        })?;
        let rows = counted((count_before - series.tick_count()) as u64, "suspect row");
        notes.push(wording![rows, " skipped, first on ", Phrase::Line(first.line), ": ", first.describe(self.layout)]);
        Ok(())
    }

    /// Gives a series its rules, on a grid that all its prices have been found to fit.
    pub fn choose_grid(&self, series: &mut Series, terms: &Terms, fill_decimals: u32) -> Result<()> {
        let Question { scaling, stored_ticks, .. } = self.question;
        let scale = series.extent.scale(terms, *scaling, fill_decimals);
        let is_chosen = terms.scale.is_some() || !matches!(scaling, Scaling::Fixed(_));
        let mut grid = Grid::new(scale, terms.objective, is_chosen);
        for parked in
            series.ticks.iter().filter(|_| !is_chosen || !series.extent.fits(&Grid::new(scale, terms.objective, true)))
        {
            let stored_count = (*stored_ticks as usize).saturating_sub(parked.rows.start);
            grid.check(&*self.spool.fetch_values(parked)?, self.mark, stored_count)?;
        }
        series.rules =
            Terms { scale: Some(scale), multiplier: terms.multiplier.or(series.multiplier), ..terms.clone() }
                .check()?;
        let stays_as_signs = self.question.purpose == Purpose::Store && !series.positions.has_other_sizes;
        series.fills_from = quantity::to_units(self.question.position_before).ok().filter(|_| !stays_as_signs);
        Ok(())
    }
}
