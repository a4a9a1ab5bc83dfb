-- A filter raises no error that the plan would not, and skips no side effect.
\a\t
CREATE TEMP TABLE tiny AS SELECT i AS k, i AS x FROM generate_series(1, 15) i;
CREATE TEMP TABLE dim AS SELECT i AS k, i AS x FROM generate_series(1, 1000) i;
CREATE TEMP TABLE fact AS SELECT i AS id, i % 1000 + 1 AS k, i % 7 + 1 AS v FROM generate_series(1, 20000) i;
ANALYZE tiny, dim, fact;
SET enable_nestloop = on;
SET join_collapse_limit = 1;

-- A key that can fail stays above the join that keeps the bad rows from it.
SELECT compare('SELECT fact.id FROM fact JOIN tiny ON tiny.k = v - 1 JOIN dim ON dim.k = abs(6 / (v - 1)) WHERE dim.x < 3');

-- Removing rows from the nullable side makes new rows, which a nested loop hands to its inner input.
\set lateral 'SELECT count(*), sum(z) FROM (SELECT t.k, z FROM (SELECT tiny.k, v FROM tiny LEFT JOIN fact USING (k) OFFSET 0) t,'
\set few 'OFFSET 0) t JOIN dim USING (k) WHERE dim.x <= 10'
:lateral generate_series(1, 7 / coalesce(v, 0)) z :few;
SELECT compare(:'lateral' || ' generate_series(1, 7 / coalesce(v, 0)) z ' || :'few');

-- A row that is let out of an anti join starts an inner input that would never have run.
SET runtime_filter.bigtable_minsize_semijoin_reduction = 10000;
\set anti 'SELECT t.k FROM (SELECT t.k FROM (SELECT k FROM tiny WHERE NOT EXISTS (SELECT FROM fact WHERE k = tiny.k) OFFSET 0) t'
\set anti :anti ' LEFT JOIN (SELECT x FROM dim WHERE 1 / (x - 5) < 9 OFFSET 0) e ON e.x > t.k ' :few
SELECT split_part(compare(:'anti'), ' | ', 1);
SELECT count(*) FROM runtime_filter_why(:'anti') WHERE source = 'dim' AND target = 'fact' AND filtered;
RESET runtime_filter.bigtable_minsize_semijoin_reduction;

-- A paused filter would let half a group through to such an input.
CREATE TEMP TABLE skewed AS
  SELECT CASE WHEN i < 50000 THEN i % 10 + 1 ELSE i % 1000 + 1 END AS k FROM generate_series(0, 99999) i;
ANALYZE skewed;
SET runtime_filter.adaptive = on;
SELECT compare('SELECT t.k FROM (SELECT g.k FROM (SELECT k, count(*) AS n FROM skewed GROUP BY k OFFSET 0) g,
                generate_series(1, 5050 / (n / 50 * 50)) z ' || :'few');
RESET runtime_filter.adaptive;

-- A window must see the next partition's first row, which a filter would put beyond the row that fails.
CREATE TEMP TABLE ordered AS SELECT i / 20 + 1 AS k, (i <> 15000)::int AS v FROM generate_series(0, 19999) i;
CREATE INDEX ON ordered (k);
ANALYZE ordered;
SET enable_sort = off;
\set window 'SELECT n FROM (SELECT k, count(*) OVER (PARTITION BY k) AS n FROM ordered WHERE %s) w JOIN dim USING (k) WHERE x = %s LIMIT 1'
SELECT compare(format(:'window', '1 / v = 1', 1), shape => 'WindowAgg');
SELECT compare(format(:'window', 'v = 1', 50), shape => 'WindowAgg');
RESET enable_sort;

-- A filter could empty the hashed input, and the join would not read its other one.
CREATE TEMP SEQUENCE calls;
\set volatile 'SELECT k FROM (SELECT k FROM fact JOIN dim USING (k) WHERE x <= 100 AND nextval(''calls'') > v - 10 OFFSET 0) t JOIN (SELECT k FROM fact WHERE k > 990 GROUP BY k) g USING (k)'
:volatile;
SELECT currval('calls');
SET runtime_filter.enabled = off;
ALTER SEQUENCE calls RESTART;
:volatile;
SELECT currval('calls');
RESET runtime_filter.enabled;
SELECT compare(:'volatile');

-- A nested loop calls a function for pairs that a later equality rejects.
SET enable_hashjoin = off;
CREATE FUNCTION pg_temp.tick(int, int) RETURNS bool VOLATILE COST 1 LANGUAGE plpgsql
  AS $$ BEGIN RETURN nextval('calls') > 0; END $$;
ALTER SEQUENCE calls RESTART;
\set ticking 'SELECT count(*) FROM fact JOIN dim ON pg_temp.tick(v, x) AND fact.k = dim.k WHERE x = 3'
:ticking;
SELECT currval('calls');
SELECT compare(:'ticking');

-- Reading ahead would run an initplan that fails, and that the empty outer input leaves unread.
\set initplan 'SELECT id FROM fact JOIN dim USING (k) WHERE v = %s AND x <= (%s) AND x < 3'
SELECT compare(format(:'initplan', 99, 'SELECT x FROM tiny'));
SELECT compare(format(:'initplan', 1, 'SELECT max(x) FROM tiny'), shape => '"Read Ahead": true');
