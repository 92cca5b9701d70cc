"""Reads of one snapshot: whole, or split by split in other processes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from ctypes import POINTER, byref, c_int64, c_void_p
from dataclasses import dataclass, field

from sqlite_paimon import _arrow, _native
from sqlite_paimon._context import context_for
from sqlite_paimon._filter import Filter, predicate
from sqlite_paimon._native import Handle, lib
from sqlite_paimon._types import Column, fields_of

# In the order of paimon_counter.
_LEVELS = ("manifests", "partitions", "buckets", "files", "row_groups", "pages", "rows", "bytes")
_COUNTERS = (*(f"{level}_{fate}" for level in _LEVELS for fate in ("read", "skipped")), "rows_returned")


@dataclass(frozen=True)
class Split:
    """A set of files that can be read independently of all others. `data` is the engine's serialized form."""

    data: bytes = field(repr=False)
    stored_rows: int  # The number of rows before merging, deletions and the filter.


class Read:
    """Columns and rows of one snapshot, as Arrow data. It can be consumed again and again, and pickled."""

    def __init__(self, builder: Handle, settings: Mapping[str, str], splits: tuple[Split, ...] | None = None) -> None:
        self._builder = builder  # It no longer changes, so threads may share it.
        self._settings = settings
        self._splits = splits

    def __repr__(self) -> str:
        return f"<sqlite_paimon.Read of {', '.join(column.name for column in self.columns)}>"

    def __reduce__(self) -> tuple[object, ...]:
        return restore_read, (self._serialized(), self._settings, self._splits)

    @property
    def columns(self) -> tuple[Column, ...]:
        return fields_of(lib.paimon_read_builder_read_type(self._builder))

    def __arrow_c_schema__(self) -> object:
        row = lib.paimon_read_builder_read_type(self._builder)
        return _arrow.schema_capsule(lambda out: _native.call(lib.paimon_type_export, out, row))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Starts a new stream. It has the table's own types whatever schema is requested, so the consumer must cast."""
        scans = self._scans()
        splits = _splits_of(scans)
        reader = _native.make(lib.paimon_reader_open, lib.paimon_reader_free, self._builder, *_listed(splits))
        return _arrow.stream_capsule(lambda out: _export(out, reader))

    def count(self) -> int:
        """The number of rows, from metadata where that is exact."""
        scans = self._scans()
        rows = c_int64()
        _native.call(lib.paimon_count_rows, byref(rows), self._builder, *_listed(_splits_of(scans)))
        return rows.value

    def splits(self) -> list[Split]:
        """Plans the read, and returns the splits that may hold the wanted rows. Each row is in exactly one."""
        scans = self._scans()
        return [
            Split(_native.serialized(lib.paimon_split_serialize, split), lib.paimon_split_stored_rows(split))
            for split in _splits_of(scans)
        ]

    def only(self, splits: Iterable[Split]) -> Read:
        """Returns the same read, limited to some of its splits."""
        return Read(self._builder, self._settings, tuple(splits))

    def stats(self) -> dict[str, int]:
        """What has been read and skipped so far in this process, named as in paimon_stats()."""
        return {name: lib.paimon_read_builder_counter(self._builder, i) for i, name in enumerate(_COUNTERS)}

    def _serialized(self) -> bytes:
        return _native.serialized(lib.paimon_read_builder_serialize, self._builder)

    def _scans(self) -> list[Handle]:
        if self._splits is None:
            return [_native.make(lib.paimon_scan_plan, lib.paimon_scan_free, self._builder)]
        make, free = lib.paimon_split_deserialize, lib.paimon_scan_free
        return [_native.restored(make, free, self._builder, split.data) for split in self._splits]


def _splits_of(scans: Sequence[Handle]) -> list[int]:
    """Pointers to the scans' splits. They are valid only while the caller keeps the scans."""
    found: list[int] = []
    for scan in scans:
        splits = POINTER(c_void_p)()
        count = lib.paimon_scan_splits(scan, byref(splits))
        found += (splits[i] for i in range(count))
    return found


def _listed(splits: Sequence[int]) -> tuple[object, int]:
    return (c_void_p * len(splits))(*splits), len(splits)


def _export(stream: int, reader: Handle) -> None:
    # Give up ownership first. An exception between two lines may then leak the reader, but never free it twice.
    pointer, reader.value = reader.value, None
    try:
        _native.call(lib.paimon_reader_export, stream, pointer)
    finally:
        if not _arrow.Stream.from_address(stream).release:
            reader.value = pointer


def _interruptible(builder: Handle) -> Handle:
    lib.paimon_read_builder_set_interrupt(builder, _native.glue.paimon_python_interrupted, None)
    return builder


def new_read(
    table: Handle,
    settings: Mapping[str, str],
    columns: Sequence[str] | None,
    where: Filter | None,
    shard: tuple[int, int] | None,
) -> Read:
    builder = _native.make(lib.paimon_read_builder_new, lib.paimon_read_builder_free, table)
    if columns is not None:
        names = [columns] if isinstance(columns, str) else list(columns)
        if None in names:
            raise TypeError("a column's name is a str, not None")
        _native.call(lib.paimon_read_builder_set_field_names, builder, _native.c_texts(names), len(names))
    if where is not None:
        lib.paimon_read_builder_set_filter(builder, predicate(where, table, fields_of(lib.paimon_table_type(table))))
    if shard is not None:
        _native.call(lib.paimon_read_builder_set_shard, builder, *_native.part(shard))
    return Read(_interruptible(builder), settings)


def restore_read(data: bytes, settings: Mapping[str, str], splits: tuple[Split, ...] | None = None) -> Read:
    make, free = lib.paimon_read_builder_deserialize, lib.paimon_read_builder_free
    return Read(_interruptible(_native.restored(make, free, context_for(settings), data)), settings, splits)
