//! Output that reaches its place only when the whole run has succeeded.

use std::{
    fs::{self, File, Metadata},
    io::{self, BufWriter, Seek, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use tempfile::{NamedTempFile, SpooledTempFile};

use super::output_kind::OutputKind;

/// Output for a stream waits in memory up to this size, and past that in a temporary file.
pub const IN_MEMORY_BYTES: usize = 4 << 20;

/// Whether the reader of some output has gone, as `head` does once it has all that it wanted.
pub fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

pub struct Staged {
    /// With links resolved, so that a link is written through and not replaced.
    pub target: PathBuf,
    contents: Contents,
}

enum Contents {
    /// Takes the place of a regular file. It has no name until then, so that an interrupted run leaves nothing behind.
    Replacement(File),
    /// Is added to what a stream has had so far.
    Addition(SpooledTempFile, Stream),
}

enum Stream {
    Stdout,
    Stderr,
    /// A pipe, a device or a descriptor, at the target's path.
    Named,
}

impl Staged {
    pub fn stdout() -> Self {
        Self::addition("stdout".into(), Stream::Stdout)
    }

    /// Refuses to destroy a file that is not an earlier output of this `kind`, unless it may `overwrite` any.
    pub fn create(path: &Path, kind: OutputKind, overwrite: bool) -> anyhow::Result<Self> {
        let staged = || {
            let existing = fs::metadata(path).ok();
            ensure!(!existing.as_ref().is_some_and(Metadata::is_dir), "it is a folder");
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            if let Some(stream) = existing.as_ref().and_then(|existing| stream_at(path, existing)) {
                return Ok(Self::addition(target, stream));
            }
            ensure!(
                overwrite || existing.is_none() || kind.may_replace(path)?,
                "it exists, and is not an earlier output of this kind; give another name, or --overwrite"
            );
            let folder = target.parent().filter(|folder| folder.is_dir()).context("its folder does not exist")?;
            Ok(Self { contents: Contents::Replacement(tempfile::tempfile_in(folder)?), target })
        };
        staged().with_context(|| format!("cannot write {}", path.display()))
    }

    fn addition(target: PathBuf, stream: Stream) -> Self {
        Self { target, contents: Contents::Addition(SpooledTempFile::new(IN_MEMORY_BYTES), stream) }
    }

    pub fn unbuffer(out: BufWriter<Self>) -> io::Result<Self> {
        out.into_inner().map_err(io::IntoInnerError::into_error)
    }

    /// Replaces no file until every output has been written in full.
    pub fn commit_all(mut outputs: Vec<Self>) -> anyhow::Result<()> {
        // Streams go first, since a pager can hold one up until the user interrupts.
        outputs.sort_by_key(|output| matches!(output.contents, Contents::Replacement(_)));
        let (cannot_write, mut copies) = (|target: &Path| format!("cannot write {}", target.display()), Vec::new());
        for Self { target, contents } in outputs {
            match contents.write_out(&target).with_context(|| cannot_write(&target)) {
                Err(error) if is_broken_pipe(&error) => {}
                copy => copies.extend(copy?.map(|copy| (copy, target))),
            }
        }
        for (copy, target) in copies {
            copy.persist(&target).map_err(|failure| failure.error).with_context(|| cannot_write(&target))?;
        }
        Ok(())
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.contents {
            Contents::Replacement(held) => held,
            Contents::Addition(held, _) => held,
        }
    }
}

impl Contents {
    /// Adds to a stream, or returns a file beside `target` that is ready to take its place.
    fn write_out(self, target: &Path) -> io::Result<Option<NamedTempFile>> {
        match self {
            Self::Replacement(mut held) => {
                let folder = target.parent().expect("it was checked");
                // Made as any new file is, so that it gets the usual permissions.
                let mut copy =
                    tempfile::Builder::new().prefix(".profit-").make_in(folder, |path| File::create_new(path))?;
                if let Ok(existing) = fs::metadata(target) {
                    copy.as_file().set_permissions(existing.permissions())?;
                }
                held.rewind()?;
                io::copy(&mut held, copy.as_file_mut()).map(|_| Some(copy))
            }
            Self::Addition(mut held, stream) => {
                let mut out: Box<dyn Write> = match stream {
                    Stream::Stdout => Box::new(io::stdout().lock()),
                    Stream::Stderr => Box::new(io::stderr().lock()),
                    Stream::Named => Box::new(File::options().append(true).open(target)?),
                };
                held.rewind()?;
                io::copy(&mut held, &mut out).and_then(|_| out.flush()).map(|()| None)
            }
        }
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

/// A name such as `/dev/stdout` or `/dev/fd/3` may lead to a regular file that the shell has opened. Replacing that file
/// would lose what it holds, and whatever is still written through the descriptor.
fn stream_at(path: &Path, existing: &Metadata) -> Option<Stream> {
    #[cfg(unix)]
    {
        use std::os::{
            fd::{AsFd, BorrowedFd},
            unix::fs::MetadataExt,
        };
        let is_behind = |descriptor: BorrowedFd<'_>| {
            let open = descriptor.try_clone_to_owned().and_then(|owned| File::from(owned).metadata());
            open.is_ok_and(|open| (open.dev(), open.ino()) == (existing.dev(), existing.ino()))
        };
        if is_behind(io::stdout().as_fd()) {
            return Some(Stream::Stdout);
        } else if is_behind(io::stderr().as_fd()) {
            return Some(Stream::Stderr);
        }
    }
    let folder = |path: &Path| fs::canonicalize(path).ok();
    let is_descriptor = path.parent().and_then(folder).is_some_and(|parent| Some(parent) == folder("/dev/fd".as_ref()));
    (is_descriptor || !existing.is_file()).then_some(Stream::Named)
}
