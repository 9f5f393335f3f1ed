//! The generated messages and clients.

#![allow(missing_docs)]

include!(concat!(env!("OUT_DIR"), "/tuned/profit.v1.rs"));

/// The schema, for reflection.
pub const DESCRIPTOR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptor.bin"));
