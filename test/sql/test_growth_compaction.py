"""Compaction on several threads writes what it writes on one."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from support import connect, open_table
from support.writing import create, files, one

ROWS = 42_000  # Enough for each run to be decoded on another thread.
KEY = "PRIMARY KEY (id, p), 'write-only'=true"
LAYOUTS = [
    "'write-only'=true",
    "PARTITIONED BY (p), 'write-only'=true, 'file.format'=avro",
    f"{KEY}, bucket=1, 'target-file-size'='200 kb'",
    f"{KEY}, bucket=2, 'file.format'=orc",
    f"{KEY}, PARTITIONED BY (p), bucket=1, 'changelog-producer'=full-compaction",
    f"{KEY}, bucket=1, 'deletion-vectors.enabled'=true, 'changelog-producer'=lookup",
    f"{KEY}, bucket=-2",
]


def fill(db, path, layout):
    create(db, path, f"id INT, p INT, s STRING, {layout}")
    for step in 1, 2, 3:
        db.execute(
            f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS}) "
            "INSERT INTO t SELECT i * ?1, i * ?1 % 5 = 0, 'value ' || i || ' of step ' || ?1 FROM n",
            (step,),
        )
    return path


def compacted(path, threads):
    with closing(connect()) as db:
        db.execute("SELECT paimon_config('threads', ?)", (threads,))
        open_table(db, path)
        db.execute("SELECT paimon_compact('t')")
        assert one(db, "SELECT paimon_check('t')") == "[]"
        contents = sorted(file.read_bytes() for file in files(path) if file.suffix == ".parquet")
        return db.execute("SELECT * FROM t").fetchall(), contents


@pytest.mark.parametrize("layout", LAYOUTS)
def test_threads_do_not_change_the_result(db, tmp_path, layout):
    path = fill(db, tmp_path / "t", layout)
    shutil.copytree(path, tmp_path / "copy")
    alone = compacted(tmp_path / "copy", 0)
    assert len(alone[0]) > ROWS
    assert compacted(path, 3) == alone


@pytest.mark.parametrize("layout", [LAYOUTS[0], LAYOUTS[2], LAYOUTS[3]])
def test_a_failure_on_any_thread_is_reported_and_leaves_no_file(db, tmp_path, layout):
    path = fill(db, tmp_path / "t", layout)
    victim = max(path.rglob("data-*"), key=lambda file: (file.parent, file.stat().st_mtime_ns))
    victim.write_bytes(bytes(victim.stat().st_size))
    before = files(path)
    db.execute("SELECT paimon_config('threads', 3)")
    with pytest.raises(sqlite3.DatabaseError, match=victim.name):
        db.execute("SELECT paimon_compact('t')")
    assert files(path) == before
