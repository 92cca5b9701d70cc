"""Each level of pruning shows in its counter, however the value reaches the query."""

from datetime import date, timedelta

import pytest

from support import fixture_table, native_copy, open_table, scan_stats
from support.extension import literal


def relative_to_today(day):
    return f"date('now', '{(date.fromisoformat(day) - date.today()) // timedelta(1):+} days')"


@pytest.fixture(params=["literal", "parameter", "expression"])
def run(request, db):
    """Runs `SELECT * ... WHERE condition`, checks it against a native copy, and returns the counters."""

    def spell(value):
        if request.param == "parameter":
            return "?"
        text = literal(value) if isinstance(value, str) else str(value)
        return text if request.param == "literal" else f"coalesce(nullif(1, 1), {text})"

    def run(case, condition, *values):
        open_table(db, fixture_table(case))
        native_copy(db)
        where, bound = condition.format(*map(spell, values)), values if request.param == "parameter" else ()
        wanted = db.execute(f"SELECT * FROM native WHERE {where} ORDER BY id", bound).fetchall()
        assert wanted
        assert db.execute(f"SELECT * FROM t WHERE {where} ORDER BY id", bound).fetchall() == wanted
        return scan_stats(db)

    return run


def test_manifests(run):
    stats = run("pruning_append", "day >= {}", "2026-01-05")
    assert (stats["manifests_read"], stats["manifests_skipped"]) == (2, 4)


def test_partitions(run):
    stats = run("pruning_append", "day = {}", "2026-01-03")
    assert (stats["partitions_read"], stats["partitions_skipped"], stats["files_read"]) == (1, 1, 2)


def test_buckets(run):
    stats = run("pruning_keys", "id = {}", 1234)
    assert (stats["buckets_read"], stats["buckets_skipped"]) == (1, 4)


def test_buckets_of_a_list(run):
    assert run("pruning_keys", "id IN ({}, {})", 3, 1500)["buckets_skipped"] >= 3


def test_files(run):
    stats = run("pruning_append", "id BETWEEN {} AND {}", 410, 590)
    assert (stats["files_read"], stats["files_skipped"]) == (1, 11)


@pytest.mark.parametrize(
    ("condition", "value"), [("id = {}", 777), ("name = {}", "n00777"), ("name GLOB {}", "n00777*")]
)
def test_row_groups_and_pages(run, condition, value):
    stats = run("pruning_append", condition, value)
    assert (stats["files_read"], stats["row_groups_read"]) == (1, 1)
    assert stats["row_groups_skipped"] > 0
    assert stats["pages_skipped"] > 0
    assert (stats["rows_read"], stats["rows_skipped"], stats["rows_returned"]) == (25, 2375, 1)


def test_text_from_a_bound_on(run):
    assert run("pruning_append", "name >= {}", "n02300")["files_read"] == 1


def test_rows_are_filtered_in_the_engine(run):
    stats = run("pruning_append", "amount = {}", 3)
    assert stats["rows_read"] > 2000
    assert stats["rows_returned"] == 240


def test_pages_of_overlapping_runs_by_key(run):
    stats = run("pruning_keys", "id = {}", 1002)  # The newer of the two runs that span it lacks it.
    assert stats["files_read"] == 2
    assert stats["rows_read"] <= 2 * 25


def test_a_date_relative_to_today(db):
    open_table(db, fixture_table("pruning_append"))
    # Two days early, so that neither midnight nor the time zone changes which manifests are read.
    first, count = db.execute(
        f"SELECT min(day), count(*) FROM t WHERE day >= max({relative_to_today('2026-01-03')}, '2026-01-05')"
    ).fetchone()
    assert (first, count, scan_stats(db)["manifests_skipped"]) == ("2026-01-05", 800, 4)
    assert db.execute(f"SELECT count(*) FROM t WHERE day >= {relative_to_today('2026-01-20')}").fetchone() == (0,)
    assert scan_stats(db)["manifests_read"] == 0


def test_null_tests(db):
    open_table(db, fixture_table("pruning_append"))
    assert db.execute("SELECT count(*) FROM t WHERE name IS NULL").fetchone() == (0,)
    assert scan_stats(db)["files_read"] == 0
    assert db.execute("SELECT count(*) FROM t WHERE amount IS NULL").fetchone() == (240,)
    assert scan_stats(db)["rows_returned"] == 240


def test_only_the_columns_used_are_read(db):
    open_table(db, fixture_table("pruning_append"))
    db.execute("SELECT paimon_config('cache', 0)")
    pages = []
    for columns in ("id", "id, name, amount"):
        db.execute(f"SELECT {columns} FROM t").fetchall()
        pages.append(scan_stats(db)["pages_read"])
    assert pages[1] == 3 * pages[0] > 0


@pytest.mark.parametrize(
    "query", ["SELECT count(*) FROM t", "SELECT paimon_count('t')", "SELECT paimon_count('main.t')"]
)
def test_counting_opens_no_data_file(db, query):
    open_table(db, fixture_table("pruning_append"))
    assert db.execute(query).fetchone() == (2400,)
    assert scan_stats(db)["files_read"] == 0


def test_counting_merges_keys(db):
    open_table(db, fixture_table("pruning_keys"))
    assert db.execute("SELECT paimon_count('t')").fetchone() == (1990,)


def test_the_plan_is_shown_in_words(db):
    open_table(db, fixture_table("pruning_keys"))
    plans = [
        db.execute(f"EXPLAIN QUERY PLAN SELECT name FROM t WHERE {where}", [1] * where.count("?")).fetchone()[3]
        for where in ("amount > 5 AND name IS NOT NULL", "id = ?", "name = ? COLLATE NOCASE")
    ]
    assert plans[0].endswith("columns name, amount; filter amount > 5 AND name IS NOT NULL")
    assert plans[1].endswith("columns id, name; key lookup id = ?")
    assert plans[2].endswith("columns name; join index on name = ?")
