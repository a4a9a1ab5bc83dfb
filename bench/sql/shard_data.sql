CREATE TABLE sales (:columns);
INSERT INTO sales
SELECT :shard, pg_temp.pick(n, 10 + :shard, 1000), pg_temp.sparse(pg_temp.pick(n, 20 + :shard, 12500000)),
       pg_temp.pick(n, 30 + :shard, 10000), md5(n::text)
FROM generate_series(1, (2000000 * :scale)::int) n;
