"""A merge of more runs than the process may open files."""

import errno
import os
import resource
import sqlite3
from contextlib import ExitStack, contextmanager, suppress

import pytest

from support.writing import create, one

RUNS = 40
ROWS = 4200  # More than one batch, so that a merge is in the middle of every file at once.


@contextmanager
def spare_descriptors(count):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    lowest_free = os.open(os.devnull, os.O_RDONLY)
    os.close(lowest_free)
    resource.setrlimit(resource.RLIMIT_NOFILE, (lowest_free + count, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def fill(db, path, file_format="parquet"):
    create(db, path, f"id INT, v INT, PRIMARY KEY (id), bucket=1, 'write-only'=true, 'file.format'={file_format}")
    for run in range(RUNS):
        db.execute(
            f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS}) "
            f"INSERT INTO t SELECT i * {RUNS} + ?, 2 FROM n",
            (run,),
        )


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_many_runs_are_read_checked_and_compacted(db, tmp_path, file_format):
    fill(db, tmp_path / "t", file_format)
    db.execute("SELECT paimon_config('threads', 2)")
    with spare_descriptors(20):
        assert one(db, "SELECT sum(v) FROM t") == 2 * RUNS * ROWS
        assert one(db, "SELECT paimon_check('t')") == "[]"
        db.execute("SELECT paimon_compact('t')")
        assert one(db, "SELECT sum(v) FROM t") == 2 * RUNS * ROWS


@contextmanager
def only_low_descriptors(count):
    """Leaves `count` descriptors free. Their numbers are low, so that no shortage can be foreseen from them."""
    with spare_descriptors(200), ExitStack() as taken:
        with ExitStack() as freed:
            for _ in range(count):
                freed.callback(os.close, os.open(os.devnull, os.O_RDONLY))
            with suppress(OSError):
                while True:
                    taken.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        yield


@pytest.mark.parametrize("depth", [0, 12], ids=["short_path", "long_path"])
@pytest.mark.parametrize("threads", [0, 2])
def test_a_check_that_runs_out_of_descriptors_blames_no_file(db, tmp_path, threads, depth):
    fill(db, tmp_path.joinpath(*["d" * 200] * depth, "t"))
    db.execute("SELECT paimon_config('threads', ?)", (threads,))
    for count in 0, 1, 2, 10:
        with pytest.raises(sqlite3.OperationalError, match=os.strerror(errno.EMFILE)), only_low_descriptors(count):
            db.execute("SELECT paimon_check('t')")
    assert one(db, "SELECT paimon_check('t')") == "[]"


def test_a_file_that_is_replaced_between_two_reads_is_refused(db, tmp_path):
    create(db, tmp_path / "t", "id INT, s STRING, 'file.format'=avro")
    db.execute(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) "
        "INSERT INTO t SELECT i, hex(randomblob(20)) FROM n"
    )
    db.execute("SELECT paimon_config('threads', 0)")
    (file,) = (tmp_path / "t").rglob("data-*")
    taken = [os.open(os.devnull, os.O_RDONLY) for _ in range(16)]
    try:
        with spare_descriptors(6):
            cursor = db.execute("SELECT s FROM t")
            os.utime(file, (0, 0))
            with pytest.raises(sqlite3.OperationalError, match="replaced meanwhile"):
                cursor.fetchall()
    finally:
        for descriptor in taken:
            os.close(descriptor)
