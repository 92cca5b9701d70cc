"""Converts tables and reads to the text options of a Spark data source, and back. No option is ever unpickled."""

from __future__ import annotations

import base64
from collections.abc import Mapping

from sqlite_paimon import Read, Table
from sqlite_paimon._context import absolute, catalog_settings
from sqlite_paimon._read import restore_read
from sqlite_paimon._table import Address, travel_options

_SETTING = "setting."
_TRAVEL = ("snapshot", "tag", "timestamp", "branch")
# The data source's own options, in lower case as Spark gives them. Any other option goes to Paimon.
_OURS = {*_TRAVEL, "path", "database", "table", "columns", "plan", "pushdown", "writers", "partitionoverwritemode"}


def _prefixed(settings: Mapping[str, str]) -> dict[str, str]:
    return {_SETTING + key: value for key, value in settings.items()}


def _settings(options: Mapping[str, str]) -> dict[str, str]:
    return {key.removeprefix(_SETTING): value for key, value in options.items() if key.startswith(_SETTING)}


def table_options(table: Table) -> dict[str, str]:
    address = table._address
    name = dict(zip(("database", "table"), address.name or (), strict=False))
    return {**address.options, **name, "path": address.location, **_prefixed(address.settings)}


def read_options(read: Read) -> dict[str, str]:
    if read._splits is not None:
        raise ValueError("Spark plans the splits itself: pass the read from before only()")
    return {"plan": base64.b64encode(read._serialized()).decode(), **_prefixed(read._settings)}


def planned_read(options: Mapping[str, str]) -> Read:
    return restore_read(base64.b64decode(options["plan"]), _settings(options))


def named_table(options: Mapping[str, str], overrides: Mapping[str, str] | None = None) -> Table:
    if "path" not in options:
        raise ValueError("give the table's path to load() or save()")
    if ("database" in options) != ("table" in options):
        raise ValueError("the options 'database' and 'table' go together; the path is then the catalog's")
    name = (options["database"], options["table"]) if "table" in options else None
    theirs = {key: value for key, value in options.items() if key not in _OURS and not key.startswith(_SETTING)}
    chosen = travel_options({**theirs, **(overrides or {})}, *map(options.get, _TRAVEL))
    location = absolute(options["path"])
    settings = catalog_settings(location, _settings(options)) if name else _settings(options)
    return Table(Address(location, name, chosen, settings))


def choice(options: Mapping[str, str], key: str, *allowed: str) -> str | None:
    value = options.get(key.lower())
    if value is not None and value.lower() not in allowed:
        raise ValueError(f"the option '{key}' is {' or '.join(allowed)}, not '{value}'")
    return value and value.lower()
