//! Why a table cannot be read, in parts that each front end puts in its own words.

use std::{fmt, io};

use crate::model::{Error, Phrase, Wording, wording, words::counted};

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The name of the table that is at fault. Empty where the fault is in the question.
    pub table: String,
    pub line: Option<u64>,
    /// The cause and the remedy.
    pub problem: Wording,
}

/// Makes a [`Refusal`] as `wording!` makes its words: `refusal!(at line; "no time; add ", SORT)`.
macro_rules! refusal {
    (at $line:expr; $($part:expr),+ $(,)?) => {
        $crate::table::Refusal { line: Some($line), ..$crate::table::refusal!($($part),+) }
    };
    ($($part:expr),+ $(,)?) => {
        $crate::table::Refusal { table: String::new(), line: None, problem: $crate::model::wording![$($part),+] }
    };
}
pub(crate) use refusal;

impl Refusal {
    /// Names the table, unless one is named already.
    #[must_use]
    pub fn in_table(self, name: &str) -> Self {
        if self.table.is_empty() { Self { table: name.into(), ..self } } else { self }
    }

    /// Puts `words` before the problem.
    #[must_use]
    pub fn after(self, words: impl Into<Wording>) -> Self {
        Self { problem: wording![words, self.problem], ..self }
    }

    /// Puts `words` after the problem.
    #[must_use]
    pub fn before(self, words: Wording) -> Self {
        Self { problem: wording![self.problem, words], ..self }
    }

    /// The whole message: the table, the line and the problem.
    pub fn wording(&self) -> Wording {
        let table = if self.table.is_empty() { String::new() } else { format!("{}: ", self.table) };
        let line = self.line.map_or_else(Wording::default, |line| wording![Phrase::Line(line), ": "]);
        wording![table, line, self.problem.clone()]
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.wording().fmt(f)
    }
}

impl std::error::Error for Refusal {}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        refusal!(error)
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        refusal!(error.to_string())
    }
}

/// A cell as a message quotes it.
pub fn quoted(cell: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(cell).chars().take(60).collect::<String>())
}

/// A cell that a message may have to point at.
#[derive(Clone, Debug)]
pub struct Example {
    pub line: u64,
    /// In quotes.
    pub text: String,
}

impl Example {
    pub fn new(line: u64, cell: &[u8]) -> Self {
        Self { line, text: quoted(cell) }
    }

    /// Such as `"998" on line 2`.
    pub fn wording(&self) -> Wording {
        wording![&*self.text, " on ", Phrase::Line(self.line)]
    }
}

/// How many rows were of some kind, and the line of the first.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: u64,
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
    pub fn describe(self, what: &str) -> Option<Wording> {
        let rows = format!("{} {what}, first on ", counted(self.count, "row"));
        (self.count > 0).then(|| wording![rows, Phrase::Line(self.first_line)])
    }
}
