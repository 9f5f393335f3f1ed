CREATE TABLE profit_format (version integer NOT NULL);

CREATE TABLE profit_series (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    full_name bytea NOT NULL UNIQUE,
    rules bytea NOT NULL,
    next_index bigint NOT NULL DEFAULT 0,
    totals bytea NOT NULL DEFAULT '',
    revision bigint NOT NULL DEFAULT 0,
    -- How often small blocks have been merged, and the first block that may yet be.
    merge_count bigint NOT NULL DEFAULT 0,
    merged_index bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE profit_blocks (
    series_id bigint NOT NULL,
    first_index bigint NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (series_id, first_index)
);

-- The default compression is slower than the disk.
ALTER TABLE profit_blocks ALTER bytes SET STORAGE EXTERNAL;

CREATE TABLE profit_checkpoints (
    series_id bigint NOT NULL REFERENCES profit_series ON DELETE CASCADE,
    slot bigint NOT NULL,
    next_index bigint NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (series_id, slot)
);

-- Blocks of deleted or trimmed series that are still to be removed.
CREATE TABLE profit_removals (
    series_id bigint NOT NULL,
    before_index bigint NOT NULL,
    PRIMARY KEY (series_id, before_index)
);
