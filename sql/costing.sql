-- Index lookups are traded for a filtered scan where that clearly wins, and a LIMIT counts when filters are weighed.
\a\t
CREATE TABLE visit WITH (autovacuum_enabled = off) AS
  SELECT i AS id, i * 7 % 1000 AS shop_id, i % 97 AS amount FROM generate_series(0, 29999) i;
CREATE INDEX ON visit (shop_id);
VACUUM ANALYZE visit;
SET enable_nestloop = on;
SET enable_memoize = off;
SET random_page_cost = 0.1;
SET cpu_index_tuple_cost = 0;
SET runtime_filter.dynamic_semijoin_reduction_threshold = 0.5;
SET runtime_filter.bigtable_minsize_semijoin_reduction = 10000;
SET runtime_filter.adaptive = on;
SET runtime_filter.cost_aware = on;
\set join 'FROM shop JOIN visit ON shop.id = shop_id WHERE region_id < 6'
\set query 'SELECT amount, name ' :join

-- The lowest join that PostgreSQL chooses, and the one that is run.
CREATE FUNCTION join_of(statement text) RETURNS text
RETURN jsonb_path_query_array(plan_of(statement, 'COSTS OFF'), 'strict $.** ? (exists(@."Join Type"))') -> -1 ->> 'Node Type';
CREATE FUNCTION stock_join_of(statement text) RETURNS text SET runtime_filter.cost_aware = off
RETURN join_of(statement);
CREATE FUNCTION traded(statement text) RETURNS text
RETURN stock_join_of(statement) || ' -> ' || join_of(statement);

-- Looking up a large part of a table costs more than a filtered scan; a small part does not.
SELECT traded(:'query'), compare(:'query');
SELECT traded(:'query' || ' AND shop.id < 100');
EXPLAIN (COSTS OFF, VERBOSE) :query AND amount > 5;

-- Other joins and keys.
SELECT traded(statement), compare(statement) FROM unnest(ARRAY[
  :'query' || ' AND amount > 5',
  'SELECT amount, name FROM shop LEFT JOIN visit ON shop.id = shop_id WHERE region_id < 6 AND coalesce(amount, 0) < region_id',
  'SELECT amount, name FROM shop LEFT JOIN visit ON shop.id = shop_id AND amount < 2 WHERE region_id < 6',
  'SELECT amount FROM (SELECT id::int8 FROM shop WHERE region_id < 6 OFFSET 0) s JOIN visit ON shop_id = s.id ORDER BY 1',
  'SELECT amount FROM visit WHERE shop_id IN (SELECT id FROM shop WHERE region_id < 6)']) statement;

-- If the keys turn out to be few, they are looked up after all.
SELECT traded(statement), compare(statement)
FROM (VALUES ('SELECT sum(amount) FROM shop JOIN visit ON shop.id = shop_id WHERE region_id < 9 AND shop.id + 0 < 2')) v (statement);

-- Keys that the table is known to lack cost the loop little.
CREATE TEMP TABLE chain AS SELECT i AS id, i % 100 AS kind FROM generate_series(0, 29999) i;
ANALYZE chain;
SELECT traded('SELECT amount FROM chain JOIN visit ON chain.id = shop_id WHERE kind = 1');

-- The loop need not read the key from the table.  A hash join must, which is dear behind long strings.
CREATE TABLE key_first AS SELECT shop_id, amount, pad AS a, pad AS b, pad AS c FROM visit, repeat('x', 70) pad;
CREATE TABLE key_last AS SELECT amount, a, b, c, shop_id FROM key_first;
CREATE INDEX ON key_first (shop_id);
CREATE INDEX ON key_last (shop_id);
ANALYZE key_first, key_last;
SELECT relation, traded(statement), compare(statement)
FROM unnest('{key_first, key_last}'::text[]) relation,
     format('SELECT amount FROM shop JOIN %I ON shop.id = shop_id WHERE region_id < 4', relation) statement;
DROP TABLE key_first, key_last;

-- A scan must hash every key, which takes more of the table's rows to pay for if that is dear.
CREATE TABLE dear_key AS SELECT shop_id, shop_id::float8 AS place, amount FROM visit;
CREATE TABLE dear_shop AS SELECT id AS shop_id, id::float8 AS place, region_id FROM shop;
CREATE INDEX ON dear_key (shop_id);
CREATE INDEX ON dear_key (place);
ANALYZE dear_key, dear_shop;
SELECT key, regions,
       traded(format('SELECT sum(amount) FROM dear_shop JOIN dear_key USING (%s) WHERE region_id < %s', key, regions))
