"""Connections with the built extension loaded, and tables opened through it."""

import json
import os
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "test" / "fixtures"
EXTENSION = Path(os.environ.get("PAIMON_EXTENSION", ROOT / "build" / "paimon.so")).resolve()


def connect(database: str | Path = ":memory:", extension: Path = EXTENSION) -> sqlite3.Connection:
    """A connection in autocommit mode, so that a test's BEGIN and COMMIT are the only ones."""
    db = sqlite3.connect(database, isolation_level=None, check_same_thread=False)
    db.enable_load_extension(True)
    db.load_extension(str(extension))
    return db


def quote(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "'" + text.replace("'", "''") + "'"


def fixture_table(case: str) -> Path:
    """The table directory of a committed fixture. Copy it before writing to it."""
    return FIXTURES / case / "table"


def open_table(
    db: sqlite3.Connection, path: str | Path, name: str = "t", options: Mapping[str, object] | None = None
) -> str:
    """Opens `path` as the virtual table `name`, in place of any table so named, and returns the name."""
    arguments = [literal(path), *(f"{literal(key)}={literal(value)}" for key, value in (options or {}).items())]
    db.execute(f"DROP TABLE IF EXISTS {quote(name)}")
    db.execute(f"CREATE VIRTUAL TABLE {quote(name)} USING paimon({', '.join(arguments)})")
    return name


def collation_of(db: sqlite3.Connection, table: str, column: str) -> str:
    """No pragma shows a column's collation, but a compound query compares by that of its first member."""
    query = f"SELECT {quote(column)} FROM {quote(table)} WHERE 0 UNION SELECT ? UNION SELECT ?"
    twins = {"paimon_time": ("3:04", "03:04:00"), "paimon_decimal": ("1", "1.0")}
    return next((name for name, pair in twins.items() if len(db.execute(query, pair).fetchall()) == 1), "BINARY")


def native_copy(db: sqlite3.Connection, table: str = "t", name: str = "native", *, rowids: bool = False) -> str:
    """Copies `table` to an ordinary table with the same types and collations: what every query must agree with."""
    columns = db.execute("SELECT name, type FROM pragma_table_info(?)", (table,)).fetchall()
    definitions = [f"{quote(column)} {kind} COLLATE {collation_of(db, table, column)}" for column, kind in columns]
    names = ", ".join(["rowid"] * rowids + [quote(column) for column, _ in columns])
    db.execute(f"DROP TABLE IF EXISTS {quote(name)}")
    db.execute(f"CREATE TABLE {quote(name)}({', '.join(definitions)})")
    db.execute(f"INSERT INTO {quote(name)}({names}) SELECT {names} FROM {quote(table)}")
    return name


def scan_stats(db: sqlite3.Connection) -> dict[str, Any]:
    """The counters of the last scan."""
    stats: dict[str, Any] = json.loads(db.execute("SELECT paimon_stats()").fetchone()[0])
    return stats
