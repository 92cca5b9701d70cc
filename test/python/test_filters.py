"""Filters choose the rows that Python's own comparisons choose."""

import datetime as dt
import math
import operator
from decimal import Decimal
from fractions import Fraction
from functools import reduce

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlite_paimon as paimon
import support
from sqlite_paimon import col

INF = math.inf
NOON = dt.datetime(1969, 12, 31, 12)
MICRO = dt.timedelta(microseconds=1)
EAST = dt.timezone(dt.timedelta(hours=5, minutes=30))
# For each type, stored values, and further values to compare them with.
CASES = {
    "BOOLEAN": ([False, True], []),
    "TINYINT": ([-128, 0, 1, 127], [0.5, -0.5, 1.0, 128, -(10**50), INF, Decimal("0.9"), Fraction(1, 3)]),
    "BIGINT": ([-(2**63), 2**53, 2**53 + 1, 2**62, 2**63 - 1], [2.0**53, 2.0**62, 2.0**63, 2**200]),
    "DOUBLE": ([-INF, -0.0, 0.1, 3.0, INF, math.nan], [0, 3]),
    "FLOAT": ([0.5, math.nan], [0.1, 0.5000000001]),
    "DECIMAL(5, 2)": ([Decimal("-0.01"), Decimal("9.99"), Decimal(10)], [10, Decimal("9.991"), Decimal("-0.001")]),
    "DECIMAL(38, 1)": ([Decimal("9" * 37 + ".9"), Decimal("9" * 37 + ".8")], [Decimal("1e999999"), 10**37]),
    "STRING": (["", "a", "a\0", "ab", "é", "\U0010ffff"], ["b"]),
    "BYTES": ([b"", b"a\xff", b"a\xff\x01", b"b", b"\xff"], [b"a"]),
    "DATE": ([dt.date.min, NOON.date(), dt.date.max], [dt.date(1970, 1, 1)]),
    "TIME(3)": ([dt.time(), dt.time(23, 59, 59, 999000)], [dt.time(0, 0, 0, 1), dt.time.max]),
    "TIMESTAMP(0)": ([NOON], [NOON + MICRO, NOON - MICRO]),
    "TIMESTAMP(6)": ([NOON, NOON + MICRO], [dt.datetime.min]),
    "TIMESTAMP(9)": ([NOON, NOON + MICRO], [dt.datetime.max]),
    "TIMESTAMP_LTZ(3)": ([NOON.replace(tzinfo=dt.UTC)], [NOON.replace(hour=17, minute=30, tzinfo=EAST)]),
}


def filled(path, kind, values):
    table = paimon.create_table(path / "t", f"id INT, v {kind}")
    table.write(pa.table({"id": range(len(values)), "v": pa.array(values, pa.schema(table).field("v").type)}))
    return table


def chosen(table, condition):
    return pa.table(table.read(["id"], where=condition))["id"].to_pylist()


@pytest.mark.parametrize("kind", CASES)
def test_every_test_and_its_negation(kind, tmp_path):
    stored, others = CASES[kind]
    table = filled(tmp_path, kind, [*stored, None])
    ordinary = [(i, value) for i, value in enumerate(stored) if value == value]
    for literal in [value for _, value in ordinary] + others:
        tests = [
            (compare(col("v"), literal), [compare(value, literal) for _, value in ordinary])
            for compare in (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
        ]
        tests.append((col("v").is_in([literal, stored[0]]), [value in (literal, stored[0]) for _, value in ordinary]))
        if isinstance(literal, str | bytes):
            tests.append((col("v").starts_with(literal), [value.startswith(literal) for _, value in ordinary]))
        for condition, holds in tests:
            assert chosen(table, condition) == [i for i, _ in ordinary if holds[i]], condition
            assert chosen(table, ~condition) == [i for i, _ in ordinary if not holds[i]], condition
    assert chosen(table, col("v").is_null()) == [len(stored)]
    assert chosen(table, ~col("v").is_null()) == list(range(len(stored)))


def test_nan_passes_only_its_own_test(tmp_path):
    table = filled(tmp_path, "DOUBLE", [1.0, math.nan, None])
    assert (chosen(table, col("v").is_nan()), chosen(table, ~col("v").is_nan())) == ([1], [0])
    for condition in (col("v") == math.nan, col("v") != math.nan, col("id") < math.nan, col("v").is_in([math.nan])):
        assert chosen(table, condition) == chosen(table, ~condition) == []


def test_a_float_stands_for_the_decimal_that_it_prints_as(tmp_path):
    table = filled(tmp_path, "DECIMAL(5, 2)", [Decimal("9.99"), Decimal("10.00")])
    assert chosen(table, col("v") == 9.99) == [0]


def test_a_date_is_its_midnight(tmp_path):
    table = filled(tmp_path, "TIMESTAMP(3)", [NOON, dt.datetime(1970, 1, 1)])
    assert chosen(table, col("v") >= dt.date(1970, 1, 1)) == [1]


def test_a_bare_file_has_finer_times(tmp_path):
    pq.write_table(pa.table({"id": [0, 1], "v": [dt.time(1), dt.time(1, 0, 0, 1)]}), tmp_path / "t.parquet")
    assert chosen(paimon.open_table(tmp_path / "t.parquet"), col("v") > dt.time(1)) == [1]


def test_combinations(tmp_path):
    table = filled(tmp_path, "INT", [0, 1, 2, 3, None])
    assert chosen(table, col("v").between(1, 2) | col("v").is_null()) == [1, 2, 4]
    assert chosen(table, ~((col("v") > 0) & (col("id") < 3))) == [0, 3, 4]
    assert chosen(table, col("v").is_in([])) == []
    assert chosen(table, reduce(operator.or_, (col("v") == n for n in range(3, 1500)))) == [3]


def test_a_filter_prunes():
    orders = paimon.open_table(support.ROOT / "sql" / "warehouse" / "shop.db" / "orders")
    read = orders.read(where=col("day") == dt.date(2026, 9, 28))
    assert pa.table(read).num_rows == read.stats()["rows_returned"] > 0
    assert (read.stats()["partitions_read"], read.stats()["partitions_skipped"] > 0) == (1, True)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: col("id") == "1", "'id' is INT, and does not compare with '1'"),
        (lambda: col("id") == True, "does not compare"),  # noqa: E712
        (lambda: col("id") == None, "is_null"),  # noqa: E711
        (lambda: col("id") == col("id"), "does not compare"),
        (lambda: col("id").is_nan(), "cannot be NaN"),
        (lambda: col("id").starts_with(1), "prefix"),
        (lambda: col("id").is_in("12"), "list of values"),
        (lambda: 1 < col("id") < 3, "between"),
        (lambda: col("at") > NOON, "with a time zone"),
        (lambda: col("day") > NOON, "does not compare"),
        (lambda: col("list").is_null(), "only scalar"),
        (lambda: "id > 1", r"made with col\(\)"),
    ],
)
def test_a_doubtful_filter_is_refused(make, message, tmp_path):
    table = paimon.create_table(tmp_path / "t", "id INT, at TIMESTAMP_LTZ, day DATE, list ARRAY<INT>")
    with pytest.raises(TypeError, match=message):
        table.read(where=make())
