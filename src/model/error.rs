//! Why a series could not be solved, in parts that each front end can put in its own words.

use std::fmt;

use super::field::Field;

/// What can be done about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is wrong, and sending it again cannot help.
    Invalid,
    /// The input is legal but past a documented limit.
    Limit,
    /// Other work holds what this needs for now, so a retry may succeed.
    Busy,
    /// Nobody waits for the answer any more.
    Cancelled,
}

/// A refusal, with its place, its cause and a remedy.
///
/// `Display` names inputs as the gRPC API does. A program that calls them something else uses [`Error::describe`]:
///
/// ```
/// use profit_service::{Field, Objective, Rules};
///
/// let error = Rules::builder().objective(Objective::LogReturn).fee(1.into()).build().unwrap_err();
/// assert_eq!(error.field(), Some(Field::Rule("fee")));
/// assert_eq!(
///     error.describe(|field| field.name().to_uppercase()),
///     "FEE: a flat fee has no meaning under log return; use FEE_RATE"
/// );
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    kind: ErrorKind,
    field: Option<Field>,
    index: Option<u64>,
    problem: Wording,
}

/// A cause and its remedy. The inputs and the places that it mentions are spelled only when it is printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wording(Vec<Phrase>);

/// One part of a [`Wording`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Phrase {
    /// Words that every front end prints alike.
    Text(String),
    /// An input of the solver.
    Field(Field),
    /// An option for reading a table, such as `time_column`, with the values to give it.
    Setting(&'static str, Vec<String>),
    /// A line of a file, or a row of a frame.
    Line(u64),
}

impl Phrase {
    /// `name` says what each field is called.
    fn spell(&self, name: impl Fn(Field) -> String) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Field(field) => name(*field),
            Self::Setting(setting, values) => {
                [setting.to_string()].iter().chain(values).cloned().collect::<Vec<_>>().join(" ")
            }
            Self::Line(line) => format!("line {line}"),
        }
    }
}

/// Joins text and fields: `wording!["too fine; lower ", Field::Rule("scale")]`.
macro_rules! wording {
    ($($part:expr),+ $(,)?) => { $crate::model::Wording::join([$($part.into()),+]) };
}
pub(crate) use wording;

impl Wording {
    pub(crate) fn join<const N: usize>(parts: [Self; N]) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }

    /// Its parts, for a front end to spell.
    pub fn phrases(&self) -> &[Phrase] {
        &self.0
    }
}

impl fmt::Display for Wording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|phrase| f.write_str(&phrase.spell(|field| field.to_string())))
    }
}

impl From<Phrase> for Wording {
    fn from(phrase: Phrase) -> Self {
        Self(vec![phrase])
    }
}

impl From<Error> for Wording {
    /// The whole message, with its place.
    fn from(error: Error) -> Self {
        let Parts { field, index, problem, .. } = *error.0;
        match (field, index) {
            (Some(field), Some(index)) => wording![field, format!(" at tick {index}: "), problem],
            (Some(field), None) => wording![field, ": ", problem],
            (None, _) => problem,
        }
    }
}

impl From<String> for Wording {
    fn from(text: String) -> Self {
        Self(vec![Phrase::Text(text)])
    }
}

impl From<&str> for Wording {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Field> for Wording {
    fn from(field: Field) -> Self {
        Self(vec![Phrase::Field(field)])
    }
}

impl Error {
    fn new(kind: ErrorKind, field: Option<Field>, index: Option<u64>, problem: impl Into<Wording>) -> Self {
        Self(Box::new(Parts { kind, field, index, problem: problem.into() }))
    }

    /// A fault in a field as a whole.
    pub(crate) fn invalid(field: Field, problem: impl Into<Wording>) -> Self {
        Self::new(ErrorKind::Invalid, Some(field), None, problem)
    }

    /// A fault in one value of a column of ticks.
    pub(crate) fn invalid_tick(column: &'static str, index: u64, problem: impl Into<Wording>) -> Self {
        Self::new(ErrorKind::Invalid, Some(Field::Column(column)), Some(index), problem)
    }

    pub(crate) fn limit(problem: impl Into<Wording>) -> Self {
        Self::new(ErrorKind::Limit, None, None, problem)
    }

    pub(crate) fn busy(problem: impl Into<Wording>) -> Self {
        Self::new(ErrorKind::Busy, None, None, problem)
    }

    /// For a sum of money that no longer fits. `field` is the input that made it so large.
    pub(crate) fn total_too_large(field: Field, index: u64) -> Self {
        let remedy = wording!["lower ", Field::Rule("scale"), " or the quantities, or start a new series"];
        Self::limit(wording!["by tick ", index.to_string(), ", ", field, " has taken a total past 37 digits; ", remedy])
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, None, None, "the call was cancelled")
    }

    /// What can be done about it.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The input that is at fault, where one is.
    pub fn field(&self) -> Option<Field> {
        self.0.field
    }

    /// The tick that is at fault, where one is, counted from 0 over the whole series.
    pub fn index(&self) -> Option<u64> {
        self.0.index
    }

    /// The field with the tick's index, such as `ticks.asks[3]`.
    pub(crate) fn place(&self, name: impl Fn(Field) -> String) -> Option<String> {
        Some(name(self.field()?) + &self.index().map_or(String::new(), |index| format!("[{index}]")))
    }

    /// The cause and the remedy, without the place. `name` says what each input is called.
    pub fn problem(&self, name: impl Fn(Field) -> String) -> String {
        self.0.problem.0.iter().map(|phrase| phrase.spell(&name)).collect()
    }

    /// The whole message: the place, then the problem. `name` says what each input is called.
    pub fn describe(&self, name: impl Fn(Field) -> String) -> String {
        self.place(&name).map_or(String::new(), |place| place + ": ") + &self.problem(name)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(|field| field.to_string()))
    }
}

impl std::error::Error for Error {}
