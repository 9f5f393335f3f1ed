//! The RPCs. Each handler checks its request, and hands a source of batches and a sink to the driver.

mod book_recording;
mod book_scoring;
mod book_service;
mod caller;
mod context;
mod encoded;
mod guarded;
mod label_sender;
mod outbox;
mod profit_service;
mod reply;
mod requests;
mod responder;
mod reviewing;
mod series_reading;
mod series_service;
mod series_solving;
mod tick_stream;

pub use book_service::BookHandlers;
pub use caller::{Caller, Scope};
pub use context::{Context, Counters, Refusals};
pub use encoded::{Encoded, PREPAID_RESPONSE_BYTES};
pub use guarded::Guarded;
pub use outbox::SMALL_MESSAGE_BYTES;
pub use profit_service::ProfitHandlers;
pub use responder::{Backlog, Level, stream_from};
pub use series_service::SeriesHandlers;

/// The generated servers, whose every response is [`Encoded`].
pub mod generated {
    include!(concat!(env!("OUT_DIR"), "/server/profit.v1.rs"));
}
