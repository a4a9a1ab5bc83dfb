-- Keys are not read early where PostgreSQL may finish without them.
\a\t
SET runtime_filter.adaptive = on;
CREATE TABLE event WITH (autovacuum_enabled = off) AS
  SELECT i AS id, i % 10000 AS account_id, i % 100 AS item_id FROM generate_series(0, 29999) i;
ALTER TABLE event ADD PRIMARY KEY (id);
CREATE TABLE account WITH (autovacuum_enabled = off) AS
  SELECT i AS id, i % 20 AS grade, i % 1000 AS shop_id FROM generate_series(0, 9999) i;
VACUUM ANALYZE event, account;

-- How many rows the scans of a table have looked at, with filters and without.
CREATE FUNCTION pg_temp.rows_read(statement text, relation text) RETURNS numeric
RETURN (SELECT sum((node ->> 'Actual Loops')::numeric *
                   ((node ->> 'Actual Rows')::numeric +
                    coalesce((node ->> 'Rows Removed by Filter')::numeric, 0) +
                    coalesce((node ->> 'Rows Removed by Runtime Filter')::numeric, 0)))::int
        FROM jsonb_path_query(plan_of(statement), 'strict $.** ? (@."Relation Name" == $name)',
                              jsonb_build_object('name', relation)) node);
CREATE FUNCTION pg_temp.stock_rows_read(statement text, relation text) RETURNS numeric
SET runtime_filter.enabled = off RETURN pg_temp.rows_read(statement, relation);
CREATE FUNCTION pg_temp.reads(statement text, relation text) RETURNS text
RETURN format('%s rows of %s, for stock''s %s', pg_temp.rows_read(statement, relation), relation,
              pg_temp.stock_rows_read(statement, relation));

-- Nothing is new, so the hash table is not built.  If something is, the filter still works.
\set since 'SELECT event.id FROM event JOIN account ON account.id = account_id WHERE grade = 7 AND event.id > '
SELECT compare(:'since' || '(SELECT 29999)'), pg_temp.reads(:'since' || '(SELECT 29999)', 'account');
SELECT compare(:'since' || '(SELECT 100)');

-- Forced, the filter comes first.
SET runtime_filter.adaptive = off;
SELECT pg_temp.reads(:'since' || '(SELECT 29999)', 'account');
SET runtime_filter.adaptive = on;

-- A small build comes first too, so that not one row goes untested.
SELECT pg_temp.reads('SELECT FROM event JOIN item ON item.id = item_id WHERE colour = 1 AND event.id + 0 < 0', 'item');

-- Not so if it matches a pattern against long strings, which the planner takes for cheap.
CREATE TEMP TABLE manual AS SELECT id, repeat(md5(id::text), 1000) AS body FROM item;
ANALYZE manual;
\set searched 'SELECT event.id FROM event JOIN manual ON manual.id = item_id WHERE body LIKE ''%ab%'' AND event.id > '
SELECT compare(:'searched' || '(SELECT 29999)'), pg_temp.reads(:'searched' || '(SELECT 29999)', 'manual');
SELECT compare(:'searched' || '(SELECT 100)');

-- In a chain, an empty dimension spares the next one its build.
SET join_collapse_limit = 1;
\set chain 'SELECT event.id FROM event JOIN item ON item.id = item_id JOIN account ON account.id = account_id WHERE grade < 2 AND colour + 0 = '
SELECT compare(:'chain' || '99'), pg_temp.reads(:'chain' || '99', 'account');
SELECT compare(:'chain' || '1');

-- A filter that arrives empty ends the scan.
\set no_account 'SELECT FROM event JOIN account ON account.id = account_id WHERE grade + 0 = 99 AND event.id + 0 >= 0'
SELECT compare(:'no_account'), pg_temp.reads(:'no_account', 'event');

-- A join that takes one row and finds its table empty must not wait for a row that passes a higher join's filter.
CREATE TEMP TABLE last_event AS SELECT 29999 AS id;
ANALYZE last_event;
\set taker 'SELECT event.id FROM event JOIN account ON account.id = account_id JOIN last_event l ON l.id = event.id WHERE event.id + 0 >= 0 AND grade + 0 = '
SELECT compare(:'taker' || '99'), pg_temp.reads(:'taker' || '99', 'event');
SELECT compare(:'taker' || '19');
RESET join_collapse_limit;

