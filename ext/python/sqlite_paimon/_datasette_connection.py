"""A connection on which strangers may run SQL: it reads one database of a warehouse, and can do nothing else."""

from __future__ import annotations

import json
import sqlite3
import sys
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlite_paimon._connection import Connection, Rewritten

_Authorizer = Callable[[int, "str | None", "str | None", "str | None", "str | None"], int]

# Visitors may call only these of the extension's functions, so any that a later version adds is refused.
_HARMLESS = {"paimon_count", "paimon_decimal_sum", "paimon_stats", "paimon_version"}
# What a rewritten query needs, although a visitor's own text may not name it.
_FAST_PATH = frozenset({"paimon_parameters", "paimon_rewrite", "paimon_rows"})
_CHANGES = {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE}
# Other writers may have stored credentials among a table's options, so these tables show only these columns.
_SHOWN = {"$options": "key", "$schemas": "schema_id, fields, partition_keys, primary_keys, comment, update_time"}


@dataclass(frozen=True)
class Source:
    warehouse: str
    database: str
    settings: Mapping[str, str] = field(repr=False)  # For paimon_config.
    refresh_seconds: float


def configure(connection: sqlite3.Connection, settings: Mapping[str, str]) -> None:
    for setting in settings.items():
        connection.execute("SELECT paimon_config(?, ?)", setting)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class VisitorConnection(Connection):
    """The database is attached, with its system tables. Its ordinary tables are listed in `main` too,
    which is where Datasette looks."""

    _also_allowed: frozenset[str] = frozenset()

    def serve(self, source: Source) -> None:
        self._source = source
        self._trusted = True
        self._other_authorizer: _Authorizer | None = None
        self._period = -1
        self._tables: set[str] = set()
        configure(self, source.settings)
        self.refresh_if_due()

    def set_authorizer(self, authorizer_callback: _Authorizer | None) -> None:
        """Datasette and other plugins may add restrictions, but cannot lift ours."""
        self._other_authorizer = authorizer_callback
        super().set_authorizer(self._authorize)

    def _may_rewrite(self) -> bool:
        """Our own authorizer only refuses queries, and has passed the text as it was written."""
        return not self._trusted and self._other_authorizer is None

    def _prepare_as_written(self, sql: str) -> Any:
        self._also_allowed = frozenset()
        return super()._prepare_as_written(sql)

    def _prepare_rewritten(self, sql: str, earlier: Rewritten | None) -> Rewritten | None:
        self._also_allowed = _FAST_PATH  # This lasts while the statement runs, since SQLite may prepare it again.
        return super()._prepare_rewritten(sql, earlier)

    def _authorize(self, action: int, first: str | None, second: str | None, *context: Any) -> int:
        if self._trusted:
            return sqlite3.SQLITE_OK
        verdict = self._judge(action, (first or "").lower(), (second or "").lower())
        if verdict != sqlite3.SQLITE_OK or self._other_authorizer is None:
            return verdict
        return self._other_authorizer(action, first, second, *context)

    def _judge(self, action: int, first: str, second: str) -> int:
        if action == sqlite3.SQLITE_FUNCTION:
            is_harmless = second in _HARMLESS or second in self._also_allowed
            refused = second == "load_extension" or (second.startswith("paimon_") and not is_harmless)
        elif action == sqlite3.SQLITE_READ:
            is_served = first.partition("$")[0] in self._tables or first in self._also_allowed
            refused = first.startswith("paimon_") and not is_served
        elif action == sqlite3.SQLITE_PRAGMA:
            refused = first in ("query_only", "writable_schema") and second != ""
        else:
            # Connecting a virtual table counts as a change of sqlite_master. query_only prevents a real change.
            refused = action == sqlite3.SQLITE_ATTACH or (action in _CHANGES and first != "sqlite_master")
        return sqlite3.SQLITE_DENY if refused else sqlite3.SQLITE_OK

    def refresh_if_due(self) -> None:
        """Picks up new tables and columns. All connections do so at the same times, so that they agree."""
        period = int(time.monotonic() / max(self._source.refresh_seconds, 0.001))
        if period == self._period:
            return
        self._trusted = True
        try:
            self.execute("PRAGMA query_only = false")
            try:
                self._list_tables()
            except sqlite3.Error as error:  # The tables that were listed before stay.
                print(f"cannot list the Paimon database {self._source.database}: {error}", file=sys.stderr)
            self._hide_options()
            self._period = period
        finally:
            self.execute("PRAGMA query_only = true")
            self._trusted = False
            self.set_authorizer(self._other_authorizer)  # This makes SQLite authorize cached statements again.

    def _list_tables(self) -> None:
        self.execute("SELECT paimon_attach(?, ?)", (self._source.warehouse, self._source.database)).fetchall()
        schema = self.execute("PRAGMA database_list").fetchall()[-1][1]
        listed = self.execute(f"SELECT name, sql FROM {_quoted(schema)}.sqlite_master WHERE name NOT GLOB '*$*'")
        tables = [tuple(row) for row in listed]
        version = zlib.crc32(repr(tables).encode()) >> 1  # Datasette reloads its list of tables when this changes.
        self.execute("PRAGMA writable_schema = true")
        self.execute("DELETE FROM main.sqlite_master")
        self.executemany("INSERT INTO main.sqlite_master VALUES ('table', ?, ?, 0, ?)", [(n, n, s) for n, s in tables])
        self.execute(f"PRAGMA main.schema_version = {version}")
        self.execute("PRAGMA writable_schema = reset")
        self._tables = {name.lower() for name, _ in tables}

    def _hide_options(self) -> None:
        """Removes the columns that may hold credentials from the definitions of the system tables.

        An authorizer is not enough, since SQLite does not ask it about the columns of USING and of natural joins.
        """
        self.execute("PRAGMA writable_schema = true")
        for _, schema, _ in self.execute("PRAGMA database_list").fetchall():
            self.executemany(
                f"UPDATE {_quoted(schema)}.sqlite_master SET sql = replace(sql, ?, ?)",
                [(f"{table}')", f"{table}', columns='{columns}')") for table, columns in _SHOWN.items()],
            )
        self.execute("PRAGMA writable_schema = reset")

    def primary_key(self, table: str) -> list[str]:
        """The key's columns. The list is empty if the table has no primary key or cannot be read."""
        query = f"SELECT primary_keys FROM {_quoted(table + '$schemas')} ORDER BY schema_id DESC LIMIT 1"
        try:
            return [name for (names,) in self.execute(query) for name in json.loads(names)]
        except sqlite3.Error:
            return []
