"""Being a guest in the table of a streaming job. test/engines has the same beside a running Flink."""

import json
import os
import shutil
import sqlite3
import time

import pytest

from support import ROOT, connect, open_table
from support.writing import create, edit_snapshot, files, numbered, one, rows, run

BATCH = 2**63 - 1
MINUTE = 60
HOUR = 60 * MINUTE
KEYED = "id INT, n INT, PRIMARY KEY (id), bucket=1"
APPEND = "id INT, n INT"
ORDERED = f"{KEYED}, 'sequence.snapshot-ordering'=true, 'write-only'=true"
CHANGES = {
    "insert": "INSERT INTO t VALUES (9, 9)",
    "update": "UPDATE t SET n = 9 WHERE id = 1",
    "delete": "DELETE FROM t WHERE id = 1",
    "overwrite": "BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES (9, 9); COMMIT",
    "compact": "SELECT paimon_compact('t')",
    "rollback": "SELECT paimon_rollback('t', 1)",
}


def job_commits(path, identifier, age=0, user="the-job", row=None):
    """Commits a row, and signs the snapshots as a Java program would have, `age` seconds ago."""
    before = {snapshot["id"] for snapshot in numbered(path, "snapshot")}
    db = connect()
    open_table(db, path, options={"force-write": True})
    db.execute("INSERT INTO t VALUES (?, 0)", (row or identifier,))
    db.close()
    for number in {snapshot["id"] for snapshot in numbered(path, "snapshot")} - before:
        edit_snapshot(
            path,
            number,
            commitUser=user,
            commitIdentifier=identifier,
            timeMillis=int((time.time() - age) * 1000),
            writerVersion="java-2.1.0",
            properties=None,
        )


def owned(db, tmp_path, layout=KEYED, ages=(2, 0)):
    path = create(db, tmp_path / "t", layout)
    for identifier, age in enumerate(ages, 1):
        job_commits(path, identifier, age)
    return path


def is_refused(db, script):
    try:
        run(db, script)
    except sqlite3.OperationalError as error:
        db.rollback()
        if "a streaming job is writing" not in str(error):
            raise
        return True
    return False


def ids(path):
    return [snapshot["id"] for snapshot in numbered(path, "snapshot")]


@pytest.mark.parametrize(
    ("layout", "allowed"),
    [
        (KEYED, set()),
        ("id INT, n INT, PRIMARY KEY (id)", set()),
        (f"{KEYED}, 'deletion-vectors.enabled'=true", set()),
        (f"{KEYED}, 'write-only'=true", set()),
        (APPEND, {"insert"}),
        (f"{APPEND}, 'deletion-vectors.enabled'=true", {"insert"}),
        (ORDERED, {"insert", "update", "delete", "compact"}),
    ],
)
@pytest.mark.parametrize("change", CHANGES)
def test_what_an_active_job_rules_out(db, tmp_path, layout, allowed, change):
    path = owned(db, tmp_path, layout)
    before = files(path)
    assert is_refused(db, CHANGES[change]) == (change not in allowed)
    assert (files(path) == before) == (change not in allowed)


