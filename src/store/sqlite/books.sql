CREATE TABLE books (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account BLOB NOT NULL,
    -- NULL once the book is deleted, while its executions are being removed.
    series_id INTEGER,
    change_count INTEGER NOT NULL DEFAULT 0,
    bytes BLOB NOT NULL DEFAULT x'',
    UNIQUE (account, series_id)
) STRICT;

CREATE INDEX books_of_series ON books (series_id);

CREATE TABLE executions (
    book_id INTEGER NOT NULL,
    execution_id BLOB NOT NULL,
    version INTEGER NOT NULL,
    -- 1 for the highest version of its id, unless that is a bust.
    stands INTEGER NOT NULL,
    -- 0 for a cost alone.
    trades INTEGER NOT NULL,
    moment INTEGER NOT NULL,
    sequence_number INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (book_id, execution_id, version)
) STRICT, WITHOUT ROWID;

CREATE INDEX executions_in_order ON executions (book_id, moment, sequence_number, execution_id) WHERE stands = 1;

-- What a book bought in an hour, less what it sold. The sum may pass 64 bits, so it is kept in two parts.
CREATE TABLE hours (
    book_id INTEGER NOT NULL,
    hour_number INTEGER NOT NULL,
    high INTEGER NOT NULL,
    low INTEGER NOT NULL,
    PRIMARY KEY (book_id, hour_number)
) STRICT, WITHOUT ROWID;
