//! Any bytes as a price file and as a feed: an error, or series that can be read to their ends.

#![no_main]

use std::io::Cursor;

use profit_service::{
    Include, Solver,
    internals::{
        DEFAULT_SCALE,
        formats::{Opening, Source, open},
        table::{self, Feed, Options, Purpose, Question, Refusal, Scaling, SuspectRows, Table, input::side_by_side},
    },
};

fn table(bytes: &[u8], options: &Options, is_live: bool) -> table::Result<Table> {
    let source = Source::stream("fuzz".into(), Cursor::new(bytes.to_vec()));
    open(source, Opening { encoding: None, sheet: None, options, is_live })
}

fn as_a_file(bytes: &[u8], options: &Options) -> table::Result<()> {
    let question = Question { purpose: Purpose::Label, ..Question::default() };
    let loaded = table::load(table(bytes, options, false)?, None, options, &question)?;
    let mut tick_count = 0;
    for series in &loaded.series {
        let count = series.tick_count();
        let mut reader = loaded.ticks(series, true);
        let batches = std::iter::from_fn(|| reader.next_ticks(7).unwrap());
        assert_eq!(batches.map(|ticks| ticks.len()).sum::<usize>(), count);
        let mut lookup = loaded.lookup(series);
        assert!((0..count).filter_map(|tick| lookup.moment(tick).unwrap()).is_sorted());
        tick_count += count;
    }
    let mut rows_with_ticks = 0;
    let visited = loaded.for_each_row::<Refusal>(|row| {
        rows_with_ticks += usize::from(row.is_tick);
        Ok(())
    });
    visited.unwrap();
    assert_eq!(rows_with_ticks, tick_count);
    Ok(())
}

fn as_a_feed(bytes: &[u8], options: &Options) -> table::Result<()> {
    let table = table(bytes, options, true)?;
    let mut feed = Feed::new(Question { scaling: Scaling::Fixed(DEFAULT_SCALE), ..Question::default() });
    feed.choose_columns(&table.sample, options)?;
    let mut ready = Vec::new();
    let taken =
        side_by_side((table.body)(feed.wanted())?, false, &|chunk| chunk, &mut |chunk| feed.take(chunk, &mut ready));
    let ending = taken.and_then(|()| feed.finish(&mut ready));
    let mut solver = Solver::new(&feed.rules()?, &Include::default())?;
    for delivery in ready.iter().filter(|delivery| delivery.series == 0) {
        // Whatever a feed lets through, the solver accepts.
        solver.feed(&delivery.piece.ticks(0..delivery.piece.tick_count()).0).unwrap().for_each(drop);
    }
    ending
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let suspect_rows = [None, Some(SuspectRows::Keep), Some(SuspectRows::Skip)][bytes.len() % 3];
    let options = Options { suspect_rows, ..Options::default() };
    let _ = as_a_file(bytes, &Options { sort: bytes.len().is_multiple_of(8), ..options.clone() });
    let _ = as_a_feed(bytes, &options);
});
