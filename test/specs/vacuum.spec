# VACUUM, and new rows in the space that it frees, while a scan is in the middle of a page.
# The scan returns the rows of its snapshot: multiples of 20 from 300 to 380 and from 1500 to 1580.

teardown { DROP TABLE dim, fact; }

session reader
setup { SET runtime_filter.column_cache = off; }
step use_cache { SET runtime_filter.column_cache = on; }
step read
{
	SELECT id, amount FROM fact JOIN dim USING (key) WHERE wanted AND id % 10 = 0 AND gate(id);
	SELECT * FROM effects();
}

session cleaner
step plain { CALL make_tables('plain'); }
step btree { CALL make_tables('btree'); }
step brin { CALL make_tables('brin'); }
step partitioned { CALL make_tables('partitioned'); }
step thin { DELETE FROM fact WHERE id % 20 <> 0 AND id % 7 <> 1 OR id % 20 = 10; }
step change { UPDATE fact SET amount = 2 WHERE key = 3; DELETE FROM fact WHERE key = 15; }
step vacuum { VACUUM (TRUNCATE off, INDEX_CLEANUP on) fact; }
step refill { INSERT INTO fact SELECT id, id / 100, 3 FROM generate_series(0, 3999) id; }
step close { SELECT pg_advisory_lock(1); }
step open { SELECT pg_advisory_unlock(1); }

permutation plain thin close read change vacuum refill open
permutation btree thin close read change vacuum refill open
permutation brin thin close read change vacuum refill open
permutation partitioned thin close read change vacuum refill open
permutation use_cache plain thin close read change vacuum refill open
