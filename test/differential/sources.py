"""The leaves of a join tree: tables, functions, VALUES and recursive queries."""

from typing import Optional

from .model import TAGS, Table
from .predicates import filtered
from .relation import Key, Relation, Scope, columns, named, select_list


def scan(scope: Scope, table: Table) -> Relation:
    dice, alias = scope.dice, scope.alias()
    scope.tables.append(table)
    keys = [Key(f"{alias}.{c.name}", c.domain, c.type, alias if c.aligned else None,
                weight=1 + 2 * sum(c is f for f in table.favoured),
                partition_expression=table.expressions.get(c.name)) for c in table.keys]
    payloads = [f"{alias}.id", f"{alias}.v"]
    sample = ""
    if table.system_columns and dice.chance(0.06):
        payloads.append(dice.choice([f"({alias}.tableoid::int8 % 1000)", f"(hashtid({alias}.ctid) % 1000)"]))
    elif table.system_columns and dice.chance(0.01):
        sample = " TABLESAMPLE BERNOULLI (80) REPEATABLE (1)"
    elif dice.chance(0.02):
        payloads.append(f"num_nonnulls({alias}.*)")
    return Relation(f"{table.name} {alias}{sample}", table.rows, keys, [f"{alias}.g", f"{alias}.h"], payloads)


def fact(scope: Scope, table: Optional[Table] = None) -> Relation:
    """A relation worth filtering."""
    dice, facts = scope.dice, scope.schema.facts
    if not table and dice.chance(0.03):
        return _generated(scope, dice.randint(60, 200))
    # Remote tables are slow to read, and indexed ones have the most ways to be read.
    weights = [0.5 if t.foreign else 2 if t.name == "indexed" else 1 for t in facts]
    relation = scan(scope, table or dice.choices(facts, weights)[0])
    return filtered(scope, relation, dice.uniform(0.3, 0.95)) if dice.chance(0.35) else relation


def dimension(scope: Scope) -> Relation:
    """A relation that usually has few of the keys."""
    dice = scope.dice
    if scope.lookups and scope.schema.lookup:
        return filtered(scope, scan(scope, scope.schema.lookup), dice.choice([0.3, 0.5, 0.7]))
    if dice.chance(0.1):
        return _generated(scope, dice.choice([1, 2, 3, 8, 25]))
    relation = scan(scope, dice.choice(scope.schema.dimensions))
    if dice.chance(0.85):
        relation = filtered(scope, relation, dice.choice([0.1, 0.2, 0.3, 0.5, 0.7]))
    return relation


def _generated(scope: Scope, rows: int) -> Relation:
    dice, alias = scope.dice, scope.alias()
    size = scope.schema.domains[0].size
    start, step = dice.randrange(size), dice.choice([1, 1, 7])
    last = start + (rows - 1) * step
    kind = dice.choice(["function", "recursive", "values" if rows < 30 else "function"])
    shift = ""
    if scope.parameters and dice.chance(0.5):
        shift = f" + {dice.choice(scope.parameters)}::int * 5"
    types = [(domain, dice.choice(domain.types)) for domain in scope.schema.domains]

    def row(n: str) -> Relation:
        keys = [Key(f"({domain.value(t, n)}{t.collate})", domain, t, alias) for domain, t in types]
        return Relation("", rows, keys, [f"({n} % {TAGS})"], [n])

    if kind == "values":
        values = ", ".join(f"({', '.join(columns(row(f'({n}{shift})')))})"
                           for n in range(start, last + 1, step))
        names = [f"c{n}" for n in range(len(columns(row("n"))))]
        return named(row("n"), f"(SELECT * FROM (VALUES {values}) x ({', '.join(names)}))", alias)
    if kind == "recursive":
        scope.ctes.append(f"walk_{alias} (n) AS (SELECT {start} UNION ALL "
                          f"SELECT n + {step} FROM walk_{alias} WHERE n < {last})")
        source = f"walk_{alias}"
    else:
        source = f"generate_series({start}, {last}, {step}) n"
    return named(row("n"), f"(SELECT {select_list(row(f'(n{shift})'))} FROM {source})", alias)
