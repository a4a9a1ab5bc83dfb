-- Keys under monotonic functions are mapped back to ranges of their column.
\a\t
SET timezone = 'Europe/London';

-- A row for each hour of 2021, and some for no time.
CREATE TABLE visit WITH (fillfactor = 20, autovacuum_enabled = off) AS
  SELECT i AS id, moment, moment AT TIME ZONE 'UTC' AS local, (moment AT TIME ZONE 'UTC')::date AS day
  FROM generate_series(0, 8759) i, LATERAL (SELECT timestamptz '2021-01-01 00:30Z' + i * interval '1 hour') m (moment);
INSERT INTO visit SELECT -n, t::timestamptz, t::timestamp, t::date
FROM unnest('{infinity, -infinity, 0001-01-01, NULL}'::text[]) WITH ORDINALITY odd (t, n);

-- The clocks changed on two of these days.
CREATE TABLE holiday AS SELECT day::date, 2021 AS year
FROM unnest('{2021-01-01, 2021-03-28, 2021-06-01, 2021-06-07, 2021-10-31, NULL}'::text[]) day;
VACUUM ANALYZE visit, holiday;

SELECT key, compare('SELECT id FROM visit v JOIN holiday h ON h.day = ' || key, shape => 'Ranges Of')
FROM unnest(ARRAY[
  'moment::date', 'local::date', 'v.day + 1', 'v.day - 30', $$date_trunc('month', moment)::date$$,
  $$date_trunc('week', local)::date$$, $$date_trunc('quarter', v.day)::date$$,
  $$date_trunc('day', moment, 'Asia/Tokyo')::date$$, $$(moment AT TIME ZONE 'America/New_York')::date$$,
  $$(moment AT TIME ZONE 'EST')::date$$, $$(local AT TIME ZONE 'CEST')::date$$,
  $$(local AT TIME ZONE 'Australia/Lord_Howe')::date$$, $$(moment + interval '1 day 2 hours')::date$$,
  $$(local - interval '1 month')::date$$, $$(v.day + interval '36 hours')::date$$,
  $$date_bin('6 hours', moment, '2000-01-01')::date$$
]) key;

-- Times as keys, which go in a bloom; years, which are numbers; and integers.
SELECT keys, compare('SELECT id FROM visit v JOIN holiday h ON ' || keys, shape => 'Ranges Of') FROM unnest(ARRAY[
  $$date_trunc('day', moment) = h.day::timestamptz$$, $$date_trunc('hour', local) = h.day::timestamp$$,
  'extract(year FROM moment) = year', 'extract(year FROM v.day) = year + 1', $$date_part('year', local) = year - 1$$,
  'extract(year FROM local) = year + 0.5', 'id + 7 = year', 'id / 100 = year - 2000', '(id - 1)::int8 + 1 = year'
]) keys;

-- These are not known to be monotonic.
SELECT keys, compare('SELECT id FROM visit v JOIN holiday h ON ' || keys, shape => '^(?!.*Ranges Of)') FROM unnest(ARRAY[
  'extract(month FROM moment) = year - 2018', $$(moment AT TIME ZONE 'MSK')::date = h.day$$,
  $$(local + interval '1000 years')::date = h.day$$, '3000 - id = year'
]) keys;

-- Infinite and ancient keys find their rows, and bad arguments raise their errors.
SELECT compare($$ SELECT id FROM visit JOIN (VALUES (date 'infinity'), ('0001-01-01')) k (day) ON moment::date = k.day $$);
SELECT compare($$ SELECT id FROM visit JOIN (VALUES ('-Infinity'::numeric), ('NaN')) k (y) ON extract(year FROM day) = y $$);
SELECT compare($$ SELECT id FROM visit JOIN holiday h ON (moment AT TIME ZONE 'Nowhere')::date = h.day $$);
SELECT compare('SELECT id FROM visit JOIN holiday ON id + 2147480000 = year');
SELECT compare('SELECT id FROM visit JOIN holiday ON extract(year FROM moment)::int = year + 1');

