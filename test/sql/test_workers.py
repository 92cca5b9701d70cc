"""Decoding ahead: order, stopping early, interrupts and fork()."""

import os
import sqlite3

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from support import fixture_table, open_table, scan_stats

ROWS = 2_000_000


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "t.parquet"
    numbers = pa.array(range(ROWS))
    columns = {"n": numbers, "low": pc.bit_wise_and(numbers, 1023), "even": pc.bit_wise_and(numbers, 1022)}
    pq.write_table(pa.table(columns), path, row_group_size=700_000, use_dictionary=["low"])
    return path


@pytest.fixture(params=[0, 3])
def threads(request, db, large):
    db.execute("SELECT paimon_config('threads', ?)", (request.param,))
    open_table(db, large)
    return request.param


def thread_count():
    return len(os.listdir("/proc/self/task"))


def test_rows_come_in_order(db, threads):
    assert [n for (n,) in db.execute("SELECT n FROM t WHERE low = 5")] == list(range(5, ROWS, 1024))
    assert db.execute("SELECT sum(n), count(DISTINCT rowid % 1000) FROM t").fetchone() == (ROWS * (ROWS - 1) // 2, 1000)


@pytest.mark.parametrize("case", ["pruning_append", "pruning_keys"])
def test_threads_do_not_change_the_order(db, case):
    open_table(db, fixture_table(case))
    answers = []
    for count in (0, 1, 4):
        db.execute("SELECT paimon_config('threads', ?)", (count,))
        answers.append(db.execute("SELECT rowid, * FROM t").fetchall())
    assert answers[0] == answers[1] == answers[2]


def test_a_limit_stops_the_scan_and_its_workers(db, threads):
    db.execute("SELECT paimon_config('memory', '1 mb')")
    before = thread_count()
    cursor = db.execute("SELECT n FROM t")
    cursor.fetchmany(100_000)
    assert thread_count() == before + threads
    cursor.close()
    assert scan_stats(db)["rows_read"] < ROWS / 4


def test_an_interrupt_stops_a_scan_that_yields_no_rows(db, threads):
    db.create_function("interrupt", 1, lambda value: db.interrupt() or value)
    # Statistics rule out nothing, and no row matches: it is all one call from SQLite.
    with pytest.raises(sqlite3.OperationalError, match="interrupted"):
        db.execute("SELECT n FROM t WHERE even = interrupt(3)").fetchall()
    assert scan_stats(db)["rows_read"] < ROWS
    assert db.execute("SELECT count(*) FROM t").fetchone() == (ROWS,)


def test_a_progress_handler_stops_a_scan_that_yields_no_rows(db, threads):
    query = "SELECT n FROM t WHERE even = 3"
    assert db.execute(query).fetchall() == []
    db.set_progress_handler(lambda: True, 1000)
    with pytest.raises(sqlite3.OperationalError, match="^interrupted$"):
        db.execute(query).fetchall()
    db.set_progress_handler(None, 0)
    assert scan_stats(db)["rows_read"] < ROWS


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_process_can_read(db, threads):
    query = "SELECT count(*) FROM t WHERE low = 0"
    wanted = db.execute(query).fetchone()
    child = os.fork()
    if child == 0:
        os._exit(0 if db.execute(query).fetchone() == wanted else 1)
    assert os.waitpid(child, 0)[1] == 0
