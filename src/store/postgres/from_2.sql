-- A version 2 server checks the version only when it connects, and would delete a series that has books. Each of its
-- statements that finds or deletes a series names this column, so from here on those fail.
ALTER TABLE profit_series RENAME COLUMN series_name TO full_name;

-- Restoring an older dump leaves the newer tables behind.
DROP TABLE IF EXISTS profit_books;
DROP TABLE IF EXISTS profit_executions;
DROP TABLE IF EXISTS profit_hours;
