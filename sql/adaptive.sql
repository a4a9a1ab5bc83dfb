-- Filters that do not pay are paused or given up.
\a\t
SET runtime_filter.adaptive = on;
\set useless 'SELECT amount FROM sale JOIN shop ON shop.id = shop_id'

-- A filter that removes rows keeps running; one that removes none is paused.
SELECT compare(:'useless' || ' WHERE region_id = 7');
SELECT compare(:'useless');

-- The first rows all match and the others never do: a paused filter is tried again.
CREATE TEMP TABLE clustered AS
  SELECT CASE WHEN i < 10000 THEN 7 ELSE 8 END AS shop_id FROM generate_series(0, 99999) i;
ANALYZE clustered;
SELECT compare('SELECT shop_id FROM clustered JOIN shop ON shop.id = shop_id WHERE region_id = 7');

-- The stronger of two filters goes first, whichever the planner expected it to be.
CREATE TEMP TABLE big_sale AS SELECT sale.* FROM sale, generate_series(1, 5);
ANALYZE big_sale;
CREATE TEMP VIEW removed_by AS
SELECT f ->> 'Key' AS key, percent((f ->> 'Total Removed')::int, 100000)
FROM nodes_of(plan_of('SELECT FROM big_sale JOIN shop ON shop.id = shop_id JOIN item ON item.id = item_id
                       WHERE region_id / 12 = 0 AND colour / 1 < 1'), 'RuntimeFilterScan') node,
  jsonb_array_elements(node -> 'Runtime Filters') f
ORDER BY 1;
TABLE removed_by;

-- A build side that turns out far larger than the probe side is not summarised.
CREATE FUNCTION pg_temp.many() RETURNS SETOF int STABLE ROWS 10 LANGUAGE plpgsql
  AS 'BEGIN RETURN QUERY SELECT generate_series(500, 120000); END';
SELECT compare('SELECT id FROM refund JOIN pg_temp.many() k ON k = shop_id');

-- With the setting off, none of this happens.
SET runtime_filter.adaptive = off;
SELECT compare(:'useless');
TABLE removed_by;
SELECT compare('SELECT id FROM refund JOIN pg_temp.many() k ON k = shop_id');
