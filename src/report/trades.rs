//! `--trades`: a CSV with one row a trade, or under order limits one row a fill.

use super::{
    csv_cells::{as_text, heading},
    interface::{Report, Subject},
    outline::Outline,
    staged::Staged,
};
use crate::{
    driver::Event,
    model::{Fill, Trade, words::side_name},
};

pub struct TradeList {
    writer: csv::Writer<Staged>,
    has_times: bool,
    has_quantities: bool,
}

impl TradeList {
    pub fn new(out: Staged, input: &Outline<'_>) -> anyhow::Result<Self> {
        let has_quantities = input.series.iter().any(|series| series.rules.terms().max_position.is_some());
        let mut writer = csv::Writer::from_writer(out);
        let has_symbols = input.series[0].symbol.is_some();
        let has_times = input.has_times;
        if input.series[0].rules.terms().order_limit().is_some() {
            writer.write_record(heading([
                ("symbol", has_symbols),
                ("tick_index", true),
                ("time", has_times),
                ("quantity,price,settled_index", true),
            ]))?;
            return Ok(Self { writer, has_times, has_quantities });
        }
        writer.write_record(heading([
            ("symbol", has_symbols),
            ("side,entry_index,exit_index", true),
            ("entry_time,exit_time", has_times),
            ("entry_price,exit_price,profit,settled_index", true),
            ("quantity", has_quantities),
        ]))?;
        Ok(Self { writer, has_times, has_quantities })
    }

    fn add_fill(&mut self, fill: &Fill, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        let (writer, tick) = (&mut self.writer, fill.execution());
        subject.symbol.iter().try_for_each(|symbol| writer.write_field(as_text(symbol.as_bytes())))?;
        writer.write_field(tick.index.to_string())?;
        if self.has_times {
            writer.write_field(as_text(subject.times.text(&tick)?.as_bytes()))?;
        }
        let settled = fill.settled_index.map(|index| index.to_string()).unwrap_or_default();
        Ok(writer.write_record([fill.quantity.into(), tick.price.into(), settled])?)
    }
}

impl Report for TradeList {
    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        if let Event::Fill(fill) = event {
            return self.add_fill(fill, subject);
        }
        let &Event::Trade(Trade { side, entry, exit, quantity, profit, settled_index }) = event else { return Ok(()) };
        let writer = &mut self.writer;
        subject.symbol.iter().try_for_each(|symbol| writer.write_field(as_text(symbol.as_bytes())))?;
        writer.write_field(side_name(side))?;
        [entry, exit].iter().try_for_each(|end| writer.write_field(end.index.to_string()))?;
        for end in [entry, exit].iter().filter(|_| self.has_times) {
            writer.write_field(as_text(subject.times.text(end)?.as_bytes()))?;
        }
        let settled = settled_index.map(|index| index.to_string()).unwrap_or_default();
        let quantity = self.has_quantities.then(|| quantity.unwrap_or(1.into()).into());
        Ok(writer.write_record(
            [entry.price.into(), exit.price.into(), profit.into(), settled].into_iter().chain(quantity),
        )?)
    }

    fn finish(self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        Ok(Some(self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?))
    }
}
