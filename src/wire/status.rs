//! The one mapping from errors to gRPC statuses.

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::{
    model::{Error, ErrorKind, Field},
    series::{SeriesError, StoreError},
};

/// Clients refuse large headers, and would report that in place of the status.
const MAX_MESSAGE_BYTES: usize = 600;

/// By their numbers.
pub const CODE_NAMES: [&str; 17] = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];

/// The name that gRPC's specification gives a code.
pub fn code_name(code: Code) -> &'static str {
    CODE_NAMES[code as usize]
}

/// A long quoted value stands in the middle of a message, between the place and the remedy.
fn shortened(message: String) -> String {
    if message.len() <= MAX_MESSAGE_BYTES {
        return message;
    }
    let half = MAX_MESSAGE_BYTES / 2;
    format!(
        "{}...{}",
        &message[..message.floor_char_boundary(half)],
        &message[message.ceil_char_boundary(message.len() - half)..]
    )
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let message = shortened(error.to_string());
        match error.kind() {
            ErrorKind::Invalid => {
                let path = |field: Field| field.to_string();
                let (place, problem) = (error.place(path).unwrap_or_default(), shortened(error.problem(path)));
                Self::with_error_details(
                    Code::InvalidArgument,
                    message,
                    ErrorDetails::with_bad_request_violation(place, problem),
                )
            }
            ErrorKind::Limit => Self::resource_exhausted(message),
            ErrorKind::Cancelled => Self::cancelled(message),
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
        Self::new(code, shortened(error.to_string()))
    }
}
