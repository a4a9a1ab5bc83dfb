# Runs first: forces filters on in this database, and creates what the other specs share.

session s

step settings
{
	CREATE EXTENSION runtime_filter;
	DO $$
	DECLARE
		setting text;
	BEGIN
		FOREACH setting IN ARRAY ARRAY[
			'session_preload_libraries = runtime_filter',
			'runtime_filter.bigtable_minsize_semijoin_reduction = 0',
			'runtime_filter.dynamic_semijoin_reduction_threshold = 0',
			'runtime_filter.adaptive = off',
			'enable_nestloop = off', 'enable_mergejoin = off', 'max_parallel_workers_per_gather = 0']
		LOOP
			EXECUTE format('ALTER DATABASE %I SET %s', current_database(), setting);
		END LOOP;
	END $$;
}

# Each kind of fact table has 100 rows for each of the keys 0 to 39, in order.  Keys 3 and 15 are wanted.
step tables
{
	CREATE PROCEDURE make_tables(kind text) LANGUAGE plpgsql AS $$
	BEGIN
		CREATE TABLE dim WITH (autovacuum_enabled = off) AS
			SELECT key, key IN (3, 15) AS wanted FROM generate_series(0, 39) key;
		IF kind = 'partitioned' THEN
			CREATE TABLE fact (id int, key int, amount int) PARTITION BY RANGE (key);
			FOR n IN 0..3 LOOP
				EXECUTE format('CREATE TABLE fact_%s PARTITION OF fact FOR VALUES FROM (%s) TO (%s)
					WITH (autovacuum_enabled = off)', n, n * 10, n * 10 + 10);
			END LOOP;
		ELSE
			CREATE TABLE fact (id int, key int, amount int) WITH (fillfactor = 10, autovacuum_enabled = off);
		END IF;
		INSERT INTO fact SELECT id, id / 100, 1 FROM generate_series(0, 3999) id;
		IF kind = 'btree' THEN
			CREATE INDEX fact_key ON fact (key);
		ELSIF kind = 'brin' THEN
			CREATE INDEX fact_key ON fact USING brin (key) WITH (pages_per_range = 8);
		END IF;
		ANALYZE dim, fact;
	END $$;
}

# gate() holds a query for as long as another session has advisory lock 1.
# effects() shows what filters have done in this session since it was last called.
step functions
{
	CREATE FUNCTION gate(key int) RETURNS bool STABLE COST 1000 LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM pg_advisory_xact_lock_shared(1);
		RETURN true;
	END $$;

	CREATE FUNCTION effects(OUT removed bool, OUT pruned bool, OUT skipped bool)
	SET client_min_messages = warning LANGUAGE plpgsql AS $$
	BEGIN
		SELECT rows_removed > 0, partitions_pruned > 0, blocks_skipped > 0 INTO removed, pruned, skipped
		FROM pg_stat_runtime_filter WHERE relname = 'fact';
		PERFORM pg_stat_runtime_filter_reset();
	END $$;
}
