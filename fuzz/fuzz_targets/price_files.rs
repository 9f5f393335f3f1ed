//! Any bytes as a price file: an error, or series that can be read to their ends.

#![no_main]

use profit_service::internals::{Options, Source, Terms, load};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = Options { sort: bytes.len().is_multiple_of(8), ..Options::default() };
    let Ok(loaded) = load(Source::memory("fuzz", bytes.into()), &options, &Terms::default(), true) else { return };
    let mut ticks = 0;
    for at in 0..loaded.series.len() {
        let mut reader = loaded.reader(at);
        let count = reader.series.tick_count;
        ticks += reader.ticks(0..count).unwrap().len();
        let moments: Vec<i64> = (0..count).filter_map(|tick| reader.moment(tick).unwrap()).collect();
        assert!(moments.is_sorted());
    }
    let mut priced_rows = 0;
    let count = loaded.for_each_row(|row| {
        priced_rows += usize::from(!row.prices.is_empty());
        Ok(())
    });
    count.unwrap();
    assert_eq!(priced_rows, ticks);
});
