//! A request whose list of messages stops growing past its limit.
//!
//! An empty item is two bytes on the wire and a hundred in memory, so a list must be bounded while it is decoded.
//! `build.rs` makes this the request type of each RPC that has such a list.

use bytes::{Buf, BufMut};
use prost::{
    DecodeError, Message,
    encoding::{self, DecodeContext, WireType},
};

use crate::{review::MAX_WHAT_IFS, wire::pb};

pub trait Listing {
    /// The number of the list's field.
    const TAG: u32;
    const MOST_ITEMS: usize;
}

impl Listing for pb::ReviewTradingRequest {
    const TAG: u32 = 4;
    const MOST_ITEMS: usize = MAX_WHAT_IFS;
}

#[derive(Default)]
pub struct Capped<M> {
    /// Its list has at most one item more than the limit, which is enough for the handler to refuse it.
    pub message: M,
    item_count: usize,
}

impl<M: Message + Listing> Message for Capped<M> {
    fn encode_raw(&self, buf: &mut impl BufMut) {
        self.message.encode_raw(buf);
    }

    fn encoded_len(&self) -> usize {
        self.message.encoded_len()
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buf: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        self.item_count += usize::from(tag == M::TAG);
        match tag == M::TAG && self.item_count > M::MOST_ITEMS + 1 {
            true => encoding::skip_field(wire_type, tag, buf, context),
            false => self.message.merge_field(tag, wire_type, buf, context),
        }
    }

    fn clear(&mut self) {
        self.message.clear();
        self.item_count = 0;
    }
}
