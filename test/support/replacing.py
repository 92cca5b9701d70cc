"""What Java's Catalog.replaceTable leaves on disk, made without Java. test/engines has Spark do the real thing."""

import json
import tempfile
from contextlib import closing
from pathlib import Path

from support.extension import connect, open_table
from support.writing import create, edit_snapshot, numbered, run


def empty_table(path: Path, commit_user: str = "replace-table-1") -> None:
    """The first step: a snapshot that removes every file."""
    with closing(connect()) as db:
        open_table(db, path, options={"dynamic-partition-overwrite": False})
        run(db, "BEGIN; SELECT paimon_overwrite('t'); COMMIT")
    snapshot = numbered(path, "snapshot")[-1]
    assert (snapshot["commitKind"], snapshot["totalRecordCount"]) == ("OVERWRITE", 0)
    edit_snapshot(path, snapshot["id"], commitUser=commit_user)


def add_fresh_schema(path: Path, definition: str) -> None:
    """The second step: the schema of a new table, under the next id."""
    with closing(connect()) as db, tempfile.TemporaryDirectory() as folder:
        [schema] = numbered(create(db, Path(folder) / "t", definition), "schema")
    schema["id"] = numbered(path, "schema")[-1]["id"] + 1
    (path / "schema" / f"schema-{schema['id']}").write_text(json.dumps(schema))


def replace_table(path: Path, definition: str, *inserts: str, commit_user: str = "replace-table-1") -> None:
    """Both steps, and then a commit for each of `inserts`, which are what follows VALUES."""
    empty_table(path, commit_user)
    add_fresh_schema(path, definition)
    with closing(connect()) as db:
        open_table(db, path)
        for values in inserts:
            db.execute(f"INSERT INTO t VALUES {values}")
