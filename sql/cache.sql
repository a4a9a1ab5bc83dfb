-- The column cache and its zone maps.  Forced, a table's first scan fills it.
\a\t
SET runtime_filter.column_cache = on;

-- For each table, how many times its size the scans took from the cache, and skipped.
CREATE FUNCTION cache_use(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  BEGIN
    plan := plan_of(statement, 'ANALYZE, TIMING OFF');
    RAISE SQLSTATE 'UNDO0';
  EXCEPTION WHEN SQLSTATE 'UNDO0' THEN NULL;
  END;
  RETURN coalesce((
    SELECT string_agg(name || ': ' || coalesce(nullif(concat_ws(', ',
        percent(nullif(cached, 0), blocks) || ' cached', percent(nullif(skipped, 0), blocks) || ' skipped'),
        ''), 'heap'), ' | ' ORDER BY name)
    FROM (SELECT node ->> 'Relation Name' AS name, sum((node ->> 'Blocks From Cache')::int) AS cached,
                 sum((node ->> 'Blocks Skipped')::int) AS skipped
          FROM nodes_of(plan, 'RuntimeFilterScan') node WHERE node ? 'Relation Name' GROUP BY 1) scans,
      LATERAL (SELECT pg_relation_size(name) / current_setting('block_size')::int AS blocks) size),
    'no scan');
END $$;

-- compare(), for a run that fills the cache and for one that reads it.
CREATE FUNCTION cached(statement text, result text DEFAULT NULL, shape text DEFAULT '')
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  cold text := compare(statement, result, shape);
  warm text := compare(statement, result, shape);
BEGIN
  IF cold || warm ~ 'DIFFERENT|WRONG SHAPE|error' THEN
    RETURN cold || ', then ' || warm;
  END IF;
  RETURN split_part(warm, ' | ', 1) || ' | ' || cache_use(statement);
END $$;

CREATE FUNCTION pick(i int, VARIADIC choices text[]) RETURNS text
RETURN choices[1 + i % cardinality(choices)];

-- Every kind of type, and values on both sides of each width's limit.
CREATE TYPE weather AS ENUM ('rain', 'sun');
ALTER TYPE weather ADD VALUE 'fog' BEFORE 'rain';
CREATE DOMAIN small_count AS int CHECK (VALUE < 100);
CREATE DOMAIN short_text AS varchar(9);
CREATE TYPE int_and_text AS (n int, t text);
CREATE VIEW assortment AS
SELECT i AS id, i % 11 AS tag, 7 AS constant, NULL::int AS no_int, NULL::text AS no_text,
  nullif(i % 2, 0) AS one_or_null,
  pick(i, '-5', '250', NULL)::int AS span_255, pick(i, '-5', '251', '0')::int AS span_256,
  pick(i, '-5', '65530', '0')::int AS span_65535, pick(i, '-5', '65531', NULL)::int AS span_65536,
  pick(i, '-1', '4294967294', '0')::int8 AS span_32_bits, pick(i, '-1', '4294967295', '0')::int8 AS span_33_bits,
  pick(i, '-32768', '32767', '0', NULL)::int2 AS int2, pick(i, '-2147483648', '2147483647', '0', NULL)::int4 AS int4,
  pick(i, '-9223372036854775808', '9223372036854775807', '0', NULL)::int8 AS int8,
  pick(i, '0', '4294967295', '2147483648', NULL)::oid AS oid, pick(i, 'a', '\377', '', NULL)::"char" AS byte,
  pick(i, 't', 'f', NULL)::bool AS bool,
  pick(i, '0', '-0', 'NaN', 'Infinity', '-Infinity', '-1.5', '1e-45', NULL)::float4 AS float4,
  pick(i, '0', '-0', 'NaN', 'Infinity', '-Infinity', '-1.5', '5e-324', NULL)::float8 AS float8,
  pick(i, '1', '1.0', '1.000', 'NaN', 'Infinity', '-Infinity', '-1e40', '1e-30', NULL)::numeric AS numeric,
  (i / 7.0 - 99)::numeric(9, 2) AS price, pick(i, '-92233720368547758.08', '1', NULL)::money AS money,
  pick(i, '2020-02-29', 'infinity', '-infinity', '4000-01-01 BC', NULL)::date AS date,
  pick(i, '2020-02-29 01:02:03.456789', 'infinity', '-infinity', NULL)::timestamptz AS timestamptz,
  pick(i, '00:00', '24:00', NULL)::time AS time, pick(i, '1 mon', '30 days', '-1 s', NULL)::interval AS interval,
  pick(i, 'sun', 'fog', 'rain', NULL)::weather AS enum,
  nullif(i % 50, 3)::small_count AS int_domain, pick(i, 'a', 'b', NULL)::short_text AS text_domain,
  md5(nullif(i % 900, 3)::text)::uuid AS uuid, pick(i, '08:00:2b:01:02:03', NULL)::macaddr AS macaddr,
  pick(i, '', 'a', 'a ', 'é', NULL) AS text, pick(i, 'a', 'ab', NULL)::char(3) AS padded,
  'no. ' || i AS all_different, pick(i, 'x', repeat('y', 130), 'z', NULL) AS medium,
  pick(i, 'a', '', NULL)::name AS name, pick(i, '\x00', '\x', '\xff00', NULL)::bytea AS bytea,
  pick(i, '{1,NULL}', '{}', NULL)::int8[] AS array, pick(i, '{"a": 1}', 'null', NULL)::jsonb AS jsonb,
  pick(i, '(1,a)', '(,)', NULL)::int_and_text AS composite
FROM generate_series(1, 2000) i;
CREATE TABLE assorted (LIKE assortment) WITH (autovacuum_enabled = off);
INSERT INTO assorted TABLE assortment;
DROP VIEW assortment;
ALTER TABLE assorted ADD added_int int DEFAULT -7, ADD added_text text DEFAULT 'old', ADD added_null float8;
INSERT INTO assorted (id, tag, added_int, added_text, added_null) SELECT 2001 + i, i, NULL, 'new', 1
FROM generate_series(0, 1) i;
VACUUM ANALYZE assorted;
SELECT attname, cached(format('SELECT id, %I FROM assorted WHERE tag < 5', attname))
FROM pg_attribute WHERE attrelid = 'assorted'::regclass AND attnum > 2 ORDER BY attnum;

-- The same as keys, and in conditions.
SELECT attname,
  compare(format('SELECT id FROM assorted WHERE %1$I IN (SELECT %1$I FROM assorted WHERE id = 1)', attname))
    ~ '^same \d',
  cached(format('SELECT id FROM assorted WHERE tag < 9 AND (%1$I >= (SELECT %1$I FROM assorted WHERE id = 1) OR %1$I IS NULL)',
                attname))
FROM pg_attribute WHERE attrelid = 'assorted'::regclass AND attnum > 2 ORDER BY attnum;

-- A hashed key's codes are kept beside its values, apart for each way of comparing it.
CREATE TABLE coded WITH (autovacuum_enabled = off) AS
  SELECT i AS id, pick(i, 'a', 'a ', 'b', NULL) AS label, md5((i % 500)::text)::uuid AS token
  FROM generate_series(1, 2000) i;
CREATE TABLE wanted AS SELECT 'a'::text AS label, 'a'::bpchar AS padded, md5('7')::uuid AS token;
VACUUM ANALYZE coded, wanted;
\set size 'SELECT sum(bytes) AS size FROM pg_stat_runtime_filter_cache WHERE relname = ''coded'''
SELECT runtime_filter_prewarm('coded') > 0;
:size \gset values_
SELECT keys, cached('SELECT id FROM coded c JOIN wanted w ON ' || keys) FROM unnest(ARRAY[
  'c.label = w.label', 'c.label::bpchar = w.padded', 'c.token = w.token', 'c.token = w.token AND c.label <> w.label'
]) keys;
SELECT size > :values_size FROM (:size) now;
UPDATE coded SET label = 'a', token = md5('7')::uuid WHERE id % 400 = 2;
SELECT cached('SELECT id FROM coded JOIN wanted USING (label)');
VACUUM coded;
SELECT cached('SELECT id FROM coded JOIN wanted USING (label, token)');

-- A block with a long, compressed or external value is read from the heap if that column is wanted.
CREATE TABLE wordy (id int, tag int, note text) WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO wordy SELECT i, i % 10, CASE i % 300 WHEN 1 THEN repeat('l', 300) WHEN 101 THEN repeat('c', 9000)
  WHEN 201 THEN (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 400) n) ELSE 'short' END
