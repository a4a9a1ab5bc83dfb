-- Children by inheritance, and arms of UNION ALL, are pruned by their CHECK constraints.
\a\t
CREATE TABLE log (id int, area varchar, day date);
CREATE TABLE log_0 (CHECK (id >= 0 AND id < 1000), CHECK (area = 'north')) INHERITS (log);
CREATE TABLE log_1 (CHECK (id BETWEEN 1000 AND 1999), CHECK (area IN ('south', 'east'))) INHERITS (log);
CREATE TABLE log_2 (CHECK (NOT id < 2000), CHECK (day >= '2005-01-01')) INHERITS (log);
CREATE VIEW all_logs AS TABLE log_0 UNION ALL TABLE log_1 UNION ALL TABLE log_2;
CREATE VIEW made AS SELECT i AS id, (ARRAY['north', 'south', 'west'])[1 + i / 1000] AS area, date '2000-01-01' + i AS day
FROM generate_series(0, 2999) i;
INSERT INTO log_0 SELECT * FROM made WHERE id < 1000;
INSERT INTO log_1 SELECT * FROM made WHERE id / 1000 = 1;
INSERT INTO log_2 SELECT * FROM made WHERE id >= 2000;
ANALYZE log, log_0, log_1, log_2;

-- Lists the tables that were pruned.
CREATE FUNCTION pruned(statement text) RETURNS text
RETURN split_part(compare(statement), ' | ', 1) || ' | ' || coalesce((
  SELECT string_agg(node ->> 'Relation Name', ', ' ORDER BY node ->> 'Relation Name')
  FROM nodes_of(plan_of(statement), 'RuntimeFilterScan') node WHERE (node ->> 'Times Pruned')::int > 0), 'none');

SELECT keys, pruned('SELECT l.id FROM log l JOIN region r ON ' || keys), pruned('SELECT l.id FROM all_logs l JOIN region r ON ' || keys)
FROM unnest(ARRAY[
  'l.id = r.id', 'l.id = r.id::int8 + 990', 'l.id = r.id % 2 * 2500', 'l.id / 100 = r.id % 2 + 12',
  $$area = CASE WHEN r.id < 0 THEN 'north' ELSE 'east' END$$, $$day = date '2001-01-01' + r.id$$
]) keys;
SELECT pruned('SELECT l.id FROM log l JOIN (SELECT id + 1000 AS id FROM item OFFSET 0) i USING (id)');
SET enable_nestloop = on;
SELECT pruned('SELECT l.id FROM log l JOIN region r ON l.id BETWEEN r.id + 1500 AND r.id + 1600');
SET enable_nestloop = off;

-- A constraint that is NULL for a row lets it in, and one that is not valid says nothing.
\set query 'SELECT l.id FROM log l JOIN region r USING (id)'
CREATE TABLE log_null (CHECK (id IN (5000, NULL)), CHECK (id > 5000 OR area = 'x')) INHERITS (log);
CREATE TABLE log_unchecked () INHERITS (log);
INSERT INTO log_null VALUES (7);
INSERT INTO log_unchecked VALUES (8);
ALTER TABLE log_unchecked ADD CONSTRAINT late CHECK (id > 5000) NOT VALID;
SELECT pruned(:'query');

-- Nor does one that is not enforced, in the versions that have those.
SELECT 'ALTER TABLE log_unchecked ADD CHECK (id > 6000) ' ||
       CASE WHEN :SERVER_VERSION_NUM >= 180000 THEN 'NOT ENFORCED' ELSE 'NOT VALID' END AS add_check \gset
:add_check;
SELECT pruned(:'query');

-- One that is not inherited holds for the parent's own rows alone.
INSERT INTO log VALUES (-1);
ALTER TABLE log ADD CHECK (id < 0) NO INHERIT;
SELECT pruned(:'query');

-- A snapshot that is older than a constraint may see rows that break it.
CREATE FUNCTION validate() RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM log_unchecked;
  ALTER TABLE log_unchecked VALIDATE CONSTRAINT late;
  RETURN 1;
END $$;
CREATE FUNCTION count_logs(after int) RETURNS int8 STABLE LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT count(*) FROM log l JOIN region r USING (id));
END $$;
SELECT count_logs(validate());
SELECT pruned(:'query');

SET constraint_exclusion = off;
SELECT pruned(:'query');
RESET constraint_exclusion;
SET runtime_filter.dynamic_partition_pruning = off;
SELECT pruned(:'query');

DROP FUNCTION pruned, validate, count_logs;
DROP VIEW all_logs, made;
DROP TABLE log, log_0, log_1, log_2, log_null, log_unchecked;
