//! Puts rows in a new order, which needs them all in memory: to sort a series, or to join two spellings of one symbol.

use std::{collections::HashSet, sync::Arc};

use foldhash::HashMap;

use super::{
    gather::Gathered,
    spool::{Batches, Spool},
};
use crate::table::{
    Result, batch::Batch, input::Chunk, layout::Layout, moments::Moments, order::Verdict, refusal, setting::SORT,
    survey::Survey,
};

/// The rows of some lists, numbered from the first list's first.
struct Fetched {
    batches: Vec<Arc<Batch>>,
    starts: Vec<usize>,
    row_count: u32,
}

impl Fetched {
    fn take(lists: impl IntoIterator<Item = Batches>, spool: &mut Spool) -> Result<Self> {
        let mut fetched = Self { batches: Vec::new(), starts: Vec::new(), row_count: 0 };
        for parked in lists.into_iter().flat_map(Batches::into_list) {
            fetched.starts.push(fetched.row_count as usize);
            let row_count = fetched.row_count.checked_add(parked.rows.len() as u32);
            fetched.row_count = row_count.ok_or_else(|| refusal!(SORT, " is limited to 4 billion rows"))?;
            fetched.batches.push(spool.fetch(&parked)?);
            spool.discard(parked);
        }
        Ok(fetched)
    }

    /// The rows in the order of their keys. Equal keys keep their order.
    fn order_by<K: Ord>(&self, keys: Vec<K>) -> Vec<u32> {
        let mut rows = Vec::from_iter(0..self.row_count);
        rows.sort_by_key(|&row| &keys[row as usize]);
        rows
    }

    fn park(&self, rows: &[u32], mut park: impl FnMut(Arc<Batch>) -> Result<()>) -> Result<()> {
        let mut arranged = Batch::default();
        for &row in rows {
            let at = self.starts.partition_point(|&start| start <= row as usize) - 1;
            let batch = &self.batches[at];
            if arranged.len() == Chunk::rows_for(1) || !arranged.times.accepts(&batch.times) {
                park(std::mem::take(&mut arranged).into())?;
            }
            arranged.extend_from(batch, &batch.prices, &[row as usize - self.starts[at]]);
        }
        park(arranged.into())
    }
}

/// The order must be the same under every reading of the dates that is still possible.
pub fn sort(rows: Batches, verdict: &Verdict, spool: &mut Spool, layout: &Layout) -> Result<Batches> {
    let fetched = Fetched::take([rows], spool)?;
    let order_under = |&reading: &usize| {
        let mut moments = Moments::default();
        let parser = &mut layout.time.parser.clone();
        let mut times = Vec::with_capacity(fetched.row_count as usize);
        for batch in &fetched.batches {
            let moment = |row| moments.next(batch.times.stamp(row, parser)?, reading, &layout.time);
            times.extend((0..batch.len()).map(moment).map(Option::unwrap_or_default));
        }
        fetched.order_by(times)
    };
    let mut orders = verdict.readings.iter().map(order_under);
    let order = orders.next().unwrap_or_default();
    if orders.any(|other| other != order) {
        return Err(Verdict::ambiguous());
    }
    let mut sorted = Batches::default();
    fetched.park(&order, |batch| spool.park(batch, &mut sorted)).map(|()| sorted)
}

/// A series' rows, and the numbers that the survey gave to its spellings.
pub type Spellings = (Vec<usize>, Box<Gathered>);

/// Joins the series whose symbols differ only in case, unless both have rows at the same times.
pub fn join_twins(
    all: Vec<Option<Box<Gathered>>>,
    survey: &Survey,
    spool: &mut Spool,
    layout: &Layout,
) -> Result<Vec<Spellings>> {
    let mut joined: Vec<Spellings> = Vec::new();
    let mut first_spellings = HashMap::default();
    for (number, later) in all.into_iter().enumerate().filter_map(|(number, series)| Some((number, series?))) {
        let at = *first_spellings.entry(survey.twin_key(number, layout)).or_insert(joined.len());
        match joined.get_mut(at) {
            Some((numbers, first)) if !share_a_time(&first.rows, &later.rows, spool)? => {
                let fetched = Fetched::take([std::mem::take(&mut first.rows), later.rows], spool)?;
                let order = fetched.order_by(fetched.batches.iter().flat_map(|batch| batch.rows.iter()).collect());
                first.order = Default::default();
                fetched.park(&order, |batch| first.park(batch, layout, spool))?;
                numbers.push(number);
            }
            _ => joined.push((vec![number], later)),
        }
    }
    Ok(joined)
}

fn share_a_time(first: &Batches, second: &Batches, spool: &Spool) -> Result<bool> {
    let mut lists = [first, second];
    lists.sort_by_key(|list| list.row_count());
    let mut times = HashSet::new();
    for parked in lists[0].iter() {
        let batch = spool.fetch(parked)?;
        times.extend((0..batch.times.len()).map(|row| batch.times.text(row).into_owned()));
    }
    for parked in lists[1].iter() {
        let batch = spool.fetch(parked)?;
        if (0..batch.times.len()).any(|row| times.contains(&*batch.times.text(row))) {
            return Ok(true);
        }
    }
    Ok(false)
}
