"""A Flink job resumes from its savepoint after we have written, compacted and expired."""

import pytest

from engines.checks import assert_both_read, assert_refused
from engines.flink import JobFailed, insert
from engines.warehouse import LONG_SILENCE
from support.writing import one

COLUMNS = "id INT, v STRING"
LAYOUTS = {
    "fixed": {"primary-key": "id", "bucket": 1},
    "dynamic": {"primary-key": "id", "bucket": -1, "dynamic-bucket.target-row-num": 4},
    "vectors": {"primary-key": "id", "bucket": 1, "deletion-vectors.enabled": True},
    "append": {},
}
BY_COUNT = {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1}
BY_TIME = {"snapshot.num-retained.min": 1, "snapshot.time-retained": "1 ms"}


def stop_a_job(flink, table, layout):
    """The savepoint holds the job's last commit, whose files the job looks for unless it finds that commit."""
    flink.create(table, COLUMNS, LAYOUTS[layout])
    job = flink.ingest(table, COLUMNS, inserts_only=True)
    job.commit(insert(1, "first"), insert(2, "first"))
    job.feed(insert(3, "last"), insert(4, "last"))
    return job, job.stop()


def write_and_compact(db):
    """Replaces every file of the job's, and returns the table's rows."""
    for n in range(10, 16):
        db.execute("INSERT INTO t VALUES (?, 'ours')", (n,))
    db.execute("UPDATE t SET v = 'ours' WHERE id = 3")
    db.execute("DELETE FROM t WHERE id = 1")
    assert one(db, "SELECT paimon_compact('t')") > 0
    db.execute("INSERT INTO t VALUES (16, 'ours')")
    return {2: "first", 3: "ours", 4: "last"} | dict.fromkeys(range(10, 17), "ours")


@pytest.mark.parametrize(
    ("layout", "waited"),
    [
        pytest.param(layout, waited, marks=pytest.mark.quick if (layout == "append") == waited else ())
        for layout in LAYOUTS
        for waited in (False, True)
    ],
)
def test_the_job_resumes_after_our_writes_and_expiry(db, flink, table, layout, waited):
    job, savepoint = stop_a_job(flink, table, layout)
    last_of_the_job = table.snapshots()[-1]["id"]
    table.open(db)
    assert_refused(db, table, "DELETE FROM t WHERE id = 1")
    if waited:
        table.age(LONG_SILENCE)
    table.open(db, BY_TIME if waited else BY_COUNT | {"force-write": True})
    expected = write_and_compact(db)
    assert table.snapshots()[0]["id"] == last_of_the_job > 1
    db.execute("SELECT paimon_expire('t')" if waited else "SELECT paimon_expire('t', 1)")
    db.execute("SELECT paimon_remove_orphans('t', '0 s')")

    job.resume(savepoint)
    ids = [20, 21] if layout == "append" else [20, 16, 15, 14, 3]
    for value in ("resumed", "again") if layout != "append" else ("resumed",):
        job.commit(*(insert(n, value) for n in ids))
        expected |= dict.fromkeys(ids, value)
    assert_both_read(db, flink, table, expected.items())
    assert job.restarts == 0


def test_expiry_by_a_count_gives_up_a_job_that_has_long_been_silent(db, flink, table):
    """This also shows that the savepoints above need what our expiry kept."""
    job, savepoint = stop_a_job(flink, table, "fixed")
    table.age(LONG_SILENCE)
    table.open(db)
    expected = write_and_compact(db)
    db.execute("SELECT paimon_expire('t', 1)")
    assert len(table.snapshots()) == 1
    with pytest.raises(JobFailed, match="some files .*have been deleted"):
        job.resume(savepoint)
        job.commit(insert(20, "resumed"))
    assert_both_read(db, flink, table, expected.items())
