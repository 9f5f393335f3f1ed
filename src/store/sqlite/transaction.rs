//! Shared statements on SQLite, and a transaction that stays open between them.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use rusqlite::{
    Connection, ToSql, params_from_iter,
    types::{Assign, FromSql, FromSqlResult, ValueRef},
};
use tokio::sync::OwnedMutexGuard;

use super::{
    blocking,
    database::{Database, Purpose, pragma},
    spelled,
};
use crate::store::{
    StoreError,
    interface::{StoreResult, Transaction},
    statement::{Rows, Statement, Value, Weight},
};

impl ToSql for Value {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Number(number) => number.to_sql(place),
            Self::Bytes(bytes) => bytes.to_sql(place),
        }
    }
}

impl FromSql for Value {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self::Number).or_else(|_| Ok(Self::Bytes(value.as_blob()?.into())))
    }
}

pub fn run_all(connection: &Connection, statements: &[Statement]) -> rusqlite::Result<Vec<Rows>> {
    let mut prepared = HashMap::new();
    let mut answers = Vec::with_capacity(statements.len());
    for Statement { sql, values, .. } in statements {
        if !prepared.contains_key(sql) {
            prepared.insert(sql, connection.prepare_cached(&spelled(sql))?);
        }
        let query = prepared.get_mut(sql).expect("it has just been prepared");
        let width = query.column_count();
        let cells =
            |row: &rusqlite::Row<'_>| Ok((0..width).map(|at| row.get(at)).collect::<Result<Vec<_>, _>>()?.into());
        answers.push(query.query_map(params_from_iter(values), cells)?.collect::<Result<_, _>>()?);
    }
    Ok(answers)
}

/// The writing connection, within a transaction.
struct Open {
    slot: OwnedMutexGuard<Option<Database>>,
    /// They are run again if the disk turns out to be full.
    statements: Vec<Statement>,
}

impl Drop for Open {
    fn drop(&mut self) {
        // Closing a connection ends its transaction too.
        self.slot.take_if(|database| database.roll_back().is_err());
    }
}

/// `None` while it is on another thread, and after a failure.
pub struct Writing(Option<Open>);

const BEGUN: &str = "a transaction is not used after it has failed";

impl Writing {
    pub async fn begin(slot: OwnedMutexGuard<Option<Database>>, path: Arc<PathBuf>) -> StoreResult<Self> {
        let mut open = Open { slot, statements: Vec::new() };
        blocking(move || {
            let database = open.slot.take().map_or_else(|| Database::open(&path), Ok)?;
            database.begin()?;
            *open.slot = Some(database);
            Ok(Self(Some(open)))
        })
        .await
    }
}

#[async_trait::async_trait]
impl Transaction for Writing {
    async fn run(&mut self, statements: Vec<Statement>) -> StoreResult<Vec<Rows>> {
        let mut open = self.0.take().expect(BEGUN);
        let (open, answers) = blocking(move || {
            let answers = run_all(&open.slot.as_ref().expect(BEGUN).connection, &statements)?;
            open.statements.extend(statements);
            Ok((open, answers))
        })
        .await?;
        self.0 = Some(open);
        Ok(answers)
    }

    async fn commit(mut self: Box<Self>, last: Vec<Statement>) -> StoreResult<()> {
        let mut open = self.0.take().expect(BEGUN);
        blocking(move || {
            let Open { slot, statements } = &mut open;
            let database = slot.as_ref().expect(BEGUN);
            let mut done_count = statements.len();
            statements.extend(last);
            let is_adding = statements.iter().any(|statement| statement.weight == Weight::Adding);
            let purpose = if is_adding { Purpose::Adding } else { Purpose::MakingRoom };
            let held_version = pragma(&database.connection, "data_version")?;
            database.again_if_full(|is_again| {
                if is_again {
                    // Making room ended the transaction, and so let other processes in.
                    database.begin()?;
                    if pragma(&database.connection, "data_version")? != held_version {
                        return Err(StoreError::Unavailable("another server wrote while room was being made".into()));
                    }
                    statements.retain(|statement| statement.weight != Weight::Optional);
                    done_count = 0;
                }
                database
                    .commit(purpose, is_again, |connection| run_all(connection, &statements[done_count..]).map(drop))
            })
        })
        .await
    }
}
