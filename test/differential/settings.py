"""Random settings: the planner's, which both runs of a query share, and the extension's."""

from harness import FORCED, LOADED

from .dice import Dice

Settings = dict[str, object]

PREFIX = "runtime_filter."
_FORCING = {name: value for name, value in FORCED.items() if name not in LOADED}

# Nested loops are forced only on queries small enough to stay fast under them.
_MOST_NESTED_PAIRS = 25000
_SWITCHES = {"enable_seqscan": 0.08, "enable_indexscan": 0.15, "enable_bitmapscan": 0.1,
             "enable_hashagg": 0.2, "enable_sort": 0.05, "enable_material": 0.15, "enable_memoize": 0.2,
             "enable_partition_pruning": 0.03, "enable_async_append": 0.1}


def planner_settings(dice: Dice, pairs: float, parallel: bool) -> Settings:
    if parallel:
        # A nested loop may start workers anew for each of its outer rows.
        pairs *= 10
    modest = pairs < 8 * _MOST_NESTED_PAIRS
    methods = dice.weighted({"hashjoin": 55, "hashjoin mergejoin nestloop": 20 if modest else 3,
                             "hashjoin mergejoin": 6, "hashjoin nestloop": 8 * modest, "mergejoin": 10,
                             "nestloop": 20 * (pairs < _MOST_NESTED_PAIRS)}).split()
    settings: Settings = {f"enable_{method}": "off" for method in ("hashjoin", "mergejoin", "nestloop")
                          if method not in methods}
    settings.update({name: "off" for name, share in _SWITCHES.items() if dice.chance(share)})
    if "hashjoin" not in methods:
        # A merge join that may not sort leaves only nested loops.
        settings.pop("enable_sort", None)
    if dice.chance(0.5):
        settings["join_collapse_limit"] = 1
    for name in ("enable_partitionwise_join", "enable_partitionwise_aggregate"):
        if dice.chance(0.25):
            settings[name] = "on"
    if dice.chance(0.15):
        settings.update(work_mem="64kB", hash_mem_multiplier=1)
    if dice.chance(0.15):
        settings["random_page_cost"] = 1
    if dice.chance(0.1):
        # Dates and timestamps then equal no timestamptz that they did before.
        settings["timezone"] = dice.choice(["Pacific/Apia", "Europe/London"])
    return {**settings, **(_parallel(dice) if parallel else {"max_parallel_workers_per_gather": 0})}


def favouring_lookups(settings: Settings, pairs: float) -> Settings:
    """Nested loops over indexes, unless the query would be too slow should no index fit."""
    if pairs > 12 * _MOST_NESTED_PAIRS:
        return settings
    return {**settings, "enable_nestloop": "on", "enable_hashjoin": "off", "enable_mergejoin": "off",
            "enable_material": "off", "enable_seqscan": "on", "random_page_cost": 1}


def favouring_hash_joins(settings: Settings) -> Settings:
    """Hash joins over sequential scans, which may consult any index."""
    return {**settings, "enable_hashjoin": "on", "enable_mergejoin": "off", "enable_nestloop": "off",
            "enable_seqscan": "on", "enable_indexscan": "on", "enable_bitmapscan": "on",
            "random_page_cost": 40}


def meaning_of(settings: Settings) -> Settings:
    """The settings that may change a result, and not only a plan."""
    return {name: value for name, value in settings.items() if name in ("timezone", "role")}


def _parallel(dice: Dice) -> Settings:
    workers = dice.weighted({1: 4, 2: 5, 3: 1})
    settings: Settings = {
        "parallel_setup_cost": 0, "parallel_tuple_cost": 0,
        "min_parallel_table_scan_size": 0, "min_parallel_index_scan_size": 0,
        "max_parallel_workers_per_gather": workers,
        # On tables this small a leader that takes part often finishes before any worker has started.
        # But a lone worker without the leader gains nothing, and the planner knows it.
        "parallel_leader_participation": workers == 1 or dice.chance(0.3),
        "enable_parallel_hash": dice.chance(0.65),
        "enable_parallel_append": dice.chance(0.8),
        # Only processor costs are shared among workers.
        "cpu_tuple_cost": 0.1,
    }
    if dice.chance(0.12):
        settings["max_parallel_workers"] = dice.choice([0, 0, 1])
    return settings


def filter_settings(dice: Dice, lookups: bool) -> Settings:
    """Forced filters, and in a share of the queries some other mix. Index lookups may change course."""
    mix: Settings = {"cost_aware": dice.chance(0.55 if lookups else 0.3)}
    if dice.chance(0.65 if lookups else 0.55):
        size, benefit = dice.choice([(0, 0), (0, 0), (1, 0.01), (200, 0.3)])
        mix.update(adaptive="on", bigtable_minsize_semijoin_reduction=size,
                   dynamic_semijoin_reduction_threshold=benefit)
    if dice.chance(0.3):
        choices: dict[str, list[object]] = {
            "dynamic_partition_pruning_extended": ["off"],
            "dynamic_semijoin_reduction": ["off"],
            "dynamic_semijoin_reduction_multicolumn": ["off"],
            "vector_conditions": ["off"],
            "max_bloom_filter_entries": [1, 4, 20],
            "min_bloom_filter_entries": [1],
            "bloom_filter_factor": [0.1, 4],
        }
        mix.update({name: dice.choice(choices[name]) for name in dice.some(list(choices), 2)})
    if dice.chance(0.2):
        mix["dynamic_partition_pruning_max_event_size"] = dice.choice([0, 1, 64])
    mix["column_cache"] = dice.chance(0.8)
    return {**_FORCING, **{PREFIX + name: value for name, value in mix.items()}}


def compared_runs(settings: Settings) -> list[Settings]:
    """The settings of each run that is compared with stock's. A forced one first fills the column cache."""
    return [{**settings, **_FORCING}, settings] if settings.get(PREFIX + "column_cache") else [settings]
