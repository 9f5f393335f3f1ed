//! `--chart`: an SVG with one panel for each series.

use std::io::Write;

use anyhow::ensure;

use super::{
    interface::{Report, Subject},
    outline::{Outline, SeriesOutline},
    staged::Staged,
};
use crate::{
    driver::Event,
    model::Ticks,
    page::{Panel, chart},
};

const MAX_PANELS: usize = 24;

pub struct Chart {
    out: Staged,
    panels: Vec<Panel>,
    current_series: usize,
}

impl Chart {
    pub fn new(out: Staged, input: &Outline<'_>) -> anyhow::Result<Self> {
        ensure!(input.series.len() <= MAX_PANELS, "--chart shows at most {MAX_PANELS} symbols; pick one with --symbol");
        let panel =
            |series: &SeriesOutline<'_>| Panel::new(series.symbol, series.rules, series.tick_count, input.time_zone);
        Ok(Self { out, panels: input.series.iter().map(panel).collect(), current_series: 0 })
    }
}

impl Report for Chart {
    fn note_batch(&mut self, ticks: &Ticks<'_>) {
        self.panels[self.current_series].add_ticks(ticks);
    }

    fn take(&mut self, event: &Event, _: &mut Subject<'_>) -> anyhow::Result<()> {
        self.panels[self.current_series].add_event(event);
        self.current_series += usize::from(matches!(event, Event::Done(_)));
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        self.out.write_all(chart::draw(&self.panels).as_bytes())?;
        Ok(Some(self.out))
    }
}
