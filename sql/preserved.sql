-- Filters around the input of an outer or anti join whose rows are all returned.
\a\t

-- A condition that rejects unmatched rows, but is not strict, makes the partners that meet it the keys.
SELECT condition, compare('SELECT sale.id FROM sale LEFT JOIN shop ON shop.id = shop_id + 5 WHERE ' || condition) FROM unnest(ARRAY[
  'coalesce(region_id, -1) = 7', 'coalesce(region_id, 7) = 7', 'region_id IS NOT DISTINCT FROM 7', 'region_id IS NULL',
  'CASE WHEN name IS NULL THEN false ELSE region_id < 2 END', 'coalesce(region_id, -1) = 7 AND coalesce(shop.id, 0) > amount',
  'coalesce(region_id, -1) = 7 OR amount = 1', 'coalesce(region_id, -1) = 99', 'coalesce(100 / (region_id + 1), 0) = 50',
  'coalesce(region_id, -1) = 7 AND coalesce(region_id, 0) + random() < 99'
]) condition;
SELECT compare($$ SELECT (SELECT count(*) FROM sale LEFT JOIN (SELECT * FROM shop WHERE id % 3 = r.id OFFSET 0) s ON s.id = shop_id
                          WHERE coalesce(region_id, -1) = 7) FROM region r WHERE id < 3 $$);

SET max_parallel_workers_per_gather = 2;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT compare('SELECT sale.id FROM sale LEFT JOIN shop ON shop.id = shop_id WHERE coalesce(region_id, -1) = 7',
               shape => '^(?=.*Gather).*Keys Where') ~ '^same 1000 rows \| exact \| sale: \d+% removed$';

-- An input that each process has only a part of cannot be read ahead, so its table is scanned again.
-- A key that seems to have one value keeps PostgreSQL from hashing that input instead.
CREATE TABLE crowd AS SELECT i AS id, i % 1000 AS club FROM generate_series(0, 29999) i;
ALTER TABLE crowd ALTER id SET (n_distinct = 1);
VACUUM ANALYZE crowd;
SELECT compare('SELECT id FROM crowd WHERE club = 7 AND NOT EXISTS (SELECT FROM sale WHERE sale.id = crowd.id)',
               shape => '"On Demand": true');
SELECT compare('SELECT id, amount FROM crowd LEFT JOIN sale USING (id) WHERE club = 7', shape => '"On Demand": true');

-- With "adaptive" on, only once enough has been hashed to pay for that: here, never.
SET runtime_filter.adaptive = on;
SELECT compare('SELECT id FROM crowd WHERE club = 7 AND NOT EXISTS (SELECT FROM sale WHERE sale.id = crowd.id)',
               shape => '"On Demand": true');
DROP TABLE crowd;
