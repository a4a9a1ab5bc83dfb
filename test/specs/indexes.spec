# A scan picks its indexes once the build has ended, so they may have changed since planning.
# Zone maps are kept out of it, since they skip blocks too.

teardown { DROP TABLE dim, fact; }

session reader
setup { SET plan_cache_mode = force_generic_plan; SET runtime_filter.column_cache = off; }
step prepare
{
	PREPARE total AS SELECT sum(amount) FROM fact JOIN dim USING (key) WHERE wanted AND gate(dim.key);
}
step read { EXECUTE total; SELECT * FROM effects(); }
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM dim; }
step probe
{
	SELECT sum(amount) FROM fact JOIN dim USING (key) WHERE wanted AND gate(id);
	SELECT * FROM effects();
}
step commit { COMMIT; }
teardown { DEALLOCATE ALL; }

session owner
step plain { CALL make_tables('plain'); }
step btree { CALL make_tables('btree'); }
step brin { CALL make_tables('brin'); }
step drop { DROP INDEX fact_key; }
step drop_concurrently { DROP INDEX CONCURRENTLY fact_key; }
step begin_reindex { BEGIN; REINDEX INDEX fact_key; }
step end_reindex { ROLLBACK; }
# The update is heap-only, so the index lists none of the old versions.
step change_keys { UPDATE fact SET key = 4 WHERE key = 3; }
step create { CREATE INDEX fact_key ON fact (key); }

session gatekeeper
step close { SELECT pg_advisory_lock(1); }
step open { SELECT pg_advisory_unlock(1); }

permutation btree prepare read drop read
permutation btree prepare read close read drop_concurrently(read) open read
permutation brin prepare read close read drop_concurrently(read) open read
permutation btree close probe drop_concurrently(probe) open
permutation btree prepare read begin_reindex read end_reindex
permutation plain prepare snapshot change_keys create read commit
