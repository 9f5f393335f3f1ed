//! What the user should know of how a file was read.

use std::fmt;

use crate::model::words::counted;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// A choice that was made.
    Remark(String),
    /// A reason to doubt the answer.
    Warning(String),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Remark(text) => write!(f, "note: {text}"),
            Self::Warning(text) => write!(f, "warning: {text}"),
        }
    }
}

/// A cell as a message quotes it.
pub fn quoted(cell: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(cell).chars().take(60).collect::<String>())
}

/// How many rows were of some kind, and the line of the first.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    count: u64,
    first_line: u64,
}

impl Tally {
    pub fn add(&mut self, line: u64) {
        self.merge(Self { count: 1, first_line: line });
    }

    pub fn merge(&mut self, later: Self) {
        if self.count == 0 {
            self.first_line = later.first_line;
        }
        self.count += later.count;
    }

    /// Such as "2 rows `what`, first on line 7".
    pub fn describe(self, what: &str) -> Option<String> {
        let Self { count, first_line } = self;
        (count > 0).then(|| format!("{} {what}, first on line {first_line}", counted(count, "row")))
    }
}
