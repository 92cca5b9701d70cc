"""Tables that Paimon 0.4 to 0.7 wrote, through fixtures/old/OldTables.java."""

import random
import sqlite3
from datetime import date, timedelta

import pytest

from support import FIXTURES, open_table
from support.filters import assert_filters_match_native

WRITTEN = [(n, run) for run in (0, 1) for n in range(4 * run, 4 * run + 8)]
MERGED = [(n, int(n >= 4)) for n in range(12) if n != 5]


def row(n, run):
    moment = f"2026-01-{n + 2:02} 03:04:05.125"
    return (
        n,
        "odd" if n % 2 else "even",
        f"row {n} of the run {run}" if n % 3 else None,
        f"{1.25 * (n - 3):.2f}",
        f"{1e20 * (n - 3):.3f}",
        str(date(1970, 1, 1) + timedelta(20000 + n)),
        moment,
        f"{moment}{n:03}".rstrip("0"),
        None if n == 2 else f"[{n},{run}]",
    )


@pytest.mark.parametrize(
    "name", ["0.4-orc-key", "0.4-parquet-append", "0.5-avro-key", "0.7-parquet-key", "0.7-orc-append"]
)
def test_rows_and_filters(db, name):
    open_table(db, FIXTURES / "old" / name, options={"decimals": "text"})
    wanted = sorted(MERGED if name.endswith("key") else WRITTEN)
    assert db.execute("SELECT * FROM t ORDER BY id, tags").fetchall() == [row(*pair) for pair in wanted]
    assert db.execute("SELECT count(*) FROM t(1)").fetchone() == (8,)
    assert_filters_match_native(db, random.Random(name))


def test_counted_rows_are_refused(db):
    open_table(db, FIXTURES / "old" / "0.4-counted")
    with pytest.raises(sqlite3.OperationalError, match="write-mode=change-log"):
        db.execute("SELECT count(*) FROM t").fetchall()
