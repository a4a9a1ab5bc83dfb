-- A shop's sales, in no order, with numeric measures and a snowflake of dimensions.
SELECT setseed(0);
CREATE TABLE category AS SELECT i AS id, 'category ' || i % 12 AS name FROM generate_series(1, 50) i;
CREATE TABLE product AS
  SELECT i AS id, 1 + i % 50 AS category_id, 'SKU-' || i AS sku, (i % 100 / 3.0)::numeric(8, 2) AS cost
  FROM generate_series(1, 20000) i;
CREATE TABLE store AS SELECT i AS id, 'region ' || i % 7 AS region FROM generate_series(1, 300) i;
CREATE TABLE manager AS SELECT 1 + i % 300 AS store_id, 'manager ' || i AS name FROM generate_series(1, 600) i;
CREATE TABLE sale (
  id bigint, product_id int, sku text, store_id int, customer_id int, sold_at timestamptz, status text,
  quantity int, price numeric(10, 2), discount numeric(4, 2), weight float8
);
INSERT INTO sale
SELECT i, product, 'SKU-' || product, 1 + random() * 299, random() * 100000,
  timestamptz '2023-01-01' + random() * interval '1000 day', (ARRAY['new', 'paid', 'refunded'])[1 + i % 3],
  1 + random() * 9, random() * 500, random() * 0.3, (random() * 400)::int / 4.0
FROM (SELECT i, (1 + random() * 19999)::int AS product FROM generate_series(1, (3000000 * :scale)::int) i) sold;
ALTER TABLE category ADD PRIMARY KEY (id);
ALTER TABLE product ADD PRIMARY KEY (id);
ALTER TABLE store ADD PRIMARY KEY (id);
