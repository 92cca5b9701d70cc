"""Paimon's types, as plain Python values."""

from __future__ import annotations

from dataclasses import dataclass, field

from sqlite_paimon import _native
from sqlite_paimon._native import lib

# In the order of paimon_kind.
_KINDS = (
    *("BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL"),
    *("CHAR", "VARCHAR", "BINARY", "VARBINARY", "DATE", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ"),
    *("BLOB", "VARIANT", "ARRAY", "VECTOR", "MAP", "MULTISET", "ROW"),
)


@dataclass(frozen=True)
class Column:
    """A column, or a field within one."""

    name: str
    type: str  # As Paimon's SQL spells it: "DECIMAL(10, 2) NOT NULL".
    kind: str = field(repr=False)  # "DECIMAL"
    nullable: bool = field(repr=False)
    precision: int = field(repr=False)
    scale: int = field(repr=False)
    children: tuple[Column, ...] = field(repr=False)
    _layout: int = field(repr=False)


def fields_of(type_: int) -> tuple[Column, ...]:
    """Copies the children of a borrowed paimon_type."""
    return tuple(
        _column(lib.paimon_type_field_name(type_, i).decode(), lib.paimon_type_field_type(type_, i))
        for i in range(lib.paimon_type_field_count(type_))
    )


def _column(name: str, type_: int) -> Column:
    return Column(
        name,
        _native.text(lib.paimon_type_text, type_).decode(),
        _KINDS[lib.paimon_type_kind(type_)],
        lib.paimon_type_nullable(type_),
        lib.paimon_type_precision(type_),
        lib.paimon_type_scale(type_),
        fields_of(type_),
        lib.paimon_type_layout(type_),
    )
