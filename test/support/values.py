"""Java's values and SQL values in one comparable form.

The Java driver takes and gives values in this JSON spelling, and `expected.json` files hold it:

    NULL, BOOLEAN, integers, strings   as they are
    FLOAT, DOUBLE                      a number (FLOAT widened), or "NaN", "Infinity", "-Infinity"
    DECIMAL                            text at full scale: "1.50"
    binary types, BLOB                 upper-case hex
    DATE, TIME, TIMESTAMP              the text that SQL shows; local-zoned timestamps in UTC
    ARRAY, VECTOR, ROW                 a list of the items or fields
    MAP, MULTISET                      a list of [key, value] or [element, count]
    VARIANT                            text that holds its JSON
"""

import json
import math
import re
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from support import datatypes
from support.datatypes import BINARIES, FLOATS, INTEGERS, LISTS, MAPS, NESTED, DataType
from support.extension import quote


@dataclass(frozen=True)
class Dump:
    """What Java read: a ROW type, and rows in the spelling above."""

    type: DataType
    rows: list[list[Any]]

    @staticmethod
    def from_json(form: Any) -> "Dump":
        return Dump(datatypes.from_json(form["type"]), form["rows"])

    def to_json(self) -> dict[str, Any]:
        return {"type": self.type.to_json(), "rows": self.rows}

    @property
    def names(self) -> list[str]:
        return list(self.type.names)

    def column(self, name: str) -> list[Any]:
        position = self.names.index(name)
        return [row[position] for row in self.rows]

    @property
    def too_long(self) -> list[str]:
        """The columns with a decimal that would lose digits before the point as one of SQLite's numbers."""
        decimals = [name for name, kind in zip(self.names, self.type.children, strict=True) if kind.root == "DECIMAL"]
        return [name for name in decimals if any(map(is_too_long, self.column(name)))]

    @property
    def sql_options(self) -> dict[str, str]:
        """What SQL needs to read all of these rows."""
        return {"decimals": "text"} if self.too_long else {}

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.names, row, strict=True)) for row in self.rows]


def is_too_long(decimal: str | None) -> bool:
    if decimal is None:
        return False
    return abs(float(decimal)) >= 2**53 if "." in decimal else not -(2**63) <= int(decimal) < 2**63


def sql_value(kind: DataType, value: Any, exact_decimals: bool = False) -> Any:
    """The SQL value of a scalar that Java spelled; `exact_decimals` stands for the option decimals=text."""
    if value is None:
        return None
    if kind.root == "BOOLEAN":
        return int(value)
    if kind.root in FLOATS:
        return None if value == "NaN" else float(value)
    if kind.root == "DECIMAL" and not exact_decimals:
        is_integer = "." not in value and -(2**63) <= int(value) < 2**63
        return int(value) if is_integer else float(value)
    return bytes.fromhex(value) if kind.root in BINARIES else value


def comparable_from_java(kind: DataType, value: Any, exact_decimals: bool = False) -> Hashable:
    if kind.root in NESTED:
        return _tree_from_java(kind, value)
    return _with_class(sql_value(kind, value, exact_decimals))


def comparable_from_sql(kind: DataType, value: Any) -> Hashable:
    if kind.root in NESTED and isinstance(value, str):
        return _tree_from_sql(kind, _load(value))
    return _with_class(value)


def assert_same_rows(
    expected: Dump,
    rows: Iterable[Sequence[Any]],
    *,
    exact_decimals: bool = False,
    unordered: Collection[str] = (),
) -> None:
    """Checks SQL rows against Java's, in any order. `unordered` names ARRAY columns to compare as bags."""
    kinds = expected.type.children
    bags = [name in unordered for name in expected.names]

    def row_key(cells: Iterable[Any]) -> Hashable:
        return tuple(_bag(cell) if bag and cell else cell for cell, bag in zip(cells, bags, strict=True))

    wanted = Counter(
        row_key(comparable_from_java(kind, cell, exact_decimals) for kind, cell in zip(kinds, row, strict=True))
        for row in expected.rows
    )
    found = Counter(
        row_key(comparable_from_sql(kind, cell) for kind, cell in zip(kinds, row, strict=True)) for row in rows
    )
    if wanted != found:
        raise AssertionError(_describe_difference(expected.names, wanted, found))


