"""Mosaic files of 10,000 columns through the C API, beside the reference library and pyarrow's Parquet and ORC.

Files are in memory. A read opens the file, projects, and hands Arrow arrays to pyarrow. Both Mosaic readers get the
file that the reference wrote, and its library is called without its Python reader, which would first convert
the whole schema. pyarrow's ORC writer takes 6 GB for this many columns, and more than 8 for the longest table,
which it is spared; --quick leaves pyarrow out.
"""

import ctypes
import io
import random
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import mosaic
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from mosaic import _ffi
from pyarrow import orc, parquet

from bench.data import Data
from bench.harness import OURS, Answer, Bench, Contestant, Row, Sample, faster_than, timed, within
from support import mosaic_api
from support.mosaic_samples import reference_write

COLUMNS = 10_000
LEVEL = 9
ONE_THREAD, REFERENCE, PARQUET, ORC = "ours, one thread", "paimon-mosaic", "pyarrow Parquet", "pyarrow ORC"

_WORDS = ("engine", "battery", "chassis", "cabin", "voltage", "pressure", "status", "command", "sensor", "module")


def _names() -> list[str]:
    rng = random.Random(0)
    return [
        f"vehicle_telemetry.{'_'.join(rng.choices(_WORDS, k=3))}.signal_{i:05}.{'_'.join(rng.choices(_WORDS, k=3))}"
        for i in range(COLUMNS)
    ]


@lru_cache(maxsize=1)
def _table(rows: int) -> pa.Table:
    """Nine columns in ten are strings. Cardinalities run from 1 to 100,000, and half the columns have NULLs."""
    rng = np.random.default_rng(rows)
    columns = []
    for i in range(COLUMNS):
        distinct = rng.choice((1, 4, 30, 200, 2000, 100_000))
        nulls = rng.random(rows) < rng.choice((0, 0, 0.1, 0.8))
        numbers = pa.array(rng.integers(0, distinct, rows, np.int32), mask=nulls)
        prefix = f"{_WORDS[i // 10 % 10]}_"
        columns.append(pc.binary_join_element_wise(prefix, numbers.cast(pa.string()), "") if i % 10 else numbers)
    return pa.table(columns, _names())


def _write_with_pyarrow(write_table: Callable[..., None], table: pa.Table, **options: int) -> bytes:
    file = io.BytesIO()
    write_table(table, file, compression="zstd", **options)
    return file.getvalue()


_WRITERS: dict[str, Callable[[pa.Table], bytes]] = {
    OURS: lambda table: mosaic_api.write(table.schema, table.to_batches(), zstd_level=LEVEL),
    ONE_THREAD: lambda table: mosaic_api.write(table.schema, table.to_batches(), zstd_level=LEVEL, threads=1),
    REFERENCE: lambda table: reference_write(table.schema, table.to_batches(), zstd_level=LEVEL),
    PARQUET: partial(_write_with_pyarrow, parquet.write_table, compression_level=LEVEL),
    ORC: partial(_write_with_pyarrow, orc.write_table),  # It has no levels.
}


def _read_with_reference(data: bytes, columns: Sequence[str] | None) -> pa.Table:
    start = ctypes.cast(data, ctypes.c_void_p).value or 0  # type: ignore[arg-type]

    def read_at(_: int, offset: int, to: int, size: int) -> int:
        ctypes.memmove(to, start + offset, size)
        return 0

    file = _ffi.MosaicInputFile(None, _ffi.READ_AT_FN(read_at), _ffi.LENGTH_FN(lambda _: len(data)))
    with mosaic.MosaicReader.__new__(mosaic.MosaicReader) as reader:
        reader._handle, reader._refs = _ffi.lib.mosaic_reader_open(file), None
        if columns is not None:
            names = (ctypes.c_char_p * len(columns))(*(name.encode() for name in columns))
            _ffi.lib.mosaic_reader_set_projection(reader._handle, names, len(columns))
        return reader.read_all()


# Each reader, and whose file it reads.
_READERS: dict[str, tuple[Callable[[bytes, Sequence[str] | None], pa.Table], str]] = {
    OURS: (mosaic_api.read, REFERENCE),
    ONE_THREAD: (partial(mosaic_api.read, threads=1), REFERENCE),
    REFERENCE: (_read_with_reference, REFERENCE),
    PARQUET: (lambda data, columns: parquet.ParquetFile(pa.BufferReader(data)).read(columns), PARQUET),
    ORC: (lambda data, columns: orc.ORCFile(pa.BufferReader(data)).read(columns), ORC),
}


def _file(bench: Bench, rows: int, writer: str) -> bytes:
    if writer == OURS:  # Ours changes with the code.
        return _WRITERS[writer](_table(rows))
    name = f"wide-{rows}-{writer.replace(' ', '-')}"
    return bench.data.cached(name, lambda path: path.write_bytes(_WRITERS[writer](_table(rows)))).read_bytes()


def _answer(table: pa.Table) -> Answer:
    nulls = sum(column.null_count for column in table.columns)
    strings = (column for column in table.columns[:200] if column.type == pa.string())
    size = sum(pc.sum(pc.binary_length(column)).as_py() or 0 for column in strings) if table.num_columns <= 200 else 0
    return float(table.num_rows), float(table.num_columns), float(nulls), float(size)


def _reading(rows: int, count: int, name: str) -> Contestant:
    def measure(bench: Bench) -> Sample:
        read, writer = _READERS[name]
        data = _file(bench, rows, writer)
        columns = None if count == COLUMNS else random.Random(count).sample(_names(), count)

        def attempt() -> Sample:
            tables = []
            seconds = timed(lambda: tables.append(read(data, columns))).figure
            return Sample(seconds, _answer(tables[0]))

        return bench.best(attempt)

    return measure


def _writing(rows: int, name: str) -> Contestant:
    def measure(bench: Bench) -> Sample:
        table = _table(rows)

        def write() -> None:
            _WRITERS[name](table)

        return bench.best(lambda: timed(write))

    return measure


def _size(rows: int, name: str) -> Contestant:
    return lambda bench: Sample(len(_file(bench, rows, name)) / 1024, None)


def _rows_of_length(rows: int) -> list[Row]:
    title = f"Mosaic, {rows:,} rows"
    left_out = {ORC} if rows > 500 else set()
    reads = [
        Row(
            f"mosaic-{rows}-read-{count}",
            f"{title}: read {count:,} of {COLUMNS:,} columns",
            {name: _reading(rows, count, name) for name in _READERS if name not in left_out},
            [faster_than(REFERENCE, 1.5)],
        )
        for count in (1, 10, 100, COLUMNS)
    ]
    writes = {name: _writing(rows, name) for name in _WRITERS if name not in left_out}
    sizes = {name: _size(rows, name) for name in writes if name != ONE_THREAD}
    return [
        *reads,
        Row(f"mosaic-{rows}-write", f"{title}: write", writes, [within(REFERENCE, 1)]),
        Row(f"mosaic-{rows}-size", f"{title}: file size", sizes, [within(REFERENCE, 1)], "KiB"),
    ]


def rows(_: Data) -> list[Row]:
    return [row for length in (10, 500, 4500) for row in _rows_of_length(length)]
