-- Every fact row has a match in every dimension.
SELECT ceil(3000000 * :scale)::int AS facts, ceil(1000000 * :scale)::int AS huge \gset

CREATE TABLE small AS SELECT id FROM generate_series(0, 99) id;

CREATE TABLE dimension AS SELECT id, 'code-' || id AS code, id % 20 AS class FROM generate_series(0, 9999) id;
ALTER TABLE dimension ADD PRIMARY KEY (id), ADD UNIQUE (code);

CREATE TABLE huge AS SELECT id, pg_temp.sparse(id) AS huge_id FROM generate_series(0, :huge - 1) id;
ALTER TABLE huge ADD PRIMARY KEY (huge_id);

CREATE TABLE fact AS
SELECT pg_temp.pick(n, 1, 10000) AS id,
       pg_temp.pick(n, 2, 100) AS small_id,
       pg_temp.sparse(pg_temp.pick(n, 3, :huge)) AS huge_id,
       pg_temp.pick(n, 4, 10000) AS amount,
       'code-' || pg_temp.pick(n, 1, 10000) AS code
FROM generate_series(1, :facts) n;

-- Only planned, never read.
SELECT format('CREATE TABLE wide AS SELECT %s FROM generate_series(1, 100000) n',
              string_agg(format('pg_temp.pick(n, %s, 10000) AS k%1$s', k), ', '))
FROM generate_series(1, 11) k \gexec

\! pgbench --initialize --quiet
-- psql ignores a program's exit status.
SELECT 'pgbench_accounts'::regclass;
