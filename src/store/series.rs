//! The statements about series that both databases run alike.

use std::ops::Range;

use super::statement::{Statement, Value, Weight};

/// A solver's saved state. Saving it replaces the series' checkpoint in the same slot.
#[derive(Debug)]
pub struct Checkpoint {
    pub slot: i64,
    pub next_index: u64,
    pub bytes: Vec<u8>,
}

#[derive(Debug)]
pub struct Block {
    pub first_index: u64,
    pub bytes: Vec<u8>,
}

pub const FIND: &str = "SELECT id, full_name, rules, next_index, totals, merge_count, merged_index FROM @series";

/// Follows [`FIND`].
pub const IN_NAME_RANGE: &str = "WHERE full_name >= $1 AND full_name < $2 ORDER BY full_name LIMIT $3";

pub const INSERT: &str = "INSERT INTO @series (full_name, rules) VALUES ($1, $2) ON CONFLICT DO NOTHING";

pub const CHECKPOINT: &str = "
    SELECT bytes FROM @checkpoints
    WHERE series_id = (SELECT id FROM @series WHERE id = $1 AND revision = $2) AND slot = (
        SELECT slot FROM @checkpoints WHERE series_id = $1 AND next_index <= $3 ORDER BY next_index DESC LIMIT 1
    )";

/// The sizes are added up first, so that no block beyond the limit in bytes is read.
pub const BLOCKS: &str = "
    SELECT first_index, (SELECT bytes FROM @blocks WHERE series_id = $1 AND first_index = page.first_index)
    FROM (
        SELECT first_index, length(bytes) AS size, sum(length(bytes)) OVER (ORDER BY first_index) AS total FROM @blocks
        WHERE series_id = $1 AND EXISTS (SELECT 1 FROM @series WHERE id = $1 AND revision = $2) AND first_index < $4
        AND first_index >= (SELECT max(first_index) FROM @blocks WHERE series_id = $1 AND first_index <= $3)
        ORDER BY first_index LIMIT $5
    ) AS page
    WHERE total <= $6 OR total = size ORDER BY first_index";

pub const FORGET_REMOVALS: &str = "
    DELETE FROM @removals WHERE NOT EXISTS (
        SELECT 1 FROM @blocks WHERE series_id = @removals.series_id AND first_index < @removals.before_index
    )";

/// Until its transaction ends, nobody else can change the series.
pub fn hold(series_id: i64) -> Statement {
    Statement::new("SELECT id FROM @series WHERE id = $1 /*FOR NO KEY UPDATE*/", [series_id.into()])
}

/// Gives the series' id. Until its transaction ends, nobody can begin a book of it either.
pub fn hold_for_deletion(name: &str) -> Statement {
    Statement::new("SELECT id FROM @series WHERE full_name = $1 /*FOR UPDATE*/", [name.into()])
}

/// Collects the steps that change one series while it is held.
pub struct Rewrite {
    series_id: i64,
    pub statements: Vec<Statement>,
}

impl Rewrite {
    pub fn of(series_id: i64) -> Self {
        Self { series_id, statements: Vec::new() }
    }

    fn add(&mut self, sql: &'static str, numbers: &[u64], bytes: Option<Vec<u8>>) -> &mut Statement {
        let values = [self.series_id.into()].into_iter().chain(numbers.iter().copied().map(Value::from));
        let values = values.chain(bytes.map(Value::from)).collect();
        self.statements.push_mut(Statement { sql, values, weight: Weight::Light })
    }

    /// Puts `blocks` in the place of those that start within `ticks`.
    pub fn replace_blocks(&mut self, ticks: Range<u64>, blocks: impl IntoIterator<Item = Block>) {
        self.add(
            "DELETE FROM @blocks WHERE series_id = $1 AND first_index >= $2 AND first_index < $3",
            &[ticks.start, ticks.end],
            None,
        );
        for Block { first_index, bytes } in blocks {
            self.add("INSERT INTO @blocks VALUES ($1, $2, $3)", &[first_index], Some(bytes)).weight = Weight::Adding;
        }
    }

    /// Leaves the blocks that start before `index` to be purged.
    pub fn remove_blocks_later(&mut self, index: u64) {
        self.add("INSERT INTO @removals VALUES ($1, $2) ON CONFLICT DO NOTHING", &[index], None);
    }

    /// Notes that the blocks are cut differently, and where the next merge is to start.
    pub fn set_merged_index(&mut self, index: u64) {
        self.add("UPDATE @series SET merge_count = merge_count + 1, merged_index = $2 WHERE id = $1", &[index], None);
    }

    pub fn revise(&mut self, revision: u64, next_index: u64, totals: Vec<u8>) {
        let sql = "UPDATE @series SET revision = $2, next_index = $3, totals = $4 WHERE id = $1";
        self.add(sql, &[revision, next_index], Some(totals));
    }

    /// Drops the checkpoints that were saved after the offset `index`, and adds `checkpoints`.
    pub fn replace_checkpoints(&mut self, index: u64, checkpoints: impl IntoIterator<Item = Checkpoint>) {
        self.add("DELETE FROM @checkpoints WHERE series_id = $1 AND next_index > $2", &[index], None);
        for Checkpoint { slot, next_index, bytes } in checkpoints {
            self.add(SAVE_CHECKPOINT, &[slot.cast_unsigned(), next_index], Some(bytes)).weight = Weight::Optional;
        }
    }

    /// Its blocks are left to be purged.
    pub fn delete(&mut self) {
        self.remove_blocks_later(i64::MAX.cast_unsigned());
        self.add("DELETE FROM @series WHERE id = $1", &[], None);
    }
}

pub const SAVE_CHECKPOINT: &str = "
    INSERT INTO @checkpoints VALUES ($1, $2, $3, $4)
    ON CONFLICT (series_id, slot) DO UPDATE SET next_index = excluded.next_index, bytes = excluded.bytes";
