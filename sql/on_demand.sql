-- Filters built on demand, for nested loops that look their keys up in an index.
\a\t
-- Outlets are like shops, but have an index.  Those from 1000 on have no sales.
CREATE TABLE outlet WITH (autovacuum_enabled = off) AS
  SELECT i AS id, i % 20 AS region_id, i % 100 AS item_id, 'shop ' || i AS name FROM generate_series(0, 1999) i;
CREATE UNIQUE INDEX ON outlet (id);
VACUUM ANALYZE outlet;
SET enable_nestloop = on;
SET enable_hashjoin = off;
SET enable_material = off;
SET enable_memoize = off;
SET join_collapse_limit = 1;
SET random_page_cost = 1;
\set join 'SELECT sale.id, name FROM sale JOIN outlet o ON o.id = shop_id'
\set query :join ' WHERE region_id = 7'
\set late '"On Demand": true'

-- Without adaptivity the filter is built before the first row.
SELECT compare(:'query', shape => :'late');
SELECT compare(:'join' || ' WHERE region_id < 10 AND o.item_id % 20 >= 10', shape => :'late');
SELECT compare('SELECT id FROM sale WHERE EXISTS (SELECT FROM outlet WHERE id = shop_id AND region_id = 7 AND item_id <> amount)',
               shape => :'late');

-- The key scan leaves out conditions that can fail, here for outlets that are never looked up, or that have parameters.
SELECT compare(:'query' || ' AND 1 / (o.id / 1000 - 1) < 0', shape => :'late');
SELECT compare(:'query' || ' AND o.item_id > amount', shape => :'late');
SELECT compare(:'query' || ' AND o.item_id < (SELECT 50)', shape => :'late');
SELECT compare(:'join' || ' WHERE 1 / (o.id / 1000 - 1) < 0');

-- Rows without a partner are part of these results.
SELECT compare('SELECT sale.id, name FROM sale LEFT JOIN outlet o ON o.id = shop_id AND region_id = 7');
SELECT compare('SELECT id FROM sale WHERE NOT EXISTS (SELECT FROM outlet WHERE id = shop_id AND region_id = 7)');

-- A volatile condition is called for every lookup, and a sequential scan may be forbidden.
SELECT compare(:'query' || ' AND random() < o.id + 2');
SET enable_seqscan = off;
SELECT compare(:'query');
RESET enable_seqscan;

-- Keys of text, of two columns, of another width and with NULLs; a bitmap scan; a partial index.
BEGIN;
DROP INDEX outlet_id_idx;
CREATE INDEX ON outlet (name);
CREATE TEMP TABLE named AS SELECT id, 'shop ' || nullif(shop_id, 7) AS name, nullif(shop_id, 7)::int8 AS wide FROM sale;
ANALYZE named;
SELECT compare('SELECT named.id FROM named JOIN outlet USING (name) WHERE region_id = 7', shape => :'late');
CREATE INDEX ON outlet (id, item_id) WHERE id < 500;
SELECT compare(:'query' || ' AND o.item_id = amount AND o.id < 500', shape => :'late');
SET enable_indexscan = off;
SELECT compare('SELECT named.id FROM named JOIN outlet o ON o.id = wide WHERE region_id = 7 AND o.id < 500',
               shape => 'Bitmap Heap Scan');
ROLLBACK;

-- Under Memoize.
SET enable_memoize = on;
SELECT compare(:'query', shape => 'Memoize');
SET enable_memoize = off;

