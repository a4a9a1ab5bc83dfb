-- The extension, and the settings, tables and helpers that the other tests share.
CREATE EXTENSION runtime_filter;

-- Later sessions load the library, apply every legal filter, and plan serial hash joins.
ALTER DATABASE :"DBNAME" SET session_preload_libraries = runtime_filter;
ALTER DATABASE :"DBNAME" SET runtime_filter.bigtable_minsize_semijoin_reduction = 0;
ALTER DATABASE :"DBNAME" SET runtime_filter.dynamic_semijoin_reduction_threshold = 0;
ALTER DATABASE :"DBNAME" SET runtime_filter.adaptive = off;
ALTER DATABASE :"DBNAME" SET runtime_filter.cost_aware = off;
ALTER DATABASE :"DBNAME" SET enable_mergejoin = off;
ALTER DATABASE :"DBNAME" SET enable_nestloop = off;
ALTER DATABASE :"DBNAME" SET max_parallel_workers_per_gather = 0;
ALTER DATABASE :"DBNAME" SET work_mem = '4MB';
ALTER DATABASE :"DBNAME" SET hash_mem_multiplier = 2;
ALTER DATABASE :"DBNAME" SET jit = off;

-- The tests of the column cache turn it on; the others are about the heap.
ALTER DATABASE :"DBNAME" SET runtime_filter.column_cache = off;

-- A region has 5% of the shops and a colour 10% of the items, independently.
-- ANALYZE reads the whole of a table of up to 30,000 rows, so estimates repeat.
CREATE TABLE region AS
  SELECT i AS id, 'region ' || i AS name FROM generate_series(0, 19) i;
CREATE TABLE shop AS
  SELECT i AS id, i % 20 AS region_id, 'shop ' || i AS name FROM generate_series(0, 999) i;
CREATE TABLE item AS
  SELECT i AS id, i % 10 AS colour FROM generate_series(0, 99) i;
CREATE TABLE sale AS
  SELECT i AS id, i % 1000 AS shop_id, i / 20 % 100 AS item_id, i % 97 AS amount
  FROM generate_series(0, 19999) i;
CREATE TABLE refund AS
  SELECT i AS id, i * 3 % 1000 AS shop_id, i % 7 AS amount FROM generate_series(0, 4999) i;
VACUUM ANALYZE region, shop, item, sale, refund;

CREATE FUNCTION plan_of(statement text, options text DEFAULT 'ANALYZE') RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  EXECUTE format('EXPLAIN (FORMAT JSON, %s) %s', options, statement) INTO plan;
  RETURN plan -> 0;
END $$;

CREATE FUNCTION nodes_of(plan jsonb, provider text) RETURNS SETOF jsonb
RETURN jsonb_path_query(plan, 'strict $.** ? (@."Custom Plan Provider" == $provider)',
                        jsonb_build_object('provider', provider));

CREATE FUNCTION built_filters(plan jsonb) RETURNS SETOF jsonb
BEGIN ATOMIC
  SELECT jsonb_array_elements(node -> 'Runtime Filters')
  FROM nodes_of(plan, 'RuntimeFilterBuild') node;
END;

-- In steps of five, which hides a bloom's false positives.
CREATE FUNCTION percent(part numeric, whole numeric) RETURNS text
RETURN round(20 * part / nullif(whole, 0)) * 5 || '%';

