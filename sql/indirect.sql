-- Filters that travel through other nodes, and where they must stop.
\a\t
CREATE TEMP VIEW few AS SELECT * FROM shop WHERE region_id = 7;
SET join_collapse_limit = 1;

-- A snowflake: region reduces shop, which reduces sale, in either shape.
SELECT compare($$ SELECT amount FROM sale JOIN (shop JOIN region ON region.id = region_id) ON shop.id = shop_id
                  WHERE region.name = 'region 7' $$);
\set snowflake 'SELECT amount FROM sale JOIN shop ON shop.id = shop_id JOIN region ON region.id = region_id WHERE region.name = ''region 7'''
SELECT compare(:'snowflake');

-- One dimension reduces two facts through their equality.
\set facts 'SELECT sale.id FROM sale JOIN refund USING (shop_id) JOIN few ON few.id = sale.shop_id'
SELECT compare(:'facts');

-- The dimension is read ahead, to filter a fact that is hashed before it.
SELECT compare('SELECT sale.id FROM sale JOIN shop ON shop.id = shop_id AND region_id < 10
                JOIN refund ON refund.shop_id = sale.shop_id', shape => '"Read Ahead": true');

-- Grouping on the key.
SELECT compare('SELECT total FROM (SELECT shop_id, sum(amount) AS total FROM sale GROUP BY 1) s
                JOIN few ON few.id = shop_id');
SELECT compare('SELECT item_id FROM (SELECT DISTINCT shop_id, item_id FROM sale) s JOIN few ON few.id = shop_id');
SELECT compare('SELECT rank FROM (SELECT shop_id, rank() OVER (PARTITION BY shop_id ORDER BY amount) FROM sale) s
                JOIN few ON few.id = shop_id');
SELECT compare('SELECT count FROM (SELECT shop_id, count(*) FROM sale GROUP BY shop_id, ROLLUP (item_id)) s
                JOIN few ON few.id = shop_id');

-- Set operations.
SELECT compare('SELECT amount FROM (SELECT shop_id, amount FROM sale UNION ALL SELECT shop_id, amount FROM refund) u
                JOIN few ON few.id = shop_id');
SELECT compare('SELECT amount FROM (SELECT shop_id, amount FROM sale EXCEPT SELECT shop_id, amount FROM refund) u
                JOIN few ON few.id = shop_id');

-- The preserved side of an outer join, and its nullable side through the equality.
SELECT compare('SELECT sale.id, refund.amount FROM sale LEFT JOIN refund USING (shop_id)
                JOIN few ON few.id = sale.shop_id');

-- Removing a refund would turn its sale's key into 7.
SELECT compare('SELECT sale.id FROM sale LEFT JOIN refund USING (id)
                JOIN few ON few.id = coalesce(refund.shop_id, 7)');

-- Other rows decide what these return, so sale is not filtered.
SELECT compare('SELECT s.id FROM (SELECT * FROM sale ORDER BY id LIMIT 5000) s JOIN few ON few.id = shop_id');
SELECT compare('SELECT s.id FROM (SELECT * FROM sale ORDER BY id OFFSET 5000) s JOIN few ON few.id = shop_id');
SELECT compare('SELECT rank FROM (SELECT shop_id, rank() OVER (PARTITION BY item_id ORDER BY id) FROM sale) s
                JOIN few ON few.id = shop_id');
SELECT compare('SELECT count FROM (SELECT shop_id, count(*) FROM sale GROUP BY ROLLUP (shop_id)) s
                JOIN few ON few.id = coalesce(shop_id, 7)');
SELECT compare('SELECT item_id FROM (SELECT DISTINCT ON (id / 3) shop_id, item_id FROM sale ORDER BY id / 3, id) s
                JOIN few ON few.id = shop_id');
SELECT compare('SELECT top FROM (SELECT max(shop_id) AS top FROM sale GROUP BY id / 8) s JOIN few ON few.id = top');

-- A CTE that is read twice is filtered only where it is read.
SELECT compare('WITH c AS (SELECT * FROM refund)
                SELECT c.id, (SELECT count(*) FROM c) FROM c JOIN few ON few.id = shop_id');

-- A volatile function is called as often as without filters.
CREATE TEMP SEQUENCE calls;
SELECT compare($$ SELECT s.id FROM (SELECT * FROM refund WHERE nextval('calls') > 0 OFFSET 0) s
                  JOIN few ON few.id = shop_id $$);
SELECT last_value = 3 * 5000 FROM calls;

-- A key that can fail stays above the join that removes the rows it would fail on.
SELECT compare('SELECT sale.id FROM sale JOIN item ON item.id = amount AND colour = 1
                JOIN few ON few.id = abs(shop_id + 0 / amount)');

-- Half a group would make this divide by zero, even if the filter were paused meanwhile.
SET runtime_filter.adaptive = on;
SELECT compare('SELECT share FROM (SELECT shop_id, 1 / (count(*) / 20) AS share FROM sale GROUP BY 1) s
                JOIN (SELECT * FROM shop WHERE id % 100 <> 0 AND region_id + 0 >= 0) f ON f.id = shop_id');
RESET runtime_filter.adaptive;

-- Merge joins and nested loops are sources too.
SET enable_hashjoin = off;
SET enable_mergejoin = on;
SELECT compare('SELECT amount FROM few JOIN sale ON few.id = shop_id', shape => 'Merge Join');
SELECT compare(:'facts', shape => 'Merge Join');
RESET enable_mergejoin;
SET enable_nestloop = on;
SELECT compare($$ SELECT amount FROM refund JOIN region ON region.id = shop_id % 20 WHERE region.id < 2 $$,
               shape => 'Nested Loop');
RESET enable_nestloop;
RESET enable_hashjoin;

-- Without extended filters, no equality is crossed.
SET runtime_filter.dynamic_partition_pruning_extended = off;
SELECT compare('SELECT sale.id, refund.amount FROM sale LEFT JOIN refund USING (shop_id)
                JOIN few ON few.id = sale.shop_id');
