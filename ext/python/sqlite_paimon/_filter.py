"""Filters: expressions over column names, and the exact predicates that they become for one table."""

from __future__ import annotations

import datetime as dt
import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from fractions import Fraction
from typing import Any, NoReturn

from sqlite_paimon import _native
from sqlite_paimon._errors import NotFoundError
from sqlite_paimon._native import Handle, lib
from sqlite_paimon._types import Column


class Op(IntEnum):
    """The values of the C enum paimon_operator."""

    IS_NULL = 0
    IS_NOT_NULL = 1
    IS_NAN = 2
    IN = 3
    EQUAL = 4
    NOT_EQUAL = 5
    LESS = 6
    LESS_OR_EQUAL = 7
    GREATER = 8
    GREATER_OR_EQUAL = 9
    STARTS_WITH = 10


_PAIRS = {
    Op.IS_NULL: Op.IS_NOT_NULL,
    Op.EQUAL: Op.NOT_EQUAL,
    Op.LESS: Op.GREATER_OR_EQUAL,
    Op.GREATER: Op.LESS_OR_EQUAL,
}
_OPPOSITE = _PAIRS | {second: first for first, second in _PAIRS.items()}


class Filter:
    """A condition on rows. Combine with `&`, `|` and `~`. As in SQL, NULL passes no comparison, negated or not."""

    def __and__(self, other: Filter) -> Filter:
        return _join(True, self, other) if isinstance(other, Filter) else NotImplemented

    def __or__(self, other: Filter) -> Filter:
        return _join(False, self, other) if isinstance(other, Filter) else NotImplemented

    def __invert__(self) -> Filter:
        raise NotImplementedError

    def __bool__(self) -> NoReturn:
        raise TypeError("a filter has no truth value: use &, | and ~ with parentheses, and between() for a range")


@dataclass(frozen=True)
class _Test(Filter):
    column: str
    op: Op
    values: tuple[object, ...] = ()
    negated: bool = False  # Set only for an operator that has no opposite.

    def __invert__(self) -> Filter:
        if self.op in _OPPOSITE:
            return _Test(self.column, _OPPOSITE[self.op], self.values)
        return _Test(self.column, self.op, self.values, not self.negated)


@dataclass(frozen=True)
class _Join(Filter):
    every: bool
    parts: tuple[Filter, ...]

    def __invert__(self) -> Filter:
        return _Join(not self.every, tuple(~part for part in self.parts))


def _join(every: bool, *sides: Filter) -> Filter:
    """Joins filters with AND if `every`, or else with OR. It flattens them, so that a long chain does not nest."""
    nested = (side.parts if isinstance(side, _Join) and side.every == every else (side,) for side in sides)
    return _Join(every, sum(nested, ()))


