"""Large values that take little room on disk are read a few at a time."""

import os
import sqlite3
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

from support import EXTENSION
from support.writing import create

pytestmark = pytest.mark.skipif("libasan" in os.environ.get("LD_PRELOAD", ""), reason="ASan keeps freed memory")

SMALL_ROWS = 5000  # These come first, so that earlier batches give no warning.
LARGE_ROWS = 600
SIZE = 500_000
MOST_MEGABYTES = 200  # The large values take 300.
FORMATS = ["parquet", "orc", "avro", "mosaic"]

CHILD = r"""
import re, sqlite3, sys
db = sqlite3.connect(":memory:", isolation_level=None)
db.enable_load_extension(True)
db.load_extension(sys.argv[1])
db.execute("SELECT paimon_config('threads', 2), paimon_config('cache', '8 mb'), paimon_config('memory', '32 mb')")
db.execute(f"CREATE VIRTUAL TABLE t USING paimon('{sys.argv[2]}')")
for sql in sys.argv[3:]:
    answer = db.execute(sql).fetchone()[0]
print(answer, re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1])
"""


def in_little_memory(path, *statements):
    """Runs statements in a new process, and returns the last one's number."""
    done = subprocess.run(
        [sys.executable, "-c", CHILD, EXTENSION, path, *statements], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    answer, kilobytes = map(int, done.stdout.split())
    assert kilobytes >> 10 < MOST_MEGABYTES
    return answer


def fill(db: sqlite3.Connection, value: str, ids: str = "i") -> None:
    db.execute("SELECT paimon_config('memory', '32 mb')")
    db.execute(
        f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {SMALL_ROWS + LARGE_ROWS}), "
        f"s(i, text) AS (SELECT i, hex(zeroblob(iif(i > {SMALL_ROWS}, {SIZE // 2}, 0))) || (100000 + i) FROM n) "
        f"INSERT INTO t SELECT {ids}, {value} FROM s"
    )


TOTAL = 6 * (SMALL_ROWS + LARGE_ROWS) + SIZE * LARGE_ROWS


@pytest.mark.parametrize("file_format", FORMATS)
def test_strings_are_scanned_and_looked_up(db, tmp_path, file_format):
    blocks = ", 'file.block-size'='16 mb'" if file_format == "mosaic" else ""  # It decodes a whole block.
    path = create(db, tmp_path / "t", f"id INT, s STRING, 'file.format'={file_format}{blocks}")
    fill(db, "text")
    assert in_little_memory(path, "SELECT sum(length(s)) FROM t") == TOTAL
    last = SMALL_ROWS + LARGE_ROWS
    assert in_little_memory(path, f"SELECT substr(s, -6) FROM t WHERE id = {last}") == 100000 + last


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_strings_in_lists(db, tmp_path, file_format):
    path = create(db, tmp_path / "t", f"id INT, s ARRAY<STRING>, 'file.format'={file_format}")
    fill(db, """'["' || text || '"]'""")
    assert in_little_memory(path, "SELECT sum(length(s) - 4) FROM t") == TOTAL


def test_a_merge_is_read_in_both_directions_and_compacted(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT, s STRING, PRIMARY KEY (id), bucket=1, 'write-only'=true")
    fill(db, "text", "2 * i")
    db.execute("INSERT INTO t VALUES (1, ''), (999999, '')")
    assert in_little_memory(path, "SELECT sum(length(s)) FROM (SELECT s FROM t ORDER BY id DESC LIMIT -1)") == TOTAL
    assert in_little_memory(path, "SELECT paimon_compact('t')", "SELECT sum(length(s)) FROM t") == TOTAL


def test_a_dictionary_of_large_strings_is_not_copied_for_a_whole_batch(tmp_path):
    """The first page refers to the dictionary, and the later ones hold plain strings."""
    large = pa.array(["x" * SIZE])
    chunks = [large] * LARGE_ROWS + [pa.array([str(i).zfill(1000) for i in range(2000)])]
    file = tmp_path / "large.parquet"
    pq.write_table(pa.table({"s": pa.chunked_array(chunks)}), file, write_batch_size=100, write_statistics=False)
    assert in_little_memory(file, "SELECT sum(length(s)) FROM t") == SIZE * LARGE_ROWS + 2000 * 1000


@pytest.mark.parametrize("in_list", [False, True])
def test_one_long_orc_stripe_is_scanned_and_skipped_through(tmp_path, in_list):
    large = "x" * SIZE
    values = pa.chunked_array([pa.array([[large] if in_list else large])] * LARGE_ROWS)
    file = tmp_path / "large.orc"
    orc.write_table(pa.table({"id": range(LARGE_ROWS), "s": values}), file, compression="zstd", stripe_size=1 << 30)
    assert orc.ORCFile(file).nstripes == 1
    length = SIZE + 4 * in_list
    assert in_little_memory(file, "SELECT sum(length(s)) FROM t") == length * LARGE_ROWS
    assert in_little_memory(file, f"SELECT length(s) FROM t WHERE id = {LARGE_ROWS - 1}") == length
