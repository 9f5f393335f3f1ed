//! Scores books, and keeps what it has read for as long as someone follows or polls.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use tokio::task::JoinSet;

use super::{
    error::BookError,
    market::Market,
    score::{Figures, Score, rules_for_best},
    shelf::{PAGE_BYTES, Shelf},
    tally::Tally,
};
use crate::{
    model::{Decimal, Rules},
    resources::{Cache, Lease, tasks},
    series::{Names, Opener, Series, SeriesError},
    store::books::Listed,
};

/// What nobody has asked for in this time leaves memory.
const IDLE_AFTER: Duration = Duration::from_secs(120);
const SERIES_AT_ONCE: usize = 4;
/// So many books' pages are read together.
const BOOKS_A_READ: usize = 8;
const SHEET_BYTES: usize = 1024;

/// What is known of one series and its books over one window.
struct Sheet {
    market: Option<Market>,
    /// By the book's id, with when it was last used.
    tallies: HashMap<i64, (Tally, Instant)>,
    lease: Lease,
    last_used: Instant,
}

/// It is empty while its sheet is being worked on, so that a call which is dropped midway leaves nothing half done.
type Slot = Arc<tokio::sync::Mutex<Option<Sheet>>>;

pub struct Scorer {
    shelf: Shelf,
    opener: Opener,
    /// By the series' id and the window.
    slots: Mutex<HashMap<(i64, Range<i64>), Slot>>,
}

impl Cache for Scorer {
    /// Drops the quarter of the sheets that have been idle longest.
    fn give_way(&self) -> bool {
        let mut times =
            Vec::from_iter(self.lock().values().filter_map(|slot| Some(slot.try_lock().ok()?.as_ref()?.last_used)));
        let quarter = times.len() / 4;
        !times.is_empty() && self.drop_unused_since(*times.select_nth_unstable(quarter).1 + Duration::from_nanos(1))
    }
}

