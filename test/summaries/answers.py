"""Running a query in several ways, and telling whether the answers are the same."""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from summaries.expressions import literal
from summaries.queries import Parameters, Query
from summaries.tables import Value

Row = Sequence[Value]

# How far a sum of reals may be off, as a share of the sum of their absolute values.
_TOLERANCE = 1e-11


@dataclass(frozen=True)
class Answer:
    names: Sequence[str] = ()
    rows: Sequence[Row] = ()
    error: str | None = None


def answer(db: sqlite3.Connection, sql: str, parameters: Parameters = ()) -> Answer:
    try:
        cursor = db.execute(sql, parameters)
        return Answer([column[0] for column in cursor.description], cursor.fetchall())
    except sqlite3.Error as error:
        return Answer(error=str(error))


def plain_answers(db: sqlite3.Connection, sql: str, parameters: Parameters = ()) -> Iterator[Answer]:
    """The answer of plain SQL, and then the one in the order of a scan if plain SQL did not scan.

    SQLite may look up each branch of an OR in turn. Whether it does depends on what the connection has read before,
    so plain SQL gives such rows in either order. A further branch that is false and cannot be looked up forces a scan.
    """
    first = answer(db, sql, parameters)
    yield first
    if any(step[-1] == "MULTI-INDEX OR" for step in answer(db, f"EXPLAIN QUERY PLAN {sql}", parameters).rows):
        yield replace(answer(db, sql.replace(" OR ", " OR +0 OR "), parameters), names=first.names)


def rewritten(db: sqlite3.Connection, sql: str) -> str:
    return str(db.execute("SELECT paimon_rewrite(?)", (sql,)).fetchone()[0])


def through_view(db: sqlite3.Connection, sql: str) -> Answer:
    """The answer of a paimon_query table. A table's columns cannot share a name, so it may rename such ones."""
    try:
        db.execute(f"CREATE VIRTUAL TABLE temp.report USING paimon_query({literal(sql)})")
    except sqlite3.Error as error:
        return Answer(error=str(error))
    found = answer(db, "SELECT * FROM report")
    db.execute("DROP TABLE report")
    return found


def _sort_key(query: Query, row: Row) -> tuple[list[str], list[tuple[bool, float]]]:
    exact = [repr(value) for value, is_inexact in zip(row, query.inexact, strict=True) if not is_inexact]
    sums = [value for value, is_inexact in zip(row, query.inexact, strict=True) if is_inexact]
    return exact, [(value is None, float(f"{float(value or 0):.9g}")) for value in sums]


def _is_close(expected: Value, found: Value, magnitude: Value) -> bool:
    """Whether two sums differ only as the order of adding can explain. Near infinity it can explain anything."""
    if not isinstance(magnitude, float) or math.isinf(magnitude):
        return not isinstance(expected, int) and not isinstance(found, int)
    return isinstance(expected, float) and isinstance(found, float) and abs(expected - found) <= _TOLERANCE * magnitude


def difference(db: sqlite3.Connection, query: Query, expected: Answer, found: Answer) -> str | None:
    """Says how `found` differs from what plain SQL gave. Values are compared by repr, which shows types and -0.0."""
    if expected.error or found.error:
        return None if expected.error == found.error else f"the error {found.error!r}, not {expected.error!r}"
    if expected.names != found.names:
        return f"the names {found.names}, not {expected.names}"
    if len(expected.rows) != len(found.rows):
        return f"{len(found.rows)} rows, not {len(expected.rows)}: {found.rows[:5]}, not {expected.rows[:5]}"
    if repr(expected.rows) == repr(found.rows):
        return None

    magnitudes = answer(db, query.magnitudes_sql).rows if any(query.inexact) else expected.rows
    if not query.is_ordered:
        # Rows may agree in all their exact columns, so each sum gets the largest magnitude of its column.
        largest = [
            max(math.inf if size is None else size for size in sizes) if is_inexact else None
            for is_inexact, sizes in zip(query.inexact, zip(*magnitudes, strict=True), strict=True)
        ]
        magnitudes = [largest] * len(expected.rows)
        expected = replace(expected, rows=sorted(expected.rows, key=lambda row: _sort_key(query, row)))
        found = replace(found, rows=sorted(found.rows, key=lambda row: _sort_key(query, row)))
    for number, (wanted, given, sizes) in enumerate(zip(expected.rows, found.rows, magnitudes, strict=True)):
        for one, other, size, is_inexact in zip(wanted, given, sizes, query.inexact, strict=True):
            if repr(one) != repr(other) and not (is_inexact and _is_close(one, other, size)):
                return f"row {number} is {given}, not {wanted}"
    return None
