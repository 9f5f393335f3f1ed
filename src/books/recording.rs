//! Stores executions. Those that arrive during one transaction share the next.

use std::collections::{BTreeMap, HashMap};

use super::error::BookError;
use crate::{
    model::{BookExecution, Error, Field, beyond_grid, mistaken_unit, quantity::Units, span::DAY},
    resources::tasks,
    series::{Opener, Series, SeriesError, check_name},
    store::{Groups, Queue, Statement, StoreError, StoreResult, books, format::BookState},
};

/// A transaction takes no further executions once it has this many, since on SQLite appends wait for it.
pub const GROUP_EXECUTIONS: usize = 1000;
/// Earlier changes to a book are merged in its log.
const EXACT_CHANGES: usize = 4;

/// An execution, and the book that it is for.
pub struct Entry {
    pub account: String,
    pub series: String,
    pub execution: BookExecution,
}

impl Entry {
    /// Checks all that does not depend on the series.
    pub fn new(account: String, series: String, execution: BookExecution) -> Result<Self, Error> {
        check_name("account", &account)?;
        check_name("series", &series)?;
        execution.check().map(|()| Self { account, series, execution })
    }
}

#[derive(Clone)]
pub enum Outcome {
    Stored,
    Duplicate,
    Refused(BookError),
}

#[derive(Clone)]
pub struct Recording(Queue<Vec<Entry>, Vec<Outcome>>);

impl Recording {
    pub(super) fn start(opener: Opener) -> Self {
        let (queue, groups) = Queue::new();
        tasks::spawn(keep_recording(opener, groups));
        Self(queue)
    }

    /// Returns once all that were not refused are on disk. `entries` are no more than [`GROUP_EXECUTIONS`].
    pub async fn record(&self, entries: Vec<Entry>) -> StoreResult<Vec<Outcome>> {
        self.0.submit(entries).await
    }
}

async fn keep_recording(opener: Opener, mut groups: Groups<Vec<Entry>, Vec<Outcome>>) {
    while let Some((jobs, mut waiters)) = groups.next(Vec::len, GROUP_EXECUTIONS).await {
        let entries = Vec::from_iter(jobs.iter().flatten());
        let Some(result) = waiters.wait_for(record(&opener, &entries)).await else { continue };
        let by_job = |outcomes: Vec<Outcome>| {
            let mut outcomes = outcomes.into_iter();
            jobs.iter().map(|job| outcomes.by_ref().take(job.len()).collect()).collect()
        };
        waiters.answer(result.map(by_job).inspect_err(|error| tracing::error!(%error, "a commit failed")));
    }
}

/// One transaction.
async fn record(opener: &Opener, entries: &[&Entry]) -> StoreResult<Vec<Outcome>> {
    let mut outcomes = vec![Outcome::Duplicate; entries.len()];
    let by_book = sort_into_books(opener, entries, &mut outcomes).await?;
    if by_book.is_empty() {
        return Ok(outcomes);
    }
    let mut transaction = opener.catalog.store.begin().await?;
    // Every replica holds its books in this one order, so that two cannot deadlock.
    let held = transaction.run(by_book.keys().map(|&(account, series_id)| books::hold(account, series_id)).collect());
    let mut open_books = Vec::new();
    for (places, rows) in by_book.into_values().zip(held.await?) {
        let gone = || SeriesError::NotFound(entries[places[0]].series.clone()).into();
        match books::state(rows).map_err(BookError::from).and_then(|state| state.ok_or_else(gone)) {
            Ok((id, state)) => open_books.push((places, OpenBook { id, state, ..OpenBook::default() })),
            Err(error) => places.iter().for_each(|&at| outcomes[at] = Outcome::Refused(error.clone())),
        }
    }
    let questions = open_books
        .iter()
        .flat_map(|(places, book)| places.iter().map(|&at| books::versions(book.id, &entries[at].execution)));
    let mut stored = transaction.run(questions.collect()).await?.into_iter();
    let mut statements = Vec::new();
    for (places, mut book) in open_books {
        for (at, rows) in places.into_iter().zip(&mut stored) {
            outcomes[at] = match books::executions(book.id, rows) {
                Ok(versions) => book.enter(&entries[at].execution, versions),
                Err(error) => Outcome::Refused(error.into()),
            };
        }
        statements.extend(book.into_statements());
    }
    transaction.commit(statements).await.map(|()| outcomes)
}