impl Scorer {
    pub(super) fn start(shelf: Shelf, opener: Opener) -> Arc<Self> {
        let scorer = Arc::new(Self { shelf, opener, slots: Mutex::default() });
        let weak = Arc::downgrade(&scorer);
        scorer.opener.resources.budget.reclaim_from(weak.clone());
        tasks::spawn(async move {
            loop {
                let since = Instant::now();
                tokio::time::sleep(IDLE_AFTER).await;
                let Some(scorer) = weak.upgrade() else { return };
                scorer.drop_unused_since(since);
            }
        });
        scorer
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<(i64, Range<i64>), Slot>> {
        self.slots.lock().expect("nothing panics under this lock")
    }

    /// Returns whether a whole sheet went.
    fn drop_unused_since(&self, when: Instant) -> bool {
        let mut has_dropped = false;
        self.lock().retain(|_, slot| {
            let Ok(mut idle) = slot.try_lock() else { return true };
            has_dropped |= idle.take_if(|sheet| sheet.last_used < when).is_some();
            if let Some(Sheet { market, tallies, .. }) = &mut *idle {
                tallies.retain(|_, (_, last_used)| *last_used >= when);
                market.iter_mut().for_each(|market| market.drop_solvers_unused_since(when));
            }
            idle.is_some() || Arc::strong_count(slot) > 1
        });
        has_dropped
    }

    /// The scores of all books of these accounts in these series, by account and then series. `lease` is made to cover
    /// them. An error is one that concerns them all.
    pub async fn round(
        self: &Arc<Self>,
        accounts: &Names,
        series: &Names,
        times: &Range<i64>,
        lease: &mut Lease,
    ) -> Result<Vec<Score>, BookError> {
        let mut books = self.shelf.list(accounts, series, lease).await?;
        books.sort_by_key(|book| book.series_id);
        let mut found = self.opener.catalog.find(books.iter().map(|book| &*book.series)).await?;
        let mut scores = Vec::with_capacity(books.len());
        let mut tasks = JoinSet::new();
        let mut groups = books.chunk_by(|a, b| a.series_id == b.series_id);
        loop {
            while tasks.len() < SERIES_AT_ONCE
                && let Some(books) = groups.next()
            {
                // A series that has gone since the books were listed had none left.
                let is_theirs =
                    |found: &Result<Series, _>| found.as_ref().map_or(true, |it| it.id == books[0].series_id);
                if let Some(series) = found.remove(&books[0].series).filter(is_theirs) {
                    tasks.spawn(self.clone().score_series(series, books.to_vec(), times.clone()));
                }
            }
            let Some(done) = tasks.join_next().await else { break };
            scores.extend(done.unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()))?);
        }
        scores.sort_unstable_by(|a, b| (&a.account, &a.series).cmp(&(&b.account, &b.series)));
        Ok(scores)
    }

    async fn score_series(
        self: Arc<Self>,
        series: Result<Series, SeriesError>,
        books: Vec<Listed>,
        times: Range<i64>,
    ) -> Result<Vec<Score>, BookError> {
        let slot = self.lock().entry((books[0].series_id, times.clone())).or_default().clone();
        let mut slot = slot.lock().await;
        let last_used = Instant::now();
        let lease = self.opener.resources.budget.lease();
        let mut sheet = slot.take().unwrap_or(Sheet { market: None, tallies: HashMap::new(), lease, last_used });
        let mut tallies =
            Vec::from_iter(books.iter().map(|book| sheet.tallies.remove(&book.id).map(|it| it.0).unwrap_or_default()));
        let all_figures = match series {
            Ok(series) => self.figures(&mut sheet, &mut tallies, series, &books, &times).await?,
            Err(error) => books.iter().map(|_| Err(error.clone().into())).collect(),
        };
        let mut scores = Vec::with_capacity(books.len());
        for ((book, tally), figures) in books.into_iter().zip(tallies).zip(all_figures) {
            if !matches!(figures, Err(BookError::NotFound { .. } | BookError::Series(SeriesError::NotFound(_)))) {
                let currency = tally.state.currency.clone();
                scores.push(Score { account: book.account, series: book.series, currency, figures });
                sheet.tallies.insert(book.id, (tally, last_used));
            }
        }
        sheet.lease.resize(SHEET_BYTES + sheet.tallies.values().map(|(tally, _)| tally.bytes()).sum::<usize>())?;
        *slot = Some(Sheet { last_used, ..sheet });
        Ok(scores)
    }

    async fn figures(
        &self,
        sheet: &mut Sheet,
        tallies: &mut [Tally],
        mut series: Series,
        books: &[Listed],
        times: &Range<i64>,
    ) -> Result<Vec<Result<Figures, BookError>>, BookError> {
        let faults = catch_up(&self.opener, tallies, &series, books, times).await?;
        let plan = |(tally, fault): (&Tally, Option<BookError>)| -> Result<Option<Rules>, BookError> {
            fault.map_or_else(|| Ok(rules_for_best(tally.rules(&series), tally.sums())?), Err)
        };
        let plans = Vec::from_iter(tallies.iter().zip(faults).map(plan));
        let wanted = Vec::from_iter(plans.iter().flatten().flatten());
        let market = loop {
            match Market::as_of(sheet.market.take(), &self.opener, &series, times, &wanted).await {
                Err(BookError::Series(SeriesError::Changed { .. })) => {
                    series = self.opener.catalog.get(&series.name).await?
                }
                Err(error) if error.is_general() => return Err(error),
                market => break market.map(|market| &*sheet.market.insert(market)),
            }
        };
        let figures = |(tally, plan): (&Tally, Result<Option<Rules>, BookError>)| {
            let plan = plan?;
            let market = market.clone()?;
            let profit = plan.as_ref().map_or(Ok(Decimal::default()), |rules| market.best(rules))?;
            let rules = plan.unwrap_or_else(|| tally.rules(&series).clone());
            Figures::new(rules, profit, tally.sums(), market.ends).ok_or_else(BookError::too_large)
        };
        Ok(tallies.iter().zip(plans).map(figures).collect())
    }
}

/// Completes each of `tallies`, or says why that one cannot be. An error is one that concerns them all.
pub async fn catch_up(
    opener: &Opener,
    tallies: &mut [Tally],
    series: &Series,
    books: &[Listed],
    times: &Range<i64>,
) -> Result<Vec<Option<BookError>>, BookError> {
    let mut faults = vec![None; books.len()];
    let mut behind = Vec::from_iter((0..books.len()).filter(|&at| !tallies[at].covers(&books[at])));
    let mut lease = opener.resources.budget.lease();
    while !behind.is_empty() {
        let turn = behind.split_off(behind.len().saturating_sub(BOOKS_A_READ));
        let bytes = turn.iter().map(|&at| tallies[at].bytes() + PAGE_BYTES).sum();
        lease.resize(bytes)?;
        let questions = Vec::from_iter(turn.iter().map(|&at| tallies[at].questions(books[at].id, times)));
        let mut answers = opener.catalog.store.read(questions.concat()).await?.into_iter();
        for (at, asked) in turn.into_iter().zip(questions) {
            let own = answers.by_ref().take(asked.len()).collect();
            faults[at] = tallies[at].take(own, &books[at], series, times.start).err();
            behind.extend(Some(at).filter(|&at| faults[at].is_none() && !tallies[at].is_complete));
        }
    }
    Ok(faults)
}
