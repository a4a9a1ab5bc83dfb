\echo Use "ALTER EXTENSION runtime_filter UPDATE TO '1.1'" to load this file. \quit

-- The column cache needs none of these objects either.

CREATE FUNCTION runtime_filter_prewarm(relation regclass, VARIADIC columns name[] DEFAULT '{}')
RETURNS bigint
AS 'MODULE_PATHNAME', 'rf_prewarm'
LANGUAGE C STRICT VOLATILE PARALLEL RESTRICTED;

CREATE FUNCTION runtime_filter_evict(relation regclass)
RETURNS void
AS 'MODULE_PATHNAME', 'rf_evict'
LANGUAGE C STRICT VOLATILE PARALLEL RESTRICTED;

CREATE FUNCTION pg_stat_get_runtime_filter_cache(
	OUT datid oid,
	OUT relid oid,
	OUT attnum smallint,
	OUT blocks_cached bigint,
	OUT blocks_bounded bigint,
	OUT bytes bigint,
	OUT hits bigint,
	OUT blocks_stale bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME', 'rf_cache_stats'
LANGUAGE C VOLATILE PARALLEL RESTRICTED;

-- Only this database's tables and columns can be named.
CREATE VIEW pg_stat_runtime_filter_cache AS
SELECT s.datid, d.datname, s.relid, n.nspname AS schemaname, c.relname, s.attnum, a.attname,
	s.blocks_cached, s.blocks_bounded, s.bytes, s.hits, s.blocks_stale
FROM pg_stat_get_runtime_filter_cache() s
	JOIN pg_catalog.pg_database d ON d.oid = s.datid
	LEFT JOIN pg_catalog.pg_class c
		ON c.oid = s.relid AND d.datname = pg_catalog.current_database()
	LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = s.attnum
WHERE (c.oid IS NOT NULL OR d.datname <> pg_catalog.current_database())
	AND a.attisdropped IS NOT TRUE;

GRANT SELECT ON pg_stat_runtime_filter_cache TO PUBLIC;

COMMENT ON FUNCTION runtime_filter_prewarm IS 'fill the column cache for a table';
COMMENT ON FUNCTION runtime_filter_evict IS 'drop a table from the column cache';
COMMENT ON VIEW pg_stat_runtime_filter_cache IS 'what the column cache holds, for each column';
