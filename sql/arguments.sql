-- What a scan's own conditions compare a column with prunes partitions, and is looked up in indexes.
\a\t
CREATE TABLE visit (id int, shop_id int, name varchar, day date) PARTITION BY RANGE (shop_id);
SELECT format('CREATE TABLE visit_%s PARTITION OF visit FOR VALUES FROM (%s) TO (%s)', i, i * 100, i * 100 + 100)
FROM generate_series(0, 9) i \gexec
CREATE TABLE visit_other PARTITION OF visit DEFAULT;
INSERT INTO visit SELECT id, nullif(shop_id, 1), 'shop ' || shop_id, date '2020-01-01' + id / 20 FROM sale;
CREATE TABLE named (LIKE visit) PARTITION BY HASH (name);
SELECT format('CREATE TABLE named_%s PARTITION OF named FOR VALUES WITH (MODULUS 8, REMAINDER %1$s)', i)
FROM generate_series(0, 7) i \gexec
INSERT INTO named TABLE visit;
CREATE TABLE diary WITH (fillfactor = 10, autovacuum_enabled = off) AS SELECT * FROM visit ORDER BY id;
CREATE INDEX diary_id ON diary (id);
CREATE INDEX diary_shop ON diary (shop_id);
CREATE INDEX diary_day ON diary USING brin (day) WITH (pages_per_range = 16);
CREATE TABLE early (LIKE visit, CHECK (id < 10000));
CREATE TABLE late (LIKE visit, CHECK (id >= 10000));
INSERT INTO early SELECT * FROM visit WHERE id < 10000;
INSERT INTO late SELECT * FROM visit WHERE id >= 10000;
VACUUM ANALYZE visit, named, diary, early, late;

\set march 'SELECT id FROM shop WHERE id BETWEEN 320 AND 410'
SELECT compare('SELECT id FROM visit WHERE ' || condition) FROM unnest(ARRAY[
  format('shop_id = ANY (ARRAY(%s))', :'march'),
  'shop_id = ANY (ARRAY(SELECT id::int8 << 28 FROM region))',
  'shop_id = ANY (ARRAY(SELECT nullif(id, 3) FROM region))',
  'shop_id = ANY (ARRAY(SELECT id FROM region WHERE id < 0))',
  'shop_id = ANY ((SELECT NULL::int[])::int[])',
  format('shop_id IN (%s) OR shop_id = 900', :'march'),
  format('shop_id IN (%s) OR shop_id >= 800 AND shop_id < (SELECT 900)', :'march'),
  format('shop_id IN (%s) OR id < 50', :'march'),
  format('shop_id IN (%s) OR shop_id IS NULL', :'march'),
  format('shop_id <> ALL (ARRAY(%s))', :'march'),
  format('shop_id IN (%s AND random() < 2) OR shop_id = 900', :'march')
]) condition;
SELECT compare('SELECT id FROM named WHERE name = ANY (ARRAY(SELECT name::varchar FROM shop WHERE id < 2))');
SELECT compare('SELECT id FROM (TABLE late UNION ALL TABLE early) v WHERE id > (SELECT 19000)');

-- No subquery is run for their sake.
SELECT compare('SELECT id FROM visit WHERE id < 0 AND shop_id = ANY (ARRAY(SELECT 1 / (id - id) FROM region))');

-- A list may differ for each execution, but one that differs for each rescan gives no filter.
SET plan_cache_mode = force_generic_plan;
PREPARE visits(int[]) AS SELECT count(*) FROM visit WHERE shop_id = ANY ($1);
SELECT compare(format('EXECUTE visits(%L)', shops)) FROM unnest(ARRAY['{5, 555}', '{{700}, {NULL}}', '{}', NULL]) shops;
SELECT compare($$ SELECT (SELECT count(*) FROM visit WHERE shop_id = ANY (ARRAY(SELECT id FROM shop WHERE id = r.id * 99)))
                  FROM region r WHERE id < 4 $$);

-- The planner guesses that these are too many for an index.
SET enable_indexscan = off;
SET random_page_cost = 1000;
SELECT compare('SELECT id FROM diary WHERE ' || condition) FROM unnest(ARRAY[
  'id > (SELECT 19800)', 'id > (SELECT 100)', 'id > (SELECT 19800::int8) AND id <= 19900', 'id < (SELECT -5000000000)',
  $$day >= (SELECT timestamp '2022-08-30 12:00')$$, $$day >= (SELECT timestamptz '2022-08-30 12:00 UTC')$$,
  'id IN (SELECT id * 900 FROM region) OR shop_id IN (SELECT id FROM shop WHERE id = 7)',
  'id IN (SELECT id * 900 FROM region) OR shop_id IN (SELECT id FROM shop WHERE id < 0)',
  'id IN (SELECT id * 900 FROM region) OR shop_id IN (SELECT id FROM shop)',
  $$id IN (SELECT id * 900 FROM region) OR name = 'shop 7'$$
]) condition;
RESET enable_indexscan;
RESET random_page_cost;

