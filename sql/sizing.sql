-- The kind and size of a filter follow from the keys really seen, and from the limits.
\a\t
CREATE TEMP TABLE fact AS SELECT i AS dense, i * 1000003::int8 AS sparse FROM generate_series(1, 30000) i;
ANALYZE fact;

-- The planner believes that this returns ten rows, so it is always the build side.
CREATE FUNCTION pg_temp.keys(n int, step int8) RETURNS SETOF int8 STABLE ROWS 10 LANGUAGE plpgsql
  AS 'BEGIN RETURN QUERY SELECT i * step FROM generate_series(1, n) i; END';
CREATE FUNCTION pg_temp.sparse(n int) RETURNS text
  RETURN format('SELECT dense FROM fact JOIN pg_temp.keys(%s, 2000006) k ON k = sparse', n);
CREATE FUNCTION pg_temp.size(query text) RETURNS int
  RETURN (SELECT sum((f ->> 'Size')::int) FROM built_filters(plan_of(query)) f);

-- With no keys, or only NULLs, the scan reads nothing.
SELECT compare(pg_temp.sparse(0));
SELECT compare('SELECT dense FROM fact JOIN pg_temp.keys(5, NULL) k ON k = dense');

-- Dense keys get a bitmap and sparse ones a bloom, though the estimate is 1000 times too low.
SELECT compare('SELECT dense FROM fact JOIN pg_temp.keys(10000, 3) k ON k = dense');
SELECT compare(pg_temp.sparse(12000)), pg_temp.size(pg_temp.sparse(12000));

-- An estimate that is 1000 times too high does not make the filter larger.
CREATE TEMP TABLE stale AS SELECT sparse FROM fact WHERE dense <= 3000;
ANALYZE stale;
DELETE FROM stale WHERE sparse > 4000000;
\set query 'SELECT dense FROM fact JOIN stale USING (sparse)'
SELECT compare(:'query'), pg_temp.size(:'query');

-- Nor do duplicates.
SELECT pg_temp.size('SELECT FROM fact JOIN pg_temp.keys(20000, 1) k ON k % 10 * 2000006 = sparse');

-- Capacity is max(keys * factor, min entries).
SET runtime_filter.min_bloom_filter_entries = 64000;
SELECT compare(pg_temp.sparse(1500)), pg_temp.size(pg_temp.sparse(1500));
RESET runtime_filter.min_bloom_filter_entries;
SET runtime_filter.bloom_filter_factor = 4;
SELECT compare(pg_temp.sparse(1500)), pg_temp.size(pg_temp.sparse(1500));
RESET runtime_filter.bloom_filter_factor;

-- Above max entries, min/max remains.
SET runtime_filter.max_bloom_filter_entries = 1000;
SELECT compare(pg_temp.sparse(3000));
RESET runtime_filter.max_bloom_filter_entries;

-- Short of memory, a bloom gets weaker and then gives way to min/max.  It never exceeds the limit.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT n, compare(pg_temp.sparse(n)), pg_temp.size(pg_temp.sparse(n)) <= 64 * 1024
FROM unnest('{6000, 15000, 60000}'::int[]) n;

-- Dense keys need little, however many there are.
SELECT compare('SELECT dense FROM fact JOIN pg_temp.keys(50000, 2) k ON k = dense');

-- The limit is work_mem * hash_mem_multiplier.
SET hash_mem_multiplier = 8;
SELECT compare(pg_temp.sparse(60000)), pg_temp.size(pg_temp.sparse(60000)) <= 512 * 1024;
