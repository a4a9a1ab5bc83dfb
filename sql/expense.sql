-- What is dear to read is not read for more rows than PostgreSQL would.
\a\t
SET runtime_filter.adaptive = on;
-- Compressed in the page, kept outside it, and merely wide.
CREATE TABLE packed AS SELECT i AS id, i % 100 AS flag, repeat(md5(i::text), 100) AS key FROM generate_series(0, 1999) i;
CREATE TABLE outside (LIKE packed);
ALTER TABLE outside ALTER key SET STORAGE EXTERNAL;
INSERT INTO outside SELECT id, flag, key || '' FROM packed;
CREATE TABLE wide AS SELECT id, flag, left(key, 500) AS key FROM packed;
CREATE TABLE short_pick AS SELECT md5(i::text) AS key FROM generate_series(0, 9) i;
ANALYZE packed, outside, wide, short_pick;

-- A toasted key is not fetched a second time for a filter, by its builder or by a scan.
SELECT relation, compare(format('SELECT a.id FROM %1$I a JOIN %1$I b USING (key) WHERE b.id < 20', relation))
FROM unnest('{packed, outside}'::text[]) relation;
SELECT relation, compare(format('SELECT id FROM %I JOIN short_pick USING (key)', relation))
FROM unnest('{packed, outside}'::text[]) relation;

-- Nor above another node, and a few toasted keys among short ones do no harm.
CREATE TABLE mixed AS
  SELECT i AS id, repeat(md5((i % 1000)::text), CASE WHEN i % 2000 = 1 THEN 100 ELSE 1 END) AS key FROM generate_series(0, 19999) i;
ANALYZE mixed;
SELECT compare('SELECT a.id FROM mixed a JOIN mixed b USING (key) WHERE b.id < 10');
SELECT compare('SELECT a.id FROM mixed a TABLESAMPLE SYSTEM (100) JOIN mixed b USING (key) WHERE b.id < 10');

-- A wide key waits for the scan's conditions, so it sees only the rows that they leave.
CREATE FUNCTION pg_temp.removed(statement text) RETURNS text
RETURN (SELECT format('%s by conditions, %s by the filter', node ->> 'Rows Removed by Filter',
                      node ->> 'Rows Removed by Runtime Filter')
        FROM nodes_of(plan_of(statement), 'RuntimeFilterScan') node WHERE node ->> 'Alias' = 'a');
\set wide 'SELECT a.id FROM wide a JOIN wide b USING (key) WHERE a.flag < 50 AND b.id < 5'
SELECT compare(:'wide'), pg_temp.removed(:'wide');

-- Forced, every key is read.
SET runtime_filter.adaptive = off;
SELECT compare('SELECT a.id FROM outside a JOIN outside b USING (key) WHERE b.id < 20');
SET runtime_filter.adaptive = on;

-- A filter that only prunes is not built from many strings, whether they were expected or not.
CREATE TABLE entry (id int, key text) PARTITION BY RANGE (key);
CREATE TABLE entry_low PARTITION OF entry FOR VALUES FROM (MINVALUE) TO ('2');
CREATE TABLE entry_high PARTITION OF entry DEFAULT;
INSERT INTO entry SELECT i, i FROM generate_series(10000, 29999) i;
CREATE TABLE account AS SELECT * FROM entry_low;
ANALYZE entry, account;
SET runtime_filter.dynamic_semijoin_reduction_threshold = 1;
SELECT condition, compare('SELECT entry.id FROM entry JOIN account a USING (key) WHERE ' || condition)
FROM unnest('{a.id < 11000, a.id < 19000, a.id % 1 = 0}'::text[]) condition;
RESET runtime_filter.dynamic_semijoin_reduction_threshold;

-- Nor is any filter if the join's first rows may be all that is wanted, though it is expected to have no more.
SELECT compare('SELECT count(*) FROM (SELECT FROM entry JOIN account a USING (key) WHERE a.id < 15000' || ending || ') s')
FROM unnest('{"", " LIMIT 100000"}'::text[]) ending;

-- A join above may want no more than one, if its own hash table turns out empty.
SET join_collapse_limit = 1;
SELECT compare('SELECT FROM entry JOIN account a USING (key) JOIN sale ON sale.id = entry.id
                WHERE a.id < 16000 AND amount % 2 = 2 AND entry.id + 0 > 0');
RESET join_collapse_limit;
DROP TABLE entry, account;

-- A filter that is built on demand leaves out the conditions that read long values.
ALTER TABLE packed ADD PRIMARY KEY (id);
ALTER TABLE outside ADD PRIMARY KEY (id);
ALTER TABLE wide ADD PRIMARY KEY (id);
CREATE TABLE brief AS SELECT id, flag, left(key, 20) AS key FROM packed;
ALTER TABLE brief ADD PRIMARY KEY (id);
ANALYZE brief;
SET enable_hashjoin = off;
SET enable_nestloop = on;
SET enable_material = off;
SET enable_bitmapscan = off;
CREATE FUNCTION pg_temp.key_scan(relation text, condition text) RETURNS text
RETURN coalesce(jsonb_path_query_first(
  plan_of(format('SELECT FROM sale JOIN %I t ON t.id = shop_id WHERE %s', relation, condition), 'COSTS OFF'),
  'strict $.** ? (@."On Demand" == true).Plans[*] ? (@."Parent Relationship" == "child").Filter') #>> '{}', 'none');
SELECT relation, pg_temp.key_scan(relation, 'key LIKE ''%a%'''), pg_temp.key_scan(relation, 'key LIKE ''%a%'' AND flag < 50')
FROM unnest('{brief, packed, outside, wide}'::text[]) relation;
SELECT pg_temp.key_scan('outside', 'key <> ''a'' AND key IS NOT NULL');
SELECT compare('SELECT sale.id FROM sale JOIN outside t ON t.id = shop_id WHERE key LIKE ''_%'' AND flag < 5');

-- A digest takes far longer than PostgreSQL thinks, and the lookups that it would spare do not repay it.
CREATE TABLE visit AS SELECT id AS shop_id FROM brief;
ANALYZE visit;
SELECT compare('SELECT FROM (TABLE visit UNION ALL TABLE visit) v JOIN brief t ON t.id = shop_id WHERE ' || condition)
FROM unnest(ARRAY[$$key < '1'$$, $$md5(key) < '1'$$]) condition;

DROP TABLE visit, packed, outside, wide, mixed, brief, short_pick;
