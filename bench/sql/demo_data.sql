CREATE TABLE store (id int PRIMARY KEY, s_store_name text NOT NULL);
INSERT INTO store
SELECT id, CASE WHEN id % 200 = 42 THEN 'My Store' ELSE 'Store ' || id END
FROM generate_series(1, 1000) id;

CREATE TABLE store_sales AS
SELECT ticket,
       date '2024-01-01' + pg_temp.pick(ticket, 1, 366) AS sold_on,
       1 + pg_temp.pick(ticket, 2, 1000) AS store_id,
       1 + pg_temp.pick(ticket, 3, 20000) AS item_id,
       pg_temp.pick(ticket, 4, 10000) AS net_paid
FROM generate_series(1, (5000000 * :scale)::int) ticket;