FROM generate_series(1, 1500) i;
VACUUM ANALYZE wordy;
SELECT cached('SELECT id, note FROM wordy WHERE tag = 1');
SELECT cached($$ SELECT id FROM wordy WHERE note <> 'short' $$);
SELECT cached($$ SELECT id FROM wordy WHERE note = repeat('c', 9000) $$);
SELECT cached('SELECT id FROM wordy WHERE note IS NULL');
SELECT blocks_cached < pg_relation_size(relid) / 8192 FROM pg_stat_runtime_filter_cache
WHERE relname = 'wordy' AND attname = 'note';

-- Ten zones of 16 blocks, with 160 rows in each.
CREATE TABLE zoned (big int8, ratio float8, id int, zone int, day date, sparse int, tag int, late bool, label text)
  WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO zoned SELECT i::int8 << 40,
  CASE i WHEN 0 THEN '-Infinity' WHEN 200 THEN 'NaN' WHEN 1599 THEN '-0' ELSE i::float8 END,
  i, i / 160, date '2020-01-01' + i, CASE WHEN i BETWEEN 320 AND 559 THEN i END, i % 7, i >= 1280,
  'zone ' || i / 160
FROM generate_series(0, 1599) i;
VACUUM ANALYZE zoned;
SELECT pg_relation_size('zoned') / 8192;
SELECT condition, cached('SELECT id, label FROM zoned WHERE ' || condition) FROM unnest(ARRAY[
  'id = 159', 'id = 160', 'id = -1', 'id < 160', 'id <= 160', 'id > 1439', 'id >= 1439', '160 > id',
  'id BETWEEN 319 AND 480', 'id NOT BETWEEN 160 AND 1439', 'zone <> 3', 'id <> 3',
  'id IN (0, 800, 1599)', 'id IN (5, NULL)', 'zone NOT IN (1, 2)', 'id < 160 OR zone = 9', 'id < 160 OR tag = 3',
  'id < 160 AND tag = 3', 'NOT (id >= 160 AND zone < 9)', 'id < 5000000000', 'id > 5000000000',
  'id < (SELECT 160)', 'id < (SELECT NULL::int)', 'big < 160::int8 << 40', 'big = 0',
  $$day < '2020-02-01'$$, $$day < timestamp '2020-06-09 00:00:01'$$, $$day >= timestamptz '2024-05-01'$$,
  'ratio > 1500', $$ratio = 'NaN'$$, 'ratio = 0', 'ratio < 0',
  'sparse IS NULL', 'sparse IS NOT NULL', 'sparse > 0', 'sparse <> 400', 'sparse < 400 OR sparse IS NULL',
  'sparse IS DISTINCT FROM 400', 'late', 'NOT late', 'late IS NOT TRUE', $$label = 'zone 3'$$, 'label IS NULL'
]) condition;