-- A monotonic function of a column, or a formula, is tested by such a filter, also against constants and the clock.
ALTER TABLE diary ADD moment timestamptz;
UPDATE diary SET moment = day + id % 20 * interval '1 hour';
UPDATE diary SET moment = date_trunc('day', now()) - interval '36 hour' WHERE id < 7;
VACUUM FULL ANALYZE diary;
SELECT compare('SELECT id FROM diary WHERE ' || condition) FROM unnest(ARRAY[
  $$moment::date = '2020-03-08'$$, $$moment::date BETWEEN '2020-03-08' AND '2020-06-01'$$,
  'moment::date > current_date - 7', $$moment::date > now() - interval '7 day'$$,
  $$date_trunc('month', moment) = date '2021-02-01'$$, 'extract(year FROM day) IN (2022, 2022.5)',
  'moment::date BETWEEN (SELECT min(day) FROM late) AND (SELECT min(day) + 99 FROM late)',
  'moment::date = ANY (ARRAY(SELECT day FROM early WHERE id % 1000 = 0))', 'moment::date = (SELECT NULL::date)',
  $$upper(name) = 'SHOP 7'$$, 'upper(name) IN (SELECT upper(name) FROM shop WHERE id < 50) OR id < 1000',
  'coalesce(shop_id, -1) < 0', 'day + 2145000000 = ''2020-01-01''', 'id + 0 = 7', $$moment::date <> '2020-03-08'$$,
  $$moment::date = '2020-03-08' AND random() < 2$$, $$moment::date = '2020-03-08' OR moment IS NULL$$
]) condition;
SELECT compare('SELECT id FROM visit WHERE shop_id::int2 = 700');

-- The zone may change between two executions, and between two fetches.
PREPARE days AS SELECT sum(id) FROM diary WHERE moment::date = '2021-01-01';
SET timezone = 'Pacific/Kiritimati';
SELECT compare('EXECUTE days');
BEGIN;
DECLARE days NO SCROLL CURSOR FOR SELECT id FROM diary WHERE moment::date IN ('2020-02-01', '2022-02-01') AND id % 10 = 0;
FETCH 1 FROM days;
SET LOCAL timezone = 'Pacific/Pago_Pago';
FETCH ALL FROM days;
COMMIT;

-- So it may between the partitions of a table, each of which is read in one go.
CREATE TABLE hourly (half int, moment timestamptz) PARTITION BY LIST (half);
CREATE TABLE hourly_0 PARTITION OF hourly FOR VALUES IN (0);
CREATE TABLE hourly_1 PARTITION OF hourly FOR VALUES IN (1);
INSERT INTO hourly SELECT id % 2, timestamptz '2020-01-01Z' + id / 2 * interval '1 hour' FROM sale;
ANALYZE hourly;
BEGIN;
SET LOCAL enable_partitionwise_aggregate = on;
DECLARE halves NO SCROLL CURSOR FOR SELECT half, count(*) FROM hourly WHERE moment::date = '2020-01-05' GROUP BY 1;
FETCH 1 FROM halves;
SET LOCAL timezone = 'Asia/Tokyo';
FETCH 1 FROM halves;
COMMIT;
DROP TABLE hourly;
RESET timezone;

-- Each process builds the filter for itself.
\set query 'SELECT count(*) FROM visit WHERE shop_id = ANY (ARRAY(' :march '))'
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_setup_cost = 0;
SELECT compare(:'query', shape => 'Gather') ~ '^same 1 rows .* visit: 9 of 11 pruned[^|]*$';
COMMIT;

-- There is none under a policy, or when a switch is off.
ALTER TABLE visit ENABLE ROW LEVEL SECURITY;
SELECT compare(:'query');
ALTER TABLE visit DISABLE ROW LEVEL SECURITY;
SET runtime_filter.dynamic_partition_pruning = off;
SELECT compare(:'query');
RESET runtime_filter.dynamic_partition_pruning;
SET runtime_filter.vector_conditions = off;
SELECT compare(:'query');

DROP TABLE visit, named, diary, early, late;
