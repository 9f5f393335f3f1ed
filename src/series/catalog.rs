//! The series of one store: creating, finding, listing and deleting them.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
    sync::Arc,
};

use super::{error::SeriesError, names::Names};
use crate::{
    model::{Error, Field, Rules, Terms, Totals},
    resources::tasks,
    store::{
        Merges, Rewrite, Row, Store, StoreResult, Version, books,
        format::{Edition, Unreadable, decode_rules, decode_totals, encode_rules},
        series::hold_for_deletion,
    },
};

pub const MAX_NAME_BYTES: usize = 1024;

/// A series as it stood when it was read.
#[derive(Clone, Debug)]
pub struct Series {
    pub id: i64,
    pub name: String,
    pub rules: Rules,
    /// Their tick count is the next offset.
    pub totals: Totals,
    pub edition: Edition,
    pub(super) merges: Merges,
}

impl Series {
    /// The indices of its stored ticks.
    pub fn ticks(&self) -> Range<u64> {
        self.edition.first_index..self.totals.tick_count
    }

    pub fn version(&self) -> Version {
        Version { series_id: self.id, revision: self.edition.revision }
    }

    /// The error for a caller that last saw it at `revision`.
    pub fn changed_since(&self, revision: u64) -> SeriesError {
        self.changed_from(self.edition.corrections.since(revision))
    }

    /// The error for a caller that knew a deleted series of the same name. None of its ticks are as they were.
    pub fn created_again(&self) -> SeriesError {
        self.changed_from(Some(self.edition.first_index))
    }

    fn changed_from(&self, changed_index: Option<u64>) -> SeriesError {
        SeriesError::Changed {
            name: self.name.clone(),
            series_id: self.id.cast_unsigned(),
            revision: self.edition.revision,
            first_index: self.edition.first_index,
            next_offset: self.totals.tick_count,
            changed_index,
        }
    }

    /// The error for ticks that are not all stored.
    pub(super) fn lacks(&self, offset: u64) -> SeriesError {
        let Range { start: first_index, end: next_offset } = self.ticks();
        SeriesError::Outside { name: self.name.clone(), offset, first_index, next_offset }
    }

    /// `terms` on this series' grid, or its own rules.
    pub fn other_rules(&self, terms: Option<Terms>) -> Result<Rules, Error> {
        let (Some(terms), scale) = (terms, self.rules.grid_scale()) else { return Ok(self.rules.clone()) };
        if terms.scale.is_some_and(|other| other != scale) {
            return Err(Error::invalid(
                Field::Rule("scale"),
                format!("a series keeps its scale, here {scale}; leave it out"),
            ));
        }
        Terms { scale: Some(scale), ..terms }.check()
    }
}

impl TryFrom<Row> for Series {
    type Error = SeriesError;

    fn try_from(row: Row) -> Result<Self, SeriesError> {
        let name = String::from_utf8_lossy(&row.name).into_owned();
        let unreadable = |fault: Unreadable| fault.of(format_args!("series {name:?}"));
        let rules = decode_rules(&name, &row.rules).map_err(unreadable)?;
        let (totals, edition) = decode_totals(row.id, row.tick_count, &row.totals).map_err(unreadable)?;
        // Under order limits a new series has a volume of 0, though it has no totals record yet.
        let volume = rules.terms().order_limit().map(|_| totals.volume.unwrap_or_default());
        let terms = rules.terms();
        // Older totals do not say what was held, but a default that was broken shows it to be unlike.
        let is_unset = |rule| match rule {
            "direction" => terms.direction.is_none(),
            "max_position" => terms.max_position.is_none(),
            _ => false,
        };
        let is_unlike =
            totals.held.map_or_else(|| totals.broken_rules.names().any(is_unset), |held| held.is_unlike(terms));
        Ok(Self {
            id: row.id,
            name,
            rules,
            totals: Totals { volume, is_unlike, ..totals },
            edition,
            merges: row.merges,
        })
    }
}

#[derive(Clone)]
pub struct Catalog {
    pub store: Arc<dyn Store>,
}

