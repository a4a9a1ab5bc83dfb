"""Aggregate queries over the ledger, or over any other relation.

Only group keys and aggregates' arguments can fail, so a query fails exactly if it does on stock.
"""

from dataclasses import dataclass, field
from typing import Sequence

from .dice import Dice
from .ledger import FACTS, KEYS
from .relation import Relation

INTEGER, NUMERIC, FLOAT, TEXT = "integer", "numeric", "float", "text"

_TIME_KEYS = [
    "f.day", "date_trunc('month', f.day)", "date_trunc('day', f.stamp)", "f.stamp::date", "f.moment::date",
    *(f"date_trunc('{unit}', f.moment)" for unit in ("minute", "hour", "day", "week", "month")),
    "extract(hour FROM f.moment)", "date_part('dow', f.moment)", "to_char(f.moment, 'YYYY-MM-DD')",
    "to_char(f.moment, 'HH24')", "date_trunc('hour', f.moment AT TIME ZONE 'Australia/Lord_Howe')",
    "(f.moment AT TIME ZONE 'EST')::date", "f.moment::date - (f.moment AT TIME ZONE 'UTC')::date",
]
_ORDERED = ["f.day", "f.stamp", "f.moment", "f.price", "f.single", "f.dual", "f.big", "f.small"]


