//! The one mapping from errors to gRPC statuses.

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::{
    model::Error,
    series::{SeriesError, StoreError},
};

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid { field, problem } => Self::with_error_details(
                Code::InvalidArgument,
                message,
                ErrorDetails::with_bad_request_violation(field, problem),
            ),
            Error::Limit(_) => Self::resource_exhausted(message),
            Error::Cancelled => Self::cancelled(message),
        }
    }
}

impl From<SeriesError> for Status {
    fn from(error: SeriesError) -> Self {
        let code = match error {
            SeriesError::Refused(error) => return error.into(),
            SeriesError::NotFound(_) => Code::NotFound,
            SeriesError::OtherRules(_) | SeriesError::OtherTicks { .. } => Code::AlreadyExists,
            SeriesError::Gap { .. } | SeriesError::Store(StoreError::Unusable(_)) => Code::FailedPrecondition,
            SeriesError::Store(StoreError::Unavailable(_)) => Code::Unavailable,
            SeriesError::Store(StoreError::Full(_)) => Code::ResourceExhausted,
            SeriesError::Store(StoreError::Damaged(_)) => Code::DataLoss,
        };
        Self::new(code, error.to_string())
    }
}
