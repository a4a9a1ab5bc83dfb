-- Five years of sales, four times over: in monthly partitions, in date order with BRIN and without, and with a
-- b-tree on the shop, whose sales are scattered over the table.
CREATE TABLE calendar AS
SELECT day::date, extract(year FROM day)::int AS year, extract(month FROM day)::int AS month
FROM generate_series(timestamp '2020-01-01', '2024-12-31', '1 day') day;
ALTER TABLE calendar ADD PRIMARY KEY (day);

-- The shops of the lowest ranks have no range of keys in common.
CREATE TABLE shop AS
SELECT shop_id, row_number() OVER (ORDER BY pg_temp.sparse(shop_id))::int AS rank
FROM generate_series(1, 1000) shop_id;
ALTER TABLE shop ADD PRIMARY KEY (shop_id);

SELECT ceil(3000000 * :scale)::bigint AS sales \gset
CREATE TABLE sales_brin AS
SELECT date '2020-01-01' + (n * 1827 / :sales)::int AS day,
       1 + pg_temp.pick(n, 1, 1000) AS shop_id,
       pg_temp.pick(n, 2, 10000) AS amount,
       md5(n::text) || repeat('x', 20) AS note
FROM generate_series(0::bigint, :sales - 1) n;
CREATE INDEX ON sales_brin USING brin (day);

CREATE TABLE sales_plain AS TABLE sales_brin;

CREATE TABLE sales_btree AS TABLE sales_brin;
CREATE INDEX ON sales_btree (shop_id);

CREATE TABLE sales_parts (LIKE sales_brin) PARTITION BY RANGE (day);
SELECT format('CREATE TABLE sales_%s_%s PARTITION OF sales_parts FOR VALUES FROM (%L) TO (%L)',
              year, month, min(day), max(day) + 1)
FROM calendar GROUP BY year, month \gexec
INSERT INTO sales_parts TABLE sales_brin;

-- Only planned and started, never read, so it needs just enough rows to be given a filter.
CREATE TABLE sales_daily (day date, amount int) PARTITION BY RANGE (day);
SELECT format('CREATE TABLE sales_day_%s PARTITION OF sales_daily FOR VALUES FROM (%L) TO (%L)',
              n, date '2020-01-01' + n, date '2020-01-02' + n)
FROM generate_series(0, 1999) n \gexec
INSERT INTO sales_daily SELECT date '2020-01-01' + n / 100, n FROM generate_series(0, 199999) n;
