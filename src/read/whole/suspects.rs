//! Finds the ticks of a series that are probably not what they seem, and can leave them out to show what they are worth.

use std::{io, ops::Range};

use super::{lookup::Lookup, series::Series, ticks::TickReader};
use crate::{
    model::{Decimal, Objective, Prices, Quotes, Ticks},
    outliers::{Outlier, Outliers, are_far_apart, are_many, is_split},
    read::{batch::BATCH_ROWS, cells::number::approximately},
};

/// Some ticks with the same fault.
pub struct Suspect {
    /// What is wrong, and where.
    pub finding: String,
    pub remedy: String,
    ticks: Vec<Range<usize>>,
    /// The ticks are right, and it is the move to each that nobody could have earned.
    is_split: bool,
}

pub(super) fn outliers(
    series: &Series,
    mut reader: TickReader<'_>,
    lookup: &mut Lookup<'_>,
) -> io::Result<Vec<Suspect>> {
    let (scale, mut tick, mut columns) = (series.rules.grid_scale(), 0, Vec::new());
    let mut found: [(Outlier, Vec<Range<usize>>, i64); 2] =
        [Outlier::Placeholder, Outlier::WrongUnit].map(|kind| (kind, Vec::new(), 0));
    let unit = 10_f64.powi(scale as i32);
    while let Some(Ticks { prices: Prices::Fixed(quotes), .. }) = reader.next(BATCH_ROWS)? {
        if tick == 0 {
            columns = quotes
                .columns()
                .map(|column| Outliers::beginning_with(column.iter().map(|&units| units as f64 / unit)))
                .collect();
        }
        for at in 0..quotes.bids.len() {
            for (column, outliers) in quotes.columns().zip(&mut columns) {
                let Some(kind) = outliers.check(column[at] as f64 / unit) else { continue };
                let (_, ticks, first) = &mut found[kind as usize];
                match ticks.last_mut() {
                    Some(last) if last.end >= tick => last.end = tick + 1,
                    Some(_) => ticks.push(tick..tick + 1),
                    None => {
                        *first = column[at];
                        ticks.push(tick..tick + 1);
                    }
                }
            }
            tick += 1;
        }
        if columns.iter().any(|outliers| outliers.is_signed) {
            return Ok(Vec::new());
        }
    }
    let suspect = |(kind, ticks, first): (Outlier, Vec<Range<usize>>, i64)| {
        let (line, price) = (lookup.line(series.steps.start + ticks[0].start)?, Decimal::new(first.into(), scale));
        let finding = format!("line {line}: {price} {}{}", kind.describe(), others(ticks.iter().map(Range::len).sum()));
        Ok(Suspect { finding, remedy: "mend or remove what is wrong".into(), ticks, is_split: false })
    };
    found.into_iter().filter(|(_, ticks, _)| !ticks.is_empty()).map(suspect).collect()
}

fn others(count: usize) -> String {
    if count > 1 { format!(" ({count} rows in all)") } else { String::new() }
}

/// The ticks where the price jumps and the adjusted close, which messages call `adjusted`, does not.
pub(super) fn splits(series: &Series, lookup: &mut Lookup<'_>, adjusted: &str) -> io::Result<Option<Suspect>> {
    let (mut before, mut ticks) = (None, Vec::new());
    for (tick, step) in series.steps.clone().enumerate() {
        let (batch, row) = lookup.at(step)?;
        let [price, adjusted] =
            [&batch.prices[0], &batch.adjusted].map(|column| column.get(row, series.mark).map(approximately));
        let Some(now) = price.zip(adjusted).filter(|&(price, adjusted)| price > 0.0 && adjusted > 0.0) else {
            continue;
        };
        if before.replace(now).is_some_and(|before| is_split(before, now)) {
            ticks.push(tick..tick + 1);
        }
    }
    let Some(first) = ticks.first() else { return Ok(None) };
    let line = lookup.line(series.steps.start + first.start)?;
    let finding =
        format!("line {line}: the price jumps and column {adjusted} does not, as at a split{}", others(ticks.len()));
    Ok(Some(Suspect {
        finding,
        remedy: format!("--column {adjusted} takes the adjusted prices"),
        ticks,
        is_split: true,
    }))
}

/// The line at which ticks of one time first lie far apart, if many do. Then the rows are probably several series.
pub(super) fn interleaving(series: &Series, lookup: &mut Lookup<'_>) -> io::Result<Option<u64>> {
    let (mut before, mut count, mut first_line) = (None, 0, None);
    for step in series.steps.clone() {
        let (batch, row) = lookup.at(step)?;
        let (price, line) = (batch.prices[0].get(row, series.mark).map(approximately), batch.lines[row] as u64);
        let earlier_row = row.checked_add_signed(if series.is_newest_first() { 1 } else { -1 });
        let is_same_time = earlier_row.is_some_and(|other| other < batch.len() && batch.times.are_equal(other, row));
        let both = std::mem::replace(&mut before, price).zip(price);
        if is_same_time && both.is_some_and(|(before, price)| are_far_apart(before, price)) {
            (count, first_line) = (count + 1, first_line.or(Some(line)));
        }
    }
    Ok(first_line.filter(|_| are_many(count, series.tick_count())))
}

impl Suspect {
    /// Returns what turns each batch of the series, in order, into one without this fault.
    pub fn mender(&self, objective: Objective) -> impl FnMut(&Ticks<'_>) -> Ticks<'static> {
        let (mut tick, mut factor, mut offset, mut latest) = (0, 1.0, 0_i64, 0);
        let mut suspects = self.ticks.iter().cloned().flatten().peekable();
        move |ticks| {
            let Prices::Fixed(quotes) = &ticks.prices else { unreachable!("files are read onto the grid") };
            let (mut bids, mut asks) = (Vec::new(), Vec::new());
            for (&bid, &ask) in quotes.bids.iter().zip(quotes.asks()) {
                let is_suspect = suspects.next_if_eq(&tick).is_some();
                tick += 1;
                // After a split, prices go on from where they were: by the same amounts, or under log return the same factors.
                match objective {
                    _ if !is_suspect => {}
                    _ if !self.is_split => continue,
                    Objective::LogReturn => factor = latest as f64 / bid as f64,
                    Objective::Profit => offset = latest - bid,
                }
                let mend = |price: i64| {
                    if factor == 1.0 { price.saturating_add(offset) } else { (price as f64 * factor) as i64 }
                };
                latest = *bids.push_mut(mend(bid));
                asks.push(mend(ask));
            }
            Ticks::new(Prices::Fixed(Quotes::new(bids, Some(asks))))
        }
    }
}
