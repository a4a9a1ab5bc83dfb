-- A filter's keys become a condition of an index scan that would read the whole table.
\a\t
CREATE TABLE entry WITH (autovacuum_enabled = off) AS
  SELECT id, nullif(shop_id, 0) AS shop_id, md5(shop_id::text) AS code, amount FROM sale;
CREATE INDEX entry_shop ON entry (shop_id, id DESC);
CREATE INDEX entry_code ON entry (code DESC, id);
VACUUM ANALYZE entry;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET enable_hashagg = off;
SET runtime_filter.vector_conditions = off;

-- Says how many rows the index scan of "entry" has returned.
CREATE FUNCTION walked(statement text) RETURNS text
RETURN split_part(compare(statement), ' | ', 1) || ' | ' || (
  SELECT format('%s read by %s', round(sum((node ->> 'Actual Rows')::numeric * (node ->> 'Actual Loops')::numeric), -1),
                min(node ->> 'Node Type'))
  FROM jsonb_path_query(plan_of(statement), 'strict $.** ? (@."Relation Name" == "entry")') node);

\set shops '(SELECT id::int8, md5(id::text) AS code FROM shop WHERE region_id = 7 OFFSET 0) s'
SELECT walked(format('SELECT e.* FROM %s JOIN (%s) e ON e.shop_id = s.id', :'shops', rows)) FROM unnest(ARRAY[
  'SELECT DISTINCT ON (shop_id) * FROM entry ORDER BY shop_id, id DESC',
  'SELECT DISTINCT ON (shop_id) * FROM entry ORDER BY shop_id DESC, id',
  'SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY shop_id ORDER BY id DESC) AS n FROM entry) e WHERE n = 1',
  'SELECT shop_id, max(id) FROM entry GROUP BY shop_id',
  'SELECT shop_id, 20 / count(*) AS share FROM entry GROUP BY shop_id',
  'SELECT shop_id, max(id) FROM entry WHERE id > (SELECT 9999) GROUP BY shop_id',
  'SELECT shop_id, max(id) FROM entry WHERE shop_id > 499 GROUP BY shop_id',
  'SELECT shop_id, row_number() OVER (ORDER BY shop_id, id DESC) FROM entry'
]) rows;
\set by_code 'SELECT e.* FROM ' :shops ' JOIN (SELECT code, 20 / count(*) AS share FROM entry GROUP BY code) e USING (code)'
SELECT walked(:'by_code');

-- Without the list of keys, and in a serializable transaction, the scan is PostgreSQL's.
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT walked(:'by_code');
COMMIT;
BEGIN;
SET LOCAL runtime_filter.dynamic_partition_pruning_max_event_size = 0;
SELECT walked(:'by_code');
COMMIT;

-- So it is under a policy, whose count of removed rows would tell how many have the keys.
ALTER TABLE entry ENABLE ROW LEVEL SECURITY;
SELECT walked(:'by_code');
ALTER TABLE entry DISABLE ROW LEVEL SECURITY;

-- Rescans with other keys, with none, and with too many to list.
SET runtime_filter.dynamic_partition_pruning_max_event_size = '1kB';
SELECT walked($$ SELECT (SELECT sum(latest) FROM (SELECT id FROM shop WHERE id < n AND id % 1 = 0 OFFSET 0) s
                         JOIN (SELECT shop_id, max(id) AS latest FROM entry WHERE id >= n GROUP BY 1) e ON shop_id = s.id)
                 FROM unnest('{11, 21, 0, 400, 11}'::int[]) n $$);
RESET runtime_filter.dynamic_partition_pruning_max_event_size;

