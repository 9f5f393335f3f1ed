//! Bytes to text, for every file that people write or save.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

/// UTF-8 from UTF-8 or UTF-16, without a byte-order mark. Bytes of other encodings pass unchanged.
pub fn decode(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn read_to_string(path: &Path) -> io::Result<String> {
    io::read_to_string(decode(File::open(path)?))
}
