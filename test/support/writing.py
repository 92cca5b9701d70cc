"""Making tables through SQL, and looking at what a write left on disk."""

import json
import sqlite3
import struct
from pathlib import Path
from typing import Any

from support.extension import literal

SQLITE_BUSY = 5
SQLITE_BUSY_SNAPSHOT = 517


def create(db: sqlite3.Connection, path: Path, definition: str, name: str = "t") -> Path:
    db.execute(f"CREATE VIRTUAL TABLE {name} USING paimon({literal(path)}, {definition})")
    return path


def rows(db: sqlite3.Connection, source: str = "t") -> list[tuple[Any, ...]]:
    """In the order of the first column."""
    return db.execute(f"SELECT * FROM {source} ORDER BY 1").fetchall()


def one(db: sqlite3.Connection, sql: str, *parameters: object) -> Any:
    return db.execute(sql, parameters).fetchone()[0]


def files(path: Path) -> set[Path]:
    return {file for file in path.rglob("*") if file.is_file()}


def numbered(path: Path, kind: str) -> list[dict[str, Any]]:
    """The table's schemas or snapshots, oldest first."""
    found = sorted((path / kind).glob(f"{kind}-*"), key=lambda file: int(file.name.split("-")[1]))
    return [json.loads(file.read_bytes()) for file in found]


def commits(path: Path) -> list[dict[str, Any]]:
    """The snapshots that are no compactions."""
    return [snapshot for snapshot in numbered(path, "snapshot") if snapshot["commitKind"] != "COMPACT"]


def edit_snapshot(path: Path, number: int, **members: object) -> None:
    """Sets members of a snapshot, and removes those that are given as None."""
    file = path / "snapshot" / f"snapshot-{number}"
    kept = {key: value for key, value in json.loads(file.read_text()).items() if key not in members}
    file.unlink()
    file.write_text(json.dumps(kept | {key: value for key, value in members.items() if value is not None}))


def store_options(path: Path, options: dict[str, str]) -> None:
    """Puts options into the latest schema, as another program may, even those that paimon_alter refuses."""
    schema = numbered(path, "schema")[-1]
    schema["options"] |= options
    (path / "schema" / f"schema-{schema['id']}").write_text(json.dumps(schema))


def run(db: sqlite3.Connection, script: str) -> None:
    """Unlike executescript, this leaves an open transaction open."""
    statement = ""
    for part in script.split(";"):
        statement += part + ";"
        if sqlite3.complete_statement(statement):
            db.execute(statement).fetchall()
            statement = ""


def allow_paths(db: sqlite3.Connection, *prefixes: object) -> None:
    db.execute("SELECT paimon_config('allow_paths', ?)", (",".join(map(str, prefixes)),))


def point_at(db: sqlite3.Connection, path: Path, target: object) -> Path:
    """Makes a table with the row (1, picture), whose picture is a blob descriptor for all of the file `target`."""
    uri = str(target).encode()
    create(db, path, "id INT, picture BYTES", "pointing")
    db.execute("INSERT INTO pointing VALUES (1, ?)", (struct.pack(f"<BI{len(uri)}sqq", 1, len(uri), uri, 0, -1),))
    db.execute("DROP TABLE pointing")
    schema = numbered(path, "schema")[0]
    schema["fields"][1]["type"] = "BLOB"
    schema["options"]["blob-descriptor-field"] = "picture"
    (path / "schema/schema-0").write_text(json.dumps(schema))
    return path
