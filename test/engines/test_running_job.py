"""Writing to a table while a Flink job streams into it ends in the right rows or in a refusal.

Waiting for a job fails if it restarts, so each `commit` also checks that it did not.
"""

import itertools
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from engines.checks import assert_both_read, assert_refused
from engines.flink import delete, insert, update
from engines.warehouse import LONG_SILENCE, values
from support.writing import one, rows, run

COLUMNS = "id INT, v STRING"
KEYED = f"{COLUMNS}, PRIMARY KEY (id) NOT ENFORCED"
OVERWRITE = "BEGIN; SELECT paimon_overwrite('t'); INSERT INTO t VALUES (1, 'ours'); COMMIT"

FIXED = {"bucket": 1}
DYNAMIC = {"bucket": -1, "dynamic-bucket.target-row-num": 4}
VECTORS = {"bucket": 1, "deletion-vectors.enabled": True}
ORDERED = {"bucket": 2, "sequence.snapshot-ordering": True, "write-only": True}
quick = pytest.mark.quick


class Scene:
    """A job that has committed some rows to a table, which we have open as `t`. `expected` maps ids to values."""

    def __init__(self, db, flink, table, options, *, keyed=True, size=10):
        self.db, self.flink, self.table = db, flink, table
        self.expected = {}
        flink.create(table, KEYED if keyed else COLUMNS, options)
        self.job = flink.ingest(table, COLUMNS, inserts_only=not keyed)
        self.job_writes(range(size), "first")
        table.open(db)

    def job_writes(self, ids, value):
        old = self.expected
        self.job.commit(*(update((n, old[n]), (n, value)) if n in old else insert(n, value) for n in ids))
        self.expected |= dict.fromkeys(ids, value)

    def job_deletes(self, *ids):
        self.job.commit(*(delete(n, self.expected.pop(n)) for n in ids))

    def job_compacts(self):
        """Has the job write other rows until it has committed a compaction."""
        start = self.table.snapshots()[-1]["id"]
        for step in range(20):
            self.job_writes([1000 + len(self.expected) + step], "filler")
            if any(each["id"] > start and each["commitKind"] == "COMPACT" for each in self.table.snapshots()):
                return
        raise AssertionError("the job did not compact")

    def we_write(self, ids, value):
        self.db.execute(f"INSERT INTO t {values((n, value) for n in ids)}")
        self.expected |= dict.fromkeys(ids, value)

    def we_update(self, n, value):
        assert self.db.execute("UPDATE t SET v = ? WHERE id = ?", (value, n)).rowcount == 1
        self.expected[n] = value

    def we_delete(self, n):
        assert self.db.execute("DELETE FROM t WHERE id = ?", (n,)).rowcount == 1
        del self.expected[n]

    def is_refused(self, script):
        assert_refused(self.db, self.table, script)

    def ends_well(self):
        assert_both_read(self.db, self.flink, self.table, self.expected.items())
        assert self.job.restarts == 0


@pytest.fixture
def start(db, flink, table):
    return lambda options, **details: Scene(db, flink, table, options, **details)


# ---- What the job would undo, or fail on ----


@pytest.mark.parametrize("ours", [pytest.param({}, marks=quick), {"write-only": True}], ids=["default", "write-only"])
def test_an_update_of_a_row_that_the_job_then_deletes_is_refused(start, db, table, ours):
    scene = start(FIXED)
    table.open(db, ours)
    scene.is_refused("UPDATE t SET v = 'ours' WHERE id = 1")
    scene.job_deletes(1)
    scene.job_compacts()
    scene.ends_well()


@pytest.mark.parametrize("options", [FIXED, FIXED | {"write-only": True}], ids=["default", "write-only"])
def test_an_update_of_many_rows_that_would_outrank_the_jobs_is_refused(start, options):
    scene = start(options, size=300)
    scene.is_refused("UPDATE t SET v = 'ours' WHERE id >= 9")
    scene.job_writes([290], "later")
    scene.job_deletes(291)
    scene.ends_well()


def test_forcing_that_update_does_lose_the_jobs_changes(start, db, flink, table):
    """The harm that the refusals prevent. If Flink stops doing it, they may no longer be needed."""
    scene = start(FIXED, size=300)
    table.open(db, {"force-write": True})
    db.execute("UPDATE t SET v = 'ours' WHERE id >= 9")
    scene.job_writes([290], "later")
    query = "SELECT v FROM {} WHERE id = 290"
    assert flink.sql(query.format(table)) == db.execute(query.format("t")).fetchall() == [("ours",)]


@quick
def test_a_delete_under_deletion_vectors_is_refused(start):
    scene = start(VECTORS)
    scene.is_refused("DELETE FROM t WHERE id = 1")
    scene.job_writes([2], "second")
    scene.job_writes([3], "third")
    scene.ends_well()


@pytest.mark.parametrize("options", [pytest.param(DYNAMIC, marks=quick), ORDERED | DYNAMIC], ids=["default", "ordered"])
def test_new_keys_in_dynamic_buckets_are_refused(start, options):
    scene = start(options)
    scene.is_refused(f"INSERT INTO t {values((n, 'ours') for n in range(20, 24))}")
    scene.job_writes(range(23, 19, -1), "later")
    scene.ends_well()


def test_small_updates_that_would_start_our_compaction_are_refused(start):
    scene = start(FIXED)
    for n in range(5):
        scene.is_refused(f"UPDATE t SET v = 'ours' WHERE id = {n}")
    scene.job_compacts()
    scene.ends_well()


