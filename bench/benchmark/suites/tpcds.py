"""The 99 queries of TPC-DS, from a kit that you have built."""

import re
import tempfile
from pathlib import Path

from harness import HarnessError, run_command

from ..bench import Bench
from ..dataset import Dataset, Files
from ..kits import add_kit_options, find_tools, run_queries

add_options = add_kit_options

# FROM and any plain tables after it, up to a parenthesis.
_OPENS_FROM_ITEM = re.compile(r"\bfrom\s*(?:\w+\s*,\s*)*$", re.I)
# What can follow a subquery in FROM that has no alias.
_NOT_AN_ALIAS = re.compile(r"\s*(?:[),]|$|(?:where|group|order|limit|union|intersect|except)\b)", re.I)


def run(bench: Bench) -> None:
    tools = find_tools(bench.options.kit, "tools", "dsdgen", "dsqgen", "tpcds.sql")
    if not bench.options.scale.is_integer():
        raise HarnessError("TPC-DS has only whole scales")
    scale = int(bench.options.scale)

    def generate(directory: Path) -> None:
        run_command([tools / "dsdgen", "-scale", scale, "-dir", directory, "-force"], cwd=tools)

    dataset = Dataset(
        f"tpcds at scale {scale}", (tools / "tpcds.sql").read_text(),
        Files(".dat", bench.options.data, generate),
    )
    run_queries(bench, dataset, _queries(tools, scale))


def _queries(tools: Path, scale: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory(prefix="rf-queries-") as scratch:
        # Of the kit's dialects, Netezza's is the one with LIMIT. -qualify keeps the templates' parameters
        # the same in every run. The paths are relative because dsqgen truncates long arguments.
        run_command([
            tools / "dsqgen", "-directory", "../query_templates",
            "-input", "../query_templates/templates.lst", "-dialect", "netezza",
            "-scale", scale, "-qualify", "y", "-output_dir", scratch,
        ], cwd=tools)
        stream = Path(scratch, "query_0.sql").read_text(errors="replace")
    found = re.findall(r"^-- start [^\n]* query(\d+)\.tpl$(.*?)^-- end", stream, re.MULTILINE | re.DOTALL)
    if not found:
        raise HarnessError("dsqgen did not mark its queries: define _BEGIN and _END in netezza.tpl")
    queries = {}
    for number, text in sorted(found, key=lambda query: int(query[0])):
        statements = [part.strip() for part in re.sub(r"--.*", "", text).split(";") if part.strip()]
        for letter, statement in zip("ab" if len(statements) > 1 else [""], statements):
            queries[f"q{number}{letter}"] = _adapt(statement)
    return queries


def _adapt(sql: str) -> str:
    sql = re.sub(r"([+-])\s*(\d+) days\s*\)", r"\1 interval '\2 days')", sql)
    # PostgreSQL lets ORDER BY name an output column, but not use one in an expression.
    if level := re.search(r"(grouping\(\w+\)\s*\+\s*grouping\(\w+\)) as (\w+)", sql):
        sql = sql.replace(f"when {level[2]}", f"when {level[1]}")
    return _alias_subqueries(sql)


def _alias_subqueries(sql: str) -> str:
    """Before version 16, a subquery in FROM needs an alias."""
    pieces: list[str] = []
    opened_from: list[bool] = []
    tokens = re.split(r"([()])", sql)
    for position, token in enumerate(tokens):
        pieces.append(token)
        if token == "(":
            opened_from.append(bool(_OPENS_FROM_ITEM.search(tokens[position - 1])))
        elif token == ")" and opened_from.pop() and _NOT_AN_ALIAS.match("".join(tokens[position + 1:])):
            pieces.append(f" subquery_{position} ")
    return "".join(pieces)
