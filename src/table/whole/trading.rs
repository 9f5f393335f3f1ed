//! The user's own trading in a whole table: gives each series its fills, and compares with what was held.

use super::{series::Series, spool::Spool};
use crate::{
    model::{Direction, Objective, Wording, quantity, wording, words::counted},
    table::{
        Options, Question, Result, SuspectRows,
        fills::{FillTable, Fills, Numbered, Placer},
        layout::Layout,
        refusal,
        setting::{DIRECTION, FILLS, MAX_POSITION, MULTIPLIER},
    },
};

/// A note names the positions of this many symbols at most.
const MAX_LISTED: usize = 5;

pub struct Placing<'a> {
    pub spool: &'a Spool,
    pub layout: &'a Layout,
    pub options: &'a Options,
    pub question: &'a Question,
    /// The first moment after the range of time, if that has an end.
    pub end: Option<i128>,
    pub row_count: u64,
}

impl Placing<'_> {
    pub fn attach(&self, table: FillTable, all: &mut [Series], notes: &mut Vec<Wording>) -> Result<()> {
        for fills in table.groups {
            let series = &mut all[fills.series];
            if series.tick_count() > 0 {
                self.place(fills, series).map_err(|refusal| refusal.after(series.subject()).in_table(&table.name))?;
            }
        }
        notes.extend(table.notes);
        let count: usize = all.iter().filter_map(|series| series.fills.as_ref()).map(|fills| fills.count()).sum();
        let open = all.iter().filter(|series| series.fills.is_some() && series.positions.holding.position != 0);
        let describe = |series: &Series| {
            format!("{}{}", series.subject(), quantity::from_units(series.positions.holding.position))
        };
        let mut listed = Vec::from_iter(open.take(MAX_LISTED + 1).map(describe));
        listed.get_mut(MAX_LISTED).into_iter().for_each(|last| *last = "and others".into());
        let closing = if listed.is_empty() { "0".into() } else { listed.join(", ") };
        let mut told: Wording =
            format!("{}, with a closing position of {closing}", counted(count as u64, "fill")).into();
        for (at, aside) in table.asides.into_iter().enumerate() {
            told = wording![told, if at == 0 { "; left out: " } else { "; " }, aside];
        }
        notes.push(told);
        if let Some(first) = table.strays.first() {
            let symbols = counted(table.strays.len() as u64, "symbol");
            notes.push(
                format!("there is no total, since the prices lack {symbols} of the fills, such as {first:?}").into(),
            );
        }
        Ok(())
    }

    fn place(&self, fills: Fills, series: &mut Series) -> Result<()> {
        if let Some(doubt) = series.time_doubt.filter(|_| fills.are_timed) {
            return Err(refusal!(FILLS, " needs the dates and times of the prices, but ", doubt));
        }
        let ticks = &series.ticks;
        let placer = Placer {
            batches: &|| Box::new(ticks.iter().map(|parked| self.spool.fetch(parked))),
            time: &self.layout.time,
            mark: series.mark,
            first_index: 0,
            numbered: match self.question.indexes_rows {
                true => Numbered::Rows { count: self.row_count },
                false => Numbered::Ticks { before_range: series.ticks_before_range },
            },
            has_start: self.options.from.is_some(),
            end: self.end,
            is_whole: true,
            checks_prices: self.options.suspect_rows != Some(SuspectRows::Keep),
        };
        let placed = placer.place(fills)?;
        series.positions.holding = placed.holding;
        series.fills = Some(placed);
        Ok(())
    }
}

/// Where the user has not said otherwise, the best is found for the size and the sides that they really held.
pub fn compare_with_what_was_held(series: &mut Series, question: &Question, notes: &mut Vec<Wording>) -> Result<()> {
    let Some(held) = series.positions.holding.held().filter(|_| !question.keeps_rules) else { return Ok(()) };
    let mut terms = series.rules.terms().clone();
    let is_plain = series.fills.is_none() && !series.positions.has_other_sizes;
    let mut told = Wording::default();
    if terms.max_position.is_none() && !is_plain && terms.objective != Objective::LogReturn {
        terms.max_position = Some(held.max_position);
        told = wording![" ", MAX_POSITION.to(held.max_position)];
    }
    if terms.direction.is_none() && !(is_plain && held.direction == Direction::Long) {
        // Long stays unset, so that a stored series which goes short later gives no ratio to it.
        terms.direction = Some(held.direction).filter(|&sides| sides != Direction::Long);
        told = wording![told, " ", DIRECTION.to(held.direction.name())];
    }
    if let Some(multiplier) = series.multiplier {
        told = wording![told, " ", MULTIPLIER.to(multiplier)];
    }
    if told != Wording::default() {
        notes.push(wording!["the best is for what you held:", told]);
    }
    series.rules = terms.check()?;
    Ok(())
}
