-- A version 1 server checks the version only when it connects. Each of its statements that finds or changes a series
-- names one of these two columns, so from here on those fail.
ALTER TABLE series RENAME COLUMN name TO series_name;
ALTER TABLE series RENAME COLUMN tick_count TO next_index;