@pytest.mark.parametrize("keyed", [pytest.param(True, marks=quick), False], ids=["key", "append"])
def test_overwrites_compactions_rollbacks_and_edits_are_refused(start, keyed):
    scene = start(FIXED if keyed else FIXED | {"bucket-key": "id"}, keyed=keyed)
    scene.job_writes([20], "second")
    for script in (
        OVERWRITE,
        "SELECT paimon_compact('t')",
        "SELECT paimon_rollback('t', 1)",
        "UPDATE t SET v = 'ours' WHERE id = 1",
        "DELETE FROM t WHERE id = 1",
    ):
        scene.is_refused(script)
    scene.job_compacts()
    scene.ends_well()


def test_a_transaction_that_began_before_the_jobs_first_commit_is_refused(db, flink, table):
    flink.create(table, KEYED, FIXED)
    table.open(db)
    run(db, "BEGIN; INSERT INTO t VALUES (1, 'ours')")
    job = flink.ingest(table, COLUMNS)
    job.commit(insert(1, "first"))
    assert_refused(db, table, "COMMIT")
    job.commit(insert(2, "second"))
    assert_both_read(db, flink, table, [(1, "first"), (2, "second")])


# ---- What does no harm ----


@pytest.mark.parametrize(
    "options", [FIXED, DYNAMIC, pytest.param(VECTORS, marks=quick)], ids=["fixed", "dynamic", "vectors"]
)
def test_we_write_while_the_job_is_idle(start, db, table, options):
    scene = start(options)
    scene.job.idle(4)
    table.age(LONG_SILENCE)
    table.open(db)
    scene.we_write(range(5, 40), "ours")
    scene.we_delete(1)
    for n in range(2, 8):
        scene.we_update(n, "again")
    scene.job_writes([39, 38, 37, 36, 7], "later")
    scene.is_refused("DELETE FROM t WHERE id = 2")
    scene.job_deletes(3, 35)
    scene.job_compacts()
    scene.ends_well()


@quick
def test_with_snapshot_ordering_we_write_and_compact_beside_the_job(start, db):
    scene = start(ORDERED, size=300)
    scene.we_write(range(9, 300), "ours")
    scene.job_writes([290], "later")
    scene.job_deletes(291)
    assert rows(db) == sorted(scene.expected.items())
    scene.we_delete(1)
    scene.we_update(290, "latest")
    # What the job holds during our compaction is committed after it, and so outranks it.
    scene.job.feed(update((20, "ours"), (20, "held")), delete(21, "ours"))
    scene.we_update(20, "overtaken")
    assert one(db, "SELECT paimon_compact('t')") > 0
    scene.job.commit()
    scene.expected[20] = "held"
    del scene.expected[21]
    scene.job_writes([1, 290], "after")
    scene.is_refused(OVERWRITE)
    scene.ends_well()
    assert one(db, "SELECT paimon_compact('t')") > 0
    scene.job.resume(scene.job.stop())
    scene.job_deletes(22)
    scene.ends_well()


def test_with_snapshot_ordering_spark_compacts_what_we_both_wrote(start, spark, table):
    """In Paimon 2.1.0, Flink's own procedure refuses to compact such a table."""
    scene = start(ORDERED)
    for step in range(2):
        scene.we_write(range(step, 30), f"ours {step}")
        scene.job_writes([29 - step], "later")
        scene.we_delete(step)
        spark.sql(f"CALL sys.compact(table => 'default.{table}', compact_strategy => 'full')")
        assert table.snapshots()[-1]["commitKind"] == "COMPACT"
    scene.we_update(28, "latest")
    scene.job_deletes(20)
    scene.ends_well()


def test_snapshot_ordering_does_not_open_a_table_with_deletion_vectors(start):
    scene = start(ORDERED | VECTORS)
    scene.is_refused("INSERT INTO t VALUES (1, 'ours')")


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({}, marks=quick),
        {"bucket": 1, "bucket-key": "id"},
        {"deletion-vectors.enabled": True},
        {"row-tracking.enabled": True},
    ],
    ids=["unaware", "bucketed", "vectors", "row-tracking"],
)
def test_we_append_beside_the_job(start, db, table, options):
    scene = start(options | {"compaction.min.file-num": 3, "continuous.discovery-interval": "50 ms"}, keyed=False)
    table.open(db, {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1})
    for step in range(1, 4):
        for n in range(4):
            scene.we_write([100 * step + n], "ours")
        assert {each["commitKind"] for each in table.snapshots()[-4:]} == {"APPEND"}
        scene.job_writes([100 * step + 50], "theirs")
    if "row-tracking.enabled" not in options:  # Flink does not compact such a table.
        scene.job_compacts()
    scene.we_write([500], "ours")
    scene.job.resume(scene.job.stop())
    scene.job_writes([501], "resumed")
    scene.ends_well()


@pytest.mark.parametrize("options", [{}, ORDERED], ids=["append", "ordered"])
def test_a_loop_of_our_commits_does_not_starve_the_job(start, options):
    """Java may also put its snapshot in place of one that we have just published. That commit must then fail."""
    scene = start(options, keyed=bool(options))
    job_rows = dict.fromkeys(range(100, 110), "theirs")

    def stream():
        for row in job_rows.items():
            scene.job.commit(insert(*row))

    with ThreadPoolExecutor() as pool:
        streaming = pool.submit(stream)
        for n in itertools.count(1000):
            try:
                scene.we_write([n], "ours")
            except sqlite3.OperationalError as error:
                assert "replaced" in str(error)
            if streaming.done():
                break
        streaming.result()
    scene.expected |= job_rows
    scene.ends_well()
