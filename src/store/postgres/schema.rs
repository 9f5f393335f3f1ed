//! Readies a new connection, and the database if that is new or of an older format.

use tokio_postgres::{Client, Row};

use crate::store::{
    StoreError,
    format::VERSION,
    interface::{Migrations, StoreResult, check_version, migrations_from},
};

/// "PRFT": the advisory lock under which one replica creates or migrates the tables.
const SCHEMA_LOCK: i64 = 0x5052_4654;

/// An acknowledgement needs a synchronous commit. Its level is set even where it is right already, since a session that
/// has not set it follows a reload. The warning of a commit that no standby has must get through, and the
/// compare-and-set needs this isolation. A replica that hangs while it holds a series must not hold up the others.
const SESSION_SETTINGS: &str = "
    SELECT set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false);
    SET client_min_messages = warning;
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '30s'";

const MIGRATIONS: Migrations = [
    include_str!("from_1.sql"),
    concat!(include_str!("from_2.sql"), include_str!("books.sql"), include_str!("adopt_books.sql")),
];

pub const READ_VERSION: &str = "SELECT version FROM profit_format";

/// The version in the rows that [`READ_VERSION`] gave.
pub fn version(rows: &[Row]) -> StoreResult<i32> {
    let [row] = rows else {
        return Err(StoreError::Unusable(format!(
            "profit_format has {} rows, as after a restore over existing tables; restore again with pg_restore --clean",
            rows.len()
        )));
    };
    Ok(row.try_get(0)?)
}

pub async fn prepare(client: &mut Client) -> StoreResult<()> {
    client.batch_execute(SESSION_SETTINGS).await?;
    let transaction = client.transaction().await?;
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&SCHEMA_LOCK]).await?;
    let exists = "SELECT FROM pg_tables WHERE tablename = 'profit_format' AND schemaname = ANY(current_schemas(false))";
    if transaction.query(exists, &[]).await?.is_empty() {
        transaction.batch_execute(include_str!("tables.sql")).await?;
        transaction.batch_execute(include_str!("books.sql")).await?;
        transaction.execute("INSERT INTO profit_format VALUES ($1)", &[&VERSION]).await?;
    }
    let found = version(&transaction.query(READ_VERSION, &[]).await?)?;
    match migrations_from(found, &MIGRATIONS) {
        [] => check_version(found)?,
        migrations => {
            transaction.batch_execute(&migrations.concat()).await?;
            // A table without a key cannot otherwise be updated while it is in a publication.
            transaction.batch_execute("ALTER TABLE profit_format REPLICA IDENTITY FULL").await?;
            transaction.execute("UPDATE profit_format SET version = $1", &[&VERSION]).await?;
        }
    }
    Ok(transaction.commit().await?)
}
