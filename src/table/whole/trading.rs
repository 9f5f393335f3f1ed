//! The user's own trading in a whole table: gives each series its fills, and compares with what was held.

use super::{series::Series, spool::Spool};
use crate::{
    model::{Direction, Wording, quantity, wording},
    table::{
        Options, Question, Result,
        fills::{FillTable, Placer},
        positions::Held,
        refusal,
        setting::{DIRECTION, FILLS, MAX_POSITION, SYMBOL},
    },
};

pub struct Placing<'a> {
    pub spool: &'a Spool,
    pub options: &'a Options,
    pub question: &'a Question,
    /// The first moment after the range of time, if that has an end.
    pub end: Option<i128>,
    pub row_count: u64,
}

impl Placing<'_> {
    /// `names` are what the table of prices calls each series. Returns the reasons to doubt the score.
    pub fn attach(&self, table: FillTable, all: &mut [Series], names: &[Option<String>]) -> Result<Vec<Wording>> {
        let FillTable { name, mut groups, mut warnings, .. } = table;
        if let Some(wanted) = &self.options.symbol {
            groups.retain(|group| group.symbol.as_ref().is_none_or(|symbol| symbol.eq_ignore_ascii_case(wanted)));
        }
        let are_named = groups.iter().any(|group| group.symbol.is_some());
        if !are_named && !groups.is_empty() && all.len() > 1 {
            let cause = "the prices have several symbols, so the fills need a column named symbol; or pick one with ";
            return Err(refusal!(cause, SYMBOL).in_table(&name));
        }
        for (series, own_name) in all.iter_mut().zip(names) {
            let place = match own_name.as_ref().filter(|_| are_named) {
                Some(own) => groups
                    .iter()
                    .position(|group| group.symbol.as_ref().is_some_and(|symbol| symbol.eq_ignore_ascii_case(own))),
                None if groups.len() > 1 => {
                    return Err(refusal!("the fills have several symbols; say which the prices are with ", SYMBOL)
                        .in_table(&name));
                }
                None => (!groups.is_empty()).then_some(0),
            };
            let Some(fills) = place.map(|place| groups.swap_remove(place)).filter(|_| series.tick_count() > 0) else {
                continue;
            };
            if let Some(doubt) = series.time_doubt.filter(|_| fills.are_timed) {
                return Err(refusal!(FILLS, " needs the dates and times of the prices, but ", doubt));
            }
            let rows = self.question.indexes_rows.then_some(self.row_count);
            let placer = Placer { first_index: 0, rows, carries_earlier: self.options.from.is_some(), end: self.end };
            let mut batches = series.ticks.iter().map(|parked| self.spool.fetch(parked));
            let placed = placer.place(fills, &mut batches, &mut warnings).map_err(|refusal| refusal.in_table(&name))?;
            series.held = Held { has_other_sizes: true, ..placed.held };
            series.fills = Some(placed);
        }
        if let Some(group) = groups.first() {
            let symbol = group.symbol.as_deref().unwrap_or_default();
            warnings.push(
                format!("symbols with fills but no prices are left out: {}, such as {symbol:?}", groups.len()).into(),
            );
        }
        Ok(warnings)
    }
}

/// Where the user has not said otherwise, the best is found for the size and the sides that they really held.
pub fn compare_with_what_was_held(series: &mut Series, question: &Question, notes: &mut Vec<Wording>) -> Result<()> {
    let Held { least, most, has_other_sizes, .. } = series.held;
    if least == most || !has_other_sizes {
        return Ok(());
    }
    let mut terms = series.rules.terms().clone();
    let mut told = Wording::default();
    if question.takes_size_held {
        let size = terms.max_position.insert(quantity::from_units(most.max(-least)));
        told = wording![" ", MAX_POSITION.to(*size)];
    }
    if question.takes_sides_held {
        let name;
        (terms.direction, name) = match (least, most) {
            (0, _) => (Direction::Long, "long"),
            (_, 0) => (Direction::Short, "short"),
            _ => (Direction::Both, "both"),
        };
        told = wording![told, " ", DIRECTION.to(name)];
    }
    if told != Wording::default() {
        notes.push(wording!["the best is for what you held:", told]);
    }
    series.rules = terms.check()?;
    Ok(())
}