/// The places of the entries, by their account and their series' id. Those that do not suit their series are refused.
async fn sort_into_books<'a>(
    opener: &Opener,
    entries: &[&'a Entry],
    outcomes: &mut [Outcome],
) -> Result<BTreeMap<(&'a str, i64), Vec<usize>>, StoreError> {
    let found = opener.catalog.find(entries.iter().map(|entry| &*entry.series)).await?;
    let mut by_book = BTreeMap::<_, Vec<_>>::new();
    let mut last_times = HashMap::new();
    for (at, entry) in entries.iter().enumerate() {
        let checked = match found.get(&entry.series) {
            Some(Ok(series)) => check(opener, &entry.execution, series, &mut last_times).await.map(|()| series.id),
            Some(Err(error)) => Err(error.clone()),
            None => Err(SeriesError::NotFound(entry.series.clone())),
        };
        match checked {
            Ok(series_id) => by_book.entry((&*entry.account, series_id)).or_default().push(at),
            Err(SeriesError::Store(error @ StoreError::Unavailable(_))) => return Err(error),
            Err(error) => outcomes[at] = Outcome::Refused(error.into()),
        }
    }
    Ok(by_book)
}

/// `last_times` has the time of each series' last tick, by its id, once that has been read.
async fn check(
    opener: &Opener,
    execution: &BookExecution,
    series: &Series,
    last_times: &mut HashMap<i64, i64>,
) -> Result<(), SeriesError> {
    let scale = series.rules.grid_scale();
    if let Some(price) = execution.price.filter(|price| price.to_grid(scale).is_none()) {
        return Err(Error::invalid(Field::Other("price"), format!("{price} is {}", beyond_grid(scale))).into());
    }
    // A time in the wrong unit would count as a position carried since 1970. But a series may really be of that year.
    let (Some(unit), Some(last)) = (mistaken_unit(execution.time), series.ticks().last()) else { return Ok(()) };
    let last_time = match last_times.get(&series.id) {
        Some(&time) => time,
        None => opener.reader.tick(series, last).await?.ticks.times.first().copied().unwrap_or(0),
    };
    last_times.insert(series.id, last_time);
    if last_time > 365 * DAY {
        let problem = format!("{} looks like Unix {unit}, but times are nanoseconds; convert it", execution.time);
        return Err(Error::invalid(Field::Other("time"), problem).into());
    }
    Ok(())
}

/// A book that the transaction holds, and what is to change in it.
#[derive(Default)]
struct OpenBook {
    id: i64,
    state: BookState,
    /// By id and version: those stored that matter here, and those that have been entered.
    known: HashMap<String, BTreeMap<u64, BookExecution>>,
    /// What is added to the sum of each hour.
    hours: BTreeMap<i64, Units>,
    earliest_change: Option<i64>,
    statements: Vec<Statement>,
}

impl OpenBook {
    /// `stored` are the execution's own version and the highest of its id, as far as the store has them.
    fn enter(&mut self, execution: &BookExecution, stored: Vec<BookExecution>) -> Outcome {
        let BookExecution { id, version, .. } = execution;
        let versions = self.known.entry(id.clone()).or_default();
        versions.extend(stored.into_iter().map(|stored| (stored.version, stored)));
        match versions.get(version) {
            Some(same) if same == execution => return Outcome::Duplicate,
            Some(_) => return Outcome::Refused(BookError::OtherValues { id: id.clone(), version: *version }),
            None => {}
        }
        let highest = versions.values().next_back().cloned();
        versions.insert(*version, execution.clone());
        let is_highest = highest.as_ref().is_none_or(|highest| highest.version < *version);
        if let Some(replaced) = highest.filter(|highest| is_highest && !highest.is_busted) {
            self.statements.push(books::supersede(self.id, &replaced));
            self.count(replaced.time, -replaced.units());
        }
        let stands = is_highest && !execution.is_busted;
        self.statements.push(books::insert(self.id, execution, stands));
        if stands {
            self.count(execution.time, execution.units());
        }
        Outcome::Stored
    }

    fn count(&mut self, time: i64, units: Units) {
        self.state.position += units;
        *self.hours.entry(books::hour_number(time)).or_default() += units;
        self.earliest_change = Some(self.earliest_change.map_or(time, |earliest| earliest.min(time)));
    }

    fn into_statements(self) -> Vec<Statement> {
        let Self { id, mut state, hours, earliest_change, mut statements, .. } = self;
        if !statements.is_empty() {
            state.change_count += 1;
            earliest_change.into_iter().for_each(|time| state.changes.add(state.change_count, time, EXACT_CHANGES));
            let changed_hours = hours.into_iter().filter(|&(_, units)| units != 0);
            statements.extend(changed_hours.map(|(hour, units)| books::add_to_hour(id, hour, units)));
            statements.push(books::save_state(id, &state));
        }
        statements
    }
}
