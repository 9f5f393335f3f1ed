//! Follows a feed: rows become ticks as they arrive, and each symbol is solved by a task of its own.

use std::{
    cell::{Cell, RefCell},
    pin::pin,
    rc::Rc,
    sync::Arc,
    thread,
};

use anyhow::anyhow;
use indexmap::IndexMap;
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
};

use super::{
    interruption::interruption,
    job::Job,
    place::{Place, Reporter},
    reading::source,
    spelling::print_notes,
};
use crate::{
    driver::Source,
    model::{DEFAULT_SCALE, Include, PERIOD_FIELDS, Rules, Schedule, Ticks},
    report::{
        CrossedTickWarning, Report, Reports, Subject,
        stderr::{note_rounding, show_status},
    },
    table::{
        self, Delivery, Feed, FeedTimes, Question, Scaling, Table,
        input::{Chunk, Jobs},
        refusal,
    },
};

/// Chunks that are read ahead of the solving.
const WAITING_CHUNKS: usize = 4;

/// An error means that the feed has failed, so the symbol must stop without concluding. Each symbol's channel has room
/// for many of these, so the box keeps it small.
type Next = anyhow::Result<Box<Delivery>>;

pub async fn follow(job: &Job, report: Box<dyn Report>) -> anyhow::Result<()> {
    let mut feed = Feed::new(Question { scaling: Scaling::Fixed(DEFAULT_SCALE), ..job.question()? });
    let place = job.place().await?;
    let mut interrupted = pin!(interruption()?);
    let table = tokio::select! {
        table = open_in_background(job)? => table??,
        () = &mut interrupted => return Symbols::new(&feed, place, report)?.conclude(Ok(())).await,
    };
    let named = |refusal: table::Refusal| refusal.in_table(&table.name);
    feed.choose_columns(&table.sample, &job.reading.options()).map_err(named)?;
    let mut symbols = Symbols::new(&feed, place, report)?;
    let mut arrivals = read_in_background((table.body)(feed.wanted()).map_err(named)?);
    loop {
        let arrival = tokio::select! {
            biased;
            // While the feed is open, a symbol's task ends only by failing.
            Some(failure) = symbols.tasks.join_next() => return failure?,
            // The rows that were already read are still solved.
            () = &mut interrupted, if !arrivals.is_closed() => {
                arrivals.close();
                continue;
            }
            arrival = arrivals.recv() => arrival,
        };
        let has_ended = arrival.is_none();
        let mut ready = Vec::new();
        let taken = match arrival {
            Some(chunk) => chunk.and_then(|chunk| feed.take(chunk, &mut ready)),
            None => feed.finish(&mut ready),
        };
        if !feed.notes.is_empty() {
            show_status("");
            print_notes(&std::mem::take(&mut feed.notes));
        }
        symbols.deliver(ready).await;
        if has_ended || taken.is_err() {
            return symbols.conclude(taken.map_err(|refusal| named(refusal).into())).await;
        }
    }
}

/// The thread is left blocked in its read when the process ends first.
fn open_in_background(job: &Job) -> anyhow::Result<oneshot::Receiver<table::Result<Table>>> {
    let source = source(job.file.as_deref().unwrap_or("-".as_ref()))?;
    let reading = job.reading.clone();
    let (sender, table) = oneshot::channel();
    thread::spawn(move || drop(sender.send(reading.open(source, true))));
    Ok(table)
}

fn read_in_background(mut jobs: Jobs) -> mpsc::Receiver<table::Result<Chunk>> {
    let (sender, arrivals) = mpsc::channel(WAITING_CHUNKS);
    thread::spawn(move || {
        let hand_on = &mut |chunk| sender.blocking_send(Ok(chunk)).map_err(|_| refusal!("nobody is watching"));
        if let Err(refusal) = jobs.try_for_each(|job| job?(hand_on)) {
            let _ = sender.blocking_send(Err(refusal));
        }
    });
    arrivals
}

