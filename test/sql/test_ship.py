"""paimon_ship: each local row arrives once, and none is deleted that has not arrived."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, suppress

import pytest

from support import EXTENSION, ROOT, connect, faults

BOTH = pytest.mark.parametrize("published", [False, True], ids=["unpublished", "published"])


@pytest.fixture
def database(tmp_path):
    """Opens a database file by name, as a copy of another connection's if one is given."""
    with ExitStack() as stack:

        def open_database(name="db", copy_of=None):
            db = stack.enter_context(closing(connect(tmp_path / name)))
            if copy_of is not None:
                copy_of.backup(db)
            return db

        yield open_database


def make(db, local="outbox(n)", lake="n INT", rows="(1), (2), (2)"):
    db.executescript(f"""CREATE TABLE {local}; CREATE VIRTUAL TABLE lake USING paimon('lake', {lake});
        INSERT INTO outbox VALUES {rows}""")
    return db


def ship(db, local="outbox", target="lake"):
    return db.execute("SELECT paimon_ship(?, ?)", (local, target)).fetchone()[0]


def values(db, table, column="n"):
    return [value for (value,) in db.execute(f"SELECT {column} FROM {table} ORDER BY 1")]


def both(db):
    return values(db, "lake"), values(db, "outbox")


def is_pending(db):
    with suppress(sqlite3.OperationalError):  # There is no state before the first call.
        return any(values(db, "paimon_ship_state", "digests"))
    return False


def expire(db):
    """Expires every snapshot so far, and changes no row."""
    db.executescript("INSERT INTO lake(n) VALUES (-1); DELETE FROM lake WHERE n = -1; SELECT paimon_expire('lake', 1)")


def leave_pending(db, database, published):
    """Leaves `db` as a crash does, just before or just after the Paimon commit."""
    commits = []

    def refuse_second_commit(action, word, *_):
        commits.extend([word] if (action, word) == (sqlite3.SQLITE_TRANSACTION, "COMMIT") else [])
        return sqlite3.SQLITE_DENY if word == "COMMIT" and len(commits) == 2 else sqlite3.SQLITE_OK

    db.set_authorizer(refuse_second_commit)
    with pytest.raises(sqlite3.Error, match="not authorized"):
        ship(db)
    db.set_authorizer(None)
    assert is_pending(db)
    if published:
        assert ship(database("twin", copy_of=db)) > 0


def test_rows_move_and_are_counted(database):
    db = make(database())
    assert (ship(db), ship(db), both(db)) == (3, 0, ([1, 2, 2], []))
    db.execute("INSERT INTO outbox(rowid, n) VALUES (1, 1), (2, 2), (77, 2)")
    assert (ship(db, "main.OUTBOX", "main.lake"), both(db)) == (3, ([1, 1, 2, 2, 2, 2], []))
    assert db.execute("SELECT last_insert_rowid()").fetchone() == (77,)
    assert not db.in_transaction


def test_columns_go_by_name(database):
    db = database()
    db.executescript('''ATTACH ':memory:' AS "a b";
        CREATE TABLE "a b"."it's.x"("B""" TEXT, twice AS (rowid * 2), unused AS (1) STORED, rowid, oid, "select" BLOB);
        CREATE VIRTUAL TABLE "l'%s" USING paimon('lake',
            `select` BYTES, extra INT DEFAULT 9, oid INT, rowid INT, twice INT, `b"` STRING);
        INSERT INTO "it's.x" VALUES ('é' || char(0) || 'x', 4, 1, x'00ff'), (NULL, 4, NULL, x'')''')
    assert ship(db, "a b.it's.x", "l'%s") == 2
    assert db.execute('SELECT * FROM "l\'%s"').fetchall() == [
        (b"\0\xff", 9, 1, 4, 8, "é\0x"),
        (b"", 9, None, 4, 8, None),
    ]


