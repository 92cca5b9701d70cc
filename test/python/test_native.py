"""The border with C: who owns what, that nothing is copied, the GIL, Ctrl-C and shutdown."""

import ctypes
import gc
import os
import re
import subprocess
import sys
import textwrap

import polars as pl
import pyarrow as pa
import pytest

import sqlite_paimon as paimon
import support
from sqlite_paimon import _arrow, _native

ROWS = 200_000


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("native") / "t"
    even = pa.array(range(0, 2 * ROWS, 2))
    paimon.create_table(path, "n BIGINT, text STRING").write(pa.table({"n": even, "text": even.cast(pa.string())}))
    return path


def run(script, path):
    environment = os.environ | {"PYTHONPATH": str(support.ROOT / "ext" / "python")}
    head = "import sys, sqlite_paimon as paimon\ntable = paimon.open_table(sys.argv[1])\n"
    command = [sys.executable, "-X", "dev", "-c", head + textwrap.dedent(script), path]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def buffers(array, column):
    child = ctypes.cast(array.children, ctypes.POINTER(ctypes.POINTER(_arrow.Array)))[column].contents
    return ctypes.cast(child.buffers, ctypes.POINTER(ctypes.c_void_p))[1 : child.n_buffers]


class Tapped:
    """A stream of a table that notes the addresses in each batch as the engine hands it over."""

    def __init__(self, table):
        self.seen = []
        self.capsule = table.__arrow_c_stream__()
        stream = _arrow.Stream.from_address(_arrow._content(self.capsule, b"arrow_array_stream"))
        kind = type(stream.get_next)
        engine = kind(ctypes.cast(stream.get_next, ctypes.c_void_p).value)

        def get_next(this, out):
            code = engine(this, out)
            if (array := _arrow.Array.from_address(out)).release:
                self.seen.append([buffers(array, column) for column in range(array.n_children)])
            return code

        stream.get_next = self.callback = kind(get_next)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.capsule


def addresses(batch):
    return [[buffer.address for buffer in column.buffers()[1:]] for column in batch.columns]


def test_pyarrow_holds_the_engines_own_buffers(path):
    tapped = Tapped(paimon.open_table(path))
    before = pa.total_allocated_bytes()
    table = pa.table(tapped)
    assert pa.total_allocated_bytes() <= before
    assert table.num_rows == ROWS
    assert [addresses(batch) for batch in table.to_batches()] == tapped.seen


def test_polars_holds_the_engines_own_numbers(path):
    tapped = Tapped(paimon.open_table(path).read(["n"]))
    frame = pl.DataFrame(tapped)
    assert [[[chunk.to_arrow().buffers()[1].address]] for chunk in frame["n"].get_chunks()] == tapped.seen


def test_the_engine_is_given_the_writers_own_buffers(tmp_path, monkeypatch):
    batch = pa.record_batch({"n": [1, 2], "text": ["a", "b"]})
    table = paimon.create_table(tmp_path / "t", batch.schema)
    engine, seen = _native.lib.paimon_write_arrow, []

    def write_arrow(write, array, *rest):
        seen.append([buffers(array._obj, column) for column in range(2)])
        return engine(write, array, *rest)

    monkeypatch.setattr(_native.lib, "paimon_write_arrow", write_arrow)
    table.write([batch, pa.table(batch)])
    assert seen == [addresses(batch)] * 2


@pytest.mark.parametrize("name", ["n", "wrong"])
def test_written_data_is_let_go(name, tmp_path):
    table = paimon.create_table(tmp_path / "t", "n BIGINT")
    gc.collect()
    before = pa.total_allocated_bytes()
    for make in (pa.table, pa.record_batch):
        try:
            table.write(make({name: range(1000)}))
        except paimon.InvalidError:
            assert name == "wrong"
    assert pa.total_allocated_bytes() == before


def test_streams_and_batches_outlive_their_table(path):
    reader = pa.RecordBatchReader.from_stream(paimon.open_table(path, settings={"cache": 0}))
    gc.collect()
    batch = reader.read_next_batch()
    reader.close()
    gc.collect()
    assert batch.slice(1, 1).to_pylist() == [{"n": 2, "text": "2"}]


