"""Closing mid-scan, unloading the module and fork(). Each runs in a process of its own, which may hang or crash."""

import subprocess
import sys
import textwrap

import pytest

from support import ROOT, connect
from support.writing import create

ROWS = 300_000
PRELUDE = f"""
import os, signal, sqlite3, sys, time, support
path, scratch = sys.argv[1:]
ROWS = {ROWS}
SUM = [(ROWS * (ROWS + 1) // 2,)]
FILL = "INSERT INTO w SELECT id, note FROM t"

def connect():
    db = support.connect()
    db.execute("SELECT paimon_config('threads', 3), paimon_config('memory', '1 mb')")
    support.open_table(db, path)
    return db

def threads():
    return len(os.listdir("/proc/self/task"))

def settled():
    "What the process holds, once threads that have been joined are gone from the list too."
    deadline = time.monotonic() + 10
    while threads() > 1 and time.monotonic() < deadline:
        time.sleep(0.01)
    return threads(), len(os.listdir("/proc/self/fd"))

def scan_halfway(db):
    cursor = db.execute("SELECT id FROM t")
    cursor.fetchmany(ROWS // 3)
    assert threads() > 1
    return cursor

def in_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(1))
        work()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def refused(work):
    try:
        work()
    except sqlite3.Error as error:
        assert "fork()" in str(error), error
    else:
        raise AssertionError("it was not refused")
"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Many files, of an older schema."""
    db = connect()
    path = create(db, tmp_path_factory.mktemp("process") / "t", "id BIGINT, note STRING, 'target-file-row-num'=5000")
    db.execute(f"INSERT INTO t WITH s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT {ROWS}) SELECT i, i FROM s")
    db.execute("SELECT paimon_alter('t', 'ADD COLUMN more INT')")
    db.close()
    return path


@pytest.fixture
def run(table, tmp_path):
    def run(script):
        command = [sys.executable, "-W", "ignore", "-c", PRELUDE + textwrap.dedent(script), table, tmp_path / "w"]
        subprocess.run(command, cwd=ROOT / "test", check=True, timeout=120)

    return run


def test_closing_mid_scan_and_mid_write_leaves_nothing_behind(run):
    run("""
        before = settled()
        db = connect()
        db.execute(f"CREATE VIRTUAL TABLE w USING paimon('{scratch}', id BIGINT, note STRING)")
        db.execute("BEGIN")
        db.execute(FILL)
        cursor = scan_halfway(db)
        db.close()
        del cursor, db
        assert settled() == before
        assert [name for _, _, names in os.walk(scratch) for name in names] == ["schema-0"]
    """)


def test_a_process_can_exit_mid_scan(run):
    run("""
        import ctypes
        cursor = scan_halfway(connect())
        ctypes.CDLL(None).exit(0)
    """)


def test_the_module_can_be_unloaded_and_loaded_again(run):
    """SQLite calls dlclose when a connection closes. Our handlers for fork() must not dangle then."""
    run("""
        for _ in range(3):
            db = connect()
            assert db.execute("SELECT sum(id) FROM t").fetchall() == SUM
            db.close()
            in_child(lambda: None)
    """)


def test_a_child_cannot_go_on_with_a_scan_but_can_start_another(run):
    run("""
        db = connect()
        cursor = scan_halfway(db)
        def child():
            refused(cursor.fetchall)
            cursor.close()
            assert db.execute("SELECT sum(id) FROM t").fetchall() == SUM
            db.close()
            assert connect().execute("SELECT sum(id) FROM t").fetchall() == SUM
        in_child(child)
        assert len(cursor.fetchall()) == ROWS - ROWS // 3
    """)


@pytest.mark.parametrize("end", ["db.close()", "db.execute('ROLLBACK')", "refused(lambda: db.execute('COMMIT'))"])
def test_a_child_leaves_its_parents_transaction_alone(run, end):
    run(f"""
        db = connect()
        db.execute("BEGIN")
        db.execute(f"CREATE VIRTUAL TABLE w USING paimon('{{scratch}}', id BIGINT PRIMARY KEY, note STRING, bucket=1)")
        db.execute(FILL)
        in_child(lambda: {end})
        db.execute("COMMIT")
        assert db.execute("SELECT sum(id) FROM w").fetchall() == SUM
    """)


SUMMARIES = [
    "SELECT note, count(*) FROM t GROUP BY 1 ORDER BY max(id) DESC",  # It spills.
    "SELECT hex(note), sum(id) FROM t GROUP BY 1",  # The engine streams its rows to SQLite.
]
OPEN_SUMMARY = """
        db = connect()
        db.execute("CREATE VIRTUAL TABLE report USING paimon_query('%s')")
        cursor = db.execute("SELECT * FROM report")
        cursor.fetchmany(ROWS // 3)
"""


@pytest.mark.parametrize("summary", SUMMARIES)
def test_closing_mid_summary_leaves_nothing_behind(run, summary):
    run(f"""
        before = settled()
        {OPEN_SUMMARY % summary}
        db.close()
        del cursor, db
        assert settled() == before
    """)


@pytest.mark.parametrize("summary", SUMMARIES)
def test_a_child_does_not_disturb_its_parents_summary(run, summary):
    run(f"""
        {OPEN_SUMMARY % summary}
        wanted = connect().execute("{summary}").fetchall()[ROWS // 3 :]
        def child():
            try:
                assert cursor.fetchall() == wanted
            except sqlite3.Error as error:
                assert "fork()" in str(error), error
            cursor.close()
            assert db.execute("SELECT count(*) FROM report").fetchall() == [(ROWS,)]
            db.close()
        in_child(child)
        assert cursor.fetchall() == wanted
    """)
