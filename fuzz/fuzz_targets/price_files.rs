//! Any bytes as a price file: an error, or series that can be read to their ends.

#![no_main]

use profit_service::internals::{Options, Source, Terms, load};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = Options { sort: bytes.len().is_multiple_of(8), ..Options::default() };
    let Ok(loaded) = load(Source::memory("fuzz", bytes.into()), &options, &Terms::default(), true) else { return };
    let mut ticks = 0;
    for series in &loaded.series {
        let (mut reader, mut lookup, count) = (loaded.ticks(series), loaded.lookup(series), series.tick_count());
        assert_eq!(std::iter::from_fn(|| reader.next(7).unwrap()).map(|ticks| ticks.len()).sum::<usize>(), count);
        let moments: Vec<i64> = (0..count).filter_map(|tick| lookup.moment(tick).unwrap()).collect();
        assert!(moments.is_sorted());
        ticks += count;
    }
    let mut rows_with_ticks = 0;
    let count = loaded.for_each_row(|row| {
        rows_with_ticks += usize::from(row.tick.is_some() && row.prices.iter().any(Option::is_some));
        Ok(())
    });
    count.unwrap();
    assert_eq!(rows_with_ticks, ticks);
});
