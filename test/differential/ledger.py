"""A fact table with measures of every type that is totalled on vectors, and its dimensions.

Its floats are small multiples of a quarter, so that their sums are the same in any order.
"""

from .dice import Dice
from .model import TAGS

ROWS = 1500
ACCOUNTS = 60

# The same rows as a heap, as partitions whose columns come in other orders, and as a UNION ALL.
FACTS = {"ledger": 6, "ledger_parted": 3, "ledger_view": 1}

# By column of the fact table: its type, its ordinary values, and those that vectors leave in doubt.
_MEASURES = {
    "small": ("int2", "{} % 200 - 50", ["32767", "-32768"]),
    "whole": ("int4", "{} % 1000 - 100", ["2147483647", "2147483646", "-2147483648"]),
    "heavy": ("int4", "2147483647 - {} % 1000", ["-2147483648"]),
    "big": ("int8", "{} % 100000 * 1000003", ["9223372036854775807", "-9223372036854775808"]),
    "price": ("numeric(12, 2)", "({} % 100000 - 20000) / 100.0", ["NaN", "9999999999.99"]),
    "mixed": ("numeric", "round(({0} % 20000 - 5000) / 7.0, ({0} / 20000 % 6)::int)",
              ["NaN", "Infinity", "-Infinity", "1e40", "1e-30", "99999999999999.9999", "0.0000000000000001",
               "922337203685477580.7", "-0.12345678901234567890123",
               "100000000", "0.000"]),
    "single": ("float4", "({} % 400 - 100) / 4.0", ["NaN", "Infinity"]),
    "dual": ("float8", "({} % 4000 - 1000) / 4.0", ["NaN", "Infinity", "-Infinity"]),
    "flag": ("bool", "{} % 10 < 7", ["false"]),
    "day": ("date", "date '2011-11-01' + ({} % 120)::int", ["infinity", "-infinity", "0044-03-15 BC"]),
    "stamp": ("timestamp", "timestamp '1999-12-20' + {} % 40000 * interval '1 min'", ["infinity"]),
    # Clocks changed in Apia, London and Lord Howe on these days.
    "moment": ("timestamptz", "(ARRAY[timestamptz '2011-12-27 UTC', '2021-10-28 UTC', '2021-04-01 UTC'])"
                              "[1 + {0} % 3] + {0} / 3 % 9000 * interval '1 min'",
               ["infinity", "-infinity", "1847-12-01 00:01 UTC"]),
    "status": ("text", "(ARRAY['new', 'paid', 'Paid', 'late', ''])[1 + {} % 5]", ["x" * 1500]),
}

# Ways to spell an account's number; each is a column of both tables.
KEYS = {"id": "{}::int4", "sparse": "{}::int8 * 1000000007", "code": "'a' || {}", "padded": "{}::char(6)",
        "token": "md5({}::text)::uuid", "amount": "round({0} / 2.0, 1 + abs(i) % 2)"}


def create_ledger(dice: Dice) -> list[str]:
    unusual, nulls = dice.choice([0, 0.002, 0.02]), dice.choice([[0.0], [0, 0.05], [0, 0.1, 0.6]])
    columns = {name: _measure(dice, *kind, unusual, dice.choice(nulls)) for name, kind in _MEASURES.items()}
    domains = dice.some(list(_MEASURES), dice.choice([0, 4, len(_MEASURES)]))
    columns |= {name: f"({columns[name]})::ledger_{name}" for name in domains}
    account = f"nullif({_random(dice)} % {ACCOUNTS + 8}, 3)::int"
    columns |= {f"account_{name}": key.format(account) for name, key in KEYS.items()}
    columns |= {"id": "i", "g": f"i / 7 % {TAGS}"}
    select = ", ".join(f"{columns[name]} AS {name}" for name in dice.shuffled(list(columns)))
    return [*(f"CREATE DOMAIN ledger_{name} AS {_MEASURES[name][0]}" for name in domains),
            f"CREATE TABLE ledger WITH (autovacuum_enabled = off) AS SELECT {select} "
            f"FROM generate_series(1, {ROWS}) i",
            *_dimensions(dice), *_partitions(dice, list(columns)),
            "CREATE VIEW ledger_view AS SELECT * FROM ledger WHERE g < 4 "
            "UNION ALL SELECT * FROM ledger WHERE g >= 4",
            *["DELETE FROM ledger WHERE id % 17 = 0"] * dice.chance(0.5),
            f"{dice.choice(['VACUUM ANALYZE', 'ANALYZE'])} ledger, ledger_parted, account, branch, tagging"]


def _random(dice: Dice) -> str:
    return f"abs(hashint8(i * 1000 + {dice.randrange(1000)})::int8)"


def _measure(dice: Dice, type_name: str, ordinary: str, edges: list[str], unusual: float,
             nulls: float) -> str:
    edge = f"(ARRAY[{', '.join(map(repr, edges))}]::{type_name}[])[1 + i % {len(edges)}]"
    chance = f"{_random(dice)} % 1000"
    return (f"CASE WHEN {chance} < {unusual * 1000} THEN {edge} WHEN {chance} < {1000 - nulls * 1000} "
            f"THEN ({ordinary.format(_random(dice))})::{type_name} END")


def _dimensions(dice: Dice) -> list[str]:
    """Accounts belong to branches, and have any number of tags. No row joins those below zero."""
    keys = ", ".join(f"{key.format('n')} AS {name}" for name, key in KEYS.items())
    number = dice.choice(["i", "i", "i", "CASE WHEN i % 20 = 9 THEN i - 1 ELSE i END"])
    return [f"CREATE TABLE account AS SELECT {keys}, i % {TAGS} AS g, nullif(i % 7, 6) AS branch, "
            "nullif('kind ' || i % 4, 'kind 3') AS kind, (i % 9 / 4.0)::numeric(6, 3) AS rate, "
            f"CASE WHEN n < 0 THEN 0 ELSE 1 + i % 5 END AS divisor "
            f"FROM generate_series(-3, {ACCOUNTS}) i, nullif({number}, 5) n",
            "CREATE TABLE branch AS SELECT i AS id, 'region ' || i / 2 AS region, i * 50 AS quota "
            "FROM generate_series(0, 4) i",
            "CREATE TABLE tagging AS SELECT i * i % 83 AS account, i % 3 AS tag "
            f"FROM generate_series(1, {dice.choice([20, 60])}) i",
            *(f"CREATE {'UNIQUE' * (number == 'i')} INDEX ON account ({name})" for name in KEYS),
            "CREATE UNIQUE INDEX ON branch (id)", "CREATE INDEX ON tagging (account)"]


def _partitions(dice: Dice, columns: list[str]) -> list[str]:
    ddl = ["CREATE TABLE ledger_parted (LIKE ledger) PARTITION BY LIST (g)"]
    for number, bound in enumerate(["FOR VALUES IN (0, 1, 2)", "FOR VALUES IN (3)", "DEFAULT"]):
        ddl += [f"CREATE TABLE ledger_part{number} AS SELECT {', '.join(dice.shuffled(columns))} "
                "FROM ledger LIMIT 0",
                f"ALTER TABLE ledger_parted ATTACH PARTITION ledger_part{number} {bound}"]
    return [*ddl, "INSERT INTO ledger_parted TABLE ledger"]