-- A numeric that is in the dictionary already still counts for a later zone's bounds.  The strings have every short length.
CREATE TABLE priced WITH (fillfactor = 10, autovacuum_enabled = off) AS
SELECT id, CASE WHEN sparse IS NULL THEN zone % 2 * 100 + tag - 50.5 END AS price, left(md5(id::text), id % 20) AS code FROM zoned;
VACUUM ANALYZE priced;
SELECT condition, cached('SELECT * FROM priced WHERE ' || condition) FROM unnest(ARRAY[
  'price > 50', 'price < -50', 'price = 0', 'price IS NULL'
]) condition;

-- Join filters: exact, with a gap, a bloom, on NULLs, empty, and with a key whose codes have no order.
SELECT keys, cached('SELECT id FROM zoned WHERE ' || keys) FROM unnest(ARRAY[
  'id IN (SELECT id FROM region)', 'id IN (SELECT id * 1599 FROM region WHERE id < 2)',
  'id IN (SELECT id + 159 FROM region WHERE id < 2)', 'big IN (SELECT id::int8 << 40 FROM region)',
  'zone IN (SELECT id::int8 * 100000000 + 3 FROM region)', $$day IN (SELECT date '2021-01-01' + id FROM region)$$,
  'sparse IN (SELECT id + 400 FROM region)', 'id IN (SELECT id FROM region WHERE id + 1 = 0)',
  $$label IN (SELECT 'zone ' || id FROM region WHERE id + 0 < 2)$$,
  '(id, tag) IN (SELECT id, id % 7 FROM region)'
]) keys;

