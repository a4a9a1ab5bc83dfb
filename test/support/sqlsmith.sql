-- Tables for sqlsmith, which joins any two columns of one type: all of them draw on the same few values.

CREATE TABLE dimension AS
SELECT n AS id, n::int8 AS big, n::int2 AS small, 'key ' || n AS name, n / 2.0 AS amount,
	n::float8 AS ratio, date '2024-01-01' + n AS day, md5(n::text)::uuid AS tag, ARRAY[n] AS list
FROM generate_series(0, 120, 7) n;
ALTER TABLE dimension ADD PRIMARY KEY (id);

CREATE TABLE fact (LIKE dimension) WITH (fillfactor = 20);
INSERT INTO fact
SELECT n, nullif(n % 50, 3), n % 9, 'key ' || nullif(n % 200, 5), n % 100 / 2.0,
	n % 70, date '2024-01-01' + n / 4, md5((n % 90)::text)::uuid, ARRAY[n % 30]
FROM generate_series(1, 600) n;
CREATE INDEX ON fact (id);
CREATE INDEX ON fact (name, big);
CREATE INDEX ON fact USING brin (day, id) WITH (pages_per_range = 1);

CREATE TABLE by_range (LIKE dimension) PARTITION BY RANGE (id);
CREATE TABLE by_range_low PARTITION OF by_range FOR VALUES FROM (0) TO (130);
CREATE TABLE by_range_high PARTITION OF by_range FOR VALUES FROM (130) TO (200) PARTITION BY HASH (name);
CREATE TABLE by_range_high_0 PARTITION OF by_range_high FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE by_range_high_1 PARTITION OF by_range_high FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE by_range_rest AS SELECT list, tag, day, ratio, amount, name, small, big, id FROM fact LIMIT 0;
ALTER TABLE by_range_rest ALTER id SET NOT NULL;
ALTER TABLE by_range ATTACH PARTITION by_range_rest DEFAULT;
INSERT INTO by_range SELECT * FROM fact WHERE id <= 300;
CREATE INDEX ON by_range (big);

CREATE TABLE by_list (id int, big int8, name text) PARTITION BY LIST (big);
CREATE TABLE by_list_few PARTITION OF by_list FOR VALUES IN (1, 2, NULL);
CREATE TABLE by_list_rest PARTITION OF by_list DEFAULT;
INSERT INTO by_list SELECT id, big, name FROM fact WHERE id <= 200;

-- A dropped column, a compressed key, and a column that the tuples lack
CREATE TABLE altered AS SELECT small, id, name FROM fact WHERE id <= 100;
INSERT INTO altered VALUES (1, 7, repeat('key ', 2000));
ALTER TABLE altered DROP small, ADD big int8 DEFAULT 14;

CREATE TABLE vacant (id int, name text);

CREATE TABLE guarded AS SELECT id, big, name FROM fact WHERE id <= 100;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY known ON guarded USING (big IN (SELECT big FROM dimension));

CREATE VIEW barrier WITH (security_barrier) AS SELECT id, name, day FROM fact WHERE small < 4;
CREATE VIEW grouped AS SELECT big, name, count(*) AS n FROM by_range GROUP BY big, name;
CREATE VIEW united AS SELECT id, name FROM altered UNION ALL SELECT id, name FROM by_list;
CREATE VIEW joined AS SELECT f.id, d.name, f.day FROM fact f JOIN dimension d USING (id);

-- Not by a setting, which would have workers run each of sqlsmith's own catalog queries too
SELECT format('ALTER TABLE %I SET (parallel_workers = 2)', relname)
FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace \gexec

VACUUM ANALYZE;

CREATE ROLE smith LOGIN;
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO smith;
