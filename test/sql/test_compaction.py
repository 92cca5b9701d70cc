"""Automatic compaction and paimon_compact. The interop suite checks the results against Java."""

import json
import random
import sqlite3
import threading
from collections import Counter

import pytest

from support import connect, open_table
from support.extension import literal

KEYED = "id INT NOT NULL, n BIGINT, note STRING, PRIMARY KEY (id)"
UNKEYED = "id INT, n BIGINT, note STRING"
VECTORS = {"deletion-vectors.enabled": True}
SUM = {"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t"


def create(db, path, options=None, columns=KEYED):
    options = {"bucket": 1, **(options or {})} if columns == KEYED else options or {}
    arguments = [literal(path), columns, *(f"{literal(key)}={literal(value)}" for key, value in options.items())]
    db.execute(f"CREATE VIRTUAL TABLE t USING paimon({', '.join(arguments)})")


def load(db, first, last):
    db.execute(
        "WITH RECURSIVE s(i) AS (SELECT ? UNION ALL SELECT i + 1 FROM s WHERE i < ?) "
        "INSERT INTO t SELECT i, 1, hex(randomblob(8)) FROM s",
        [first, last],
    )


def put(db, key, n=1):
    db.execute("INSERT INTO t VALUES (?, ?, 'put')", [key, n])


def compact(db):
    return db.execute("SELECT paimon_compact('t')").fetchone()[0]


def system(db, path, name, columns):
    open_table(db, f"{path}${name}", "system")
    return db.execute(f"SELECT {columns} FROM system").fetchall()


def levels(db, path):
    return sorted(level for (level,) in system(db, path, "files", "level"))


def live_files(db, path):
    return {name for (name,) in system(db, path, "files", "file_path")}


def numbers(db):
    return db.execute("SELECT id, n FROM t ORDER BY id").fetchall()


def stored_files(path):
    return {file for file in path.rglob("*") if file.is_file()}


@pytest.mark.parametrize("trigger", [2, 5])
def test_sorted_runs_stay_bounded(db, path, trigger):
    create(db, path, {"num-sorted-run.compaction-trigger": trigger})
    load(db, 0, 999)
    rng = random.Random(trigger)
    expected = dict.fromkeys(range(1000), 1)
    for step in range(40):
        key = rng.randrange(20)
        if step % 3 == 0:
            db.execute("DELETE FROM t WHERE id = ?", [key])
            expected.pop(key, None)
        else:
            put(db, key, step)
            expected[key] = step
        found = levels(db, path)
        assert found.count(0) + len(set(found) - {0}) <= trigger
        assert numbers(db) == sorted(expected.items())
    compact(db)
    assert system(db, path, "files", "level, record_count") == [(trigger, len(expected))]


def test_write_only_leaves_level_zero_until_asked(db, path):
    create(db, path, {"write-only": True})
    for step in range(8):
        put(db, 1, step)
    assert levels(db, path) == [0] * 8
    assert compact(db) == 9
    assert levels(db, path) == [5]
    assert numbers(db) == [(1, 7)]
    assert compact(db) == 0


def test_an_empty_table_has_nothing_to_compact(db, path):
    create(db, path)
    assert compact(db) == 0


def test_large_files_move_up_without_a_rewrite(db, path):
    create(db, path, {"write-only": True, "compaction.small-file-ratio": 0.00001})
    load(db, 0, 999)
    load(db, 1000, 1999)
    before = live_files(db, path)
    compact(db)
    assert live_files(db, path) == before
    assert levels(db, path) == [5, 5]


@pytest.mark.parametrize(
    "options",
    [
        {"compaction.total-size-threshold": "1 mb"},
        {"compaction.incremental-size-threshold": "1 b"},
        {"compaction.optimization-interval": "1 h"},
        {"full-compaction.delta-commits": 1},
        {"full-compaction.delta-commits": 0},
        {"full-compaction.delta-commits": -1, "changelog-producer": "full-compaction"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_options_that_bring_a_full_compaction_forward(db, path, options):
    create(db, path, options)
    put(db, 1)
    put(db, 1, 2)
    assert levels(db, path) == [5]


def test_a_stream_compacts_fully_every_few_commits(db, path):
    create(db, path, {"changelog-producer": "full-compaction", "full-compaction.delta-commits": 3, "bucket": 4})
    for identifier in range(1, 7):
        db.execute("BEGIN")
        db.execute("SELECT paimon_commit_as('t', 'job', ?)", [identifier])
        put(db, identifier)
        db.execute("COMMIT")
        assert (set(levels(db, path)) == {5}) == (identifier % 3 == 0)


@pytest.mark.parametrize("options", [VECTORS, {"merge-engine": "first-row"}], ids=["vectors", "first-row"])
def test_a_small_commit_is_visible_at_once_and_leaves_large_files_alone(db, path, options):
    create(db, path, options)
    load(db, 0, 49_999)
    large = live_files(db, path)
    for step in range(12):
        put(db, step * 4000, 2)
        put(db, -1 - step, 3)
        assert 0 not in levels(db, path)
    assert large <= live_files(db, path)
    replaced = 12 if options == VECTORS else 0
    assert Counter(n for _, n in numbers(db)) == Counter({1: 50_000 - replaced, 2: replaced, 3: 12})


@pytest.mark.parametrize("options", [VECTORS, {"force-lookup": True}], ids=["vectors", "force-lookup"])
def test_a_lookup_of_many_keys(db, path, options):
    create(db, path, {**SUM, **options, "compaction.size-ratio": -90})
    load(db, 0, 99_999)
    load(db, 30_000, 69_999)
    assert levels(db, path) == [4, 5]
    assert db.execute("SELECT count(*), sum(n), min(id) FILTER (WHERE n = 2) FROM t").fetchall() == [
        (100_000, 140_000, 30_000)
    ]


def test_more_overlapping_files_than_one_merge_takes(db, path):
    create(db, path, {**SUM, "write-only": True, "changelog-producer": "lookup"})
    for _ in range(70):
        put(db, 1)
    assert compact(db) == 72
    assert levels(db, path) == [5]
    assert numbers(db) == [(1, 70)]


@pytest.mark.parametrize(
    "options", [{}, {"num-levels": 2}, {"num-levels": 2, "changelog-producer": "lookup"}, VECTORS], ids=str
)
def test_a_merge_in_several_rounds_keeps_deleted_rows_deleted(db, path, options):
    create(db, path, {"write-only": True, "sequence.field": "n", "rowkind.field": "note", **options})
    db.execute("INSERT INTO t VALUES (1, 100, '-D')")
    for n in range(69):
        db.execute("INSERT INTO t VALUES (1, ?, '+I'), (2, ?, '+I')", [n, n])
    assert numbers(db) == ([] if options is VECTORS else [(2, 68)])
    compact(db)
    assert (numbers(db), levels(db, path)) == ([(2, 68)], [options.get("num-levels", 6) - 1])


def test_postponed_rows_larger_than_memory_keep_their_order(db, path):
    create(db, path, {"bucket": -2, "postpone.default-bucket-num": 3})
    load(db, 0, 39_999)
    db.execute("BEGIN")
    for n in range(5):
        put(db, 7, n)
    db.execute("COMMIT")
    assert numbers(db) == []
    db.execute("SELECT paimon_config('memory', '1 mb')")
    compact(db)
    assert numbers(db) == [(key, 4 if key == 7 else 1) for key in range(40_000)]
    assert sorted(system(db, path, "files", "bucket, level")) == [(0, 5), (1, 5), (2, 5)]


@pytest.mark.parametrize("options", [{}, {"bucket": 1, "bucket-key": "id"}], ids=["unaware", "bucketed"])
def test_small_appends_are_joined_in_order_without_rewriting_a_larger_file(db, path, options):
    create(db, path, options, UNKEYED)
    load(db, 0, 9_999)
    large = live_files(db, path)
    for key in range(10_000, 10_030):
        put(db, key)
        assert large <= live_files(db, path)
        assert len(live_files(db, path)) <= 5
    assert [key for (key,) in db.execute("SELECT id FROM t")] == list(range(10_030))


def test_compaction_keeps_a_column_that_another_connection_added(db, path):
    create(db, path, {"write-only": True})
    put(db, 1)
    other = connect()
    open_table(other, path)
    other.execute("SELECT paimon_alter('t', 'ADD COLUMN extra INT')")
    other.execute("INSERT INTO t VALUES (1, 2, 'other', 3)")
    compact(db)
    assert other.execute("SELECT * FROM t").fetchall() == [(1, 2, "other", 3)]
    other.close()


def test_a_failure_leaves_no_files(db, path):
    create(db, path, {**SUM, "write-only": True, "bucket": 2, "bucket-function.type": "mod"})
    for _ in range(2):
        put(db, 0)
        put(db, 1, 2**62)
    before = stored_files(path)
    with pytest.raises(sqlite3.Error, match="overflows"):
        compact(db)
    assert stored_files(path) == before


def test_expiring_records_is_refused_by_name(db, path):
    create(db, path, {"record-level.expire-time": "1 d", "record-level.time-field": "n"})
    with pytest.raises(sqlite3.Error, match=r"record-level\.expire-time"):
        compact(db)


@pytest.mark.parametrize("options", [{}, VECTORS], ids=["plain", "vectors"])
def test_racing_writers_and_compactions_lose_nothing_and_leave_no_stray_files(db, path, options):
    create(db, path, {**SUM, **options})
    load(db, 0, 999)
    failures = []

    def work(worker):
        connection = connect()
        try:
            open_table(connection, path)
            for step in range(12):
                put(connection, step % 3)
                if worker == 0:
                    compact(connection)
        except sqlite3.Error as error:
            failures.append(error)
        connection.close()

    threads = [threading.Thread(target=work, args=[worker]) for worker in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert failures == []
    assert numbers(db) == [(key, 13 if key < 3 else 1) for key in range(1000)]
    named = set()
    for snapshot in path.glob("snapshot/snapshot-*"):
        open_table(db, f"{path}$files", "past", {"scan.snapshot-id": json.loads(snapshot.read_text())["id"]})
        named |= {name.rsplit("/", 1)[-1] for (name,) in db.execute("SELECT file_path FROM past")}
    assert {file.name for file in path.glob("bucket-0/*")} == named