-- A filter that arrives after the first row still prunes, and still uses an index.
CREATE TABLE parted (LIKE event) PARTITION BY RANGE (account_id);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (0) TO (3000);
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES FROM (3000) TO (6000);
CREATE TABLE parted_3 PARTITION OF parted FOR VALUES FROM (6000) TO (10000);
INSERT INTO parted TABLE event;
ANALYZE parted;
SELECT compare('SELECT parted.id FROM parted JOIN account ON account.id = account_id
                WHERE account.id / 1000 = 4 AND parted.item_id + 0 >= 0');
SELECT compare('SELECT event.id FROM event JOIN account USING (id) WHERE account.id / 10 = 500 AND item_id + 0 >= 0');

-- After a rescan, a join may fetch a row before it rebuilds.  The old filter must not drop that row,
-- nor its choice of blocks.  The second turn has no row, after which the join looks first again.
\set turns 'FROM (VALUES (1, 0), (2, 99999), (3, 0), (4, 0), (5, 99999), (6, 0)) turn (n, least_id)'
SELECT compare('SELECT n, (SELECT array_agg(event.id ORDER BY event.id) FROM event JOIN account USING (id)
                           WHERE account.id / 10 = n * 100 AND event.id + 0 >= least_id) ' || :'turns');
SELECT compare('SELECT n, (SELECT sum(event.id) FROM event JOIN account ON account.id = account_id
                           WHERE grade = n AND event.id + 0 >= least_id) ' || :'turns');

-- So it is when the hash table has several batches, and is rebuilt from the same rows.
SET work_mem = '64kB';
SELECT compare('SELECT n, (SELECT sum(event.id) FROM event JOIN account ON account.id = account_id
                           WHERE grade < 10 AND event.id + 0 >= least_id) ' || :'turns');
RESET work_mem;

-- An input is read ahead only once the other has a row.
CREATE TABLE login WITH (autovacuum_enabled = off) AS
  SELECT i % 10000 AS account_id, i AS id FROM generate_series(0, 29999) i;
ANALYZE login;
SET enable_hashjoin = off;
SET enable_mergejoin = on;
SET join_collapse_limit = 1;
\set ahead 'SELECT account.id FROM (SELECT * FROM login WHERE id + 0 >= %s ORDER BY account_id OFFSET 0) l JOIN account ON account_id = account.id WHERE grade = 7'
SELECT compare(format(:'ahead', 99999)), pg_temp.reads(format(:'ahead', 99999), 'account');
SELECT compare(format(:'ahead', 0), shape => '"Read Ahead": true');

-- Nor is it if a join on its own side may do without it.
\set bypassed 'SELECT a.id FROM (SELECT * FROM login ORDER BY account_id OFFSET 0) l JOIN (SELECT account.id FROM event JOIN account ON account.id = account_id WHERE grade = 7 AND event.id > (SELECT %s) OFFSET 0) a ON account_id = a.id'
SELECT compare(format(:'bypassed', 29999)), pg_temp.reads(format(:'bypassed', 29999), 'account');

-- Reading ahead is given up once it has cost about as much as filtering the other input would.
SELECT compare(replace(format(:'ahead', 0), 'grade = 7', 'account.id % 1 = 0'), shape => '"Read Ahead": true');

-- It is given up sooner if the join may read little of the other input, however large that is.
CREATE TEMP TABLE visit AS SELECT i AS account_id FROM generate_series(0, 99999) i;
CREATE INDEX ON visit (account_id);
VACUUM ANALYZE visit;
\set few 'SELECT account.id FROM visit JOIN account ON account.id = account_id WHERE account.id %% %s = 0'
SELECT compare(format(:'few', 1), shape => '"Degraded": "more rows than it could remove"');
SELECT compare(format(:'few', 100), shape => '"Read Ahead": true');

-- A merge join that wants a few rows from each partition is not kept waiting for the next ones that pass.
CREATE TABLE spread (LIKE event) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE spread_%s PARTITION OF spread FOR VALUES FROM (%s) TO (%s)', i, i * 10000, (i + 1) * 10000)
FROM generate_series(0, 2) i \gexec
INSERT INTO spread TABLE event;
CREATE INDEX ON spread (account_id);
VACUUM ANALYZE spread;
\set early 'SELECT account_id FROM spread JOIN item ON item.id = account_id WHERE item.id / 2 IN (0, %s)'
-- Without a list of the keys, those cannot be looked up.
SET runtime_filter.dynamic_partition_pruning_max_event_size = 0;
SELECT compare(format(:'early', 1), shape => 'Merge Append');
SELECT sum((node ->> 'Actual Rows')::numeric)::int AS rows_read
FROM jsonb_path_query(plan_of(format(:'early', 1)), 'strict $.** ? (@."Relation Name" starts with "spread")') node;
SELECT compare(format(:'early', 49), shape => 'Merge Append');

RESET ALL;
SET runtime_filter.adaptive = on;
SET join_collapse_limit = 1;

-- If a lower join may leave a hash table empty, the other input is read ahead only once a row has got there.
-- Until then, no more than its first page is looked at.
\set hashed 'SELECT account.id FROM account JOIN (event JOIN item ON item.id = item_id AND colour + 0 = %s) ON account_id = account.id WHERE grade < 3'
SELECT compare(format(:'hashed', 99), shape => '"Read Ahead": true'), pg_temp.reads(format(:'hashed', 99), 'account');
SELECT compare(format(:'hashed', 2), shape => '"Read Ahead": true');

-- A row whose key is NULL does not get there.
CREATE TEMP TABLE blank AS SELECT id, nullif(id, id) AS account_id FROM event;
CREATE INDEX ON blank (id);
ANALYZE blank;
\set no_key 'SELECT FROM account JOIN blank ON account_id = account.id WHERE grade = 7 AND blank.id < 3'
SELECT compare(:'no_key', shape => '"Read Ahead": true'), pg_temp.reads(:'no_key', 'account');

-- An input that seems small but has the larger table is not read ahead, and so gets the other's filter.
\set underestimated 'SELECT login.id FROM login JOIN account ON account.id = account_id WHERE login.id % 1 = 0 AND account.id % 1000 < 3 AND grade < 1 AND shop_id < 200'
SELECT compare(:'underestimated');
SET runtime_filter.adaptive = off;
SELECT compare(:'underestimated', shape => '"Read Ahead": true');
SET runtime_filter.adaptive = on;

-- A dear condition that a cheap one may spare does not make an empty scan dear.
CREATE FUNCTION pg_temp.dear(int) RETURNS bool STABLE COST 10000 LANGUAGE plpgsql AS 'BEGIN RETURN true; END';
SELECT pg_temp.reads('SELECT FROM event JOIN account ON account.id = account_id
                      WHERE grade = 7 AND item_id + 0 < 0 AND pg_temp.dear(event.id)', 'account');

-- A CTE costs more than its scan shows, so it is not run early either.
SELECT pg_temp.reads('WITH a AS MATERIALIZED (SELECT id FROM account WHERE grade = 7 AND shop_id < 50)
                      SELECT FROM event JOIN a ON a.id = account_id WHERE item_id + 0 < 0', 'account');

-- Nor is a small table, if that would happen at every rescan.
SELECT pg_temp.reads('SELECT (SELECT count(*) FROM event JOIN item ON item.id = item_id WHERE colour = n AND event.id > (SELECT 29999))
                      FROM generate_series(1, 5) n', 'item');

-- A search for a row's first match is not made longer by removing the matches.
BEGIN;
SET LOCAL enable_nestloop = on;
SET LOCAL runtime_filter.bigtable_minsize_semijoin_reduction = 10000;
SET LOCAL runtime_filter.dynamic_semijoin_reduction_threshold = 0.5;
CREATE TEMP TABLE few AS SELECT id FROM item WHERE id IN (1, 3);
ANALYZE few;
\set sought 'SELECT id FROM region JOIN (SELECT id FROM few WHERE EXISTS (SELECT FROM event WHERE item_id = few.id) OFFSET 0) s USING (id) WHERE name < ''region 2'''
SELECT compare(:'sought', shape => 'Semi'), pg_temp.rows_read(:'sought', 'event') < 1000;
ROLLBACK;

-- Keys are listed for pruning only while that is cheap beside the join.  Then their bounds serve.
\set many 'SELECT parted.id FROM parted JOIN account ON account.id = account_id WHERE account.id / 3000 <> %s'
SELECT compare(format(:'many', 1)), compare(format(:'many', 0));
SET runtime_filter.adaptive = off;
SELECT compare(format(:'many', 1));
SET runtime_filter.adaptive = on;

-- A high price for pages does not make a longer list affordable.
SET seq_page_cost = 1000;
SELECT compare(format(:'many', 1));
RESET seq_page_cost;

-- A join whose other input may prove empty at once affords fewer, however large that input is.
BEGIN;
INSERT INTO parted SELECT event.* FROM event, generate_series(1, 6);
ANALYZE parted;
\set ends 'SELECT count(p.id) FROM account LEFT JOIN (SELECT * FROM parted WHERE %s OFFSET 0) p ON account.id = account_id WHERE account.id < 2000 OR account.id >= 8000'
SELECT compare(format(:'ends', condition)) ~ '^same.*pruned' FROM unnest(ARRAY['true', 'now() IS NOT NULL']) condition;
ROLLBACK;
ANALYZE parted;

-- A small table is not hashed before the first row if its keys have to be decompressed for that.
CREATE TEMP TABLE short_name AS SELECT md5(id::text) AS name FROM shop WHERE id < 300;
CREATE TEMP TABLE long_name AS SELECT repeat(name, 90) AS name FROM short_name;
CREATE TEMP TABLE named AS SELECT id, md5(id::text) AS name FROM sale;
ANALYZE short_name, long_name, named;
SELECT relation, compare(format('SELECT id FROM named JOIN %I USING (name) WHERE id > (SELECT 20000)', relation))
FROM unnest('{short_name, long_name}'::text[]) relation;

-- A merge join sorts its outer input at every rescan, which must not make it group the other again.
BEGIN;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = on;
\set merged 'SELECT sum(total) FROM shop LEFT JOIN (SELECT shop_id, sum(amount) AS total FROM sale GROUP BY 1 HAVING max(amount) <> %s) s ON shop_id = shop.id WHERE region_id = 7'
SELECT compare(format(:'merged', 1), shape => 'Merge Join'),
       compare('SELECT (' || format(:'merged', 'n') || ') FROM generate_series(1, 3) n', shape => 'Merge Join');
ROLLBACK;

-- Many strings are not collected just in case they prune a table of which few rows are wanted.
CREATE TEMP TABLE word AS SELECT md5(i::text) AS word, i FROM generate_series(1, 10000) i;
CREATE TEMP TABLE mention (word text) PARTITION BY RANGE (word);
CREATE TEMP TABLE mention_1 PARTITION OF mention FOR VALUES FROM ('0') TO ('8');
CREATE TEMP TABLE mention_2 PARTITION OF mention DEFAULT;
INSERT INTO mention SELECT word FROM word, generate_series(1, 3);
ANALYZE word, mention;
\set mentions 'SELECT count(*) FROM (SELECT FROM mention JOIN word USING (word) WHERE %s LIMIT 10) s'
SELECT compare(format(:'mentions', 'i > 0'));
SELECT compare(format(:'mentions', 'i < 1000'));

-- Nor are many pairs of integers.
\set pairs 'SELECT count(*) FROM (SELECT FROM parted JOIN account ON account.id = account_id AND shop_id = item_id WHERE %s LIMIT 10) s'
SET enable_nestloop = off;
SELECT compare(format(:'pairs', 'true'));
SELECT compare(format(:'pairs', 'account.id < 100'));
RESET enable_nestloop;

-- A sorted GROUP BY reads on when the next group is removed.  Whoever runs the statement, a window's run
-- condition or an empty hash table may stop it before a row that fails.
CREATE TABLE pair AS SELECT i / 2 AS id, i AS n FROM generate_series(0, 19999) i;
CREATE INDEX ON pair (id);
CREATE TABLE pick AS VALUES (7), (14);
ANALYZE pair, pick;
SET enable_hashagg = off;
SET enable_sort = off;
\set groups 'FROM (SELECT id, count(*) AS size FROM pair WHERE 1000 / (n - 15000) < 5000 GROUP BY id) g JOIN pick ON column1 = id'
SELECT compare('SELECT count(*) FROM (SELECT size, row_number() OVER () AS rank ' || :'groups' || ') s WHERE rank <= 1');
CREATE FUNCTION pg_temp.nothing() RETURNS SETOF int STABLE ROWS 1 COST 10000 LANGUAGE plpgsql AS 'BEGIN END';
SELECT compare('SELECT count(*) ' || :'groups' || ' JOIN pg_temp.nothing() k ON k = abs(size + g.id)');
CREATE FUNCTION pg_temp.first_of(statement text) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE FUNCTION pg_temp.first_row() RETURNS int8 LANGUAGE sql AS %L', statement);
  RETURN pg_temp.first_row();
END $$;
SELECT pg_temp.first_of('SELECT size ' || :'groups'), describe(plan_of('SELECT size ' || :'groups', 'COSTS OFF')) ~ 'pair';
SELECT compare('SELECT count(size) ' || replace(:'groups', '15000', '20000'));

-- A merge join that never goes back in its inner input may have that read ahead.
BEGIN;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = on;
CREATE UNIQUE INDEX ON shop (id);
SELECT compare($$ SELECT e.* FROM (SELECT *, row_number() OVER (PARTITION BY account_id ORDER BY id) AS n FROM event) e
                  JOIN shop ON shop.id = account_id WHERE region_id = 7 AND n = 1 $$, shape => '"Inner Unique": true');
ROLLBACK;

DROP TABLE event, account, parted, spread, login, pair, pick;
