# A row that changed under an UPDATE, DELETE or FOR UPDATE is joined again by EvalPlanQual.  Filters must
# let its new version through, and must be intact for the rows that follow.

teardown { DROP TABLE dim, fact; }

session writer
step plain { CALL make_tables('plain'); }
step btree { CALL make_tables('btree'); }
step partitioned { CALL make_tables('partitioned'); }
step change_amount { BEGIN; UPDATE fact SET amount = 10 WHERE id = 300; }
step change_key { BEGIN; UPDATE fact SET key = 4 WHERE id = 300; }
step remove { BEGIN; DELETE FROM fact WHERE id = 300; }
step unwant { BEGIN; UPDATE dim SET wanted = false WHERE key = 3; }
# Key 7 is in no filter, but the pair still joins.
step change_both { BEGIN; UPDATE fact SET key = 7 WHERE id = 300; UPDATE dim SET key = 7 WHERE key = 3; }
step commit { COMMIT; }

session joiner
setup { SET runtime_filter.column_cache = off; }
step use_cache { SET runtime_filter.column_cache = on; }
step update
{
	UPDATE fact SET amount = amount + 1 FROM dim WHERE dim.key = fact.key AND wanted AND id % 50 = 0
	RETURNING id, fact.key, amount;
}
step delete
{
	DELETE FROM fact USING dim WHERE dim.key = fact.key AND wanted AND id % 50 = 0
	RETURNING id, fact.key, amount;
}
step merge
{
	MERGE INTO fact USING (SELECT key FROM dim WHERE wanted) d ON d.key = fact.key
	WHEN MATCHED THEN UPDATE SET amount = amount + 1;
	SELECT sum(amount) FROM fact;
}
step lock { SELECT id, key, amount FROM fact JOIN dim USING (key) WHERE wanted AND id % 50 = 0 FOR UPDATE; }
# A nested loop that looks each row up in dim, whose filter is built on demand.
step lookups
{
	CREATE INDEX ON dim (key);
	INSERT INTO dim SELECT key, key % 2 = 0 FROM generate_series(40, 20000) key;
	ANALYZE dim;
	SET enable_hashjoin = off;
	SET enable_nestloop = on;
}
step effects { SELECT * FROM effects(); }

permutation plain change_amount update commit effects
permutation plain change_key update commit effects
permutation plain remove update commit effects
permutation plain change_amount delete commit effects
permutation plain change_amount merge commit effects
permutation plain unwant lock commit effects
permutation plain change_both lock commit effects
permutation btree change_amount update commit effects
permutation btree change_both lock commit effects
permutation partitioned change_amount update commit effects
permutation partitioned change_key delete commit effects
permutation partitioned change_both lock commit effects
permutation use_cache plain change_amount update commit effects
permutation use_cache plain change_key update commit effects
permutation use_cache plain change_amount merge commit effects
permutation use_cache plain change_both lock commit effects
permutation plain lookups change_amount update commit effects
permutation plain lookups change_both lock commit effects
