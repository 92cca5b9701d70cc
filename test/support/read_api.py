"""The C API of paimon_read.h through ctypes, call for call, so that tests can reach all of it."""

import ctypes as c
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from support.extension import EXTENSION

INVALID, NOT_FOUND, CORRUPT, UNSUPPORTED, IO, NO_MEMORY, INTERRUPTED, EXISTS, CONFLICT = range(1, 10)
OPERATORS = ("null", "not null", "nan", "in", "=", "!=", "<", "<=", ">", ">=", "starts with")
COUNTERS = [
    f"{unit}_{fate}"
    for unit in ("manifests", "partitions", "buckets", "files", "row_groups", "pages", "rows", "bytes")
    for fate in ("read", "skipped")
] + ["rows_returned"]
EXACT_FILTER = 0

Options = Mapping[str, object]


class CallError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 1020))


class _Bytes(c.Structure):
    _fields_ = (("data", c.c_void_p), ("size", c.c_size_t))


class _Settings(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("options", c.POINTER(c.c_char_p)),
        ("option_count", c.c_size_t),
        ("branch", c.c_char_p),
        ("schema", c.c_char_p),
        ("context", c.c_void_p),
    )


@cache
def _library() -> c.CDLL:
    return c.CDLL(str(EXTENSION.with_name("libpaimonlite.so")))


def ask(name: str, result: Any, *arguments: Any) -> Any:
    """Calls a function that cannot fail. Integers go as 64 bits."""
    function = _library()[f"paimon_{name}"]
    function.restype = result
    return function(*(c.c_int64(a) if isinstance(a, int) else a for a in arguments))


def call(name: str, *arguments: Any) -> None:
    error = _Error()
    if status := ask(name, c.c_int, *arguments, c.byref(error)):
        raise CallError(status, error.message.decode(errors="replace"))


class Handle:
    """What `maker` gives, which paimon_<noun>_free frees."""

    def __init__(self, noun: str, maker: str, *arguments: Any) -> None:
        self.noun = noun
        self._as_parameter_ = c.c_void_p()
        call(maker, c.byref(self._as_parameter_), *arguments)

    def __del__(self) -> None:
        ask(f"{self.noun}_free", None, self)


def _texts(texts: Sequence[object]) -> Any:
    return (c.c_char_p * len(texts))(*(None if text is None else str(text).encode() for text in texts))


def _pairs(options: Options) -> Any:
    return _texts([str(v).lower() if isinstance(v, bool) else v for pair in options.items() for v in pair])


def serialize(noun: str, handle: Any) -> bytes:
    out = _Bytes()
    call(f"{noun}_serialize", c.byref(out), handle)
    data = c.string_at(out.data, out.size)
    ask("bytes_free", None, c.byref(out))
    return data


def context(**settings: object) -> Handle:
    made = Handle("context", "context_new")
    for key, value in settings.items():
        call("context_set", made, key.encode(), str(value).encode())
    return made


def settings(
    options: Options | None = None, branch: str | None = None, schema: str | None = None, other: Handle | None = None
) -> Any:
    texts = [None if text is None else text.encode() for text in (branch, schema)]
    elsewhere = other._as_parameter_ if other else None
    return c.pointer(_Settings(c.sizeof(_Settings), _pairs(options or {}), len(options or {}), *texts, elsewhere))


def open_table(
    location: str | Path, options: Options | None = None, within: Handle | None = None, **more: Any
) -> Handle:
    return Handle("table", "table_open_with", within or context(), str(location).encode(), settings(options, **more))


class Split:
    def __init__(self, scan: Handle, address: int) -> None:
        self.scan = scan
        self._as_parameter_ = c.c_void_p(address)


def splits_of(scan: Handle) -> list[Split]:
    items = c.POINTER(c.c_void_p)()
    return [Split(scan, items[i]) for i in range(ask("scan_splits", c.c_size_t, scan, c.byref(items)))]


