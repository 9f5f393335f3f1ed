//! A statement that both databases run alike, and the rows that it gives.
//!
//! In its text `@` stands for the tables' prefix, and `$1` for the first value. A lock that only PostgreSQL needs is
//! written as a comment, such as `/*FOR UPDATE*/`, since SQLite has only one writer at a time.

use super::{StoreError, StoreResult};

#[derive(Clone, Debug)]
pub enum Value {
    Number(i64),
    Bytes(Vec<u8>),
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::Number(number.cast_signed())
    }
}

impl From<bool> for Value {
    fn from(is_so: bool) -> Self {
        Self::Number(is_so.into())
    }
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}

/// Names are stored as bytes, so that they sort alike in every database.
impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Bytes(text.into())
    }
}

/// What becomes of a statement on a full disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// It may use the room that is kept for making room.
    Light,
    /// It stores new data, so it may not.
    Adding,
    /// It only saves time, so it is left out.
    Optional,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub sql: &'static str,
    pub values: Vec<Value>,
    pub weight: Weight,
}

impl Statement {
    pub fn new<const N: usize>(sql: &'static str, values: [Value; N]) -> Self {
        Self { sql, values: values.into(), weight: Weight::Light }
    }

    pub fn weighing(self, weight: Weight) -> Self {
        Self { weight, ..self }
    }
}

/// One row's values, which are taken from the left.
#[derive(Debug)]
pub struct Cells(std::vec::IntoIter<Value>);

/// All that one statement gave.
pub type Rows = Vec<Cells>;

impl From<Vec<Value>> for Cells {
    fn from(values: Vec<Value>) -> Self {
        Self(values.into_iter())
    }
}

impl Cells {
    pub fn number(&mut self) -> StoreResult<i64> {
        if let Some(Value::Number(number)) = self.0.next() { Ok(number) } else { Err(wrong_type()) }
    }

    pub fn bytes(&mut self) -> StoreResult<Vec<u8>> {
        if let Some(Value::Bytes(bytes)) = self.0.next() { Ok(bytes) } else { Err(wrong_type()) }
    }

    pub fn text(&mut self) -> StoreResult<String> {
        String::from_utf8(self.bytes()?).map_err(|_| wrong_type())
    }
}

fn wrong_type() -> StoreError {
    StoreError::Damaged("a column holds a value of the wrong type".into())
}
