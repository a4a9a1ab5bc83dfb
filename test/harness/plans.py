"""Reading EXPLAIN (FORMAT JSON). Each function takes the whole object or any node of it."""

from typing import Any, Iterator

Plan = dict[str, Any]

AGGREGATE = "RuntimeFilterAggregate"
BUILD = "RuntimeFilterBuild"
SCAN = "RuntimeFilterScan"


def walk(plan: Plan) -> Iterator[Plan]:
    """Every node, parents first, subplans included."""
    node = plan.get("Plan", plan)
    yield node
    for child in node.get("Plans", []):
        yield from walk(child)


def custom_nodes(plan: Plan, provider: str = SCAN) -> list[Plan]:
    return [node for node in walk(plan) if node.get("Custom Plan Provider") == provider]


def total(node: Plan, name: str) -> int:
    """A figure that EXPLAIN ANALYZE shows per loop, over all of a node's loops."""
    return int(round(node.get(name, 0) * node.get("Actual Loops", 0)))


def rows_removed(plan: Plan) -> int:
    return sum(total(node, "Rows Removed by Runtime Filter") for node in custom_nodes(plan))
