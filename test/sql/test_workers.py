"""Decoding ahead: order, stopping early, interrupts and fork()."""

import os
import shutil
import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from support import connect, fixture_table, open_table, scan_stats
from support.writing import create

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


KEYS = 150_000
SERIES = f"WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n + 1 < {KEYS})"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One merge, so long that workers decode its runs for it."""
    path = tmp_path_factory.mktemp("runs") / "t"
    with closing(connect()) as db:
        create(db, path, "id BIGINT, v INT, s STRING, PRIMARY KEY (id), bucket = 1, 'write-only' = 'true'")
        for step in (1, 3, 7, 1000):
            db.execute(f"REPLACE INTO t {SERIES} SELECT n, {step}, nullif(n % {step}0, 0) FROM s WHERE n % {step} = 0")
        db.execute("DELETE FROM t WHERE id % 11 = 0")
    return path


@pytest.mark.parametrize("memory", ["1 mb", "256 mb"])
def test_workers_share_one_merge(db, runs, memory):
    newest = {n: max(step for step in (1, 3, 7, 1000) if n % step == 0) for n in range(KEYS) if n % 11}
    wanted = [(n, step, str(n % (10 * step)) if n % (10 * step) else None) for n, step in newest.items()]
    rare = [row for row in wanted if row[2] == "7"]
    db.execute("SELECT paimon_config('memory', ?)", (memory,))
    open_table(db, runs)
    answers = []
    for count in (0, 1, 4):
        db.execute("SELECT paimon_config('threads', ?)", (count,))
        answers.append(db.execute("SELECT rowid, * FROM t").fetchall())
        # With few rows left for SQLite, it has to wait for the merge.
        assert db.execute("SELECT * FROM t WHERE s = '7'").fetchall() == rare
        assert db.execute("SELECT * FROM t WHERE s = '7' LIMIT 1 OFFSET 4000").fetchone() == rare[4000]
    assert [row[1:] for row in answers[0]] == wanted
    assert answers[0] == answers[1] == answers[2]


def test_a_run_that_fails_on_a_worker_fails_the_merge(db, runs, tmp_path):
    largest = max(shutil.copytree(runs, tmp_path / "t").glob("bucket-0/*"), key=lambda file: file.stat().st_size)
    chunk = pq.read_metadata(largest).row_group(0).column(pq.read_schema(largest).get_field_index("v"))
    with largest.open("r+b") as file:
        file.seek(chunk.data_page_offset + chunk.total_compressed_size // 2)
        file.write(bytes(chunk.total_compressed_size // 2))
    db.execute("SELECT paimon_config('threads', 3), paimon_config('memory', '1 mb')")
    open_table(db, tmp_path / "t")
    with pytest.raises(sqlite3.DatabaseError, match=largest.name):
        db.execute("SELECT sum(v) FROM t WHERE s = '7'").fetchall()
