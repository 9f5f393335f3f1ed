//! Cuts text into blocks of whole rows, which can then be decoded side by side.

use std::{
    io::{self, BufRead, Read},
    sync::Arc,
};

use super::{record::Visit, rows::RowShape};
use crate::table::{
    Result,
    input::{Emit, Job, Jobs, SAMPLE_ROWS},
    refusal,
};

/// Far above real rows: one with ten thousand prices takes about a hundredth of this.
pub const MAX_ROW_BYTES: usize = 8 << 20;
const BLOCK_BYTES: usize = 1 << 19;
/// The first block is lengthened, within the limit on a row, until it has this many lines for the sample.
const FIRST_BLOCK_LINES: u64 = SAMPLE_ROWS as u64;

/// Text whose start has been looked at.
pub struct Text {
    pub head: Vec<u8>,
    pub first_line: u64,
    /// `None` where the head is all there is.
    pub rest: Option<Box<dyn BufRead + Send>>,
    /// Whether rows must be handed on as they arrive.
    pub is_live: bool,
}

#[derive(Default)]
pub struct Block {
    pub bytes: Vec<u8>,
    pub first_line: u64,
    pub is_last: bool,
}

/// Given text that begins with a row, finds where its last whole row ends.
pub type Cut = Box<dyn Fn(&[u8]) -> Option<usize> + Send>;

pub struct Blocks {
    /// Its head holds what has been read and not yet handed on.
    text: Text,
    cut: Cut,
    line_end: u8,
    next_line: u64,
    has_ended: bool,
}

pub fn count_lines(bytes: &[u8], line_end: u8) -> u64 {
    memchr::memchr_iter(line_end, bytes).count() as u64
}

impl Blocks {
    pub fn new(text: Text, line_end: u8, cut: Cut) -> Self {
        Self { next_line: text.first_line, text, cut, line_end, has_ended: false }
    }

    pub fn has_more(&self) -> bool {
        !self.has_ended
    }

    /// The block from which the sample is taken.
    pub fn first(&mut self) -> Result<Block> {
        let mut first = self.next_block()?;
        while !self.text.is_live
            && !first.is_last
            && self.next_line <= FIRST_BLOCK_LINES
            && first.bytes.len() < MAX_ROW_BYTES
        {
            let next = self.next_block()?;
            first.bytes.extend(next.bytes);
            first.is_last = next.is_last;
        }
        Ok(first)
    }

    /// One job for `first` and one for each later block. `rows` visits a block's rows.
    pub fn into_jobs(
        mut self,
        first: Block,
        shape: RowShape,
        rows: impl Fn(&Block, Visit<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Jobs {
        let shared = Arc::new((shape, rows));
        let later = std::iter::from_fn(move || self.has_more().then(|| self.next_block()));
        Box::new([Ok(first)].into_iter().chain(later).enumerate().map(move |(number, block)| {
            let block = block?;
            let shared = shared.clone();
            let job = move |emit: Emit<'_>| {
                let (shape, rows) = &*shared;
                shape.read(number == 0, emit, &mut |visit| rows(&block, visit))
            };
            Ok(Box::new(job) as Job)
        }))
    }

    fn next_block(&mut self) -> Result<Block> {
        // Set first, so that no block is read after an error.
        self.has_ended = true;
        let mut end = self.text.is_live.then(|| (self.cut)(&self.text.head)).flatten();
        while end.is_none() && self.text.rest.is_some() {
            if self.text.head.len() > MAX_ROW_BYTES {
                let cause = format!("a row is limited to {} MiB", MAX_ROW_BYTES >> 20);
                return Err(refusal!(at self.next_line; cause, "; is a quote or a bracket not closed?"));
            }
            self.read_more()?;
            end = (self.cut)(&self.text.head);
        }
        let end = end.filter(|_| self.text.rest.is_some());
        let later = end.map(|end| self.text.head.split_off(end)).unwrap_or_default();
        let block = Block {
            bytes: std::mem::replace(&mut self.text.head, later),
            first_line: self.next_line,
            is_last: end.is_none(),
        };
        self.next_line += count_lines(&block.bytes, self.line_end);
        self.has_ended = block.is_last;
        Ok(block)
    }

    fn read_more(&mut self) -> io::Result<()> {
        let Text { head, rest: Some(rest), is_live, .. } = &mut self.text else { return Ok(()) };
        let has_ended = if *is_live {
            let mut arrived = [0; 1 << 14];
            let count = rest.read(&mut arrived)?;
            head.extend(&arrived[..count]);
            count == 0
        } else {
            head.reserve(BLOCK_BYTES);
            rest.take(BLOCK_BYTES as u64).read_to_end(head)? < BLOCK_BYTES
        };
        self.text.rest.take_if(|_| has_ended);
        Ok(())
    }
}
