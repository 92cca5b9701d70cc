"""Options that choose the partitions of a read, and where a stream scan starts."""

import sqlite3

import pytest

from support.extension import connect, open_table
from support.read_api import Builder, CallError, call
from support.writing import create, rows, run, store_options

LATEST, FROM_SNAPSHOT = 3, 4  # Of paimon_startup.


@pytest.fixture(params=["bucket=-1", "PRIMARY KEY (id, day, city), bucket=2"])
def days(db, tmp_path, request):
    path = create(db, tmp_path / "t", f"id INT, day INT, city STRING, PARTITIONED BY (day, city), {request.param}")
    db.execute("INSERT INTO t VALUES (1, 9, 'a'), (2, 10, 'a'), (3, 10, 'New York'), (4, 2, 'z')")
    return path


def ids(db, source):
    return [row[0] for row in rows(db, source)]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("day=9,city=a", [1]),
        ("city=New York,day=10", [3]),
        (" day = 10 , city = a ; day=2,city=z;", [2, 4]),
        ("day=09,city=a", [1]),
        ("day=7,city=a", []),
        ("day=9", []),  # As in Flink, a column that is left out stands for NULL.
        ("max_pt()", [2]),
        ("MAX_PT()", [2]),
        ("max_two_pt()", [2, 3]),
        ("day=max_pt()", [2, 3]),
        ("day=max_pt(),city=max_pt()", [2]),
        ("day = MAX_PT(), city = Max_Pt()", [2]),
        ("", [1, 2, 3, 4]),
    ],
)
@pytest.mark.parametrize("key", ["scan.partitions", "lookup.dynamic-partition"])
def test_only_the_chosen_partitions_are_read(db, days, key, choice, expected):
    open_table(db, days, "part", options={key: choice})
    assert ids(db, "part") == expected
    assert db.execute("SELECT count(*) FROM part").fetchone() == (len(expected),)
    for row in rows(db) * 2:  # A repeated lookup takes another path.
        found = db.execute("SELECT id FROM part WHERE id = ? AND day = ? AND city = ?", row).fetchall()
        assert found == ([row[:1]] if row[0] in expected else [])
    open_table(db, f"{days}$changes", "changes", options={key: choice})
    assert sorted(row[2] for row in rows(db, "changes")) == expected


def test_a_null_partition_is_chosen_by_its_name(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT, p STRING, PARTITIONED BY (p)")
    db.execute("INSERT INTO t VALUES (1, NULL), (2, 'a')")
    open_table(db, path, "part", options={"scan.partitions": "p=__DEFAULT_PARTITION__"})
    assert ids(db, "part") == [1]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ("days=9", "no partition column 'days'"),
        ("9", "column=value"),
        ("day=x,city=a", "'day', value 'x'"),
        ("city=max_pt()", "leading"),
    ],
)
def test_a_bad_choice_is_named(db, days, choice, cause):
    open_table(db, days, "part", options={"scan.partitions": choice})
    with pytest.raises(sqlite3.OperationalError, match=f"scan.partitions.*{cause}"):
        rows(db, "part")


def test_a_table_without_partitions_has_none_to_choose(db, tmp_path):
    open_table(db, create(db, tmp_path / "t", "id INT"), "part", options={"scan.partitions": "max_pt()"})
    with pytest.raises(sqlite3.OperationalError, match=r"scan\.partitions.*no partitions"):
        rows(db, "part")


def test_a_stored_choice_also_narrows_the_fallback_branch(db, days):
    db.execute("SELECT paimon_create_branch('t', 'other')")
    open_table(db, days, "other", options={"branch": "other"})
    db.execute("INSERT INTO other VALUES (5, 11, 'a'), (6, 12, 'a')")
    db.execute("SELECT paimon_alter('t', ?)", ["SET scan.partitions='day=9,city=a;day=11,city=a'"])
    open_table(db, days, "both", options={"scan.fallback-branch": "other"})
    assert ids(db, "both") == [1, 5]


def test_a_stored_choice_refuses_writes_until_it_is_lifted(db, days):
    db.execute("SELECT paimon_alter('t', 'SET scan.partitions=''max_pt()''')")
    assert ids(db, "t") == [2]
    with pytest.raises(sqlite3.OperationalError, match=r"scan\.partitions"):
        db.execute("DELETE FROM t")
    open_table(db, days, "whole", options={"scan.partitions": ""})
    db.execute("INSERT INTO whole VALUES (5, 11, 'a')")
    assert ids(db, "t") == [5]
    assert ids(db, "whole") == [1, 2, 3, 4, 5]


