//! `profit watch`.

use std::{
    sync::mpsc::{self, SyncSender},
    thread,
};

use anyhow::ensure;
use indexmap::IndexMap;
use indicatif::ProgressBar;

use super::{
    drive::drive,
    interruption::interruption,
    job::Job,
    report::{Outputs, Screen, stderr::note_rounding},
    rules::as_flag,
    session::{Place, Session},
};
use crate::{
    input::{Live, LiveTick, Source},
    model::{DEFAULT_SCALE, Include, Prices, Quotes, Rules, Summary, Terms, Ticks, Trade},
};

const EXAMPLES: &str = "Examples:
  tail -n +1 -f ticks.csv | profit watch --fee 0.02
  my-feed | profit watch --fee-rate 0.001 --json";

const TRADES: Include = Include { trades: true, frontier: false };
/// Rows that arrive together are solved together, up to this many.
const BATCH_ROWS: usize = 1024;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Watch {
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    outputs: Outputs,
}

enum Event {
    Read(Live),
    /// The feed has ended, or the user has pressed Ctrl-C.
    End(anyhow::Result<()>),
}

/// One symbol of a feed.
struct Followed {
    session: Session,
    pending: Vec<LiveTick>,
    rounded_count: u64,
}

impl Watch {
    pub fn run(self) -> anyhow::Result<()> {
        let (terms, mut place) = (self.job.terms()?, self.job.place()?);
        let screen = Screen::new(self.job.json);
        if self.job.is_finite() {
            self.replay(&terms, &mut place, &screen)
        } else {
            self.follow(terms, &mut place, &screen)
        }
    }

    /// A file is read whole first, like `solve` reads it, so a newest-first one is still right.
    fn replay(&self, terms: &Terms, place: &mut Place, screen: &Screen) -> anyhow::Result<()> {
        let mut files = self.outputs.create(self.job.file.as_ref())?;
        let mut loaded = self.job.load(terms, files.needs_rows())?;
        files.begin(&loaded)?;
        for at in 0..loaded.series.len() {
            let reader = &mut loaded.reader(at);
            let (series, symbol) = (reader.series, reader.series.symbol.as_deref());
            let (summary, _) = drive(reader, place, &mut files, TRADES, false, &mut |reader, files, trades| {
                let trades: Vec<Trade> = trades.collect();
                trades.iter().try_for_each(|trade| files.add_trade(reader, trade))?;
                screen.trades(symbol, &mut trades.into_iter())
            })?;
            screen.done(symbol, &series.rules, &summary)?;
        }
        files.commit(&mut loaded)
    }

    fn follow(&self, terms: Terms, place: &mut Place, screen: &Screen) -> anyhow::Result<()> {
        ensure!(
            self.outputs.is_empty(),
            "--trades, --labels and --chart need a whole file; for a feed, keep the output of --json"
        );
        let rules = Rules::new(Terms { scale: terms.scale.or(Some(DEFAULT_SCALE)), ..terms }).map_err(as_flag)?;
        let (sender, events) = mpsc::sync_channel(BATCH_ROWS);
        let _signals = end_on_interrupt(sender.clone())?;
        self.read_in_background(&rules, sender)?;
        let (mut all, mut ending) = (IndexMap::<Option<String>, Followed>::new(), None);
        while ending.is_none() {
            for event in events.recv().into_iter().chain(events.try_iter()).take(BATCH_ROWS) {
                match event {
                    Event::Read(Live::Note(line)) => screen.note(&line),
                    Event::Read(Live::Tick(mut tick)) => {
                        let symbol = tick.symbol.take();
                        if !all.contains_key(&symbol) {
                            all.insert(
                                symbol.clone(),
                                Followed {
                                    session: place.start(&rules, TRADES)?,
                                    pending: Vec::new(),
                                    rounded_count: 0,
                                },
                            );
                        }
                        all[&symbol].rounded_count += tick.rounded_count;
                        all[&symbol].pending.push(tick);
                    }
                    Event::End(result) => ending = Some(result),
                }
            }
            for (symbol, followed) in all.iter_mut().filter(|(_, followed)| !followed.pending.is_empty()) {
                let ticks = batch(&std::mem::take(&mut followed.pending));
                let summary = followed.session.feed(ticks, &mut |trades| screen.trades(symbol.as_deref(), trades))?;
                screen.running(
                    symbol.as_deref(),
                    &rules,
                    &Summary { rounded_count: followed.rounded_count, ..summary },
                )?;
            }
        }
        ending.transpose()?;
        if all.is_empty() {
            return screen.done(None, &rules, &Summary::default());
        }
        for (symbol, Followed { session, rounded_count, .. }) in all {
            let (summary, _) = session.finish(&mut |trades| screen.trades(symbol.as_deref(), trades))?;
            screen.done(symbol.as_deref(), &rules, &Summary { rounded_count, ..summary })?;
            note_rounding(rounded_count, rules.grid_scale());
        }
        Ok(())
    }

    /// The thread is left blocked in its read when the process ends first.
    fn read_in_background(&self, rules: &Rules, events: SyncSender<Event>) -> anyhow::Result<()> {
        let source = Source::open(self.job.file.as_deref().unwrap_or("-".as_ref()), &ProgressBar::hidden())?;
        let (options, rules) = (self.job.reading.clone(), rules.clone());
        thread::spawn(move || {
            let emit = |read| events.send(Event::Read(read)).map_err(|_| anyhow::anyhow!("nobody is watching"));
            let _ = events.send(Event::End(Live::follow(source, &options, &rules, emit)));
        });
        Ok(())
    }
}

/// The handler lives as long as the returned runtime.
fn end_on_interrupt(events: SyncSender<Event>) -> anyhow::Result<tokio::runtime::Runtime> {
    let runtime = super::client_runtime()?;
    let interrupted = runtime.block_on(async { interruption() })?;
    runtime.spawn(async move {
        interrupted.await;
        thread::spawn(move || drop(events.send(Event::End(Ok(())))));
    });
    Ok(runtime)
}

fn batch(rows: &[LiveTick]) -> Ticks {
    let quotes =
        Quotes { bids: rows.iter().map(|row| row.bid).collect(), asks: rows.iter().map(|row| row.ask).collect() };
    Ticks {
        prices: Prices::Fixed(quotes),
        times: Vec::new(),
        positions: rows.iter().filter_map(|row| row.position).collect(),
    }
}