-- The kinds of filter that were built, then what they did to each table or node.
CREATE FUNCTION describe(plan jsonb) RETURNS text LANGUAGE sql AS $$
  WITH kinds AS (
    SELECT concat(f ->> 'Kind', ' (' || (f ->> 'Degraded') || ')') AS kind
    FROM built_filters(plan) f
  ), scans AS (
    SELECT coalesce(pg_partition_root(relation), relation)::text AS table_name,
      node #>> '{Plans, 0, Node Type}' AS node_type, s.*,
      (node ->> 'Rows Removed by Runtime Filter')::numeric * loops AS removed,
      ((node ->> 'Actual Rows')::numeric +
       coalesce((node ->> 'Rows Removed by Filter')::numeric, 0)) * loops AS passed,
      (node ->> 'Times Pruned')::int > 0 AS pruned,
      (node ->> 'Blocks Skipped')::numeric AS skipped,
      jsonb_path_query_array(node, '$."Runtime Filters".Index') AS indexes,
      node @? '$."Runtime Filters" ? (@.Paused == true)' AS paused
    FROM nodes_of(plan, 'RuntimeFilterScan') node, LATERAL (
      SELECT (node ->> 'Actual Loops')::numeric AS loops,
        to_regclass(coalesce(node ->> 'Relation Name',
                             node #>> '{Plans, 0, Relation Name}')) AS relation) s
    WHERE node -> 'Runtime Filters' <> '[]'
  ), targets AS (
    SELECT coalesce(table_name, node_type) || ': ' || concat_ws(', ',
      nullif(count(*) FILTER (WHERE pruned), 0) || ' of ' || count(*) || ' pruned',
      percent(nullif(sum(skipped), 0), sum(pg_relation_size(relation)) /
                                       current_setting('block_size')::int) ||
        ' of blocks skipped by ' || replace(translate(max(indexes::text) FILTER (WHERE skipped > 0), '"', ''),
                                            '[]', 'zone maps'),
      CASE WHEN bool_or(indexes <> '[]' AND node_type ~ '^Index') THEN 'keys looked up' END,
      CASE WHEN sum(skipped) = 0 THEN
        coalesce(percent(sum(removed), sum(removed + passed)) || ' removed', 'nothing read') END,
      CASE WHEN bool_or(paused) THEN 'paused' END) AS target
    FROM scans GROUP BY coalesce(table_name, node_type)
  )
  SELECT coalesce((SELECT string_agg(kind, ', ' ORDER BY kind) FROM kinds), 'no filter') ||
         coalesce((SELECT string_agg(' | ' || target, '' ORDER BY target) FROM targets), '')
$$ SET jit = off SET max_parallel_workers_per_gather = 0;

-- Runs a statement with filters and without, undoing it each time, and says whether the
-- outcomes are the same and what the filters did.  For anything but a query, "result" is
-- a query that shows its effect.  "shape" is a pattern that the JSON plan must match.
CREATE FUNCTION compare(statement text, result text DEFAULT NULL, shape text DEFAULT '')
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  run text;
  rows text[];
  outcome text;
  outcomes text[];
  digests text[];
  report text;
BEGIN
  FOREACH run IN ARRAY '{filtered, explained, stock}'::text[] LOOP
    BEGIN
      rows := NULL;
      IF run = 'stock' THEN
        SET LOCAL runtime_filter.enabled = off;
      END IF;
      IF run = 'explained' THEN
        SELECT describe(plan) || CASE WHEN plan::text ~ shape THEN '' ELSE ' | WRONG SHAPE' END
        INTO report FROM plan_of(statement, 'ANALYZE, TIMING OFF') plan;
      ELSE
        EXECUTE CASE WHEN result IS NULL THEN 'CREATE TEMP TABLE result AS ' ELSE '' END || statement;
        EXECUTE format('SELECT array_agg(ROW(r.*)::text ORDER BY ROW(r.*)::text) FROM (%s) r',
                       coalesce(result, 'TABLE result')) INTO rows;
        outcome := coalesce(cardinality(rows), 0) || ' rows';
      END IF;
      RAISE SQLSTATE 'UNDO0';
    EXCEPTION
      WHEN SQLSTATE 'UNDO0' THEN NULL;
      WHEN OTHERS THEN outcome := 'error: ' || SQLERRM;
    END;
    outcomes := outcomes || outcome;
    digests := digests || md5(concat(outcome, rows));
  END LOOP;

  IF digests[1] = digests[3] AND outcomes[2] = outcomes[3] THEN
    RETURN concat_ws(' | ', 'same ' || outcome, report);
  END IF;
  RETURN concat_ws(' | ', 'DIFFERENT ' || outcomes::text, report);
END $$;

-- CREATE EXTENSION is enough to make this session filter.
SET runtime_filter.bigtable_minsize_semijoin_reduction = 0;
SET runtime_filter.cost_aware = off;
SELECT compare('SELECT sale.id FROM sale JOIN shop ON shop.id = shop_id WHERE region_id = 7');

-- The helper notices a difference in any column.
SELECT compare($$ SELECT 1 AS r, current_setting('runtime_filter.enabled') $$);