@dataclass
class Aggregates:
    """Writes one query. The columns are those of what has been joined so far."""

    dice: Dice
    # Tags that come from outside the query.
    parameters: Sequence[str]
    source: str = ""
    conditions: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    ordered: list[str] = field(default_factory=list)

    def over_relation(self, relation: Relation) -> str:
        self.source, self.keys = relation.sql, [*relation.tags, f"{relation.payloads[0]} % 3"]
        self.ordered = [*relation.payloads]
        self.columns = {INTEGER: [*relation.tags, *relation.payloads], TEXT: [f"{relation.tags[0]}::text"],
                        NUMERIC: [f"{relation.payloads[0]}::numeric"], FLOAT: [f"{relation.tags[0]}::float8"]}
        return self._query()

    def over_ledger(self) -> str:
        dice = self.dice
        self.source = f"{dice.weighted(FACTS)} f"
        self.columns = {INTEGER: ["f.small", "f.whole", "f.whole", "f.big", "f.g"], TEXT: ["f.status"],
                        NUMERIC: ["f.price", "f.mixed"], FLOAT: ["f.dual", "f.single::float8"]}
        self.keys = ["f.g", "f.g", "f.status", "f.flag", "f.account_token", "f.small / 20", "f.id", "f.price",
                     "lower(f.status)", "f.whole > f.small", "f.single", *dice.some(_TIME_KEYS, 4)]
        self.ordered = [*_ORDERED]
        if dice.chance(0.8):
            self._join_accounts()
        if dice.chance(0.2):
            self._join_tags()
        tag = dice.choice([*self.parameters, "3"])
        self.conditions += dice.some([f"f.g <> {tag}", f"f.g >= {tag}", "f.price < 500", "f.id % 3 > 0",
                                      "f.flag", "f.status IN ('paid', 'new')", "f.mixed > 1",
                                      "f.ctid <> '(0,1)'"], dice.choice([0, 0, 1, 2]))
        self.conditions = [c for c in self.conditions if "ctid" not in c or "view" not in self.source]
        return self._query()

    def _join(self, table: str, on: str) -> bool:
        """Returns whether the table's columns can be read."""
        kind = self.dice.weighted({"INNER": 10, "LEFT": 4, "RIGHT": 1, "FULL": 0.5, "": 2, "NOT": 1})
        if kind in ("", "NOT"):
            self.conditions.append(f"{kind} EXISTS (SELECT FROM {table} WHERE {on})")
            return False
        self.source += f" {kind} JOIN {table} ON {on}"
        return True

    def _join_accounts(self) -> None:
        dice = self.dice
        on = [f"a.{key} = f.account_{key}" for key in dice.some(list(KEYS), dice.choice([1, 1, 1, 2]))]
        on += dice.some([f"a.g < {dice.choice([*self.parameters, '6'])}", "a.g <> f.g", "a.rate < f.price",
                         "(a.kind = 'kind 1' OR f.flag)"], dice.choice([0, 0, 1]))
        if not self._join("account a", " AND ".join(on)):
            return
        self.columns[INTEGER] += ["a.g", "a.divisor"]
        self.columns[NUMERIC] += ["a.rate"]
        self.columns[TEXT] += ["a.kind"]
        self.keys += ["a.kind", "a.kind", "a.g", "a.rate", "upper(a.kind)", "a.code", "a.g + f.g",
                      "10 / a.divisor", "coalesce(a.kind, f.status)"]
        self.conditions += ["coalesce(a.g, 0) <> f.g"] * dice.chance(0.1)
        if dice.chance(0.4) and self._join("branch b", "b.id = a.branch" + " AND b.quota > f.small"
                                           * dice.chance(0.2)):
            self.columns[INTEGER] += ["b.quota"]
            self.keys += ["b.region", "b.region", "b.region || a.kind"]

    def _join_tags(self) -> None:
        key = self.dice.choice(["f.account_id", "f.account_id + 1", "f.small"])
        if self._join("tagging t", f"t.account = {key}" + " AND t.tag <> f.g" * self.dice.chance(0.2)):
            self.keys += ["t.tag", "t.tag"]

    def _query(self) -> str:
        dice = self.dice
        keys = list(dict.fromkeys(dice.some(self.keys, dice.weighted({0: 3, 1: 5, 2: 4, 3: 1.5, 5: 0.3}))))
        totals = [self._aggregate() for _ in range(dice.weighted({0: bool(keys) / 2, 1: 4, 2: 3, 4: 2}))]
        sql = f"SELECT {', '.join(keys + totals)} FROM {self.source}"
        if self.conditions:
            sql += f" WHERE {' AND '.join(self.conditions)}"
        grouping = dice.weighted({"{}": 10, "ROLLUP ({})": 1, "CUBE ({})": 0.5 * (len(keys) < 4)})
        if keys:
            sql += f" GROUP BY {grouping.format(', '.join(keys))}"
        if dice.chance(0.12):
            sql += f" HAVING count({dice.choice(['*', self._value(INTEGER, 2)])}) > {dice.choice([0, 3, 20])}"
        if keys and grouping == "{}" and dice.chance(0.25):
            sql += f" ORDER BY {', '.join(str(n + 1) for n in range(len(keys)))}"
            sql += " LIMIT 3" * dice.chance(0.5)
        return sql

    def _aggregate(self) -> str:
        dice = self.dice
        kind = dice.weighted({INTEGER: 4, NUMERIC: 5, FLOAT: 2})
        value, where = self._value(kind, 0), f" FILTER (WHERE {self._test(1)})" * dice.chance(0.15)
        extreme, total = dice.choice(["min", "max"]), dice.choice(["sum", "sum", "avg"])

        # Which of some equal values is the least, and so its spelling, depends on the order of the rows.
        spelling = {INTEGER: "{}", NUMERIC: "trim_scale({})", FLOAT: "{} + 0"}[kind]
        plain = ["f.single", "f.small", "f.heavy"] if "f.single" in self.ordered else self.ordered
        integer = self._value(INTEGER, 1)
        return dice.weighted({
            f"{total}({value}){where}": 12,
            f"{total}({dice.choice(plain)}){where}": 2,
            f"count(*){where}": 4,
            f"count({dice.choice([value, self._value(TEXT, 1)])}){where}": 2,
            spelling.format(f"{extreme}({value}){where}"): 2,
            f"{extreme}({dice.choice(self.ordered)}){where}": 2,
            f"{dice.choice(['bool_and', 'bool_or', 'every'])}({self._test(0)}){where}": 1.5,
            f"{extreme}({self._value(TEXT, 1)}){where}": 0.5,
            f"{dice.choice(['count', 'sum'])}(DISTINCT {integer}){where}": 1,
            f"bit_xor({integer}){where}": 0.4,
            f"md5(string_agg({self._value(TEXT, 3)}, '' ORDER BY {self._value(INTEGER, 3)} * 0){where})"
            " IS NULL": 0.2,
            f"var_pop({self._value(NUMERIC, 2)}){where}": 0.3,
        })

    def _value(self, kind: str, level: int) -> str:
        dice = self.dice
        if level > 2 or dice.chance(0.45 + 0.15 * level):
            if level > 0 and dice.chance(0.2):
                # An aggregate of nothing but outer columns would belong to the outer query.
                outer = [f"({parameter} + {self.columns[INTEGER][0]})" for parameter in self.parameters]
                return dice.choice({INTEGER: ["1", "0", "7", "NULL::int", *outer],
                                    NUMERIC: ["1.0", "0.125", "100.00", "0::numeric"],
                                    FLOAT: ["0.5::float8", "2::float8"], TEXT: ["'paid'::text"]}[kind])
            return dice.choice(self.columns[kind])
        a, b, whole = (self._value(kind, level + 1), self._value(kind, level + 1),
                       self._value(INTEGER, level + 2))
        forms = {f"CASE WHEN {self._test(level + 1)} THEN {a}{f' ELSE {b}' * dice.chance(0.7)} END": 3.0,
                 f"coalesce({a}, {b})": 1.5, f"nullif({a}, {b})": 0.4,
                 f"CASE {whole} WHEN 1 THEN {a} ELSE {b} END": 0.4}
        if kind != TEXT:
            forms |= {f"({a} + {b})": 2, f"({a} - {b})": 2, f"(- {a})": 0.5, f"abs({a})": 0.4}
        if kind == INTEGER:
            forms |= {f"({a} * {b})": 0.7, f"({a}::int8 * 3)": 1, f"({a} % 7)": 0.7, f"({a} / {b})": 0.1,
                      f"CASE WHEN {b} > 0 THEN {a} / {b} END": 1, f"length({self._value(TEXT, 3)})": 0.4}
        elif kind == NUMERIC:
            forms |= {f"({a} * {b})": 3, f"({a} * {whole})": 2, f"round({a}, 1)": 0.5,
                      f"CASE WHEN {b} <> 0 THEN {a} / {b} END": 0.4}
        elif kind == FLOAT:
            forms |= {f"({a} * ({whole} % 5))": 2, f"({a} / 2)": 1}
        return dice.weighted(forms)

    def _test(self, level: int) -> str:
        dice = self.dice
        if level < 3 and dice.chance(0.25):
            parts = dice.choice([" AND ", " OR "]).join(self._test(level + 1) for _ in range(2))
            return f"{'NOT ' * dice.chance(0.2)}({parts})"
        kind = dice.weighted({INTEGER: 4, NUMERIC: 3, FLOAT: 1, TEXT: 2})
        a, b = self._value(kind, level + 1), self._value(kind, level + 2)
        return dice.weighted({f"{a} {dice.choice(['<', '<=', '=', '<>', '>=', '>'])} {b}": 8,
                              f"{a} IS {'NOT ' * dice.chance(0.5)}NULL": 1.5,
                              f"{a} IS DISTINCT FROM {b}": 0.5, f"{self._value(INTEGER, 3)} IN (1, 2, 5)": 1})
