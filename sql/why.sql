-- runtime_filter_why() gives each join's reason, and the setting that would change it.
\a\t
\set query 'SELECT FROM sale JOIN shop ON shop.id = shop_id WHERE region_id < 5'
SELECT * FROM runtime_filter_why(:'query');

-- Hive's rules.
SET runtime_filter.dynamic_semijoin_reduction_threshold = 0.9;
SELECT * FROM runtime_filter_why(:'query');
RESET runtime_filter.dynamic_semijoin_reduction_threshold;
SET runtime_filter.bigtable_minsize_semijoin_reduction = 50000;
SELECT * FROM runtime_filter_why(:'query');

-- A small table is worth filtering if it feeds a big one's filter.
SET runtime_filter.bigtable_minsize_semijoin_reduction = 10000;
SET join_collapse_limit = 1;
SELECT * FROM runtime_filter_why($$ SELECT FROM sale JOIN shop ON shop.id = shop_id
  JOIN region ON region.id = region_id WHERE region.name = 'region 7' $$) ORDER BY target;
RESET runtime_filter.bigtable_minsize_semijoin_reduction;

-- The switches.
SET runtime_filter.dynamic_semijoin_reduction = off;
SELECT * FROM runtime_filter_why(:'query');
SET runtime_filter.dynamic_partition_pruning = off;
SELECT * FROM runtime_filter_why(:'query');
SET runtime_filter.enabled = off;
SELECT * FROM runtime_filter_why(:'query');
RESET ALL;

-- Reasons that no setting changes.
SELECT * FROM runtime_filter_why('SELECT FROM sale');
SELECT * FROM runtime_filter_why('SELECT FROM sale LEFT JOIN shop ON shop.id = shop_id');
SELECT * FROM runtime_filter_why('SELECT FROM sale JOIN shop ON shop.id <> shop_id');
SELECT * FROM runtime_filter_why('SELECT FROM sale JOIN shop ON shop.id = shop_id WHERE amount > random()');
SELECT * FROM runtime_filter_why('SELECT FROM (TABLE sale LIMIT 9000) s JOIN shop ON shop.id = shop_id');

-- Nested loops.
BEGIN;
CREATE INDEX ON shop (id);
SET LOCAL enable_nestloop = on;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_material = off;
\set lookups 'SELECT FROM sale LEFT JOIN shop ON shop.id = shop_id WHERE region_id < 19'
SELECT * FROM runtime_filter_why('SELECT FROM sale JOIN shop ON shop.id = shop_id');
SELECT * FROM runtime_filter_why(:'lookups');
SET LOCAL runtime_filter.bigtable_minsize_semijoin_reduction = 20001;
SELECT * FROM runtime_filter_why(:'lookups');
SET LOCAL runtime_filter.bigtable_minsize_semijoin_reduction = 0;
SET LOCAL work_mem = '64kB';
SELECT * FROM runtime_filter_why('SELECT FROM sale JOIN sale again USING (id)');
SELECT * FROM runtime_filter_why('SELECT FROM sale JOIN refund USING (id) WHERE refund.amount > random() - 1');
ROLLBACK;

-- A partitioned table goes by its own name.
CREATE TEMP TABLE parted (k int) PARTITION BY LIST (k);
CREATE TEMP TABLE parted1 PARTITION OF parted FOR VALUES IN (1);
CREATE TEMP TABLE parted2 PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT shop_id FROM refund;
ANALYZE parted;
SET runtime_filter.bigtable_minsize_semijoin_reduction = 50000;
SELECT * FROM runtime_filter_why('SELECT FROM parted JOIN region ON id = k');
SELECT * FROM runtime_filter_why('SELECT FROM (TABLE parted ORDER BY k OFFSET 0) p JOIN region ON id = abs(k)');

-- The statement is planned, not run.
SELECT filtered FROM runtime_filter_why('DELETE FROM parted USING region WHERE id = k');
SELECT count(*) FROM parted;

-- Bad input.
SELECT * FROM runtime_filter_why(NULL);
SELECT * FROM runtime_filter_why('');
SELECT * FROM runtime_filter_why('SELECT 1; SELECT 2');
SELECT * FROM runtime_filter_why('DROP TABLE parted');
SELECT * FROM runtime_filter_why('SELECT FROM missing');
