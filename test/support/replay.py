"""A fixture's history played again: a copy of it gains its snapshots and schemas one at a time."""

import json
import shutil
from pathlib import Path

from support.extension import fixture_table


class Replay:
    """At first the copy at `path` has the first schema and no snapshot."""

    def __init__(self, fixture: str, path: Path) -> None:
        self.original = fixture_table(fixture)
        self.path = path
        shutil.copytree(self.original, path, ignore=shutil.ignore_patterns("snapshot-*", "LATEST", "EARLIEST"))
        self.ids = self._ids("snapshot")
        self._show("schema", 0)

    def _ids(self, kind: str) -> list[int]:
        return sorted(int(file.name.split("-")[1]) for file in (self.original / kind).glob(f"{kind}-*"))

    def _show(self, kind: str, last: int) -> None:
        for number in self._ids(kind):
            name = Path(kind, f"{kind}-{number}")
            (self.path / name).unlink(missing_ok=True)
            if number <= last:
                shutil.copy(self.original / name, self.path / name)

    def go_to(self, snapshot: int) -> None:
        """Makes this the latest snapshot, whether it is a later or an earlier one."""
        self._show("schema", json.loads((self.original / "snapshot" / f"snapshot-{snapshot}").read_text())["schemaId"])
        self._show("snapshot", snapshot)
