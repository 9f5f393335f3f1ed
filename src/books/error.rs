//! Why an operation on a book failed.

use crate::{
    model::{Error, ErrorKind},
    series::SeriesError,
    store::StoreError,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BookError {
    #[error("account {account:?} has no book in series {series:?}")]
    NotFound { account: String, series: String },
    #[error(
        "version {version} of execution {id:?} is stored with other values; \
         give a correction a higher version, and a new execution a new id"
    )]
    OtherValues { id: String, version: u64 },
    #[error("the window needs ticks that were trimmed from the series; choose a later one")]
    Trimmed,
    #[error("the series has no times, so executions cannot be placed among its ticks")]
    NoTimes,
    #[error("the series has no tick before the window's end, so there is nothing to review")]
    NoTicks,
    #[error("a book counts money, not log return; give it other rules")]
    LogReturn,
    #[error("the book's earlier executions changed while they were being read; try again")]
    Changed,
    #[error(transparent)]
    Series(#[from] SeriesError),
}

impl BookError {
    /// Whether it says nothing about one book, because the server or its store cannot work just now.
    pub fn is_general(&self) -> bool {
        match self {
            Self::Series(SeriesError::Refused(error)) => matches!(error.kind(), ErrorKind::Busy | ErrorKind::Cancelled),
            other => matches!(other, Self::Series(SeriesError::Store(StoreError::Unavailable(_)))),
        }
    }

    pub fn too_large() -> Self {
        Error::limit("the book's money has passed 37 digits; use fewer decimals or smaller quantities").into()
    }
}

impl From<Error> for BookError {
    fn from(error: Error) -> Self {
        Self::Series(error.into())
    }
}

impl From<StoreError> for BookError {
    fn from(error: StoreError) -> Self {
        Self::Series(error.into())
    }
}
