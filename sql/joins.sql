-- Kinds of join, of statement and of table.
\a\t
CREATE TEMP VIEW few AS SELECT * FROM shop WHERE region_id = 7;
\set query 'SELECT sale.id FROM sale JOIN few ON few.id = shop_id'

-- An inner join, and a star, whose filters meet in one scan.
SELECT compare(:'query');
SELECT compare('SELECT sale.id FROM sale JOIN shop ON shop.id = shop_id JOIN item ON item.id = item_id
                WHERE region_id < 10 AND colour < 5');

-- Semi joins, and a right join, discard probe rows that have no partner.
SELECT compare('SELECT id FROM sale WHERE shop_id IN (SELECT id FROM few)');
SELECT compare('SELECT id FROM sale WHERE EXISTS (SELECT FROM few WHERE few.id = shop_id AND few.id > amount)',
               shape => '"Semi"');
SELECT compare('SELECT few.id, amount FROM few LEFT JOIN sale ON few.id = shop_id AND amount = 0',
               shape => '"Right"');

-- The big table is inside EXISTS or NOT EXISTS.  Versions differ in how they plan that.
SELECT compare('SELECT id FROM few WHERE EXISTS (SELECT FROM sale WHERE shop_id = few.id)');
SELECT compare('SELECT id FROM few WHERE NOT EXISTS (SELECT FROM sale WHERE shop_id = few.id AND amount = 0)');

-- Rows without a partner are part of these results.
SELECT compare('SELECT sale.id, name FROM sale LEFT JOIN few ON few.id = shop_id');
SELECT compare('SELECT sale.id, name FROM sale FULL JOIN few ON few.id = shop_id');
SELECT compare('SELECT id FROM sale WHERE NOT EXISTS (SELECT FROM few WHERE few.id = shop_id)');
SELECT compare('SELECT id FROM sale WHERE shop_id NOT IN (SELECT id FROM few)');

-- Statements that write.
CREATE TEMP TABLE ledger AS TABLE refund;
ANALYZE ledger;
SELECT compare('INSERT INTO ledger ' || :'query', 'TABLE ledger');
SELECT compare('UPDATE ledger SET amount = -1 FROM few WHERE few.id = shop_id', 'TABLE ledger');
SELECT compare('DELETE FROM ledger USING few WHERE few.id = shop_id', 'TABLE ledger');
SELECT compare('MERGE INTO ledger USING few ON few.id = shop_id AND amount > 0 AND ledger.id < 900
                WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (few.id)', 'TABLE ledger');
SELECT compare('CREATE TABLE copied AS ' || :'query', 'TABLE copied');
SELECT compare('WITH gone AS (DELETE FROM ledger USING few WHERE few.id = shop_id RETURNING ledger.*)
                SELECT * FROM gone');

-- Row locks above the join.
SELECT compare('SELECT ledger.id FROM ledger JOIN few ON few.id = shop_id FOR UPDATE OF ledger');

-- A scan sees its own transaction's changes, and not its dead rows.
BEGIN;
UPDATE ledger SET shop_id = 7 WHERE id < 1000;
SELECT compare('SELECT ledger.id FROM ledger JOIN few ON few.id = shop_id');
ROLLBACK;

-- Joins in a CTE, a scalar subquery and an inlined function.
SELECT compare('WITH c AS MATERIALIZED (' || :'query' || ') SELECT * FROM c');
SELECT compare('SELECT (SELECT sum(id) FROM (' || :'query' || ') q)');
CREATE FUNCTION pg_temp.sales_in(int) RETURNS SETOF int STABLE LANGUAGE sql
  AS 'SELECT sale.id FROM sale JOIN shop ON shop.id = shop_id WHERE region_id = $1';
SELECT compare('SELECT * FROM pg_temp.sales_in(3)');

-- A filtered query calls a function that runs another, with other keys.
CREATE FUNCTION pg_temp.refunds_in(r int) RETURNS bigint STABLE LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT sum(refund.id) FROM refund JOIN shop ON shop.id = shop_id WHERE region_id = r);
END $$;
SELECT compare('SELECT pg_temp.refunds_in(amount % 20) FROM sale JOIN few ON few.id = shop_id AND sale.id < 400');

-- A generic plan builds its filter anew for each execution.
SET plan_cache_mode = force_generic_plan;
PREPARE regions(int) AS SELECT sale.id FROM sale JOIN shop ON shop.id = shop_id WHERE region_id < $1;
SELECT n, compare(format('EXECUTE regions(%L)', n)) FROM unnest('{1, 10, 0, NULL, 2}'::int[]) n;
RESET plan_cache_mode;

-- Cursors keep their own filters when they take turns, scroll or outlive their transaction.
SELECT describe(plan_of('DECLARE c SCROLL CURSOR FOR ' || :'query'));
BEGIN;
DECLARE seven SCROLL CURSOR WITH HOLD FOR :query;
DECLARE three NO SCROLL CURSOR FOR SELECT * FROM pg_temp.sales_in(3);
FETCH 2 FROM seven;
FETCH 2 FROM three;
FETCH 1 FROM seven;
FETCH BACKWARD 2 FROM seven;
FETCH 1 FROM three;
COMMIT;
FETCH LAST FROM seven;
CLOSE seven;

-- A materialized view, and a child table whose columns are in another order.
CREATE MATERIALIZED VIEW stored AS TABLE refund;
CREATE TEMP TABLE heir (note text, amount int, shop_id int, id int);
INSERT INTO heir SELECT 'note', amount, shop_id, id FROM refund;
ALTER TABLE heir INHERIT ledger;
ANALYZE stored, heir, ledger;
SELECT compare('SELECT stored.id FROM stored JOIN few ON few.id = shop_id');
SELECT compare('SELECT ledger.id FROM ledger JOIN few ON few.id = shop_id');
DROP MATERIALIZED VIEW stored;

-- Other kinds of scan get a filter above them.
CREATE INDEX ON heir (id, shop_id);
VACUUM heir;
\set indexed 'SELECT heir.id FROM heir JOIN few ON few.id = shop_id WHERE heir.id < 1000'
SET enable_bitmapscan = off;
SELECT compare(:'indexed', shape => 'Index Only Scan');
RESET enable_bitmapscan;
SET enable_indexscan = off;
SELECT compare(:'indexed', shape => 'Bitmap Heap Scan');
RESET enable_indexscan;
SELECT compare('SELECT s.id FROM sale s TABLESAMPLE BERNOULLI (50) REPEATABLE (1) JOIN few ON few.id = shop_id');
SELECT compare('SELECT i FROM generate_series(0, 999) i JOIN few ON few.id = i');
