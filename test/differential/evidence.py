"""What a plan shows that filters really did. Equal results prove little if they did nothing."""

from harness import AGGREGATE, BUILD, Plan, custom_nodes, walk

from .settings import PREFIX, Settings

AT_WORK = "removed rows, pruned partitions or skipped blocks"
REMOVED_ROWS = "removed rows"
PRUNED = "pruned partitions"
SKIPPED_BLOCKS = "skipped blocks with an index"
CACHE_AT_WORK = "took blocks from the column cache, or skipped them by its zone maps"
FROM_CACHE = "took blocks from the column cache"
SKIPPED_ZONES = "skipped blocks by zone maps"
ON_VECTORS = "removed rows by conditions on vectors"
RECHECKED = "left rows in doubt on vectors"
PARALLEL = "ran in parallel"
PARALLEL_REMOVED = "removed rows in a parallel plan"
SENT = "sent a filter to a remote server"
ON_DEMAND = "removed rows by a filter built on demand, with adaptive off"
ON_DEMAND_ADAPTIVE = "removed rows by a filter built on demand, with adaptive on"
BY_FUNCTION = "mapped keys back to ranges of a column"
BY_BOUNDS = "built a filter from bounds"
BY_FORMULA = "removed rows by a key that is computed"
BY_TOP_N = "removed rows by the Nth key of a sort"
BY_UNION = "removed rows that no reader of a CTE wants"
BY_PARTNERS = "built a filter from the rows that meet an outer join's condition"
BY_SUBQUERY = "tested a hashed subquery on vectors"
BY_ARGUMENTS = "removed rows, pruned or used an index by the arguments of conditions"
INDEX_KEYS = "made keys a condition of an index scan"

IDIOMS = (BY_FUNCTION, BY_BOUNDS, BY_FORMULA, BY_TOP_N, BY_UNION, BY_PARTNERS, BY_SUBQUERY, BY_ARGUMENTS,
          INDEX_KEYS)
GROUPED = "grouped rows in batches"
GROUPED_JOIN = "did so across a join"
GROUPED_LOOP = "did so across a nested loop"
GROUPED_IN_PARALLEL = "did so in a parallel plan"
ONLY_JOINED = "joined rows in batches without grouping them"
FALLBACKS = {reason: f"fell back for {reason}" for reason in (
    "duplicate keys", "unusual values", "hash join in batches", "groups exceed work_mem")}
AGGREGATION = (GROUPED, GROUPED_JOIN, GROUPED_LOOP, GROUPED_IN_PARALLEL, ONLY_JOINED, *FALLBACKS.values())
EFFECTS = (AT_WORK, REMOVED_ROWS, PRUNED, SKIPPED_BLOCKS, ON_VECTORS, RECHECKED, PARALLEL, PARALLEL_REMOVED,
           SENT, ON_DEMAND, ON_DEMAND_ADAPTIVE, CACHE_AT_WORK, FROM_CACHE, SKIPPED_ZONES, *IDIOMS,
           *AGGREGATION)

_COUNTERS = {REMOVED_ROWS: "Rows Removed by Runtime Filter", PRUNED: "Times Pruned",
             ON_VECTORS: "Removed on Vectors", RECHECKED: "Rechecked in Slots",
             FROM_CACHE: "Blocks From Cache"}


def effects(plan: Plan, settings: Settings) -> set[str]:
    scans = custom_nodes(plan)
    found = {effect for effect, counter in _COUNTERS.items() if any(scan.get(counter) for scan in scans)}
    found |= {SKIPPED_BLOCKS if any(used.get("Index") for used in scan["Runtime Filters"]) else SKIPPED_ZONES
              for scan in scans if scan.get("Blocks Skipped")}
    if found - {RECHECKED, FROM_CACHE}:
        found.add(AT_WORK)
    if found & {FROM_CACHE, SKIPPED_ZONES}:
        found.add(CACHE_AT_WORK)
    for node in walk(plan):
        if node.get("Workers Launched"):
            found.add(PARALLEL)
        if node.get("Runtime Filter Sent", "nothing") != "nothing":
            found.add(SENT)
    if {PARALLEL, REMOVED_ROWS} <= found:
        found.add(PARALLEL_REMOVED)
    if _removed_by(plan, "On Demand"):
        found.add(ON_DEMAND_ADAPTIVE if settings.get(PREFIX + "adaptive") == "on" else ON_DEMAND)
    return found | _idioms(plan) | _aggregation(plan)


def _aggregation(plan: Plan) -> set[str]:
    found = set()
    for node in custom_nodes(plan, AGGREGATE):
        grouped = node["Rows Grouped"] > 0
        seen = {GROUPED: grouped, GROUPED_JOIN: grouped and node["Dimensions"],
                GROUPED_LOOP: grouped and any(child["Node Type"] == "Nested Loop" for child in node["Plans"]),
                GROUPED_IN_PARALLEL: grouped and node["Parallel Aware"],
                ONLY_JOINED: node["Rows Only Joined"],
                **{effect: reason in node["Fallback"] for reason, effect in FALLBACKS.items()}}
        found |= {effect for effect, is_there in seen.items() if is_there}
    return found


def _idioms(plan: Plan) -> set[str]:
    scans, builds = custom_nodes(plan), custom_nodes(plan, BUILD)
    uses = [(scan, used) for scan in scans for used in scan["Runtime Filters"]]
    ran = [(build, built) for build in builds for built in build["Runtime Filters"]
           if built["Kind"] != "none"]
    numbers = {built["Filter Number"] for _, built in ran}
    found = {
        BY_FUNCTION: any("Ranges Of" in used and used["Filter Number"] in numbers for _, used in uses),
        BY_BOUNDS: any(built["Kind"] == "ranges" for _, built in ran),
        BY_FORMULA: any("(" in used["Key"] and "Ranges Of" not in used and used.get("Total Removed")
                        for _, used in uses),
        BY_TOP_N: _removed_by(plan, "Top-N"),
        BY_UNION: any("Alternative To" in used and scan["Rows Removed by Runtime Filter"]
                      for scan, used in uses),
        BY_PARTNERS: any("Keys Where" in build for build, _ in ran),
        BY_SUBQUERY: any("SubPlan" in scan.get("Vector Conditions", "") and scan["Removed on Vectors"]
                         for scan in scans),
        BY_ARGUMENTS: any("Keys From" in used
                          and ("Index" in used or used["Total Removed"] or scan["Times Pruned"])
                          for scan, used in uses),
        INDEX_KEYS: any("Index" in used and "Relation Name" not in scan for scan, used in uses),
    }
    return {idiom for idiom, is_there in found.items() if is_there}


def _removed_by(plan: Plan, kind: str) -> bool:
    """Whether a filter removed rows whose builder has this property."""
    numbers = {built["Filter Number"] for build in custom_nodes(plan, BUILD) if build[kind]
               for built in build["Runtime Filters"]}
    return any(used["Filter Number"] in numbers and used.get("Total Removed")
               for scan in custom_nodes(plan) for used in scan["Runtime Filters"])


def skipped_a_join_input(plan: Plan) -> bool:
    """Whether some join never ran its inner side, as happens when the outer one is empty."""
    return any(node.get("Parent Relationship") == "Inner" and not node["Actual Loops"] for node in walk(plan))