FROM unnest('{shop_id, place}'::text[]) key, unnest('{2, 4}'::int[]) regions ORDER BY 1, 2;
DROP TABLE dear_key, dear_shop;

-- Nor is a loop traded if either side's keys may be long.  A few that statistics hide do not cost it its filter.
CREATE TABLE short_key AS SELECT md5(shop_id::text) AS key, shop_id, amount FROM visit;
CREATE TABLE long_key AS TABLE short_key;
ALTER TABLE long_key ALTER key SET STORAGE EXTERNAL;
INSERT INTO long_key VALUES (repeat('x', 2200));
CREATE INDEX ON short_key (key);
CREATE INDEX ON long_key (key);
CREATE TABLE short_pick AS SELECT DISTINCT key FROM short_key WHERE shop_id < 400;
CREATE TABLE long_pick AS SELECT repeat(key, 200) AS key FROM short_pick;
CREATE TABLE mixed_pick AS SELECT repeat(key, CASE WHEN key < '2' THEN 200 ELSE 1 END) AS key FROM short_pick;
ANALYZE short_key, long_key, short_pick, long_pick, mixed_pick;
SET seq_page_cost = 10;
SELECT pick, relation, traded(statement), compare(statement)
FROM (VALUES ('short_pick', 'short_key'), ('long_pick', 'short_key'), ('short_pick', 'long_key'),
             ('mixed_pick', 'short_key')) v (pick, relation),
     format('SELECT amount FROM %I JOIN %I USING (key)', pick, relation) statement;
SELECT traded('SELECT sum(amount) FROM (TABLE long_pick UNION ALL SELECT NULL) pick JOIN short_key USING (key)');
RESET seq_page_cost;
DROP TABLE short_key, long_key, short_pick, long_pick, mixed_pick;

