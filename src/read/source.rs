//! Where the bytes come from.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
};

use anyhow::Context;
use indicatif::ProgressBar;

/// A named stream of bytes that reports how far it has been read.
pub struct Source {
    /// For messages.
    pub name: String,
    pub(super) bytes: Box<dyn Read + Send>,
    /// The same bytes, where they can be read in any order.
    pub(super) file: Option<File>,
}

impl Source {
    /// `-` is standard input.
    pub fn open(path: &Path, progress: &ProgressBar) -> anyhow::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self { name: "stdin".into(), bytes: Box::new(progress.wrap_read(io::stdin())), file: None });
        }
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
        let size = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        let seekable = size.inspect(|&size| progress.set_length(size)).map(|_| file.try_clone()).transpose()?;
        Ok(Self { name, bytes: Box::new(progress.wrap_read(file)), file: seekable })
    }

    /// Bytes that are already in memory.
    pub fn memory(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), bytes: Box::new(Cursor::new(bytes)), file: None }
    }
}
