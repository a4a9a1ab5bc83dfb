"""The key domains, one function for each family of types."""

import datetime
import uuid
from typing import Callable, Sequence

from .dice import Dice
from .keys import CASELESS, Domain, KeyType


def choose_domains(dice: Dice, size: int, icu: bool) -> list[Domain]:
    """Three domains of about `size` values. Integers are always there, since they have the most code."""
    others: dict[Callable[[], Domain], float] = {
        lambda: _integers(dice, size, "serial"): 3,
        lambda: _times(dice, size): 4,
        lambda: _texts(dice, size, icu): 6,
        lambda: _uuids(dice, size): 1.5,
        lambda: _numerics(size): 1.5,
        lambda: _floats(size): 1.5,
        lambda: _enums(size): 1,
        lambda: _booleans(): 0.7,
        lambda: _arrays(size): 1,
        lambda: _byteas(dice, size): 1,
        lambda: _composites(size): 1,
    }
    domains = [_integers(dice, size, "integer")]
    for _ in range(2):
        make = dice.weighted(others)
        del others[make]
        domains.append(make())
    return domains


def _brin(name: str) -> list[str]:
    return [f"{name}_minmax_ops", f"{name}_minmax_multi_ops", f"{name}_bloom_ops"]


def _integers(dice: Dice, size: int, family: str) -> Domain:
    start = dice.choice([0, 1, -size // 2, 20000, -32000])
    step = dice.choice([1, 1, 1, 2, 37])
    numbers = [start + n * step for n in range(size)]
    layout = dice.weighted({"dense": 4, "sparse": 2, "extreme": 3, "aliased": 1})
    if layout == "sparse":
        bits = dice.choice([15, 31, 31, 62])
        numbers = dice.sample(range(-2 ** bits, 2 ** bits - 1), size) if bits < 62 else [
            dice.getrandbits(63) - 2 ** 62 for _ in numbers]
    elif layout == "extreme":
        numbers[:12] = [sign * 2 ** bits + d for bits in (15, 31, 63) for sign, d in
                        ((-1, 0), (-1, 1), (1, -1), (1, -2))]
    elif layout == "aliased":
        # Equal in their low bits, so a key that was narrowed matches the wrong rows.
        numbers[::3] = [v + 2 ** dice.choice([16, 32]) for v in numbers[::3]]
    numbers = sorted(set(numbers))

    def wrapped(bits: int) -> list[str]:
        return [str((v + 2 ** (bits - 1)) % 2 ** bits - 2 ** (bits - 1)) for v in numbers]

    types = [KeyType("int8", wrapped(64), remote_types=["numeric", "text"], brin_classes=_brin("int8")),
             KeyType("int4", wrapped(32), remote_types=["int8", "text"], brin_classes=_brin("int4")),
             KeyType(f"{family}_domain", wrapped(32), brin_classes=_brin("int4")),
             KeyType("int2", wrapped(16), remote_types=["int8", "numeric"], brin_classes=_brin("int2"))]
    # Types too narrow for most of the values would leave joins empty and partitions without bounds.
    for bits, keep in ((15, 3), (31, 1)):
        if sum(abs(v) < 2 ** bits for v in numbers) < size // 2:
            types = types[:keep]
    limit = {4: 2 ** 15, 3: 2 ** 31, 1: 2 ** 63}[len(types)]
    return Domain(family, types, [n for n, v in enumerate(numbers) if -limit <= v < limit],
                  ["({} / 2)", "({} % 101)", "({} # 1)", "({}::numeric)", "({}::text)"],
                  [f"CREATE DOMAIN {family}_domain AS int4 CHECK (VALUE <> 123456789)"])


def _times(dice: Dice, size: int) -> Domain:
    # PostgreSQL counts from 2000, so earlier days are negative.
    first = datetime.date(dice.choice([1999, 2021]), 11, 1)
    step = dice.choice([1, 1, 30])
    days = [str(first + datetime.timedelta(n * step)) for n in range(size)]
    moments = [day + " 12:30:00.5" if n % 7 == 3 else day for n, day in enumerate(days)]
    if dice.chance(0.5):
        days[0] = moments[0] = "-infinity"
        days[-1] = moments[-1] = "infinity"
    stamp = KeyType("timestamp", moments, remote_types=["timestamp(0)"], brin_classes=_brin("timestamp"))
    zoned = KeyType("timestamptz", moments, remote_types=["timestamp"], brin_classes=_brin("timestamptz"))
    date = KeyType("date", days, remote_types=["timestamp", "text"], brin_classes=_brin("date"))
    # Only joins within one of these types can hash, so most domains keep to one.
    types = dice.choice([[date], [date], [stamp], [zoned], [stamp, date], [zoned, stamp, date]])
    return Domain("time", types, range(size), ["({}::date)", "({} + interval '1 day')"])


def _texts(dice: Dice, size: int, icu: bool) -> Domain:
    # Capitals alternate with small letters, so "C" and dictionary order disagree.
    letters = ["AbCdEfGh"[n * 8 // size] for n in range(size)]
    words = [f"{letter}{n:03}{'x' * (n % 5 * 4)}" for n, letter in enumerate(letters)]
    words[0] = ""
    swapped = [w.swapcase() for w in words]
    spaced = [w + " " for w in words]
    brin = ["text_minmax_ops", "text_bloom_ops"]
    types = [KeyType("text", words, swapped, '"default"', ["varchar", "char(24)"], brin),
             KeyType("varchar", words, spaced, '"C"', ["text"], brin)]
    setup = []
    if icu:
        setup = ["CREATE COLLATION dictionary (provider = icu, locale = 'und')",
                 f"CREATE COLLATION {CASELESS} (provider = icu, locale = 'und-u-ks-level2', "
                 "deterministic = false)"]
        types[0] = KeyType("text", words, swapped, '"default"', [f"text COLLATE {CASELESS}"], brin)
        types += [KeyType("text", words, swapped, "dictionary", ['text COLLATE "C"'], brin),
                  KeyType("text", words, swapped, CASELESS, ['text COLLATE "C"'], brin[:1])]
    stored = "v"
    if dice.chance(0.35):
        # Long enough to be compressed or moved out of line, short enough for a b-tree.
        stored = "CASE WHEN v ~ '[0-9][05]7' OR v ~ '13' THEN rpad(v, 2200, '-+') ELSE v END"
    else:
        types += [KeyType(f"char({width})", words, spaced, '"default"', ["text"], ["bpchar_minmax_ops"])
                  for width in (24, 30)]
    return Domain("text", types, [n for n in range(size) if letters[n].isupper()],
                  ["lower({})", "({} || 'z')", "left({}, 4)"], setup, stored)


def _uuids(dice: Dice, size: int) -> Domain:
    bits = dice.choice([20, 128])
    values = [str(uuid.UUID(int=v)) for v in sorted({dice.getrandbits(bits) for _ in range(size)})]
    return Domain("uuid", [KeyType("uuid", values, remote_types=["text"], brin_classes=_brin("uuid"))],
                  range(len(values)), ["({}::text)"])


def _numerics(size: int) -> Domain:
    values = [str((n - 20) / 4) for n in range(size - 1)]
    longer = [v + "00" for v in values]
    types = [KeyType(name, values + ["NaN"], longer + ["NaN"], remote_types=["numeric(12, 5)", "text"],
                     brin_classes=["numeric_minmax_ops", "numeric_bloom_ops"])
             for name in ("numeric", "numeric(9, 2)", "numeric(12, 4)")]
    return Domain("numeric", types, range(size), ["({} * 2)", "round({})"])


def _floats(size: int) -> Domain:
    # Tenths differ between the two widths; quarters do not.
    values = [str((n - 20) / 4 + (0.1 if n % 9 == 0 else 0)) for n in range(size)]
    values[0], values[-2], values[-1] = "-Infinity", "Infinity", "NaN"
    signed = [{"0.0": "-0", "NaN": "-NaN"}.get(v, v) for v in values]
    return Domain("float", [KeyType(name, values, signed, remote_types=[other], brin_classes=_brin(name))
                            for name, other in (("float8", "float4"), ("float4", "float8"))],
                  range(size), ["(- {})", "abs({})"])


def _enums(size: int) -> Domain:
    labels = [f"e{n * 7919 % 10007}" for n in range(size)]
    rest = ", ".join(f"'{label}'" for label in labels[:3] + labels[4:])
    # A label added later has an OID out of order.
    return Domain("enum", [KeyType("label", labels, remote_types=["text"])], range(size), ["({}::text)"],
                  [f"CREATE TYPE label AS ENUM ({rest})",
                   f"ALTER TYPE label ADD VALUE '{labels[3]}' AFTER '{labels[2]}'"])


def _booleans() -> Domain:
    return Domain("bool", [KeyType("bool", ["false", "true"])], range(2), ["(NOT {})"])


def _scaled(name: str, template: str, size: int, expressions: Sequence[str], *setup: str) -> Domain:
    """A container of a numeric, so that equal values need not have equal bytes."""
    plain, scaled = ([template.format(n // 10, f"{n % 10}{tail}") for n in range(size)]
                     for tail in ("", ".0"))
    return Domain(name.replace("[]", "_array"), [KeyType(name, plain, scaled)], range(size), expressions,
                  setup)


def _arrays(size: int) -> Domain:
    return _scaled("numeric[]", "{{{},{},NULL}}", size, ["array_append({}, 1.0)"])


def _composites(size: int) -> Domain:
    return _scaled("pair", "({},{})", size, ["(ARRAY[{}])"], "CREATE TYPE pair AS (x int, y numeric)")


def _byteas(dice: Dice, size: int) -> Domain:
    # In the escape format without any escapes, which spares two levels of quoting.
    values = [f"{n:03}{'q' * (n % 40)}" for n in range(size)]
    stored = "CASE WHEN v ~ '13' THEN rpad(v, 2200, '-+') ELSE v END" if dice.chance(0.4) else "v"
    return Domain("bytea", [KeyType("bytea", values, brin_classes=["bytea_minmax_ops", "bytea_bloom_ops"])],
                  range(size), ["substr({}, 1, 3)", "sha256({})"], stored=stored)
