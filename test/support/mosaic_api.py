"""The C API of paimon_mosaic.h, through ctypes and pyarrow."""

import ctypes as c
import errno
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, Self

import pyarrow as pa

from support.extension import EXTENSION

INVALID, NOT_FOUND, CORRUPT, UNSUPPORTED, IO = range(1, 6)

_WRITE = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p, c.c_size_t)
_READ = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p, c.c_uint64, c.c_size_t)
_RELEASE = c.CFUNCTYPE(None, c.c_void_p)
# Room for an ArrowSchema or ArrowArray, and the word in which each keeps its release callback.
_ArrowStruct = c.c_void_p * 10
_SCHEMA_RELEASE, _ARRAY_RELEASE = 7, 8


class _Error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 1020))


class _Options(c.Structure):
    _fields_ = (
        ("bucket_count", c.c_uint32),
        ("compression", c.c_int),
        ("zstd_level", c.c_int32),
        ("threads", c.c_uint32),
        ("row_group_bytes", c.c_uint64),
        ("dictionary_bytes", c.c_uint32),
        ("dictionary_entries", c.c_uint32),
        ("page_threshold_bytes", c.c_uint32),
        ("statistics_columns", c.POINTER(c.c_char_p)),
        ("statistics_column_count", c.c_size_t),
    )


class _Statistics(c.Structure):
    _fields_ = (
        ("column", c.c_char_p),
        ("null_count", c.c_uint64),
        ("min", c.c_void_p),
        ("min_size", c.c_size_t),
        ("max", c.c_void_p),
        ("max_size", c.c_size_t),
    )


class MosaicError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Statistics(NamedTuple):
    null_count: int
    min: bytes | None
    max: bytes | None


class Group(NamedTuple):
    rows: int
    statistics: dict[str, Statistics]


@cache
def _function(name: str, result: Any = c.c_int) -> Any:
    function = getattr(c.CDLL(str(EXTENSION.with_name("libpaimonlite.so"))), f"paimon_mosaic_{name}")
    function.restype = result
    return function


def _call(name: str, *arguments: Any) -> None:
    error = _Error()
    if status := _function(name)(*arguments, c.byref(error)):
        raise MosaicError(status, error.message.decode(errors="replace"))


def _names(names: Sequence[str]) -> Any:
    return (c.c_char_p * len(names))(*(name.encode() for name in names))


@contextmanager
def _exported(value: Any, release: int) -> Iterator[Any]:
    struct = _ArrowStruct()
    value._export_to_c(c.addressof(struct))
    try:
        yield struct
    finally:
        _RELEASE(struct[release] or 0)(struct)


def _statistics(groups: c.c_void_p, group: c.c_size_t) -> Iterator[tuple[str, Statistics]]:
    for index in range(_function("groups_statistics_count", c.c_size_t)(groups, group)):
        one = _function("groups_statistics", _Statistics)(groups, group, c.c_size_t(index))
        low, high = (c.string_at(at, n) if at else None for at, n in ((one.min, one.min_size), (one.max, one.max_size)))
        yield one.column.decode(), Statistics(one.null_count, low, high)


def _groups(owner: str, handle: c.c_void_p) -> list[Group]:
    groups = c.c_void_p(_function(f"{owner}_groups", c.c_void_p)(handle))
    return [
        Group(_function("groups_rows", c.c_size_t)(groups, group), dict(_statistics(groups, group)))
        for group in map(c.c_size_t, range(_function("groups_count", c.c_size_t)(groups)))
    ]


class Writer:
    """Gives the file's bytes to `write`, which may raise OSError. Options are named as in C."""

    def __init__(
        self, write: Callable[[bytes], object], schema: pa.Schema, statistics: Sequence[str] = (), **options: int
    ) -> None:
        def call_back(_: int, data: int, size: int) -> int:
            try:
                write(c.string_at(data, size))
            except OSError as error:
                return error.errno or errno.EIO
            return 0

        chosen = _function("default_options", _Options)()
        for name, value in options.items():
            getattr(chosen, name)  # Setting an unknown name would pass unnoticed.
            setattr(chosen, name, value)
        chosen.statistics_columns, chosen.statistics_column_count = _names(statistics), len(statistics)
        self._callback = _WRITE(call_back)
        self._handle = c.c_void_p()
        with _exported(schema, _SCHEMA_RELEASE) as exported:
            _call("writer_open", c.byref(self._handle), exported, c.byref(chosen), self._callback, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _function("writer_free", None)(self._handle)

    def write(self, batch: pa.RecordBatch) -> None:
        with _exported(batch, _ARRAY_RELEASE) as array, _exported(batch.schema, _SCHEMA_RELEASE) as schema:
            _call("writer_write", self._handle, array, schema)

    def close(self) -> None:
        _call("writer_close", self._handle)

    @property
    def estimated_size(self) -> int:
        return int(_function("writer_estimated_size", c.c_uint64)(self._handle))

    @property
    def groups(self) -> list[Group]:
        return _groups("writer", self._handle)


class Reader:
    """Reads a file held in memory, and lists in `reads` the offset and size of what it asked for."""

    def __init__(self, data: bytes, threads: int = 0) -> None:
        start = c.cast(data, c.c_void_p).value or 0  # type: ignore[arg-type]
        reads: list[tuple[int, int]] = []

        def call_back(_: int, to: int, offset: int, size: int) -> int:
            if offset + size > len(data) or self.fails:
                return errno.EIO
            reads.append((offset, size))
            c.memmove(to, start + offset, size)
            return 0

        self.reads = reads
        self.fails = False
        self._callback = _READ(call_back)
        self._handle = c.c_void_p()
        _call("reader_open", c.byref(self._handle), self._callback, None, c.c_uint64(len(data)))
        _function("reader_set_threads", None)(self._handle, threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _function("reader_free", None)(self._handle)

    @property
    def groups(self) -> list[Group]:
        return _groups("reader", self._handle)

    @property
    def schema(self) -> pa.Schema:
        struct = _ArrowStruct()
        _call("reader_schema", struct, self._handle)
        return pa.Schema._import_from_c(c.addressof(struct))

    def project(self, columns: Sequence[str]) -> None:
        _call("reader_project", self._handle, _names(columns), c.c_size_t(len(columns)))

    def read(self, group: int, start: int, count: int, schema: pa.Schema | None = None) -> pa.RecordBatch:
        struct = _ArrowStruct()
        _call("reader_read", struct, self._handle, *map(c.c_size_t, (group, start, count)))
        return pa.RecordBatch._import_from_c(c.addressof(struct), self.schema if schema is None else schema)

    def read_all(self) -> pa.Table:
        schema = self.schema
        return pa.Table.from_batches([self.read(i, 0, g.rows, schema) for i, g in enumerate(self.groups)], schema)


def write(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], statistics: Sequence[str] = (), **options: int
) -> bytes:
    file = io.BytesIO()
    with Writer(file.write, schema, statistics, **options) as writer:
        for batch in batches:
            writer.write(batch)
        writer.close()
    return file.getvalue()


def read(data: bytes, columns: Sequence[str] | None = None, threads: int = 0) -> pa.Table:
    with Reader(data, threads) as reader:
        if columns is not None:
            reader.project(columns)
        return reader.read_all()
