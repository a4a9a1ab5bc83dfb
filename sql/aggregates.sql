-- Stars that are joined and grouped in batches.
SET runtime_filter.cost_aware = on;
SET timezone = 'Europe/London';
\pset tuples_only on
\pset format unaligned

-- As compare(), but says what each RuntimeFilterAggregate did with its input's rows.
CREATE FUNCTION star(statement text, shape text DEFAULT '') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  outcome text := split_part(compare(statement), ' | ', 1);
  plan jsonb;
BEGIN
  IF outcome ~ 'error' THEN
    RETURN outcome;
  END IF;
  plan := plan_of(statement, 'ANALYZE, VERBOSE, TIMING OFF');
  RETURN concat_ws(' | ', outcome, coalesce((
    SELECT string_agg(concat_ws(', ',
      nullif(jsonb_array_length(node -> 'Dimensions'), 0) || ' joined',
      percent(grouped, grouped + joined + passed) || ' grouped',
      percent(nullif(joined, 0), grouped + joined + passed) || ' only joined',
      nullif(translate(node ->> 'Fallback', '[]"', ''), '')), ' | ')
    FROM nodes_of(plan, 'RuntimeFilterAggregate') node, LATERAL (
      SELECT (node -> 'Rows Grouped')::int, (node -> 'Rows Only Joined')::int,
             (node -> 'Rows Passed On')::int) counts (grouped, joined, passed)), 'not taken'),
    CASE WHEN plan::text !~ shape THEN 'WRONG SHAPE' END);
END $$;

CREATE TABLE entry AS
  SELECT i AS id, nullif(i % 1010, 7) AS shop_id, i / 20 % 100 AS item_id, (i % 50 - 9)::int2 AS units,
    round((i % 977 - 100) / 7.0, i % 5) AS loose, (i % 977 / 4.0)::numeric(8, 2) AS price,
    i % 64 / 4.0::float8 AS weight, (i % 16 / 2.0)::float4 AS volume, i % 3 = 0 AS is_paid,
    timestamptz '2021-10-20 UTC' + i * interval '70 sec' AS made, 'shop ' || i % 1010 AS shop_name,
    (ARRAY['new', 'paid', NULL])[1 + i % 3] AS status
  FROM generate_series(0, 19999) i;
VACUUM ANALYZE entry;
\set shops 'entry JOIN shop ON shop.id = shop_id'

-- The nodes below count the rows that have gone past them.
SELECT node - ARRAY(SELECT jsonb_object_keys(node -> 'Plans' -> 0)) - 'Custom Plan Provider',
  node #>> '{Plans, 0, Actual Rows}' ~ '^19790\M', node #>> '{Plans, 0, Plans, 0, Actual Rows}' ~ '^19790\M'
FROM nodes_of(plan_of('SELECT region_id, status, sum(price) FROM ' || :'shops' || ' GROUP BY 1, 2'),
              'RuntimeFilterAggregate') node;

-- Every total, of every type; with no join, no group, and no row.
\set totals 'ROW(count(*), count(status), sum(units), sum(entry.id), sum(entry.id::int8), sum(price), sum(loose),'
\set totals :totals ' sum(weight), sum(volume), avg(units), avg(entry.id::int8), avg(loose), avg(weight), avg(volume),'
\set totals :totals ' min(units), max(price), min(weight), max(volume), min(made), max(made::date),'
\set totals :totals ' bool_and(is_paid), bool_or(is_paid))::text'
SELECT star(format('SELECT %s FROM %s', :'totals', tail))
FROM unnest(ARRAY['entry', 'entry GROUP BY status', :'shops' || ' GROUP BY region_id, status',
                  'entry WHERE id < 0', :'shops' || ' WHERE region_id < 0 GROUP BY ROLLUP (status)']) tail;