-- Whoever needs real tuples fetches those that pass.
\set few 'FROM zoned z WHERE tag = 3 AND id < 320'
SELECT cached('SELECT z ' || :'few');
SELECT cached('SELECT ctid AS place, xmin::text AS maker, tableoid::regclass AS source, id ' || :'few');
SELECT cached('SELECT count(*) ' || :'few');
SELECT cached('SELECT id ' || :'few' || ' FOR UPDATE');
SELECT cached($$ UPDATE zoned SET label = 'new' WHERE tag = 3 AND id < 320 $$, 'TABLE zoned');
SELECT cached('DELETE ' || :'few', 'TABLE zoned');

-- Dead rows leave gaps among the offsets.
DELETE FROM wordy WHERE id % 4 = 0;
VACUUM wordy;
SELECT cached('SELECT ctid AS place, id FROM wordy WHERE id IN (SELECT id * 75 FROM region)');
BEGIN;
DECLARE walk NO SCROLL CURSOR FOR SELECT id FROM wordy WHERE id > 1000;
FETCH 5 FROM walk;
DELETE FROM wordy WHERE CURRENT OF walk RETURNING id;
ROLLBACK;

-- A builder's input, and rescans with other bounds.
VACUUM zoned;
SELECT cached($$ SELECT sale.id, name FROM sale JOIN shop ON shop.id = shop_id WHERE region_id = 7 $$);
SELECT cached('SELECT (SELECT sum(id) FROM zoned WHERE zone = r.id) FROM region r');
SELECT cached('SELECT (SELECT id FROM zoned WHERE zone >= r.id AND tag = 3 LIMIT 1) FROM region r WHERE id % 10 = 9');
SELECT cached('SELECT (SELECT sum(z.id) FROM zoned z JOIN item USING (id) WHERE item.id % 20 = r.id) FROM region r');

-- The key scan of a filter that is built on demand reads a key that no condition mentions.
CREATE TABLE depot WITH (autovacuum_enabled = off) AS
  SELECT i AS id, i % 20 AS region_id, 'depot ' || i AS name FROM generate_series(0, 1999) i;
CREATE UNIQUE INDEX ON depot (id);
VACUUM ANALYZE depot;
BEGIN;
SET LOCAL enable_nestloop = on;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_material = off;
SET LOCAL enable_memoize = off;
SET LOCAL join_collapse_limit = 1;
SET LOCAL random_page_cost = 1;
SELECT cached('SELECT sale.id, name FROM sale JOIN depot d ON d.id = shop_id WHERE region_id = 7',
              shape => '"On Demand": true');
COMMIT;
SELECT attname, hits > 0 FROM pg_stat_runtime_filter_cache WHERE relname = 'depot' ORDER BY attnum;

