//! `--chart`: an SVG with one panel for each series.

mod panel;
mod svg;

use std::io::Write;

use anyhow::ensure;
use panel::{Panel, STEPS};

use super::{
    interface::{Report, Subject},
    staged::Staged,
};
use crate::{driver::Event, model::Ticks, read::Loaded};

const MAX_PANELS: usize = 24;

pub struct Chart {
    out: Staged,
    panels: Vec<Panel>,
    current_series: usize,
}

impl Chart {
    pub fn new(out: Staged, loaded: &Loaded) -> anyhow::Result<Self> {
        ensure!(
            loaded.series.len() <= MAX_PANELS,
            "--chart shows at most {MAX_PANELS} symbols; pick one with --symbol"
        );
        Ok(Self { out, panels: loaded.series.iter().map(Panel::new).collect(), current_series: 0 })
    }

    /// The longest batch that lets a chart see the running profit often enough.
    pub fn batch_ticks(tick_count: usize) -> usize {
        tick_count.div_ceil(STEPS).max(1)
    }
}

impl Report for Chart {
    fn note_batch(&mut self, ticks: &Ticks<'_>) {
        self.panels[self.current_series].add_ticks(ticks);
    }

    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        let panel = &mut self.panels[self.current_series];
        match event {
            Event::Trade(trade) => panel.add_trade(trade),
            Event::Totals(totals) => panel.add_totals(totals),
            Event::Done(totals) => {
                panel.finish(subject, totals)?;
                self.current_series += 1;
            }
            Event::Frontier(_) => {}
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        self.out.write_all(svg::draw(&self.panels).as_bytes())?;
        Ok(Some(self.out))
    }
}
