//! Where the bytes come from.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read, Seek},
    path::Path,
};

use anyhow::Context;
use indicatif::ProgressBar;
use tempfile::SpooledTempFile;

/// A stream that must be read from its end is first copied: to memory up to this size, and past that to a file.
pub(super) const IN_MEMORY_BYTES: usize = 8 << 20;
const BUFFER_BYTES: usize = 1 << 16;

pub trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// A named stream of bytes that reports how far it has been read.
pub struct Source {
    /// For messages.
    pub name: String,
    pub(super) bytes: Box<dyn BufRead + Send>,
    /// The same bytes, where they can be read in any order.
    file: Option<File>,
}

impl Source {
    /// `-` is standard input.
    pub fn open(path: &Path, progress: &ProgressBar) -> anyhow::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::stream("stdin".into(), progress.wrap_read(io::stdin())));
        }
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
        let size = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        let seekable = size.inspect(|&size| progress.set_length(size)).map(|_| file.try_clone()).transpose()?;
        Ok(Self { file: seekable, ..Self::stream(name, progress.wrap_read(file)) })
    }

    /// Bytes that are already in memory.
    pub fn memory(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), bytes: Box::new(Cursor::new(bytes)), file: None }
    }

    pub(super) fn stream(name: String, bytes: impl Read + Send + 'static) -> Self {
        Self { name, bytes: Box::new(BufReader::with_capacity(BUFFER_BYTES, bytes)), file: None }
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
