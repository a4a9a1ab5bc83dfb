-- The planner counts on filters, and on a LIMIT when it weighs them.
\a\t
CREATE TABLE visit WITH (autovacuum_enabled = off) AS
  SELECT i AS id, i * 7 % 1000 AS shop_id, i % 97 AS amount FROM generate_series(0, 29999) i;
CREATE INDEX ON visit (shop_id);
VACUUM ANALYZE visit;
SET enable_nestloop = on;
SET random_page_cost = 2;
SET runtime_filter.dynamic_semijoin_reduction_threshold = 0.5;
SET runtime_filter.bigtable_minsize_semijoin_reduction = 10000;
\set query 'SELECT amount FROM visit JOIN shop ON shop.id = shop_id WHERE region_id = 7'

CREATE FUNCTION join_of(statement text) RETURNS text
RETURN jsonb_path_query_first(plan_of(statement, 'COSTS OFF'), 'strict $.** ? (exists(@."Join Type"))') ->> 'Node Type';

-- PostgreSQL looks the shops up in the index, but a filtered hash join costs less.
SELECT join_of(:'query');
SET runtime_filter.cost_aware = on;
SELECT join_of(:'query'), compare(:'query');

-- There is no discount for a filter that would not be planned, or not be applied.
BEGIN;
SET LOCAL runtime_filter.dynamic_semijoin_reduction_threshold = 0.99;
SELECT join_of(:'query');
ROLLBACK;
BEGIN;
SET LOCAL runtime_filter.bigtable_minsize_semijoin_reduction = 30001;
SELECT join_of(:'query');
ROLLBACK;
BEGIN;
SET LOCAL runtime_filter.enabled = off;
SELECT join_of(:'query');
ROLLBACK;
BEGIN;
SET LOCAL enable_hashjoin = off;
SELECT join_of(:'query');
ROLLBACK;

-- Nor where the join seems selective only by a clause that is no key, or by columns that go together.
CREATE TABLE stock AS SELECT id, shop_id FROM visit WHERE id < 3000;
CREATE TABLE sold AS SELECT id % 3000 AS id, id % 3000 * 7 % 1000 AS shop_id FROM visit;
ANALYZE stock, sold;
CREATE FUNCTION is_discounted(statement text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
  cost numeric := plan_of(statement, 'COSTS') #>> '{Plan, Total Cost}';
BEGIN
  SET LOCAL runtime_filter.cost_aware = off;
  RETURN cost < (plan_of(statement, 'COSTS') #>> '{Plan, Total Cost}')::numeric;
END $$ SET runtime_filter.cost_aware = on;
SELECT is_discounted('SELECT FROM sold JOIN stock USING (id, shop_id)');
SELECT is_discounted('SELECT FROM sold JOIN stock ON stock.id = sold.id AND stock.shop_id <= sold.shop_id');
SELECT is_discounted('SELECT FROM sold WHERE (id, shop_id) IN (TABLE stock)');
SELECT is_discounted('SELECT FROM sold JOIN stock USING (id, shop_id) WHERE stock.id % 100 = 0');
SELECT is_discounted('SELECT FROM sold WHERE (id, shop_id) IN (SELECT * FROM stock WHERE id % 100 = 0)');

-- Nor where only the first rows are wanted.
SELECT join_of(:'query' || ' LIMIT 1400');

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

DROP FUNCTION join_of, is_discounted;
DROP TABLE visit, stock, sold;
