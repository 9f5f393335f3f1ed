//! An output file that replaces its target only when the whole run has succeeded.

use std::{
    fs::{self, File},
    io::{self, Seek},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use tempfile::NamedTempFile;

pub struct Staged {
    /// With links resolved, so that a link is written through and not replaced.
    pub target: PathBuf,
    temporary: NamedTempFile,
    /// A pipe or a device, which is written to and not replaced.
    special: bool,
}

impl Staged {
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        let staged = || {
            let existing = fs::metadata(path).ok();
            ensure!(!existing.as_ref().is_some_and(fs::Metadata::is_dir), "it is a folder");
            if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
                return Ok(Self { target: path.into(), temporary: NamedTempFile::new()?, special: true });
            }
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let folder = target.parent().filter(|folder| folder.is_dir()).context("its folder does not exist")?;
            // Made as any new file is, so that it gets the usual permissions.
            let temporary =
                tempfile::Builder::new().prefix(".profit-").make_in(folder, |path| File::create_new(path))?;
            existing.map(|existing| temporary.as_file().set_permissions(existing.permissions())).transpose()?;
            Ok(Self { target, temporary, special: false })
        };
        staged().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn file(&self) -> io::Result<File> {
        self.temporary.as_file().try_clone()
    }

    pub fn commit(self) -> anyhow::Result<()> {
        let Self { target, mut temporary, special } = self;
        let result = match special {
            true => temporary.rewind().and_then(|()| io::copy(&mut temporary, &mut File::create(&target)?)).map(drop),
            false => temporary.persist(&target).map(drop).map_err(|failure| failure.error),
        };
        result.with_context(|| format!("cannot write {}", target.display()))
    }
}
