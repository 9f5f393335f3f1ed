//! Every row of data in the file's order, for writing labels beside them.

use super::{
    series::Series,
    spool::{Parked, Spool},
};
use crate::{model::Decimal, read::survey::Survey};

/// One row of the file, for writing it out again.
pub struct InputRow<'a> {
    /// Its place among the loaded series.
    pub series: usize,
    /// As written.
    pub time: &'a [u8],
    /// The price, or the bid and the ask.
    pub prices: &'a [Option<Decimal>],
    /// Its tick; for a row without a price, the last tick before it in time, if that is known.
    pub tick: Option<usize>,
}

/// `batches` are the file's own, before they were sorted out by series.
pub fn for_each(
    batches: &[Parked],
    spool: &Spool,
    survey: &Survey,
    all: &[Series],
    visit: &mut dyn FnMut(InputRow<'_>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (mut priced_rows, mut prices) = (vec![0_usize; all.len()], Vec::new());
    for parked in batches {
        let batch = spool.fetch(parked)?;
        for row in 0..batch.len() {
            for (number, columns) in survey.series_of(batch.symbol(row)) {
                let Ok(at) = all.binary_search_by_key(&number, |series| series.number) else { continue };
                let (series, before) = (&all[at], priced_rows[at]);
                prices.clear();
                prices.extend(batch.prices[columns].iter().map(|column| column.get(row, series.mark)));
                let is_priced = prices.iter().any(Option::is_some);
                let step = match series.sorted_steps.get(before) {
                    _ if series.is_newest_first() => series.row_count().checked_sub(before + 1),
                    sorted if !series.sorted_steps.is_empty() => {
                        sorted.filter(|_| is_priced).map(|&step| step as usize)
                    }
                    _ => before.checked_sub(usize::from(!is_priced)),
                };
                let tick = step.filter(|step| series.steps.contains(step)).map(|step| step - series.steps.start);
                priced_rows[at] += usize::from(is_priced);
                visit(InputRow { series: at, time: &batch.times.text(row), prices: &prices, tick })?;
            }
        }
    }
    Ok(())
}
