"""Opening and creating tables."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping, Sequence
from ctypes import POINTER, byref, c_size_t
from dataclasses import dataclass, field

from sqlite_paimon import _arrow, _native
from sqlite_paimon._context import Location, Options, absolute, context_for, texts
from sqlite_paimon._filter import Filter
from sqlite_paimon._native import Handle, lib
from sqlite_paimon._read import Read, new_read
from sqlite_paimon._types import Column, fields_of
from sqlite_paimon._write import WriteJob, new_job

_PRIMARY_KEY, _PARTITION_KEY = range(2)


@dataclass(frozen=True)
class Address:
    """All that it takes to open a table again."""

    location: str  # The table's location, or that of its catalog if `name` is set.
    name: tuple[str, str] | None
    options: Mapping[str, str]
    settings: Mapping[str, str] = field(repr=False)

    def open(self, context: Handle) -> Handle:
        options = _native.options(self.options)
        location = _native.c_text(self.location)
        if self.name is None:
            return _native.make(lib.paimon_table_open, lib.paimon_table_free, context, location, *options)
        catalog = _native.make(lib.paimon_catalog_open, lib.paimon_catalog_free, context, location)
        name = map(_native.c_text, self.name)
        return _native.make(lib.paimon_catalog_get_table, lib.paimon_table_free, catalog, *name, *options)


class Table:
    """A table as it was when opened, refreshed or last written to. It can be passed wherever Arrow data can."""

    def __init__(self, address: Address, state: bytes | None = None) -> None:
        self._address = address
        self._context = context_for(address.settings)
        if state is None:
            self._handle = address.open(self._context)
        else:
            self._handle = _native.restored(lib.paimon_table_deserialize, lib.paimon_table_free, self._context, state)

    def __repr__(self) -> str:
        name = ".".join(self._address.name) if self._address.name else self._address.location
        return f"<sqlite_paimon.Table {name!r}, snapshot {self.snapshot_id}>"

    def __reduce__(self) -> tuple[object, ...]:
        return Table, (self._address, _native.serialized(lib.paimon_table_serialize, self._handle))

    def refresh(self) -> None:
        """Picks up later commits and changes of schema."""
        self._handle = self._address.open(self._context)

    @property
    def snapshot_id(self) -> int | None:
        """The id of the table's snapshot, or None before the first commit."""
        return int(lib.paimon_table_snapshot_id(self._handle)) or None

    @property
    def columns(self) -> tuple[Column, ...]:
        handle = self._handle
        return fields_of(lib.paimon_table_type(handle))

    @property
    def primary_key(self) -> tuple[str, ...]:
        return self._key(_PRIMARY_KEY)

    @property
    def partitioned_by(self) -> tuple[str, ...]:
        return self._key(_PARTITION_KEY)

    def _key(self, key: int) -> tuple[str, ...]:
        handle = self._handle
        positions = POINTER(c_size_t)()
        count = lib.paimon_table_key(handle, key, byref(positions))
        row = lib.paimon_table_type(handle)
        return tuple(lib.paimon_type_field_name(row, positions[i]).decode() for i in range(count))

    def read(
        self, columns: Sequence[str] | None = None, *, where: Filter | None = None, shard: tuple[int, int] | None = None
    ) -> Read:
        """Selects columns and rows. `shard=(2, 8)` is the third of eight parts. Nothing is read yet."""
        return new_read(self._handle, self._address.settings, columns, where, shard)

    def __arrow_c_schema__(self) -> object:
        return self.read().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.read().__arrow_c_stream__(requested_schema)

    def write(self, data: _arrow.Data, *, overwrite: bool | Mapping[str, object] = False) -> int | None:
        """Commits Arrow data, whose columns are matched by name, as one snapshot or not at all.

        Returns the snapshot's id, or None if nothing changed. `overwrite` is True, or the values of a partition.
        """
        job = self.job(overwrite=overwrite)
        messages = [job.write(data)]
        try:
            snapshot_id = job.commit(messages)
        except BaseException:
            job.abort(messages)
            raise
        self.refresh()
        return snapshot_id

    def job(self, *, overwrite: bool | Mapping[str, object] = False) -> WriteJob:
        """Starts a write that several processes share, on the table's latest state."""
        return new_job(self._address.open(self._context), self._address.settings, overwrite)


def travel_options(
    options: Options | None,
    snapshot: int | str | None,
    tag: str | None,
    timestamp: dt.datetime | str | int | None,
    branch: str | None,
) -> dict[str, str]:
    ours = {"scan.snapshot-id": snapshot, "scan.tag-name": tag, "scan.timestamp": timestamp, "branch": branch}
    return texts(options) | texts(ours)


def open_table(
    location: Location,
    *,
    snapshot: int | None = None,
    tag: str | None = None,
    timestamp: dt.datetime | str | int | None = None,
    branch: str | None = None,
    options: Options | None = None,
    settings: Options | None = None,
) -> Table:
    """Opens a table's directory or URL, a system table (`path$snapshots`) or bare data files.

    A `timestamp` without a zone is in UTC. `options` are Paimon's, and override the stored ones. `settings` are those
    of paimon_config(): threads, memory, cache and credentials.
    """
    chosen = travel_options(options, snapshot, tag, timestamp, branch)
    return Table(Address(absolute(location), None, chosen, texts(settings)))


def definition_of(
    columns: str | _arrow.SchemaSource | _arrow.StreamSource, primary_key: Sequence[str], partitioned_by: Sequence[str]
) -> bytes:
    clauses = [columns if isinstance(columns, str) else _arrow.definition(columns)]
    for clause, key in (("PRIMARY KEY", primary_key), ("PARTITIONED BY", partitioned_by)):
        if key:
            clauses.append(f"{clause} ({', '.join(map(_arrow.quoted, [key] if isinstance(key, str) else key))})")
    return _native.c_text(", ".join(clauses))


def create_table(
    location: Location,
    columns: str | _arrow.SchemaSource | _arrow.StreamSource,
    *,
    primary_key: Sequence[str] = (),
    partitioned_by: Sequence[str] = (),
    options: Options | None = None,
    settings: Options | None = None,
) -> Table:
    """Makes an empty table. `columns` is text such as "id BIGINT, note STRING", or an Arrow schema."""
    address = Address(absolute(location), None, {}, texts(settings))
    context = context_for(address.settings)
    definition = definition_of(columns, primary_key, partitioned_by)
    path = _native.c_text(address.location)
    _native.call(lib.paimon_table_create, context, path, definition, *_native.options(texts(options)))
    return Table(address)