-- There is no trade for a filter that would not be planned, or could not fall back on the index.  JIT has no say.
CREATE FUNCTION traded_with(statement text, setting text, value text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  before text := current_setting(setting);
  result text;
BEGIN
  PERFORM set_config(setting, value, true);
  result := traded(statement);
  PERFORM set_config(setting, before, true);
  RETURN result;
END $$;
SELECT setting, traded_with(:'query', setting, value)
FROM (VALUES ('runtime_filter.dynamic_semijoin_reduction_threshold', '0.99'),
             ('runtime_filter.bigtable_minsize_semijoin_reduction', '30001'),
             ('runtime_filter.dynamic_partition_pruning_max_event_size', '8'),
             ('runtime_filter.enabled', 'off'),
             ('temp_file_limit', '1MB'),
             ('enable_bitmapscan', 'off'),
             ('enable_hashjoin', 'off'),
             ('jit', 'off')) v (setting, value);

-- Nor where the loop may stop early, its order is used, or a condition could fail on other rows or needs the outer one.
CREATE INDEX ON shop (region_id, name);
SELECT traded(statement) FROM unnest(ARRAY[
  :'query' || ' LIMIT 8000',
  :'query' || ' ORDER BY region_id, name',
  'SELECT string_agg(name, NULL) FROM (' || :'query' || ' ORDER BY region_id, name) s',
  :'query' || ' AND 1000 / (shop_id - 3) <> 0',
  :'query' || ' AND amount <> length(name)',
  :'query' || ' FOR UPDATE']) statement;
SELECT traded('SELECT sum(amount) ' || :'join');
DROP INDEX shop_region_id_name_idx;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT traded(:'query');
ROLLBACK;

-- Nor where the outer input has side effects, changes between rescans, or might be given up after its first row.
\set third 'SELECT sum(amount) FROM shop JOIN visit ON shop.id = shop_id WHERE '
SELECT traded(:'third' || 'region_id + 0 < 6'), traded(:'third' || 'region_id + random() < 6');
SELECT traded('SELECT (' || :'third' || 'region_id < n) FROM generate_series(5, 6) n');
CREATE TEMP TABLE padded_shop AS SELECT id % 1000 AS id, id AS n FROM generate_series(0, 29999) id;
ANALYZE padded_shop;
SET join_collapse_limit = 1;
SELECT traded(format('SELECT sum(amount), min(colour) FROM padded_shop s JOIN visit ON s.id = shop_id AND n < 300
                      %s JOIN item ON item.id = amount AND colour >= 0', kind))
FROM unnest('{LEFT, INNER}'::text[]) kind;
RESET join_collapse_limit;

-- Nor where rows would be locked in another order, or are hidden by a policy.
SELECT traded('SELECT * FROM region WHERE id IN (SELECT amount ' || :'join' || ' OFFSET 0) ' || locking)
FROM unnest('{"", FOR SHARE}'::text[]) locking;
BEGIN;
ALTER TABLE shop ENABLE ROW LEVEL SECURITY;
SELECT traded(:'query');
ROLLBACK;

-- Nor if a reader that stops early could meet an error that the loop spares it, as at the top of a statement.
\set fails 'FROM shop JOIN visit ON shop.id = shop_id WHERE region_id < 9 AND 1000 / (shop.id - 902) < 5000'
SELECT traded('SELECT amount ' || :'fails');
SELECT traded(statement), compare(statement) FROM unnest(ARRAY[
  'SELECT count(*) FROM (SELECT row_number() OVER () AS n ' || :'fails' || ') s WHERE n < 3']) statement;
\set cannot_stop 'SELECT sum(amount) FROM shop JOIN visit ON shop.id = shop_id WHERE region_id < 9 AND 1000 / (shop.id + 1) < 5000'
SELECT traded(:'cannot_stop'), compare(:'cannot_stop');

-- A partial index answers a condition that the scan would lack.
BEGIN;
DROP INDEX visit_shop_id_idx;
CREATE INDEX ON visit (shop_id) WHERE amount > 20;
SELECT traded(:'query' || ' AND amount > 20'), compare(:'query' || ' AND amount > 20');
ROLLBACK;

-- Lookups in one index are traded for the intersection of two.
CREATE TABLE line WITH (fillfactor = 10, autovacuum_enabled = off) AS
  SELECT i * 37 % 1000 AS shop_id, i * 7 % 101 AS item_id, ''::char(400) AS pad FROM generate_series(0, 29999) i;
CREATE INDEX ON line (shop_id);
ANALYZE line;
SET join_collapse_limit = 1;
\set star 'SELECT pad FROM shop JOIN line ON shop.id = shop_id JOIN item ON item.id = item_id WHERE region_id < 2 AND item.id + 0 < 9 AND colour < 1'
SELECT traded(:'star');
CREATE INDEX ON line (item_id);
SELECT traded(:'star'), compare(:'star');
RESET join_collapse_limit;
RESET random_page_cost;
SET runtime_filter.adaptive = off;
\set query 'SELECT amount FROM visit JOIN shop ON shop.id = shop_id WHERE region_id = 7'

-- A column that equals two others is one key.
SET enable_hashjoin = off;
\set twins 'SELECT amount FROM (SELECT id, id % 2000 AS twin FROM shop WHERE id < 2 OFFSET 0) s LEFT JOIN sale ON shop_id = s.id AND shop_id = twin'
SELECT node #> '{Runtime Filters, 0, Key}', compare(:'twins') FROM nodes_of(plan_of(:'twins'), 'RuntimeFilterScan') node
WHERE node ->> 'Relation Name' = 'sale';
RESET enable_hashjoin;

-- A LIMIT that needs few of a table's rows makes it a small one; a sort in between does not.
SET enable_nestloop = off;
SELECT compare(:'query' || ' LIMIT 3');
SELECT compare(:'query' || ' LIMIT 1000');
SELECT compare(:'query' || ' LIMIT 3 OFFSET 1000');
SELECT compare(:'query' || ' ORDER BY amount LIMIT 3');

-- Expressions have no statistics, so the dimension's own condition has to tell.
SET runtime_filter.cost_aware = off;
SELECT compare('SELECT visit.amount FROM visit JOIN refund ON refund.id + 0 = visit.id % 5000 WHERE refund.shop_id < 50');
SELECT compare('SELECT visit.amount FROM visit JOIN refund ON refund.id + 0 = visit.id % 5000');

DROP FUNCTION traded_with, traded, stock_join_of, join_of;
DROP TABLE visit, line;