@pytest.mark.parametrize(
    ("method", "name", "struct"),
    [
        ("__arrow_c_stream__", b"arrow_array_stream", _arrow.Stream),
        ("__arrow_c_schema__", b"arrow_schema", _arrow.Schema),
    ],
)
def test_a_capsule_that_nobody_took_releases_its_content(method, name, struct, path):
    capsule = getattr(paimon.open_table(path), method)()
    content = struct.from_address(_arrow._content(capsule, name))
    kind, calls = type(content.release), []
    release = kind(ctypes.cast(content.release, ctypes.c_void_p).value)
    content.release = counting = kind(lambda this: calls.append(release(this)))
    del capsule
    assert len(calls) == 1, counting


def test_a_capsule_that_dies_under_an_exception_does_not_hide_it(path):
    with pytest.raises(TypeError, match="PyCapsule"):
        int(paimon.open_table(path).__arrow_c_stream__())


def test_a_consumed_stream_is_refused(path, tmp_path):
    tapped = Tapped(paimon.open_table(path))
    copy = paimon.create_table(tmp_path / "t", pa.table(tapped).schema)
    with pytest.raises(ValueError, match="consumed already"):
        copy.write(tapped)


@pytest.mark.parametrize("consume", ["read.count()", "pa.table(read)", "copy.write(read)"])
def test_ctrl_c_stops_a_read_while_other_threads_run(consume, path, tmp_path):
    """No row matches, so it is one long native call. The thread can see it begin only if the GIL is free."""
    script = f"""
        import os, signal, threading, time, pyarrow as pa
        signal.signal(signal.SIGINT, signal.default_int_handler)
        copy = paimon.create_table({str(tmp_path / "copy")!r}, table)
        read = table.read(where=paimon.col("n").is_in(range(1, {2 * ROWS}, 998)))
        read = read.only(read.splits() * 20_000)
        def press():
            while read.stats()["rows_read"] == 0:
                time.sleep(0.001)
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=press).start()
        try:
            try:
                {consume}
            finally:
                time.sleep(0)  # A consumer raises its own error first.
        except KeyboardInterrupt:
            print(read.stats()["rows_read"], pa.table(table).num_rows)
    """
    rows_read, rows_afterwards = map(int, run(script, path))
    assert 0 < rows_read < 10_000 * ROWS
    assert rows_afterwards == ROWS


def test_the_interpreter_ends_quietly_with_everything_alive(path):
    script = """
        import threading, pyarrow as pa
        read = table.read()
        kept = [table, table.job(), read, read.__arrow_c_stream__(), read.__arrow_c_schema__(), pa.table(read)]
        kept += [kept, pa.RecordBatchReader.from_stream(read.only(read.splits() * 50))]
        for _ in range(40):
            kept[-1].read_next_batch()
        busy = table.read(where=paimon.col("n") == 1)
        threading.Thread(target=busy.only(busy.splits() * 5000).count, daemon=True).start()
        print("done")
    """
    assert run(script, path) == ["done"]


def test_nothing_else_needs_to_be_installed(path):
    script = """
        print(table.read().count(), *({name.split(".")[0] for name in sys.modules} & {"pyarrow", "numpy", "sqlite3"}))
    """
    assert run(script, path) == [str(ROWS)]


def test_the_declarations_match_the_headers():
    headers = "".join(header.read_text() for header in (support.ROOT / "engine/include/paimonlite").glob("*.h"))
    headers = re.sub(r"/\*.*?\*/", "", headers, flags=re.DOTALL)
    by_value = {"void": None, "bool": ctypes.c_bool, "size_t": ctypes.c_size_t, "uint32_t": ctypes.c_uint32}
    by_value |= {"int32_t": ctypes.c_int32, "int64_t": ctypes.c_int64}

    def of_c(text):
        return ctypes.c_void_p if "*" in text else by_value.get(text.split()[0], ctypes.c_int)  # Or an enum.

    def of_ours(kind):
        return ctypes.c_void_p if kind in (ctypes.c_char_p, ctypes.POINTER(_native.Error)) else kind

    for name, signature in _native.SIGNATURES.items():
        ((result, parameters),) = re.findall(rf"PAIMON_API\s+([\w\s*]+?)\b{name}\((.*?)\);", headers, re.DOTALL)
        assert [of_c(text) for text in (result, *parameters.split(","))] == list(map(of_ours, signature)), name
