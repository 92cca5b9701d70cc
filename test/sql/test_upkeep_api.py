"""The upkeep calls of the C API, whose callbacks let a test act at a chosen moment."""

import ctypes
import os
import shutil
import threading
from contextlib import closing

import pytest

from support import EXTENSION, connect, open_table
from support.writing import create, files, numbered, one, rows, run

INVALID, UNSUPPORTED, INTERRUPTED = 1, 4, 7
KEYED = "id INT NOT NULL, n INT, PRIMARY KEY (id)"
Interrupted = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p)
Progress = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_size_t)


class Upkeep(ctypes.Structure):
    """paimon_upkeep, as a later release might have it."""

    _fields_ = (
        ("size", ctypes.c_size_t),
        ("dry_run", ctypes.c_bool),
        ("interrupted", Interrupted),
        ("progress", Progress),
        ("context", ctypes.c_void_p),
        ("later", ctypes.c_int64),
    )


def call(name, path, *arguments, result=True, **members):
    """Gives the status of paimon_table_NAME, whose first parameter is its result unless `result` is false."""
    library = ctypes.CDLL(str(EXTENSION.with_name("libpaimonlite.so")))
    context, table, error = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.create_string_buffer(1024)
    assert library.paimon_context_new(ctypes.byref(context), error) == 0
    assert library.paimon_table_open(ctypes.byref(table), context, bytes(path), None, ctypes.c_size_t(0), error) == 0
    how = Upkeep(**{"size": ctypes.sizeof(Upkeep)} | members)
    out = ctypes.create_string_buffer(64)
    function = getattr(library, f"paimon_table_{name}")
    status = function(*[out] * result, table, *arguments, ctypes.byref(how), error)
    if name not in ("compact", "create_tag"):
        library.paimon_text_free(out)
    library.paimon_table_free(table)
    library.paimon_context_free(context)
    return status


def load(db, count, n=0):
    series = f"WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < {count})"
    db.execute(f"{series} INSERT INTO t SELECT i, {n} FROM s")


@pytest.fixture
def path(db, tmp_path):
    """Two buckets, each with two overlapping files."""
    create(db, tmp_path / "t", f"{KEYED}, bucket=2, 'write-only'=true")
    load(db, 100, 1)
    load(db, 100, 2)
    return tmp_path / "t"


@pytest.mark.parametrize(("name", "arguments"), [("compact", ()), ("check", ()), ("expire", (ctypes.c_int64(1),))])
def test_the_options_can_grow(path, name, arguments):
    before = files(path)
    assert call(name, path, *arguments, size=0) == INVALID
    assert call(name, path, *arguments, later=1) == UNSUPPORTED
    assert files(path) == before
    assert call(name, path, *arguments, later=1, size=Upkeep.later.offset) == 0
    assert call(name, path, *arguments) == 0


def test_a_dry_run_makes_nothing(db, path):
    one(db, "SELECT paimon_create_tag('t', 'taken')")
    before = files(path)
    assert call("create_tag", path, b"new", ctypes.c_int64(0), dry_run=True) == 0
    assert call("create_tag", path, b"taken", ctypes.c_int64(0), dry_run=True) != 0
    assert call("create_branch", path, b"new", b"taken", result=False, dry_run=True) == 0
    assert call("compact", path, dry_run=True) == UNSUPPORTED
    assert files(path) == before


@pytest.mark.parametrize("layout", [f"{KEYED}, bucket=1", f"{KEYED}, bucket=-2", "id INT, n INT"])
def test_a_compaction_tells_its_progress_within_a_bucket(db, tmp_path, layout):
    path = create(db, tmp_path / "t", f"{layout}, 'write-only'=true")
    for _ in range(2):
        load(db, 50_000)
    seen = []
    assert call("compact", path, progress=Progress(lambda _, *step: seen.append(step))) == 0
    first_round = [done for stage, done, total in seen if (stage, total) == (b"compacting", 100_000)]
    assert first_round == sorted(first_round)
    assert any(20_000 < done < 80_000 for done in first_round)
    assert all(done <= total for _, done, total in seen)


def test_an_interrupt_midway_leaves_no_files(path):
    before = files(path)
    assert call("compact", path, interrupted=Interrupted(lambda _: files(path) != before)) == INTERRUPTED
    assert files(path) == before


def test_a_compaction_whose_files_expire_under_it_starts_again(db, path):
    def overtake(*_):
        if len(numbered(path, "snapshot")) == 2:
            run(db, "SELECT paimon_compact('t'); INSERT INTO t VALUES (1, 3); SELECT paimon_expire('t', 1)")

    assert call("compact", path, progress=Progress(overtake)) == 0
    assert [snapshot["commitKind"] for snapshot in numbered(path, "snapshot")] == ["APPEND", "COMPACT"]
    assert rows(db) == [(key, 3 if key == 1 else 2) for key in range(1, 101)]


def test_no_commit_is_lost_after_a_crash_in_a_rollback(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT, 'write-only'=true")
    for number in range(1, 7):
        db.execute("INSERT INTO t VALUES (?)", [number])
    run(db, "SELECT paimon_create_tag('t', 'one', 1); SELECT paimon_expire('t', 3)")
    crashes = []
    crash = Progress(lambda *_: crashes.append(shutil.copytree(path, tmp_path / f"crash-{len(crashes)}")))
    assert call("rollback", path, ctypes.c_int64(0), b"one", progress=crash) == 0
    assert len(crashes) >= 3
    for copy in [*crashes, path]:
        with closing(connect()) as later:
            open_table(later, copy)
            expected = rows(later)
            for number in range(10, 14):
                later.execute("INSERT INTO t VALUES (?)", [number])
                expected.append((number,))
                assert rows(later) == expected


@pytest.mark.parametrize("layout", ["id INT, v INT", "id INT, v INT, PRIMARY KEY (id), bucket=1"])
def test_a_compaction_of_one_bucket_has_threads_and_calls_back_on_none_of_them(db, tmp_path, layout):
    if len(os.sched_getaffinity(0)) == 1:
        pytest.skip("one core gets no threads")
    path = create(db, tmp_path / "t", f"{layout}, 'write-only'=true")
    for _ in range(2):
        load(db, 50_000)
    before = set(os.listdir("/proc/self/task"))
    seen = []
    watch = Progress(lambda *_: seen.append((threading.get_ident(), set(os.listdir("/proc/self/task")) - before)))
    assert call("compact", path, progress=watch) == 0
    assert {caller for caller, _ in seen} == {threading.get_ident()}
    assert any(started for _, started in seen)
