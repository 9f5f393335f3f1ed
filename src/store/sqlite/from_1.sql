-- A version 1 server checks the version only when it connects. Each of its statements that finds or changes a series
-- names one of these two columns, so from here on those fail.
ALTER TABLE series RENAME COLUMN name TO series_name;
ALTER TABLE series RENAME COLUMN tick_count TO next_index;
ALTER TABLE series ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE series ADD COLUMN merge_count INTEGER NOT NULL DEFAULT 0;
ALTER TABLE series ADD COLUMN merged_index INTEGER NOT NULL DEFAULT 0;

-- No checkpoint of version 1 can be read any more.
DROP TABLE checkpoints;
CREATE TABLE checkpoints (
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    next_index INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (series_id, slot)
) STRICT;

-- Restoring a dump of version 1 leaves the newer table behind.
DROP TABLE IF EXISTS removals;
CREATE TABLE removals (
    series_id INTEGER NOT NULL,
    before_index INTEGER NOT NULL,
    PRIMARY KEY (series_id, before_index)
) STRICT;
INSERT INTO removals SELECT series_id, 9223372036854775807 FROM deleted;
DROP TABLE deleted;
