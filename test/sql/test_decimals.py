"""The exact-decimal collation and sum, against Python's decimals."""

import decimal
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import connect

EXACT = decimal.Context(prec=200)
DECIMALS = st.builds(
    lambda n, scale: decimal.Decimal(n).scaleb(-scale, EXACT), st.integers(-(10**38), 10**38), st.integers(0, 38)
)


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(DECIMALS, min_size=1, max_size=8))
def test_order_and_sum(numbers):
    db = connect()
    db.execute("CREATE TABLE d(v TEXT)")
    db.executemany("INSERT INTO d VALUES (?)", [(f"{n:f}",) for n in numbers])
    ordered = db.execute("SELECT v FROM d ORDER BY v COLLATE paimon_decimal")
    assert [decimal.Decimal(v) for (v,) in ordered] == sorted(numbers)
    with decimal.localcontext(EXACT):
        assert db.execute("SELECT paimon_decimal_sum(v) FROM d").fetchone() == (f"{sum(numbers):f}",)


def test_edges(db):
    assert db.execute(
        "SELECT '1.50' = '15e-1' COLLATE paimon_decimal, '9' < 'a' COLLATE paimon_decimal"
    ).fetchone() == (1, 1)
    window = "SELECT paimon_decimal_sum(column1) OVER (ROWS 1 PRECEDING) FROM (VALUES (NULL), ('0.1'), (2), ('-5.0'))"
    assert [v for (v,) in db.execute(window)] == [None, "0.1", "2.1", "-3.0"]
    with pytest.raises(sqlite3.Error, match="'1,5' is not a number"):
        db.execute("SELECT paimon_decimal_sum('1,5')")
