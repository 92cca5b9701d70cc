"""What becomes of a table option: it is honoured, refused by name, or cannot matter."""

import sqlite3

import pytest

from support.writing import create, numbered, rows


def test_force_write_is_never_stored(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT, 'force-write'=true, 'file.format'=avro")
    db.execute("INSERT INTO t VALUES (1)")
    assert rows(db) == [(1,)]
    with pytest.raises(sqlite3.OperationalError, match="'force-write' is for opening a table"):
        db.execute("SELECT paimon_alter('t', 'SET force-write=true')")
    assert [schema["options"] for schema in numbered(path, "schema")] == [{"file.format": "avro"}]
    with pytest.raises(sqlite3.OperationalError, match="'force-write' must be true or false"):
        create(db, path, "'force-write'=please", "other")
