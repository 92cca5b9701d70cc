"""One question about lineitem, in a form that SQL engines and read APIs can all answer."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from bench.data import COLUMNS
from bench.harness import Answer
from interop.java_paimon import Condition


@dataclass(frozen=True)
class Query:
    """The sum, over the rows that match, of the product of some columns."""

    factors: Sequence[str]
    where: Sequence[Condition] = ()
    whole_rows: bool = False  # Fetch every column of those rows, and add up afterwards.

    @property
    def columns(self) -> list[str]:
        used = {*self.factors, *(column for column, _, _ in self.where)}
        return [name for name in COLUMNS.names if self.whole_rows or name in used]

    @property
    def sql(self) -> str:
        result = "*" if self.whole_rows else f"sum({' * '.join(self.factors)})"
        terms = " AND ".join(f"{column} {operator} {value!r}" for column, operator, value in self.where)
        return f"SELECT {result} FROM lineitem" + (f" WHERE {terms}" if terms else "")

    def answer(self, result: Iterable[Sequence[Any]]) -> Answer:
        """From the result of `sql`."""
        if not self.whole_rows:
            return first_row(result)
        positions = [COLUMNS.names.index(name) for name in self.factors]
        return (float(sum(math.prod(row[position] for position in positions) for row in result)),)


@dataclass(frozen=True)
class Statement:
    """A question that only SQL engines get. Its answer is one row of numbers."""

    sql: str
    setup: Sequence[str] = ()  # Run first, and not timed.

    def answer(self, result: Iterable[Sequence[Any]]) -> Answer:
        return first_row(result)


def first_row(result: Iterable[Sequence[Any]]) -> Answer:
    return tuple(float(value) for value in next(iter(result)))


def digest(result: Sequence[Sequence[Any]]) -> Answer:
    """The number of rows, and for each column the sum of its numbers or of the lengths of its texts.

    Engines differ in whether a year or a date is text, so digits count as a number and a date as its text.
    """

    def weight(value: Any) -> float:
        if isinstance(value, str | date):
            return float(str(value)) if str(value).isdecimal() else len(str(value))
        return float(value or 0)

    return (float(len(result)), *(math.fsum(map(weight, column)) for column in zip(*result, strict=True)))


def by_key(scale: float) -> Query:
    # TPC-H uses the first eight of every 32 order keys, and every order has a line 1.
    return first_line(round(100_000 * scale) * 32 + 1)


def first_line(order: int) -> Query:
    return Query(["l_partkey"], [("l_orderkey", "=", order), ("l_linenumber", "=", 1)], whole_rows=True)


SUM = Query(["l_partkey"])
Q6 = Query(
    ["l_extendedprice", "l_discount"],
    [
        ("l_shipdate", ">=", "1994-01-01"),
        ("l_shipdate", "<", "1995-01-01"),
        ("l_discount", ">=", 0.05),
        ("l_discount", "<=", 0.07),
        ("l_quantity", "<", 24),
    ],
)
# SQLite fetches every value for this as it does for SELECT *, and Python's cost per row stays out of the time.
EVERY_COLUMN = Statement(f"SELECT {', '.join(f'count({name})' for name in COLUMNS.names)} FROM lineitem")
