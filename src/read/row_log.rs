//! Every row's series, time and prices in the file's order, for writing labels beside them.

use std::io::Seek;

use tempfile::SpooledTempFile;

use super::{
    Series,
    number::{Evidence, Mark},
    rows::Row,
    time::RowOrder,
};
use crate::model::Decimal;

const IN_MEMORY_BYTES: usize = 1 << 20;

/// One row of the file, for writing it out again.
pub struct InputRow<'a> {
    /// Its place in [`super::Loaded::series`].
    pub series: usize,
    /// As written.
    pub time: &'a [u8],
    /// The price, or the bid and the ask. Empty for a row that was skipped.
    pub prices: &'a [Decimal],
    /// Its tick; for a skipped row, the last tick before it in time, if that is known.
    pub tick: Option<usize>,
}

/// A record is the series' number, the time, and two fields for each price.
pub struct RowLog(csv::Writer<SpooledTempFile>);

impl RowLog {
    pub fn new() -> Self {
        Self(csv::WriterBuilder::new().flexible(true).from_writer(SpooledTempFile::new(IN_MEMORY_BYTES)))
    }

    /// The column's mark is not known yet, so a price that depends on it is written under both.
    pub fn add(&mut self, row: &Row<'_>) -> csv::Result<()> {
        self.0.write_field(itoa::Buffer::new().format(row.series))?;
        self.0.write_field(row.time)?;
        self.0.write_record(row.prices.iter().flat_map(|price| {
            let other = matches!(price.evidence, Evidence::Unsure(_)).then(|| price.under(Mark::Comma).into());
            [String::from(price.under(Mark::Point)), other.unwrap_or_default()]
        }))
    }

    pub fn replay(
        self,
        all: &[Series],
        mut visit: impl FnMut(InputRow<'_>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut file = self.0.into_inner().map_err(|error| error.into_error())?;
        file.rewind()?;
        let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(file);
        let sorted: Vec<Vec<usize>> = all.iter().map(ticks_of_sorted_rows).collect();
        let (mut record, mut prices, mut priced_rows) = (csv::ByteRecord::new(), Vec::new(), vec![0_usize; all.len()]);
        while reader.read_byte_record(&mut record)? {
            let number: usize = str::from_utf8(&record[0])?.parse()?;
            let at = all.partition_point(|series| series.number < number);
            let (series, row) = (&all[at], priced_rows[at]);
            prices.clear();
            for field in (2..record.len()).step_by(2) {
                let other = series.mark == Mark::Comma && !record[field + 1].is_empty();
                prices.push(str::from_utf8(&record[field + usize::from(other)])?.parse()?);
            }
            let tick = match (series.verdict.row_order, prices.is_empty()) {
                (RowOrder::OldestFirst, skipped) => row.checked_sub(usize::from(skipped)),
                (RowOrder::NewestFirst, _) => series.tick_count.checked_sub(row + 1),
                (RowOrder::Mixed, skipped) => sorted[at].get(row).copied().filter(|_| !skipped),
            };
            priced_rows[at] += usize::from(!prices.is_empty());
            visit(InputRow { series: at, time: &record[1], prices: &prices, tick })?;
        }
        Ok(())
    }
}

fn ticks_of_sorted_rows(series: &Series) -> Vec<usize> {
    let mut ticks = vec![0; series.sorted_rows.len()];
    series.sorted_rows.iter().enumerate().for_each(|(tick, &row)| ticks[row] = tick);
    ticks
}
