//! The statements that both databases run alike. `@` stands for the tables' prefix, and `$1` for the first value.

use std::ops::Range;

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

pub const FIND: &str = "SELECT id, series_name, rules, next_index, totals, merge_count, merged_index FROM @series";

/// Follows [`FIND`].
pub const IN_NAME_RANGE: &str = "WHERE series_name >= $1 AND series_name < $2 ORDER BY series_name LIMIT $3";

pub const INSERT: &str = "INSERT INTO @series (series_name, rules) VALUES ($1, $2) ON CONFLICT DO NOTHING";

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

const INSERT_BLOCK: &str = "INSERT INTO @blocks VALUES ($1, $2, $3)";

/// One step of a change to a series that is held.
pub struct Statement {
    pub sql: &'static str,
    pub numbers: Vec<i64>,
    /// The last value, if there is one after the numbers.
    pub bytes: Option<Vec<u8>>,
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

    fn add(&mut self, sql: &'static str, numbers: &[u64], bytes: Option<Vec<u8>>) {
        let numbers = [self.series_id].into_iter().chain(numbers.iter().map(|number| number.cast_signed())).collect();
        self.statements.push(Statement { sql, numbers, bytes });
    }

    /// Puts `blocks` in the place of those that start within `ticks`.
    pub fn replace_blocks(&mut self, ticks: Range<u64>, blocks: impl IntoIterator<Item = Block>) {
        self.add(
            "DELETE FROM @blocks WHERE series_id = $1 AND first_index >= $2 AND first_index < $3",
            &[ticks.start, ticks.end],
            None,
        );
        for Block { first_index, bytes } in blocks {
            self.add(INSERT_BLOCK, &[first_index], Some(bytes));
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
            self.add(SAVE_CHECKPOINT, &[slot.cast_unsigned(), next_index], Some(bytes));
        }
    }

    /// Whether it stores ticks. A trim only makes room.
    pub fn adds_blocks(&self) -> bool {
        self.statements.iter().any(|statement| statement.sql == INSERT_BLOCK)
    }

    /// Checkpoints only save time, so a change can go without them.
    pub fn leave_out_checkpoints(&mut self) {
        self.statements.retain(|statement| statement.sql != SAVE_CHECKPOINT);
    }
}

pub const SAVE_CHECKPOINT: &str = "
    INSERT INTO @checkpoints VALUES ($1, $2, $3, $4)
    ON CONFLICT (series_id, slot) DO UPDATE SET next_index = excluded.next_index, bytes = excluded.bytes";