-- Such a key may go below a join and a sort, where evaluating it could fail; and be one column of several.
SELECT compare($$ SELECT s.id FROM (SELECT v.* FROM visit v JOIN item ON item.id = v.id % 100 ORDER BY v.id OFFSET 0) s
                  JOIN holiday h ON s.moment::date = h.day $$);
SELECT compare('SELECT id FROM visit v JOIN holiday h ON moment::date = h.day AND id % 1 + 2021 = year', shape => 'Ranges Of');

-- The zone is the session's at each execution.
PREPARE on_holidays AS SELECT min(id), count(*) FROM visit JOIN holiday h ON moment::date = h.day WHERE h.day > '2021-10-01';
EXECUTE on_holidays;
SET timezone = 'Pacific/Apia';
EXECUTE on_holidays;
SELECT describe(plan_of('EXECUTE on_holidays'));

-- It may change between two fetches from a cursor, or in the middle of a statement.
BEGIN;
DECLARE walk CURSOR FOR SELECT id FROM visit JOIN holiday h ON moment::date = h.day;
MOVE 1 IN walk;
SET LOCAL timezone = 'America/Los_Angeles';
MOVE ALL IN walk;
\echo :ROW_COUNT
COMMIT;
SELECT compare($$ SELECT id, set_config('timezone', 'America/Los_Angeles', true)
                  FROM visit JOIN holiday h ON moment::date = h.day $$, shape => '^(?!.*Ranges Of)');
SET timezone = 'Europe/London';

-- Ranges serve partitions, b-trees, BRIN and zone maps.
CREATE TABLE monthly (LIKE visit) PARTITION BY RANGE (moment);
SELECT format('CREATE TABLE monthly_%s PARTITION OF monthly FOR VALUES FROM (%L) TO (%L)', m,
              make_date(2021, m, 1), make_date(2021, m, 1) + interval '1 month') FROM generate_series(1, 12) m \gexec
INSERT INTO monthly SELECT * FROM visit WHERE id BETWEEN 0 AND 8750;
ANALYZE monthly;
SELECT compare($$ SELECT id FROM monthly JOIN holiday h ON date_trunc('month', moment)::date = h.day WHERE h.day > '2021-05-01' AND h.day < '2021-06-05' $$);
SELECT compare('SELECT id FROM monthly JOIN holiday h ON moment::date = h.day');
\set query 'SELECT id FROM visit JOIN holiday h ON moment::date = h.day'
CREATE INDEX visit_btree ON visit (moment);
SELECT compare(:'query');
DROP INDEX visit_btree;
CREATE INDEX visit_brin ON visit USING brin (moment) WITH (pages_per_range = 8);
SELECT compare(:'query' || $$ WHERE h.day BETWEEN '2021-06-01' AND '2021-06-02' $$);
DROP INDEX visit_brin;
SET runtime_filter.column_cache = on;
SELECT runtime_filter_prewarm('visit') > 0;
SELECT compare(:'query');
SET runtime_filter.column_cache = off;

-- A rebuilt filter has a new preimage, and each worker makes its own.
SELECT compare($$ SELECT (SELECT sum(id) FROM visit JOIN (SELECT day + r.id AS day FROM holiday OFFSET 0) h
                          ON moment::date = h.day) FROM region r WHERE id < 3 $$);
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SELECT compare(:'query', shape => '^(?=.*Gather).*Ranges Of');
COMMIT;

-- A useless one pauses.
SET runtime_filter.adaptive = on;
SELECT compare('SELECT id FROM visit JOIN (SELECT DISTINCT year FROM holiday) h ON extract(year FROM moment) = year');

DROP TABLE visit, holiday, monthly;

-- A key that cannot fail, but goes by the zone, is not evaluated sooner than the join would.
SELECT compare($$ SELECT s.id FROM (SELECT id, date '2000-01-01' + shop_id AS day FROM sale ORDER BY amount OFFSET 0) s
                  JOIN region r ON coalesce(day, current_date) = date '2000-01-01' + r.id $$);