-- Partitions, one with its columns in another order and one that is never cached.
CREATE TABLE split (id int, tag int, label text) PARTITION BY RANGE (id);
CREATE TABLE split_1 PARTITION OF split FOR VALUES FROM (0) TO (640) WITH (fillfactor = 10);
CREATE TABLE split_2 (gone int, label text, tag int, id int) WITH (fillfactor = 10);
ALTER TABLE split_2 DROP gone;
ALTER TABLE split ATTACH PARTITION split_2 FOR VALUES FROM (640) TO (1280);
CREATE UNLOGGED TABLE split_3 PARTITION OF split DEFAULT;
INSERT INTO split SELECT id, tag, label FROM zoned ORDER BY id;
VACUUM ANALYZE split;
SELECT cached('SELECT id, label FROM split WHERE tag = 3');
SELECT cached('SELECT label FROM split WHERE id IN (SELECT id * 700 FROM region)');
SELECT runtime_filter_evict('split');
SELECT runtime_filter_prewarm('split', 'tag') = (pg_relation_size('split_1') + pg_relation_size('split_2')) / 8192;
SELECT relname, attnum, attname FROM pg_stat_runtime_filter_cache WHERE relname ~ '^split' ORDER BY 1;

-- Parallel workers fill the cache and read it.
SELECT runtime_filter_evict('zoned');
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL parallel_leader_participation = off;
SELECT cached('SELECT id, label FROM zoned WHERE tag = 3 AND zone > 4', shape => 'Gather');
SELECT cached('SELECT z.id FROM zoned z JOIN item ON item.id = z.id WHERE colour + 0 = 3', shape => 'Gather');
COMMIT;

-- Prewarming and evicting.
\set held 'SELECT attname, blocks_cached, blocks_bounded, bytes > 0, hits, blocks_stale FROM pg_stat_runtime_filter_cache WHERE relname = ''zoned'' ORDER BY attnum'
\set query 'SELECT id FROM zoned WHERE tag = 3 AND zone > 4'
SELECT runtime_filter_evict('zoned'), runtime_filter_evict('zoned');
:held;
SELECT runtime_filter_prewarm('zoned', 'id', 'tag', 'zone', 'id') = pg_relation_size('zoned') / 8192;
SELECT cache_use(:'query');
:held;
SELECT runtime_filter_prewarm('zoned') = pg_relation_size('zoned') / 8192;
SELECT count(*) FROM (:held) held;
SELECT runtime_filter_prewarm(NULL) IS NULL, runtime_filter_evict(NULL) IS NULL;
SELECT runtime_filter_prewarm('zoned', 'nothing');
SELECT runtime_filter_prewarm('zoned', 'id', NULL);
SELECT runtime_filter_prewarm('zoned', 'ctid');
SELECT runtime_filter_prewarm('split_2', '........pg.dropped.1........');
SELECT runtime_filter_prewarm(0);
SELECT runtime_filter_evict(0);
SELECT runtime_filter_prewarm('depot_id_idx');
SELECT runtime_filter_evict('pg_stat_runtime_filter_cache');
SELECT runtime_filter_prewarm('pg_class');
CREATE TEMP TABLE fleeting AS TABLE zoned;
SELECT runtime_filter_prewarm('fleeting');
SELECT cached('SELECT id FROM fleeting WHERE tag = 3');
CREATE TABLE bare ();
SELECT runtime_filter_prewarm('bare');
INSERT INTO bare DEFAULT VALUES;
SELECT runtime_filter_prewarm('bare');
CREATE MATERIALIZED VIEW digest AS SELECT id, tag FROM zoned;
SELECT runtime_filter_prewarm('digest') > 0;
SELECT cached('SELECT id FROM digest WHERE tag = 3');

-- More columns than a table can have in the cache.
SELECT string_agg(format('i + %1$s AS c%1$s', n), ', ') AS columns FROM generate_series(1, 70) n \gset
CREATE TABLE broad AS SELECT :columns FROM generate_series(1, 500) i;
VACUUM broad;
SELECT runtime_filter_prewarm('broad', VARIADIC ARRAY(SELECT ('c' || n)::name FROM generate_series(1, 64) n));
SELECT runtime_filter_prewarm('broad') > 0;
SELECT cached('SELECT c63 FROM broad WHERE c1 > 100');
SELECT cached('SELECT c70 FROM broad WHERE c1 > 100');
SELECT cached('SELECT c1 FROM broad WHERE c70 > 100');
SELECT cached('SELECT * FROM broad WHERE c1 > 100');
SELECT runtime_filter_prewarm('broad', 'c70');

