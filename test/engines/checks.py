"""Assertions that the tests beside both engines share."""

import sqlite3
from collections.abc import Iterable

import pytest

from engines.flink import Flink
from engines.spark import Spark
from engines.warehouse import Row, Table
from support.writing import one, run


def assert_both_read(db: sqlite3.Connection, engine: Flink | Spark, table: Table, expected: Iterable[Row]) -> None:
    """The engine and we read exactly these rows, and `paimon_check` finds no fault."""
    wanted = sorted(expected)
    assert sorted(engine.sql(f"SELECT * FROM {table}")) == wanted
    table.open(db, name="checked")
    assert sorted(db.execute("SELECT * FROM checked")) == wanted
    assert one(db, "SELECT paimon_check('checked')") == "[]"


def assert_refused(db: sqlite3.Connection, table: Table, script: str) -> None:
    """The script fails because of the job that made the latest snapshot, and leaves the history as it was."""
    before = table.snapshots()
    with pytest.raises(sqlite3.OperationalError, match=f"{before[-1]['commitUser']}.*force-write"):
        run(db, script)
    if db.in_transaction:
        db.execute("ROLLBACK")
    assert table.snapshots() == before
