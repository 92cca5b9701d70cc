"""$changes and paimon_consume. test/interop/test_changes.py compares the stream with Java's."""

import json
import shutil
import sqlite3

import pytest

from support import ROOT, fixture_table, native_copy, open_table, scan_stats


def open_changes(db, fixture, options=None):
    return open_table(db, f"{fixture_table(fixture)}$changes", "c", options)


def test_the_stream_starts_at_the_earliest_snapshot(db):
    open_changes(db, "history")
    cursor = db.execute("SELECT * FROM c")
    assert [column[0] for column in cursor.description] == ["_snapshot_id", "_row_kind", "id", "run"]
    assert cursor.fetchall() == [(run, "+I", key, run) for run in range(2, 6) for key in (run, run + 1)]


@pytest.mark.parametrize("fixture", ["changelog_input", "changelog_lookup", "deduplicate"])
def test_replaying_the_stream_gives_the_table(db, fixture):
    open_changes(db, fixture)
    open_table(db, fixture_table(fixture))
    last = {row[0]: (kind, tuple(row)) for _, kind, *row in db.execute("SELECT * FROM c")}
    assert {row for kind, row in last.values() if kind[0] == "+"} == set(db.execute("SELECT * FROM t"))


def test_a_bound_reads_only_those_snapshots(db):
    open_changes(db, "history")
    assert db.execute("SELECT id FROM c WHERE _snapshot_id > 2 AND _snapshot_id < 4").fetchall() == [(3,), (4,)]
    assert (scan_stats(db)["manifests_read"], scan_stats(db)["files_read"]) == (1, 1)
    assert db.execute("SELECT id FROM c WHERE _snapshot_id > 5").fetchall() == []


@pytest.mark.parametrize("bound", ["> 0", ">= 1", "= 1", "IN (1, 3)", "BETWEEN 1 AND 3", "> (SELECT 0)"])
def test_an_expired_bound_is_an_error(db, bound):
    open_changes(db, "history")
    with pytest.raises(sqlite3.OperationalError, match=r"snapshot 1 of .* has expired"):
        db.execute(f"SELECT * FROM c WHERE _snapshot_id {bound}").fetchall()


@pytest.mark.parametrize(
    "source",
    [
        "c WHERE _snapshot_id = {0} OR _snapshot_id > 4",
        "c WHERE (_snapshot_id >= {0} AND id = 3) OR (_snapshot_id >= {0} AND run = 4)",
        "c WHERE _snapshot_id >= {0} AND (id = 3 OR run = 4)",
        "c JOIN position ON _snapshot_id >= next",
        "c JOIN position WHERE name = 'mine' AND next <= _snapshot_id AND _row_kind = '+I'",
        "position JOIN c ON _snapshot_id > next - 1 AND _snapshot_id > -run AND _snapshot_id < 5",
    ],
)
def test_an_expired_bound_is_an_error_under_or_and_in_a_join(db, source):
    def read(table, first):
        db.execute("REPLACE INTO position VALUES ('mine', ?)", [first])
        return sorted(db.execute(f"SELECT c.* FROM {source.format(first)}".replace(" c ", f" {table} AS c ", 1)))

    open_changes(db, "history")
    native_copy(db, "c")
    db.execute("CREATE TABLE position(name PRIMARY KEY, next)")
    assert read("c", 2) == read("native", 2) != []
    with pytest.raises(sqlite3.OperationalError, match=r"snapshot 1 of .* has expired"):
        read("c", 1)


@pytest.mark.parametrize("bound", ["1", "_snapshot_id > 0"])
def test_an_or_keeps_the_order_of_the_stream(db, bound):
    open_table(db, f"{ROOT}/sql/warehouse/shop.db/orders$changes", "c")
    native_copy(db, "c")
    query = f"SELECT * FROM {{}} WHERE {bound} AND (_row_kind = '-D' OR status = 'paid')"
    assert db.execute(query.format("c")).fetchall() == db.execute(query.format("native")).fetchall()


def test_a_join_of_two_streams_is_no_scan_for_each_row(db):
    open_changes(db, "history")
    plan = db.execute("EXPLAIN QUERY PLAN SELECT * FROM c AS a JOIN c AS b USING (id) WHERE b._snapshot_id > 2")
    assert "id = ?" in plan.fetchall()[-1][-1]


def test_an_overwrite_is_never_a_silent_gap(db):
    def seen(where):
        return {number for (number,) in db.execute(f"SELECT _snapshot_id FROM c WHERE {where}")}

    open_changes(db, "partition_overwritten")
    assert (seen("1"), seen("_snapshot_id > 2")) == ({1, 3}, {3})
    with pytest.raises(sqlite3.OperationalError, match=r"snapshot 2 .* overwrite.*streaming-read-overwrite"):
        seen("_snapshot_id > 0")
    for option, expected in ((False, {1, 3}), (True, {1, 2, 3})):
        open_changes(db, "partition_overwritten", {"streaming-read-overwrite": option})
        assert seen("_snapshot_id > 0") == expected


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM {0}",
        "SELECT _snapshot_id FROM {0} WHERE _row_kind = '-D'",
        "SELECT * FROM {0} WHERE _snapshot_id = 4 OR id = 1002 OR _snapshot_id = 2",
        "SELECT * FROM {0} WHERE status = 'paid' AND day = '2026-09-29' AND _snapshot_id != 3",
        "SELECT a.id, b._row_kind FROM {0} AS a LEFT JOIN {0} AS b ON a.id = b.id AND a._snapshot_id < b._snapshot_id",
    ],
)
def test_queries_answer_as_on_a_copy(db, query):
    open_table(db, f"{ROOT}/sql/warehouse/shop.db/orders$changes", "c")
    native_copy(db, "c")
    expected = sorted(db.execute(query.format("native")), key=repr)
    assert expected
    assert sorted(db.execute(query.format("c")), key=repr) == expected


def test_consumers(db, tmp_path):
    path = shutil.copytree(fixture_table("history"), tmp_path / "table")
    open_table(db, path)
    for position in (2, 6, 4):
        assert db.execute("SELECT paimon_consume('t', 'mine', ?)", [position]).fetchone() == (position,)
        assert json.loads((path / "consumer" / "consumer-mine").read_text()) == {"nextSnapshot": position}
    assert (path / "consumer" / "consumer-mine").read_text() == (path / "consumer" / "consumer-mirror").read_text()
    refusals = [("mine", 1, "expired"), ("mine", 7, "latest is 5"), ("mine", 0, "start at 1"), ("mine", "x", "takes")]
    for name, position, words in [*refusals, ("a/b", 3, "name of a consumer"), (None, 3, "takes")]:
        with pytest.raises(sqlite3.OperationalError, match=words):
            db.execute("SELECT paimon_consume('t', ?, ?)", [name, position])
    open_table(db, path, options={"readonly": True})
    with pytest.raises(sqlite3.OperationalError, match="readonly"):
        db.execute("SELECT paimon_consume('t', 'mine', 3)")
