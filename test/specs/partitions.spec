# Partitions come and go between planning and pruning, which happens only once the build has ended.

setup { CALL make_tables('partitioned'); }
setup
{
	CREATE TABLE fact_new AS SELECT 4000 AS id, -5 AS key, 1000 AS amount;
	INSERT INTO dim VALUES (-5, true);
}
teardown { DROP TABLE IF EXISTS dim, fact, fact_0, fact_1, fact_2, fact_new; }

session reader
setup
{
	SET plan_cache_mode = force_generic_plan;
	PREPARE total AS SELECT sum(amount) FROM fact JOIN dim USING (key) WHERE wanted AND gate(dim.key);
}
step read { EXECUTE total; SELECT * FROM effects(); }
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM dim; }
step commit { COMMIT; }
teardown { DEALLOCATE total; }

session owner
# It sorts first, so every other partition gets a new position.
step attach { ALTER TABLE fact ATTACH PARTITION fact_new FOR VALUES FROM (-10) TO (0); }
step detach { ALTER TABLE fact DETACH PARTITION fact_0; }
step detach_wanted { ALTER TABLE fact DETACH PARTITION fact_0 CONCURRENTLY; }
step detach_pruned { ALTER TABLE fact DETACH PARTITION fact_2 CONCURRENTLY; }

session gatekeeper
step close { SELECT pg_advisory_lock(1); }
step open { SELECT pg_advisory_unlock(1); }

permutation close read attach open read
permutation close read detach(read) open read
permutation close read detach_wanted(read) open read
permutation close read detach_pruned(read) open read
permutation read snapshot detach_wanted read commit read