-- Joins of every kind, and keys.
SELECT star(format('SELECT ROW(%s, count(*), sum(price))::text FROM entry %s GROUP BY %1$s', key, joins), shape)
FROM (VALUES
  ('region.name, colour', 'JOIN shop ON shop.id = shop_id JOIN region ON region.id = region_id
                           JOIN item ON item.id = item_id', ''),
  ('region_id', 'LEFT JOIN shop ON shop.id = shop_id AND region_id < 9', '"Left"'),
  ('region_id', 'LEFT JOIN shop ON shop.id = shop_id AND region_id < units WHERE coalesce(region_id, 0) <> item_id', 'Join Filter'),
  ('shop.id', 'RIGHT JOIN shop ON shop.id = shop_id * 2 AND units > region_id', '"Right"'),
  ('shop.id', 'FULL JOIN shop ON shop.id = shop_id + 500', '"Full"'),
  ('status', 'WHERE EXISTS (SELECT FROM shop WHERE region_id = item_id AND shop.id <> units)', 'Join Filter'),
  ('status', 'WHERE NOT EXISTS (SELECT FROM shop WHERE region_id = item_id)', '"Anti"'),
  ('region_id', 'JOIN shop ON name = shop_name', ''),
  ('region_id', 'JOIN shop ON (shop.id, name) = (shop_id::int8, lower(shop_name))', ''),
  ('colour', 'JOIN item ON item.id::numeric = price', ''),
  ('refund.amount', 'JOIN (SELECT DISTINCT shop_id, shop_id % 2 * amount AS amount FROM refund) refund USING (shop_id)', '')
) cases (key, joins, shape);

-- Nested loops look each key up once.
CREATE TABLE outlet AS SELECT id, region_id, name FROM shop;
CREATE UNIQUE INDEX ON outlet (id);
CREATE INDEX ON outlet (region_id);
ANALYZE outlet;
SET enable_nestloop = on;
SET enable_hashjoin = off;
SET enable_material = off;
SELECT star(format('SELECT count(*), sum(price) FROM entry %s', joins), 'Nested Loop')
FROM unnest(ARRAY['LEFT JOIN outlet ON outlet.id = shop_id WHERE coalesce(region_id, 99) > units',
                  'LEFT JOIN outlet ON outlet.id = shop_id AND is_paid WHERE name IS NULL OR units > 0',
                  'WHERE NOT EXISTS (SELECT FROM outlet WHERE region_id = item_id)',
                  'LEFT JOIN outlet ON region_id = shop_id']) joins;

-- What they remember is bounded, though no row passes the join or the rows are huge.
CREATE FUNCTION kept(int) RETURNS numeric LANGUAGE sql STABLE
  RETURN (SELECT coalesce(sum(total_bytes), 0) FROM pg_backend_memory_contexts WHERE name LIKE 'runtime filter%');
CREATE TABLE memo AS SELECT id, repeat('x', 1500) AS body FROM entry WHERE id < 19999;
CREATE UNIQUE INDEX ON memo (id);
ANALYZE memo;
SET work_mem = '1MB';
SELECT star(format('SELECT max(CASE WHEN entry.id = %s THEN kept(entry.id) END) < 1e7 FROM entry %s', id, joins),
            'Nested Loop')
FROM (VALUES
  (19999, $$LEFT JOIN memo USING (id) WHERE coalesce(body, '') = ''$$),
  (700, 'LEFT JOIN LATERAL (SELECT id, string_agg(repeat(body, 40), NULL) AS body FROM memo WHERE id = entry.id
                            GROUP BY id) memo USING (id) WHERE entry.id < 2000 AND coalesce(body, status) <> shop_name')
) cases (id, joins);
RESET work_mem;

-- A lookup need not find the same row again: a filter below it may have been paused.
CREATE TABLE visit AS SELECT CASE WHEN id < 600 THEN id ELSE 400 END AS id, units FROM entry;
ANALYZE visit;
CREATE FUNCTION is_first(int) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN $1 <> 400 OR nextval('sightings') = 1;
END $$;
CREATE SEQUENCE sightings;
SET enable_memoize = off;
SELECT node -> 'Fallback', (node -> 'Rows Only Joined')::int BETWEEN 600 AND 4000
FROM nodes_of(plan_of('SELECT stddev(units) FROM visit JOIN memo USING (id) WHERE is_first(memo.id)'),
              'RuntimeFilterAggregate') node;
RESET enable_memoize;
RESET enable_nestloop;
RESET enable_hashjoin;
RESET enable_material;
DROP TABLE outlet, memo, visit;
DROP FUNCTION kept, is_first;
DROP SEQUENCE sightings;

-- Keys that are computed.  The clocks go back in the middle.
SELECT star(format('SELECT (%s)::text AS key, count(*) FROM %s GROUP BY %1$s', key, :'shops'))
FROM unnest(ARRAY[$$date_trunc('hour', made)$$, $$date_trunc('day', made)$$, 'made::date', 'extract(hour FROM made)',
                  $$to_char(made, 'MM-DD')$$, $$to_char(made, 'HH24')$$, $$(made AT TIME ZONE 'Asia/Kathmandu')::date$$,
                  $$made::date - (made AT TIME ZONE 'UTC')::date$$, 'upper(status) || region_id', 'units / 10']) key;

-- On the day that they go forward, midnight comes an hour early.
CREATE TEMP TABLE spring AS
  SELECT generate_series(timestamptz '2024-03-30 00:00+00', '2024-04-02 00:00+00', '1 minute') AS made;
ANALYZE spring;
SELECT star('SELECT made::date, count(*) FROM spring GROUP BY 1');

-- Display scales, and sums beyond their type.
SELECT star(format('SELECT (%s)::text FROM entry GROUP BY is_paid', total))
FROM unnest(ARRAY['sum(price * (1 - loose) * units)', 'sum(-price + 0.000)', 'sum(coalesce(nullif(units, 3), loose))',
                  'min(round(1, id % 4))', 'max(round(1, id % 4))', 'sum(2147483647 - id)', 'sum(-9223372036854775807 + id)',
                  'sum(CASE WHEN id < 9 THEN 0.0000000000000001 ELSE 99999999999999 END)', 'avg((weight - 99) * 0)',
                  $$count(*) FILTER (WHERE status = 'paid' OR loose > price)$$, 'avg(price) FILTER (WHERE false)',
                  'avg(loose / 7)', 'sum(CASE id % 4 WHEN 0 THEN -9.9e79 WHEN 1 THEN 1e-48 WHEN 2 THEN 1e15 ELSE loose END)']) total;

-- Domains, which casts and conditionals take without relabelling.
CREATE DOMAIN cash AS numeric;
CREATE DOMAIN litres AS float4;
CREATE DOMAIN moment AS timestamptz;
CREATE TABLE typed AS SELECT price::cash, loose::cash, volume::litres, made::moment FROM entry;
SELECT star('SELECT made::date, max(coalesce(price, loose)), sum(volume::float8) FROM typed GROUP BY 1');
DROP TABLE typed;
DROP DOMAIN cash, litres, moment;

-- Values that vectors leave to PostgreSQL.
SELECT star(format('SELECT (%s)::text FROM entry GROUP BY item_id', total))
FROM unnest(ARRAY[$$sum(CASE WHEN id % 10 = 0 THEN 'NaN' ELSE price END)$$,
                  $$avg(CASE WHEN id % 10 = 0 THEN '-Infinity' ELSE price END)$$,
                  $$max(CASE WHEN id % 10 = 0 THEN 'NaN' ELSE weight END)$$,
                  'sum(CASE WHEN id % 10 = 0 THEN 1e80 ELSE price END)',
                  'sum(CASE WHEN id % 10 = 0 THEN 1e-49 ELSE price END)',
                  'sum(CASE WHEN id % 10 = 0 THEN 1e30 ELSE price END + 1)']) total;

-- Errors are raised where PostgreSQL raises them, and nowhere else.
SELECT star(query) FROM unnest(ARRAY[
  'SELECT sum(id * 200000) FROM entry',
  'SELECT sum(100 / units) FROM entry',
  'SELECT sum(weight * 1e308) FROM entry',
  'SELECT max(ARRAY[to_json(is_paid)])::text FROM entry WHERE is_paid',
  'SELECT avg(weight * 1e200) FROM entry',
  'SELECT sum(CASE WHEN units <> 0 THEN 100 / units + round(price / units, 3) END) FROM entry',
  'SELECT sum(1000 / units) FILTER (WHERE units <> 0 AND 100.0 / units > 3) FROM entry',
  'SELECT sum(round(1.0 / (shop_id - 1005), 3)) FROM ' || :'shops',
  'SELECT 100 / (shop.id - 7), count(*) FROM ' || :'shops' || ' GROUP BY 1',
  'SELECT 100 / (shop.id - 8), count(*) FROM ' || :'shops' || ' GROUP BY 1']) query;

-- A sorted Agg under LIMIT never comes to the group that would fail.
SET enable_hashagg = off;
SELECT star(format('SELECT item_id, %s FROM %s GROUP BY 1 ORDER BY 1 LIMIT 3', total, :'shops'), '"Sorted"')
FROM unnest(ARRAY['avg(100 / (item_id - 50))', 'sum(100.0 / (item_id - 50))', 'count(100 / (item_id - 1))']) total;
RESET enable_hashagg;

-- Other aggregates.  Those that need every row get them in PostgreSQL's order.
SELECT star(format('SELECT region_id, (%s)::text FROM %s GROUP BY 1', total, :'shops'))
FROM unnest(ARRAY['count(DISTINCT item_id) + sum(price)', 'max(status) || count(*)', 'stddev(price)',
                  $$md5(string_agg(entry.id || name, ','))$$, 'percentile_disc(0.5) WITHIN GROUP (ORDER BY price)',
                  'sum(price + random() * 0) > 0']) total;
SELECT star('SELECT stddev(price) FROM entry');

-- What is above stays with PostgreSQL.
SELECT star(format(query, :'shops')) FROM unnest(ARRAY[
  'SELECT region_id, status, grouping(status), avg(units), count(region_id) FROM %s GROUP BY CUBE (1, 2)',
  'SELECT region_id, rank() OVER (ORDER BY avg(price)) FROM %s GROUP BY 1 HAVING count(*) > 990',
  'SELECT DISTINCT region_id, is_paid FROM %s',
  'WITH totals AS MATERIALIZED (SELECT region_id, sum(price) FROM %s GROUP BY 1) SELECT * FROM totals',
  'SELECT g, (SELECT avg(price) FROM %s WHERE region_id = g AND units > g) FROM generate_series(0, 3) g',
  'SELECT g, (SELECT sum(price * g) FROM %s) FROM generate_series(0, 3) g']) query;

-- Conditions that the scan tests a row at a time, and the column cache.
SET runtime_filter.column_cache = on;
SELECT star(format('SELECT region_id, avg(loose) FROM %s WHERE %s GROUP BY 1', :'shops', condition), 'Blocks From Cache": [1-9]')
FROM unnest(ARRAY['units > 3', 'length(shop_name) > units AND region_id < 5']) condition;
RESET runtime_filter.column_cache;

-- Partitions, whose columns differ, and parallel plans.
CREATE TABLE entries (id int, shop_id int, price numeric) PARTITION BY RANGE (id);
CREATE TABLE entries_old PARTITION OF entries FOR VALUES FROM (0) TO (9000);
CREATE TABLE entries_new (price numeric, shop_id int, id int);
ALTER TABLE entries ATTACH PARTITION entries_new DEFAULT;
INSERT INTO entries SELECT id, shop_id, loose FROM entry;
ANALYZE entries;
SELECT star('SELECT shop_id % 3, avg(price) FROM entries GROUP BY 1');
SET enable_partitionwise_aggregate = on;
SELECT star('SELECT shop_id % 3, sum(price), count(*) FROM entries GROUP BY 1');
RESET enable_partitionwise_aggregate;

SET max_parallel_workers_per_gather = 2;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SET parallel_leader_participation = off;
SELECT star(format('SELECT %s FROM %s GROUP BY region_id', :'totals', :'shops'), '"Finalize"');
SELECT star('SELECT region_id, avg(price) FROM entries JOIN shop ON shop.id = shop_id GROUP BY 1', '"Finalize"');
SELECT star('SELECT count(*), sum(price) FROM entry JOIN sale USING (id)', '"Hash", [^{]*"Parallel Aware": true');
RESET parallel_leader_participation;
RESET max_parallel_workers_per_gather;

-- Little memory.
SET work_mem = '64kB';
SELECT regexp_replace(star('SELECT id / 3, sum(price), count(*) FROM entry GROUP BY 1'), '\d+%', 'some');
SELECT star('SELECT amount, sum(price) FROM entry JOIN sale USING (id) GROUP BY 1');
RESET work_mem;

-- What does not pay is given up.
SET runtime_filter.adaptive = on;
SELECT star(query) FROM unnest(ARRAY[
  'SELECT region_id, sum(price) FROM ' || :'shops' || ' GROUP BY 1',
  'SELECT entry.id, sum(price) FROM ' || :'shops' || ' GROUP BY 1',
  'SELECT id + 1, sum(price) FROM entry GROUP BY 1',
  'SELECT id, sum(price) FROM entry GROUP BY 1',
  'SELECT sum(price / 3 + 1) FROM entry',
  'SELECT max(price / 3) FROM entry',
  'SELECT status, avg(price * amount), min(made) FROM entry JOIN refund USING (shop_id) GROUP BY 1',
  'SELECT stddev(price) FROM entry JOIN refund USING (shop_id)',
  'SELECT sum(price + 1e-50) FROM entry']) query;

-- No key vector is made for the few rows that a qual leaves of many.
SELECT star('SELECT region_id, sum(price) FROM ' || :'shops' || ' WHERE entry.id % 200 > 198 GROUP BY 1');

-- Nor a large one near the scan's end, or by a process that has only its share of the partitions to come.
\set underestimated 'JOIN sale USING (id) WHERE amount + 0 = amount'
SELECT star('SELECT sum(price * amount) FROM entry ' || :'underestimated' || ' AND entry.id % 100 < 27');
SET max_parallel_workers_per_gather = 2;
SELECT star('SELECT sum(price * amount) FROM entries ' || :'underestimated' || ' AND entries.id % 5 < 2', '"Finalize"');

-- One is made if that share is large enough.  With no worker to be had, the leader takes the partitions in turn.
SET max_parallel_workers = 0;
SELECT star('SELECT sum(price * amount) FROM entries JOIN sale ON sale.id = entries.id % 12000
             WHERE amount + 0 = amount AND sale.id < 12000', '"Finalize"');
RESET max_parallel_workers;
RESET max_parallel_workers_per_gather;

-- None is made if many keys would have to be fetched or decompressed.
CREATE TABLE label AS
  SELECT i AS id, repeat('shop ' || i, CASE WHEN i % 5 = 0 THEN 900 ELSE 1 END) AS name FROM generate_series(0, 999) i;
ANALYZE label;
SELECT star(format('SELECT sum(price * label.id) FROM entry JOIN label ON name = shop_name AND label.id %% 5 > %s', rest))
FROM unnest(ARRAY[-1, 0]) rest;
RESET runtime_filter.adaptive;

-- The switches, which a cached plan obeys too.
PREPARE total AS SELECT avg(weight) FROM entry;
SET plan_cache_mode = force_generic_plan;
EXECUTE total;
SET runtime_filter.star_aggregation = off;
SELECT node -> 'Rows Grouped' FROM nodes_of(plan_of('EXECUTE total'), 'RuntimeFilterAggregate') node;
EXECUTE total;
SELECT star('SELECT avg(price) FROM entry');
RESET runtime_filter.star_aggregation;
SET runtime_filter.cost_aware = off;
SELECT star('SELECT avg(price) FROM entry');
SET runtime_filter.cost_aware = on;
SET runtime_filter.vector_conditions = off;
SELECT star('SELECT avg(price) FROM entry');
RESET runtime_filter.vector_conditions;

-- The rights that count are those on the query's own functions, and on its rows.
BEGIN;
CREATE ROLE regress_rf_analyst;
GRANT SELECT ON entry TO regress_rf_analyst;
ALTER TABLE entry ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON entry USING (abs(units) > 0);
REVOKE EXECUTE ON FUNCTION avg(int2) FROM PUBLIC;
SET ROLE regress_rf_analyst;
SELECT star('SELECT avg(units) FROM entry');
SELECT star('SELECT sum(100 / units) FROM entry');
EXECUTE total;
RESET ROLE;
REVOKE EXECUTE ON FUNCTION sum(float8) FROM PUBLIC;
SET ROLE regress_rf_analyst;
EXECUTE total;
SELECT star('SELECT avg(weight) FROM entry');
SELECT star('SELECT sum(weight) FROM entry');
ROLLBACK;

DROP TABLE entry, entries;
DROP FUNCTION star;