-- Keys that come after the scan's first row: in each direction, and with a second column that removes rows of a listed key.
BEGIN;
SET LOCAL runtime_filter.adaptive = on;
SET LOCAL enable_seqscan = on;
SET LOCAL enable_sort = off;
SELECT walked(format('WITH s AS MATERIALIZED (SELECT id FROM shop WHERE region_id = 7)
                      SELECT e.id FROM (SELECT * FROM entry WHERE amount >= 0 ORDER BY %s OFFSET 0) e JOIN s ON %s', sorting, keys))
FROM (VALUES ('shop_id', 's.id = shop_id'), ('shop_id DESC', 's.id = shop_id'), ('code DESC', 'md5(s.id::text) = code'),
             ('code', 'md5(s.id::text) = code'), ('shop_id', 's.id - 6 = shop_id AND s.id - 6 = e.id')) v (sorting, keys);
ROLLBACK;

-- Ranges are read one after the other, in each direction, and at each rescan.
SET enable_nestloop = on;
SELECT walked(format('SELECT e.* FROM (VALUES (0, 0), (40, 41), (80, 82)) r (low, high)
                      JOIN (SELECT DISTINCT ON (shop_id) * FROM entry ORDER BY %s) e ON %s', sorting, keys))
FROM (VALUES ('shop_id, id DESC', 'shop_id BETWEEN low AND high'), ('shop_id DESC, id', 'shop_id BETWEEN low AND high'),
             ('shop_id DESC, id', 'shop_id / 10 = low'), ('shop_id, id DESC', 'shop_id - 7 = low')) v (sorting, keys);
SELECT walked($$ SELECT (SELECT sum(latest) FROM (SELECT id * 30 AS tens FROM region WHERE id < n OFFSET 0) s
                         JOIN (SELECT shop_id, max(id) AS latest FROM entry WHERE id >= n GROUP BY 1) e ON shop_id / 10 = tens)
                 FROM unnest('{1, 3, 0, 2}'::int[]) n $$);
RESET enable_nestloop;

-- Those that end at infinity return its rows once.  A scan that computes the key itself gets them too.
CREATE TABLE tick AS SELECT timestamp '2020-01-01' + id * interval '1 hour' AS moment FROM sale
  UNION ALL SELECT unnest('{infinity, -infinity, NULL, 20000-01-01}'::timestamp[]);
CREATE INDEX tick_moment ON tick (moment);
CREATE TABLE feast AS SELECT unnest('{infinity, -infinity, 2020-03-01, 2021-01-01, 20000-01-01}'::date[]) AS day;
VACUUM ANALYZE tick, feast;
BEGIN;
SET LOCAL enable_mergejoin = on;
SELECT compare(format('SELECT day, count(*) FROM tick JOIN feast ON %s = day GROUP BY 1', key)) ~ '^same 5 rows .*keys looked up'
FROM unnest(ARRAY['moment::date', $$date_trunc('day', moment)$$]) key;
COMMIT;
DROP TABLE tick, feast;

-- The processes of a parallel scan share out the keys, anew at each rescan.
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL min_parallel_index_scan_size = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0.01;
SET LOCAL cpu_operator_cost = 0.1;
SET LOCAL enable_parallel_hash = off;
CREATE INDEX ON shop (region_id);
CREATE INDEX ON region (id);
ALTER TABLE shop SET (parallel_workers = 0);
ALTER TABLE region SET (parallel_workers = 0);
SET LOCAL enable_sort = off;
CREATE FUNCTION pg_temp.shared(statement text) RETURNS text
RETURN walked(statement) || CASE WHEN plan_of(statement) @? 'strict $.** ? (@."Relation Name" == "entry" && @."Parallel Aware" == true)'
                            THEN '' ELSE ' | NOT PARALLEL' END;
\set grouped 'SELECT e.* FROM ' :shops ' JOIN (SELECT shop_id, max(id) FROM entry GROUP BY shop_id) e ON e.shop_id = s.id'
\set joined 'SELECT count(*), sum(e.id) FROM entry e JOIN shop ON shop.id = shop_id WHERE region_id = 7'
SELECT pg_temp.shared(statement) FROM unnest(ARRAY[:'grouped', :'joined', replace(:'grouped', 'GROUP BY shop_id', 'GROUP BY 1 ORDER BY 1 DESC'),
  replace(:'joined', '= shop_id', '= shop_id / 50'), replace(:'by_code', '20 / count(*)', 'max(id)'),
  format('SELECT (SELECT n + sum FROM (%s AND shop.id < (SELECT n)) j) FROM unnest(''{500, 0, 1000}''::int[]) n', :'joined')]) statement;
SET LOCAL parallel_leader_participation = off;
SELECT pg_temp.shared(:'grouped');
SET LOCAL max_parallel_workers = 0;
SELECT pg_temp.shared(:'joined');
RESET max_parallel_workers;
SET LOCAL runtime_filter.dynamic_partition_pruning_max_event_size = 0;
SELECT pg_temp.shared(:'joined');
RESET runtime_filter.dynamic_partition_pruning_max_event_size;

-- Keys are not shared out if one of them has most of their rows.
SET LOCAL runtime_filter.adaptive = on;
\set few 'SELECT count(*), sum(e.id) FROM entry e JOIN region r ON r.id = shop_id WHERE r.id < 9'
SELECT pg_temp.shared(:'few');
INSERT INTO entry SELECT id, 7 FROM refund;
SELECT pg_temp.shared(:'few');
ROLLBACK;

-- A rescan of the Gather leaves a scan that is not parallel where it is, below a node that has kept its first rows.
CREATE TABLE driver WITH (parallel_workers = 1) AS SELECT id FROM shop WHERE id < 300;
CREATE TABLE padded WITH (parallel_workers = 0) AS SELECT id, repeat('x', 200) FROM sale WHERE id < 2000;
CREATE INDEX ON padded (id);
VACUUM ANALYZE driver, padded;
BEGIN;
ALTER TABLE region SET (parallel_workers = 0);
SET LOCAL enable_seqscan = on;
SET LOCAL random_page_cost = 1;
SET LOCAL cpu_index_tuple_cost = 0.001;
SET LOCAL max_parallel_workers_per_gather = 1;
SET LOCAL max_parallel_workers = 0;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL join_collapse_limit = 1;
SET LOCAL enable_nestloop = off;
SELECT compare($$ SELECT (SELECT count(*) FROM (SELECT * FROM (
                    SELECT d.id, p.id FROM driver d LEFT JOIN (padded p JOIN region r ON r.id = p.id) ON d.id <> -p.id - 1
                    OFFSET 0) j LIMIT n) l) FROM unnest('{3, 100000}'::int[]) n $$, shape => 'Materialize');
ROLLBACK;
DROP TABLE driver, padded;

-- A merge join marks and restores its place among them.
SET enable_hashjoin = off;
SET enable_mergejoin = on;
SET enable_material = off;
SELECT walked('SELECT e.id, r.id AS refund FROM (SELECT * FROM refund WHERE shop_id % 100 = 7 OFFSET 0) r JOIN entry e USING (shop_id)');

DROP FUNCTION walked;
DROP TABLE entry;
