-- A window or group that can fail is filtered below a merge join only if it is then read no further than planned.
\a\t
SET enable_hashjoin = off;
SET enable_mergejoin = on;
SET enable_hashagg = off;

-- The wanted keys end at 487.  Dividing by "above" fails from 600 on, and by "below" up to 399.
CREATE TEMP TABLE reading AS
  SELECT id, shop_id AS k, amount, amount::float8 / 4 AS weight, (shop_id < 600)::int AS above, (shop_id >= 400)::int AS below,
    shop_id::int8 * 1000003 AS sparse, date '2020-01-01' + shop_id AS day,
    timestamp '2020-01-01' + shop_id * interval '1 hour' AS hour, lpad(shop_id::text, 4, '0') AS code
  FROM sale;
CREATE TEMP TABLE wanted AS SELECT DISTINCT k, sparse, day, hour, code FROM reading WHERE k % 20 = 7 AND k < 500;
ANALYZE reading, wanted;
CREATE FUNCTION pg_temp.windowed(value text, key text DEFAULT 'k', tail text DEFAULT '') RETURNS text
RETURN compare(format('SELECT id, n FROM wanted JOIN (SELECT id, %2$s, %1$s OVER (PARTITION BY %2$s) AS n FROM reading) r
                       USING (%2$s) %3$s', value, key, tail), shape => 'Merge Join');
CREATE FUNCTION pg_temp.grouped(value text, key text DEFAULT 'k', tail text DEFAULT '') RETURNS text
RETURN compare(format('SELECT n FROM wanted JOIN (SELECT %2$s, %1$s AS n FROM reading GROUP BY %2$s) r
                       USING (%2$s) %3$s', value, key, tail), shape => 'Merge Join');

-- Values that could overflow, and divisions that fail only for keys that the join never reaches.
SELECT value, pg_temp.windowed(value), pg_temp.grouped(value)
FROM unnest('{sum(amount * id), sum(weight), sum(amount / above)}'::text[]) value;

-- A group that fails if it is incomplete.
SELECT pg_temp.grouped('1 / (count(*) / 20)');
SET runtime_filter.adaptive = on;
SELECT pg_temp.grouped('1 / (count(*) / 20)');
RESET runtime_filter.adaptive;

-- A row that the join does reach still fails.
SELECT pg_temp.windowed('sum(amount / (k - 487))');

-- Other keys whose filters have a range.  A bloom's false positives, however many, lie within it.
SELECT key, pg_temp.windowed('sum(amount / above)', key) FROM unnest('{sparse, day, hour}'::text[]) key;
SET runtime_filter.min_bloom_filter_entries = 1;
SET runtime_filter.bloom_filter_factor = 0.1;
SELECT pg_temp.windowed('sum(amount / above)', 'sparse');
SET runtime_filter.max_bloom_filter_entries = 1;
SELECT pg_temp.windowed('sum(amount / above)', 'sparse');
RESET runtime_filter.min_bloom_filter_entries;
RESET runtime_filter.bloom_filter_factor;
RESET runtime_filter.max_bloom_filter_entries;

-- In descending order the join ends at the least key.
SELECT compare('SELECT n FROM (SELECT k FROM wanted WHERE k > 420 ORDER BY k DESC OFFSET 0) w
                JOIN (SELECT k, sum(amount / below) AS n FROM reading GROUP BY k ORDER BY k DESC OFFSET 0) r USING (k)
                ORDER BY k DESC', shape => 'Merge Join');

-- Outer, semi and anti joins.
\set groups '(SELECT k, sum(amount / above) AS n FROM reading GROUP BY k)'
SELECT compare(format(statement, :'groups'), shape => 'Merge Join') FROM unnest(ARRAY[
  'SELECT k, n FROM wanted LEFT JOIN %s r USING (k)',
  'SELECT k FROM wanted w WHERE EXISTS (SELECT FROM %s r WHERE r.k = w.k AND n > w.k * 3)',
  'SELECT k FROM wanted w WHERE NOT EXISTS (SELECT FROM %s r WHERE r.k = w.k AND n > w.k * 3)']) statement;

-- Text has no range, two columns have none in common, and LIMIT may end the join anywhere.
SELECT pg_temp.windowed('sum(amount / above)', 'code');
SELECT pg_temp.windowed('sum(amount / above)', 'k, day');
SELECT pg_temp.windowed('sum(amount / above)', tail => 'LIMIT 1000');

-- With an equality of its own, an integer would get a bloom that has no range.
CREATE FUNCTION pg_temp.same(int, int) RETURNS bool IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int4eq';
CREATE OPERATOR pg_temp.=== (LEFTARG = int, RIGHTARG = int, FUNCTION = pg_temp.same, HASHES, MERGES,
                             COMMUTATOR = OPERATOR(pg_temp.===), JOIN = eqjoinsel);
CREATE OPERATOR pg_temp.<<< (LEFTARG = int, RIGHTARG = int, FUNCTION = int4lt);
CREATE OPERATOR CLASS pg_temp.same_order FOR TYPE int USING btree AS
  OPERATOR 1 pg_temp.<<<, OPERATOR 3 pg_temp.===, FUNCTION 1 btint4cmp(int, int);
CREATE OPERATOR CLASS pg_temp.same_hash FOR TYPE int USING hash AS OPERATOR 1 pg_temp.===, FUNCTION 1 hashint4(int);
SET runtime_filter.min_bloom_filter_entries = 1;
SET runtime_filter.bloom_filter_factor = 0.1;
SELECT compare('SELECT n FROM (SELECT DISTINCT k FROM reading WHERE k < 100) w
                JOIN (SELECT k, sum(amount / (k < 101)::int) AS n FROM reading GROUP BY k ORDER BY k USING OPERATOR(pg_temp.<<<)) r
                ON w.k OPERATOR(pg_temp.===) r.k', shape => 'Merge Join');
RESET runtime_filter.min_bloom_filter_entries;
RESET runtime_filter.bloom_filter_factor;

-- Without a Sort below the window there is no place for a guard.
CREATE INDEX ON reading (k);
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT pg_temp.windowed('sum(amount / above)');
