//! The statements about books, which both databases run alike, and how to read what they give.

use super::{
    StoreResult,
    format::{BookState, Unreadable, decode_book, decode_execution, encode_book, encode_execution},
    statement::{Cells, Rows, Statement, Weight},
};
use crate::model::{BookExecution, quantity::Units, span::SECOND};

const HOUR: i64 = 3600 * SECOND;
/// A sum of quantities is stored as its quotient and its remainder by this.
const LOW_UNITS: Units = 10_000_000_000;

pub fn hour_number(time: i64) -> i64 {
    time.div_euclid(HOUR)
}

/// The start of the hour that holds `time`.
pub fn hour_start(time: i64) -> i64 {
    hour_number(time).saturating_mul(HOUR)
}

/// A book as a list shows it.
#[derive(Clone, Debug)]
pub struct Listed {
    /// Never reused, so a book that was deleted and begun again is another book.
    pub id: i64,
    pub change_count: u64,
    pub series_id: i64,
    pub account: String,
    pub series: String,
}

/// Where an execution stands among those of its book.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub time: i64,
    sequence: i64,
    id: String,
}

impl Place {
    /// Before all executions at `time`.
    pub fn before(time: i64) -> Self {
        Self { time, sequence: -1, id: String::new() }
    }

    pub fn of(execution: &BookExecution) -> Self {
        Self { time: execution.time, sequence: execution.sequence.cast_signed(), id: execution.id.clone() }
    }
}

/// The first `limit` books after an account and a series id, among accounts before `accounts_end`. See [`listed`].
pub fn list((account, series_id): (Vec<u8>, i64), accounts_end: Vec<u8>, limit: u64) -> Statement {
    let sql = "
        SELECT id, change_count, series_id, account, (SELECT full_name FROM @series WHERE id = series_id) FROM @books
        WHERE (account, series_id) > ($1, $2) AND account < $3 AND series_id IS NOT NULL
        ORDER BY account, series_id LIMIT $4";
    Statement::new(sql, [account.into(), series_id.into(), accounts_end.into(), limit.into()])
}

/// See [`listed`].
pub fn find(account: &str, series: &str) -> Statement {
    let sql = "
        SELECT books.id, change_count, series_id, account, full_name
        FROM @series AS series CROSS JOIN @books AS books
        WHERE series.id = series_id AND account = $1 AND full_name = $2";
    Statement::new(sql, [account.into(), series.into()])
}

pub fn listed(mut cells: Cells) -> StoreResult<Listed> {
    Ok(Listed {
        id: cells.number()?,
        change_count: cells.number()?.cast_unsigned(),
        series_id: cells.number()?,
        account: cells.text()?,
        series: cells.text()?,
    })
}

/// Gives a row if the series has any book.
pub fn any_of_series(name: &str) -> Statement {
    let sql = "SELECT id FROM @books WHERE series_id = (SELECT id FROM @series WHERE full_name = $1) LIMIT 1";
    Statement::new(sql, [name.into()])
}

/// Begins the book if it is new, and keeps others from changing it until the transaction ends. It gives nothing if the
/// series has been deleted. It writes even for a book that exists, so that a retry waits for a synchronous standby too.
/// See [`state`].
pub fn hold(account: &str, series_id: i64) -> Statement {
    let sql = "
        INSERT INTO @books (account, series_id) SELECT $1, id FROM @series WHERE id = $2 /*FOR KEY SHARE*/
        ON CONFLICT (account, series_id) DO UPDATE SET change_count = @books.change_count
        RETURNING id, change_count, bytes";
    Statement::new(sql, [account.into(), series_id.into()])
}

/// It gives nothing if the book has been deleted. See [`state`].
pub fn read_state(book_id: i64) -> Statement {
    Statement::new(
        "SELECT id, change_count, bytes FROM @books WHERE id = $1 AND series_id IS NOT NULL",
        [book_id.into()],
    )
}

/// The book's id and its state.
pub fn state(mut rows: Rows) -> StoreResult<Option<(i64, BookState)>> {
    let Some(mut cells) = rows.pop() else { return Ok(None) };
    let id = cells.number()?;
    let state = decode_book(id, cells.number()?.cast_unsigned(), &cells.bytes()?);
    Ok(Some((id, state.map_err(|fault| fault.of("the book"))?)))
}

pub fn save_state(book_id: i64, state: &BookState) -> Statement {
    let values = [book_id.into(), state.change_count.into(), encode_book(book_id, state).into()];
    Statement::new("UPDATE @books SET change_count = $2, bytes = $3 WHERE id = $1", values).weighing(Weight::Adding)
}

/// The stored version that `execution` claims to be, and the highest of its id. See [`executions`].
pub fn versions(book_id: i64, execution: &BookExecution) -> Statement {
    let sql = "
        SELECT execution_id, version, bytes FROM @executions WHERE book_id = $1 AND execution_id = $2
        AND version IN ($3, (SELECT max(version) FROM @executions WHERE book_id = $1 AND execution_id = $2))";
    Statement::new(sql, [book_id.into(), (*execution.id).into(), execution.version.into()])
}

