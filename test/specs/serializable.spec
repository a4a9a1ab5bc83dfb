# Write skew must be found even when a filter spared the reader the rows, blocks or partitions concerned.
# In every permutation one transaction fails.

teardown { DROP TABLE dim, fact; DROP TABLE IF EXISTS report; }

session reporter
setup { CREATE TABLE report (total bigint); }
step plain { CALL make_tables('plain'); }
step btree { CALL make_tables('btree'); }
step brin { CALL make_tables('brin'); }
step partitioned { CALL make_tables('partitioned'); }
step read
{
	BEGIN ISOLATION LEVEL SERIALIZABLE;
	SELECT sum(amount) FROM fact JOIN dim USING (key) WHERE wanted;
	SELECT * FROM effects();
}
step report { INSERT INTO report VALUES (200); COMMIT; }

session writer
step check { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM report; }
# To the end of the table, which the reader skips
step insert { INSERT INTO fact VALUES (4000, 3, 1); }
# From a row that the reader removes, skips or prunes
step move { UPDATE fact SET key = 3 WHERE id = 2500; }
step delete { DELETE FROM fact WHERE id = 300; }
step want { UPDATE dim SET wanted = true WHERE key = 25; }
step commit { COMMIT; }

# The writes find the reader's predicate locks.
permutation plain read check move report commit
permutation btree read check insert report commit
permutation btree read check move report commit
permutation brin read check move report commit
permutation partitioned read check move report commit
permutation partitioned read check want report commit

# The reader finds the writes.
permutation plain check move read report commit
permutation btree check insert read report commit
permutation btree check move read report commit
permutation btree check delete read report commit
permutation brin check insert read report commit
permutation brin check move read report commit
permutation partitioned check move read report commit
