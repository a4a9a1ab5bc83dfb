-- pg_stat_runtime_filter.  Whether it raises a notice depends on how the library was loaded.
\a\t
SET client_min_messages = warning;
CREATE TEMP VIEW counts AS
  SELECT * FROM pg_stat_runtime_filter WHERE schemaname <> 'pg_catalog' ORDER BY relname;
SELECT pg_stat_runtime_filter_reset() \gset
\set query 'SELECT count(*) FROM sale JOIN shop ON shop.id = shop_id WHERE region_id = 7'

-- Executions add up, and planning counts for nothing.
:query;
:query;
SELECT plan_of(:'query', 'COSTS OFF') \gset
\x
SELECT schemaname, relname, scans, rows_tested, rows_removed, partitions_pruned, blocks_skipped,
  filters_paused, filters_degraded FROM counts;
\x

-- A reset discards everything.
SELECT pg_stat_runtime_filter_reset() \gset
SELECT count(*) FROM counts;

-- Paused and degraded filters.
SET runtime_filter.adaptive = on;
SELECT count(*) FROM sale JOIN shop ON shop.id = shop_id;
SELECT filters_paused FROM counts;
RESET runtime_filter.adaptive;
SELECT pg_stat_runtime_filter_reset() \gset
SET runtime_filter.max_bloom_filter_entries = 10;
SELECT count(*) FROM refund JOIN shop ON shop.id::text = shop_id::text WHERE region_id = 7;
SELECT filters_degraded FROM counts;
RESET runtime_filter.max_bloom_filter_entries;
SELECT pg_stat_runtime_filter_reset() \gset

-- Pruned partitions and skipped blocks.
CREATE TEMP TABLE parted (k int) PARTITION BY RANGE (k);
CREATE TEMP TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (15000);
CREATE TEMP TABLE high PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT id FROM sale;
CREATE INDEX ON parted USING brin (k) WITH (pages_per_range = 1);
ANALYZE parted;
SELECT count(*) FROM parted JOIN region ON id = k;
SELECT relname, partitions_pruned, blocks_skipped > 0 FROM counts;

-- A dropped table leaves the view.
DROP TABLE parted;
SELECT count(*) FROM counts;
