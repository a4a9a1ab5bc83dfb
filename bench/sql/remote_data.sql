-- The coordinator's dimensions. A region has 4% of the shops, and these are 4% of the shards' customers.
CREATE EXTENSION postgres_fdw;

CREATE TABLE shop AS SELECT shop_id, shop_id % 25 AS region FROM generate_series(0, 999) shop_id;
ALTER TABLE shop ADD PRIMARY KEY (shop_id);

CREATE TABLE customer AS SELECT pg_temp.sparse(n) AS customer_id FROM generate_series(0, 499999) n;
ALTER TABLE customer ADD PRIMARY KEY (customer_id);
