"""A long scan hands dates and recurring strings to SQLite without copying them. They must be right, and last."""

from datetime import date, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import open_table

ROWS = 80_000


def open_column(db, folder, values, name="t", **options):
    pq.write_table(pa.table({"v": values}), folder / f"{name}.parquet", **options)
    open_table(db, folder / f"{name}.parquet", name)


@pytest.fixture(params=["UTF-8", "UTF-16le"])
def db(request, db):
    db.execute(f"PRAGMA encoding = '{request.param}'")
    return db


def test_every_date_of_two_centuries(db, tmp_path):
    days = [None if n % 97 == 0 else date(1890, 1, 1) + timedelta(n) for n in range(ROWS)] + [date.min, date.max]
    open_column(db, tmp_path, days)
    for _ in range(2):
        assert [v for (v,) in db.execute("SELECT v FROM t")] == [day and day.isoformat() for day in days]


def test_awkward_entries_of_a_dictionary(db, tmp_path):
    entries = ["", "a", "a\0b", "a\0", "\0", None, "é" * 32, "x" * 64, "x" * 65, "y" * 1000]
    values = [entries[n % len(entries)] for n in range(ROWS)]
    open_column(db, tmp_path, values)
    assert [v for (v,) in db.execute("SELECT v FROM t")] == values


def test_a_dictionary_with_no_bytes(db, tmp_path):
    open_column(db, tmp_path, [""] * 1000)
    assert db.execute("SELECT v FROM t").fetchall() == [("",)] * 1000


@pytest.mark.parametrize("width", [4, 60])
def test_more_dictionaries_than_are_kept(db, tmp_path, width):
    values = [f"{n // 2000 * 120 + n % 120:0{width}}" for n in range(ROWS)]
    open_column(db, tmp_path, values, row_group_size=2000)
    assert [v for (v,) in db.execute("SELECT v FROM t")] == values
    assert db.execute("SELECT min(+v), max(+v) FROM t").fetchone() == (min(values), max(values))


def test_values_outlive_their_batch_and_their_cursor(db, tmp_path):
    values = [f"{n // 4000:02}-{n % 3}" for n in range(ROWS)]
    open_column(db, tmp_path, values, row_group_size=4000)
    query = """WITH bounds(b) AS (VALUES ('00'), ('07'), ('19'))
        SELECT (SELECT min(+v) FROM t WHERE +v > b), (SELECT max(+v) FROM t WHERE +v < b) FROM bounds"""
    assert db.execute(query).fetchall() == [("00-0", None), ("07-0", "06-2"), ("19-0", "18-2")]
