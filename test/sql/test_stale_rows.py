"""Tables on which a careless reader returns stale rows or loses live ones."""

import os
import subprocess
import sys

import pytest

from support import ROOT, fixture_table, open_table


def select(db, case, query, *parameters):
    open_table(db, fixture_table(case))
    return sorted(db.execute(query, parameters))


@pytest.mark.parametrize(("state", "ids"), [("old", []), ("gone", []), ("new", [(1,)]), ("kept", [(3,)])])
def test_filter_on_overwritten_value(db, state, ids):
    assert select(db, "overwritten_value", "SELECT id FROM t WHERE state = ?", state) == ids


def test_key_declared_in_another_order_merges(db):
    rows = select(db, "key_order_differs_from_columns", "SELECT a, b, v FROM t")
    assert len(rows) == len({row[:2] for row in rows}) == 13
    assert [row[:2] for row in rows if row[2] == "second"] == [(0, "z"), (1, "y"), (3, "x"), (9, "a")]


def test_overlapping_files_merge_when_splits_are_tiny(db):
    runs = select(db, "tiny_splits", "SELECT run, min(id), max(id), count(*) FROM t GROUP BY run")
    assert runs == [(0, 0, 7, 8), (1, 8, 18, 11), (2, 19, 24, 6), (3, 50, 54, 5)]


def test_file_moved_up_a_level_is_read(db):
    assert select(db, "file_moved_up_a_level", "SELECT * FROM t") == [(n, int(n == 3)) for n in range(10)]


def test_filters_follow_columns_that_swapped_names(db):
    assert select(db, "swapped_column_names", "SELECT a, b FROM t WHERE a IN (102, 107)") == [(102, 2), (107, 7)]
    assert select(db, "swapped_column_names", "SELECT * FROM t WHERE a = 2") == []


@pytest.mark.parametrize(("column", "base"), [("a", 0), ("b", 100), ("c", 200)])
def test_statistics_for_only_some_columns(db, column, base):
    for n in (2, 7, 12):
        assert select(db, "stats_for_some_columns", f"SELECT a FROM t WHERE {column} = ?", base + n) == [(n,)]


@pytest.mark.parametrize(
    ("case", "moment"),
    [
        ("timestamp_in_finer_unit", "2026-01-02 03:04:02.125"),
        ("timestamp_finer_than_index", "2026-01-02 03:04:05.000001002"),
    ],
)
def test_equality_on_timestamp_stored_in_another_unit(db, case, moment):
    assert select(db, case, "SELECT id FROM t WHERE at = ?", moment) == [(2,)]
    assert {(1,), (3,), (4,)} <= set(select(db, case, "SELECT id FROM t WHERE at != ?", moment))


@pytest.mark.parametrize(("zone", "locale"), [("Asia/Kathmandu", "C"), ("America/Los_Angeles", "de_DE.UTF-8")])
def test_answers_ignore_time_zone_and_locale(zone, locale):
    """A locale that is not installed leaves the process in the C locale."""
    script = """
import contextlib, locale, sys, support, support.fixtures
with contextlib.suppress(locale.Error):
    locale.setlocale(locale.LC_ALL, "")
db = support.connect()
for fixture in map(support.fixtures.load_fixture, sys.argv[1:]):
    support.assert_table_matches(db, support.open_table(db, fixture.table), fixture.latest)
"""
    cases = ["orc_writer_time_zone", "scalars_parquet", "nested_orc", "partition_names_cast", "evolution_casts"]
    environment = os.environ | {"TZ": zone, "LC_ALL": locale, "PYTHONPATH": str(ROOT / "test")}
    child = subprocess.run([sys.executable, "-c", script, *cases], env=environment, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
