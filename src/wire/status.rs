//! The one mapping from errors to gRPC statuses.

use std::{collections::HashMap, time::Duration};

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::pb;
use crate::{
    books::BookError,
    model::{Error, ErrorKind, Field},
    series::{SeriesError, clipped_name},
    store::StoreError,
};

/// Clients refuse large headers, and would report that in place of the status.
const MAX_MESSAGE_BYTES: usize = 600;

const RETRY_DELAY: Duration = Duration::from_millis(250);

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

/// `RESOURCE_EXHAUSTED` for a shortage that passes. Its `google.rpc.RetryInfo` tells it from a fixed limit.
pub fn passing(message: String) -> Status {
    Status::with_error_details(Code::ResourceExhausted, message, ErrorDetails::with_retry_info(Some(RETRY_DELAY)))
}

/// Whether the same request may succeed later.
pub fn is_retryable(status: &Status) -> bool {
    status.code() == Code::Unavailable || status.get_details_retry_info().is_some()
}

/// A refusal that goes in a response, while the call goes on.
pub fn batch_error(status: &Status, next_offset: Option<u64>) -> pb::BatchError {
    pb::BatchError {
        code: status.code().into(),
        message: status.message().into(),
        next_offset: next_offset.unwrap_or(0),
        retryable: is_retryable(status),
    }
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
            ErrorKind::Busy => passing(message),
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
            SeriesError::Changed { .. } => Code::Aborted,
            SeriesError::Gap { .. }
            | SeriesError::Outside { .. }
            | SeriesError::HasBooks(_)
            | SeriesError::Store(StoreError::Unusable(_)) => Code::FailedPrecondition,
            SeriesError::Store(StoreError::Unavailable(_)) => Code::Unavailable,
            SeriesError::Store(StoreError::Full(_)) => return passing(shortened(error.to_string())),
            SeriesError::Store(StoreError::Damaged(_)) => Code::DataLoss,
        };
        let status = Self::new(code, shortened(error.to_string()));
        let mut numbers = vec![("next_offset", error.next_offset())];
        let name = match &error {
            &SeriesError::Changed { ref name, series_id, revision, first_index, changed_index, .. } => {
                numbers.push(("series_id", Some(series_id)));
                numbers.push(("revision", Some(revision)));
                numbers.push(("first_index", Some(first_index)));
                numbers.push(("changed_index", changed_index));
                name
            }
            SeriesError::NotFound(name)
            | SeriesError::OtherRules(name)
            | SeriesError::HasBooks(name)
            | SeriesError::OtherTicks { name, .. }
            | SeriesError::Gap { name, .. }
            | SeriesError::Outside { name, .. } => name,
            SeriesError::Refused(_) | SeriesError::Store(_) => return status,
        };
        with_info(&status, status.message().into(), name, &numbers)
    }
}

impl From<BookError> for Status {
    fn from(error: BookError) -> Self {
        let code = match error {
            BookError::Series(error) => return error.into(),
            BookError::NotFound { .. } => Code::NotFound,
            BookError::OtherValues { .. } => Code::AlreadyExists,
            BookError::Trimmed | BookError::NoTimes | BookError::NoTicks | BookError::LogReturn => {
                Code::FailedPrecondition
            }
            BookError::Changed => Code::Aborted,
        };
        Self::new(code, shortened(error.to_string()))
    }
}

/// Names the series, and the offset to resend from, in a status that does not yet.
pub fn about_series(status: Status, name: &str, next_offset: Option<u64>) -> Status {
    if status.get_details_error_info().is_some() {
        return status;
    }
    let name = clipped_name(name);
    let resend = next_offset.map_or(String::new(), |offset| format!("; its next offset is {offset}"));
    let message = format!("series {}: {}{resend}", shortened(format!("{name:?}")), status.message());
    with_info(&status, message, name, &[("next_offset", next_offset)])
}

fn with_info(status: &Status, message: String, name: &str, numbers: &[(&str, Option<u64>)]) -> Status {
    let known = numbers.iter().filter_map(|&(key, number)| Some((key.to_owned(), number?.to_string())));
    let metadata: HashMap<_, _> = known.chain([("series".into(), name.into())]).collect();
    let mut details = status.get_error_details();
    details.set_error_info(code_name(status.code()), "profit.v1", metadata);
    Status::with_error_details(status.code(), message, details)
}
