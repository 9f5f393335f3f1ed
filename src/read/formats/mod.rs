//! Tells a file's format by its content, and opens it.

mod archive;
mod blocks;
mod delimited;
mod dialect;
mod guard;
mod json;
mod parquet;
mod separator;
mod signature;
mod table;
mod workbook;

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{bail, ensure};
use archive::Contents;
use blocks::Text;
use signature::Format;
pub use table::Table;
use workbook::Workbook;

use super::{options::Options, source::Source};

/// Text on which the format and the separator are judged.
const HEAD_BYTES: u64 = 1 << 18;
/// A live feed that has shown no number in this many lines is judged as it stands.
const MAX_LIVE_HEAD_LINES: usize = 100;
/// Such as a gzipped zip file of gzipped text. An archive can be made to hold itself.
const MAX_WRAPPINGS: usize = 4;

/// With `live`, nothing is read past the first row of prices.
pub fn open(mut source: Source, options: &Options, live: bool) -> anyhow::Result<Table> {
    for _ in 0..MAX_WRAPPINGS {
        let (format, name) = (signature::format_of(source.bytes.fill_buf()?)?, source.name.clone());
        let is_sheetless = matches!(format, Format::Parquet | Format::Unknown);
        ensure!(
            !is_sheetless || options.sheet.is_none(),
            "this is no workbook, so it has no sheets; leave --sheet out"
        );
        source = match format {
            Format::Gzip => Source::stream(name, flate2::bufread::MultiGzDecoder::new(source.bytes)),
            Format::Zstd => Source::stream(name, zstd::Decoder::with_buffer(source.bytes)?),
            Format::Zip => match archive::open(name, source.into_seekable()?)? {
                Contents::Table(table) => table,
                Contents::Workbook(workbook, file) => return open_sheet(workbook, file, options),
            },
            Format::OldWorkbook => return open_sheet(Workbook::Xls, BufReader::new(source.into_seekable()?), options),
            Format::Parquet => return parquet::open(source.into_seekable()?),
            Format::Unknown => return open_text(source, options, live),
        };
    }
    bail!("the prices are packed {MAX_WRAPPINGS} times over; unpack them")
}

fn open_sheet(workbook: Workbook, file: workbook::File, options: &Options) -> anyhow::Result<Table> {
    let text = workbook::to_text(workbook, file, options.sheet.as_deref())?;
    delimited::open_sheet(read_head(Box::new(BufReader::new(text)), false)?)
}

fn open_text(source: Source, options: &Options, live: bool) -> anyhow::Result<Table> {
    let text = read_head(Box::new(BufReader::new(crate::text::decode(source.bytes, options.encoding))), live)?;
    let head = &text.head;
    ensure!(
        !signature::is_binary(head),
        "this is not text, nor a format that can be read; if it is UTF-16, add --encoding utf-16"
    );
    if let [b'`' | b'/' | b'#', rest @ ..] = &head[..]
        && rest.splitn(2, |&byte| byte == b'\n').nth(1).is_some_and(json::begins)
    {
        bail!("line 1: JSON has no comments or code fences; remove them");
    }
    if json::begins(head) { json::open(text) } else { delimited::open(text, options) }
}

/// Reads whole lines from the start.
fn read_head(mut text: Box<dyn BufRead + Send>, live: bool) -> io::Result<Text> {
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
