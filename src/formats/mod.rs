//! Bytes to typed columns. A file's format is told by its content, and nothing here knows what a column is for.

mod archive;
mod blocks;
mod delimited;
mod dialect;
mod guard;
mod head;
mod header;
mod json;
mod parquet;
mod record;
mod rows;
mod separator;
mod signature;
mod source;
#[cfg(test)]
mod tests;
pub mod text;
mod workbook;

use std::io::{BufRead, BufReader};

use archive::Contents;
use blocks::Text;
pub use encoding_rs::Encoding;
use signature::Format;
pub use source::Source;
use workbook::Workbook;

use crate::table::{
    Options, Refusal, Result, Table,
    input::{Body, Sample},
    refusal,
    setting::{ENCODING, FILLS_SHEET, SHEET},
};

/// Such as a gzipped zip file of gzipped text. An archive can be made to hold itself.
const MAX_WRAPPINGS: usize = 4;

/// How to open a file.
#[derive(Clone, Copy)]
pub struct Opening<'a> {
    pub encoding: Option<&'static Encoding>,
    pub sheet: Option<&'a str>,
    /// A column or a decimal mark that the user has named can settle how text is split.
    pub options: &'a Options,
    /// Whether rows must be handed on as they arrive. Nothing is then read past the first one that has a price.
    pub is_live: bool,
}

impl Opening<'_> {
    /// For the table of fills that goes with these prices, in which their sheet and their columns mean nothing.
    pub fn open_fills(self, source: Source, sheet: Option<&str>) -> Result<Table> {
        let options = &Options { decimal: self.options.decimal, ..Options::default() };
        let renamed = |refusal: Refusal| Refusal { problem: SHEET.replaced(refusal.problem, FILLS_SHEET), ..refusal };
        open(source, Opening { sheet, options, ..self }).map_err(renamed)
    }
}

/// Errors name the source.
pub fn open(source: Source, opening: Opening<'_>) -> Result<Table> {
    let name = source.name.clone();
    match unwrap(source, opening) {
        Ok(table) => Ok(Table { name, ..table }),
        Err(refusal) => Err(refusal.in_table(&name)),
    }
}

fn table(sample: Sample, is_large: bool, body: Body) -> Table {
    Table { name: String::new(), sample, body, is_large, spill: Some(tempfile::tempfile) }
}

fn unwrap(mut source: Source, opening: Opening<'_>) -> Result<Table> {
    for _ in 0..MAX_WRAPPINGS {
        let format = signature::format_of(source.bytes.fill_buf()?)?;
        if opening.sheet.is_some() && matches!(format, Format::Parquet | Format::Unknown) {
            return Err(refusal!("this is no workbook, so it has no sheets; leave ", SHEET, " out"));
        }
        let name = source.name.clone();
        source = match format {
            Format::Gzip => Source::stream(name, flate2::bufread::MultiGzDecoder::new(source.bytes)),
            Format::Zstd => Source::stream(name, zstd::Decoder::with_buffer(source.bytes)?),
            Format::Zip => match archive::open(name, source.into_seekable()?)? {
                Contents::Table(table) => table,
                Contents::Workbook(workbook, file) => return open_sheet(workbook, file, opening),
            },
            Format::OldWorkbook => return open_sheet(Workbook::Xls, BufReader::new(source.into_seekable()?), opening),
            Format::Parquet => return parquet::open(source.into_seekable()?),
            Format::Unknown => {
                let text = Box::new(BufReader::new(text::decode(source.bytes, opening.encoding)));
                let text = if opening.is_live { head::of_feed(text, opening.options) } else { head::of_file(text) };
                return open_text(text?, opening.options);
            }
        };
    }
    Err(refusal!(format!("the table is packed {MAX_WRAPPINGS} times over; unpack it")))
}

fn open_sheet(workbook: Workbook, file: workbook::File, opening: Opening<'_>) -> Result<Table> {
    let text = workbook::to_text(workbook, file, opening.sheet)?;
    delimited::open_sheet(head::of_file(Box::new(BufReader::new(text)))?)
}

fn open_text(text: Text, options: &Options) -> Result<Table> {
    let head = &text.head;
    if signature::is_binary(head) {
        let cause = "this is not text, nor a format that can be read; if it is UTF-16, add ";
        return Err(refusal!(cause, ENCODING.to("utf-16")));
    }
    if let [b'`' | b'/' | b'#', rest @ ..] = &head[..]
        && rest.splitn(2, |&byte| byte == b'\n').nth(1).is_some_and(json::begins)
    {
        return Err(refusal!(at 1; "JSON has no comments or code fences; remove them"));
    }
    if json::begins(head) { json::open(text, options) } else { delimited::open(text, options) }
}