class Builder(Handle):
    @classmethod
    def of(cls, table: Handle | str | Path, options: Options | None = None) -> Self:
        """A location is opened in a new context, whose cache is empty."""
        table = table if isinstance(table, Handle) else open_table(table, options)
        return cls("read_builder", "read_builder_new", table)

    @classmethod
    def restored(cls, data: bytes) -> Self:
        return cls("read_builder", "read_builder_deserialize", context(), data, len(data))

    def set(self, name: str, *arguments: Any) -> Self:
        call(f"read_builder_set_{name}", self, *arguments)
        return self

    def names(self, *names: str) -> Self:
        return self.set("field_names", _texts(names), len(names))

    def ids(self, *ids: int) -> Self:
        return self.set("field_ids", (c.c_int32 * len(ids))(*ids), len(ids))

    def buckets(self, *buckets: int) -> Self:
        return self.set("buckets", (c.c_int32 * len(buckets))(*buckets), len(buckets))

    def schema(self, *fields: Any) -> Self:
        capsule = pa.schema(fields).__arrow_c_schema__()
        address = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(("PyCapsule_GetPointer", c.pythonapi))
        return self.set("read_schema", address(capsule, b"arrow_schema"))

    def limit(self, rows: int) -> Self:
        ask("read_builder_set_limit", None, self, rows)
        return self

    def partition(self, **values: object) -> Self:
        call("read_builder_add_partition", self, _pairs(values), len(values))
        return self

    def test(self, column: str, operator: str, *values: object) -> Handle:
        table = ask("read_builder_table", c.c_void_p, self)
        arguments = (table, column.encode(), OPERATORS.index(operator), _texts(values), len(values))
        return Handle("predicate", "predicate_parse", *arguments)

    def filter(self, predicate: Handle) -> Self:
        ask("read_builder_set_filter", None, self, predicate)
        return self

    def where(self, column: str, operator: str, *values: object) -> Self:
        return self.filter(self.test(column, operator, *values))

    @property
    def name(self) -> str:
        return str(ask("read_builder_table_name", c.c_char_p, self).decode())

    @property
    def read_type(self) -> Any:
        schema = (c.c_void_p * 9)()
        call("type_export", schema, ask("read_builder_read_type", c.c_void_p, self))
        return pa.Schema._import_from_c(c.addressof(schema))

    def counter(self, name: str) -> int:
        return int(ask("read_builder_counter", c.c_int64, self, COUNTERS.index(name)))

    def plan(self) -> list[Split]:
        return splits_of(Handle("scan", "scan_plan", self))

    def follow(self, startup: int = 0, start: int = 0, consumer: str | None = None) -> Handle:
        """A stream scan. The default `startup` leaves the choice to the table's options."""
        name = None if consumer is None else consumer.encode()
        return Handle("stream_scan", "stream_scan_new", self, startup, start, name)

    def changes(self, stream: Handle) -> list[tuple[Any, ...]]:
        """All that the stream scan has to give now."""
        found: list[tuple[Any, ...]] = []
        while splits := splits_of(Handle("scan", "stream_scan_plan", stream)):
            found += [tuple(row.values()) for row in self.rows(splits)]
        return found

    def split(self, data: bytes) -> Split:
        (split,) = splits_of(Handle("scan", "split_deserialize", self, data, len(data)))
        return split

    def _over(self, splits: Sequence[Split]) -> tuple[Any, ...]:
        return self, addresses(splits), len(splits)

    def stream(self, splits: Sequence[Split] | None = None) -> Any:
        splits = self.plan() if splits is None else splits
        reader, stream = c.c_void_p(), (c.c_void_p * 5)()
        call("reader_open", c.byref(reader), *self._over(splits))
        call("reader_export", stream, reader)
        return pa.RecordBatchReader._import_from_c(c.addressof(stream))

    def read(self, splits: Sequence[Split] | None = None) -> Any:
        table = self.stream(splits).read_all()
        assert table.schema == self.read_type
        return table

    def rows(self, splits: Sequence[Split] | None = None) -> list[dict[str, Any]]:
        return list(self.read(splits).to_pylist())

    def count(self, splits: Sequence[Split] | None = None) -> int:
        splits = self.plan() if splits is None else splits
        rows = c.c_int64()
        call("count_rows", c.byref(rows), *self._over(splits))
        return rows.value


def addresses(handles: Sequence[Handle | Split]) -> Any:
    return (c.c_void_p * len(handles))(*(handle._as_parameter_ for handle in handles))


def join(word: str, *parts: Handle) -> Handle:
    """`word` is "and" or "or"."""
    return Handle("predicate", f"predicate_{word}", addresses(parts), len(parts))


def commit_nothing(location: Path, *, user: str | None = None) -> None:
    """Commits no messages: as a batch, or as the stream of `user`."""
    table = open_table(location)
    maker = ("write_builder_new_batch", table) if user is None else ("write_builder_new_stream", table, user.encode())
    call("commit_commit", Handle("commit", "commit_new", Handle("write_builder", *maker)), 1, None, 0)
