"""The 22 queries of TPC-H, from a kit that you have built."""

import os
import re
from pathlib import Path

from harness import run_command

from ..bench import Bench
from ..dataset import Dataset, Files
from ..kits import add_kit_options, find_tools, run_queries

add_options = add_kit_options


def run(bench: Bench) -> None:
    tools = find_tools(bench.options.kit, "dbgen", "dbgen", "qgen", "dss.ddl", "dss.ri")
    scale = f"{bench.options.scale:g}"

    def call(program: str, *arguments: object, **variables: str) -> str:
        env = {**os.environ, "DSS_CONFIG": str(tools), **variables}
        return run_command([tools / program, "-s", scale, *arguments], cwd=tools, env=env)

    def generate(directory: Path) -> None:
        call("dbgen", "-f", DSS_PATH=str(directory))

    # -d takes the parameters that the specification validates with, so every run has the same queries.
    queries = {f"q{n}": _adapt(call("qgen", "-d", n, DSS_QUERY="queries")) for n in range(1, 23)}
    keys = re.findall(r"^ALTER TABLE TPCD\.(\w+)\s+(ADD PRIMARY KEY \(.*?\))", (tools / "dss.ri").read_text(),
                      re.MULTILINE)
    dataset = Dataset(
        f"tpch at scale {scale}", (tools / "dss.ddl").read_text(),
        Files(".tbl", bench.options.data, generate),
        "".join(f"ALTER TABLE {table} {key};\n" for table, key in keys),
    )
    run_queries(bench, dataset, queries)


def _adapt(text: str) -> str:
    """Make one PostgreSQL statement of what qgen prints."""
    # The row limit follows the statement, in the words of whichever database the kit was built for.
    limit_clause = re.compile(r"^(?:limit|set rowcount|where rownum <=|--#SET ROWS_FETCH) (-?\d+).*", re.M)
    limit = limit_clause.search(text)
    text = re.sub(r"--.*|^go\s*$", "", limit_clause.sub("", text), flags=re.MULTILINE)
    text = re.sub(r"\bday \(\d\)", "day", text)
    text = re.sub(r"create view (\w+ \(.*?\)) as(.*?);(.*?);\s*drop view \w+", r"with \1 as (\2)\3", text,
                  flags=re.DOTALL)
    return text.strip().rstrip(";") + (f"\nlimit {limit[1]}" if limit and int(limit[1]) > 0 else "")
