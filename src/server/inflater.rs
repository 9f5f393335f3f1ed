//! Turns a stream of compressed gRPC messages into a stream of plain ones, a step at a time.
//!
//! tonic would inflate each message whole, before anything could be charged for it.

use std::{collections::VecDeque, io::Read};

use bytes::{Buf, Bytes, BytesMut};
use http::HeaderMap;
use tonic::Status;

/// A compression flag and a length come before each gRPC message.
pub const PREFIX_BYTES: usize = 5;
const STEP_BYTES: usize = 1 << 18;

#[derive(Clone, Copy)]
enum Encoding {
    Gzip,
    Zstd,
}

pub enum Step {
    /// The next bytes of the plain stream.
    Output(Bytes),
    /// It holds more memory than before, and has more to do.
    Working,
    NeedsInput,
}

pub struct Inflater {
    encoding: Encoding,
    max_message_bytes: usize,
    input: BytesMut,
    /// The message that is being inflated, and its compressed size.
    current: Option<(Box<dyn Read + Send>, usize)>,
    /// The plain pieces of one message. They wait until it is whole, since its length goes first.
    output: VecDeque<Bytes>,
    output_bytes: usize,
}

impl Inflater {
    /// `None` for a call that is not compressed, or whose encoding tonic will refuse.
    pub fn for_call(headers: &HeaderMap, max_message_bytes: usize) -> Option<Box<Self>> {
        let encoding = match headers.get("grpc-encoding")?.as_bytes() {
            b"gzip" => Encoding::Gzip,
            b"zstd" => Encoding::Zstd,
            _ => return None,
        };
        let (input, output) = Default::default();
        Some(Box::new(Self { encoding, max_message_bytes, input, current: None, output, output_bytes: 0 }))
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.input.extend_from_slice(bytes);
    }

    pub fn is_mid_message(&self) -> bool {
        !self.input.is_empty()
    }

    /// A decoder's window can be as large as what it has inflated so far.
    pub fn held_bytes(&self) -> usize {
        self.input.len() + self.output_bytes + self.current.as_ref().map_or(0, |(_, size)| size + self.output_bytes)
    }

    pub fn step(&mut self) -> Result<Step, Status> {
        if self.current.is_none() && self.output.is_empty() {
            let Some(&[flag, ref length @ ..]) = self.input.first_chunk::<PREFIX_BYTES>() else {
                return Ok(Step::NeedsInput);
            };
            let length = u32::from_be_bytes(*length) as usize;
            if length > self.max_message_bytes {
                // tonic refuses it by its prefix.
                return Ok(Step::Output(self.input.split().freeze()));
            }
            if self.input.len() < PREFIX_BYTES + length {
                return Ok(Step::NeedsInput);
            }
            let message = self.input.split_to(PREFIX_BYTES + length).freeze();
            if length > STEP_BYTES || self.input.is_empty() {
                // Otherwise the rest of the input would keep the whole message's buffer alive.
                self.input = BytesMut::from(&self.input[..]);
            }
            if flag != 1 {
                return Ok(Step::Output(message));
            }
            let compressed = message.slice(PREFIX_BYTES..).reader();
            let decoder: Box<dyn Read + Send> = match self.encoding {
                Encoding::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(compressed)),
                Encoding::Zstd => Box::new(zstd::Decoder::with_buffer(compressed).map_err(damaged)?),
            };
            self.current = Some((decoder, length));
        }
        let Some((decoder, _)) = &mut self.current else {
            let piece = self.output.pop_front().expect("a message is waiting");
            self.output_bytes -= piece.len();
            return Ok(Step::Output(piece));
        };
        let mut piece = Vec::new();
        let length = decoder.take(STEP_BYTES as u64).read_to_end(&mut piece).map_err(damaged)?;
        self.output_bytes += length;
        self.output.push_back(piece.into());
        if self.output_bytes > self.max_message_bytes {
            let limit = self.max_message_bytes;
            return Err(Status::resource_exhausted(format!("a message inflates past the limit of {limit} bytes")));
        }
        if length == STEP_BYTES {
            return Ok(Step::Working);
        }
        self.current = None;
        Ok(Step::Output([&[0], &(self.output_bytes as u32).to_be_bytes()[..]].concat().into()))
    }
}

fn damaged(error: std::io::Error) -> Status {
    Status::internal(format!("a message cannot be decompressed: {error}"))
}
