"""Queries on the timeline as people write them: dates, ranges, subqueries, top-N, CTEs and outer joins."""

from dataclasses import dataclass
from typing import Callable

from .dice import Dice
from .model import TAGS
from .timeline import ZONES

_INTEGERS = ("small", "n", "big", "owner")
_TIMES = {"day": "date", "local": "timestamp", "moment": "timestamptz"}
_UNITS = ["minute", "hour", "day", "day", "week", "month", "quarter", "year", "decade"]
_SPANS = ["1 hour", "-90 min", "1 day", "45 day", "1 month", "-13 month 2 day 3 hour"]
_TOTAL = "count(*), sum(hashint4(e.id))"


@dataclass(frozen=True)
class Idioms:
    dice: Dice
    tables: list[str]
    # What a query may compare a tag with, besides constants.
    parameters: list[str]

    def query(self) -> str:
        return self.dice.weighted(_FORMS)(self)

    def _tag(self) -> str:
        if self.parameters and self.dice.chance(0.6):
            return self.dice.choice(self.parameters)
        return str(self.dice.randrange(TAGS))

    def _few(self, alias: str = "s") -> str:
        return f"{alias}.g {self.dice.choice(['=', '=', '<', '>'])} {self._tag()}"

    def _table(self) -> str:
        return self.dice.choice(self.tables)

    def _events(self) -> str:
        """They may come through another node, so that a filter has some way to go."""
        table = self._table()
        return self.dice.weighted({
            table: 12,
            f"(SELECT * FROM {table} WHERE id % 5 <> 1)": 2,
            f"(SELECT * FROM {table} ORDER BY id)": 1,
            f"(SELECT x.* FROM {table} x JOIN generate_series(0, 7) tag ON tag = x.g)": 3,
            f"(SELECT x.* FROM generate_series(0, 11) tag LEFT JOIN {table} x ON tag = x.g)": 1,
        }) + " e"

    def _time_step(self, value: str, kind: str) -> tuple[str, str]:
        dice = self.dice
        zone, unit = dice.choice([*ZONES, "EST", "CEST", "MSK"]), dice.choice(_UNITS)
        sign, span = dice.choice("+-"), f"interval '{dice.choice(_SPANS)}'"
        steps = {(f"{value}::{other}", other): 3 if other == "date" else 1.0
                 for other in _TIMES.values() if other != kind}
        steps[f"({value} {sign} {span})", "timestamp" if kind == "date" else kind] = 1.5
        steps[f"extract(year FROM {value})", "numeric"] = 0.6
        steps[f"date_part('year', {value})", "float8"] = 0.3
        if kind == "date":
            steps[f"({value} {sign} {dice.choice([1, 30])})", kind] = 2
        else:
            other = "timestamp" if kind == "timestamptz" else "timestamptz"
            stride = dice.choice(["15 min", "1 day", "7 day"])
            steps[f"date_trunc('{unit}', {value})", kind] = 4
            steps[f"({value} AT TIME ZONE '{zone}')", other] = 2
            steps[f"date_bin('{stride}', {value}, '2015-01-01 00:10')", kind] = 1
        if kind == "timestamptz":
            steps[f"date_trunc('{unit}', {value}, '{zone}')", kind] = 1
        return dice.weighted(steps)

    def _time_key(self) -> str:
        """The table's alias is written as @."""
        column = self.dice.choice(list(_TIMES))
        value, kind = f"@{column}", _TIMES[column]
        for _ in range(self.dice.weighted({1: 5, 2: 4, 3: 1})):
            if kind in _TIMES.values():
                value, kind = self._time_step(value, kind)
        return value

    def _integer_key(self) -> str:
        dice = self.dice
        value = "@" + dice.choice(_INTEGERS)
        for _ in range(dice.randint(1, 2)):
            number = dice.choice([1, 3, 10, 1000])
            value = dice.choice([
                f"({value} + {number})", f"({number} + {value})", f"({value} - {number})",
                f"({number} - {value})", f"({value} / {number})", f"({value} % {number + 20})",
                f"({value} * 2)", f"({value} + @g)", f"coalesce({value}, @guest)",
                f"coalesce({value}, {number})", f"{value}::int8"])
        return value

    def _key(self) -> str:
        text = self.dice.choice(["lower(@word)", "upper(@word)", "coalesce(@word, 'key3')", "@owner::text",
                                 "coalesce(lower(@word), @small::text)"])
        plain = "@" + self.dice.choice(["owner", "n", "day", "moment", "word"])
        return self.dice.weighted({self._time_key(): 10, self._integer_key(): 5, text: 2, plain: 2})

    def _join(self, on: str, spans: str = "spans") -> str:
        events, few = self._events(), self._few()
        return self.dice.weighted({
            f"SELECT {_TOTAL}, sum(s.id) FROM {events} JOIN {spans} s ON {on} WHERE {few}": 8,
            f"SELECT {_TOTAL} FROM {spans} s LEFT JOIN {events} ON {on} WHERE {few}": 2,
            f"SELECT {_TOTAL} FROM {events} WHERE EXISTS (SELECT FROM {spans} s WHERE {on} AND {few})": 2,
            f"SELECT sum(s.id) FROM {spans} s WHERE {few} "
            f"AND NOT EXISTS (SELECT FROM {events} WHERE {on})": 2,
            f"SELECT {_TOTAL} FROM {events} LEFT JOIN {spans} s ON {on} AND {few}": 0.5,
        })

    def _computed_key(self) -> str:
        dice = self.dice
        keys = [self._key() for _ in range(dice.weighted({1: 6, 2: 1}))]
        if dice.chance(0.3):
            return self._join(" AND ".join(f"{k.replace('@', 'e.')} = {k.replace('@', 's.')}" for k in keys))
        columns = ", ".join(f"{key.replace('@', '')} AS k{number}" for number, key in enumerate(keys))
        return self._join(" AND ".join(f"{key.replace('@', 'e.')} = s.k{n}" for n, key in enumerate(keys)),
                          f"(SELECT id, g, {columns} FROM spans OFFSET 0)")

    def _comparison(self) -> str:
        dice = self.dice
        family = dice.choice([list(_TIMES), list(_TIMES), ["n", "small"], ["price"], ["ratio"]])
        key, bound = f"e.{dice.choice(family)}", dice.choice([name for name in family if name != "small"])
        low, high = f"s.{bound}", f"s.{bound}_end"
        if bound in _TIMES and dice.chance(0.3):
            key = dice.choice([f"{key}::date", f"date_trunc('day', {key})", f"{key} + interval '1 day'"])
        if bound in _TIMES and dice.chance(0.3):
            high = f"{low} + {dice.choice(['', 's.small * '])}interval '{dice.choice(_SPANS)}'"
        elif bound == "n" and dice.chance(0.3):
            key, high = f"{key} + 1", f"{low} + {dice.choice(['7', 's.small'])}"
        ranged = dice.choice(["n", "moment", "price"])
        return dice.weighted({
            f"{key} BETWEEN {low} AND {high}": 5, f"{key} > {low} AND {high} > {key}": 3,
            f"{key} {dice.choice(['<', '<=', '>', '>='])} {high}": 2, f"{key} = {low}": 2,
            f"{key} >= {low} AND ({high} IS NULL OR {key} < {high})": 2,
            f"({high} IS NULL OR {key} < {high})": 0.5,
            f"{low} BETWEEN e.{bound} AND {key}": 1,
            dice.choice([f"e.{ranged} <@ s.{ranged}_range", f"s.{ranged}_range @> e.{ranged}"]): 3,
            "e.local <@ tsrange(s.local, CASE WHEN s.local < s.local_end THEN s.local_end END, '(]')": 1,
        })

    def _range_join(self) -> str:
        return self._join(self._comparison() + " AND e.g = s.g" * self.dice.chance(0.2))

    def _subquery(self) -> str:
        dice = self.dice
        column = dice.choice(["owner", "guest", "n", "day", "word", "price", "moment"])
        other = dice.choice(["owner", "guest"]) if column in ("owner", "guest") else column
        values = f"SELECT {other} FROM spans s WHERE {self._few()}"
        return dice.weighted({
            f"e.{column} IN ({values})": 6, f"e.{column} NOT IN ({values})": 1.5,
            f"e.{column} = ANY (ARRAY({values}))": 4,
            f"e.{column} > (SELECT max({other}) FROM spans s WHERE {self._few()})": 2,
            f"EXISTS (SELECT FROM spans s WHERE s.{other} = e.{column} AND {self._few()})": 1,
        })

    def _subqueries(self) -> str:
        parts = [self._subquery(), self.dice.choice([self._subquery(), self._few("e")])]
        logic = self.dice.choice([" OR ", " OR ", " AND "])
        return f"SELECT {_TOTAL} FROM {self._events()} WHERE {logic.join(self.dice.shuffled(parts))}"

    def _arguments(self) -> str:
        """Few values, for a column by which the table may be partitioned, checked or indexed."""
        dice = self.dice
        table = dice.choice([name for name in self.tables if name != "events"])
        quals = []
        for key in [*dice.some(["@owner", "@n", "@day", "@moment", "@word"], 2), self._key()]:
            own, other = key.replace("@", "e."), key.replace("@", "s.")
            values = f"FROM spans s WHERE s.g = {self._tag()} AND s.id % 3 = 0"
            quals.append(dice.weighted({
                f"{own} = ANY (ARRAY(SELECT {other} {values}))": 4,
                f"{own} IN (SELECT {other} {values}) OR {own} = (SELECT min({other}) {values})": 2,
                f"{own} {dice.choice(['<', '>='])} (SELECT max({other}) {values})": 2,
                f"{own} BETWEEN (SELECT min({other}) {values}) AND (SELECT max({other}) {values})": 1}))
        return " UNION ALL ".join(f"SELECT {_TOTAL} FROM {table} e WHERE {qual}" for qual in quals)

    def _top(self) -> str:
        """Rows that tie on both keys are alike in the result."""
        dice = self.dice
        key = dice.choice(["e.price", "e.ratio", "e.moment", "e.day", "e.owner", "e.big", "e.small * 2::int8",
                           "coalesce(e.owner, e.guest)", "e.id % 2 = 0"])
        order = dice.choice(["", "DESC", "NULLS FIRST", "DESC NULLS LAST"])
        count = dice.choice(["1", "5", "40", f"{self._tag()} + 1"])
        cut = dice.weighted({f"LIMIT {count}": 6, f"LIMIT {count} OFFSET 7": 2,
                             f"FETCH FIRST ({count}) ROWS WITH TIES": 0.5})
        kind = dice.weighted({"": 4, "INNER": 3, "LEFT": 2, "RIGHT": 1, "FULL": 1})
        joined = f" {kind} JOIN spans s ON s.g = e.g AND s.id % 2 = 0" * bool(kind)
        return (f"SELECT e.id FROM {self._events()}{joined} WHERE e.g IS DISTINCT FROM {self._tag()} "
                f"ORDER BY {key} {order}, e.id {cut}")

    def _latest(self) -> str:
        dice, table = self.dice, self.dice.choice(["events_indexed", "events_indexed", "events_parted"])
        order = dice.choice(["", "", "DESC"])
        rows = dice.choice([
            f"SELECT DISTINCT ON (owner) owner, id FROM {table} ORDER BY owner {order}, moment DESC, id",
            "SELECT * FROM (SELECT owner, id, row_number() "
            f"OVER (PARTITION BY owner ORDER BY moment DESC, id) AS n FROM {table}) numbered WHERE n = 1",
            f"SELECT owner, max(id) AS id FROM {table} GROUP BY owner",
            f"SELECT owner, 1000 / count(*)::int AS id FROM {table} "
            "WHERE moment > '2011-01-01' GROUP BY owner",
            f"SELECT owner, id FROM {table} ORDER BY owner {order}",
        ])
        on = dice.choice(["e.owner = s.owner", "e.owner = s.guest", "e.owner = s.guest",
                          "e.owner / 3 = s.guest", "e.owner BETWEEN s.owner AND s.owner + 1"])
        return (f"SELECT {_TOTAL} FROM spans s {dice.choice(['', 'LEFT'])} JOIN ({rows}) e "
                f"ON {on} WHERE {self._few()}")

    def _reader(self, columns: list[str]) -> str:
        column = self.dice.choice(columns)
        key = f"@{column}" + self.dice.choice(["", "", "::date" if column == "moment" else " + 1"])
        on = f"{key.replace('@', 'e.')} = {key.replace('@', 's.')}"
        return self.dice.weighted({
            f"SELECT sum(e.id) FROM shared e JOIN spans s ON {on} WHERE {self._few()}": 10,
            f"SELECT sum(e.id) FROM spans s LEFT JOIN shared e ON {on} WHERE {self._few()}": 2,
            f"SELECT sum(e.id) FROM shared e JOIN shared s ON {on} WHERE s.id % 50 = 1": 0.5,
            f"SELECT sum(e.id) FROM {self._table()} e JOIN shared s ON {on} WHERE s.id % 50 = 1": 1,
            "SELECT sum(id) FROM shared": 0.5,
        })

    def _shared(self) -> str:
        dice = self.dice
        body, columns = dice.choice([
            (f"SELECT e.* FROM {self._events()}", ["owner", "guest", "moment"]),
            (f"SELECT e.* FROM {self._events()} WHERE {self._few('e')}", ["owner", "moment"]),
            (f"SELECT owner, max(guest) AS guest, sum(id) AS id FROM {self._table()} GROUP BY owner",
             ["owner", "owner", "owner", "guest"]),
        ])
        readers = [f"({self._reader(columns)})" for _ in range(dice.randint(1, 3))]
        rest = dice.choice([" UNION ALL ".join(readers), "SELECT " + ", ".join(readers)])
        return f"WITH shared AS MATERIALIZED ({body}) {rest}"

    def _unmatched(self) -> str:
        tag = self._tag()
        condition = self.dice.choice([
            f"coalesce(s.g, -1) = {tag}", f"coalesce(s.g, 3) = {tag}", f"s.g IS NOT DISTINCT FROM {tag}",
            f"CASE WHEN s.id IS NULL THEN false ELSE s.g < {tag} END", f"(s.g = {tag} OR e.g = 1)",
            f"(s.g < {tag}) IS TRUE AND coalesce(s.small, e.small) > 0", f"(s.g < {tag}) IS NOT FALSE"])
        return (f"SELECT {_TOTAL} FROM {self._events()} LEFT JOIN spans s ON s.owner = e.owner "
                f"WHERE {condition}")

    def _preserved(self) -> str:
        few = f"s.id % 50 = {self._tag()} AND s.g <> {self.dice.randrange(TAGS)}"
        few = self.dice.choice([few, f"s.id < {self.dice.randrange(50)}", "s.id BETWEEN 500 AND 520"])
        return (f"SELECT count(*), sum(s.id) FROM events s WHERE {few} AND NOT EXISTS "
                f"(SELECT FROM {self._events()} WHERE e.n = s.n AND e.id % 3 = 0)")


_FORMS: dict[Callable[[Idioms], str], float] = {
    Idioms._computed_key: 10, Idioms._range_join: 7, Idioms._subqueries: 4, Idioms._top: 4, Idioms._latest: 4,
    Idioms._shared: 3, Idioms._unmatched: 1.5, Idioms._preserved: 1.5, Idioms._arguments: 3,
}
