//! The inputs that an error can speak of.

use std::fmt;

/// An input, by the name that it has in the gRPC API. `Display` gives its path there, such as `rules.fee_rate`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// One of the [`Rules`](crate::Rules), such as `fee_rate`.
    Rule(&'static str),
    /// Something that was asked for with [`Include`](crate::Include), such as `frontier`.
    Include(&'static str),
    /// A column of [`Ticks`](crate::Ticks), such as `asks`.
    Column(&'static str),
    /// Any other input, such as a series' `name`.
    Other(&'static str),
}

impl Field {
    /// Its name without its path, such as `fee_rate`.
    pub fn name(self) -> &'static str {
        let (Self::Rule(name) | Self::Include(name) | Self::Column(name) | Self::Other(name)) = self;
        name
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(name) => write!(f, "rules.{name}"),
            Self::Include(name) => write!(f, "include.{name}"),
            Self::Column(name) => write!(f, "ticks.{name}"),
            Self::Other(name) => f.write_str(name),
        }
    }
}
