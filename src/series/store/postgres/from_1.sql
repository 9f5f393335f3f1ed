-- A version 1 server checks the version only when it connects. Each of its statements that finds or changes a series
-- names one of these two columns, so from here on those fail.
ALTER TABLE profit_series RENAME COLUMN name TO series_name;
ALTER TABLE profit_series RENAME COLUMN tick_count TO next_index;
ALTER TABLE profit_series ADD COLUMN revision bigint NOT NULL DEFAULT 0;
ALTER TABLE profit_series ADD COLUMN merge_count bigint NOT NULL DEFAULT 0;
ALTER TABLE profit_series ADD COLUMN merged_index bigint NOT NULL DEFAULT 0;

-- No checkpoint of version 1 can be read any more.
DROP TABLE profit_checkpoints;
CREATE TABLE profit_checkpoints (
    series_id bigint NOT NULL REFERENCES profit_series ON DELETE CASCADE,
    slot bigint NOT NULL,
    next_index bigint NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (series_id, slot)
);

-- Restoring a dump of version 1 leaves the newer table behind.
DROP TABLE IF EXISTS profit_removals;
CREATE TABLE profit_removals (
    series_id bigint NOT NULL,
    before_index bigint NOT NULL,
    PRIMARY KEY (series_id, before_index)
);
INSERT INTO profit_removals SELECT series_id, 9223372036854775807 FROM profit_deleted;
DROP TABLE profit_deleted;
