//! The user's own trading in a whole table: gives each series its fills, and compares with what was held.

use super::{series::Series, spool::Spool};
use crate::{
    model::{Direction, Objective, Wording, quantity, wording, words::counted},
    table::{
        Options, Question, Result, SuspectRows,
        fills::{FillTable, Fills, Numbered, PlacedFills, Placer},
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

/// Gives each series the multiplier that its fills state, and returns the most decimals that their prices have.
pub fn note_terms(tables: &[FillTable], all: &mut [Series]) -> Result<Vec<u32>> {
    let mut decimals = vec![None; all.len()];
    for (table, fills) in tables.iter().flat_map(|table| table.groups.iter().map(move |fills| (table, fills))) {
        let earlier = decimals[fills.series];
        if std::mem::replace(&mut all[fills.series].multiplier, fills.multiplier) != fills.multiplier
            && earlier.is_some()
        {
            return Err(
                refusal!("its multiplier is not that of the earlier variants; set ", MULTIPLIER).in_table(&table.name)
            );
        }
        decimals[fills.series] = earlier.max(Some(fills.price_decimals));
    }
    Ok(decimals.into_iter().map(Option::unwrap_or_default).collect())
}

impl Placing<'_> {
    /// Places each table's fills without leaving them on the series. Notes are kept for the first table, and for the
    /// first few others from which rows were left out.
    pub fn set_aside(
        &self,
        tables: Vec<FillTable>,
        all: &mut [Series],
        notes: &mut Vec<Wording>,
    ) -> Result<Vec<Vec<(usize, PlacedFills)>>> {
        let mut variants = Vec::new();
        let mut noted_count = 0;
        for mut table in tables {
            let name = format!("{}: ", table.name);
            let is_noted = variants.is_empty() || (!table.asides.is_empty() && noted_count < MAX_LISTED);
            let mut own_notes = Vec::new();
            // There is no total to leave out, and the rows of other symbols are counted among the rest.
            table.strays.clear();
            self.attach(table, all, &mut own_notes)?;
            notes.extend(own_notes.into_iter().filter(|_| is_noted).map(|note| wording![&*name, note]));
            noted_count += usize::from(is_noted);
            all.iter_mut().for_each(|series| series.positions = Default::default());
            variants
                .push(all.iter_mut().enumerate().filter_map(|(at, series)| Some((at, series.fills.take()?))).collect());
        }
        Ok(variants)
    }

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
