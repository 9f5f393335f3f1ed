-- A version 2 server checks the version only when it connects, and would delete a series that has books. Each of its
-- statements that finds or deletes a series names this column, so from here on those fail.
ALTER TABLE series RENAME COLUMN series_name TO full_name;
