//! A book's executions between the wire and the model, and what both of our clients send to record a table.

use super::{
    pb,
    rules::{decode_decimal, decode_terms},
};
use crate::{
    model::{BookExecution, Decimal, Error, Field},
    table::{Booking, Destination},
};

/// A request of this many executions with usual names is under a megabyte.
const SENT_AT_ONCE: usize = 5000;

/// A bust's other values are dropped, so two busts of one version are always the same.
pub fn decode_execution(execution: &pb::Execution) -> Result<BookExecution, Error> {
    let pb::Execution { id, version, time, sequence, .. } = execution;
    if execution.busted {
        return Ok(BookExecution::bust(id.clone(), *version));
    }
    let decimal = |field, text| decode_decimal(text).map_err(|problem| Error::invalid(Field::Other(field), problem));
    let missing = |field, remedy| Error::invalid(Field::Other(field), format!("is not set; {remedy}"));
    Ok(BookExecution {
        id: id.clone(),
        version: *version,
        time: time.ok_or_else(|| missing("time", "give it in Unix nanoseconds"))?,
        sequence: *sequence,
        quantity: decimal("quantity", &execution.quantity)?.ok_or_else(|| missing("quantity", "a cost alone has 0"))?,
        price: decimal("price", &execution.price)?,
        fee: decimal("fee", &execution.fee)?,
        is_busted: false,
    })
}

pub fn encode_execution(account: &str, series: &str, execution: &BookExecution) -> pb::Execution {
    let text = |value: Option<Decimal>| value.map(String::from).unwrap_or_default();
    let stands = !execution.is_busted;
    pb::Execution {
        account: account.into(),
        series: series.into(),
        id: execution.id.clone(),
        version: execution.version,
        time: stands.then_some(execution.time),
        sequence: execution.sequence,
        quantity: text(stands.then_some(execution.quantity)),
        price: text(execution.price),
        fee: text(execution.fee),
        busted: execution.is_busted,
    }
}

/// Asks for the books that a table may be recorded into. The window is empty, since only their rules are wanted.
pub fn asking_for_rules(account: Option<&str>, series: Option<&str>) -> pb::ScoreBooksRequest {
    pb::ScoreBooksRequest {
        account_prefix: account.unwrap_or_default().into(),
        series_prefix: series.unwrap_or_default().into(),
        window: Some(pb::Window { start_time: Some(i64::MAX), ..Default::default() }),
        follow: false,
    }
}

/// `books` answer [`asking_for_rules`].
pub fn destination(
    account: Option<String>,
    series: Option<String>,
    all_series: Vec<pb::Series>,
    books: Vec<pb::BookScore>,
) -> Result<Destination, Error> {
    let mut destination = Destination { account, series, ..Destination::default() };
    for pb::Series { name, rules, .. } in all_series {
        destination.known_series.push((name, decode_terms(&rules.unwrap_or_default())?));
    }
    for pb::BookScore { account, series, rules, .. } in books {
        destination
            .known_books
            .extend(rules.as_ref().map(decode_terms).transpose()?.map(|terms| ((account, series), terms)));
    }
    Ok(destination)
}

/// The requests that record a table, each with the lines of its executions.
pub fn requests(booking: &Booking) -> impl Iterator<Item = (Vec<u64>, pb::RecordExecutionsRequest)> {
    let mut all = booking.books.iter().flat_map(|book| {
        book.executions
            .iter()
            .map(|(line, execution)| (*line, encode_execution(&book.account, &book.series, execution)))
    });
    std::iter::from_fn(move || {
        let (lines, executions): (Vec<_>, _) = all.by_ref().take(SENT_AT_ONCE).unzip();
        (!lines.is_empty()).then_some((lines, pb::RecordExecutionsRequest { executions }))
    })
}

/// A line and a message for each symbol whose fills have no series to go to.
pub fn stray_refusals(booking: &Booking) -> Vec<(u64, String)> {
    let refusal = |(line, symbol): &(u64, String)| {
        (*line, format!("no series is named like the symbol {symbol:?}, so none of its fills is stored; create it"))
    };
    booking.strays.iter().map(refusal).collect()
}
