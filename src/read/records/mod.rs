//! Every format as rows of text cells, so that one reader serves them all.

mod delimited;
mod json;
mod json_document;
mod parquet;
mod separator;

use std::io::{self, BufRead, BufReader, Cursor, Read};

use anyhow::bail;
use csv::ByteRecord;

use super::{Options, Source};

/// Rows on which the layout is judged.
pub const SAMPLE_ROWS: usize = 4000;
const SAMPLE_BYTES: u64 = 1 << 18;
/// A live feed that has shown no number in this many lines is judged as it stands.
const MAX_LIVE_HEAD_LINES: usize = 100;

/// One row, and where it stands.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub cells: ByteRecord,
    /// A line of text, or a row of Parquet.
    pub line: u64,
}

impl Record {
    /// Trimmed, and empty where the row is too short.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).unwrap_or_default().trim_ascii()
    }

    pub fn filled(&self) -> impl Iterator<Item = &[u8]> {
        self.cells.iter().map(<[u8]>::trim_ascii).filter(|cell| !cell.is_empty())
    }
}

pub trait Records {
    /// Fills `record`, or returns `false` at the end.
    fn read(&mut self, record: &mut Record) -> anyhow::Result<bool>;
}

/// An open file.
pub struct Table {
    pub records: Box<dyn Records>,
    /// The first rows, already read.
    pub sample: Vec<Record>,
    /// The columns' names where the format has them apart from its rows.
    pub names: Option<Vec<String>>,
    /// Set for delimited text, whose numbers may be in any style.
    pub separator: Option<u8>,
}

type Bytes = Box<dyn BufRead + Send>;

/// With `live`, nothing is read past the first row of prices.
pub fn open(source: Source, options: &Options, live: bool) -> anyhow::Result<Table> {
    let (mut bytes, mut file): (Bytes, _) = (Box::new(BufReader::with_capacity(1 << 16, source.bytes)), source.file);
    if bytes.fill_buf()?.starts_with(b"\x1f\x8b") {
        (bytes, file) = (Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(bytes))), None);
    }
    match bytes.fill_buf()? {
        [b'P', b'A', b'R', b'1', ..] => return parquet::open(bytes, file),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            bail!("this is a workbook or a zip archive; unpack it, or save it as CSV")
        }
        _ => {}
    }
    let mut text = BufReader::with_capacity(1 << 16, crate::text::decode(bytes));
    let head = read_head(&mut text, live)?;
    if head.contains(&0) && head.iter().filter(|&&byte| byte == 0).count() > head.len() / 64 {
        bail!("this is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as CSV in UTF-8");
    }
    if let [b'`' | b'/' | b'#', rest @ ..] = &head[..]
        && rest.splitn(2, |&byte| byte == b'\n').nth(1).is_some_and(json::begins)
    {
        bail!("line 1: JSON has no comments or code fences; remove them");
    }
    let sample_rows = if live { 0 } else { SAMPLE_ROWS };
    let whole = |head: Vec<u8>| -> Bytes { Box::new(Cursor::new(head).chain(text)) };
    if json::begins(&head) {
        json::open(head, whole, sample_rows)
    } else {
        delimited::open(head, whole, options, sample_rows)
    }
}

/// Whole lines from the start.
fn read_head(text: &mut impl BufRead, live: bool) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    if !live {
        text.take(SAMPLE_BYTES).read_to_end(&mut head)?;
        text.take(SAMPLE_BYTES).read_until(b'\n', &mut head)?;
        return Ok(head);
    }
    // A first line that begins with a word may be a title, whatever numbers it has.
    for _ in 0..MAX_LIVE_HEAD_LINES {
        let start = head.len();
        if text.take(SAMPLE_BYTES).read_until(b'\n', &mut head)? == 0
            || json::begins(&head)
            || (separator::holds_a_number(&head[start..]) && (start > 0 || !head[0].is_ascii_alphabetic()))
        {
            break;
        }
    }
    Ok(head)
}

/// Reads on while `wanted` says so of the rows so far.
fn take_sample(records: &mut dyn Records, wanted: impl Fn(&[Record]) -> bool) -> anyhow::Result<Vec<Record>> {
    let (mut sample, mut record) = (Vec::new(), Record::default());
    while wanted(&sample) && records.read(&mut record)? {
        sample.push(record.clone());
    }
    Ok(sample)
}
