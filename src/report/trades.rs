//! `--trades`: a CSV with one row a trade.

use super::{
    csv_cells::{as_text, heading},
    interface::{Report, Subject},
    staged::Staged,
    words::side_name,
};
use crate::{driver::Event, model::Trade, read::Loaded};

pub struct TradeList {
    writer: csv::Writer<Staged>,
    has_times: bool,
}

impl TradeList {
    pub fn new(out: Staged, loaded: &Loaded) -> anyhow::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(heading([
            ("symbol", loaded.series[0].symbol.is_some()),
            ("side,entry_index,exit_index", true),
            ("entry_time,exit_time", loaded.has_times()),
            ("entry_price,exit_price,profit,settled_index", true),
        ]))?;
        Ok(Self { writer, has_times: loaded.has_times() })
    }
}

impl Report for TradeList {
    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        let &Event::Trade(Trade { side, entry, exit, profit, settled_index }) = event else { return Ok(()) };
        let writer = &mut self.writer;
        subject.symbol.iter().try_for_each(|symbol| writer.write_field(as_text(symbol.as_bytes())))?;
        writer.write_field(side_name(side))?;
        [entry, exit].iter().try_for_each(|end| writer.write_field(end.index.to_string()))?;
        for end in [entry, exit].iter().filter(|_| self.has_times) {
            writer.write_field(as_text(subject.times.text(end)?.as_bytes()))?;
        }
        let settled = settled_index.map(|index| index.to_string()).unwrap_or_default();
        Ok(writer.write_record([entry.price.into(), exit.price.into(), profit.into(), settled])?)
    }

    fn finish(self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        Ok(Some(self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?))
    }
}
