-- Pruning partitions by a join's keys.
\a\t
-- Creates a table with a partition for each bound.  It has the keys 0 to 999, five times each.
CREATE PROCEDURE pg_temp.partition(name text, strategy text, VARIADIC bounds text[])
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TABLE %I (k int, tens int, label text) PARTITION BY %s', name, strategy);
  FOR i IN 1 .. cardinality(bounds) LOOP
    EXECUTE format('CREATE TABLE %I PARTITION OF %I %s', name || i, name, bounds[i]);
  END LOOP;
  EXECUTE format('INSERT INTO %I SELECT shop_id, shop_id / 10 %% 4, ''shop '' || shop_id FROM refund', name);
  EXECUTE format('ANALYZE %I', name);
END $$;
CREATE SCHEMA partitions;
SET search_path = partitions, public;

CALL pg_temp.partition('ranged', 'RANGE (k)', 'FOR VALUES FROM (MINVALUE) TO (200)',
  'FOR VALUES FROM (200) TO (400)', 'FOR VALUES FROM (400) TO (600)', 'FOR VALUES FROM (600) TO (800)', 'DEFAULT');
CREATE FUNCTION on_keys(name text, keys int8[]) RETURNS text
  RETURN format('SELECT t.* FROM %I t JOIN unnest(%L::int8[]) v ON v = k', name, keys);

-- Ranges: both sides of a bound, keys with a gap, the default partition, a key too wide, no key.
SELECT keys, compare(on_keys('ranged', keys::int8[]))
FROM unnest(ARRAY['{199}', '{200}', '{199, 200}', '{5, 705}', '{900}', '{4294967496}', '{NULL}']) keys;

-- List and hash partitions.
CALL pg_temp.partition('listed', 'LIST (label)',
  $$ FOR VALUES IN ('shop 1', 'shop 2') $$, $$ FOR VALUES IN ('shop 3', NULL) $$, 'DEFAULT');
SELECT compare('SELECT k FROM listed JOIN shop ON name = label WHERE id = 3');
SELECT compare('SELECT k FROM listed JOIN shop ON name = label WHERE id IN (2, 500)');
CALL pg_temp.partition('hashed', 'HASH (k)', 'FOR VALUES WITH (MODULUS 2, REMAINDER 0)',
  'FOR VALUES WITH (MODULUS 4, REMAINDER 1)', 'FOR VALUES WITH (MODULUS 4, REMAINDER 3)');
SELECT compare(on_keys('hashed', '{42}'));

-- A key of two columns, known in full or by its first column.  Its second alone prunes nothing.
CALL pg_temp.partition('paired', 'RANGE (tens, k)', 'FOR VALUES FROM (0, 0) TO (0, 500)',
  'FOR VALUES FROM (0, 500) TO (1, 500)', 'FOR VALUES FROM (1, 500) TO (2, 0)', 'FOR VALUES FROM (2, 0) TO (4, 0)');
SELECT compare('SELECT label FROM paired JOIN shop ON id = k AND region_id / 10 = tens WHERE name = ''shop 13''');
SELECT compare('SELECT label FROM paired JOIN region ON id = tens WHERE name = ''region 1''');
SELECT compare(on_keys('paired', '{13}'));

-- An expression as the partition key.
CALL pg_temp.partition('computed', 'LIST ((k % 3))', 'FOR VALUES IN (0)', 'FOR VALUES IN (1)', 'FOR VALUES IN (2)');
SELECT compare('SELECT k FROM computed JOIN region ON id = k % 3 WHERE name = ''region 1''');

-- Two levels, pruned by two joins; one partition has its columns in another order.
CREATE TABLE nested (k int, tens int, label text) PARTITION BY RANGE (k);
CREATE TABLE low PARTITION OF nested FOR VALUES FROM (0) TO (500);
CREATE TABLE high (label text, tens int, k int) PARTITION BY LIST (tens);
CREATE TABLE high_even PARTITION OF high FOR VALUES IN (0, 2);
CREATE TABLE high_odd PARTITION OF high DEFAULT;
ALTER TABLE nested ATTACH PARTITION high FOR VALUES FROM (500) TO (1000);
INSERT INTO nested TABLE ranged;
ANALYZE nested;
SELECT compare(on_keys('nested', '{10}'));
SELECT compare(on_keys('nested', '{600, 610}') || ' JOIN region ON id = tens WHERE name = ''region 1''');

