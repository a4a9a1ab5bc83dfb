"""A table with columns of every kind that conditions are tested on, and conditions on it."""

from dataclasses import dataclass, replace
from typing import Optional, Sequence

from .dice import Dice
from .model import TAGS, Measure

TABLE = "measured"


@dataclass(frozen=True)
class Kind:
    """Types that can be compared with each other, and values at their edges."""

    values: dict[str, Sequence[str]]
    stable: Sequence[str] = ()
    has_patterns: bool = False


_INT2 = ["-32768", "-1", "0", "1", "2", "7", "100", "32767"]
_INT4 = [*_INT2, "-2147483648", "65537", "2147483647"]
_FLOAT4 = ["NaN", "Infinity", "-Infinity", "0", "-0", "0.1", "-0.1", "1", "1e-40", "16777216", "-3e38"]
_DAYS = ["-infinity", "infinity", "4714-11-24 BC", "1999-12-31", "2000-01-01", "2000-01-02", "2011-12-29",
         "2011-12-30", "2011-12-31", "2021-03-28", "2021-10-31", "294276-12-31"]
# Apia had no 30 December 2011; London's clocks changed on those days of 2021.
_MOMENTS = [*_DAYS, "1999-12-31 23:59:59.999999", "2000-01-01 12:00", "2011-12-30 12:00",
            "2021-03-28 00:45", "2021-03-28 01:30", "2021-03-28 02:15", "2021-10-31 01:30"]
_NUMBERS = ["NaN", "Infinity", "-Infinity", "0", "0.000", "1", "1.00", "-1", "0.5", "9999", "10000",
            "-10000.01", "1e-600", "2e-600", "-1e-600", "1e600", "2e600", "1e300", "1e-300",
            "1234567890123456", "1234567890123456.1", "1234567890123456.2", "-1234567890123456.1",
            "1234567890123457"]
_WORDS = ["", " ", "a", "a ", "ab", "abc", "abd", "AB", "a%", "a_c", "a\\", "é", "éa", "b" * 9]
_LABELS = ["zero", "first", "second", "third", "last"]
_PATTERNS = ["a%", "ab%", "ab%%", "%", "", "a", "a ", "a %", "a\\%", "a\\_%", "a\\\\", "é%", "a_c", "%b"]

_KINDS = [
    Kind({"int2": _INT2, "int4": _INT4,
          "int8": [*_INT4, "-9223372036854775808", "4294967297", "9223372036854775807"]},
         ["length(current_schema) - 5"]),
    Kind({"float4": _FLOAT4, "float8": [*_FLOAT4, "16777217", "1e308", "5e-324"]}),
    Kind({"numeric": _NUMBERS}, ["length(current_schema)::numeric / 6"]),
    Kind({"date": [*_DAYS, "5874897-12-31"], "timestamp": _MOMENTS, "timestamptz": _MOMENTS},
         ["now() - interval '30 day'", "current_date", "timestamptz '2021-03-29' - interval '1 day'"]),
    Kind({"time": ["00:00", "12:00", "12:00:00.000001", "24:00"]}),
    Kind({"uuid": [f"{high:016x}{low:016x}" for high in (0, 1, 2 ** 63) for low in (0, 255, 2 ** 63)]}),
    Kind({"grade": _LABELS}),
    Kind({"bool": ["true", "false"]}),
    Kind({name: _WORDS for name in ("text", "varchar", "bpchar", "name")}, ["left(current_schema, 0) || 'a'"],
         has_patterns=True),
]
_KIND_OF = {name: kind for kind in _KINDS for name in kind.values}
# Values that are compressed or stored out of line.
_LONG = {"text": "'ab' || repeat('c', 3000)", "varchar": "'a' || repeat(' ', 3000)",
         "bpchar": "'a' || repeat(' ', 3000)", "numeric": "('1.' || repeat('1', 6000))::numeric"}


def create_measured(dice: Dice) -> tuple[list[str], list[Measure]]:
    """The columns come in any order, in a narrow table or one of more than 64, and some are added later."""
    types = dice.shuffled([*_KIND_OF, *dice.choices(list(_KIND_OF), k=dice.choice([0, 5, 60]))])
    measures = [Measure(f"m{number}", name) for number, name in enumerate(types)]
    null_shares = dice.choice([[0.0], [0, 0, 0, 0.1], [0, 0.02, 0.5, 1]])
    values = {measure: _stored_value(dice, measure, dice.choice(null_shares)) for measure in measures}
    early = measures[:-dice.randint(1, 4)]

    def insert(columns: Sequence[Measure], first: int, last: int) -> str:
        return (f"INSERT INTO {TABLE} (id, g, {', '.join(column.name for column in columns)}) "
                f"SELECT i, i % {TAGS}, {', '.join(values[column] for column in columns)} "
                f"FROM generate_series({first}, {last}) i")

    ddl = [f"CREATE TYPE grade AS ENUM ({', '.join(map(repr, _LABELS[1::2]))})",
           *(f"ALTER TYPE grade ADD VALUE {label}"
             for label in ("'last'", "'zero' BEFORE 'first'", "'second' BEFORE 'third'")),
           f"CREATE TABLE {TABLE} (id int, gone {dice.choice(['int2', 'text'])} DEFAULT '1', g int2, "
           f"{', '.join(f'{m.name} {m.type}' for m in early)}) WITH (autovacuum_enabled = off)",
           insert(early, 1, 60)]
    ddl += [f"ALTER TABLE {TABLE} ADD {m.name} {m.type}"
            + f" DEFAULT {_literal(dice, m.type)}" * dice.chance(0.7)
            for m in measures[len(early):]]
    ddl += [f"ALTER TABLE {TABLE} DROP gone"] * dice.chance(0.4)
    ddl += [insert(measures, 61, 700), f"DELETE FROM {TABLE} WHERE id % 13 = 5",
            f"{dice.choice(['VACUUM ANALYZE', 'ANALYZE'])} {TABLE}"]
    return ddl, measures


