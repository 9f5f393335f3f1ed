//! Tells binary formats by their first bytes.

use crate::table::{Result, refusal};

pub enum Format {
    Gzip,
    Zstd,
    /// An archive, or a newer workbook.
    Zip,
    OldWorkbook,
    Parquet,
    /// Anything else may be text.
    Unknown,
}

/// Formats that people keep prices in, and that we do not read.
const UNREAD: [(&[u8], &str); 16] = [
    (b"ARROW1", "an Arrow or Feather file"),
    (b"FEA1", "an Arrow or Feather file"),
    (b"\xff\xff\xff\xff", "an Arrow stream"),
    (b"\x89HDF", "an HDF5 file"),
    (b"SQLite format 3\0", "a SQLite database"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"\x80\x04\x95", "a Python pickle"),
    (b"\x80\x05\x95", "a Python pickle"),
    (b"ORC\n", "an ORC file"),
    (b"Obj\x01", "an Avro file"),
    (b"%PDF-", "a PDF document"),
    (b"\xfd7zXZ\0", "an xz archive"),
    (b"BZh91AY", "a bzip2 archive"),
    (b"7z\xbc\xaf", "a 7z archive"),
    (b"Rar!\x1a", "a RAR archive"),
    (b"\x04\x22\x4d\x18", "an LZ4 archive"),
];

/// Refuses a format that we know and do not read.
pub fn format_of(start: &[u8]) -> Result<Format> {
    let is_tar = start.get(257..262) == Some(b"ustar");
    let unread = UNREAD.iter().find(|(signature, _)| start.starts_with(signature)).map(|format| format.1);
    if let Some(name) = unread.or(is_tar.then_some("a tar archive")) {
        return Err(refusal!(format!("this is {name}, which cannot be read; save the table as CSV, JSON or Parquet")));
    }
    Ok(match start {
        [0x1f, 0x8b, ..] => Format::Gzip,
        // Some tools begin with a frame that is meant to be skipped.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Format::Zstd,
        [b'P', b'K', 3, 4, ..] => Format::Zip,
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Format::OldWorkbook,
        [b'P', b'A', b'R', b'1', ..] => Format::Parquet,
        _ => Format::Unknown,
    })
}

/// Whether control characters are too common in `head` for it to be text.
pub fn is_binary(head: &[u8]) -> bool {
    let is_control = |byte: &&u8| byte.is_ascii_control() && !b"\t\n\r\x0c\x1a\x1b".contains(byte);
    head.iter().filter(is_control).count() > head.len() / 64
}