/// What all symbols share.
struct Shared {
    place: Place,
    rules: Rules,
    include: Include,
    schedule: Option<Schedule>,
    reports: RefCell<Reports<'static>>,
}

struct Symbols {
    shared: Rc<Shared>,
    /// By the series' number. A symbol's task concludes when its sender is dropped.
    senders: IndexMap<usize, mpsc::Sender<Next>>,
    tasks: JoinSet<anyhow::Result<()>>,
}

impl Symbols {
    fn new(feed: &Feed, place: Place, report: Box<dyn Report>) -> anyhow::Result<Self> {
        let rules = feed.rules()?;
        let mut reports = vec![report];
        if CrossedTickWarning::is_possible(rules.terms()) {
            reports.push(Box::<CrossedTickWarning>::default());
        }
        let include = Include { periods: feed.periods().cloned(), ..Include::default().with_trades() };
        let schedule = feed.periods().map(|calendar| calendar.check(PERIOD_FIELDS)).transpose()?;
        let shared = Rc::new(Shared { place, rules, include, schedule, reports: RefCell::new(Reports(reports)) });
        Ok(Self { shared, senders: IndexMap::new(), tasks: JoinSet::new() })
    }

    async fn deliver(&mut self, ready: Vec<Delivery>) {
        for delivery in ready {
            let _ = self.sender(delivery.series, delivery.symbol.clone()).send(Ok(delivery.into())).await;
        }
    }

    /// Starts the series' task if it has none yet.
    fn sender(&mut self, series: usize, symbol: Option<Arc<str>>) -> &mpsc::Sender<Next> {
        self.senders.entry(series).or_insert_with(|| {
            let (sender, deliveries) = mpsc::channel(1);
            self.tasks.spawn_local(solve_symbol(self.shared.clone(), symbol, deliveries));
            sender
        })
    }

    /// One symbol at a time, so that they conclude in the order of their first rows.
    async fn conclude(mut self, ending: anyhow::Result<()>) -> anyhow::Result<()> {
        if self.senders.is_empty() {
            self.sender(0, None);
        }
        self.senders.sort_keys();
        for sender in self.senders.into_values() {
            if ending.is_err() {
                let _ = sender.send(Err(anyhow!("the feed has failed"))).await;
            }
            drop(sender);
            let result = self.tasks.join_next().await.expect("each symbol has a task")?;
            if ending.is_ok() {
                result?;
            }
        }
        ending
    }
}

async fn solve_symbol(
    shared: Rc<Shared>,
    symbol: Option<Arc<str>>,
    deliveries: mpsc::Receiver<Next>,
) -> anyhow::Result<()> {
    let times = &RefCell::default();
    let rounded_count = &Cell::new(0);
    let subject = Subject {
        symbol: symbol.as_deref(),
        rules: &shared.rules,
        periods: shared.schedule.as_ref(),
        times: &mut { times },
    };
    let mut reporter = Reporter { reports: &shared.reports, subject, rounded_count };
    shared.place.solve(&shared.include, &mut Batches { deliveries, times, rounded_count }, &mut reporter).await?;
    note_rounding(rounded_count.get(), shared.rules.grid_scale());
    Ok(())
}

/// One symbol of a feed as a source.
struct Batches<'a> {
    deliveries: mpsc::Receiver<Next>,
    times: &'a RefCell<FeedTimes>,
    rounded_count: &'a Cell<u64>,
}

impl Source<anyhow::Error> for Batches<'_> {
    async fn next(&mut self) -> anyhow::Result<Option<Ticks<'static>>> {
        let Some(delivery) = self.deliveries.recv().await.transpose()? else { return Ok(None) };
        self.times.borrow_mut().note(&delivery);
        let (ticks, rounded_count) = delivery.piece.ticks(0..delivery.piece.tick_count());
        self.rounded_count.update(|count| count + rounded_count);
        Ok(Some(ticks))
    }
}
