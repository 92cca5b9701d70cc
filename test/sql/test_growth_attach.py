"""A database of many tables is listed in the order in which SQLite loads it fastest."""

import os
from itertools import groupby

from support.writing import create, one

TABLES = 120


def chain_of(name):
    """SQLite's hash of a name, reduced to one of 32 groups of its chains."""
    value = 0
    for byte in name.lower().encode():
        value = (value + byte) * 0x9E3779B1
    return value % 32


def test_many_tables_are_all_listed_chain_by_chain(db, tmp_path):
    model = create(db, tmp_path / "model", "id INT")
    for name in [f"t{i}" for i in range(TABLES)] + ["T7"]:
        folder = tmp_path / "w" / "a.db" / name / "schema"
        folder.mkdir(parents=True)
        os.link(model / "schema" / "schema-0", folder / "schema-0")
    assert one(db, "SELECT paimon_attach(?)", str(tmp_path / "w")) == TABLES + 1
    names = [name for (name,) in db.execute("SELECT name FROM a.sqlite_schema WHERE rootpage = 0 ORDER BY rowid")]
    assert len(list(groupby(map(chain_of, names)))) <= 32
    assert len(names) == TABLES * sum(name.partition("$")[0] == "t0" for name in names)
    assert "T7" in names
    assert "t7" not in names
    assert one(db, "SELECT count(*) FROM a.t119$schemas") == 1