/// As much of `name` as a series' name may have, for errors and logs.
pub fn clipped_name(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

/// For the name of a series or of an account. `field` is the input that has it.
pub fn check_name(field: &'static str, name: &str) -> Result<(), Error> {
    match name.len() {
        1..=MAX_NAME_BYTES => Ok(()),
        length => Err(Error::invalid(Field::Other(field), format!("has {length} bytes; use 1 to {MAX_NAME_BYTES}"))),
    }
}

pub fn check_prefix(field: &'static str, prefix: &str) -> Result<(), Error> {
    match prefix.len() {
        ..=MAX_NAME_BYTES => Ok(()),
        _ => Err(Error::invalid(Field::Other(field), format!("is longer than a name's {MAX_NAME_BYTES} bytes"))),
    }
}

impl Catalog {
    pub(super) fn new(store: Arc<dyn Store>) -> Self {
        Self { store }
    }

    /// Also says whether this call made it.
    pub(super) async fn create(&self, name: &str, rules: Rules) -> Result<(Series, bool), SeriesError> {
        check_name("name", name)?;
        loop {
            let is_new = self.store.insert(name, encode_rules(name, &rules)).await?;
            match self.get(name).await {
                // It was deleted in between, so the name is free again.
                Err(SeriesError::NotFound(_)) => {}
                Ok(series) if !series.rules.terms().mean_the_same(rules.terms()) => {
                    return Err(SeriesError::OtherRules(series.name));
                }
                found => return Ok((found?, is_new)),
            }
        }
    }

    pub async fn get(&self, name: &str) -> Result<Series, SeriesError> {
        check_name("name", name)?;
        self.store.find(vec![name.into()]).await?.pop().ok_or_else(|| SeriesError::NotFound(name.into()))?.try_into()
    }

    /// `series` as it stands now, unless it has been deleted, corrected or trimmed since.
    pub async fn refresh(&self, series: &Series) -> Result<Series, SeriesError> {
        match self.get(&series.name).await? {
            now if now.id != series.id => Err(SeriesError::NotFound(now.name)),
            now if now.version() != series.version() => Err(now.changed_since(series.edition.revision)),
            now => Ok(now),
        }
    }

    /// Those of `names` that exist. One that cannot be read does not keep the others from being.
    pub async fn find(
        &self,
        names: impl Iterator<Item = &str>,
    ) -> StoreResult<HashMap<String, Result<Series, SeriesError>>> {
        let rows = self.store.find(BTreeSet::from_iter(names).into_iter().map(Vec::from).collect()).await?.into_iter();
        Ok(rows.map(|row| (String::from_utf8_lossy(&row.name).into_owned(), row.try_into())).collect())
    }

    /// The first `limit` series that have one of `names`.
    pub async fn list(&self, names: &Names, limit: u32) -> Result<Vec<Series>, SeriesError> {
        let mut rows = Vec::new();
        for range in names.ranges() {
            if let wanted @ 1.. = limit - rows.len() as u32 {
                rows.extend(self.store.list(range.clone(), wanted).await?);
            }
        }
        rows.into_iter().map(Series::try_from).collect()
    }

    /// Whatever any replica still caches of the series fails its next compare-and-set.
    pub async fn delete(&self, name: &str) -> Result<(), SeriesError> {
        check_name("name", name)?;
        let mut transaction = self.store.begin().await?;
        let found = transaction.run(vec![hold_for_deletion(name), books::any_of_series(name)]).await?;
        let [mut series, books] = found.try_into().expect("there were two statements");
        let Some(mut row) = series.pop().filter(|_| books.is_empty()) else {
            transaction.commit(Vec::new()).await?;
            return Err(if books.is_empty() { SeriesError::NotFound } else { SeriesError::HasBooks }(name.into()));
        };
        let mut rewrite = Rewrite::of(row.number()?);
        rewrite.delete();
        transaction.commit(rewrite.statements).await?;
        self.tidy();
        Ok(())
    }

    /// Removes the blocks of deleted and trimmed series in the background, and reports a store that does not work.
    pub fn tidy(&self) {
        let store = self.store.clone();
        tasks::spawn(async move {
            while store.purge().await.inspect_err(|error| tracing::error!(%error, "the store failed")) == Ok(true) {}
        });
    }
}