def test_the_message_says_who_committed_when_and_what_to_do(db, tmp_path):
    path = owned(db, tmp_path)
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(numbered(path, "snapshot")[-1]["timeMillis"] // 1000))
    with pytest.raises(sqlite3.OperationalError, match=f"'the-job' committed snapshot 2 at {when} UTC. Stop the job"):
        db.execute(CHANGES["insert"])


@pytest.mark.parametrize("change", CHANGES)
def test_force_write_overrides(db, tmp_path, change):
    path = owned(db, tmp_path)
    before = ids(path)
    open_table(db, path, options={"force-write": True})
    run(db, CHANGES[change])
    assert ids(path) != before


def test_force_write_is_not_stored_for_others(db, tmp_path):
    path = create(db, tmp_path / "t", f"{KEYED}, 'force-write'=true")
    job_commits(path, 1)
    open_table(db, path)
    assert is_refused(db, CHANGES["insert"])


def test_a_mode_is_safe_only_if_the_job_has_it_too(db, tmp_path):
    path = owned(db, tmp_path)
    open_table(db, path, options={"write-only": True})
    assert is_refused(db, CHANGES["insert"])


@pytest.mark.parametrize(
    ("interval", "silence", "active"),
    [
        (2, 9 * MINUTE, True),
        (2, 11 * MINUTE, False),
        (HOUR, 9 * HOUR, True),
        (HOUR, 11 * HOUR, False),
        (2, -HOUR, True),  # Its clock is ahead of ours.
    ],
)
def test_a_job_is_active_for_ten_intervals_and_ten_minutes(db, tmp_path, interval, silence, active):
    owned(db, tmp_path, ages=[silence + i * interval for i in (3, 2, 1, 0)])
    assert is_refused(db, CHANGES["insert"]) == active


def test_one_long_pause_is_not_the_usual_interval(db, tmp_path):
    owned(db, tmp_path, ages=[100 * HOUR, HOUR + 4, HOUR + 2, HOUR])
    assert not is_refused(db, CHANGES["insert"])


@pytest.mark.parametrize("expiry", [f"{CHANGES['insert']};" * 12, "SELECT paimon_expire('t', 1)"])
def test_our_expiry_does_not_make_a_slow_job_seem_stopped(db, tmp_path, expiry):
    owned(db, tmp_path, APPEND, ages=[7 * HOUR, 5 * HOUR, 3 * HOUR, 1.5 * HOUR])
    run(db, expiry)
    assert is_refused(db, CHANGES["delete"])


@pytest.mark.parametrize(("silence", "removed"), [(0, 1), (HOUR, 2)])
def test_files_that_an_active_job_may_yet_commit_are_no_orphans(db, tmp_path, silence, removed):
    path = owned(db, tmp_path, ages=[silence])
    for age in 2 * MINUTE, 2 * HOUR:
        file = path / "bucket-0" / f"data-{age}.parquet"
        file.touch()
        os.utime(file, (time.time() - age,) * 2)
    assert one(db, "SELECT paimon_remove_orphans('t', '1 min') ->> 'files'") == removed
    assert (path / "bucket-0" / "data-120.parquet").exists() == (removed == 1)


def test_a_branch_that_a_job_writes_to_is_not_deleted(db, tmp_path):
    path = create(db, tmp_path / "t", KEYED)
    db.execute("SELECT paimon_create_branch('t', 'busy')")
    open_table(db, path, "busy", {"branch": "busy"})
    db.execute("INSERT INTO busy VALUES (1, 0)")
    edit_snapshot(path / "branch" / "branch-busy", 1, commitIdentifier=1, writerVersion="java-2.1.0")
    assert is_refused(db, "SELECT paimon_delete_branch('t', 'busy')")
    open_table(db, path, options={"force-write": True})
    assert not is_refused(db, "SELECT paimon_delete_branch('t', 'busy')")


def test_a_job_that_ended_its_stream_owns_nothing(db, tmp_path):
    path = owned(db, tmp_path)
    job_commits(path, BATCH, row=3)
    assert not is_refused(db, CHANGES["insert"])


def test_later_commits_of_others_do_not_hide_the_job(db, tmp_path):
    path = owned(db, tmp_path, APPEND)
    for row in range(10, 13):
        job_commits(path, BATCH, user=f"batch-{row}", row=row)
        db.execute("INSERT INTO t VALUES (?, 1)", (row,))
    assert is_refused(db, CHANGES["delete"])


def test_a_job_that_starts_during_a_transaction_stops_its_commit(db, tmp_path):
    path = create(db, tmp_path / "t", KEYED)
    run(db, f"BEGIN; {CHANGES['insert']}")
    job_commits(path, 1)
    assert is_refused(db, "COMMIT")
    assert rows(db) == [(1, 0)]


@pytest.mark.parametrize("then", ["SELECT 1", "SELECT paimon_delete_tag('t', 'now')"])
def test_a_branch_is_not_owned_by_the_job_on_main(db, tmp_path, then):
    path = owned(db, tmp_path)
    run(db, f"SELECT paimon_create_tag('t', 'now'); SELECT paimon_create_branch('t', 'trial', 'now'); {then}")
    open_table(db, path, options={"branch": "trial"})
    db.execute(CHANGES["insert"])
    assert rows(db) == [(1, 0), (2, 0), (9, 9)]


def test_our_own_commit_users_lock_nobody_out(db, tmp_path):
    create(db, tmp_path / "t", KEYED)
    run(db, "BEGIN; SELECT paimon_commit_as('t', 'till', 1); INSERT INTO t VALUES (1, 0); COMMIT")
    assert not is_refused(db, CHANGES["update"])


def test_nor_do_those_of_the_first_release(db, tmp_path):
    path = shutil.copytree(ROOT / "test" / "compat" / "0.1.0" / "orders", tmp_path / "t")
    last = numbered(path, "snapshot")[-1]
    assert "writerVersion" not in last
    edit_snapshot(path, last["id"], commitUser="till", commitIdentifier=7, timeMillis=int(time.time() * 1000))
    open_table(db, path)
    assert not is_refused(db, "DELETE FROM t")


def test_a_java_job_that_stamps_no_version_is_an_owner(db, tmp_path):
    path = shutil.copytree(ROOT / "test" / "fixtures" / "deduplicate" / "table", tmp_path / "t")
    last = numbered(path, "snapshot")[-1]["id"]
    edit_snapshot(path, last, commitIdentifier=7, timeMillis=int(time.time() * 1000), writerVersion=None)
    open_table(db, path)
    assert is_refused(db, "DELETE FROM t")


@pytest.mark.parametrize("layout", [KEYED, APPEND])
def test_nothing_is_compacted_unasked_while_a_job_may_resume(db, tmp_path, layout):
    path = owned(db, tmp_path, layout, ages=[HOUR])
    for i in range(12):
        db.execute("INSERT INTO t VALUES (1, ?)", (i,))
    assert {snapshot["commitKind"] for snapshot in numbered(path, "snapshot")} == {"APPEND"}
    assert one(db, "SELECT paimon_compact('t')") == 14


def test_rows_still_become_visible_with_deletion_vectors(db, tmp_path):
    owned(db, tmp_path, f"{KEYED}, 'deletion-vectors.enabled'=true", ages=[HOUR])
    for i in range(12):
        db.execute("UPDATE t SET n = n + 1")
        assert rows(db) == [(1, i + 1)]


@pytest.mark.parametrize("options", [{}, {"force-write": True}])
def test_expiry_by_options_keeps_the_last_commit_of_a_job(db, tmp_path, options):
    layout = f"{KEYED}, 'snapshot.num-retained.min'=3, 'snapshot.num-retained.max'=3"
    path = owned(db, tmp_path, layout, ages=[HOUR + 2, HOUR + 1, HOUR])
    open_table(db, path, options=options)
    for i in range(5):
        db.execute("INSERT INTO t VALUES (1, ?)", (i,))
    db.execute("SELECT paimon_expire('t')")
    assert ids(path) == [3, 4, 5, 6, 7, 8]
    assert rows(db, "t(3)") == [(1, 0), (2, 0), (3, 0)]


def test_expiry_to_a_count_lets_go_of_a_job_once_it_has_stopped(db, tmp_path):
    path = owned(db, tmp_path, APPEND)
    run(db, f"{CHANGES['insert']}; {CHANGES['insert']}; SELECT paimon_expire('t', 1)")
    assert ids(path) == [2, 3, 4]
    edit_snapshot(path, 2, timeMillis=int((time.time() - HOUR) * 1000))
    db = connect()
    open_table(db, path)
    run(db, f"SELECT paimon_expire('t', 1); {CHANGES['insert']}")
    assert ids(path)[0] == 4
    assert "sqlite-paimon.owners" not in json.dumps(numbered(path, "snapshot")[-1])


@pytest.mark.parametrize("listed", ["x", "1", "1:2,", "99:1", "1:99999999999999999999"])
def test_a_damaged_list_of_owners_is_named(db, tmp_path, listed):
    path = create(db, tmp_path / "t", KEYED)
    run(db, f"{CHANGES['insert']}; {CHANGES['insert']}")
    edit_snapshot(path, 2, properties={"sqlite-paimon.owners": listed + "x"})
    with pytest.raises(sqlite3.DatabaseError, match=r"snapshot-2' has a malformed property"):
        db.execute(CHANGES["insert"])


def test_snapshots_show_the_writer_and_the_operation(db, tmp_path):
    path = create(db, tmp_path / "t", f"{KEYED}, 'write-only'=true")
    run(
        db,
        f"INSERT INTO t VALUES (1, 0), (2, 0); {CHANGES['update']}; {CHANGES['delete']};"
        f"BEGIN; {CHANGES['insert']}; DELETE FROM t WHERE id = 2; COMMIT; {CHANGES['overwrite']}",
    )
    open_table(db, f"{path}$snapshots", "s")
    writer = "sqlite-paimon-" + one(db, "SELECT paimon_version()")
    assert db.execute("SELECT operation, writer_version FROM s").fetchall() == [
        (operation, writer) for operation in ("WRITE", "UPDATE", "DELETE", "MERGE", "OVERWRITE")
    ]
    assert one(db, "SELECT count(*) FROM s WHERE writer_version = ?", writer) == 5


def test_a_burst_of_commits_leaves_an_active_job_room_for_its_own(db, tmp_path):
    path = owned(db, tmp_path, APPEND)
    for n in range(16):
        db.execute("INSERT INTO t VALUES (?, 0)", (n,))
    now = int(time.time() * 1000)
    for number in ids(path)[-16:]:
        edit_snapshot(path, number, timeMillis=now)
    other = connect()
    open_table(other, path)
    other.execute("INSERT INTO t VALUES (16, 0)")
    other.close()
    assert numbered(path, "snapshot")[-1]["timeMillis"] >= now + 1000
