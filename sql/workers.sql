-- No workers are launched to share an empty index range, nor before the leader has found that it needs them.
\a\t
CREATE TABLE receipt WITH (autovacuum_enabled = off) AS SELECT id, shop_id, id % 2 AS till FROM sale;
CREATE INDEX receipt_id ON receipt (id);
VACUUM ANALYZE receipt;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0.001;
SET min_parallel_index_scan_size = 0;
SET min_parallel_table_scan_size = '64kB';
SET enable_parallel_hash = off;
SET enable_bitmapscan = off;
SET enable_seqscan = off;
CREATE INDEX shop_region ON shop (region_id);

-- Whether the outcome is stock's, and whether the last run of a Gather over a filtered index scan had workers.
CREATE FUNCTION pg_temp.launch(statement text, gather text DEFAULT 'Gather') RETURNS text
RETURN (SELECT split_part(compare(statement), ' | ', 1) || ', workers: ' || ((node ->> 'Workers Launched')::int > 0)
        FROM jsonb_path_query(plan_of(statement), 'strict $.**') node
        WHERE node ->> 'Node Type' = gather AND node::text ~ 'RuntimeFilterScan' AND node::text ~ '"Index Name": "receipt');
\set join 'SELECT r.id FROM receipt r JOIN shop ON shop.id = shop_id WHERE region_id = 7'
\set newest '(SELECT max(id) FROM receipt)'

SELECT pg_temp.launch(:'join' || ' AND r.id > ' || :'newest');
SELECT pg_temp.launch(:'join' || ' AND r.id > (SELECT NULL::int)');
SELECT pg_temp.launch(:'join' || ' AND r.id > (SELECT 10000)');
SELECT pg_temp.launch(:'join' || ' AND r.id > ' || :'newest' || ' ORDER BY r.id', 'Gather Merge');
SET parallel_leader_participation = off;
SELECT pg_temp.launch(:'join' || ' AND r.id > ' || :'newest');
RESET parallel_leader_participation;

-- A generic plan decides at each execution, and a rescanned Gather at each rescan.
SET plan_cache_mode = force_generic_plan;
PREPARE since (int) AS :join AND r.id > $1;
SELECT pg_temp.launch(format('EXECUTE since (%s)', id)) FROM unnest('{99999, 10000, 99999}'::int[]) id;
SELECT pg_temp.launch(format('SELECT n, (SELECT sum(id) FROM (%s AND r.id > (SELECT n)) q) FROM unnest(%L::int[]) n',
                             :'join', bounds))
FROM unnest(ARRAY['{99999, 10000}', '{10000, 99999}']) bounds;

-- A bound that stock might never evaluate is not evaluated early.
SELECT pg_temp.launch(:'join' || ' AND r.id > 1 + ' || :'newest');

-- Dead entries are not passed over.
BEGIN;
INSERT INTO receipt VALUES (99999, 7, 0);
ROLLBACK;
SELECT count(*) FROM receipt WHERE id = 99999;
SELECT pg_temp.launch(:'join' || ' AND r.id > (SELECT 99998)');

-- The descent would take predicate locks.
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT pg_temp.launch(:'join' || ' AND r.id > (SELECT 99999)');
ROLLBACK;

-- An index-only scan.  Later columns must follow equalities, or the whole index might be read.
DROP INDEX receipt_id;
CREATE INDEX receipt_till ON receipt (till, id, shop_id);
VACUUM receipt;
SELECT pg_temp.launch(:'join' || ' AND till = 1 AND r.id > (SELECT 99999)');
SELECT pg_temp.launch(:'join' || ' AND till >= 0 AND r.id > (SELECT 99999)');
SELECT pg_temp.launch(:'join' || ' AND till IN (0, 1) AND r.id > (SELECT 99999)');

-- Comparing records can fail.
DROP INDEX receipt_till;
CREATE TYPE position_in_till AS (till int, id int);
ALTER TABLE receipt ADD place position_in_till;
UPDATE receipt SET place = ROW(till, id);
CREATE INDEX receipt_place ON receipt (place);
VACUUM ANALYZE receipt;
SELECT pg_temp.launch(:'join' || ' AND place > (SELECT ROW(2, 0)::position_in_till)');

DROP TABLE receipt;
DROP TYPE position_in_till;
DROP INDEX shop_region;

-- A launch is priced at 25 ms, and a dawdling leader takes 400.
RESET enable_seqscan;
SET runtime_filter.adaptive = on;
SET parallel_setup_cost = 10000;
SET cpu_operator_cost = 2;
CREATE FUNCTION dawdle(id int, naps int) RETURNS int STABLE PARALLEL SAFE LANGUAGE plpgsql AS $$
BEGIN
  IF id % 500 = 0 AND naps > 0 THEN PERFORM pg_sleep(0.01); END IF;
  RETURN id;
END $$;
CREATE FUNCTION pg_temp.late(statement text) RETURNS text
RETURN (SELECT format('%s, %s with %s workers', split_part(compare(statement), ' | ', 1), node ->> 'Node Type', node ->> 'Workers Launched')
        FROM jsonb_path_query(plan_of(statement), 'strict $.** ? (exists (@."Workers Launched"))') node);
\set slow 'FROM (SELECT dawdle(id, 1) AS id, item_id FROM sale WHERE amount >= 0) s'
SELECT pg_temp.late(statement) FROM unnest(ARRAY[
  'SELECT sum(id) ' || :'slow', 'SELECT * ' || :'slow' || ' WHERE id % 2 = 0', 'SELECT array_agg(id) FROM (SELECT id ' || :'slow' || ' ORDER BY 1) o',
  'SELECT (SELECT sum(id) ' || :'slow' || ' WHERE item_id < (SELECT n)) FROM unnest(''{0, 100}''::int[]) n']) statement;

-- Priced at 25 seconds, it never pays.
SET parallel_setup_cost = 1e7;
SET cpu_operator_cost = 2000;
\set quick 'FROM sale WHERE amount >= 0'
SELECT pg_temp.late(statement) FROM unnest(ARRAY[
  'SELECT sum(id) ' || :'quick', 'SELECT array_agg(id) FROM (SELECT id ' || :'quick' || ' ORDER BY 1) o',
  'SELECT id ' || :'quick' || ' AND id < 0 ORDER BY 1']) statement;

-- But work that follows a Sort would go unwatched.
SET enable_hashagg = off;
SELECT pg_temp.late('SELECT item_id, sum(dawdle(id, 0)) ' || :'quick' || ' GROUP BY 1');
SET parallel_leader_participation = off;
SELECT pg_temp.late('SELECT sum(id) ' || :'quick');
RESET parallel_leader_participation;
SET runtime_filter.adaptive = off;
SELECT pg_temp.late('SELECT sum(id) ' || :'quick');
DROP FUNCTION dawdle CASCADE;
