//! Cuts text into blocks of whole rows, which can then be decoded side by side.

use std::{
    io::{self, Read},
    sync::Arc,
};

use anyhow::bail;

use crate::read::{
    cells::record::{SAMPLE_ROWS, Visit},
    layout::Layout,
    parallel::{Job, Jobs},
    rows::{Emit, decode},
};

/// Far above real rows: one with ten thousand prices takes about a hundredth of this.
pub const MAX_ROW_BYTES: usize = 8 << 20;
const BLOCK_BYTES: usize = 1 << 19;
/// The first block is lengthened, within the limit on a row, until it has this many lines for the sample.
const FIRST_BLOCK_LINES: u64 = SAMPLE_ROWS as u64;

/// Text whose start has been looked at.
pub struct Text {
    pub head: Vec<u8>,
    /// `None` where the head is all there is.
    pub rest: Option<Box<dyn Read + Send>>,
    /// Whether rows must be handed on as they arrive.
    pub live: bool,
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
        Self { text, cut, line_end, next_line: 1, has_ended: false }
    }

    pub fn has_more(&self) -> bool {
        !self.has_ended
    }

    /// The block from which the sample is taken.
    pub fn first(&mut self) -> anyhow::Result<Block> {
        let mut first = self.next_block()?;
        while !self.text.live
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
        layout: Arc<Layout>,
        rows: impl Fn(&Block, Visit<'_>) -> anyhow::Result<()> + Send + Sync + 'static,
    ) -> Jobs {
        let (rows, mut skip) = (Arc::new(rows), layout.rows_above);
        let later = std::iter::from_fn(move || self.has_more().then(|| self.next_block()));
        Box::new([Ok(first)].into_iter().chain(later).map(move |block| {
            let (block, layout, rows, skip) = (block?, layout.clone(), rows.clone(), std::mem::take(&mut skip));
            Ok(Box::new(move |emit: Emit<'_>| decode(&layout, skip, emit, &mut |visit| rows(&block, visit))) as Job)
        }))
    }

    fn next_block(&mut self) -> anyhow::Result<Block> {
        // Set first, so that no block is read after an error.
        self.has_ended = true;
        let mut end = self.text.live.then(|| (self.cut)(&self.text.head)).flatten();
        while end.is_none() && self.text.rest.is_some() {
            if self.text.head.len() > MAX_ROW_BYTES {
                let limit = MAX_ROW_BYTES >> 20;
                bail!("line {}: a row is limited to {limit} MiB; is a quote or a bracket not closed?", self.next_line);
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
        let Text { head, rest: Some(rest), live } = &mut self.text else { return Ok(()) };
        let has_ended = if *live {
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
