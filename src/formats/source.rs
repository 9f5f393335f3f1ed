//! Where the bytes come from.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
    path::Path,
};

use tempfile::SpooledTempFile;

/// A stream that must be read from its end is first copied: to memory up to this size, and past that to a file.
pub(super) const IN_MEMORY_BYTES: usize = 8 << 20;
const BUFFER_BYTES: usize = 1 << 16;

pub trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// A named stream of bytes.
pub struct Source {
    /// For messages.
    pub name: String,
    /// Known for a regular file.
    pub size: Option<u64>,
    pub bytes: Box<dyn BufRead + Send>,
    /// The same bytes, where they can be read in any order.
    file: Option<File>,
}

impl Source {
    pub fn file(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let size = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        let seekable = size.map(|_| file.try_clone()).transpose()?;
        Ok(Self { size, file: seekable, ..Self::stream(path.display().to_string(), file) })
    }

    pub fn stream(name: String, bytes: impl Read + Send + 'static) -> Self {
        Self { name, size: None, bytes: Box::new(BufReader::with_capacity(BUFFER_BYTES, bytes)), file: None }
    }

    /// For formats that are not read from front to back. Nothing may have been consumed yet.
    pub(super) fn into_seekable(mut self) -> io::Result<Box<dyn Seekable>> {
        let mut seekable: Box<dyn Seekable> = match self.file {
            Some(file) => Box::new(file),
            None => Box::new(copy_to_temporary(&mut self.bytes)?),
        };
        seekable.rewind().map(|()| seekable)
    }
}

pub(super) fn copy_to_temporary(bytes: &mut dyn Read) -> io::Result<SpooledTempFile> {
    let mut copy = SpooledTempFile::new(IN_MEMORY_BYTES);
    io::copy(bytes, &mut copy)?;
    copy.rewind().map(|()| copy)
}
