//! A book's own record, and those of its executions.

use prost::Message;

use super::{
    changes::Changes,
    records::{Unreadable, decode_record, decode_rules, encode_rules, parse},
    seal::{place, seal},
};
use crate::model::{BookExecution, Rules, quantity};

/// All of a book but its executions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BookState {
    /// It rises with each transaction that changes the book.
    pub change_count: u64,
    /// `None` stands for the series' own.
    pub rules: Option<Rules>,
    pub currency: String,
    /// The sum of the quantities that stand.
    pub position: quantity::Units,
    /// For each change to the executions, the earliest time that it touched.
    pub changes: Changes<i64>,
}

#[derive(Message)]
struct BookRecord {
    #[prost(bytes = "vec", optional, tag = "1")]
    rules: Option<Vec<u8>>,
    #[prost(string, tag = "2")]
    currency: String,
    #[prost(string, tag = "3")]
    position: String,
    /// Pairs of a change's number and a time.
    #[prost(int64, repeated, tag = "4")]
    changes: Vec<i64>,
}

#[derive(Message)]
struct ExecutionRecord {
    #[prost(sfixed64, tag = "1")]
    time: i64,
    #[prost(uint64, tag = "2")]
    sequence: u64,
    #[prost(string, tag = "3")]
    quantity: String,
    #[prost(string, optional, tag = "4")]
    price: Option<String>,
    #[prost(string, optional, tag = "5")]
    fee: Option<String>,
    #[prost(bool, tag = "6")]
    is_busted: bool,
}

pub fn encode_book(book_id: i64, state: &BookState) -> Vec<u8> {
    let record = BookRecord {
        rules: state.rules.as_ref().map(|rules| encode_rules("", rules)),
        currency: state.currency.clone(),
        position: quantity::from_units(state.position).into(),
        changes: state.changes.0.iter().flat_map(|&(number, time)| [number.cast_signed(), time]).collect(),
    };
    seal(&place(book_id, state.change_count), record.encode_to_vec())
}

/// A book has no record until its first change.
pub fn decode_book(book_id: i64, change_count: u64, bytes: &[u8]) -> Result<BookState, Unreadable> {
    if change_count == 0 && bytes.is_empty() {
        return Ok(BookState::default());
    }
    let record: BookRecord = decode_record(&place(book_id, change_count), bytes)?;
    let pairs = record.changes.as_chunks().0.iter();
    Ok(BookState {
        change_count,
        rules: record.rules.map(|bytes| decode_rules("", &bytes)).transpose()?,
        currency: record.currency,
        position: parse(&record.position)?.to_units(quantity::QUANTITY_DECIMALS).ok_or(Unreadable::Newer)?,
        changes: Changes(pairs.map(|&[number, time]| (number.cast_unsigned(), time)).collect()),
    })
}

fn place_of(book_id: i64, id: &str, version: u64) -> Vec<u8> {
    [&place(book_id, version), id.as_bytes()].concat()
}

pub fn encode_execution(book_id: i64, execution: &BookExecution) -> Vec<u8> {
    let record = ExecutionRecord {
        time: execution.time,
        sequence: execution.sequence,
        quantity: execution.quantity.into(),
        price: execution.price.map(String::from),
        fee: execution.fee.map(String::from),
        is_busted: execution.is_busted,
    };
    seal(&place_of(book_id, &execution.id, execution.version), record.encode_to_vec())
}

pub fn decode_execution(book_id: i64, id: String, version: u64, bytes: &[u8]) -> Result<BookExecution, Unreadable> {
    let record: ExecutionRecord = decode_record(&place_of(book_id, &id, version), bytes)?;
    Ok(BookExecution {
        id,
        version,
        time: record.time,
        sequence: record.sequence,
        quantity: parse(&record.quantity)?,
        price: record.price.as_deref().map(parse).transpose()?,
        fee: record.fee.as_deref().map(parse).transpose()?,
        is_busted: record.is_busted,
    })
}
