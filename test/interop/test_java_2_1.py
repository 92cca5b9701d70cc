"""What Paimon 2.1 added to the files, in tables that are too many or too large to commit."""

import random
import sqlite3

import pytest

from interop.java_paimon import JavaError, add_column, drop_column, rename_column
from support import assert_same_rows, open_table
from support.writing import allow_paths, rows

EVOLVING = {"row-tracking.enabled": True, "data-evolution.enabled": True}
NESTED_FIELDS = EVOLVING | {"data-evolution.nested-field.enabled": True}

# The shape of a ROW is a dict from the name of each field to its own shape, which is None for an INT.


def random_value(rng, shape):
    if rng.random() < 0.3:
        return None
    return rng.randrange(1000) if shape is None else [random_value(rng, field) for field in shape.values()]


def write_some_fields(rng, table, shape, count):
    names = rng.sample(list(shape), rng.randint(1, len(shape)))
    written = {name: shape[name] for name in names}
    values = [[random_value(rng, written)] for _ in range(count)]
    table.write_columns([f"r.{name}" for name in names], values, 0)


def change_a_field(rng, table, shape, new_name):
    way = ["r"]
    inner = [name for name, field in shape.items() if field is not None]
    if inner and rng.random() < 0.5:
        way.append(inner[0])
        shape = shape[inner[0]]
    name = rng.choice(list(shape))
    action = rng.choice(("add", "rename", "drop") if len(shape) > 1 else ("add", "rename"))
    if action == "add":
        table.alter(add_column([*way, new_name], "INT"))
        shape[new_name] = None
    elif action == "drop":
        table.alter(drop_column([*way, name]))
        del shape[name]
    else:
        table.alter(rename_column([*way, name], new_name))
        fields = [(new_name if old == name else old, field) for old, field in shape.items()]
        shape.clear()
        shape.update(fields)


@pytest.mark.parametrize("seed", [*range(12), 20])
def test_random_writes_of_nested_fields(db, java, tmp_path, seed):
    rng = random.Random(seed)
    options = {"file.format": ("parquet", "orc", "avro")[seed % 3], "deletion-vectors.enabled": seed % 2 == 0}
    table = java.create(tmp_path, "id INT, r ROW<a INT, b INT, c ROW<x INT, y INT>>", options=NESTED_FIELDS | options)
    shape = {"a": None, "b": None, "c": {"x": None, "y": None}}
    count = 5000 if seed < 3 else 40  # The first span several batches.
    table.write([[n, random_value(rng, shape)] for n in range(count)])
    if seed % 2 == 0:
        table.delete_rows(("id", "in", rng.sample(range(count), 9)))
    for step in range(10):
        if rng.random() < 0.5:
            change_a_field(rng, table, shape, f"f{step}")
        else:
            write_some_fields(rng, table, shape, count)
        name = open_table(db, tmp_path, f"t{step}")
        try:
            expected = table.dump()
        except JavaError as refusal:  # Dropping fields can leave those of `r.c` in two files.
            if "splitting a nested sub-field" not in str(refusal):
                raise
            with pytest.raises(sqlite3.OperationalError, match="lie in several data files"):
                rows(db, name)
            return
        assert_same_rows(expected, rows(db, name))
    tracked = open_table(db, f"{tmp_path}$row_tracking", "tracked")
    assert_same_rows(table.dump(system="row_tracking"), rows(db, tracked))


def test_a_column_of_video_files_is_refused_and_the_others_are_read(db, java, tmp_path):
    video = tmp_path / "video"
    video.write_bytes(b"0123456789")
    options = EVOLVING | {"video-frame-field": "frame", "deletion-vectors.enabled": True}
    table = java.create(tmp_path / "t", "id INT, frame BLOB", options=options)
    table.write([[n, f"{video}|{n}"] for n in range(4)])
    table.delete_rows(("id", "=", 1))
    table.write_columns(["frame"], [[f"{video}|7"]] * 4, 0)
    open_table(db, f"{table.path}$row_tracking")
    columns = ["id", "_ROW_ID", "_SEQUENCE_NUMBER"]
    expected = table.dump(system="row_tracking", columns=columns)
    assert expected.column("id") == [0, 2, 3]
    assert_same_rows(expected, db.execute(f"SELECT {', '.join(columns)} FROM t"))
    with pytest.raises(sqlite3.OperationalError, match="the file format 'video' is not supported"):
        rows(db)


def test_the_descriptor_of_a_video_frame_gives_the_whole_video(db, java, tmp_path):
    video = tmp_path / "video"
    video.write_bytes(b"0123456789")
    table = java.create(tmp_path / "t", "id INT, frame BLOB", options=EVOLVING | {"blob-descriptor-field": "frame"})
    table.write([[1, f"{video}|3"]])
    allow_paths(db, video)
    open_table(db, table.path)
    assert rows(db) == [(1, b"0123456789")]
    assert_same_rows(table.dump(), rows(db))
