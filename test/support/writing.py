"""Making tables through SQL, and looking at what a write left on disk."""

import json
import sqlite3
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fastavro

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


def run(db: sqlite3.Connection, script: str) -> None:
    """Unlike executescript, this leaves an open transaction open."""
    statement = ""
    for part in script.split(";"):
        statement += part + ";"
        if sqlite3.complete_statement(statement):
            db.execute(statement).fetchall()
            statement = ""


def edit_manifests(path: Path, change: Callable[[Any], object]) -> None:
    """Passes the entries of each manifest of the latest snapshot through `change`, and mends the recorded sizes."""

    def rewrite(name: str, edit: Callable[[Any], object]) -> int:
        file = path / "manifest" / name
        with file.open("rb") as source:
            reader = fastavro.reader(source)
            schema, records = reader.writer_schema, list(reader)
        for record in records:
            edit(record)
        file.unlink()
        with file.open("wb") as target:
            fastavro.writer(target, schema, records)
        return file.stat().st_size

    file = path / "snapshot" / f"snapshot-{numbered(path, 'snapshot')[-1]['id']}"
    snapshot = json.loads(file.read_text())
    for key in ("baseManifestList", "deltaManifestList"):
        snapshot[f"{key}Size"] = rewrite(
            snapshot[key], lambda meta: meta.update(_FILE_SIZE=rewrite(meta["_FILE_NAME"], change))
        )
    file.unlink()
    file.write_text(json.dumps(snapshot))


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
