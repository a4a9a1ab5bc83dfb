-- The settings, and Hive's rules for when a filter is planned.
\a\t
CREATE TEMP TABLE big_sale AS SELECT sale.* FROM sale, generate_series(1, 3);
ANALYZE big_sale;

-- Defaults and ranges.
SELECT name, boot_val, unit, min_val, max_val, context
FROM pg_settings WHERE name LIKE 'runtime\_filter.%' ORDER BY name COLLATE "C";

-- Bad values and misspelt names are errors.
\set VERBOSITY sqlstate
SET runtime_filter.dynamic_semijoin_reduction_threshold = 1.5;
SET runtime_filter.bloom_filter_factor = 0;
SET runtime_filter.min_bloom_filter_entries = -1;
SET runtime_filter.bigtable_minsize_semijoin_reduction = 'NaN';
SET runtime_filter.dynamic_partition_pruning_max_event_size = '3GB';
\set VERBOSITY terse
SET runtime_filter.enabled = maybe;
SET runtime_filter.enable = off;

-- Row counts go past 2^31, and EXPLAIN (SETTINGS) shows what was changed.
SET runtime_filter.max_bloom_filter_entries = 1e10;
SELECT plan_of('SELECT', 'SETTINGS') #>> '{Settings, runtime_filter.max_bloom_filter_entries}';
RESET runtime_filter.max_bloom_filter_entries;

-- Each of three switches stops row filters, also in a plan that is already cached.
\set query 'SELECT sale.id FROM sale JOIN shop ON shop.id = shop_id WHERE region_id = 7'
PREPARE cached AS :query;
SELECT compare('EXECUTE cached');
SET runtime_filter.enabled = off;
SELECT compare(:'query'), compare('EXECUTE cached');
RESET runtime_filter.enabled;
SET runtime_filter.dynamic_semijoin_reduction = off;
SELECT compare(:'query'), compare('EXECUTE cached');
RESET runtime_filter.dynamic_semijoin_reduction;
SET runtime_filter.dynamic_partition_pruning = off;
SELECT compare(:'query'), compare('EXECUTE cached');
RESET runtime_filter.dynamic_partition_pruning;
SELECT compare('EXECUTE cached');

-- The rest runs on the defaults.
SELECT count(set_config(name, boot_val, false)) > 0 FROM pg_settings WHERE name LIKE 'runtime\_filter.%' AND context = 'user';

-- 20,000 rows are too few and 60,000 are enough.
SELECT compare(:'query');
SELECT compare('SELECT amount FROM big_sale JOIN shop ON shop.id = shop_id WHERE region_id = 7');

-- A table's size counts before its own WHERE clause.
SELECT compare('SELECT amount FROM big_sale JOIN shop ON shop.id = shop_id
                WHERE region_id = 7 AND amount < 50');

-- Removing 40% of the rows is under the threshold, until that is lowered.
\set weak 'SELECT amount FROM big_sale JOIN shop ON shop.id = shop_id WHERE region_id < 12'
SELECT compare(:'weak');

-- A query that gets no filter keeps its plan exactly.
SELECT plan_of(:'weak', 'VERBOSE') -> 'Plan' AS plan \gset
SET runtime_filter.enabled = off;
SELECT plan_of(:'weak', 'VERBOSE') -> 'Plan' = :'plan';
RESET runtime_filter.enabled;

SET runtime_filter.dynamic_semijoin_reduction_threshold = 0.3;
SELECT compare(:'weak');
