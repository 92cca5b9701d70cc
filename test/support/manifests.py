"""Changing what a table's manifests say."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fastavro

from support.writing import numbered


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