def test_a_lifted_refusal_outlasts_a_new_schema_but_a_new_one_counts(db, days):
    db.execute("SELECT paimon_alter('t', ?)", ["SET scan.partitions='max_pt()'"])
    open_table(db, days, "whole", options={"scan.partitions": "", "orc.encrypt": ""})
    other = connect()
    open_table(other, days)
    run(db, "BEGIN; INSERT INTO whole VALUES (5, 11, 'a')")
    other.execute("SELECT paimon_alter('t', 'SET snapshot.num-retained.min=5')")
    run(db, "COMMIT; BEGIN; INSERT INTO whole VALUES (6, 11, 'a')")
    other.execute("SELECT paimon_alter('t', ?)", ["SET orc.encrypt='key:id'"])
    with pytest.raises(sqlite3.OperationalError, match=r"orc\.encrypt"):
        db.execute("COMMIT")
    assert ids(other, "t") == [5]
    other.close()


def test_a_copy_follows_the_greatest_partition(db, days):
    open_table(db, days, "part", options={"scan.partitions": "max_pt()"})
    db.execute("SELECT paimon_sync('part', 'copy')")
    assert ids(db, "copy") == [2]
    db.execute("INSERT INTO t VALUES (5, 11, 'a')")
    db.execute("SELECT paimon_sync('part', 'copy')")
    assert ids(db, "copy") == [5]


@pytest.fixture
def history(db, tmp_path):
    """Snapshot N adds the row N, and the first has expired."""
    path = create(db, tmp_path / "t", "id INT")
    run(db, "".join(f"INSERT INTO t VALUES ({number});" for number in range(1, 5)))
    (path / "snapshot/snapshot-1").unlink()
    return path


def follow(path, options, *arguments):
    """The snapshot and the row of each change."""
    builder = Builder.of(f"{path}$changes", options)
    return [(row[0], row[2]) for row in builder.changes(builder.follow(*arguments))]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [(4, 1), (4, 2), (4, 3), (4, 4)]),
        ({"scan.mode": " Latest "}, []),
        ({"log.scan": "latest"}, []),
        ({"scan.mode": "compacted-full"}, [(4, 1), (4, 2), (4, 3), (4, 4)]),
        ({"scan.snapshot-id": 3}, [(3, 3), (4, 4)]),
        ({"scan.snapshot-id": 1}, [(2, 2), (3, 3), (4, 4)]),
        ({"scan.mode": "FROM-SNAPSHOT", "scan.snapshot-id": 5}, []),
        ({"scan.mode": "from-snapshot-full", "scan.snapshot-id": 2}, [(2, 1), (2, 2), (3, 3), (4, 4)]),
        ({"scan.timestamp": "2001-01-01 00:00:00"}, [(2, 2), (3, 3), (4, 4)]),
        ({"scan.mode": "from-timestamp", "log.scan.timestamp-millis": 2**60}, []),
        ({"scan.snapshot-id": 3, "streaming.read.snapshot.delay": "1 d"}, []),
        ({"scan.snapshot-id": 3, "streaming.read.snapshot.delay": "0 s"}, [(3, 3), (4, 4)]),
    ],
)
def test_the_options_say_where_a_stream_starts(history, options, expected):
    assert follow(history, options) == expected


def test_a_stored_mode_counts_and_the_callers_mode_wins(db, history):
    db.execute("SELECT paimon_alter('t', 'SET scan.mode=latest')")
    assert follow(history, {}) == []
    assert follow(history, {}, FROM_SNAPSHOT, 4) == [(4, 4)]
    assert follow(history, {"scan.mode": "default", "scan.snapshot-id": 3}, LATEST) == [(4, 4)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scan.mode": "from-snapshot"}, "scan.snapshot-id"),
        ({"scan.mode": "from-timestamp", "scan.snapshot-id": 2}, "scan.timestamp"),
        ({"scan.mode": "latest", "scan.snapshot-id": 2}, "neither"),
        ({"scan.mode": "incremental"}, "incremental"),
        ({"scan.mode": "lastest"}, "lastest"),
        ({"scan.version": 2}, "scan.version"),
        ({"scan.bounded.watermark": 2}, "scan.bounded.watermark"),
        ({"consumer-id": ""}, "consumer"),
    ],
)
def test_a_start_that_makes_no_sense_is_named(history, options, cause):
    with pytest.raises(CallError, match=cause):
        follow(history, options)