/// The first `limit` that stand after a place and before the time `end`. See [`executions`].
pub fn page(book_id: i64, after: &Place, end: i64, limit: usize) -> Statement {
    let sql = "
        SELECT execution_id, version, bytes FROM @executions
        WHERE book_id = $1 AND stands = 1 AND (moment, sequence_number, execution_id) > ($2, $3, $4) AND moment < $5
        ORDER BY moment, sequence_number, execution_id LIMIT $6";
    let Place { time, sequence, id } = after;
    let limit = limit as u64;
    Statement::new(sql, [book_id.into(), (*time).into(), (*sequence).into(), (**id).into(), end.into(), limit.into()])
}

/// The last before `time` that stands and is no mere cost. See [`executions`].
pub fn last_trade(book_id: i64, time: i64) -> Statement {
    let sql = "
        SELECT execution_id, version, bytes FROM @executions
        WHERE book_id = $1 AND stands = 1 AND trades = 1 AND moment < $2
        ORDER BY moment DESC, sequence_number DESC, execution_id DESC LIMIT 1";
    Statement::new(sql, [book_id.into(), time.into()])
}

pub fn executions(book_id: i64, rows: Rows) -> StoreResult<Vec<BookExecution>> {
    let execution = |mut cells: Cells| {
        let id = cells.text()?;
        decode_execution(book_id, id.clone(), cells.number()?.cast_unsigned(), &cells.bytes()?)
            .map_err(|fault: Unreadable| fault.of(format_args!("execution {id:?}")))
    };
    rows.into_iter().map(execution).collect()
}

pub fn insert(book_id: i64, execution: &BookExecution, stands: bool) -> Statement {
    let values = [
        book_id.into(),
        (*execution.id).into(),
        execution.version.into(),
        stands.into(),
        (!execution.quantity.is_zero()).into(),
        execution.time.into(),
        execution.sequence.into(),
        encode_execution(book_id, execution).into(),
    ];
    Statement::new("INSERT INTO @executions VALUES ($1, $2, $3, $4, $5, $6, $7, $8)", values)
}

/// Notes that a higher version has come.
pub fn supersede(book_id: i64, execution: &BookExecution) -> Statement {
    let sql = "UPDATE @executions SET stands = 0 WHERE book_id = $1 AND execution_id = $2 AND version = $3";
    Statement::new(sql, [book_id.into(), (*execution.id).into(), execution.version.into()])
}

pub fn add_to_hour(book_id: i64, hour_number: i64, units: Units) -> Statement {
    let sql = "
        INSERT INTO @hours VALUES ($1, $2, $3, $4) ON CONFLICT (book_id, hour_number)
        DO UPDATE SET high = @hours.high + excluded.high, low = @hours.low + excluded.low";
    let [high, low] = [units / LOW_UNITS, units % LOW_UNITS].map(|part| (part as i64).into());
    Statement::new(sql, [book_id.into(), hour_number.into(), high, low])
}

/// What was bought, less what was sold, in the hour of `time` and in all later ones. See [`sum`].
pub fn sum_from_hour(book_id: i64, time: i64) -> Statement {
    let sql = "
        SELECT CAST(coalesce(sum(high), 0) AS bigint), CAST(coalesce(sum(low), 0) AS bigint) FROM @hours
        WHERE book_id = $1 AND hour_number >= $2";
    Statement::new(sql, [book_id.into(), hour_number(time).into()])
}

pub fn sum(mut rows: Rows) -> StoreResult<Units> {
    let mut cells = rows.pop().expect("a sum has one row");
    Ok(Units::from(cells.number()?) * LOW_UNITS + Units::from(cells.number()?))
}

/// Gives a row if there was such a book. Its executions are left to [`purge`].
pub fn delete(account: &str, series: &str) -> Statement {
    let sql = "
        UPDATE @books SET series_id = NULL
        WHERE account = $1 AND series_id = (SELECT id FROM @series WHERE full_name = $2) RETURNING id";
    Statement::new(sql, [account.into(), series.into()])
}

/// The id of a book that is still to be purged. Other replicas pass over it until the transaction ends.
pub fn hold_a_deleted_one() -> Statement {
    Statement::new("SELECT id FROM @books WHERE series_id IS NULL LIMIT 1 /*FOR UPDATE SKIP LOCKED*/", [])
}

/// Removes up to `limit` executions and hours of a deleted book, and the book itself once it has no more.
pub fn purge(book_id: i64, limit: u64) -> Vec<Statement> {
    let executions = "
        DELETE FROM @executions WHERE (book_id, execution_id, version) IN (
            SELECT book_id, execution_id, version FROM @executions WHERE book_id = $1 LIMIT $2
        )";
    let hours = "
        DELETE FROM @hours WHERE (book_id, hour_number) IN (
            SELECT book_id, hour_number FROM @hours WHERE book_id = $1 LIMIT $2
        )";
    let book = "
        DELETE FROM @books WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM @executions WHERE book_id = $1)
        AND NOT EXISTS (SELECT 1 FROM @hours WHERE book_id = $1)";
    let rows = [executions, hours].map(|sql| Statement::new(sql, [book_id.into(), limit.into()]));
    rows.into_iter().chain([Statement::new(book, [book_id.into()])]).collect()
}
