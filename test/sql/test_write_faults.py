"""Commits that die, meet a failing disk or race with other processes."""

import json
import subprocess
import sys

import pytest

import support
from support import faults

KEYED = "PRIMARY KEY (id)"

# Waits for a line on its input, so that all workers start together.
WORKER = """
import sqlite3, sys, support
path, statement, worker, commits, retries = sys.argv[1:]
db = support.connect()
support.open_table(db, path)
sys.stdin.readline()
for i in range(int(commits)):
    while True:
        try:
            db.execute(statement, {"id": int(worker) * 1000 + i, "worker": int(worker)})
            break
        except sqlite3.OperationalError as error:
            if retries == "False" or error.sqlite_errorname != "SQLITE_BUSY_SNAPSHOT":
                raise
"""


def files_of(table):
    return {path.relative_to(table) for path in table.rglob("*") if path.is_file()}


@pytest.mark.parametrize("fault", faults.FAULTS)
@pytest.mark.parametrize("layout", faults.LAYOUTS)
def test_a_fault_at_any_operation_leaves_the_old_rows_or_the_new(db, tmp_path, layout, fault):
    runs = faults.runs(tmp_path, layout, fault)
    old, new = faults.OLD_ROWS, faults.NEW_ROWS
    states = set()
    untidy = 0
    for run in runs:
        support.open_table(db, run.table)
        rows = db.execute("SELECT * FROM t ORDER BY id").fetchall()
        if run.outcome == "failed":
            untidy += files_of(run.table) != files_of(tmp_path / "table")
        db.execute("INSERT INTO t VALUES (5, 0, 'later')")
        *later, last = db.execute("SELECT * FROM t ORDER BY id").fetchall()
        assert last == (5, 0, "later")
        # With deletion vectors, the next write brings all rows of a commit that was cut short into view.
        cut_short = [(old, new)] if "vectors" in layout else []
        allowed = {
            "committed": [(new, new)],
            "failed": [(old, old)],
            "hidden": cut_short,
            "killed": [(old, old), (new, new), *cut_short],
        }
        assert (rows, later) in allowed[run.outcome], run
        states.add(rows == new)
    assert len(runs) > 20
    assert states == {False, True}
    # Only a failure of the publishing step itself, whose outcome is unknown, may leave files.
    assert untidy <= 5 or fault == "lost-reply"


def create(db, path, layout):
    db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{path}', id INT, n INT, {layout})")


def start(path, statement, workers, commits, retries):
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", WORKER, path, statement, str(worker), str(commits), str(retries)],
            cwd=support.ROOT / "test",
            stdin=subprocess.PIPE,
        )
        for worker in range(workers)
    ]
    for process in processes:
        process.stdin.close()
    return processes


def finish(processes):
    assert [process.wait() for process in processes] == [0] * len(processes)


@pytest.mark.parametrize("layout", ["bucket=-1", f"{KEYED}, bucket=1", KEYED])
def test_eight_processes_lose_and_double_nothing(db, tmp_path, layout):
    create(db, tmp_path / "t", layout)
    finish(start(tmp_path / "t", "INSERT INTO t VALUES (:id, :worker)", 8, 50, retries=False))
    expected = [(worker * 1000 + i, worker) for worker in range(8) for i in range(50)]
    assert db.execute("SELECT * FROM t ORDER BY id").fetchall() == expected
    snapshots = [json.loads(path.read_text()) for path in (tmp_path / "t" / "snapshot").glob("snapshot-*")]
    assert sum(snapshot["commitKind"] == "APPEND" for snapshot in snapshots) == 400


def test_racing_upserts_are_all_added_up(db, tmp_path):
    create(db, tmp_path / "t", f"{KEYED}, bucket=1, 'merge-engine'=aggregation, 'fields.n.aggregate-function'=sum")
    finish(start(tmp_path / "t", "INSERT INTO t VALUES (1, 1)", 4, 20, retries=False))
    assert db.execute("SELECT * FROM t").fetchall() == [(1, 80)]


@pytest.mark.parametrize("vectors", ["false", "true"])
@pytest.mark.parametrize("layout", ["bucket=-1", KEYED])
def test_racing_increments_add_up(db, tmp_path, layout, vectors):
    create(db, tmp_path / "t", f"{layout}, 'deletion-vectors.enabled'={vectors}")
    db.execute("INSERT INTO t VALUES (1, 0), (2, 0)")
    finish(start(tmp_path / "t", "UPDATE t SET n = n + 1 WHERE id = 1", 4, 10, retries=True))
    assert db.execute("SELECT * FROM t ORDER BY id").fetchall() == [(1, 40), (2, 0)]


@pytest.mark.parametrize("layout", [f"{KEYED}, bucket=2", KEYED])
def test_racing_upserts_from_a_query_lose_no_increment(db, tmp_path, layout):
    create(db, tmp_path / "t", f"{layout}, 'deletion-vectors.enabled'=true")
    db.execute("INSERT INTO t VALUES (1, 0), (2, 0)")
    finish(start(tmp_path / "t", "INSERT INTO t SELECT id, n + 1 FROM t", 3, 25, retries=True))
    assert db.execute("SELECT * FROM t ORDER BY id").fetchall() == [(1, 75), (2, 75)]


def test_racing_first_rows_each_find_a_free_key(db, tmp_path):
    create(db, tmp_path / "t", f"{KEYED}, bucket=2, 'merge-engine'='first-row'")
    finish(start(tmp_path / "t", "INSERT INTO t SELECT count(*), :worker FROM t", 3, 25, retries=True))
    assert db.execute("SELECT count(*), max(id) FROM t").fetchone() == (75, 74)


@pytest.mark.parametrize(
    "layout", ["bucket=-1", f"{KEYED}, bucket=2", KEYED, f"{KEYED}, 'deletion-vectors.enabled'=true"]
)
def test_commits_that_race_expiry_retry(db, tmp_path, layout):
    create(db, tmp_path / "t", f"{layout}, 'snapshot.num-retained.min'=3, 'snapshot.num-retained.max'=3")
    finish(start(tmp_path / "t", "INSERT INTO t VALUES (:id, :worker)", 3, 60, retries=False))
    assert db.execute("SELECT count(*), count(DISTINCT id) FROM t").fetchone() == (180, 180)


@pytest.mark.parametrize("layout", ["bucket=-1", f"{KEYED}, bucket=1"])
def test_rows_committed_during_compactions_survive(db, tmp_path, layout):
    create(db, tmp_path / "t", f"{layout}, 'write-only'=true")
    db.execute(
        "INSERT INTO t WITH s(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s LIMIT 20000) SELECT -1 - i, 0 FROM s"
    )
    (writer,) = processes = start(tmp_path / "t", "INSERT INTO t VALUES (:id, 1), (-1 - :id, 0)", 1, 40, retries=False)
    while writer.poll() is None:
        db.execute("SELECT paimon_compact('t')")
    finish(processes)
    assert db.execute("SELECT id FROM t WHERE n = 1 ORDER BY id").fetchall() == [(i,) for i in range(40)]
    assert db.execute("SELECT count(*) FROM t").fetchone() == (20040 if KEYED in layout else 20080,)