@pytest.mark.parametrize(
    ("suffix", "options", "cause"),
    [
        ("$changes", {"scan.mode": "from-snapshot-full", "scan.snapshot-id": 3}, "only in a stream scan"),
        ("$changes", {"scan.mode": "from-snapshot"}, "scan.snapshot-id"),
        ("$changes", {"scan.snapshot-id": 1}, "has expired"),
        ("$changes", {"scan.snapshot-id": 9}, "does not exist"),
        ("", {"scan.mode": "compacted-full"}, "only in a stream scan"),
        ("", {"scan.mode": "from-snapshot"}, "scan.snapshot-id"),
        ("", {"scan.mode": "from-timestamp"}, "scan.timestamp"),
        ("", {"scan.mode": "incremental"}, "incremental-between"),
    ],
)
def test_a_query_does_not_ignore_a_start(history, suffix, options, cause):
    with pytest.raises(CallError, match=cause):
        Builder.of(f"{history}{suffix}", options).rows()


def test_the_option_names_the_consumer(db, history):
    options = {"consumer-id": "job", "scan.snapshot-id": 2}
    stream = Builder.of(f"{history}$changes", options).follow()
    call("stream_scan_notify_checkpoint_complete", stream, 4)
    open_table(db, f"{history}$consumers", "consumers")
    assert rows(db, "consumers") == [("job", 4)]
    assert follow(history, options) == [(4, 4)]
    assert len(follow(history, options | {"consumer.ignore-progress": "TRUE"})) == 3
    assert len(follow(history, options, 0, 0, "another")) == 3


@pytest.mark.parametrize(
    ("stored", "emptied"),
    [("scan.snapshot-id", "scan.snapshot-id"), ("log.scan.timestamp-millis", "scan.timestamp-millis")],
)
def test_an_empty_value_lifts_only_a_stored_option(db, history, stored, emptied):
    with pytest.raises(sqlite3.OperationalError, match="''"):
        open_table(db, history, "present", options={emptied: ""})
    store_options(history, {stored: "2", "consumer-id": "job"})
    open_table(db, history, "present", options={emptied: ""})
    db.execute("SELECT paimon_consume('present', 'job', 5)")
    db.execute("INSERT INTO present VALUES (5)")
    assert ids(db, "present") == [1, 2, 3, 4, 5]
    assert follow(history, {emptied: ""}) == [(5, 5)]
    assert len(follow(history, {emptied: "", "consumer-id": ""})) == 5


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"scan.mode": "from-snapshot", "scan.snapshot-id": "3"}, [3, 4]),
        ({"scan.mode": "From-Snapshot", "scan.snapshot-id": "1"}, [2, 3, 4]),
        ({"scan.mode": "from-snapshot", "scan.snapshot-id": "5"}, []),
        ({"log.scan": "from-timestamp", "log.scan.timestamp-millis": "1000"}, [2, 3, 4]),
        ({"scan.mode": "from-timestamp", "scan.timestamp": "2999-01-01 00:00:00"}, []),
    ],
)
def test_a_query_of_changes_starts_where_the_stored_mode_says(db, history, options, expected):
    store_options(history, options)
    open_table(db, f"{history}$changes", "changes")
    assert ids(db, "changes") == expected == [snapshot for snapshot, _ in follow(history, {})]
    assert ids(db, "changes WHERE _snapshot_id > 3") == expected[-1:]
    if 2 in expected:  # Moving the start up must not hide that a reader has missed changes.
        with pytest.raises(sqlite3.OperationalError, match="expired"):
            rows(db, "changes WHERE _snapshot_id > 0")
    else:
        assert ids(db, "changes WHERE _snapshot_id > 0") == expected


def test_a_stored_start_does_not_stop_a_second_sync(db, history):
    store_options(history, {"scan.mode": "from-timestamp", "scan.timestamp": "2999-01-01 00:00:00"})
    open_table(db, history, "source")
    db.execute("SELECT paimon_sync('source', 'copy')")
    open_table(db, history, "present", options={"scan.mode": "default", "scan.timestamp": ""})
    db.execute("INSERT INTO present VALUES (5)")
    db.execute("SELECT paimon_sync('source', 'copy')")
    assert ids(db, "copy") == [1, 2, 3, 4, 5]
