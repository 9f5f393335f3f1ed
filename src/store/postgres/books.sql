-- No key refers to the tables of series, so that a dump of an older format can still be restored over these.
CREATE TABLE profit_books (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account bytea NOT NULL,
    -- NULL once the book is deleted, while its executions are being removed.
    series_id bigint,
    change_count bigint NOT NULL DEFAULT 0,
    bytes bytea NOT NULL DEFAULT '',
    UNIQUE (account, series_id)
) WITH (fillfactor = 50);

CREATE INDEX profit_books_of_series ON profit_books (series_id);

CREATE TABLE profit_executions (
    book_id bigint NOT NULL,
    execution_id bytea NOT NULL,
    version bigint NOT NULL,
    -- 1 for the highest version of its id, unless that is a bust.
    stands bigint NOT NULL,
    -- 0 for a cost alone.
    trades bigint NOT NULL,
    moment bigint NOT NULL,
    sequence_number bigint NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (book_id, execution_id, version)
);

CREATE INDEX profit_executions_in_order ON profit_executions (book_id, moment, sequence_number, execution_id)
    WHERE stands = 1;

-- What a book bought in an hour, less what it sold. The sum may pass 64 bits, so it is kept in two parts.
CREATE TABLE profit_hours (
    book_id bigint NOT NULL,
    hour_number bigint NOT NULL,
    high bigint NOT NULL,
    low bigint NOT NULL,
    PRIMARY KEY (book_id, hour_number)
);
