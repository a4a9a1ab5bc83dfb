-- A filtered scan tests its comparisons with constants a page at a time, too.
\a\t
CREATE TABLE event AS
  SELECT id, shop_id, nullif(id / 20 % 7 - 3, 2)::int2 AS small,
    (ARRAY[-9223372036854775808, -1, 0, 9223372036854775807, NULL])[id / 20 % 5 + 1]::int8 AS big,
    (ARRAY['-infinity', '1999-12-31', '2000-01-01', '2000-01-02', '5000000-01-01', 'infinity'])[id / 20 % 6 + 1]::date AS day,
    timestamp '2000-01-01' + id / 20 % 3 * interval '1 microsecond' AS moment
  FROM sale;
ALTER TABLE event ADD COLUMN added int DEFAULT 5;
VACUUM ANALYZE event;

SELECT condition, compare('SELECT event.id FROM event JOIN shop ON shop.id = shop_id WHERE region_id = 7 AND ' || condition)
FROM unnest(ARRAY[
  -- Each comparison, at its edges, and with a constant of another width
  'small < 0', 'small <= 0', 'small = 0', 'small >= 0', 'small > 0', 'small <> 0',
  'small BETWEEN -1 AND 1', 'small > 1 AND small < 1', 'small < 5000000000', 'small = 65536',
  'big < ''-9223372036854775808''', 'big <= ''-9223372036854775808''',
  'big > 9223372036854775807', 'big >= 9223372036854775807', 'small > 0 AND big < 0',
  -- Dates against dates, midnights and other timestamps
  'day >= ''2000-01-01''', 'day < ''infinity''',
  'day < timestamp ''2000-01-01''', 'day > timestamp ''1999-12-31''', 'day = timestamp ''2000-01-02''',
  'day < timestamp ''2000-01-01 12:00''', 'day >= timestamp ''1999-12-31 12:00''',
  'day < timestamp ''infinity''', 'moment > ''2000-01-01''', 'moment <= date ''2000-01-01''',
  -- A column that the tuples lack, and a comparison that is no condition of its own
  'added = 5', 'added < 5', '(small = 0 OR big = 0)'
]) condition;

-- Equality with one of some constants is tested as a join's key would be.
CREATE TYPE mood AS ENUM ('low', 'level', 'high');
CREATE TABLE tagged (id int, shop_id int, word text, code char(6), label varchar(9), who name,
                     mood mood, flag bool, size numeric, document text);
ALTER TABLE tagged ALTER document SET STORAGE external;
INSERT INTO tagged
  SELECT id, shop_id, nullif('w' || n, 'w3'), 'c' || n, 'l' || n, 'n' || n, (enum_range(NULL::mood))[n % 3 + 1], n < 2,
    n / 2.0, CASE WHEN id % 500 = 7 THEN repeat('d', 3000 + id / 500 % 2) ELSE 'd' || n END
  FROM sale, LATERAL (SELECT id / 20 % 10 AS n) n WHERE id < 6000;
ALTER TABLE tagged ADD COLUMN added text DEFAULT 'old';
DELETE FROM tagged WHERE id % 7 = 1;
ANALYZE tagged;

-- So are the quals of the scan that feeds a build, which still counts its rows as it did.
CREATE FUNCTION counts_of(statement text, filtering bool) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  before int8 := pg_stat_get_xact_tuples_returned('tagged'::regclass);
  scan jsonb;
BEGIN
  PERFORM set_config('runtime_filter.enabled', filtering::text, true);
  scan := jsonb_path_query_first(plan_of(statement), 'strict $.** ? (@."Relation Name" == "tagged")');
  RESET runtime_filter.enabled;
  RETURN jsonb_build_array(scan -> 'Node Type', scan -> 'Actual Rows', scan -> 'Rows Removed by Filter',
                           pg_stat_get_xact_tuples_returned('tagged'::regclass) - before);
END $$;
\set probes 'SELECT tagged.id FROM tagged JOIN shop ON shop.id = shop_id WHERE shop.id % 20 = 7 AND '
\set builds 'SELECT sale.id FROM sale JOIN tagged ON tagged.id = sale.id WHERE '

SELECT condition,
  split_part(compare(:'probes' || condition), ' | ', 1),
  compare(:'builds' || condition), counts_of(:'builds' || condition, true) = counts_of(:'builds' || condition, false)
FROM unnest(ARRAY[
  $$word = 'w1'$$, $$word IN ('w1', 'w3', NULL, 'none')$$, $$word = ANY ('{}')$$, $$word = ANY ('{{w1},{w2}}')$$,
  $$word = ALL ('{w1,w1}')$$, $$word <> ALL ('{w1,w2}')$$, $$word = 'w1 '$$, $$word = name 'w1'$$,
  $$code = 'c1'$$, $$code IN ('c1  ', 'c2')$$, $$code = text 'c1 '$$, $$label = 'l1'$$, $$label = bpchar 'l1  '$$,
  $$who = 'n1'$$, $$who = text 'n1'$$, $$mood IN ('low', 'high')$$, $$size IN (1.00, 2)$$,
  $$tagged.shop_id IN (7, 27, 5000000007)$$, $$tagged.shop_id::oid = 7$$,
  $$tagged.shop_id < 500 AND tagged.shop_id IN (7, 507) AND tagged.shop_id > 3$$,
  $$document = 'd1'$$, $$document = repeat('d', 3000)$$, $$added = 'old'$$, $$added = 'new'$$
]) condition;

-- There, a qual that can fail or has side effects meets the rows that it always did.
CREATE SEQUENCE calls;
SELECT compare(:'builds' || $$ 1 / (tagged.id - 51) < 1 AND word IN ('w1', 'a', 'b', 'c', 'd', 'e', 'f', 'g') $$);
SELECT compare('CREATE TEMP TABLE t AS ' || :'builds' || $$ nextval('calls') <> tagged.id AND word IN ('w1', 'a', 'b', 'c', 'd', 'e') $$,
               'SELECT count(*) FROM t') ~ '^same.*removed', currval('calls') = 3 * (SELECT count(*) FROM tagged);

-- No value is detoasted that the real qual can tell by its length.
BEGIN;
SELECT pg_stat_get_xact_blocks_fetched(reltoastrelid) AS before FROM pg_class WHERE relname = 'tagged' \gset
SELECT compare(:'builds' || $$ document IN ('d1', repeat('d', 4000)) $$);
SELECT pg_stat_get_xact_blocks_fetched(reltoastrelid) - :before FROM pg_class WHERE relname = 'tagged';
COMMIT;

-- Rescans, and a parallel build
SELECT compare($$ SELECT (SELECT count(*) FROM sale JOIN tagged ON tagged.id = sale.id
                          WHERE word = 'w1' AND tagged.shop_id < n) FROM unnest('{100, 900, 0, 300}'::int[]) n $$);
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT compare(:'builds' || $$ word = 'w1' $$, shape => 'Gather');

DROP TABLE event, tagged;
DROP FUNCTION counts_of;
DROP SEQUENCE calls;
DROP TYPE mood;
