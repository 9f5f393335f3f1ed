//! The one form in which any RPC answers: encoded, and paid for before it was allocated.
//!
//! `build.rs` makes this the response type of every generated server method, so no handler can answer past the budget.

use bytes::{Buf, BufMut};
use prost::{
    DecodeError, Message,
    encoding::{self, DecodeContext, WireType},
};

use crate::{model::Error, resources::Lease};

/// The fixed charge for a call covers responses up to this size, so small ones never touch the shared counter.
pub const PREPAID_RESPONSE_BYTES: usize = 2 << 10;

/// The bytes of a response. It is one type for all RPCs, so that the code which sends it is compiled only once.
pub struct Encoded {
    head: Vec<u8>,
    tail: Vec<u8>,
    _lease: Lease,
}

impl Encoded {
    /// `lease` is made to fit, which cannot fail if it is large enough already.
    pub fn new(message: &impl Message, mut lease: Lease) -> Result<Self, Error> {
        let length = message.encoded_len();
        lease.resize(if length > PREPAID_RESPONSE_BYTES { length } else { 0 })?;
        let mut head = Vec::with_capacity(length);
        message.encode_raw(&mut head);
        Ok(Self { head, tail: Vec::new(), _lease: lease })
    }

    /// A response whose only field, number `tag`, is a message with the fields of `inner` and then `more_fields`.
    pub fn around(tag: u32, inner: &impl Message, more_fields: Fields) -> Self {
        let mut head = Vec::with_capacity(inner.encoded_len() + 8);
        encoding::encode_key(tag, WireType::LengthDelimited, &mut head);
        encoding::encode_varint((inner.encoded_len() + more_fields.len()) as u64, &mut head);
        inner.encode_raw(&mut head);
        Self { head, tail: more_fields.bytes, _lease: more_fields.lease }
    }
}

impl Message for Encoded {
    fn encode_raw(&self, buf: &mut impl BufMut) {
        buf.put_slice(&self.head);
        buf.put_slice(&self.tail);
    }

    fn encoded_len(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    fn merge_field(&mut self, _: u32, _: WireType, _: &mut impl Buf, _: DecodeContext) -> Result<(), DecodeError> {
        unreachable!("a server never decodes its own responses")
    }

    fn clear(&mut self) {
        self.head.clear();
        self.tail.clear();
    }
}

/// Encoded fields, gathered a few at a time. Lists take a fifth as much memory so as they do in a message.
pub struct Fields {
    bytes: Vec<u8>,
    lease: Lease,
}

impl Fields {
    pub fn new(lease: Lease) -> Self {
        Self { bytes: Vec::new(), lease }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Adds the fields of `message`.
    pub fn add(&mut self, message: &impl Message) -> Result<(), Error> {
        let needed = self.bytes.len() + message.encoded_len();
        if needed > self.bytes.capacity() {
            let capacity = needed + needed / 2;
            // The old buffer lives until it has been copied.
            self.lease.resize(capacity + self.bytes.capacity())?;
            self.bytes.reserve_exact(capacity - self.bytes.len());
            self.lease.record(capacity);
        }
        message.encode_raw(&mut self.bytes);
        Ok(())
    }
}
