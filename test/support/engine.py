"""Running a SELECT through paimon_rows, and comparing its rows with those of the SELECT itself."""

import math
import sqlite3
from collections.abc import Sequence
from typing import Any

from support.extension import literal, scan_stats

Rows = list[tuple[Any, ...]]


def rows_call(sql: str, layout: str, parameter_count: int = 0) -> str:
    values = ", ".join(f"?{number + 1}" for number in range(parameter_count))
    pack = f", paimon_parameters({values})" if values else ""
    return f"paimon_rows({literal(sql)}, '{layout}'{pack})"


def through_rows(db: sqlite3.Connection, sql: str, width: int, parameters: Sequence[object] = ()) -> Rows:
    names = [f"v{number + 1}" for number in range(width)]
    query = f"SELECT {', '.join(names)} FROM {rows_call(sql, ' '.join(names), len(parameters))}"
    return db.execute(query, parameters).fetchall()


def is_same_value(a: object, b: object) -> bool:
    """The types must agree. Reals may differ in their last digits, as sums in another order do."""
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-11)
    return type(a) is type(b) and a == b


def assert_same_rows(found: Rows, wanted: Rows, what: object) -> None:
    for found_row, wanted_row in zip(found, wanted, strict=False):
        assert all(map(is_same_value, found_row, wanted_row)), f"{what}: {found_row} is not {wanted_row}"
    assert len(found) == len(wanted), what


def compare(db: sqlite3.Connection, sql: str, *parameters: object) -> dict[str, Any]:
    """Asserts that both ways give the same rows in the same order, and returns the counters of paimon_rows."""
    cursor = db.execute(sql, parameters)
    wanted = cursor.fetchall()
    found = through_rows(db, sql, len(cursor.description), parameters)
    stats = scan_stats(db)
    assert_same_rows(found, wanted, (sql, parameters))
    return stats


def assert_runs(db: sqlite3.Connection, sql: str, *parameters: object) -> dict[str, Any]:
    """The same, and the engine must have run the SELECT."""
    stats = compare(db, sql, *parameters)
    assert (stats["engine_runs"], stats["engine_declines"]) == (1, 0), (sql, stats.get("decline_reason"))
    return stats


def assert_declines(db: sqlite3.Connection, sql: str, *parameters: object) -> str:
    """The same, but the engine must have left the SELECT to SQLite. Returns the reason."""
    stats = compare(db, sql, *parameters)
    assert (stats["engine_runs"], stats["engine_declines"]) == (0, 1), sql
    return str(stats["decline_reason"])