@pytest.mark.parametrize(
    ("local", "target"),
    [
        ("Out.Box", "The Lake"),
        ("OUT.BOX", "the lake"),
        ("aux.out.box", "MAIN.the lake"),
        ('"Out.Box"', '"The Lake"'),
        ('AUX."out.box"', 'main."the lake"'),
        ("[aux].[out.box]", "`main`.`the lake`"),
    ],
)
def test_names_are_taken_as_people_type_them(database, local, target):
    db = database()
    db.executescript("""ATTACH ':memory:' AS aux; CREATE TABLE aux."Out.Box" AS SELECT 1 AS N;
        CREATE VIRTUAL TABLE "The Lake" USING paimon('lake', n INT)""")
    assert (ship(db, local, target), values(db, '"The Lake"'), values(db, '"Out.Box"')) == (1, [1], [])


def test_a_name_means_the_table_that_it_means_in_a_statement(database):
    db = make(database())
    db.execute("CREATE TEMP TABLE outbox AS SELECT 7 AS n")
    assert (ship(db), values(db, "lake"), values(db, "main.outbox")) == (1, [7], [1, 2, 2])


def test_shipping_to_a_warehouse_opens_none_of_its_other_tables(database, tmp_path):
    db = database()
    for name in "lake", "other":
        db.executescript(f"CREATE VIRTUAL TABLE t USING paimon('w/d.db/{name}', n INT); DROP TABLE t")
    db.executescript(f"CREATE TABLE outbox AS SELECT 1 AS n; SELECT paimon_attach('{tmp_path}/w')")
    assert (ship(db, target="d.lake"), both(db)) == (1, ([1], []))
    # A table's columns are fixed when it is opened, so this one shows only if that is still to come.
    database("second").executescript("""CREATE VIRTUAL TABLE t USING paimon('w/d.db/other');
        SELECT paimon_alter('t', 'ADD COLUMN more INT')""")
    assert values(db, "d.other", "more") == []


def test_a_key_table_gets_the_rows_in_order(database):
    db = make(database(), "outbox(k, n)", "k INT, n INT, PRIMARY KEY (k), bucket=1", "(1, 9), (2, 5), (1, 3)")
    db.executescript("CREATE INDEX covering ON outbox(n, k); PRAGMA reverse_unordered_selects=1")
    assert (ship(db), both(db)) == (3, ([3, 5], []))


def test_many_rows_go_in_several_batches(database):
    db = make(database(), rows=", ".join(f"({n})" for n in range(300)))
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 4000)
    assert (ship(db), both(db)) == (300, (list(range(300)), []))
    assert values(db, "lake", "max(_paimon_version)") == [3]


@pytest.mark.parametrize("fault", faults.FAULTS)
@pytest.mark.parametrize("layout", ["rewritten-files", "dynamic-vectors"])
def test_a_fault_at_any_point_and_a_copy_taken_then(tmp_path, layout, fault):
    states = set()
    for run in faults.shipping_runs(tmp_path, layout, fault):
        with closing(connect(run.table / "db")) as db, closing(connect(run.table / "copy")) as copy:
            arrived, waiting, pending = values(db, "lake", "id"), values(db, "outbox", "id"), is_pending(db)
            assert [1, 2, 3] in (arrived, waiting), run
            assert run.outcome != "committed" or not waiting, run
            states.add((bool(arrived), pending))
            db.backup(copy)
            for connection, new in (db, 4), (copy, 5):
                connection.execute("INSERT INTO outbox VALUES (?, 0, '')", (new,))
                assert (ship(connection), values(connection, "outbox", "id")) == (len(waiting) + 1, []), run
            # Rows that both copies hold, outside a pending batch, are shipped by both.
            twice = waiting if not pending and layout == "rewritten-files" else []
            assert values(db, "lake", "id") == sorted([1, 2, 3, 4, 5, *twice]), run
    assert (False, True) in states
    assert fault != "kill" or (True, True) in states


CHANGES = {  # What the lake ends up with if the batch 1, 2, 2 was not published, and if it was.
    "INSERT INTO outbox VALUES (2), (3)": ([1, 2, 2, 2, 3], [1, 2, 2, 2, 3]),
    "UPDATE outbox SET n = 7 WHERE n = 1": ([2, 2, 7], [1, 2, 2, 7]),
    "DELETE FROM outbox WHERE n = 1; VACUUM; INSERT INTO outbox VALUES (3)": ([2, 2, 3], [1, 2, 2, 3]),
    "DELETE FROM outbox; INSERT INTO outbox VALUES (4), (5), (6)": ([4, 5, 6], [1, 2, 2, 4, 5, 6]),
    "DELETE FROM outbox; SELECT paimon_ship('outbox', 'lake'); INSERT INTO outbox VALUES (1)": ([1], [1, 1, 2, 2]),
    "ALTER TABLE outbox ADD note; SELECT paimon_alter('lake', 'ADD COLUMN note STRING')": ([1, 2, 2], [1, 2, 2]),
}


