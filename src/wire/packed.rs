//! Repeated fields that take far more memory decoded than encoded. They stay encoded until that has been paid for.

use bytes::{Buf, BufMut};
use prost::{
    DecodeError, Message,
    encoding::{self, DecodeContext, WireType, sint32},
};

use super::pb;

/// A `repeated sint32`, as its varints.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PackedIntegers {
    varints: Vec<u8>,
    count: usize,
}

impl PackedIntegers {
    pub fn len(&self) -> usize {
        self.count
    }

    fn push(&mut self, value: i32) {
        encoding::encode_varint(((value << 1) ^ (value >> 31)).cast_unsigned().into(), &mut self.varints);
        self.count += 1;
    }

    pub fn append(&mut self, later: &Self) {
        self.varints.extend(&later.varints);
        self.count += later.count;
    }

    pub fn merge(
        &mut self,
        wire_type: WireType,
        buf: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        let one = |this: &mut Self, wire_type, buf: &mut _, context| {
            let mut value = 0;
            sint32::merge(wire_type, &mut value, buf, context).map(|()| this.push(value))
        };
        match wire_type {
            WireType::LengthDelimited => {
                encoding::merge_loop(self, buf, context, |this, buf, context| one(this, WireType::Varint, buf, context))
            }
            _ => one(self, wire_type, buf, context),
        }
    }

    pub fn encode(&self, tag: u32, buf: &mut impl BufMut) {
        if self.count > 0 {
            encoding::bytes::encode(tag, &self.varints, buf);
        }
    }

    pub fn encoded_len(&self, tag: u32) -> usize {
        if self.count > 0 { encoding::bytes::encoded_len(tag, &self.varints) } else { 0 }
    }

    pub fn unpack(&self) -> Vec<i32> {
        let mut rest = &self.varints[..];
        let next = |_| encoding::decode_varint(&mut rest).expect("`push` wrote it") as u32;
        (0..self.count).map(next).map(|zigzag| (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed()).collect()
    }
}

impl From<&[i32]> for PackedIntegers {
    fn from(values: &[i32]) -> Self {
        let mut packed = Self::default();
        values.iter().for_each(|&value| packed.push(value));
        packed
    }
}

/// A `repeated Fill`, as its messages, each after its length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PackedFills {
    messages: Vec<u8>,
    count: usize,
}

impl PackedFills {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn push(&mut self, fill: &pb::Fill) {
        fill.encode_length_delimited(&mut self.messages).expect("a vector grows");
        self.count += 1;
    }

    pub fn merge(
        &mut self,
        wire_type: WireType,
        buf: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        let mut fill = pb::Fill::default();
        encoding::message::merge(wire_type, &mut fill, buf, context).map(|()| self.push(&fill))
    }

    pub fn encode(&self, tag: u32, buf: &mut impl BufMut) {
        self.unpack().for_each(|fill| encoding::message::encode(tag, &fill, buf));
    }

    pub fn encoded_len(&self, tag: u32) -> usize {
        self.count * encoding::key_len(tag) + self.messages.len()
    }

    pub fn unpack(&self) -> impl ExactSizeIterator<Item = pb::Fill> {
        let mut rest = &self.messages[..];
        (0..self.count).map(move |_| pb::Fill::decode_length_delimited(&mut rest).expect("`push` wrote it"))
    }
}
