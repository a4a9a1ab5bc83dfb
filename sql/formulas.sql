-- Keys that are computed on vectors.  Those can go below other joins, since computing them never fails.
\a\t
SET join_collapse_limit = 1;
CREATE TABLE parcel AS
  SELECT i AS id, (i % 100)::int2 AS small, nullif(i % 1000, i % 3) AS sender, CASE WHEN i % 2 = 0 THEN i::int8 END AS guest,
    date '2020-01-01' + i AS day, (ARRAY['Code ', 'CODE ', 'Cøde '])[1 + i % 3] || i % 1000 AS code,
    CASE WHEN i % 4 = 0 THEN 'code ' || i END AS alias
  FROM generate_series(0, 9999) i;
CREATE TABLE wanted AS SELECT i AS n, 'code ' || i AS code, date '2020-01-01' + i AS day FROM generate_series(-9, 2990, 5) i;
VACUUM ANALYZE parcel, wanted;

\set below 'SELECT p.id FROM parcel p JOIN item i ON i.id = small JOIN wanted w ON '
SELECT keys, compare(:'below' || keys) FROM unnest(ARRAY[
  'p.id + 1 = n', '5000 - p.id = n', 'p.id * 3 = n', 'p.id / 2 = n', 'p.id % 4000 = n', 'p.id - sender = n + 9',
  'p.id::int2 = n', 'guest::int = n + 1', 'p.day + 2 = w.day', 'coalesce(guest, sender) = n', 'coalesce(guest, sender, 1) = n',
  'coalesce(guest + 1, NULL) = n', 'p.id::text = n::text', 'lower(p.code) = w.code', 'upper(p.code) = upper(w.code)',
  'coalesce(alias, lower(p.code)) = w.code', 'p.id + 1 = n AND p.day + 1 = w.day'
]) keys;

-- A row that overflows passes.  So the join raises the error, unless a lower one has removed the row.
INSERT INTO parcel (id, small, sender, day) VALUES (2147483647, 500, 0, 'infinity');
SELECT keys, compare(:'below' || keys), compare('SELECT p.id FROM parcel p JOIN wanted w ON ' || keys)
FROM unnest(ARRAY['p.id + 1 = n', 'p.id * 2 = n', 'p.id::int2 = n', 'p.id / sender = n', 'p.day + 2 = w.day']) keys;

-- The same above an index scan, and after a policy.
CREATE INDEX ON parcel (small);
BEGIN;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SELECT compare(:'below' || 'p.id * 2 = n WHERE small >= 0', shape => 'Index Scan');
COMMIT;
CREATE ROLE regress_formula_reader;
GRANT SELECT ON parcel, item, wanted TO regress_formula_reader;
ALTER TABLE parcel ENABLE ROW LEVEL SECURITY;
CREATE POLICY light ON parcel USING (small < 50);
SET ROLE regress_formula_reader;
SELECT compare(:'below' || 'p.id * 2 = n');
SELECT compare('SELECT p.id FROM parcel p JOIN wanted ON p.id + 1 = n');
RESET ROLE;

-- Long strings, compressed or not, and one whose case is changed on both sides of a merge join.
INSERT INTO parcel (id, small, code) VALUES (1, 1, repeat('L', 300)), (2, 1, repeat('C', 9000));
INSERT INTO wanted (code) VALUES (repeat('l', 300)), (repeat('c', 9000));
SELECT compare(:'below' || 'lower(p.code) = w.code');
SET enable_hashjoin = off;
SET enable_mergejoin = on;
SELECT compare('SELECT id FROM parcel p JOIN wanted w ON lower(p.code) = lower(w.code)', shape => 'Merge Join');

-- A key that depends on a setting is not read ahead, as the join may evaluate it under another.
CREATE TABLE dated AS SELECT to_char(day, format) AS label
FROM parcel, unnest('{YYYY-MM-DD, DD.MM.YYYY}'::text[]) format;
ANALYZE dated;
BEGIN;
SET LOCAL enable_nestloop = on;
SET LOCAL enable_mergejoin = off;
SET LOCAL datestyle = iso;
DECLARE walk CURSOR FOR SELECT label FROM wanted LEFT JOIN dated ON label = day::text WHERE n BETWEEN 1 AND 11;
FETCH walk;
SET LOCAL datestyle = german;
FETCH ALL walk;
COMMIT;

DROP TABLE dated, parcel, wanted;
DROP OWNED BY regress_formula_reader;
DROP ROLE regress_formula_reader;
