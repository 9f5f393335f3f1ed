//! Which database `--store` names.

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
};

use anyhow::{bail, ensure};

use super::{
    interface::Store,
    postgres::{self, Target, has_keywords},
    sqlite,
};

/// Where series are kept. It prints without a password.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Arc<Target>),
}

impl Location {
    /// Touches nothing until the store is first used.
    pub fn store(&self) -> Arc<dyn Store> {
        match self {
            Self::Sqlite(path) => Arc::new(sqlite::Sqlite::new(path)),
            Self::Postgres(target) => Arc::new(postgres::Postgres::new(target.clone())),
        }
    }

    /// Whether using it would create no file.
    pub fn exists(&self) -> bool {
        !matches!(self, Self::Sqlite(path) if !path.exists())
    }
}

impl FromStr for Location {
    type Err = anyhow::Error;

    /// Errors never quote `text`, which may hold a password.
    fn from_str(text: &str) -> anyhow::Result<Self> {
        match text.split_once("://") {
            Some(("postgres" | "postgresql", address)) => Ok(Self::Postgres(Arc::new(Target::new(address)?))),
            None if has_keywords(text) => bail!("write PostgreSQL's settings as a URL: postgres://USER@HOST/DBNAME"),
            None if !text.is_empty() => {
                ensure!(
                    Path::new(".").join(text).parent().is_some_and(Path::is_dir),
                    "the file's folder does not exist"
                );
                Ok(Self::Sqlite(text.into()))
            }
            _ => bail!("expected the path of a SQLite file, or a postgres:// URL"),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Postgres(target) => target.fmt(f),
        }
    }
}
