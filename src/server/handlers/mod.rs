//! The RPCs. Each handler checks its request, and hands a source of batches and a sink to the driver.

mod capped;
mod context;
mod encoded;
mod label_sender;
mod outbox;
mod profit_service;
mod reply;
mod requests;
mod responder;
mod reviewing;
mod series_note;
mod series_reading;
mod series_service;
mod series_solving;
mod tick_stream;

pub use capped::Capped;
pub use context::{Context, TickCounters};
pub use encoded::{Encoded, PREPAID_RESPONSE_BYTES};
pub use outbox::SMALL_MESSAGE_BYTES;
pub use profit_service::ProfitHandlers;
pub use responder::{Backlog, Level, stream_from};
pub use series_note::SeriesNote;
pub use series_service::SeriesHandlers;

/// The generated servers, whose every response is [`Encoded`].
pub mod generated {
    include!(concat!(env!("OUT_DIR"), "/server/profit.v1.rs"));
}