def _stored_value(dice: Dice, measure: Measure, null_share: float) -> str:
    choices = [f"'{text}'::{measure.type}" for text in _KIND_OF[measure.type].values[measure.type]]
    chance = f"abs(hashint8(i * 1000 + {dice.randrange(1000)}))"
    value = f"(ARRAY[{', '.join(choices)}])[1 + {chance} % {len(choices)}]"
    if measure.type in _LONG and dice.chance(0.4):
        long = f"({_LONG[measure.type]})::{measure.type}"
        value = f"CASE WHEN i % 97 = {dice.randrange(97)} THEN {long} ELSE {value} END"
    return f"CASE WHEN {chance} / 100 % 100 >= {null_share * 100} THEN {value} END"


def _literal(dice: Dice, type_name: str) -> str:
    return f"'{dice.choice(_KIND_OF[type_name].values[type_name])}'::{type_name}"


@dataclass(frozen=True)
class Conditions:
    """Writes conditions. With `arguments`, some values are left to whoever supplies those."""

    dice: Dice
    measures: Sequence[Measure]
    # How a query refers to argument N, such as "${}"; and the types of those that are used so far.
    reference: str = ""
    arguments: Optional[list[str]] = None

    def where(self) -> str:
        few = replace(self, measures=self.dice.some(self.measures, 3))
        return " AND ".join(few._tree(0) for _ in range(self.dice.weighted({1: 5, 2: 4, 3: 1})))

    def values(self) -> str:
        """A new value for each argument."""
        return ", ".join(f"NULL::{name}" if self.dice.chance(0.1) else self._constant(name)
                         for name in self.arguments or ())

    def _tree(self, level: int) -> str:
        dice = self.dice
        if level < 3 and dice.chance(0.25):
            parts = [self._tree(level + 1) for _ in range(dice.randint(2, 3))]
            return f"{'NOT ' * dice.chance(0.2)}({dice.choice([' OR ', ' OR ', ' AND ']).join(parts)})"
        if dice.chance(0.05):
            return f"m.id % 3 <> {dice.randrange(3)}"
        return self._leaf(dice.choice(self.measures))

    def _leaf(self, measure: Measure) -> str:
        dice, kind, column = self.dice, _KIND_OF[measure.type], f"m.{measure.name}"
        other = dice.choice([measure.type, *kind.values])
        negation = "NOT " * dice.chance(0.25)
        form = dice.weighted({"comparison": 10, "between": 3, "list": 3, "array": 2, "null": 1.5,
                              "optional": 1, "boolean": 20 * (measure.type == "bool"),
                              "like": 8 * kind.has_patterns})
        if form == "between":
            return f"{column} {negation}BETWEEN {self._value(other)} AND {self._value(other)}"
        if form == "list":
            return f"{column} {negation}IN ({', '.join(self._elements(other) or ['NULL'])})"
        if form == "array":
            return f"{column} {'<> ALL' if negation else '= ANY'} (({self._value(other + '[]')})::{other}[])"
        if form == "null":
            return f"{column} IS {negation}NULL"
        if form == "optional":
            value = self._value(other)
            return f"({value} IS NULL OR {column} = {value})"
        if form == "boolean":
            tests = [f"{column} IS {negation}{truth}" for truth in ("TRUE", "FALSE", "UNKNOWN")]
            return dice.choice([negation + column, *tests])
        if form == "like":
            pattern = f"'{dice.choice(_PATTERNS)}'"
            return f"{column} {negation}LIKE {dice.choice([pattern, pattern, f'(SELECT {pattern})'])}"
        operator = dice.choice(["=", "<>"] * (4 if kind.has_patterns else 1) + ["<", "<=", ">", ">="])
        return f" {operator} ".join(dice.shuffled([column, self._value(other)]))

    def _elements(self, type_name: str) -> list[str]:
        return [f"NULL::{type_name}" if self.dice.chance(0.04) else _literal(self.dice, type_name)
                for _ in range(self.dice.choice([0, 2, 3, 5, 12]))]

    def _constant(self, type_name: str) -> str:
        if type_name.endswith("[]"):
            return f"ARRAY[{', '.join(self._elements(type_name[:-2]))}]::{type_name}"
        return _literal(self.dice, type_name)

    def _value(self, type_name: str) -> str:
        dice = self.dice
        if self.arguments is not None and dice.chance(0.6):
            self.arguments.append(type_name)
            return self.reference.format(len(self.arguments))
        if type_name in _KIND_OF and _KIND_OF[type_name].stable and dice.chance(0.15):
            return f"({dice.choice(_KIND_OF[type_name].stable)})"
        constant = self._constant(type_name)
        return f"(SELECT {constant})" if dice.chance(0.1) else constant
