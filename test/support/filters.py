"""Checks that pushdown changes no answer, by asking a Paimon table and its native copy the same."""

import random
import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import Any

from support.extension import native_copy, quote

_COMPARISONS = ("= ?", "< ?", "<= ?", "> ?", ">= ?", "!= ?", "IN (?, ?)", "BETWEEN ? AND ?", "IS NULL", "IS NOT NULL")


def assert_same_answer(
    db: sqlite3.Connection, query: str, parameters: Sequence[Any] = (), table: str = "t", native: str = "native"
) -> None:
    """Runs `query`, in which {} stands for the table, on both tables. Rows may come in any order."""
    found = Counter(db.execute(query.replace("{}", quote(table)), parameters))
    wanted = Counter(db.execute(query.replace("{}", quote(native)), parameters))
    if found != wanted:
        missing, extra = list(wanted - found)[:3], list(found - wanted)[:3]
        raise AssertionError(f"{query} with {parameters}: missing {missing!r:.800}, extra {extra!r:.800}")


def assert_filters_match_native(db: sqlite3.Connection, rng: random.Random, table: str = "t", rounds: int = 3) -> None:
    """Reads each column alone, and filters on it by values that it holds."""
    native = native_copy(db, table)
    cursor = db.execute(f"SELECT * FROM {quote(native)}")
    columns, rows = [quote(column[0]) for column in cursor.description], cursor.fetchall()
    assert_same_answer(db, "SELECT count(*) FROM {}", (), table, native)
    for position, column in enumerate(columns):
        assert_same_answer(db, f"SELECT {column} FROM {{}}", (), table, native)
        values = [row[position] for row in rows] or [0]
        for comparison in ("= ?", *rng.sample(_COMPARISONS, rounds)):
            query = f"SELECT {rng.choice(('*', rng.choice(columns)))} FROM {{}} WHERE {column} {comparison}"
            assert_same_answer(db, query, rng.choices(values, k=comparison.count("?")), table, native)
