-- A subquery that PostgreSQL hashes is tested on vectors, once it has been run.
\a\t
CREATE TABLE ticket AS
  SELECT id, nullif(shop_id, 1) AS shop_id, item_id, 'shop ' || shop_id AS name, amount::numeric AS price FROM sale;
VACUUM ANALYZE ticket;

CREATE FUNCTION on_vectors(statement text) RETURNS text
RETURN split_part(compare(statement), ' | ', 1) || ' | ' || coalesce((
  SELECT percent(sum((node ->> 'Removed on Vectors')::numeric), 20000 * sum((node ->> 'Actual Loops')::numeric))
  FROM nodes_of(plan_of(statement), 'RuntimeFilterScan') node
  WHERE node ->> 'Vector Conditions' ~ 'SubPlan') || ' removed on vectors', 'not on vectors');

\set some 'SELECT id FROM shop WHERE region_id = 7'
SELECT on_vectors('SELECT id FROM ticket t WHERE ' || condition) FROM unnest(ARRAY[
  format('shop_id IN (%s) OR item_id IN (SELECT id FROM item WHERE colour = 3)', :'some'),
  format('id < 100 OR shop_id IN (%s)', :'some'),
  'id < 100 OR shop_id IN (SELECT id::int8 << 29 FROM shop)',
  'id < 100 OR name IN (SELECT name FROM shop WHERE region_id < 2)',
  'id < 100 OR price IN (SELECT id * 1.00 FROM region)',
  'id < 100 OR EXISTS (SELECT FROM shop WHERE shop.id = shop_id AND region_id = 7)',
  'id < 100 OR shop_id IN (SELECT nullif(id, 3) FROM region)',
  'id < 100 OR shop_id IN (SELECT id FROM region WHERE id < 0)',
  'shop_id NOT IN (SELECT id FROM shop WHERE region_id <> 7)',
  'shop_id NOT IN (SELECT nullif(id, 3) FROM region)',
  'shop_id NOT IN (SELECT id FROM region WHERE id < 0)',
  'id < 100 OR (shop_id, item_id) IN (SELECT id, id % 100 FROM shop)',
  'id < 100 OR shop_id IN (SELECT id FROM region WHERE random() < 2)'
]) condition;

-- It runs only if a row gets that far, and again when its parameter changes.
SELECT on_vectors('SELECT id FROM ticket WHERE id >= 0 OR shop_id IN (SELECT 1 / (id - id) FROM region)');
SELECT compare('SELECT id FROM ticket WHERE id < 19999 OR shop_id IN (SELECT 1 / (id - id) FROM region)');
SELECT on_vectors($$ SELECT (SELECT sum(id) FROM ticket WHERE id < 9 OR shop_id IN (SELECT id FROM shop WHERE region_id = r.id))
                     FROM region r WHERE id < 4 $$);

DROP FUNCTION on_vectors;
DROP TABLE ticket;
