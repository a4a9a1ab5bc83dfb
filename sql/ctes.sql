-- A CTE drops the rows that none of its readers wants.
\a\t
\set with 'WITH s AS MATERIALIZED (SELECT * FROM sale) '
\set by_shop 'SELECT sum(s.id) FROM s JOIN shop ON shop.id = shop_id WHERE region_id = 7'
\set by_item 'SELECT sum(s.id) FROM s JOIN item ON item.id = item_id WHERE colour = 3'
SELECT compare(:'with' || :'by_shop');
SELECT compare(:'with' || :'by_shop' || ' UNION ALL ' || :'by_item', shape => 'Alternative To');
SELECT compare(:'with' || format('SELECT (%s) AS a, (%s) AS b', :'by_shop', :'by_item'), shape => 'Alternative To');

-- One reader has no keys, a function for a key, all rows to read, or keys that change or come from the CTE itself.
SELECT compare(:'with' || :'by_shop' || ' UNION ALL ' || other) FROM unnest(ARRAY[
  :'by_item' || ' AND item.id + 0 < 0',
  'SELECT sum(s.id) FROM s JOIN region r ON s.id / 100 = r.id',
  'SELECT sum(id) FROM s',
  'SELECT sum(s.id) FROM s LEFT JOIN item ON item.id = item_id AND colour = 3',
  'SELECT (SELECT sum(s.id) FROM s JOIN item ON item.id = item_id WHERE colour = r.id) FROM region r WHERE id < 2',
  'SELECT sum(s.id) FROM s JOIN (SELECT id FROM s WHERE id < 5) early ON early.id = s.item_id',
  'SELECT sum(s.id) FROM s JOIN item ON item.id = item_id WHERE colour = (SELECT min(amount) FROM s)'
]) other;

-- The keys go on through groups and joins, but not through LIMIT, side effects or recursion.
SELECT compare(format('WITH RECURSIVE s AS MATERIALIZED (%s) %s UNION ALL %s', body, :'by_shop', :'by_item')) FROM unnest(ARRAY[
  'SELECT shop_id, item_id, sum(id) AS id FROM sale GROUP BY 1, 2',
  'SELECT shop_id, max(item_id) AS item_id, sum(id) AS id FROM sale GROUP BY 1',
  'SELECT sale.* FROM sale LEFT JOIN refund USING (id)',
  'SELECT * FROM sale ORDER BY id LIMIT 9000',
  'SELECT * FROM sale WHERE random() < 2',
  'SELECT * FROM sale WHERE id < 3000 UNION ALL SELECT id + 3000, shop_id + 1, item_id, amount FROM s WHERE id < 3000'
]) body;

-- Nor is an input read ahead that might fail, depends on a setting, or is filtered by way of the CTE itself.
SELECT compare(:'with' || format('SELECT CASE WHEN (SELECT count(*) FROM region) > 0 THEN (%s) ELSE (%s) END',
                                 :'by_shop', :'by_item' || ' AND 10 / (colour - 3) = 0'));
SET regress.colour = 1;
SELECT compare(:'with' || format($$ SELECT (%s) AS a, set_config('regress.colour', '3', true), (%s) AS b $$, :'by_shop',
                                 replace(:'by_item', '3', $$current_setting('regress.colour')::int$$)));
BEGIN;
SET LOCAL enable_nestloop = on;
SET LOCAL join_collapse_limit = 1;
SET LOCAL from_collapse_limit = 1;
SELECT compare(:'with' || :'by_shop' || $$ UNION ALL
  SELECT count(*) FROM (s JOIN item ON item.id = s.item_id AND item.id < 30)
  JOIN (SELECT amount FROM s JOIN shop ON shop.id = shop_id WHERE shop.id < 3) x ON item.colour > x.amount $$);
COMMIT;

-- A CTE that writes is left alone.
CREATE TEMP TABLE draft AS TABLE sale;
SELECT compare('WITH s AS (UPDATE draft SET amount = 0 RETURNING *) ' || :'by_shop', 'SELECT sum(amount) FROM draft');

-- Workers get all the filters.
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SELECT compare('WITH s AS MATERIALIZED (SELECT * FROM sale WHERE amount >= 0) ' || :'by_shop' || ' UNION ALL ' || :'by_item',
               shape => '^(?=.*Gather).*Alternative To');
COMMIT;

-- Partitions that no reader wants are pruned, and the indexes of all are looked up.
CREATE TABLE parted (LIKE sale) PARTITION BY RANGE (shop_id);
SELECT format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES FROM (%s) TO (%s)', i, i * 250, i * 250 + 250)
FROM generate_series(0, 3) i \gexec
INSERT INTO parted TABLE sale;
CREATE TABLE indexed WITH (fillfactor = 10, autovacuum_enabled = off) AS TABLE sale;
CREATE INDEX indexed_id ON indexed (id);
CREATE INDEX indexed_shop ON indexed (shop_id);
VACUUM ANALYZE parted, indexed;
SELECT compare(format($$ WITH s AS MATERIALIZED (TABLE %s)
                         SELECT sum(s.id) FROM s JOIN shop ON shop.id = shop_id WHERE shop.name = 'shop 900'
                         UNION ALL SELECT sum(s.id) FROM s JOIN region r ON r.id = s.%s $$, relation, key))
FROM (VALUES ('parted', 'shop_id'), ('parted', 'id'), ('indexed', 'id'), ('indexed', 'amount')) v (relation, key);
DROP TABLE parted, indexed;

-- A CTE as the source of keys.
SELECT compare($$ WITH few AS (SELECT id FROM shop WHERE region_id = 7)
                  SELECT (SELECT sum(sale.id) FROM sale JOIN few ON few.id = shop_id), (SELECT count(*) FROM few) $$);

-- It is read ahead for a nested loop, unless it may fail or never end.
BEGIN;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_nestloop = on;
SELECT compare(format('WITH RECURSIVE few AS MATERIALIZED (%s) SELECT sale.id FROM few LEFT JOIN sale ON shop_id = few.id', body))
FROM unnest(ARRAY['SELECT id FROM region WHERE id < 9', 'SELECT 90 / (id + 1) AS id FROM region WHERE id < 9',
                  'SELECT 0 AS id UNION ALL SELECT id % 9 FROM few WHERE id < 0']) body;
COMMIT;

-- Nothing is read ahead for a reader that may stop early.
SET runtime_filter.adaptive = on;
SELECT compare(:'with' || :'by_shop' || ' UNION ALL ' || :'by_item', shape => 'Alternative To');
SELECT compare(:'with' || 'SELECT EXISTS (SELECT FROM s JOIN shop ON shop.id = shop_id WHERE region_id = 7) UNION ALL SELECT ('
               || :'by_item' || ') > 0', shape => '^(?!.*Alternative To)') ~ '^same(?!.*WRONG)';