@BOTH
@pytest.mark.parametrize("expired", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_local_changes_between_a_crash_and_the_retry(database, change, published, expired):
    db = make(database())
    leave_pending(db, database, published)
    if expired:
        expire(db)
    db.executescript(change)
    ship(db)
    assert both(db) == (CHANGES[change][published], [])


@BOTH
def test_a_table_without_rowid(database, published):
    local = "outbox(k COLLATE NOCASE, j, n, PRIMARY KEY (k COLLATE BINARY DESC, j)) WITHOUT ROWID"
    db = make(database(), local, "k STRING, j INT, n INT", "('a', 0, 1), ('b', 0, 2)")
    leave_pending(db, database, published)
    db.execute("INSERT INTO outbox VALUES ('A', 0, 3)")
    assert (ship(db), both(db)) == (3, ([1, 2, 3], []))


def test_copies_ship_their_own_rows_even_if_those_are_equal(database):
    db = make(database(), "outbox(n INTEGER PRIMARY KEY AUTOINCREMENT)", rows="(1)")
    ship(db)
    copies = [db, database("a", copy_of=db), database("b", copy_of=db)]
    for _ in range(2):
        for copy in copies:
            copy.execute("INSERT INTO outbox DEFAULT VALUES")
            assert ship(copy) == 1
            expire(db)
    assert both(db) == ([1, 2, 2, 2, 3, 3, 3], [])


@BOTH
def test_a_copy_that_goes_on_is_no_evidence_of_a_pending_batch(database, published):
    db = make(database(), rows="(1)")
    ship(db)
    copy = database("copy", copy_of=db)
    db.execute("INSERT INTO outbox VALUES (2)")
    leave_pending(db, database, published)
    for n in range(3, 9):
        copy.execute("INSERT INTO outbox VALUES (?)", (n,))
        ship(copy)
    assert (ship(db), both(db)) == (1, (list(range(1, 9)), []))


def test_what_cannot_be_known_is_an_error_that_says_how_to_go_on(database):
    db = make(database())
    leave_pending(db, database, published=False)
    backup = database("backup", copy_of=db)
    db.execute("INSERT INTO outbox VALUES (3)")
    ship(db)
    expire(db)
    backup.execute("INSERT INTO outbox VALUES (4)")
    with pytest.raises(sqlite3.Error, match=r"cannot tell .* first 3 rows of 'outbox'.* have expired") as failure:
        ship(backup)
    assert both(backup) == ([1, 2, 2, 3], [1, 2, 2, 4])
    backup.execute("DELETE FROM outbox WHERE n IN lake")
    backup.execute(str(failure.value).split(", run ")[1].split(", and ")[0])
    assert (ship(backup), both(backup)) == (1, ([1, 2, 2, 3, 4], []))


@BOTH
def test_a_pending_batch_follows_its_table(database, tmp_path, published):
    db = make(database())
    leave_pending(db, database, published)
    db.execute("CREATE VIRTUAL TABLE other USING paimon('other', n INT)")
    with pytest.raises(sqlite3.Error, match="names another table"):
        ship(db, target="other")
    (tmp_path / "lake").rename(tmp_path / "moved")
    db.executescript("DROP TABLE lake; CREATE VIRTUAL TABLE lake USING paimon('moved')")
    assert (ship(db), both(db)) == (3, ([1, 2, 2], []))


@pytest.mark.parametrize("how", ["rolled back", "made anew"])
def test_a_commit_that_the_table_has_lost_is_made_again(database, tmp_path, how):
    db = make(database())
    db.executescript("INSERT INTO lake VALUES (8); INSERT INTO lake VALUES (9)")
    leave_pending(db, database, published=True)
    if how == "rolled back":
        db.execute("SELECT paimon_rollback('lake', 1)")
    else:
        shutil.rmtree(tmp_path / "lake")
        db.executescript("DROP TABLE lake; CREATE VIRTUAL TABLE lake USING paimon('lake', n INT)")
        db.execute("INSERT INTO lake VALUES (8)")
    assert (ship(db), both(db)) == (3, ([1, 2, 2, 8], []))


def test_expiry_keeps_one_entry_for_a_database_file_and_none_for_one_in_memory(database, tmp_path):
    db = make(database())
    for _ in range(5):
        db.executescript("INSERT INTO outbox VALUES (0); SELECT paimon_ship('outbox', 'lake')")
        with closing(connect()) as memory:
            memory.executescript(f"""CREATE VIRTUAL TABLE lake USING paimon('{tmp_path}/lake');
                CREATE TABLE outbox AS SELECT 5 AS n; SELECT paimon_ship('outbox', 'lake');
                INSERT INTO outbox VALUES (5); SELECT paimon_ship('outbox', 'lake')""")
        expire(db)
    (record,) = (tmp_path / "lake" / "expired").iterdir()
    assert list(json.loads(record.read_text())["users"]) == values(db, "paimon_ship_state", "commit_user")
    assert values(db, "lake").count(5) == 10


SHIPPER = """
import sqlite3, sys
from support import connect
db, first, shipped = connect(sys.argv[1]), int(sys.argv[2]), 0
db.execute("PRAGMA busy_timeout=600000")
for n in range(first, first + 25):
    db.execute("INSERT INTO outbox VALUES (?)", (n,))
    shipped += db.execute("SELECT paimon_ship('outbox', 'lake')").fetchone()[0]
print(shipped)
"""


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_several_processes_ship_at_once(database, tmp_path, journal):
    db = make(database(), lake="n INT, 'snapshot.num-retained.min'=5, 'snapshot.num-retained.max'=5", rows="(75)")
    db.execute(f"PRAGMA journal_mode={journal}").fetchall()
    commands = [[sys.executable, "-c", SHIPPER, tmp_path / "db", str(first)] for first in (0, 25, 50)]
    children = [subprocess.Popen(command, cwd=ROOT / "test", stdout=subprocess.PIPE) for command in commands]
    assert sum(int(output) for output, _ in [child.communicate() for child in children]) == 76
    assert both(db) == (list(range(76)), [])


@pytest.mark.parametrize("holder", ["BEGIN IMMEDIATE", "BEGIN; SELECT * FROM outbox"])
@pytest.mark.parametrize("has_state", [False, True])
def test_a_locked_database_is_busy(database, holder, has_state):
    db, other = make(database()), database()
    if has_state:
        leave_pending(db, database, published=False)
    db.execute("PRAGMA busy_timeout=0")
    other.executescript(holder)
    with pytest.raises(sqlite3.Error) as failure:
        ship(db)
    assert (failure.value.sqlite_errorcode, db.in_transaction) == (sqlite3.SQLITE_BUSY, False)
    other.execute("ROLLBACK")
    assert (values(db, "lake"), ship(db), both(db)) == ([], 3, ([1, 2, 2], []))


def test_an_interrupt_at_any_statement_leaves_no_transaction_open(database):
    db = make(database())
    for stop in range(1, 1000):
        statements = []

        def count_down(sql, statements=statements, stop=stop):
            statements.append(sql)
            if len(statements) == stop:
                db.interrupt()

        db.set_trace_callback(count_down)
        with suppress(sqlite3.OperationalError):
            ship(db)
        db.set_trace_callback(None)
        assert not db.in_transaction
        ship(db)
        assert both(db) == ([1, 2, 2], [])
        if len(statements) < stop:
            break
        db.executescript("DELETE FROM lake; INSERT INTO outbox VALUES (1), (2), (2)")
    assert 20 < stop < 999


def test_a_bad_value_stops_the_script_until_it_is_mended(database, tmp_path):
    db = make(database(), rows="(1), ('n/a'), (3)")
    script = f".load {EXTENSION}\n.read {ROOT / 'sql' / 'ship.sql'}\n"
    failed = subprocess.run(["sqlite3", tmp_path / "db"], input=script, capture_output=True, text=True)
    assert "row of 'outbox' with rowid 2: column 'n' of 'lake' cannot take 'n/a'" in failed.stderr
    assert (both(db), is_pending(db)) == (([], [1, 3, "n/a"]), False)
    db.execute("UPDATE outbox SET n = 2 WHERE rowid = 2")
    assert subprocess.check_output(["sqlite3", tmp_path / "db"], input=script, text=True) == "3\n"
    assert both(db) == ([1, 2, 3], [])


def test_triggers_fire_and_the_rows_that_they_add_wait(database):
    db = make(database())
    db.execute("CREATE TRIGGER again AFTER DELETE ON outbox BEGIN INSERT INTO outbox VALUES (old.n + 10); END")
    assert (ship(db), both(db)) == (3, ([1, 2, 2], [11, 12, 12]))


CHILD = "PRAGMA foreign_keys=1; CREATE TABLE child(n REFERENCES Outbox {}); INSERT INTO child VALUES (2)"
OBSTACLES = {
    "CREATE TRIGGER x BEFORE DELETE ON outbox WHEN old.n = 2 BEGIN SELECT raise(IGNORE); END": "a trigger keeps it",
    "CREATE TRIGGER x AFTER DELETE ON outbox WHEN old.n = 2 BEGIN SELECT raise(FAIL, 'stop'); END": "stop",
    "CREATE TRIGGER x AFTER DELETE ON outbox WHEN old.n = 2 BEGIN SELECT raise(ROLLBACK, 'stop'); END": "stop",
    "CREATE TRIGGER x AFTER DELETE ON outbox BEGIN UPDATE outbox SET n = -n; END": "a trigger changes other rows",
    CHILD.format("ON DELETE CASCADE"): "'child' refer to 'outbox' with ON DELETE CASCADE",
    CHILD.format("ON DELETE SET NULL"): "ON DELETE SET NULL",
    CHILD.format(""): "FOREIGN KEY constraint failed",
    CHILD.format("DEFERRABLE INITIALLY DEFERRED"): "FOREIGN KEY constraint failed",
    "CREATE TRIGGER x AFTER DELETE ON outbox BEGIN DELETE FROM outbox; END": "a trigger deletes other rows",
    "PRAGMA journal_mode=OFF": "journal_mode=OFF, an error",
    "PRAGMA journal_mode=MEMORY": "journal_mode=MEMORY, a crash",
    "ALTER TABLE outbox ADD note": "has no column 'note'",
    "ALTER TABLE outbox RENAME TO x; CREATE VIEW outbox AS SELECT * FROM x": "ordinary table",
    "BEGIN": "does not work in a transaction",
    "PRAGMA query_only=1": "readonly",
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_local_obstacle_moves_nothing(database, obstacle):
    db = make(database(), "outbox(n INTEGER PRIMARY KEY)", rows="(1), (2)")
    db.executescript(obstacle)
    with pytest.raises(sqlite3.Error, match=OBSTACLES[obstacle]):
        ship(db)
    assert (both(db), db.in_transaction) == (([], [1, 2]), obstacle == "BEGIN")
    assert not is_pending(db) or "ROLLBACK" in obstacle  # That also undoes giving up the batch.


def test_only_the_journal_of_the_local_table_counts(database, tmp_path):
    db = make(database())
    db.execute("ATTACH ? AS aux", (str(tmp_path / "aux"),))
    db.executescript("CREATE TABLE aux.other AS SELECT 7 AS n; PRAGMA aux.journal_mode=OFF")
    with pytest.raises(sqlite3.Error, match="journal_mode=OFF"):
        ship(db, "other")
    assert (ship(db), both(db), values(db, "other")) == (3, ([1, 2, 2], []), [7])


@BOTH
def test_a_trigger_takes_no_row_along_that_is_not_in_the_batch(database, published):
    db = make(database(), rows="(1)")
    leave_pending(db, database, published)
    db.executescript("""INSERT INTO outbox VALUES (2);
        CREATE TRIGGER x AFTER DELETE ON outbox BEGIN DELETE FROM outbox; END""")
    with pytest.raises(sqlite3.Error, match="a trigger deletes other rows"):
        ship(db)
    db.execute("DROP TRIGGER x")
    assert (ship(db), both(db)) == (2, ([1, 2], []))


def test_a_synced_copy_is_not_shipped_back(database):
    db = make(database())
    db.executescript("SELECT paimon_ship('outbox', 'lake'); SELECT paimon_sync('lake', 'Copy')")
    with pytest.raises(sqlite3.Error, match="a copy that paimon_sync keeps"):
        ship(db, "copy")
    assert values(db, "lake") == values(db, "copy") == [1, 2, 2]


KEYED = "n INT, op STRING, PRIMARY KEY (n), "
TARGETS = {
    KEYED + "bucket=-2": "hidden until it is compacted",
    KEYED + "bucket=1, 'deletion-vectors.enabled'=true, 'write-only'=true": "hidden until it is compacted",
    KEYED + "bucket=1, 'merge-engine'='first-row', 'write-only'=true": "hidden until it is compacted",
    KEYED + "bucket=1, 'merge-engine'='first-row'": "rowid 3: .* keeps only the first row of a key",
    KEYED + "bucket=1, 'rowkind.field'=op, 'ignore-delete'=true": "rowkind.field",
    "n INT, op STRING, columns='n'": "has no column 'op'",
    "n INT, op STRING, readonly=true": "readonly=true",
    "n INT, op STRING, more INT NOT NULL": "'more' of 'lake' cannot take NULL",
}


@pytest.mark.parametrize("target", TARGETS)
def test_a_target_that_would_drop_or_hide_rows_is_refused(database, target):
    db = make(database(), "outbox(n, op)", target, "(1, '+I'), (2, '+I'), (2, '-D')")
    with pytest.raises(sqlite3.Error, match=TARGETS[target]):
        ship(db)
    assert both(db) == ([], [1, 2, 2])


@pytest.mark.parametrize("key", ["", ", PRIMARY KEY (n), bucket=1"])
def test_beside_a_streaming_job_only_an_append_table_takes_rows(database, tmp_path, key):
    db = make(database(), lake=f"n INT {key}", rows="(1), (2)")
    db.execute("INSERT INTO lake VALUES (0)")
    file = tmp_path / "lake" / "snapshot" / "snapshot-1"
    theirs = {"commitUser": "job", "commitIdentifier": 1, "writerVersion": "java-2.1.0"}
    file.write_text(json.dumps(json.loads(file.read_text()) | theirs))
    if key:
        with pytest.raises(sqlite3.Error, match="a streaming job is writing"):
            ship(db)
        assert (both(db), is_pending(db)) == (([0], [1, 2]), False)
        db.executescript("DROP TABLE lake; CREATE VIRTUAL TABLE lake USING paimon('lake', 'force-write'=true)")
    assert (ship(db), both(db)) == (2, ([0, 1, 2], []))


def test_shipping_is_not_taken_for_a_streaming_job(database):
    db = make(database(), lake="n INT, PRIMARY KEY (n), 'deletion-vectors.enabled'=true")
    ship(db)
    db.execute("DELETE FROM lake WHERE n = 1")
    assert both(db) == ([2], [])


def test_a_first_row_table_takes_new_keys_only(database):
    db = make(database(), lake="n INT, PRIMARY KEY (n), bucket=1, 'merge-engine'='first-row'", rows="(1), (2)")
    assert ship(db) == 2
    db.execute("INSERT INTO outbox VALUES (3), (2)")
    with pytest.raises(sqlite3.Error, match="keeps only the first row"):
        ship(db)
    assert both(db) == ([1, 2], [2, 3])


def test_mistakes(database):
    db = make(database())
    for statement, message in {
        "SELECT paimon_ship('lake', 'outbox')": "ordinary table of yours first",
        "SELECT paimon_ship('sqlite_schema', 'lake')": "no table 'sqlite_schema'",
        "SELECT paimon_ship('nope', 'lake')": "no table 'nope'",
        "SELECT paimon_ship(NULL, 'lake')": "name of the local table",
        "SELECT paimon_ship('outbox', 'outbox')": "no Paimon table",
        "INSERT INTO outbox SELECT paimon_ship('outbox', 'lake')": "statement that writes",
    }.items():
        with pytest.raises(sqlite3.Error, match=message):
            db.execute(statement)
    leave_pending(db, database, published=False)
    for damage, message in ("digests = x'00'", "is damaged"), ("version = 2", "has version 2"):
        db.execute(f"UPDATE paimon_ship_state SET {damage}")
        with pytest.raises(sqlite3.Error, match=message):
            ship(db)
    assert both(db) == ([], [1, 2, 2])


def test_one_statement_ships_several_tables(database):
    db = make(database())
    db.execute("CREATE TABLE outbox2 AS SELECT 3 AS n")
    db.execute("CREATE TABLE names AS SELECT 'outbox' AS name UNION SELECT 'outbox2'")
    assert db.execute("SELECT paimon_ship(name, 'lake') FROM names").fetchall() == [(3,), (1,)]
    assert both(db) == ([1, 2, 2, 3], [])


# The steps of sql/ship.sql in version 0.1.
OLD_STEPS = [
    "CREATE TABLE shipment(shipper TEXT NOT NULL, last_id INTEGER); INSERT INTO shipment VALUES ('ship-0A', NULL)",
    "UPDATE shipment SET last_id = (SELECT max(id) FROM outbox)",
    """BEGIN; SELECT paimon_commit_as('lake', shipper, last_id) FROM shipment;
       INSERT INTO lake SELECT * FROM outbox WHERE id <= (SELECT last_id FROM shipment); COMMIT""",
    "DELETE FROM outbox WHERE id <= (SELECT last_id FROM shipment); UPDATE shipment SET last_id = NULL",
]


def make_old(db, steps, key=""):
    """The lake stores the third column in another form than the local table does."""
    local = "outbox(id INTEGER PRIMARY KEY AUTOINCREMENT, n, at DEFAULT '2026-01-02T03:04')"
    db.executescript(f"""CREATE TABLE {local}; INSERT INTO outbox(n) VALUES (1), (2);
        CREATE VIRTUAL TABLE lake USING paimon('lake', id BIGINT, n INT, at TIMESTAMP(3) {key})""")
    db.executescript(";".join(OLD_STEPS[:steps]))
    return db


@pytest.mark.parametrize("key", ["", ", PRIMARY KEY (id), bucket=1"])
@pytest.mark.parametrize("expired", [False, True])
@pytest.mark.parametrize("steps", [1, 2, 3, 4])
def test_a_database_that_the_old_script_left_carries_on(database, steps, expired, key):
    db = make_old(database(), steps, key)
    if expired:
        db.executescript("INSERT INTO lake(id) VALUES (0); DELETE FROM lake WHERE id = 0")
        db.execute("SELECT paimon_expire('lake', 1)")
    db.execute("INSERT INTO outbox(n) VALUES (3)")
    assert (ship(db), both(db)) == (1 if steps == 4 else 3, ([1, 2, 3], []))
    assert values(db, "shipment", "last_id") == [None]


@pytest.mark.parametrize("steps", [2, 3])
def test_an_old_batch_is_not_added_to_a_sum_twice(database, steps):
    lake = "id BIGINT, n INT, PRIMARY KEY (id), 'merge-engine'='aggregation', 'fields.n.aggregate-function'='sum'"
    db = make(database(), "outbox(id INTEGER PRIMARY KEY AUTOINCREMENT, n)", lake, "(1, 5), (2, 6)")
    db.executescript(";".join(OLD_STEPS[:steps]))
    assert (ship(db), both(db)) == (2, ([5, 6], []))


@pytest.mark.parametrize("theirs", ["(3), (4)", "(3), (4), (5)"])
def test_the_old_scripts_commit_for_a_copy_is_no_evidence(database, theirs):
    db = make_old(database(), 4)
    copy = database("copy", copy_of=db)
    copy.executescript(";".join([f"INSERT INTO outbox(n) VALUES {theirs}", *OLD_STEPS[1:]]))
    before = values(db, "lake")
    db.executescript(f"INSERT INTO outbox(n) VALUES (6), (7); {OLD_STEPS[1]}")
    assert (ship(db), both(db)) == (2, ([*before, 6, 7], []))


@pytest.mark.parametrize("key", ["", ", PRIMARY KEY (id)", ", PRIMARY KEY (id), 'merge-engine'='first-row'"])
def test_an_old_batch_that_differs_in_part_is_left_to_the_user(database, key):
    db = make_old(database(), 3, key)
    db.execute("UPDATE outbox SET n = iif(n = 2, 7, n), at = (SELECT max(at) FROM lake)")
    with pytest.raises(sqlite3.Error, match="1 of them differ"):
        ship(db)
    assert both(db) == ([1, 2], [1, 7])
