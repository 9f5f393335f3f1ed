//! `RecordExecutions`: each execution is stored or refused by itself.

use prost::Message;
use tonic::Status;

use super::{book_service::BookHandlers, caller::Caller, guarded::Rule};
use crate::{
    books::{BookError, Entry, GROUP_EXECUTIONS, Outcome},
    model::{Error, MAX_EXECUTIONS_A_REQUEST},
    wire::{books::decode_execution, pb},
};

/// Later refusals have only their codes, so that the reply stays within the 4 MiB that stock clients accept.
const MAX_MESSAGES: usize = 1000;
/// What an execution takes in a request beside its texts, and what it takes on its way through a transaction.
const SENT_BYTES: usize = 320;
const STORING_BYTES: usize = 2048;

pub async fn run(
    handlers: &BookHandlers,
    caller: &Caller,
    request: pb::RecordExecutionsRequest,
) -> Result<pb::RecordExecutionsResponse, Status> {
    let BookHandlers { context, books, .. } = handlers;
    let count = request.executions.len();
    if count > MAX_EXECUTIONS_A_REQUEST {
        let problem = format!("a request is limited to {MAX_EXECUTIONS_A_REQUEST} executions; send them in several");
        return Err(Error::limit(problem).into());
    }
    let bytes = request.encoded_len() + count * SENT_BYTES + count.min(GROUP_EXECUTIONS) * STORING_BYTES;
    let _lease = context.resources.budget.charge(bytes)?;
    let mut response = pb::RecordExecutionsResponse::default();
    let mut executions = request.executions.into_iter();
    for first_index in (0..count as u64).step_by(GROUP_EXECUTIONS) {
        let mut entries = Vec::new();
        let mut admit = |execution: pb::Execution| -> Result<(), Status> {
            caller.may_use(execution.named())?;
            let decoded = decode_execution(&execution)?;
            entries.push(Entry::new(execution.account, execution.series, decoded)?);
            Ok(())
        };
        let admissions = Vec::from_iter(executions.by_ref().take(GROUP_EXECUTIONS).map(&mut admit));
        let mut outcomes = books.recording.record(entries).await.map_err(BookError::from)?.into_iter();
        for (index, admission) in (first_index..).zip(admissions) {
            let refusal = match admission.map(|()| outcomes.next().expect("each entry has an outcome")) {
                Ok(Outcome::Stored) => {
                    response.stored_count += 1;
                    context.counters.stored_executions.inc();
                    continue;
                }
                Ok(Outcome::Duplicate) => {
                    response.duplicate_count += 1;
                    continue;
                }
                Ok(Outcome::Refused(error)) => error.into(),
                Err(status) => status,
            };
            context.counters.refused_executions.count(&refusal, 1);
            let message = if response.refusals.len() < MAX_MESSAGES { refusal.message().into() } else { String::new() };
            response.refusals.push(pb::ExecutionRefusal { index, code: refusal.code().into(), message });
        }
    }
    Ok(response)
}
