-- Parallel plans.  Counts include the workers, however many were launched.
\a\t
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0.001;
SET min_parallel_table_scan_size = 0;
\set query 'SELECT sale.id FROM sale JOIN shop ON shop.id = shop_id WHERE region_id = 7'
\set shared '"Node Type": "Hash", [^{}]*"Parallel Aware": true'
\set private '"Node Type": "Hash", [^{}]*"Parallel Aware": false'

-- Under Parallel Hash each process sees only some of the keys.
SELECT compare(:'query', shape => :'shared');
SELECT compare($$ SELECT sale.id FROM sale JOIN shop ON name = 'shop ' || shop_id WHERE region_id = 7 $$,
               shape => :'shared');
SELECT split_part(compare(:'query' || ' AND name IS NULL'), ' |', 1);

-- The leader alone, and the workers alone.
SET max_parallel_workers = 0;
SELECT compare(:'query', shape => '"Workers Launched": 0');
RESET max_parallel_workers;
SET parallel_leader_participation = off;
SELECT compare(:'query', shape => :'shared');
RESET parallel_leader_participation;

-- Each process builds a hash table and a filter of its own.
SET enable_parallel_hash = off;
SELECT compare(:'query', shape => :'private');
RESET enable_parallel_hash;

-- Keys of later batches are in the filter too.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT compare('SELECT a.amount FROM sale a JOIN sale b USING (id) WHERE b.item_id < 50',
               shape => '"Hash Batches": (?!1,)');

-- A process that has many copies of a few keys passes on only the distinct ones.
-- Stale statistics make this the build side.
CREATE TABLE copies WITH (autovacuum_enabled = off) AS SELECT id FROM sale WHERE id < 9000;
ANALYZE copies;
TRUNCATE copies;
INSERT INTO copies SELECT amount FROM sale WHERE id < 9000;
SELECT compare('SELECT id FROM sale JOIN copies USING (id)', shape => :'shared');
DROP TABLE copies;
RESET work_mem;
RESET hash_mem_multiplier;

-- Workers cannot read a temporary table, so the join is above the Gather and sends its filter down.
CREATE TEMP TABLE local_shop AS TABLE shop;
ANALYZE local_shop;
\set above 'SELECT sale.id FROM sale JOIN local_shop s ON s.id = shop_id WHERE region_id = 7'
SELECT compare(:'above', shape => 'Gather');
SET parallel_leader_participation = off;
SELECT compare(:'above', shape => 'Gather');
RESET parallel_leader_participation;

-- Parallel Append.
SELECT compare('SELECT amount FROM (SELECT shop_id, amount FROM sale UNION ALL SELECT shop_id, amount FROM refund) u
                JOIN shop ON shop.id = shop_id WHERE region_id = 7',
               shape => '"Node Type": "Append", [^{}]*"Parallel Aware": true');

-- A rescanned Gather, with the join below it.
SET enable_material = off;
SELECT compare('SELECT * FROM (VALUES (1), (2), (3)) v (n) LEFT JOIN (SELECT sum(id) FROM (' || :'query' || ') q) s ON true',
               shape => '"Node Type": "Gather", [^{}]*"Actual Loops": 3');
RESET enable_material;

-- A rescanned Gather, whose workers get another filter each time.
SELECT compare('SELECT r, (SELECT sum(sale.id) FROM sale JOIN local_shop s ON s.id = shop_id WHERE region_id = r)
                FROM generate_series(1, 3) r', shape => '"Node Type": "Gather", [^{}]*"Actual Loops": 3');

-- Stopping early leaves no process waiting.
SELECT count(*) FROM (:query LIMIT 3) q;
