"""The expiry after a commit remembers what the table's tags need, and notices when they change."""

import json
import os
from contextlib import closing

import pytest

from support import connect, open_table
from support.watching import opened_files
from support.writing import create, one

TAGS = 12


@pytest.fixture
def path(db, tmp_path):
    """A table that keeps two snapshots, and each of whose tags is the only user of a data file."""
    made = create(db, tmp_path / "t", "id INT, 'snapshot.num-retained.min'=2, 'snapshot.num-retained.max'=2")
    db.execute("INSERT INTO t VALUES (-1)")
    for i in range(TAGS):
        replace_row(db, i)
        db.execute("SELECT paimon_create_tag('t', ?)", (f"g{i}",))
    for _ in range(3):
        replace_row(db, 100)
    return made


def replace_row(db, value):
    db.executescript(f"BEGIN; DELETE FROM t; INSERT INTO t VALUES ({value}); COMMIT")


def test_a_commit_opens_no_tag_that_it_has_read_before(db, path):
    with opened_files(path / "tag", path / "manifest") as names:
        replace_row(db, 101)
    assert not [name for name in names if name.startswith("tag-")]
    assert 0 < len({name for name in names if name.startswith("manifest-list")}) < TAGS
    assert [one(db, "SELECT id FROM t(?)", f"g{i}") for i in range(TAGS)] == list(range(TAGS))


@pytest.mark.parametrize("name", ["new", "g3"])
def test_a_tag_that_another_program_makes_or_replaces_keeps_its_files(db, path, name):
    replace_row(db, 7000)
    with closing(connect()) as other:
        open_table(other, path)
        if name == "g3":
            other.execute("SELECT paimon_delete_tag('t', 'g3')")
        other.execute("SELECT paimon_create_tag('t', ?)", (name,))
    for value in range(4):
        replace_row(db, value)
    assert one(db, "SELECT id FROM t(?)", name) == 7000


def test_a_deleted_tag_keeps_no_files(db, path):
    db.execute("SELECT paimon_create_tag('t', 'brief')")
    replace_row(db, 1)
    (path / "tag" / "tag-brief").unlink()
    for value in range(4):
        replace_row(db, value)
    assert len(list(path.rglob("data-*"))) == TAGS + 2


def test_a_known_tag_still_expires(db, path):
    db.execute("SELECT paimon_create_tag('t', 'brief')")
    tag = path / "tag" / "tag-brief"
    term = {"tagCreateTime": [2001, 1, 1, 0, 0], "tagTimeRetained": 3600.0}
    tag.write_text(json.dumps(json.loads(tag.read_text()) | term))
    replace_row(db, 1)
    replace_row(db, 2)
    assert tag.exists()  # Its file is too young.
    os.utime(tag, (0, 0))
    replace_row(db, 3)
    replace_row(db, 4)
    assert not tag.exists()
    assert len(list(path.rglob("data-*"))) == TAGS + 2