-- Through a lower join and a group, and into partitions, which are filtered but not pruned.
SELECT compare('SELECT s.id FROM (SELECT sale.* FROM sale JOIN outlet ON outlet.id = amount OFFSET 0) s
                JOIN outlet o ON o.id = shop_id WHERE region_id = 7', shape => :'late');
\set grouped 'SELECT n FROM (SELECT shop_id, %s AS n FROM sale GROUP BY 1) s JOIN outlet ON id = shop_id WHERE region_id = 7'
SELECT compare(format(:'grouped', 'count(*)'));
CREATE TEMP TABLE parted (LIKE sale) PARTITION BY RANGE (shop_id);
CREATE TEMP TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (500);
CREATE TEMP TABLE high (amount int, item_id int, shop_id int, id int);
ALTER TABLE parted ATTACH PARTITION high DEFAULT;
INSERT INTO parted TABLE sale;
ANALYZE parted;
\set parted 'SELECT parted.id FROM parted JOIN outlet o ON o.id = shop_id WHERE region_id = 7 AND o.item_id < 50'
SELECT compare(:'parted', shape => :'late');

-- Partitions in which a loop looks keys up share one filtering node.
CREATE INDEX ON parted (id);
\set looked_up 'SELECT parted.id FROM shop JOIN parted ON parted.id = shop.id * 7 JOIN outlet o ON o.id = shop_id WHERE o.region_id = 7'
SELECT compare(:'looked_up', shape => :'late') ~ '^same 50 rows . exact .*: (95|100)% removed',
  array_agg(node #>> '{Plans, 0, Node Type}')
FROM nodes_of(plan_of(:'looked_up'), 'RuntimeFilterScan') node WHERE node ? 'Plans';

-- A filter that may come at any moment stays out of groups that fail if they are incomplete.
SELECT compare(format(:'grouped', '1 / (count(*) / 20)'));

-- One filter serves all rescans, so it has none of the conditions that change.
\set rescanned 'SELECT r, (SELECT sum(sale.id) FROM sale JOIN outlet o ON o.id = shop_id WHERE region_id = r AND o.item_id < 20) FROM unnest(''{1, 99, 2}''::int[]) r'
:rescanned;
SELECT compare(:'rescanned', shape => :'late');

-- A generic plan builds it anew for each execution.
SET plan_cache_mode = force_generic_plan;
PREPARE regions(int) AS :join WHERE region_id < $1;
SELECT n, compare(format('EXECUTE regions(%L)', n), shape => :'late') FROM unnest('{1, NULL, 10}'::int[]) n;
RESET plan_cache_mode;

-- Statements that write or lock, to the outer table and to the one that is scanned for keys.
CREATE TEMP TABLE ledger AS TABLE sale;
ANALYZE ledger;
\set update 'UPDATE ledger SET amount = -1 FROM outlet o WHERE o.id = shop_id AND region_id = 7'
SELECT compare(:'update', 'TABLE ledger', :'late');
SELECT compare('SELECT ledger.id FROM ledger JOIN outlet o ON o.id = shop_id WHERE region_id = 7 FOR UPDATE', shape => :'late');
SELECT compare('UPDATE outlet o SET region_id = 8 FROM sale WHERE o.id = shop_id AND region_id = 7', 'TABLE outlet', :'late');

-- Each process of a parallel plan builds its own.
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = '200kB';
SELECT compare(:'query', shape => 'Gather');
SET LOCAL parallel_leader_participation = off;
SELECT compare(:'query', shape => 'Gather');
SET LOCAL runtime_filter.adaptive = on;
SELECT compare(:'query', shape => 'Gather') ~ '^same 1000 rows \| exact \| sale: [5-9]\d% removed$';
ROLLBACK;

-- The key scan would lock the whole table in a serializable transaction, so it is not run.
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT compare(:'query' || ' AND sale.id % 1000 = sale.id AND sale.id < 100', shape => :'late');
SELECT count(*) FROM pg_locks WHERE mode = 'SIReadLock' AND locktype = 'relation' AND relation = 'outlet'::regclass;
ROLLBACK;

-- With row security, it would find keys that the lookups hide.
BEGIN;
ALTER TABLE outlet ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON outlet USING (item_id < 50);
SET LOCAL ROLE pg_read_all_data;
SELECT compare(:'query');
ROLLBACK;

-- EXPLAIN.
EXPLAIN (COSTS OFF) :query;
EXPLAIN (COSTS OFF, VERBOSE) :query;
CREATE FUNCTION pg_temp.explained(format text, statement text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY EXECUTE format('EXPLAIN (ANALYZE, VERBOSE, FORMAT %s) %s', format, statement);
END $$;
SELECT format, trim(line)
FROM unnest('{text, yaml}'::text[]) format, pg_temp.explained(format, :'query') plan, string_to_table(plan, E'\n') line
WHERE line ~ 'On Demand|Removed by Runtime';
DO $$
DECLARE
  plan text;
BEGIN
  FOR plan IN EXPLAIN (ANALYZE, VERBOSE, FORMAT XML)
    SELECT FROM sale JOIN outlet o ON o.id = shop_id WHERE region_id = 7
  LOOP
    RAISE NOTICE '%', substring(plan FROM '<On-Demand>.*</On-Demand>');
  END LOOP;
END $$;

-- Adaptively, it is built once lookups have missed, and the rows before that are not filtered.
SET runtime_filter.adaptive = on;
CREATE FUNCTION pg_temp.arrival(statement text) RETURNS text
RETURN (SELECT CASE WHEN removed = 0 THEN 'never' WHEN removed < 19000 THEN 'mid-scan' ELSE 'at once' END
        FROM (SELECT sum((node ->> 'Rows Removed by Runtime Filter')::numeric) AS removed
              FROM nodes_of(plan_of(statement), 'RuntimeFilterScan') node) r);
SELECT split_part(compare(:'query'), ' | ', 1), pg_temp.arrival(:'query');
SELECT compare(statement, shape => :'late') ~ '^same .* exact .*: [5-9]\d% removed$'
FROM unnest(ARRAY[:'parted', :'rescanned']) statement;
SELECT compare(:'update', 'TABLE ledger', :'late') ~ '^same .* exact .*: [5-9]\d% removed$';
SELECT compare(:'join' || ' WHERE region_id < 10 AND o.item_id % 20 >= 10', shape => :'late') ~ '^same 0 rows . empty ';

-- It is never built for a few lookups.
SELECT compare(:'query' || ' AND sale.id % 1000 = sale.id AND sale.id < 100', shape => :'late');
SELECT compare(:'query' || ' LIMIT 3', shape => :'late');

-- Nor for misses that Memoize answers, however many lookups there were at first.
CREATE TEMP TABLE catalogue AS SELECT i AS id, i % 2 AS is_listed FROM generate_series(0, 29999) i;
CREATE UNIQUE INDEX ON catalogue (id);
ANALYZE catalogue;
SET enable_memoize = on;
SELECT compare('SELECT sale.id FROM sale JOIN catalogue c ON c.id = item_id WHERE is_listed = 1', shape => :'late' || '.*Memoize');
SET enable_memoize = off;

-- Nor for as many misses as would pay for scanning a narrow table, if the table is wide.
CREATE TEMP TABLE leaflet AS SELECT id, is_listed, repeat('x', 1000) AS body FROM catalogue WHERE id < 5000;
CREATE TEMP TABLE label AS SELECT id, is_listed FROM leaflet;
CREATE UNIQUE INDEX ON leaflet (id);
CREATE UNIQUE INDEX ON label (id);
ANALYZE leaflet, label;
SELECT relation, pg_temp.arrival(format('SELECT sale.id FROM sale JOIN %I c ON c.id = sale.id
                                         WHERE is_listed %% 2 <> 0 AND sale.id %% 20 = 0', relation))
FROM unnest('{label, leaflet}'::text[]) relation;

-- A NULL key needs no lookup either, but does not make later lookups rarer as a cached one does.
-- The scan tells its progress by blocks, so it gets many, and no empty ones as CREATE TABLE AS would leave.
CREATE TEMP TABLE sparse_sale (id int, note text DEFAULT repeat('x', 1000));
INSERT INTO sparse_sale SELECT nullif(id, 3) FROM sale WHERE id < 2500;
ANALYZE sparse_sale;
SELECT compare('SELECT s.id FROM sparse_sale s JOIN leaflet c ON c.id = s.id WHERE is_listed = 1', shape => :'late');

-- The rows that the outer scan's own conditions reject count too, since the filter would come before those.
CREATE TABLE many_sales AS SELECT sale.* FROM sale, generate_series(1, 15);
ANALYZE many_sales;
SELECT pg_temp.arrival('SELECT s.id FROM many_sales s JOIN catalogue c ON c.id = shop_id
                        WHERE is_listed = 1 AND s.id % 499 = 1') <> 'never';

-- Under a limit the query may end as soon as it is built, so the misses must have cost several scans.
SELECT n, pg_temp.arrival('SELECT sale.id FROM sale JOIN leaflet c ON c.id = sale.id WHERE is_listed = 1 LIMIT ' || n)
FROM unnest('{1200, 3000}'::int[]) n;

-- That a partition has just begun does not mean that the work of those before it will be repeated.
CREATE TEMP TABLE season (id int, note text DEFAULT repeat('x', 1000)) PARTITION BY RANGE (id);
CREATE TEMP TABLE early PARTITION OF season FOR VALUES FROM (5000) TO (10000);
CREATE TEMP TABLE late PARTITION OF season DEFAULT;
INSERT INTO season SELECT generate_series(9700, 9999) UNION ALL SELECT generate_series(10000, 10999);
ANALYZE season;
SELECT compare('SELECT s.id FROM season s JOIN leaflet c ON c.id = s.id WHERE is_listed = 1', shape => :'late');

-- A key scan that was worth starting is finished, though it has more rows than the outer table.
CREATE TEMP TABLE tag AS SELECT id::text AS name, is_listed FROM catalogue;
CREATE TEMP TABLE mention AS SELECT (id * 9)::text AS name FROM sale;
CREATE UNIQUE INDEX ON tag (name);
ANALYZE tag, mention;
SELECT compare('SELECT name FROM mention JOIN tag USING (name) WHERE is_listed < 2', shape => :'late') ~ '^same .* bloom .*: [5-9]\d% removed$';

-- A cursor builds it between two fetches, from its own snapshot.
SELECT describe(plan_of('DECLARE c CURSOR FOR ' || :'query')) ~ '^exact .*: [5-9]\d% removed$';
BEGIN;
DECLARE sales SCROLL CURSOR FOR :query;
FETCH 2 FROM sales;
UPDATE outlet SET region_id = region_id + 1;
MOVE FORWARD ALL IN sales;
\echo :ROW_COUNT
FETCH BACKWARD 2 FROM sales;
FETCH FIRST FROM sales;
ROLLBACK;

DROP TABLE outlet, many_sales;
