//! Follows a feed: rows are sorted by symbol as they arrive, and each symbol is solved by a task of its own.

mod times;

use std::{
    cell::{Cell, RefCell},
    pin::pin,
    rc::Rc,
    thread,
};

use anyhow::anyhow;
use indexmap::IndexMap;
use indicatif::ProgressBar;
use times::FeedTimes;
use tokio::{sync::mpsc, task::JoinSet};

use super::{
    interruption::interruption,
    job::Job,
    place::{Place, Reporter},
};
use crate::{
    driver,
    model::{DEFAULT_SCALE, Include, Objective, Prices, Quotes, Rules, Schedule, Terms, Ticks},
    read::{Live, LiveTick, PositionFills, Source},
    report::{
        CrossedTickWarning, Report, Reports, Subject,
        stderr::{note_rounding, show_status, tell},
    },
};

/// Rows that arrive together are solved together, up to this many.
const BATCH_ROWS: usize = 1024;

/// An error means that the feed has failed, so the symbol must stop without concluding.
type Rows = anyhow::Result<Vec<LiveTick>>;

/// What all symbols share.
struct Feed {
    place: Place,
    rules: Rules,
    include: Include,
    schedule: Option<Schedule>,
    reports: RefCell<Reports<'static>>,
}

pub async fn follow(job: &Job, include: Include, report: Box<dyn Report>) -> anyhow::Result<()> {
    let (terms, place) = (job.terms()?, job.place().await?);
    let rules = Terms { scale: terms.scale.or(Some(DEFAULT_SCALE)), ..terms }.check()?;
    let (mut interrupted, mut arrivals) = (pin!(interruption()?), read_in_background(job, &rules)?);
    let mut reports = vec![report];
    if CrossedTickWarning::is_possible(rules.terms()) {
        reports.push(Box::<CrossedTickWarning>::default());
    }
    let feed =
        Rc::new(Feed { place, rules, include, schedule: job.schedule()?, reports: RefCell::new(Reports(reports)) });
    let (mut symbols, mut tasks) =
        (IndexMap::<Option<String>, (mpsc::Sender<Rows>, Vec<LiveTick>)>::new(), JoinSet::new());
    let (mut group, mut ending) = (Vec::new(), Ok(()));
    loop {
        tokio::select! {
            biased;
            // While the feed is open, a symbol's task ends only by failing.
            Some(failure) = tasks.join_next() => return failure?,
            // The rows that were already read are still solved.
            () = &mut interrupted, if !arrivals.is_closed() => arrivals.close(),
            count = arrivals.recv_many(&mut group, BATCH_ROWS) => if count == 0 { break },
        }
        for arrival in group.drain(..) {
            match arrival {
                Ok(Live::Tick(mut tick)) => {
                    let start = |symbol: &Option<String>| (feed.start(symbol.clone(), &mut tasks), Vec::new());
                    symbols.entry(tick.symbol.take()).or_insert_with_key(start).1.push(tick);
                }
                Ok(Live::Note(line)) => {
                    show_status("");
                    tell(line);
                }
                Err(error) => ending = Err(error),
            }
        }
        for (sender, rows) in symbols.values_mut().filter(|(_, rows)| !rows.is_empty()) {
            let _ = sender.send(Ok(std::mem::take(rows))).await;
        }
    }
    if symbols.is_empty() {
        symbols.insert(None, (feed.start(None, &mut tasks), Vec::new()));
    }
    // One at a time, so that the symbols conclude in the order of their first rows.
    for (sender, _) in symbols.into_values() {
        if ending.is_err() {
            let _ = sender.send(Err(anyhow!("the feed has failed"))).await;
        }
        drop(sender);
        let result = tasks.join_next().await.expect("each symbol has a task")?;
        if ending.is_ok() {
            result?;
        }
    }
    ending
}

/// The thread is left blocked in its read when the process ends first.
fn read_in_background(job: &Job, rules: &Rules) -> anyhow::Result<mpsc::Receiver<anyhow::Result<Live>>> {
    let source = Source::open(job.file.as_deref().unwrap_or("-".as_ref()), &ProgressBar::hidden())?;
    let (options, rules, (sender, arrivals)) = (job.reading(rules.terms()), rules.clone(), mpsc::channel(BATCH_ROWS));
    thread::spawn(move || {
        let emit = |read| sender.blocking_send(Ok(read)).map_err(|_| anyhow!("nobody is watching"));
        if let Err(error) = Live::follow(source, &options, &rules, emit) {
            let _ = sender.blocking_send(Err(error));
        }
    });
    Ok(arrivals)
}

impl Feed {
    /// Starts a symbol's task, which concludes when the returned sender is dropped.
    fn start(self: &Rc<Self>, symbol: Option<String>, tasks: &mut JoinSet<anyhow::Result<()>>) -> mpsc::Sender<Rows> {
        let (feed, (sender, rows)) = (self.clone(), mpsc::channel(1));
        tasks.spawn_local(async move {
            let (times, rounded_count) = (&RefCell::default(), &Cell::new(0));
            let subject = Subject {
                symbol: symbol.as_deref(),
                rules: &feed.rules,
                periods: feed.schedule.as_ref(),
                times: &mut { times },
            };
            let mut reporter = Reporter { reports: &feed.reports, subject, rounded_count };
            let fills = (feed.rules.terms().objective != Objective::LogReturn).then(PositionFills::default);
            feed.place.solve(&feed.include, &mut Batches { rows, times, rounded_count, fills }, &mut reporter).await?;
            note_rounding(rounded_count.get(), feed.rules.grid_scale());
            Ok(())
        });
        sender
    }
}

/// One symbol of a feed as a source.
struct Batches<'a> {
    rows: mpsc::Receiver<Rows>,
    times: &'a RefCell<FeedTimes>,
    rounded_count: &'a Cell<u64>,
    /// A feed's later positions may be of any size, so all are sent as fills. `None` under log return, which refuses fills.
    fills: Option<PositionFills>,
}

impl driver::Source<anyhow::Error> for Batches<'_> {
    async fn next(&mut self) -> anyhow::Result<Option<Ticks<'static>>> {
        let Some(rows) = self.rows.recv().await.transpose()? else { return Ok(None) };
        self.rounded_count.update(|count| count + rows.iter().map(|row| row.rounded_count).sum::<u64>());
        let bids: Vec<i64> = rows.iter().map(|row| row.bid).collect();
        let ticks = Ticks::new(Prices::Fixed(Quotes::new(bids, rows.iter().map(|row| row.ask).collect())));
        let times = Vec::from_iter(rows.iter().map(|row| self.times.borrow_mut().add(row.time)));
        let [bid_sizes, ask_sizes] =
            [0, 1].map(|side| Vec::from_iter(rows.iter().filter_map(|row| Some(row.sizes?[side]))));
        let (ticks, positions) =
            (ticks.with_times(times).with_sizes(bid_sizes, ask_sizes), rows.iter().filter_map(|row| row.position));
        Ok(Some(match &mut self.fills {
            Some(fills) => ticks.with_fills(Vec::from_iter(positions.flat_map(|position| fills.next(position)))),
            None => ticks.with_positions(Vec::from_iter(positions.map(|units| units.signum() as i32))),
        }))
    }
}
