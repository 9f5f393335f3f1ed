//! Tells a file's format by its content, and opens it.

mod blocks;
mod delimited;
mod dialect;
mod json;
mod parquet;
mod separator;
mod table;

use std::io::{self, BufRead, BufReader, Read};

use anyhow::bail;
use blocks::Text;
pub use table::Table;

use super::{options::Options, source::Source};

/// Text on which the format and the separator are judged.
const HEAD_BYTES: u64 = 1 << 18;
/// A live feed that has shown no number in this many lines is judged as it stands.
const MAX_LIVE_HEAD_LINES: usize = 100;

/// With `live`, nothing is read past the first row of prices.
pub fn open(mut source: Source, options: &Options, live: bool) -> anyhow::Result<Table> {
    if source.bytes.fill_buf()?.starts_with(b"\x1f\x8b") {
        source = Source::stream(source.name, flate2::bufread::MultiGzDecoder::new(source.bytes));
    }
    match source.bytes.fill_buf()? {
        [b'P', b'A', b'R', b'1', ..] => return parquet::open(source.into_seekable()?),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            bail!("this is a workbook or a zip archive; unpack it, or save it as CSV")
        }
        _ => {}
    }
    let text = read_head(BufReader::new(crate::text::decode(source.bytes)), live)?;
    let head = &text.head;
    if head.contains(&0) && head.iter().filter(|&&byte| byte == 0).count() > head.len() / 64 {
        bail!("this is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as CSV in UTF-8");
    }
    if let [b'`' | b'/' | b'#', rest @ ..] = &head[..]
        && rest.splitn(2, |&byte| byte == b'\n').nth(1).is_some_and(json::begins)
    {
        bail!("line 1: JSON has no comments or code fences; remove them");
    }
    if json::begins(head) { json::open(text) } else { delimited::open(text, options) }
}

/// Reads whole lines from the start.
fn read_head(mut text: impl BufRead + Send + 'static, live: bool) -> io::Result<Text> {
    let (mut head, mut has_ended) = (Vec::new(), false);
    if !live {
        has_ended = (&mut text).take(HEAD_BYTES).read_to_end(&mut head)? < HEAD_BYTES as usize
            || (&mut text).take(HEAD_BYTES).read_until(b'\n', &mut head)? == 0;
    }
    for _ in (0..MAX_LIVE_HEAD_LINES).filter(|_| live) {
        let start = head.len();
        has_ended = (&mut text).take(HEAD_BYTES).read_until(b'\n', &mut head)? == 0;
        // A first line that begins with a word may be a title, whatever numbers it has.
        if has_ended
            || json::begins(&head)
            || (separator::holds_a_number(&head[start..]) && (start > 0 || !head[0].is_ascii_alphabetic()))
        {
            break;
        }
    }
    Ok(Text { head, rest: (!has_ended).then(|| Box::new(text) as Box<dyn Read + Send>), live })
}
