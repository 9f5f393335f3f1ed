//! `profit watch`.

use std::{
    io::{self, BufWriter, Write},
    sync::mpsc::{self, SyncSender},
    thread,
};

use anyhow::ensure;
use indexmap::IndexMap;
use indicatif::ProgressBar;

use super::{
    job::{Job, hidden_progress, note, note_rounding, show_progress},
    report::{
        Outputs, headline,
        json::{Tagged, Totals, TradeJson, write_line},
        printable, side_name,
    },
    rules::as_flag,
    session::{Place, Session},
    solve::drive,
};
use crate::{
    input::{Live, LiveTick, Source},
    model::{DEFAULT_SCALE, Include, Objective, Prices, Quotes, Rules, Summary, Terms, Ticks, Trade},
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
        let screen = Screen::new(self.job.json)?;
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
                    Event::Read(Live::Note(line)) => screen.status.suspend(|| note(&line)),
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
        let (options, scale, positive) =
            (self.job.reading.clone(), rules.grid_scale(), rules.objective == Objective::LogReturn);
        thread::spawn(move || {
            let emit = |read| events.send(Event::Read(read)).map_err(|_| anyhow::anyhow!("nobody is watching"));
            let _ = events.send(Event::End(Live::follow(source, &options, scale, positive, emit)));
        });
        Ok(())
    }
}

/// The handler lives as long as the returned runtime.
fn end_on_interrupt(events: SyncSender<Event>) -> anyhow::Result<tokio::runtime::Runtime> {
    let runtime = super::client_runtime()?;
    let interrupted = runtime.block_on(async { super::serve::interruption() })?;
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

/// Events on stdout, above a status line that shows only on a terminal.
struct Screen {
    json: bool,
    status: ProgressBar,
}

impl Screen {
    fn new(json: bool) -> anyhow::Result<Self> {
        let status = hidden_progress();
        if !json {
            show_progress(&status, "{msg}")?;
        }
        Ok(Self { json, status })
    }

    fn trades(&self, symbol: Option<&str>, trades: &mut dyn Iterator<Item = Trade>) -> anyhow::Result<()> {
        let subject = symbol.map_or(String::new(), |symbol| format!("{}: ", printable(symbol)));
        self.status.suspend(|| {
            let mut out = BufWriter::new(io::stdout().lock());
            for trade @ Trade { side, entry, exit, profit, settled_index } in trades {
                if self.json {
                    write_line(&mut out, &Tagged { event: Some("trade"), symbol, body: TradeJson::from(&trade) })?;
                    continue;
                }
                let [entry, exit] = [entry, exit].map(|end| format!("{} at tick {}", end.price, end.index));
                let settled = settled_index.map_or(String::new(), |index| format!(", settled at tick {index}"));
                writeln!(out, "{subject}{} from {entry} to {exit}: profit {profit}{settled}", side_name(side))?;
            }
            Ok(out.flush()?)
        })
    }

    fn running(&self, symbol: Option<&str>, rules: &Rules, summary: &Summary) -> io::Result<()> {
        if self.json {
            return write_line(
                &mut io::stdout(),
                &Tagged { event: Some("profit"), symbol, body: Totals::new(rules, summary) },
            );
        }
        self.status.set_message(headline(symbol, rules, summary));
        self.status.force_draw();
        Ok(())
    }

    fn done(&self, symbol: Option<&str>, rules: &Rules, summary: &Summary) -> anyhow::Result<()> {
        self.status.finish_and_clear();
        Ok(match self.json {
            true => write_line(
                &mut io::stdout(),
                &Tagged { event: Some("done"), symbol, body: Totals::new(rules, summary) },
            ),
            false => writeln!(io::stdout(), "{}", headline(symbol, rules, summary)),
        }?)
    }
}
