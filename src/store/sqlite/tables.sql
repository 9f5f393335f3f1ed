CREATE TABLE series (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    full_name BLOB NOT NULL UNIQUE,
    rules BLOB NOT NULL,
    next_index INTEGER NOT NULL DEFAULT 0,
    totals BLOB NOT NULL DEFAULT x'',
    revision INTEGER NOT NULL DEFAULT 0,
    -- How often small blocks have been merged, and the first block that may yet be.
    merge_count INTEGER NOT NULL DEFAULT 0,
    merged_index INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE blocks (
    series_id INTEGER NOT NULL,
    first_index INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (series_id, first_index)
) STRICT;

CREATE TABLE checkpoints (
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    next_index INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (series_id, slot)
) STRICT;

-- Blocks of deleted or trimmed series that are still to be removed.
CREATE TABLE removals (
    series_id INTEGER NOT NULL,
    before_index INTEGER NOT NULL,
    PRIMARY KEY (series_id, before_index)
) STRICT;
