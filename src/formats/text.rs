//! Bytes to text, for every file that people write or save.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use encoding_rs::Encoding;

/// UTF-8 without a byte-order mark. With no `encoding`, such a mark tells UTF-16, and all other bytes pass unchanged.
pub fn decode(bytes: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().encoding(encoding).utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn read_to_string(path: &Path) -> io::Result<String> {
    io::read_to_string(decode(File::open(path)?, None))
}

pub fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected a label such as windows-1252, shift_jis, gbk or utf-16")
}
