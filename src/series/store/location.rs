//! Which database `--store` names.

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
};

use super::{interface::Store, postgres, postgres_tls, sqlite};

/// Where series are kept. It prints without a password.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Box<postgres_tls::Target>),
}

impl Location {
    /// Touches nothing until the store is first used.
    pub(in crate::series) fn store(&self) -> Arc<dyn Store> {
        match self {
            Self::Sqlite(path) => Arc::new(sqlite::Sqlite::new(path)),
            Self::Postgres(target) => Arc::new(postgres::Postgres::new(target)),
        }
    }

    /// Whether using it would create no file.
    pub fn exists(&self) -> bool {
        !matches!(self, Self::Sqlite(path) if !path.exists())
    }
}

impl FromStr for Location {
    type Err = String;

    /// Errors never quote `text`, which may hold a password.
    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(Box::new(text.parse()?))),
            None if !text.is_empty() && !text.contains("password=") => match Path::new(".").join(text).parent() {
                Some(folder) if folder.is_dir() => Ok(Self::Sqlite(text.into())),
                _ => Err("the file's folder does not exist".into()),
            },
            _ => Err("expected the path of a SQLite file, or a postgres:// URL".into()),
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