-- Past the size of a key list, min/max still prunes ranges, but not hash partitions.
SET runtime_filter.dynamic_partition_pruning_max_event_size = 8;
SELECT compare(on_keys('ranged', '{205, 206, 705}'));
SELECT compare(on_keys('hashed', '{42, 43}'));

-- Bounds in one order say nothing about partitions in another.
CREATE FUNCTION descending(int, int) RETURNS int IMMUTABLE RETURN btint4cmp($2, $1);
CREATE OPERATOR CLASS descending FOR TYPE int USING btree AS
  OPERATOR 1 >, OPERATOR 2 >=, OPERATOR 3 =, OPERATOR 4 <=, OPERATOR 5 <, FUNCTION 1 descending(int, int);
CALL pg_temp.partition('reversed', 'RANGE (k descending)',
  'FOR VALUES FROM (999) TO (600)', 'FOR VALUES FROM (600) TO (300)', 'FOR VALUES FROM (300) TO (-1)');
SELECT compare('SELECT k FROM reversed JOIN shop ON id = k WHERE id IN (100, 400, 700)');
RESET runtime_filter.dynamic_partition_pruning_max_event_size;
SELECT compare('SELECT k FROM reversed JOIN shop ON id = k WHERE id IN (100, 700)');
DROP TABLE reversed;
DROP OPERATOR FAMILY descending USING btree;

-- Pruning and row filters have separate switches.
\set query 'SELECT k FROM ranged JOIN shop ON id = k WHERE id BETWEEN 200 AND 209'
SET runtime_filter.dynamic_semijoin_reduction = off;
SELECT compare(:'query');
RESET runtime_filter.dynamic_semijoin_reduction;
SET enable_partition_pruning = off;
SELECT compare(:'query');
RESET enable_partition_pruning;
SET runtime_filter.dynamic_partition_pruning = off;
SELECT compare(:'query');
RESET runtime_filter.dynamic_partition_pruning;

-- A table that is too small for a row filter is still pruned, and the build counts its partitions.
SET runtime_filter.bigtable_minsize_semijoin_reduction = 50000;
SELECT compare(:'query');
SELECT f -> 'Partitions Pruned' FROM built_filters(plan_of(:'query')) f;
RESET runtime_filter.bigtable_minsize_semijoin_reduction;

-- Generic plans, beside PostgreSQL's own pruning, and rescans.
SET plan_cache_mode = force_generic_plan;
PREPARE one(text, int) AS SELECT k FROM ranged JOIN shop ON id = k WHERE name = $1 AND k >= $2;
SELECT compare($$ EXECUTE one('shop 5', 0) $$);
SELECT compare($$ EXECUTE one('shop 505', 400) $$);
RESET plan_cache_mode;
SELECT compare('SELECT (SELECT sum(k) FROM ranged JOIN shop ON id = k WHERE id / 10 = n)
                FROM unnest(''{1, 50, 1, 90}''::int[]) n');

-- Through an aggregate, in an UPDATE, and not on the preserved side of an outer join.
SELECT compare('SELECT count FROM (SELECT k, count(*) FROM ranged GROUP BY k) t JOIN shop ON id = k WHERE id < 10');
SELECT compare('UPDATE ranged SET k = k + 500 FROM shop WHERE id = k AND id < 10', 'TABLE ranged');
SELECT compare('SELECT k, id FROM ranged LEFT JOIN shop ON id = k AND id < 10');

-- Parallel Append.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT compare(:'query', shape => 'Gather');
RESET max_parallel_workers_per_gather;

-- Index scans in the leaves, under a MergeAppend.
CREATE INDEX ON ranged (label);
SET enable_sort = off;
SELECT compare('SELECT k FROM (SELECT * FROM ranged ORDER BY label) t JOIN shop ON id = k WHERE id < 10',
               shape => 'Merge Append');

SET client_min_messages = warning;
DROP SCHEMA partitions CASCADE;
