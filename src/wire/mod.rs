//! The protobuf messages, and their conversion to and from the model. The server and the client share them.

pub mod books;
pub mod events;
mod fills;
pub mod labels;
mod packed;
pub mod pb;
pub mod review;
pub mod rules;
#[cfg(feature = "service")]
pub mod status;
pub mod ticks;
