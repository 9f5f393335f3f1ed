CREATE TABLE series (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    series_name BLOB NOT NULL UNIQUE,
    rules BLOB NOT NULL,
    next_index INTEGER NOT NULL DEFAULT 0,
    totals BLOB NOT NULL DEFAULT x''
) STRICT;

CREATE TABLE blocks (
    series_id INTEGER NOT NULL,
    first_index INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (series_id, first_index)
) STRICT;

CREATE TABLE checkpoints (
    series_id INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE,
    bytes BLOB NOT NULL
) STRICT;

-- Series whose blocks are still to be removed.
CREATE TABLE deleted (series_id INTEGER PRIMARY KEY) STRICT;
