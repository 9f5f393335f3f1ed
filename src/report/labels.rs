//! `--labels`: a CSV with the position held after each row of the input.

use super::{
    csv_cells::{as_text, heading},
    interface::{Report, Subject},
    staged::Staged,
};
use crate::{
    driver::Event,
    model::{Side, Trade},
    read::Loaded,
};

pub struct Labels<'a> {
    out: Staged,
    loaded: &'a Loaded,
    /// For each series, the position after each tick.
    positions: Vec<Vec<i8>>,
    current_series: usize,
}

impl<'a> Labels<'a> {
    pub fn new(out: Staged, loaded: &'a Loaded) -> Self {
        let positions = loaded.series.iter().map(|series| vec![0; series.tick_count()]).collect();
        Self { out, loaded, positions, current_series: 0 }
    }
}

impl Report for Labels<'_> {
    fn take(&mut self, event: &Event, _: &mut Subject<'_>) -> anyhow::Result<()> {
        match *event {
            Event::Trade(Trade { side, entry, exit, .. }) => {
                let held = &mut self.positions[self.current_series][entry.index as usize..exit.index as usize];
                held.fill(if side == Side::Long { 1 } else { -1 });
            }
            Event::Done(_) => self.current_series += 1,
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        let Self { out, loaded, positions, .. } = *self;
        let (has_times, has_quotes) = (loaded.has_times(), loaded.has_quotes());
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(heading([
            ("symbol", loaded.series[0].symbol.is_some()),
            ("time", has_times),
            ("price", !has_quotes),
            ("bid,ask", has_quotes),
            ("position", true),
        ]))?;
        loaded.for_each_row(|row| {
            let symbol = loaded.series[row.series].symbol.as_deref().map(str::as_bytes);
            let texts = symbol.into_iter().chain(has_times.then_some(row.time));
            texts.map(as_text).try_for_each(|text| writer.write_field(text))?;
            row.prices.iter().try_for_each(|price| writer.write_field(price.map(String::from).unwrap_or_default()))?;
            Ok(writer
                .write_record([itoa::Buffer::new().format(row.tick.map_or(0, |tick| positions[row.series][tick]))])?)
        })?;
        Ok(Some(writer.into_inner().map_err(csv::IntoInnerError::into_error)?))
    }
}
