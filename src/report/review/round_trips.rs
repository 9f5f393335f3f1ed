//! `--round-trips`: a CSV with one row for each.

use std::io::Write;

use super::Reviews;
use crate::{
    model::words::side_name,
    report::{
        Times,
        csv_cells::{as_text, heading},
    },
};

/// `times` has an entry for each review, or none if the input has no times.
pub fn write_round_trips(out: impl Write, reviews: &Reviews<'_>, times: &mut [impl Times]) -> anyhow::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(heading([
        ("symbol", reviews.each[0].0.is_some()),
        ("side,entry_index,exit_index", true),
        ("entry_time,exit_time", !times.is_empty()),
        ("entry_price,exit_price,quantity,profit,most_favorable,most_adverse,is_open", true),
    ]))?;
    for (at, (symbol, review)) in reviews.each.iter().enumerate() {
        for trip in &review.round_trips {
            symbol.iter().try_for_each(|symbol| writer.write_field(as_text(symbol.as_bytes())))?;
            writer.write_field(side_name(trip.side))?;
            [trip.entry, trip.exit].iter().try_for_each(|end| writer.write_field(end.index.to_string()))?;
            if let Some(times) = times.get_mut(at) {
                writer.write_field(as_text(times.text(&trip.entry)?.as_bytes()))?;
                writer.write_field(as_text(times.text(&trip.exit)?.as_bytes()))?;
            }
            let amounts =
                [trip.entry.price, trip.exit.price, trip.quantity, trip.profit, trip.most_favorable, trip.most_adverse];
            writer.write_record(amounts.map(String::from).into_iter().chain([trip.is_open.to_string()]))?;
        }
    }
    Ok(writer.flush()?)
}
