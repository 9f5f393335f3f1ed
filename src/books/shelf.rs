//! The books of one store: finding, listing, setting and deleting them.

use std::ops::Range;

use super::error::BookError;
use crate::{
    model::{BookExecution, Error, Field, Terms},
    resources::{Lease, tasks},
    series::{Catalog, Names, SeriesError, check_name},
    store::{
        Rows, Statement, StoreError, StoreResult,
        books::{self, Listed, Place},
    },
};

const MAX_BOOKS_A_SCORE: usize = 50_000;
const MAX_CURRENCY_BYTES: usize = 32;
const LISTED_A_PAGE: usize = 1024;
/// What a book takes in a round beside its names: as a row, as a score and as a message.
const SCORED_BOOK_BYTES: usize = 1536;
/// So many executions are read at a time.
pub const PAGE_EXECUTIONS: usize = 256;
/// About what they take while they are read, if their ids are of the greatest length.
pub const PAGE_BYTES: usize = 512 * PAGE_EXECUTIONS;
/// One transaction removes this many rows of a deleted book, so that appends never wait long.
const PURGED_ROWS: u64 = 512;

#[derive(Clone)]
pub struct Shelf {
    catalog: Catalog,
}

/// The executions of one book that stand, a page at a time.
pub struct Pages<'a> {
    shelf: &'a Shelf,
    book: &'a Listed,
    /// `None` after the last page.
    after: Option<Place>,
    end: i64,
    /// The book's, when the previous page was read.
    change_count: Option<u64>,
}

pub fn not_found(account: &str, series: &str) -> BookError {
    BookError::NotFound { account: account.into(), series: series.into() }
}

fn check_names(account: &str, series: &str) -> Result<(), Error> {
    check_name("account", account).and(check_name("series", series))
}

fn only(mut answers: Vec<Rows>) -> Rows {
    answers.pop().expect("there was one statement")
}

impl Shelf {
    pub(super) fn new(catalog: Catalog) -> Self {
        Self { catalog }
    }

    async fn read(&self, statement: Statement) -> StoreResult<Rows> {
        self.catalog.store.read(vec![statement]).await.map(only)
    }

    pub async fn find(&self, account: &str, series: &str) -> Result<Listed, BookError> {
        check_names(account, series)?;
        let row = self.read(books::find(account, series)).await?.pop();
        Ok(books::listed(row.ok_or_else(|| not_found(account, series))?)?)
    }

    /// All books of these accounts in these series. `lease` is made to cover a round of their scores.
    pub(super) async fn list(
        &self,
        accounts: &Names,
        series: &Names,
        lease: &mut Lease,
    ) -> Result<Vec<Listed>, BookError> {
        let mut found = Vec::new();
        let mut bytes = 0;
        for range in accounts.ranges() {
            let mut after = Some((range.start.clone(), 0));
            while let Some(place) = after {
                let rows = self.read(books::list(place, range.end.clone(), LISTED_A_PAGE as u64)).await?;
                let page = rows.into_iter().map(books::listed).collect::<StoreResult<Vec<_>>>()?;
                after = page.get(LISTED_A_PAGE - 1).map(|last| (last.account.clone().into(), last.series_id));
                for book in page.into_iter().filter(|book| series.contains(&book.series)) {
                    bytes += SCORED_BOOK_BYTES + 3 * (book.account.len() + book.series.len());
                    found.push(book);
                }
                if found.len() > MAX_BOOKS_A_SCORE {
                    let remedy = "ask for fewer with account_prefix or series_prefix";
                    return Err(
                        Error::limit(format!("a score is limited to {MAX_BOOKS_A_SCORE} books; {remedy}")).into()
                    );
                }
                lease.resize(bytes)?;
            }
        }
        Ok(found)
    }

    pub fn pages<'a>(&'a self, book: &'a Listed, times: Range<i64>) -> Pages<'a> {
        Pages { shelf: self, book, after: Some(Place::before(times.start)), end: times.end, change_count: None }
    }

    /// Without `terms`, the book goes by its series' rules.
    pub async fn set(
        &self,
        account: &str,
        series: &str,
        terms: Option<Terms>,
        currency: String,
    ) -> Result<(), BookError> {
        check_names(account, series)?;
        if currency.len() > MAX_CURRENCY_BYTES {
            let problem = format!("has {} bytes; use up to {MAX_CURRENCY_BYTES}", currency.len());
            return Err(Error::invalid(Field::Other("currency"), problem).into());
        }
        let series = self.catalog.get(series).await?;
        let on_its_grid = |terms| {
            let rules = series.other_rules(Some(terms))?;
            Terms { scale: series.rules.terms().scale, ..rules.terms().clone() }.check()
        };
        let rules = terms.map(on_its_grid).transpose()?;
        let mut transaction = self.catalog.store.begin().await?;
        let held = books::state(only(transaction.run(vec![books::hold(account, series.id)]).await?))?;
        let (id, mut state) = held.ok_or(SeriesError::NotFound(series.name))?;
        state.change_count += 1;
        state.rules = rules;
        state.currency = currency;
        Ok(transaction.commit(vec![books::save_state(id, &state)]).await?)
    }

    pub async fn delete(&self, account: &str, series: &str) -> Result<(), BookError> {
        check_names(account, series)?;
        let mut transaction = self.catalog.store.begin().await?;
        let deleted = only(transaction.run(vec![books::delete(account, series)]).await?);
        transaction.commit(Vec::new()).await?;
        if deleted.is_empty() {
            return Err(not_found(account, series));
        }
        self.tidy();
        Ok(())
    }

    /// Removes the executions of deleted books in the background.
    pub fn tidy(&self) {
        let shelf = self.clone();
        tasks::spawn(async move {
            let mut limit = PURGED_ROWS;
            loop {
                match shelf.purge(limit).await {
                    Ok(true) => {}
                    Ok(false) => return,
                    // A smaller transaction may fit the room that is left.
                    Err(StoreError::Full(_)) if limit > 1 => limit /= 4,
                    Err(error) => {
                        return tracing::error!(%error, "the store failed while it was being cleared of deleted books");
                    }
                }
                limit = limit.max(1);
            }
        });
    }

    /// Says whether it found any work.
    async fn purge(&self, limit: u64) -> StoreResult<bool> {
        let mut transaction = self.catalog.store.begin().await?;
        let deleted = only(transaction.run(vec![books::hold_a_deleted_one()]).await?).pop();
        let id = deleted.map(|mut cells| cells.number()).transpose()?;
        transaction.commit(id.map(|id| books::purge(id, limit)).unwrap_or_default()).await?;
        Ok(id.is_some())
    }
}

impl Pages<'_> {
    /// Together the pages are the book as it stood when the last of them was read.
    pub async fn next(&mut self) -> Result<Option<Vec<BookExecution>>, BookError> {
        let Some(after) = self.after.take() else { return Ok(None) };
        let Listed { id, account, series, .. } = self.book;
        let statements = vec![books::read_state(*id), books::page(*id, &after, self.end, PAGE_EXECUTIONS)];
        let [state, rows] = self.shelf.catalog.store.read(statements).await?.try_into().expect("there were two");
        let (_, state) = books::state(state)?.ok_or_else(|| not_found(account, series))?;
        let earliest_change = self.change_count.replace(state.change_count).and_then(|seen| state.changes.since(seen));
        if earliest_change.is_some_and(|time| time <= after.time) {
            return Err(BookError::Changed);
        }
        let page = books::executions(*id, rows)?;
        self.after = page.get(PAGE_EXECUTIONS - 1).map(Place::of);
        Ok(Some(page))
    }
}
