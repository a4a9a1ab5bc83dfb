-- A Sort whose first N rows are wanted bounds the scans that feed it by its Nth key so far.
\a\t
CREATE TABLE score WITH (fillfactor = 50, autovacuum_enabled = off) AS
  SELECT id, shop_id, points, points / 7.0 AS exact, points / 7.0::float8 AS ratio, points::text AS label,
    CASE WHEN id % 1000 <> 999 THEN points END AS maybe, timestamp '2020-01-01' + points * interval '1 hour' AS moment
  FROM sale, LATERAL (SELECT id * 7919 % 5003 AS points) p;
INSERT INTO score (id, shop_id, points, exact, ratio) VALUES (20000, 1, 0, 'NaN', 'NaN'), (20001, 1, 0, '-Infinity', '-0');
VACUUM ANALYZE score;

SELECT tail, compare('SELECT id FROM score ORDER BY ' || tail) FROM unnest(ARRAY[
  'points, id LIMIT 10', 'points DESC, id DESC LIMIT 10', 'points, id DESC LIMIT 1', 'points, id LIMIT 10 OFFSET 300',
  'exact DESC, id LIMIT 10', 'exact, id LIMIT 10', 'ratio DESC, id LIMIT 10', 'moment DESC NULLS LAST, id LIMIT 10',
  'maybe, id LIMIT 10', 'maybe NULLS FIRST, id LIMIT 30', 'maybe DESC, id DESC LIMIT 10', 'points - shop_id, id LIMIT 10',
  'id % 2, id DESC LIMIT 10', 'id DESC LIMIT 10', 'points, id LIMIT 0', 'points, id LIMIT (SELECT NULL::int)',
  'label, id LIMIT 10', 'points FETCH FIRST 5 ROWS WITH TIES', 'points, id OFFSET 19990',
  'points, id LIMIT 10 FOR UPDATE SKIP LOCKED', 'points * 1000000, id LIMIT 10'
]) tail;

-- Through joins that stream the table, but not those that put NULLs in its place, nor through groups or windows.
SELECT source, compare(format('SELECT s.id FROM %s ORDER BY points DESC, s.id LIMIT 10', source)) FROM unnest(ARRAY[
  'score s JOIN shop ON shop.id = shop_id', 'score s LEFT JOIN region r ON r.id = shop_id',
  'score s FULL JOIN region r ON r.id = shop_id', '(TABLE score UNION ALL TABLE score) s',
  '(SELECT id, max(points) AS points FROM score GROUP BY id) s',
  '(SELECT row_number() OVER (ORDER BY id) AS id, points FROM score) s', '(SELECT * FROM score WHERE random() < 2) s'
]) source;

-- The count may differ for each execution and each rescan.
SET plan_cache_mode = force_generic_plan;
PREPARE best(int) AS SELECT sum(id) FROM (SELECT id FROM score ORDER BY points DESC, id LIMIT $1) best;
EXECUTE best(3);
EXECUTE best(NULL);
SELECT describe(plan_of('EXECUTE best(3)')), describe(plan_of('EXECUTE best(NULL)'));
SELECT compare($$ SELECT s.* FROM region r, LATERAL (SELECT id FROM score WHERE shop_id >= r.id * 300
                  ORDER BY points, id LIMIT r.id * r.id * 9) s WHERE r.id < 4 $$);

-- It rules out zones, of which those with NULLs may be wanted.
SET runtime_filter.column_cache = on;
SELECT runtime_filter_prewarm('score') > 0;
SELECT compare('SELECT id FROM score ORDER BY id LIMIT 10');
SELECT compare('SELECT id FROM score ORDER BY exact DESC, id LIMIT 10') ~ '^same 10 rows \| min/max';
SELECT compare('SELECT id FROM score ORDER BY maybe DESC, id DESC LIMIT 30') ~ '^same 30 rows \| min/max';
SET runtime_filter.column_cache = off;

-- It prunes later partitions, but not those that may have a NULL which is wanted, and is looked up in BRIN.
CREATE TABLE season (id int, points int) PARTITION BY LIST (points);
CREATE TABLE season_high PARTITION OF season FOR VALUES IN (0, 9);
CREATE TABLE season_1 PARTITION OF season FOR VALUES IN (1);
CREATE TABLE season_2 PARTITION OF season FOR VALUES IN (2);
CREATE TABLE season_null PARTITION OF season FOR VALUES IN (3, NULL);
CREATE TABLE season_other PARTITION OF season DEFAULT;
INSERT INTO season SELECT id, CASE WHEN id % 7000 > 0 THEN id % 10 END FROM sale;
CREATE TABLE bounded (LIKE season, CHECK (points < 5));
INSERT INTO bounded SELECT * FROM season WHERE points IS NULL OR points < 5;
CREATE INDEX score_id ON score USING brin (id) WITH (pages_per_range = 4);
VACUUM ANALYZE season, bounded;
SELECT compare('SELECT id FROM season ORDER BY ' || tail)
FROM unnest(ARRAY['points, id LIMIT 10', 'points DESC, id LIMIT 10', 'points NULLS FIRST, id LIMIT 10']) tail;
SELECT compare('SELECT id FROM (TABLE season_high UNION ALL TABLE bounded) s ORDER BY points ' || tail)
FROM unnest(ARRAY['DESC NULLS LAST, id LIMIT 10', 'DESC, id LIMIT 10']) tail;
SELECT compare('SELECT id FROM score ORDER BY id ' || tail) FROM unnest(ARRAY['LIMIT 10', 'NULLS FIRST LIMIT 10']) tail;
DROP TABLE season, bounded;
DROP INDEX score_id;

-- Rows that a policy hides neither set the bound nor count as removed by it.
CREATE ROLE regress_top_reader;
GRANT SELECT ON score TO regress_top_reader;
ALTER TABLE score ENABLE ROW LEVEL SECURITY;
CREATE POLICY low ON score USING (points < 2500);
SET ROLE regress_top_reader;
SELECT compare('SELECT id FROM score ORDER BY points DESC, id LIMIT 10');
RESET ROLE;
DROP OWNED BY regress_top_reader;
DROP ROLE regress_top_reader;
ALTER TABLE score DISABLE ROW LEVEL SECURITY;

-- Each process has a bound of its own.
SET max_parallel_workers_per_gather = 2;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
SELECT compare('SELECT s.id FROM score s JOIN shop ON shop.id = shop_id ORDER BY points, s.id LIMIT 10',
               shape => 'Gather Merge') ~ '^same 10 rows \| exact, min/max \| score: (9.|100)% removed$';
SET max_parallel_workers_per_gather = 0;

-- It pauses where every row is better than the last, and obeys the switches.
SET runtime_filter.adaptive = on;
SELECT compare('SELECT id FROM score ORDER BY id DESC LIMIT 10');
SET runtime_filter.dynamic_semijoin_reduction = off;
SELECT compare('SELECT id FROM score ORDER BY points, id LIMIT 10');

DROP TABLE score;
