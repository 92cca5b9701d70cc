"""A copy compares decimals as its source does, and follows it between numbers and text."""

import sqlite3

import pytest

from support import connect, open_table
from support.writing import create, one, rows, run

SYNC = "SELECT paimon_sync('t', ?)"


@pytest.mark.parametrize("kind", ["DECIMAL(18, 2)", "DECIMAL(38, 18)", "DECIMAL(20, 0)"])
def test_without_the_extension(tmp_path, kind):
    db = connect(tmp_path / "app.sqlite")
    create(db, tmp_path / "t", f"amount {kind} PRIMARY KEY")
    db.execute("INSERT INTO t VALUES (9), (100), (25)")
    one(db, SYNC, "copy")
    plain = sqlite3.connect(tmp_path / "app.sqlite")
    assert plain.execute("SELECT max(amount), sum(amount > 50) FROM copy").fetchone() == (100, 1)


def test_text_decimals_compare_rightly_or_not_at_all(tmp_path):
    db = connect(tmp_path / "app.sqlite")
    create(db, tmp_path / "t", "k DECIMAL(20, 0) PRIMARY KEY, n INT, decimals=text")
    db.execute("INSERT INTO t VALUES (9, 1), ('18446744073709551610', 2), ('18446744073709551611', 3)")
    one(db, SYNC, "copy")
    db.execute("UPDATE t SET n = 0 WHERE k = '18446744073709551610'")
    assert one(db, SYNC, "copy") == 1
    assert rows(db, "copy") == rows(db) == [("9", 1), ("18446744073709551610", 0), ("18446744073709551611", 3)]
    plain = sqlite3.connect(tmp_path / "app.sqlite")
    assert sorted(plain.execute("SELECT * FROM copy")) == sorted(rows(db))
    with pytest.raises(sqlite3.OperationalError, match="paimon_decimal"):
        plain.execute("SELECT max(k) FROM copy")


@pytest.mark.parametrize(
    ("definition", "value"),
    [("d DECIMAL(20, 0)", "18446744073709551610"), ("d DECIMAL(38, 18) PRIMARY KEY", "1.000000000000000001")],
)
def test_what_a_number_cannot_hold_is_refused(db, tmp_path, definition, value):
    path = create(db, tmp_path / "t", definition)
    db.execute("INSERT INTO t VALUES (1)")
    one(db, SYNC, "copy")
    db.execute("INSERT INTO t VALUES (?)", (value,))
    with pytest.raises(sqlite3.OperationalError, match=r"column 'd'.*decimals=text"):
        one(db, SYNC, "copy")
    assert rows(db, "copy") == [(1,)]
    open_table(db, path, options={"decimals": "text"})
    assert one(db, SYNC, "copy") == 1
    assert rows(db, "copy") == rows(db)


@pytest.mark.parametrize("schema", ["main", "side"])
@pytest.mark.parametrize("key", [", PRIMARY KEY (id)", ', PRIMARY KEY ("a, ""b""")', ""])
def test_a_new_type_keeps_all_that_the_user_added(db, tmp_path, schema, key):
    amount = '"a, ""b"""'
    path = create(db, tmp_path / "t", f"id INT NOT NULL, {amount} DECIMAL(18, 2) NOT NULL{key}, decimals=text")
    run(db, "ATTACH ':memory:' AS side; PRAGMA foreign_keys = ON; INSERT INTO t VALUES (1, 9.5), (2, 100), (3, 0.07)")
    one(db, SYNC, f"{schema}.copy")
    db.executescript(f"""
        ALTER TABLE copy ADD note TEXT DEFAULT 'a, b' CHECK (note IN ('a, b', 'mine'));
        ALTER TABLE copy ADD twice AS ({amount} * 2);
        UPDATE copy SET note = 'mine' WHERE id = 2;
        CREATE UNIQUE INDEX {schema}.by_id ON copy(id);
        CREATE INDEX {schema}.by_amount ON copy({amount}) WHERE id > 0;
        CREATE VIEW {schema}.top AS SELECT max({amount}) FROM copy;
        CREATE TABLE {schema}.child(id REFERENCES copy(id) ON DELETE CASCADE); INSERT INTO child VALUES (1);
        CREATE TABLE {schema}.log(what);
        CREATE TRIGGER {schema}.added AFTER INSERT ON copy BEGIN INSERT INTO log VALUES ('added'); END;
        CREATE TRIGGER {schema}.changed AFTER UPDATE ON copy BEGIN INSERT INTO log VALUES ('changed'); END;
        CREATE TEMP TRIGGER removed AFTER DELETE ON copy BEGIN INSERT INTO log VALUES ('removed'); END;
        INSERT INTO t VALUES (4, 25)""")
    objects = f"SELECT name, sql FROM {schema}.sqlite_schema UNION SELECT name, sql FROM temp.sqlite_schema"
    before = dict(db.execute(objects))
    rowids = db.execute("SELECT rowid, id FROM copy ORDER BY id").fetchall()
    open_table(db, path)
    assert one(db, SYNC, f"{schema}.copy") == 1
    after = dict(db.execute(objects))
    assert {name for name in before | after if before.get(name) != after.get(name)} - {"t"} == {"copy"}
    assert after["copy"] == before["copy"].replace("TEXT COLLATE paimon_decimal", "REAL")
    assert rows(db, "copy") == [
        (1, 9.5, "a, b", 19),
        (2, 100, "mine", 200),
        (3, 0.07, "a, b", 0.14),
        (4, 25, "a, b", 50),
    ]
    assert db.execute("SELECT rowid, id FROM copy WHERE id < 4 ORDER BY id").fetchall() == rowids
    assert (rows(db, "top"), rows(db, "child"), rows(db, "log")) == ([(100,)], [(1,)], [("added",)])
    assert (one(db, "PRAGMA foreign_keys"), one(db, "PRAGMA integrity_check")) == (1, "ok")
    assert one(db, SYNC, f"{schema}.copy") == 0


def test_a_new_type_keeps_the_counter_and_the_statistics(db, tmp_path):
    path = create(db, tmp_path / "t", "id INT PRIMARY KEY, d DECIMAL(18, 2), decimals=text")
    run(db, "CREATE TABLE copy(id INTEGER PRIMARY KEY AUTOINCREMENT, d TEXT); INSERT INTO t VALUES (1, 1), (50, 2)")
    run(db, "SELECT paimon_sync('t', 'copy'); DELETE FROM t WHERE id = 50; SELECT paimon_sync('t', 'copy'); ANALYZE")
    before = rows(db, "sqlite_stat1")
    open_table(db, path)
    assert one(db, SYNC, "copy") == 0
    assert (rows(db, "copy"), rows(db, "sqlite_sequence"), rows(db, "sqlite_stat1")) == (
        [(1, 1)],
        [("copy", 50)],
        before,
    )


def test_a_new_type_waits_for_other_queries(db, tmp_path):
    path = create(db, tmp_path / "t", "d DECIMAL(18, 2), decimals=text")
    run(db, "INSERT INTO t VALUES (1.5); CREATE TABLE copies(name); INSERT INTO copies VALUES ('copy')")
    one(db, SYNC, "copy")
    open_table(db, path)
    with pytest.raises(sqlite3.OperationalError, match="in a SELECT of its own"):
        db.execute("SELECT paimon_sync('t', name) FROM copies").fetchall()
    assert rows(db, "copy") == [("1.50",)]
    assert (one(db, SYNC, "copy"), rows(db, "copy")) == (0, [(1.5,)])
