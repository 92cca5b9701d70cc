"""What the engines share: the names and folders of tables, and the spelling of rows and options."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import open_table
from support.extension import literal
from support.writing import numbered

Row = tuple[Any, ...]
Options = Mapping[str, object]

# The seconds after which a job no longer counts as active, and which are too few for snapshots to expire by default.
LONG_SILENCE = 50 * 60

# Only a test that is going to fail waits this long, so it can allow for a very busy machine.
_PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Table:
    """A table in the warehouse that Flink and Spark share. In an f-string it gives its name in their SQL."""

    warehouse: Path
    name: str

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return self.warehouse / "default.db" / self.name

    def open(self, db: sqlite3.Connection, options: Options | None = None, name: str = "t") -> None:
        open_table(db, self.path, name, options)

    def snapshots(self) -> list[dict[str, Any]]:
        """Oldest first."""
        while True:
            try:
                return numbered(self.path, "snapshot")
            except FileNotFoundError:
                continue  # A running job expired a snapshot between the listing and the read.

    def age(self, seconds: int) -> None:
        """Dates every snapshot back, as if that much time had passed. Open the table again afterwards."""
        for snapshot in self.snapshots():
            snapshot["timeMillis"] -= seconds * 1000
            replace_file(self.path / "snapshot" / f"snapshot-{snapshot['id']}", json.dumps(snapshot))


def properties(options: Options) -> str:
    """Spells options as Flink's WITH and Spark's TBLPROPERTIES take them."""
    return "(" + ", ".join(f"{literal(key)} = {literal(value)}" for key, value in options.items()) + ")"


def values(rows: Iterable[Row]) -> str:
    """A VALUES clause of integers and strings, which Flink, Spark and SQLite all take."""
    spelled = (", ".join(literal(cell) if isinstance(cell, str) else str(cell) for cell in row) for row in rows)
    return "VALUES " + ", ".join(f"({row})" for row in spelled)


def replace_file(path: Path, text: str) -> None:
    """Writes a file so that no engine sees a part of it. They all skip names that start with a dot."""
    hidden = path.with_name(f".{path.name}")
    hidden.write_text(text)
    hidden.rename(path)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.05)