def assert_table_matches(
    db: sqlite3.Connection,
    table: str,
    expected: Dump,
    *,
    exact_decimals: bool = False,
    unordered: Collection[str] = (),
) -> None:
    """Checks the column names and all the rows of `table` against Java's. Too long a decimal must be refused."""
    names = [column[0] for column in db.execute(f"SELECT * FROM {quote(table)} WHERE 0").description]
    if names != expected.names:
        raise AssertionError(f"Java has the columns {expected.names}; SQL has {names}")
    refused = [] if exact_decimals else expected.too_long
    for name in refused:
        try:
            db.execute(f"SELECT {quote(name)} FROM {quote(table)}").fetchall()
        except sqlite3.OperationalError as error:
            if not re.search(r"lose digits before the point.*decimals=text", str(error)):
                raise
        else:
            raise AssertionError(f"the column {name} was read, although it loses digits")
    rest = [[None if name in refused else cell for name, cell in zip(names, row, strict=True)] for row in expected.rows]
    columns = ", ".join("NULL" if name in refused else quote(name) for name in names)
    found = db.execute(f"SELECT {columns} FROM {quote(table)}")
    assert_same_rows(Dump(expected.type, rest), found, exact_decimals=exact_decimals, unordered=unordered)


def _describe_difference(names: list[str], wanted: Counter[Any], found: Counter[Any]) -> str:
    missing, extra = list((wanted - found).elements()), list((found - wanted).elements())
    lines = [f"Java has {wanted.total()} rows and SQL {found.total()}: {len(missing)} missing, {len(extra)} extra"]
    if missing and extra:
        nearest = max(extra, key=lambda row: sum(a == b for a, b in zip(row, missing[0], strict=True)))
        cells = zip(names, missing[0], nearest, strict=True)
        lines += [f"  {name}: Java {java!r:.300}, SQL {sql!r:.300}" for name, java, sql in cells if java != sql]
    lines += [f"missing {row!r:.600}" for row in missing[:3]] + [f"extra {row!r:.600}" for row in extra[:3]]
    return "\n".join(lines)


def _with_class(value: Hashable) -> Hashable:
    """Keeps 1 and 1.0 apart, which Python holds equal."""
    return ("real", value) if isinstance(value, float) else value


def _bag(items: Iterable[Hashable]) -> Hashable:
    return frozenset(Counter(items).items())


class _Object(list[tuple[str, Any]]):
    """A JSON object as its members, in order and with repeated names kept."""


def _load(text: str) -> Any:
    def reject(word: str) -> None:
        raise AssertionError(f"{word} is not JSON: {text:.200}")

    return json.loads(text, parse_float=Decimal, parse_constant=reject, object_pairs_hook=_Object)


def _tree_from_java(kind: DataType, value: Any) -> Hashable:
    if value is None:
        return None
    if kind.root == "VARIANT":
        return _variant(_load(value))
    if kind.root in LISTS:
        return tuple(_tree_from_java(kind.children[0], item) for item in value)
    if kind.root == "ROW":
        fields = zip(kind.names, kind.children, value, strict=True)
        return tuple((name, _tree_from_java(child, item)) for name, child, item in fields)
    if kind.root in MAPS:
        keys, items = kind.entry
        return _bag((_tree_from_java(keys, key), _tree_from_java(items, item)) for key, item in value)
    return _leaf(kind, value)


def _tree_from_sql(kind: DataType, value: Any) -> Hashable:
    if value is None:
        return None
    if kind.root == "VARIANT":
        return _variant(value)
    if type(value) not in _json_classes(kind):
        raise AssertionError(f"{value!r:.200} is not the JSON form of {kind.root}")
    if kind.root in LISTS:
        return tuple(_tree_from_sql(kind.children[0], item) for item in value)
    if kind.root == "ROW":
        fields = zip(kind.children, value, strict=True)
        return tuple((name, _tree_from_sql(child, item)) for child, (name, item) in fields)
    if kind.root in MAPS:
        keys, items = kind.entry
        is_text = _json_classes(keys) == (str,)
        return _bag(
            (_tree_from_sql(keys, key if is_text else _load(key)), _tree_from_sql(items, item)) for key, item in value
        )
    return _leaf(kind, value)


def _json_classes(kind: DataType) -> tuple[type, ...]:
    if kind.root == "BOOLEAN":
        return (bool,)
    if kind.root in INTEGERS:
        return (int,)
    if kind.root in (*FLOATS, "DECIMAL"):
        return (int, Decimal)
    if kind.root in NESTED:
        return (list,) if kind.root in LISTS else (_Object,)
    return (str,)


def _leaf(kind: DataType, value: str | float | Decimal) -> Hashable:
    if kind.root == "DECIMAL":
        return Decimal(value)
    if kind.root not in FLOATS:
        return value
    number = float(value)
    if math.isnan(number):
        return None
    return struct.pack("f", number + 0.0).hex() if kind.root == "FLOAT" else number


def _variant(value: Hashable | list[Any]) -> Hashable:
    if isinstance(value, _Object):
        return _bag((name, _variant(item)) for name, item in value)
    if isinstance(value, list):
        return tuple(map(_variant, value))
    if isinstance(value, bool):
        return ("boolean", str(value))
    return float(value) if isinstance(value, Decimal) else value
