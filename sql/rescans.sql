-- A rescan may rebuild a filter.  No node may then keep rows that the old one selected.
\a\t
-- Runs a join with one region's shops for each of a few regions, one of which has none.
CREATE FUNCTION pg_temp.per_region(probe text, shape text DEFAULT '') RETURNS text
RETURN compare(format(
  'SELECT r, (SELECT sum(p.id) FROM %s JOIN shop ON shop.id = p.shop_id WHERE region_id = r)
   FROM unnest(''{1, 2, 99, 1, 3}''::int[]) r', probe), shape => shape);
SET join_collapse_limit = 1;

-- Nothing between the join and the scan.
SELECT pg_temp.per_region('sale p');

-- A hash aggregate, a sort, and a lower join's hash table.
SELECT pg_temp.per_region('(SELECT shop_id, sum(id) AS id FROM sale GROUP BY 1) p', '"Hashed"');
SELECT pg_temp.per_region('(SELECT shop_id, id FROM sale ORDER BY amount) p', '"Sort"');
SELECT pg_temp.per_region('sale JOIN refund p ON p.id = sale.id');

-- A materialised input of a nested loop.
SELECT pg_temp.per_region('(SELECT FROM sale WHERE id < 300) s JOIN refund p ON p.id < 200', 'Materialize');

-- A memoized input, which would answer the same lookups from its cache.
CREATE TEMP TABLE indexed AS TABLE sale;
CREATE INDEX ON indexed (id);
ANALYZE indexed;
SET enable_nestloop = on;
SELECT pg_temp.per_region('refund, LATERAL (SELECT * FROM indexed WHERE id BETWEEN refund.amount AND 99 ORDER BY id) p',
                          'Memoize');
RESET enable_nestloop;

-- Only the probe side changes, so the hash table and its filter are kept.
SELECT compare('SELECT n, (SELECT sum(sale.id) FROM sale JOIN shop ON shop.id = shop_id
                           WHERE region_id = 7 AND amount <> n) FROM generate_series(1, 3) n');

-- A join of several batches rebuilds although nothing has changed.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT compare('SELECT n, (SELECT sum(sale.amount) FROM sale JOIN refund USING (id) WHERE sale.amount <> n)
                FROM generate_series(1, 3) n', shape => '"Hash Batches": (?!1,)');
RESET work_mem;
RESET hash_mem_multiplier;

-- EXISTS abandons each scan in the middle of a page.
SELECT compare('SELECT r FROM generate_series(15, 24) r WHERE EXISTS (
                  SELECT FROM sale JOIN shop ON shop.id = shop_id WHERE region_id = r AND sale.id > 500 OFFSET 0)');

-- Each step of a recursion builds from the step before.
SELECT compare('WITH RECURSIVE walk (id, depth) AS (
                  VALUES (1, 0) UNION
                  SELECT shop_id, depth + 1 FROM refund JOIN walk USING (id) WHERE depth < 5)
                SELECT * FROM walk');

-- Adaptively, a filter is given up rather than have an aggregate computed again and again.
SET runtime_filter.adaptive = on;
SELECT pg_temp.per_region('(SELECT shop_id, sum(id) AS id FROM sale GROUP BY 1) p');