-- Prewarming needs the right to read the columns, evicting ownership, and the view the right to read all.
CREATE ROLE regress_cache_reader;
GRANT SELECT ON region TO regress_cache_reader;
\set seen 'SELECT count(*) FROM pg_stat_get_runtime_filter_cache() WHERE relid = ''zoned''::regclass'
SET ROLE regress_cache_reader;
SELECT runtime_filter_prewarm('zoned', 'id');
SELECT id FROM zoned WHERE tag = 3;
:seen;
RESET ROLE;
GRANT SELECT (id, tag, zone) ON zoned TO regress_cache_reader;
SET ROLE regress_cache_reader;
SELECT runtime_filter_prewarm('zoned', 'id') > 0;
SELECT runtime_filter_prewarm('zoned', 'id', 'label');
SELECT runtime_filter_prewarm('zoned');
SELECT cached(:'query');
:seen;
RESET ROLE;
:seen;
GRANT SELECT ON zoned TO regress_cache_reader;
SELECT runtime_filter_prewarm('zoned', 'id') > 0;
SET ROLE regress_cache_reader;
SELECT runtime_filter_evict('zoned');
:seen;
RESET ROLE;

-- Blocks that are not skipped would tell of hidden rows, so none is skipped for such a reader.
ALTER TABLE zoned ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON zoned USING (zone < 7);
SELECT cached(:'query');
SET ROLE regress_cache_reader;
SELECT cached(:'query');
SELECT cached('SELECT id FROM zoned WHERE id = 1500');
SELECT cached('SELECT id FROM zoned WHERE id IN (SELECT id + 1110 FROM region)');
SELECT cached('SELECT id FROM zoned WHERE tag < 7 AND 1 / (zone - 8) = 0');
SELECT runtime_filter_prewarm('zoned', 'id') > 0;
:seen;

-- So would core's count of the rows that were read.
BEGIN;
SELECT pg_stat_get_xact_tuples_returned('zoned'::regclass) AS before \gset
SELECT id FROM zoned WHERE id = 1500;
SELECT pg_stat_get_xact_tuples_returned('zoned'::regclass) - :before;
COMMIT;
RESET ROLE;
GRANT pg_read_all_stats TO regress_cache_reader;
SET ROLE regress_cache_reader;
:seen;
RESET ROLE;
ALTER TABLE zoned DISABLE ROW LEVEL SECURITY;
CREATE VIEW screened WITH (security_barrier) AS SELECT * FROM zoned WHERE zone < 7;
GRANT SELECT ON screened TO regress_cache_reader;
REVOKE SELECT ON zoned FROM regress_cache_reader;
SET ROLE regress_cache_reader;
SELECT cached('SELECT id FROM screened WHERE id = 1500');
RESET ROLE;
DROP OWNED BY regress_cache_reader;
DROP ROLE regress_cache_reader;

-- The switches.
\set query 'SELECT id FROM zoned WHERE zone < 5 AND id IN (SELECT id + 640 FROM region)'
SELECT cached(:'query');
SET runtime_filter.vector_conditions = off;
SELECT cached(:'query');
RESET runtime_filter.vector_conditions;
SET runtime_filter.dynamic_semijoin_reduction = off;
SELECT cached(:'query');
RESET runtime_filter.dynamic_semijoin_reduction;
SET runtime_filter.enabled = off;
SELECT cached(:'query');
SELECT runtime_filter_prewarm('zoned');
RESET runtime_filter.enabled;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT cached(:'query');
COMMIT;

-- A plan that was made before heeds the setting, which stops filling too.
PREPARE kept AS :query;
SELECT cache_use('EXECUTE kept');
SET runtime_filter.column_cache = off;
SELECT cache_use('EXECUTE kept');
SELECT runtime_filter_evict('zoned');
SELECT cached(:'query');
SELECT runtime_filter_prewarm('zoned');
:held;

DROP VIEW screened;
DROP MATERIALIZED VIEW digest;
DROP TABLE assorted, coded, wanted, wordy, zoned, depot, split, bare, broad;
DROP DOMAIN small_count, short_text;
DROP TYPE weather, int_and_text;
DROP FUNCTION cached, cache_use, pick;
