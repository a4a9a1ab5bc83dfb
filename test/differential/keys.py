"""What a join key is.

A domain numbers its values 0, 1, 2, ... and has several SQL types that can be compared with each other.
Value n is usually equal in all of them, so any two columns of one domain make a join that finds matches.
"""

from dataclasses import dataclass
from typing import Optional, Sequence

CASELESS = "caseless"


@dataclass(frozen=True, eq=False)
class KeyType:
    name: str
    values: Sequence[str]
    # Each value written another way (1.0 and 1.00, 0 and -0, another case), which equality may ignore.
    respelled: Optional[Sequence[str]] = None
    collation: Optional[str] = None
    # Other types that a remote column may really have behind a foreign column of this type.
    remote_types: Sequence[str] = ()
    brin_classes: Sequence[str] = ()

    @property
    def collate(self) -> str:
        return f" COLLATE {self.collation}" if self.collation else ""

    @property
    def declaration(self) -> str:
        return self.name + self.collate

    def literal(self, number: int) -> str:
        return f"'{self.values[number]}'::{self.name}"


@dataclass(frozen=True, eq=False)
class Domain:
    family: str
    # The first type can hold every value of the others.
    types: Sequence[KeyType]
    # Numbers whose values strictly ascend in every type and collation, fit to be partition bounds.
    ascending: Sequence[int]
    # Templates that never fail and keep equal values equal, to apply to both sides of a join.
    expressions: Sequence[str] = ()
    setup: Sequence[str] = ()
    # Turns the text of a value, `v`, into the text that is stored.
    stored: str = "v"

    @property
    def size(self) -> int:
        return len(self.types[0].values)

    @property
    def collations(self) -> list[str]:
        return sorted({t.collation for t in self.types if t.collation})

    def value(self, key_type: KeyType, number: str, respell: str = "false") -> str:
        """SQL for the value whose number is the SQL expression `number`."""
        return f"{self._function(key_type)}({number}, {respell})"

    def ddl(self) -> list[str]:
        statements = list(self.setup)
        for key_type in self.types:
            texts = ",".join(f'"{v}"' for v in [*key_type.values, *(key_type.respelled or key_type.values)])
            statements.append(
                f"CREATE FUNCTION {self._function(key_type)}(n int, respell bool) RETURNS {key_type.name} "
                f"LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$ DECLARE v text := ('{{{texts}}}'"
                f"::text[])[1 + n % {self.size} + respell::int * {self.size}]; "
                f"BEGIN RETURN ({self.stored})::{key_type.name}; END $$")
        return statements

    def _function(self, key_type: KeyType) -> str:
        return f"{self.family}_value{self.types.index(key_type)}"
