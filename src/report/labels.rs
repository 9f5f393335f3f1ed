//! `--labels`: a CSV with the position held after each row of the input, and with `--label-details` the other labels.

use super::{
    csv_cells::{as_text, heading},
    interface::{Report, Subject},
    outline::Outline,
    staged::Staged,
};
use crate::{
    driver::Event,
    model::{
        Labels, Side,
        quantity::{self, Units},
    },
};

type Column = fn(&Labels) -> &[f64];

/// The columns of doubles that `--label-details` adds.
const DETAILS: [(&str, Column); 4] = [
    ("long_advantage", |labels| &labels.long_advantages),
    ("short_advantage", |labels| &labels.short_advantages),
    ("profit", |labels| &labels.profits),
    ("achieved_profit", |labels| &labels.achieved_profits),
];

/// Those that follow the known index and time.
const LAST_DETAILS: [(&str, Column); 2] = [
    ("long_entry_advantage", |labels| &labels.long_entry_advantages),
    ("short_entry_advantage", |labels| &labels.short_entry_advantages),
];

#[derive(Default)]
struct SeriesLabels {
    /// Each tick at which the plan's position changes, and that position.
    changes: Vec<(u64, Units)>,
    details: Box<Labels>,
}

impl SeriesLabels {
    fn position_after(&self, tick: u64) -> Units {
        self.changes[..self.changes.partition_point(|change| change.0 <= tick)].last().map_or(0, |change| change.1)
    }
}

pub struct LabelTable<'a> {
    out: Staged,
    input: &'a Outline<'a>,
    has_details: bool,
    series: Vec<SeriesLabels>,
    current: SeriesLabels,
}

impl<'a> LabelTable<'a> {
    pub fn new(out: Staged, input: &'a Outline<'a>, has_details: bool) -> Self {
        Self { out, input, has_details, series: Vec::new(), current: SeriesLabels::default() }
    }
}

impl Report for LabelTable<'_> {
    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        match event {
            Event::Trade(trade) => {
                let held = subject.rules.position_units() * if trade.side == Side::Long { 1 } else { -1 };
                self.current.changes.extend([(trade.entry.index, held), (trade.exit.index, 0)]);
            }
            Event::Fill(fill) => {
                let units = quantity::to_units(fill.quantity).map_err(anyhow::Error::msg)?;
                self.current.changes.push((fill.index, self.current.position_after(fill.index) + units));
            }
            Event::Labels(labels) => self.current.details = labels.clone(),
            Event::Done(_) => self.series.push(std::mem::take(&mut self.current)),
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        let Self { out, input, has_details, series, .. } = *self;
        let Outline { has_times, has_quotes, .. } = *input;
        let [details, last_details] = [DETAILS.to_vec(), LAST_DETAILS.to_vec()].map(|mut details| {
            details.retain(|(_, column)| series.iter().any(|series| !column(&series.details).is_empty()));
            details
        });
        let mut writer = csv::Writer::from_writer(out);
        let first = heading([
            ("symbol", input.series[0].symbol.is_some()),
            ("time", has_times),
            ("price", !has_quotes),
            ("bid,ask", has_quotes),
            ("position", true),
        ]);
        let known = heading([("known_index", has_details), ("known_time", has_details && has_times)]);
        let [names, last_names] = [&details, &last_details].map(|details| details.iter().map(|detail| detail.0));
        writer.write_record(first.chain(names).chain(known).chain(last_names))?;
        input.rows.for_each(&mut |row| {
            let symbol = input.series[row.series].symbol.map(str::as_bytes);
            let labels = &series[row.series];
            let texts = symbol.into_iter().chain(has_times.then_some(row.time));
            texts.map(as_text).try_for_each(|text| writer.write_field(text))?;
            row.prices.iter().try_for_each(|price| writer.write_field(price.map(String::from).unwrap_or_default()))?;
            let position = row.tick.map_or(0, |tick| labels.position_after(tick as u64));
            writer.write_field(String::from(quantity::from_units(position)))?;
            let tick = row.tick.filter(|_| row.is_tick);
            let cell = |(_, column): &(&str, Column)| {
                let value = tick.and_then(|tick| column(&labels.details).get(tick)).filter(|value| !value.is_nan());
                value.map(f64::to_string).unwrap_or_default()
            };
            details.iter().try_for_each(|detail| writer.write_field(cell(detail)))?;
            if has_details {
                let known = tick.map(|tick| labels.details.known_indices[tick]);
                writer.write_field(known.map(|index| index.to_string()).unwrap_or_default())?;
                if has_times {
                    writer
                        .write_field(as_text(known.map(row.known_time).transpose()?.unwrap_or_default().as_bytes()))?;
                }
            }
            Ok(writer.write_record(last_details.iter().map(cell))?)
        })?;
        Ok(Some(writer.into_inner().map_err(csv::IntoInnerError::into_error)?))
    }
}
