"""The tables of the Star Schema Benchmark, in each physical layout and with each kind of key.

Rows arrive in the schema "source" in dbgen's format, and are rewritten from there.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from .dataset import Dataset, Files, generator

# The first column of a dimension is its key.
_COLUMNS = {
    "customer": "c_custkey key, c_name text, c_address text, c_city text, c_nation text, c_region text,"
                " c_phone text, c_mktsegment text",
    "supplier": "s_suppkey key, s_name text, s_address text, s_city text, s_nation text, s_region text,"
                " s_phone text",
    "part": "p_partkey key, p_name text, p_mfgr text, p_category text, p_brand1 text, p_color text,"
            " p_type text, p_size int, p_container text",
    "date": "d_datekey key, d_date text, d_dayofweek text, d_month text, d_year int, d_yearmonthnum int,"
            " d_yearmonth text, d_daynuminweek int, d_daynuminmonth int, d_daynuminyear int,"
            " d_monthnuminyear int, d_weeknuminyear int, d_sellingseason text, d_lastdayinweekfl int,"
            " d_lastdayinmonthfl int, d_holidayfl int, d_weekdayfl int",
    "lineorder": "lo_orderkey int, lo_linenumber int, lo_custkey key, lo_partkey key, lo_suppkey key,"
                 " lo_orderdate key, lo_orderpriority text, lo_shippriority text, lo_quantity int,"
                 " lo_extendedprice int, lo_ordtotalprice int, lo_discount int, lo_revenue int,"
                 " lo_supplycost int, lo_tax int, lo_commitdate int, lo_shipmode text",
}
_TABLES = {table: dict(column.split() for column in text.split(",")) for table, text in _COLUMNS.items()}
_FACT = "lineorder"

# A type, and how dbgen's key k becomes one. Each keeps the order, so that any layout can go with it.
KEYS = {
    "int": ("int", "k"),
    "sparse": ("bigint", "(k::bigint << 32) + (hashint4(k) & 2147483647)"),
    "text": ("text", "'key-' || lpad(k::text, 10, '0')"),
    "uuid": ("uuid", "(lpad(to_hex(k), 8, '0') || left(md5(k::text), 24))::uuid"),
}
LAYOUTS = ("plain", "partitioned", "brin", "btree")

_PARTITIONS = """
    SELECT format('CREATE TABLE lineorder_%s PARTITION OF lineorder FOR VALUES FROM (%L) TO (%L)',
                  d_yearmonthnum, source.key(d_yearmonthnum * 100), source.key(d_yearmonthnum * 100 + 99))
    FROM source.date GROUP BY d_yearmonthnum ORDER BY d_yearmonthnum \\gexec
"""
# Two keys that no order has, one on each side of those that orders do have.
_ABSENT_SUPPLIERS = """
    CREATE TABLE absent_supplier AS
    SELECT source.key(unnest(ARRAY[0, max(s_suppkey) + 1])) AS s_suppkey FROM source.supplier;
"""
_UPDATE = "; SELECT setseed(0); UPDATE lineorder SET lo_revenue = lo_revenue + 1 WHERE 100 * random() < {}"


def dataset(scale: float, directory: Path | None, layout: str, keys: str, updated: float = 0) -> Dataset:
    key_type, conversion = KEYS[keys]
    script = "CREATE SCHEMA source;\n"
    for table, columns in _TABLES.items():
        listed = ", ".join(f"{name} {'int' if kind == 'key' else kind}" for name, kind in columns.items())
        script += f"CREATE UNLOGGED TABLE source.{table} ({listed});\n"
    finish = [
        f"CREATE FUNCTION source.key(k int) RETURNS {key_type} IMMUTABLE RETURN {conversion};",
        *(_rewrite(table, layout, keys) for table in _TABLES),
        *_indexes(layout),
        _ABSENT_SUPPLIERS,
        "DROP SCHEMA source CASCADE;",
    ]
    traits = ["ssb from dbgen" if directory else f"ssb at scale {scale:g}"]
    traits += [layout] * (layout != "plain") + [f"{keys} keys"] * (keys != "int")
    traits += [f"{updated:g}% updated"] * bool(updated)
    fresh = Dataset(
        ", ".join(traits),
        script if directory else script + generator("ssb_data", scale=scale),
        Files(".tbl", directory, schema="source") if directory else None,
        "\n".join(finish),
    )
    return replace(fresh, upkeep=fresh.upkeep + _UPDATE.format(updated)) if updated else fresh


def _rewrite(table: str, layout: str, keys: str) -> str:
    source = list(_TABLES[table].items())
    columns = []
    if table == _FACT and keys == "sparse":
        # Behind nulls and variable widths, a key is at a different offset in each row.
        columns.append(("lo_note text", "CASE WHEN lo_tax > 2 THEN repeat('x', lo_discount) END"))
        source.sort(key=lambda column: column[1] != "text")
    for name, kind in source:
        type_name, value = (KEYS[keys][0], f"source.key({name})") if kind == "key" else (kind, name)
        columns.append((f"{name} {type_name} NOT NULL", value))
    definitions, values = (", ".join(part) for part in zip(*columns))
    layout = layout if table == _FACT else "plain"
    partitioning = f" PARTITION BY RANGE (lo_orderdate); {_PARTITIONS}" if layout == "partitioned" else ";"
    order = " ORDER BY lo_orderdate, lo_orderkey, lo_linenumber" if layout == "brin" else ""
    return (
        f"CREATE TABLE {table} ({definitions}){partitioning}\n"
        f"INSERT INTO {table} SELECT {values} FROM source.{table}{order};"
    )


def _indexes(layout: str) -> list[str]:
    primary = {table: next(iter(columns)) for table, columns in _TABLES.items()}
    # A partitioned table's unique key must include the partition key.
    primary[_FACT] = "lo_orderkey, lo_linenumber" + (", lo_orderdate" if layout == "partitioned" else "")
    statements = [f"ALTER TABLE {table} ADD PRIMARY KEY ({key});" for table, key in primary.items()]
    if layout == "brin":
        statements.append(f"CREATE INDEX ON {_FACT} USING brin (lo_orderdate);")
    if layout == "btree":
        foreign = [name for name, kind in _TABLES[_FACT].items() if kind == "key"]
        statements += [f"CREATE INDEX ON {_FACT} ({name});" for name in foreign]
    return statements
