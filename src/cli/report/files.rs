//! The files that `--trades`, `--labels` and `--chart` ask for.

use std::{borrow::Cow, fs::File, io::Write, path::PathBuf};

use anyhow::ensure;

use super::{chart::Panel, side_name, staged::Staged, svg};
use crate::{
    input::{Loaded, Series, SeriesReader},
    model::{Side, Summary, Ticks, Trade},
};

const MAX_CHARTED_SERIES: usize = 24;

#[derive(clap::Args)]
#[command(next_help_heading = "Files to write")]
pub struct Outputs {
    /// A CSV with one row a trade
    #[arg(long, value_name = "FILE")]
    trades: Option<PathBuf>,
    /// A CSV with the position held after each row of the input, in the input's order
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// An SVG of the price, the trades and the running best profit
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

impl Outputs {
    pub fn is_empty(&self) -> bool {
        self.trades.is_none() && self.labels.is_none() && self.chart.is_none()
    }

    /// Fails before any work if a file cannot be written, or is `input` or another output.
    pub fn create(&self, input: Option<&PathBuf>) -> anyhow::Result<Files> {
        let mut taken = Vec::from_iter(input.and_then(|input| input.canonicalize().ok()));
        let mut stage = |path: &Option<PathBuf>| {
            let Some(staged) = path.as_deref().map(Staged::create).transpose()? else { return Ok(None) };
            ensure!(
                !taken.contains(&staged.target),
                "{} is already the input or another output",
                staged.target.display()
            );
            taken.push(staged.target.clone());
            Ok(Some(staged))
        };
        let trades = stage(&self.trades)?
            .map(|staged| staged.file().map(|file| (staged, csv::Writer::from_writer(file))))
            .transpose()?;
        let labels = stage(&self.labels)?.map(|staged| (staged, Vec::new()));
        Ok(Files { trades, labels, chart: stage(&self.chart)?.map(|staged| (staged, Vec::new())), has_times: false })
    }
}

/// Each with what has been gathered for it, series by series.
pub struct Files {
    trades: Option<(Staged, csv::Writer<File>)>,
    /// The position after each tick.
    labels: Option<(Staged, Vec<Vec<i8>>)>,
    chart: Option<(Staged, Vec<Panel>)>,
    has_times: bool,
}

/// A spreadsheet would run text that begins like a formula, so it gets a leading apostrophe.
fn as_text(text: &[u8]) -> Cow<'_, [u8]> {
    match text {
        [b'-', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => text.into(),
        [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r', ..] => [b"'", text].concat().into(),
        _ => text.into(),
    }
}

/// Those of `names` whose condition holds.
fn heading<const N: usize>(names: [(&'static str, bool); N]) -> impl Iterator<Item = &'static str> {
    names.into_iter().filter(|&(_, present)| present).flat_map(|(names, _)| names.split(','))
}

impl Files {
    pub fn needs_rows(&self) -> bool {
        self.labels.is_some()
    }

    pub fn wants_trades(&self) -> bool {
        self.trades.is_some() || self.labels.is_some() || self.chart.is_some()
    }

    pub fn begin(&mut self, loaded: &Loaded) -> anyhow::Result<()> {
        let too_many = self.chart.is_some() && loaded.series.len() > MAX_CHARTED_SERIES;
        ensure!(!too_many, "--chart shows at most {MAX_CHARTED_SERIES} symbols; pick one with --symbol");
        self.has_times = loaded.has_times;
        if let Some((_, writer)) = &mut self.trades {
            writer.write_record(heading([
                ("symbol", loaded.series[0].symbol.is_some()),
                ("side,entry_index,exit_index", true),
                ("entry_time,exit_time", loaded.has_times),
                ("entry_price,exit_price,profit,settled_index", true),
            ]))?;
        }
        Ok(())
    }

    /// Returns the most ticks that a batch should have, so that a chart sees the profit often enough.
    pub fn begin_series(&mut self, series: &Series) -> usize {
        if let Some((_, positions)) = &mut self.labels {
            positions.push(vec![0; series.tick_count]);
        }
        let Some((_, panels)) = &mut self.chart else { return usize::MAX };
        panels.push_mut(Panel::new(series)).ticks_a_step
    }

    fn panel(&mut self) -> Option<&mut Panel> {
        self.chart.as_mut()?.1.last_mut()
    }

    pub fn add_ticks(&mut self, ticks: &Ticks) {
        self.panel().into_iter().for_each(|panel| panel.add_ticks(ticks));
    }

    pub fn add_summary(&mut self, summary: &Summary) {
        self.panel().into_iter().for_each(|panel| panel.add_summary(summary));
    }

    pub fn add_trade(&mut self, reader: &mut SeriesReader<'_>, trade: &Trade) -> anyhow::Result<()> {
        let Trade { side, entry, exit, profit, settled_index } = *trade;
        self.panel().into_iter().for_each(|panel| panel.add_trade(trade));
        if let Some(positions) = self.labels.as_mut().and_then(|(_, positions)| positions.last_mut()) {
            positions[entry.index as usize..exit.index as usize].fill(if side == Side::Long { 1 } else { -1 });
        }
        let Some((_, writer)) = &mut self.trades else { return Ok(()) };
        reader.series.symbol.iter().try_for_each(|symbol| writer.write_field(as_text(symbol.as_bytes())))?;
        writer.write_field(side_name(side))?;
        [entry, exit].iter().try_for_each(|end| writer.write_field(end.index.to_string()))?;
        for end in [entry, exit].iter().filter(|_| self.has_times) {
            writer.write_field(as_text(reader.time_text(end.index as usize)?.as_bytes()))?;
        }
        let settled = settled_index.map(|index| index.to_string()).unwrap_or_default();
        Ok(writer.write_record([entry.price.into(), exit.price.into(), profit.into(), settled])?)
    }

    pub fn end_series(&mut self, reader: &mut SeriesReader<'_>, summary: &Summary) -> anyhow::Result<()> {
        Ok(self.panel().map_or(Ok(()), |panel| panel.finish(reader, summary))?)
    }

    /// Writes all files in full before it replaces any.
    pub fn commit(mut self, loaded: &mut Loaded) -> anyhow::Result<()> {
        self.trades.as_mut().map(|(_, writer)| writer.flush()).transpose()?;
        self.labels.as_ref().map(|(staged, positions)| write_labels(staged.file()?, loaded, positions)).transpose()?;
        self.chart
            .as_ref()
            .map(|(staged, panels)| staged.file()?.write_all(svg::draw(panels).as_bytes()))
            .transpose()?;
        let all = [self.trades.map(|file| file.0), self.labels.map(|file| file.0), self.chart.map(|file| file.0)];
        all.into_iter().flatten().try_for_each(Staged::commit)
    }
}

fn write_labels(file: File, loaded: &mut Loaded, positions: &[Vec<i8>]) -> anyhow::Result<()> {
    let (mut writer, has_times, has_quotes) = (csv::Writer::from_writer(file), loaded.has_times, loaded.has_quotes);
    let symbols: Vec<Option<String>> = loaded.series.iter().map(|series| series.symbol.clone()).collect();
    let names = [
        ("symbol", symbols[0].is_some()),
        ("time", has_times),
        ("price", !has_quotes),
        ("bid,ask", has_quotes),
        ("position", true),
    ];
    writer.write_record(heading(names))?;
    loaded.for_each_row(|row| {
        let texts = symbols[row.series].as_ref().map(String::as_bytes).into_iter().chain(has_times.then_some(row.time));
        texts.map(as_text).try_for_each(|text| writer.write_field(text))?;
        for side in 0..=usize::from(has_quotes) {
            writer.write_field(row.prices.get(side).map(|&price| String::from(price)).unwrap_or_default())?;
        }
        Ok(writer.write_record([itoa::Buffer::new().format(row.tick.map_or(0, |tick| positions[row.series][tick]))])?)
    })?;
    Ok(writer.flush()?)
}
