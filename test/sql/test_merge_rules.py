"""The cases in which Java 2.0 and 2.1 merge differently."""

import sqlite3

import pytest

from support import open_table
from support.writing import create, edit_snapshot, numbered, one, rows

REMOVING = (
    "id INT, g INT, v STRING, kind STRING, PRIMARY KEY (id), bucket=1, 'write-only'=true, 'rowkind.field'=kind, "
    "'merge-engine'='partial-update', 'fields.g.sequence-group'=v, 'partial-update.remove-record-on-sequence-group'=g"
)
SUMMING = (
    "id INT, n TINYINT, PRIMARY KEY (id), bucket=1, 'write-only'=true, "
    "'merge-engine'=aggregation, 'fields.n.aggregate-function'=sum"
)


def stamp(db, path, writer):
    """Makes the latest snapshot look like one of that writer. Java 2.0 names none."""
    edit_snapshot(path, numbered(path, "snapshot")[-1]["id"], writerVersion=writer, properties=None)
    open_table(db, path)


@pytest.mark.parametrize(("writer", "revived"), [(None, [(1, 5, "gone", "+I")]), ("java-2.1.0", [])])
def test_an_older_insert_revives_a_removed_row_only_in_java_2_0(db, tmp_path, writer, revived):
    path = create(db, tmp_path / "t", REMOVING)
    db.execute("INSERT INTO t VALUES (1, 1, 'first', '+I')")
    stamp(db, path, writer)
    db.execute("INSERT INTO t VALUES (1, 5, 'gone', '-D')")
    db.execute("INSERT INTO t VALUES (1, 2, 'late', '+I')")
    assert rows(db) == revived
    assert one(db, "SELECT paimon_compact('t')") > 0
    assert rows(db) == revived


@pytest.mark.parametrize("writer", [None, "java-2.1.0"])
def test_a_sum_wraps_around_only_if_that_is_asked_for(db, tmp_path, writer):
    path = create(db, tmp_path / "t", SUMMING)
    with pytest.raises(sqlite3.OperationalError, match="overflows"):
        db.execute("INSERT INTO t VALUES (2, 100), (2, 100)")
    db.execute("INSERT INTO t VALUES (1, 100)")
    db.execute("INSERT INTO t VALUES (1, 28)")
    stamp(db, path, writer)
    with pytest.raises(sqlite3.OperationalError, match="column 'n'.*overflows.*sum.fail-on-overflow'=false"):
        rows(db)
    open_table(db, path, options={"fields.n.sum.fail-on-overflow": False})
    assert rows(db) == [(1, -128)]
