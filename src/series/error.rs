//! Why an operation on a series failed.

use crate::{model::Error, store::StoreError};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SeriesError {
    #[error("there is no series named {0:?}")]
    NotFound(String),
    #[error("series {0:?} exists with other rules; use another name, or delete it first")]
    OtherRules(String),
    #[error("series {0:?} has books; delete those first")]
    HasBooks(String),
    #[error("series {name:?} already holds other values at tick {index}; its next offset is {next_offset}")]
    OtherTicks { name: String, index: u64, next_offset: u64 },
    #[error("offset {offset} leaves a gap in series {name:?}; the expected offset is {next_offset}")]
    Gap { name: String, offset: u64, next_offset: u64 },
    #[error(
        "tick {offset} is outside series {name:?}, whose first tick is {first_index} and next offset is {next_offset}"
    )]
    Outside { name: String, offset: u64, first_index: u64, next_offset: u64 },
    /// It is not as the caller last saw it. `changed_index` is the first tick that has been corrected since.
    #[error("series {name:?} has changed: it is at revision {revision}, with next offset {next_offset}{}; look again, and go on from there",
        changed_index.map_or(String::new(), |index| format!(", and corrected from tick {index}")))]
    Changed {
        name: String,
        series_id: u64,
        revision: u64,
        first_index: u64,
        next_offset: u64,
        changed_index: Option<u64>,
    },
    #[error(transparent)]
    Refused(#[from] Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl SeriesError {
    /// The offset of the next append, where the error says.
    pub fn next_offset(&self) -> Option<u64> {
        match *self {
            Self::OtherTicks { next_offset, .. }
            | Self::Gap { next_offset, .. }
            | Self::Outside { next_offset, .. }
            | Self::Changed { next_offset, .. } => Some(next_offset),
            _ => None,
        }
    }
}
