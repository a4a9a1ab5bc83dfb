\echo Use "CREATE EXTENSION runtime_filter" to load this file. \quit

-- Filtering needs none of these objects.  Creating a C function loads the library, so the
-- session that runs this script filters from then on.

CREATE FUNCTION pg_stat_get_runtime_filter(
	OUT datid oid,
	OUT relid oid,
	OUT scans bigint,
	OUT rows_tested bigint,
	OUT rows_removed bigint,
	OUT partitions_pruned bigint,
	OUT blocks_skipped bigint,
	OUT filters_paused bigint,
	OUT filters_degraded bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME', 'rf_stats'
LANGUAGE C VOLATILE PARALLEL RESTRICTED;

-- Only this database's tables can be named.  Those that have been dropped are left out.
CREATE VIEW pg_stat_runtime_filter AS
SELECT s.datid, d.datname, s.relid, n.nspname AS schemaname, c.relname,
	s.scans, s.rows_tested, s.rows_removed, s.partitions_pruned, s.blocks_skipped,
	s.filters_paused, s.filters_degraded
FROM pg_stat_get_runtime_filter() s
	JOIN pg_catalog.pg_database d ON d.oid = s.datid
	LEFT JOIN pg_catalog.pg_class c
		ON c.oid = s.relid AND d.datname = pg_catalog.current_database()
	LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid IS NOT NULL OR d.datname <> pg_catalog.current_database();

GRANT SELECT ON pg_stat_runtime_filter TO PUBLIC;

CREATE FUNCTION pg_stat_runtime_filter_reset()
RETURNS void
AS 'MODULE_PATHNAME', 'rf_stats_reset'
LANGUAGE C VOLATILE PARALLEL RESTRICTED;

REVOKE ALL ON FUNCTION pg_stat_runtime_filter_reset() FROM PUBLIC;

CREATE FUNCTION runtime_filter_why(
	query text,
	OUT join_node text,
	OUT source text,
	OUT target text,
	OUT filtered boolean,
	OUT reason text,
	OUT setting text)
RETURNS SETOF record
AS 'MODULE_PATHNAME', 'rf_why'
LANGUAGE C STRICT VOLATILE ROWS 10;

CREATE FUNCTION runtime_filter_passes(filter bytea, VARIADIC key "any")
RETURNS boolean
AS 'MODULE_PATHNAME', 'rf_passes'
LANGUAGE C STRICT IMMUTABLE PARALLEL SAFE;

COMMENT ON VIEW pg_stat_runtime_filter IS 'what runtime filters have done, for each table';
COMMENT ON FUNCTION pg_stat_runtime_filter_reset IS 'discard all runtime filter statistics';
COMMENT ON FUNCTION runtime_filter_why IS 'why each join of a query gets a filter or none';
COMMENT ON FUNCTION runtime_filter_passes IS 'test a key against a filter from another server';
