"""Pushdown changes speed and nothing else: edge values against every kind of column."""

import math
import operator
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import ROOT, native_copy, open_table

BIG = 2**63
COLUMNS = {
    "int8": pa.array([-128, -1, 0, 5, 127, None], pa.int8()),
    "int64": pa.array([-BIG, 0, 5, 2**53, 2**53 + 1, BIG - 1, None]),
    "float": pa.array([-math.inf, -0.0, 0.1, 5.0, 2.0**24, math.nan, math.inf, None], pa.float32()),
    "double": pa.array([-math.inf, 0.0, 0.1, 5.0, 2.0**53, 2.0**63, math.nan, None]),
    "decimal": pa.array([Decimal("-0.05"), Decimal("0.1"), Decimal(5), None], pa.decimal128(15, 2)),
    "wide": pa.array([Decimal("0.1"), Decimal("0.10000000000000000001"), Decimal(5), None], pa.decimal128(38, 20)),
    "whole": pa.array([5, BIG - 1, 2**53 + 1, -BIG, None], pa.decimal128(38, 0)),
    "text whole": pa.array([5, BIG - 1, BIG, BIG + 1, 1 - 10**38, 10**38 - 1, None], pa.decimal128(38, 0)),
    "text cents": pa.array([Decimal("-0.05"), Decimal("0.1"), 5, 2**53, 2**53 + 1, None], pa.decimal128(38, 2)),
    "text": pa.array(["", "5", "05", "5.0", "a", "A", "a ", "a\0b", "é", "\U0001f600", "2026-01-02", None]),
    "blob": pa.array([b"", b"5", b"a", b"a\0", b"\xff", None]),
    "date": pa.array([-800000, -719528, 0, 20455, 20456, 2932896, 2932897, None], pa.date32()),
    "time": pa.array([0, 11045000, 11045250, 86399999, None], pa.time32("ms")),
    "stamp": pa.array([-1, 0, 1767323045000000, 1767323045250000, 2**62, None], pa.timestamp("us")),
}
VALUES = [None, -BIG, BIG - 1, 0, 5, 2**53 + 1, 2**24 + 1, 300, 0.1, -0.05, 5.5, 2.0**63, math.inf, -1e38, b"a", b""]
VALUES += ["", "5", " 5.0 ", "a", "a\0", "é", "+", "-1", "2026", "2026-01", "2026-01-02", "2026-01-02T", "9999-12-31"]
VALUES += ["+10000-01-01", "03:04:05", "03:04:05.250", "2026-01-02 03:04:05", "2026-01-02 03:04:05.25"]
VALUES += ["3:04:05", "2026-01-02T03:04:05.250Z", "2026-01-02 04:04:05+01:00", "2026-1-2 00:00", "-0221-09-04T00:00"]
VALUES += ["9999-12-31 23:30:00-01:00", "9007199254740993.00", "9223372036854775809", "1e-1"]
CONDITIONS = [f"c {op} {{0}}" for op in ("=", "!=", "<", "<=", ">", ">=", "IS", "IS NOT", "GLOB")]
CONDITIONS += ["c IN ({0}, 5, 'a')", "c GLOB {0} || '*'", "c < {0} COLLATE NOCASE", "{0} = c", "{0} > c", "{0} <= c"]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le"])
@pytest.mark.parametrize("column", COLUMNS)
def test_agrees_with_a_native_table(db, tmp_path, column, encoding):
    db.execute(f"PRAGMA encoding='{encoding}'")
    values = COLUMNS[column]
    pq.write_table(pa.table({"c": values, "n": range(len(values))}), tmp_path / "t.parquet", row_group_size=2)
    open_table(db, tmp_path / "t.parquet", options={"decimals": "text"} if column.startswith("text ") else {})
    native_copy(db)
    db.execute("CREATE TABLE l(number NUMERIC, text TEXT)")
    for value in VALUES:
        if column.startswith("text ") and value == 2.0**63:
            continue  # As a literal it has 19 digits, and is refused.
        db.execute("DELETE FROM l")
        db.execute("INSERT INTO l VALUES (?1, ?1)", (value,))
        spelled = db.execute("SELECT quote(?)", (value,)).fetchone()[0].replace("Inf", "9e999")
        for condition in CONDITIONS:
            for operand in (spelled, ":v", "l.number", "l.text"):
                query = f"SELECT n FROM l CROSS JOIN {{}} WHERE {condition.format(operand)} ORDER BY n"
                got, wanted = (db.execute(query.format(t), {"v": value}).fetchall() for t in ("t", "native"))
                assert got == wanted, (query, value)


EDGES = [sign * (edge + step) for edge in (2**53, 2**62, BIG) for step in (-1025, -2, -1, 0, 1, 2) for sign in (1, -1)]
EDGE_INTEGERS = [n for n in EDGES if -BIG <= n < BIG]
EDGE_REALS = [*sorted({float(n) for n in EDGES}), -0.5, -0.0, 0.5, 1.0, 2.0**64, math.inf, -math.inf]
OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@pytest.mark.parametrize(
    ("values", "kind"),
    [(EDGE_INTEGERS, pa.int64()), (EDGE_INTEGERS, pa.decimal128(19, 0)), (EDGE_REALS, pa.float64())],
)
def test_integers_and_doubles_compare_exactly(db, tmp_path, values, kind):
    """Python compares them exactly. SQLite does not test a row against a literal again, so our answer shows."""
    pq.write_table(pa.table({"c": pa.array(values, kind), "n": range(len(values))}), tmp_path / "t.parquet")
    open_table(db, tmp_path / "t.parquet")
    rowids = [rowid for (rowid,) in db.execute("SELECT rowid FROM t ORDER BY n")]
    for value in [*EDGE_INTEGERS, *EDGE_REALS]:
        spelled = repr(value).replace("inf", "9e999")
        assert db.execute(f"SELECT {spelled}").fetchone() == (value,)
        for name, holds in OPERATORS.items():
            for column, stored in (("c", values), ("rowid", rowids)):
                for operand in (spelled, ":v"):
                    query = f"SELECT n FROM t WHERE {column} {name} {operand} ORDER BY n"
                    wanted = [(n,) for n, held in enumerate(stored) if holds(held, value)]
                    assert db.execute(query, {"v": value}).fetchall() == wanted, (query, value)


def test_no_comparison_relies_on_long_double():
    """It is no wider than a double on Apple Silicon and with MSVC, so a test on x86-64 would not show the fault."""
    sources = [path for folder in ("engine", "ext") for path in (ROOT / folder).rglob("*.[ch]")]
    assert [path.name for path in sources if "long double" in path.read_text("utf-8")] == []
