"""Catalogs, which list, create and drop databases and their tables."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence

from sqlite_paimon import _arrow, _native
from sqlite_paimon._context import Location, Options, absolute, catalog_settings, context_for, texts
from sqlite_paimon._native import Handle, c_text, lib
from sqlite_paimon._table import Address, Table, definition_of, travel_options

_IF_NOT_EXISTS, _IF_EXISTS, _CASCADE = 1, 2, 4

Name = str | tuple[str, str]


class Catalog:
    """A warehouse directory or URL, or a REST catalog. A table's name is "database.table", or the two as a tuple."""

    def __init__(self, location: Location, settings: Options | None = None) -> None:
        self._location = absolute(location)
        self._settings = catalog_settings(self._location, texts(settings))
        self._context = context_for(self._settings)
        make, free = lib.paimon_catalog_open, lib.paimon_catalog_free
        self._handle = _native.make(make, free, self._context, c_text(self._location))

    def __repr__(self) -> str:
        return f"<sqlite_paimon.Catalog {self._location!r}>"

    def __reduce__(self) -> tuple[object, ...]:
        return Catalog, (self._location, self._settings)

    def databases(self) -> list[str]:
        return _listed(_native.make(lib.paimon_catalog_list_databases, lib.paimon_names_free, self._handle))

    def create_database(self, database: str, *, exist_ok: bool = False) -> None:
        flags = _IF_NOT_EXISTS if exist_ok else 0
        _native.call(lib.paimon_catalog_create_database, self._handle, c_text(database), flags)

    def drop_database(self, database: str, *, missing_ok: bool = False, cascade: bool = False) -> None:
        """Fails if the database has tables. With `cascade`, it deletes them and their data instead."""
        flags = (_IF_EXISTS if missing_ok else 0) | (_CASCADE if cascade else 0)
        _native.call(lib.paimon_catalog_drop_database, self._handle, c_text(database), flags)

    def tables(self, database: str) -> list[str]:
        make, free = lib.paimon_catalog_list_tables, lib.paimon_names_free
        return _listed(_native.make(make, free, self._handle, c_text(database)))

    def table(
        self,
        name: Name,
        *,
        snapshot: int | None = None,
        tag: str | None = None,
        timestamp: dt.datetime | str | int | None = None,
        branch: str | None = None,
        options: Options | None = None,
    ) -> Table:
        """Opens a table. The other arguments are those of open_table()."""
        chosen = travel_options(options, snapshot, tag, timestamp, branch)
        return Table(Address(self._location, _parts(name), chosen, self._settings))

    def create_table(
        self,
        name: Name,
        columns: str | _arrow.SchemaSource | _arrow.StreamSource,
        *,
        primary_key: Sequence[str] = (),
        partitioned_by: Sequence[str] = (),
        options: Options | None = None,
        exist_ok: bool = False,
    ) -> Table:
        """Creates a table in a database that exists. The other arguments are those of create_table()."""
        _native.call(
            lib.paimon_catalog_create_table,
            self._handle,
            *map(c_text, _parts(name)),
            definition_of(columns, primary_key, partitioned_by),
            *_native.options(texts(options)),
            _IF_NOT_EXISTS if exist_ok else 0,
        )
        return self.table(name)

    def drop_table(self, name: Name, *, missing_ok: bool = False) -> None:
        """Deletes the table with its data."""
        flags = _IF_EXISTS if missing_ok else 0
        _native.call(lib.paimon_catalog_drop_table, self._handle, *map(c_text, _parts(name)), flags)


def _parts(name: Name) -> tuple[str, str]:
    parts = name.split(".") if isinstance(name, str) else name
    if len(parts) != 2:
        raise ValueError(f"a table's name is 'database.table' or ('database', 'table'), not {name!r}")
    return parts[0], parts[1]


def _listed(names: Handle) -> list[str]:
    return [
        lib.paimon_names_at(names, i).decode(errors="surrogateescape") for i in range(lib.paimon_names_count(names))
    ]
