"""Changing what a table's manifests say."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import fastavro

from support.writing import edit_snapshot, numbered


def rewrite_manifest(file: Path, change: Callable[[Any], object]) -> int:
    """Passes each line of a manifest, a list or an index manifest through `change`, and returns the new size."""
    with file.open("rb") as source:
        reader = fastavro.reader(source)
        schema, records = reader.writer_schema, list(reader)
    for record in records:
        change(record)
    file.unlink()
    with file.open("wb") as target:
        fastavro.writer(target, schema, records)
    return file.stat().st_size


def edit_manifests(
    path: Path, change: Callable[[Any], object], lists: tuple[str, ...] = ("baseManifestList", "deltaManifestList")
) -> None:
    """Passes the entries of each manifest of the latest snapshot through `change`, and mends the recorded sizes."""

    def edit_listed(meta: Any) -> None:
        meta["_FILE_SIZE"] = rewrite_manifest(path / "manifest" / meta["_FILE_NAME"], change)

    snapshot = numbered(path, "snapshot")[-1]
    sizes = {f"{key}Size": rewrite_manifest(path / "manifest" / snapshot[key], edit_listed) for key in lists}
    edit_snapshot(path, snapshot["id"], **sizes)