class col:
    """A column in a filter: `(col("price") > 10) & col("note").is_null()`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _test(self, op: Op, *values: object) -> Filter:
        if any(value is None for value in values):
            raise TypeError(f"no value of '{self._name}' compares with None: use is_null() or is_not_null()")
        return _Test(self._name, op, values)

    def __eq__(self, value: object) -> Filter:  # type: ignore[override]
        return self._test(Op.EQUAL, value)

    def __ne__(self, value: object) -> Filter:  # type: ignore[override]
        return self._test(Op.NOT_EQUAL, value)

    def __lt__(self, value: object) -> Filter:
        return self._test(Op.LESS, value)

    def __le__(self, value: object) -> Filter:
        return self._test(Op.LESS_OR_EQUAL, value)

    def __gt__(self, value: object) -> Filter:
        return self._test(Op.GREATER, value)

    def __ge__(self, value: object) -> Filter:
        return self._test(Op.GREATER_OR_EQUAL, value)

    def between(self, low: object, high: object) -> Filter:
        """Both ends are included."""
        return (self >= low) & (self <= high)

    def is_in(self, values: Iterable[object]) -> Filter:
        if isinstance(values, str | bytes):
            raise TypeError("is_in() takes a list of values, not one string")
        return self._test(Op.IN, *values)

    def starts_with(self, prefix: str | bytes) -> Filter:
        return self._test(Op.STARTS_WITH, prefix)

    def is_null(self) -> Filter:
        return self._test(Op.IS_NULL)

    def is_not_null(self) -> Filter:
        return self._test(Op.IS_NOT_NULL)

    def is_nan(self) -> Filter:
        """Selects NaN, which passes no comparison. Apart from this, only is_not_null() is true of it."""
        return self._test(Op.IS_NAN)


# ---- Python values as a column stores them ----

_INTEGERS = ("TINYINT", "SMALLINT", "INT", "BIGINT")
_REALS = ("FLOAT", "DOUBLE")
_BEYOND = 2**127 - 1  # No stored integer is this far from zero.
_LAYOUT_INT64 = 3
_EPOCH = dt.datetime(1970, 1, 1)

# For a column that stores integers, a value is a Fraction, since it may lie between two of them. None means NaN.
_Stored = Fraction | float | bytes | None


def _exact(number: Any, scale: int) -> Fraction | None:
    if isinstance(number, numbers.Rational):
        exact = Fraction(int(number.numerator), int(number.denominator))
    else:
        decimal = number if isinstance(number, Decimal) else Decimal(float(number))
        if decimal.is_nan():
            return None
        if decimal.is_infinite() or (decimal != 0 and decimal.adjusted() > 40):
            return Fraction(_BEYOND if decimal > 0 else -_BEYOND)
        # Whoever compares a DECIMAL with the float 9.99 means 9.99.
        exact = Fraction(repr(float(number)) if scale > 0 and decimal is not number else decimal)
    return Fraction(max(-_BEYOND, min(_BEYOND, exact * 10**scale)))


def _instant(moment: dt.datetime, precision: int) -> Fraction:
    since = dt.datetime.combine(moment.date(), moment.time()) - _EPOCH - (moment.utcoffset() or dt.timedelta())
    nanos = since // dt.timedelta(microseconds=1) * 1000 + getattr(moment, "nanosecond", 0)  # Only pandas has it.
    return Fraction(nanos, 1_000_000 if precision <= 3 else 1000 if precision <= 6 else 1)


def _stored(column: Column, value: Any) -> _Stored:
    kind = column.kind
    is_number = isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)
    is_date = isinstance(value, dt.date) and not isinstance(value, dt.datetime)
    if kind == "BOOLEAN" and isinstance(value, bool):
        return Fraction(value)
    if kind in (*_INTEGERS, "DECIMAL") and is_number:
        return _exact(value, column.scale)
    if kind in _REALS and is_number:
        return None if math.isnan(value) else float(value)
    if kind in ("CHAR", "VARCHAR") and isinstance(value, str):
        return value.encode()
    if kind in ("BINARY", "VARBINARY") and isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if kind == "DATE" and is_date:
        return Fraction((value - _EPOCH.date()).days)
    if kind == "TIME" and isinstance(value, dt.time) and value.tzinfo is None:
        # Only bare files store a time in 64 bits, as nanoseconds.
        return _instant(dt.datetime.combine(_EPOCH, value), 9 if column._layout == _LAYOUT_INT64 else 3)
    if kind == "TIMESTAMP" and is_date:
        return _instant(dt.datetime.combine(value, dt.time()), column.precision)
    if kind in ("TIMESTAMP", "TIMESTAMP_LTZ") and isinstance(value, dt.datetime):
        if (value.utcoffset() is None) == (kind == "TIMESTAMP"):
            return _instant(value, column.precision)
        needed = "without" if kind == "TIMESTAMP" else "with"
        raise TypeError(f"column '{column.name}' is {column.type}, and compares with a datetime {needed} a time zone")
    raise TypeError(f"column '{column.name}' is {column.type}, and does not compare with {value!r}")


# ---- Predicates ----


def position_of(columns: Sequence[Column], name: str) -> int:
    for position, column in enumerate(columns):
        if column.name == name:
            return position
    raise NotFoundError(f"the table has no column {name!r}")


def predicate(condition: Filter, table: Handle, columns: Sequence[Column]) -> Handle:
    if isinstance(condition, _Join):
        return _joined(condition.every, [predicate(part, table, columns) for part in condition.parts])
    if not isinstance(condition, _Test):
        raise TypeError(f"a filter is made with col(), such as col('id') > 5, not {condition!r}")
    position = position_of(columns, condition.column)
    column = columns[position]
    if column.children:
        raise TypeError(f"column '{column.name}' is {column.type}; filters test only scalar columns")
    if condition.op == Op.IS_NAN and column.kind not in _REALS:
        raise TypeError(f"column '{column.name}' is {column.type}, and cannot be NaN")
    values = [_stored(column, value) for value in condition.values]
    if condition.op == Op.STARTS_WITH and not isinstance(values[0], bytes):
        raise TypeError(f"column '{column.name}' is {column.type}; only strings and bytes have a prefix")

    def leaf(op: Op, *operands: _Stored) -> Handle:
        return _leaf(table, position, op, operands)

    if not condition.negated:
        return leaf(condition.op, *values)
    if condition.op == Op.IN:
        return _joined(True, [leaf(Op.NOT_EQUAL, value) for value in values])
    if condition.op == Op.IS_NAN:
        return leaf(Op.GREATER_OR_EQUAL, -math.inf)
    prefix = values[0]
    assert isinstance(prefix, bytes)
    stem = prefix.rstrip(b"\xff")
    beyond = [leaf(Op.GREATER_OR_EQUAL, stem[:-1] + bytes([stem[-1] + 1]))] if stem else []
    return _joined(False, [leaf(Op.LESS, prefix), *beyond])


def _joined(every: bool, parts: Sequence[Handle]) -> Handle:
    join = lib.paimon_predicate_and if every else lib.paimon_predicate_or
    return _native.make(join, lib.paimon_predicate_free, _native.pointers(parts), len(parts))


def _is_storable(value: _Stored) -> bool:
    return value is not None and not (isinstance(value, Fraction) and value.denominator != 1)


def _leaf(table: Handle, position: int, op: Op, values: Sequence[_Stored]) -> Handle:
    if op in (Op.IN, Op.EQUAL) or None in values:
        op, values = Op.IN, [value for value in values if _is_storable(value)]
    elif op == Op.NOT_EQUAL and not _is_storable(values[0]):
        op, values = Op.IS_NOT_NULL, []
    to_integer = math.ceil if op in (Op.LESS, Op.GREATER_OR_EQUAL) else math.floor
    literals = (_native.Literal * len(values))()
    for literal, value in zip(literals, values, strict=True):
        if isinstance(value, Fraction):
            literal.integer[:] = to_integer(value).to_bytes(16, "little", signed=True)
        elif isinstance(value, bytes):
            literal.bytes, literal.size = value, len(value)
        else:
            literal.real = value
    return _native.make(lib.paimon_predicate_new, lib.paimon_predicate_free, table, position, op, literals, len(values))
