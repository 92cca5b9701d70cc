"""After files are rewritten, paimon_sync deals only with the rows that differ."""

import _sqlite3
import ctypes as c

import pytest

from support.writing import create, one

ROWS = 20000
KEYED = ", PRIMARY KEY (s, id), bucket=1"
TRACE_STATEMENTS = 1  # SQLITE_TRACE_STMT


def copied(db, path, layout):
    create(db, path, f"id BIGINT, v DOUBLE, s STRING{layout}")
    db.execute(
        f"WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {ROWS}) "
        "INSERT INTO t SELECT i, i, 's' || (i % 9) FROM n"
    )
    db.execute("SELECT paimon_sync('t', 'copy')")


def sync(db):
    """Returns the number of rows changed, and how many statements were run on the copy."""
    statements = []
    db.set_trace_callback(statements.append)
    changed = one(db, "SELECT paimon_sync('t', 'copy')")
    db.set_trace_callback(None)
    assert sorted(db.execute("SELECT * FROM copy")) == sorted(db.execute("SELECT * FROM t"))
    return changed, sum('"copy" AS l' in text for text in statements)


@pytest.fixture
def scratch_statements():
    """Lists the statements run on connections that open from now on, such as the one of sync's diff table."""
    library = c.CDLL(getattr(_sqlite3, "__file__", None))
    if not hasattr(library, "sqlite3_auto_extension"):
        pytest.skip("this Python hides SQLite's C interface")
    statements = []

    @c.CFUNCTYPE(c.c_int, c.c_uint, c.c_void_p, c.c_void_p, c.c_char_p)
    def note(_event, _context, _statement, text):
        statements.append(text)
        return 0

    @c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
    def trace(connection, _message, _api):
        return library.sqlite3_trace_v2(c.c_void_p(connection), TRACE_STATEMENTS, note, None)

    library.sqlite3_auto_extension(trace)
    yield statements
    library.sqlite3_cancel_auto_extension(trace)


@pytest.mark.parametrize("layout", ["", KEYED])
def test_unchanged_rows_stay_out_of_the_diff_table(db, tmp_path, layout, scratch_statements):
    copied(db, tmp_path / "t", layout)
    db.executescript("UPDATE t SET v = 0.5 WHERE id = 77; DELETE FROM t WHERE id = 78; SELECT paimon_compact('t')")
    scratch_statements.clear()
    sync(db)
    assert any(text.startswith(b"INSERT INTO diff") for text in scratch_statements)
    assert len(scratch_statements) < ROWS / 50


@pytest.mark.parametrize(("layout", "changes"), [("", 4), (KEYED, 3)])
def test_a_few_changes_in_a_rewritten_file(db, tmp_path, layout, changes):
    copied(db, tmp_path / "t", layout)
    db.executescript(
        "UPDATE t SET v = 0.5 WHERE id = 77; DELETE FROM t WHERE id = 78; INSERT INTO t VALUES (-1, 0, 'new');"
        "SELECT paimon_compact('t')"
    )
    changed, statements = sync(db)
    assert changed == changes
    assert statements < 200


@pytest.mark.parametrize("layout", ["", KEYED])
def test_a_rewrite_that_changes_nothing(db, tmp_path, layout):
    copied(db, tmp_path / "t", layout)
    db.executescript("UPDATE t SET v = v WHERE id = 5; SELECT paimon_compact('t')")
    changed, statements = sync(db)
    assert changed == 0
    assert statements <= 1


def test_equal_rows_are_counted(db, tmp_path):
    copied(db, tmp_path / "t", "")
    db.execute("INSERT INTO t SELECT * FROM t WHERE id < 2 UNION ALL SELECT * FROM t WHERE id < 2")
    db.execute("SELECT paimon_compact('t')")
    assert sync(db)[0] == 4
    db.execute("DELETE FROM t WHERE rowid IN (SELECT rowid FROM t WHERE id = 1 LIMIT 2)")
    assert sync(db)[0] == 2


def test_added_rows_are_read_once(db, tmp_path):
    copied(db, tmp_path / "t", "")
    db.execute("INSERT INTO t SELECT id + 100000, v, s FROM t")
    db.execute("SELECT paimon_sync('t', 'copy')")
    assert one(db, "SELECT paimon_stats() ->> 'rows_read'") == ROWS


def test_values_that_swap_keys(db, tmp_path):
    copied(db, tmp_path / "t", KEYED)
    db.executescript("UPDATE t SET v = 9 - v WHERE id IN (0, 9); SELECT paimon_compact('t')")
    assert sync(db)[0] == 2
