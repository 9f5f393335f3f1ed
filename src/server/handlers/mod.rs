//! The RPCs. Each handler checks its request, and hands a source of batches and a sink to the driver.

mod context;
mod label_sender;
mod outbox;
mod profit_service;
mod reply;
mod requests;
mod series_note;
mod series_reading;
mod series_service;
mod series_solving;
mod tick_stream;

pub use context::Context;
pub use outbox::{Responses, SMALL_MESSAGE_BYTES, respond};
pub use profit_service::ProfitHandlers;
pub use series_note::SeriesNote;
pub use series_service::SeriesHandlers;
