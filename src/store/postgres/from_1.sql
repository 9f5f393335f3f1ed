-- A version 1 server checks the version only when it connects. Each of its statements that finds or changes a series
-- names one of these two columns, so from here on those fail.
ALTER TABLE profit_series RENAME COLUMN name TO series_name;
ALTER TABLE profit_series RENAME COLUMN tick_count TO next_index;
ALTER TABLE profit_series ADD COLUMN revision bigint NOT NULL DEFAULT 0;
ALTER TABLE profit_series ADD COLUMN merge_count bigint NOT NULL DEFAULT 0;
ALTER TABLE profit_series ADD COLUMN merged_index bigint NOT NULL DEFAULT 0;

-- Tables are altered and never made anew, so that they keep their owner, their grants and their publications.
-- No checkpoint of version 1 can be read any more.
DELETE FROM profit_checkpoints;
ALTER TABLE profit_checkpoints
    DROP CONSTRAINT profit_checkpoints_pkey,
    DROP COLUMN bytes,
    ADD COLUMN slot bigint NOT NULL,
    ADD COLUMN next_index bigint NOT NULL,
    ADD COLUMN bytes bytea NOT NULL,
    ADD PRIMARY KEY (series_id, slot);

-- Restoring a dump of version 1 leaves the newer table behind.
DROP TABLE IF EXISTS profit_removals;
ALTER TABLE profit_deleted RENAME TO profit_removals;
ALTER TABLE profit_removals
    DROP CONSTRAINT profit_deleted_pkey,
    ADD COLUMN before_index bigint NOT NULL DEFAULT 9223372036854775807,
    ADD PRIMARY KEY (series_id, before_index);
ALTER TABLE profit_removals ALTER COLUMN before_index DROP DEFAULT;
