//! Lets one test run against both stores.

use std::path::PathBuf;

use tempfile::TempDir;

use crate::support::{PATIENCE, Server, postgres::Postgres};

pub enum Store {
    Sqlite(TempDir),
    Postgres(Postgres),
}

impl Store {
    pub fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub fn file(folder: &TempDir) -> PathBuf {
        folder.path().join("series.db")
    }

    /// Another replica on this store.
    pub fn serve(&self) -> Server {
        Server::start(&match self {
            Self::Sqlite(folder) => format!("--store {}", Self::file(folder).display()),
            Self::Postgres(cluster) => format!("--store {}", cluster.url()),
        })
    }

    /// The result of a query that counts. `@` stands for the tables' prefix.
    pub async fn number(&self, sql: &str) -> i64 {
        tokio::task::yield_now().await;
        match self {
            Self::Sqlite(folder) => rusqlite::Connection::open(Self::file(folder))
                .unwrap()
                .query_row(&sql.replace('@', ""), [], |row| row.get(0))
                .unwrap(),
            Self::Postgres(cluster) => {
                cluster.client().await.query_one(&sql.replace('@', "profit_"), &[]).await.unwrap().get(0)
            }
        }
    }

    pub async fn wait_for_number(&self, sql: &str, expected: i64) {
        tokio::time::timeout(PATIENCE, async { while self.number(sql).await != expected {} }).await.expect(sql);
    }

    /// Changes the database behind the server's back. `@` stands for the tables' prefix.
    pub async fn execute(&self, sql: &str) {
        assert!(self.try_execute(sql).await, "{sql:.200}");
    }

    pub async fn try_execute(&self, sql: &str) -> bool {
        match self {
            Self::Sqlite(folder) => {
                rusqlite::Connection::open(Self::file(folder)).unwrap().execute_batch(&sql.replace('@', "")).is_ok()
            }
            Self::Postgres(cluster) => cluster.client().await.batch_execute(&sql.replace('@', "profit_")).await.is_ok(),
        }
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self, Self::Sqlite(_))
    }
}

/// Makes a test for each store out of each `async fn(Store)`.
macro_rules! on_both_stores {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::{stores::Store, support::postgres::Postgres};

            #[tokio::test(flavor = "multi_thread")]
            async fn sqlite() {
                super::$test(Store::sqlite()).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs PostgreSQL"]
            async fn postgres() {
                super::$test(Store::Postgres(Postgres::start())).await;
            }
        }
    )+};
}
pub(crate) use on_both_stores;
