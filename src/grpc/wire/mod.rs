//! The protobuf messages, and their conversion to and from the model.

mod rules;
mod solution;
mod ticks;

pub use rules::{decode_include, decode_rules, decode_terms};
pub use ticks::WireTicks;

/// The generated code.
#[allow(missing_docs)]
pub mod pb {
    include!(concat!(env!("OUT_DIR"), "/tuned/profit.v1.rs"));
}

/// The schema, for reflection.
pub const DESCRIPTOR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptor.bin"));
