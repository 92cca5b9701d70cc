"""paimon_attach and paimon_refresh."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support import EXTENSION, ROOT
from support.extension import connect, literal


@pytest.fixture
def warehouse(tmp_path):
    return shutil.copytree(ROOT / "sql" / "warehouse", tmp_path / "it's here")


def attach(db, *arguments):
    return db.execute(f"SELECT paimon_attach({', '.join('?' * len(arguments))})", list(map(str, arguments))).fetchone()[
        0
    ]


def count(db, table):
    return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_tables_and_system_tables(db, warehouse):
    assert attach(db, warehouse) == attach(db, warehouse) == 2
    assert (count(db, "shop.orders"), count(db, "customers"), count(db, "shop.orders$snapshots")) == (398, 60, 4)
    assert db.execute("SELECT paimon_count('shop.orders')").fetchone() == (398,)
    assert count(db, "shop.orders(1.0)") == count(db, "shop.orders(1)") < 398
    assert db.execute("PRAGMA writable_schema").fetchone() == (0,)


def test_a_broken_table_fails_alone(db, warehouse):
    (warehouse / "shop.db/customers/schema/schema-0").write_text("{")
    attach(db, warehouse)
    assert count(db, "shop.orders") == 398
    with pytest.raises(sqlite3.Error, match="schema-0"):
        count(db, "shop.customers")


def test_refresh_follows_the_warehouse(db, warehouse):
    attach(db, warehouse)
    (warehouse / "shop.db/customers").rename(warehouse / "shop.db/people")
    db.execute("SELECT paimon_refresh()")
    assert count(db, "shop.people") == 60
    with pytest.raises(sqlite3.Error, match="no such table"):
        count(db, "shop.customers")


def test_too_many_databases(db, warehouse):
    db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 2)
    for name in ("a", "main"):
        shutil.copytree(warehouse / "shop.db", warehouse / f"{name}.db")
    with pytest.raises(sqlite3.Error, match=r"3 databases.*pick one, as in paimon_attach\("):
        attach(db, warehouse)
    attach(db, warehouse, "main")
    assert count(db, "main_db.orders") == 398


def test_mistakes(db, warehouse):
    with pytest.raises(sqlite3.Error, match="no database folder"):
        attach(db, warehouse / "shop.db")
    with pytest.raises(sqlite3.Error, match="no warehouse at"):
        attach(db, warehouse / "nope")
    db.execute("ATTACH ':memory:' AS shop")
    with pytest.raises(sqlite3.Error, match="'shop' is in use"):
        attach(db, warehouse)


def objects(db):
    return db.execute("SELECT * FROM shop.sqlite_schema").fetchall()


def files(warehouse):
    return sorted(warehouse.parent.rglob("*"))


TO_CREATE = r"in memory only; .* CREATE VIRTUAL TABLE \"shop\".\"x\" USING paimon\('.*it''s here/shop.db/x'"
REFUSED = {
    "CREATE TABLE shop.x(a)": TO_CREATE,
    "CREATE TABLE shop.x(a INTEGER PRIMARY KEY AUTOINCREMENT, b UNIQUE)": "in memory only",
    "CREATE TABLE shop.x(a PRIMARY KEY) WITHOUT ROWID": TO_CREATE,
    "CREATE TABLE shop.x AS SELECT * FROM shop.orders": TO_CREATE,
    "\ufeff ; -- a\n /* b */ create/**/table if not exists SHOP.x(a)": TO_CREATE,
    "CREATE VIEW shop.x AS SELECT 1": "use CREATE TEMP VIEW",
    "CREATE INDEX shop.x ON orders(id)": "virtual tables may not be indexed",
    "CREATE TRIGGER shop.x AFTER INSERT ON orders BEGIN SELECT 1; END": "triggers on virtual tables",
    "CREATE VIRTUAL TABLE shop.x USING fts5(a)": TO_CREATE,
    "CREATE VIRTUAL TABLE shop.x USING dbstat": TO_CREATE,
    "CREATE VIRTUAL TABLE shop.x /* USING paimon('{w}/shop.db/x') */ USING dbstat": TO_CREATE,
    "CREATE VIRTUAL TABLE shop.x USING paimon('{w}/../x', id INT)": TO_CREATE,
    "CREATE VIRTUAL TABLE shop.x USING paimon('{w}/other.db/x', id INT)": TO_CREATE,
    "CREATE VIRTUAL TABLE shop.x USING paimon('{w}/shop.db/y', id INT)": TO_CREATE,
    "CREATE VIRTUAL TABLE shop.x USING paimon('{w}/shop.db/orders', snapshot=1)": TO_CREATE,
    "DROP TABLE shop.orders": "DROP never deletes data.*delete the directory '.*/shop.db/orders'",
    "DROP TABLE IF EXISTS customers": "DROP never deletes data",
    "DROP TABLE shop.orders$snapshots": "part of it; use DETACH",
    "DROP INDEX shop.paimon$guard": "part of it; use DETACH",
    "ALTER TABLE shop.orders RENAME TO x": "would keep its name; rename its directory",
    "ALTER TABLE shop.orders ADD COLUMN x": "virtual tables may not be altered",
    "VACUUM shop": "may not be indexed|within a transaction",
    "SELECT paimon_sync('shop.orders', 'shop.x')": "in memory only",
}


@pytest.mark.parametrize("statement", REFUSED)
@pytest.mark.parametrize("before", ["SELECT 1", "BEGIN", "PRAGMA trusted_schema=0", "PRAGMA writable_schema=1"])
def test_what_would_vanish_is_refused(db, warehouse, statement, before):
    attach(db, warehouse)
    db.execute(before)
    listed, stored = objects(db), files(warehouse)
    with pytest.raises(sqlite3.Error, match=REFUSED[statement]):
        db.execute(statement.replace("{w}", literal(warehouse)[1:-1]))
    assert db.in_transaction == (before == "BEGIN")
    assert (objects(db), files(warehouse), count(db, "shop.orders")) == (listed, stored, 398)


def test_the_hosts_authorizer_stays_and_so_does_the_refusal(db, warehouse):
    denied = {sqlite3.SQLITE_CREATE_VIEW, sqlite3.SQLITE_CREATE_TABLE}

    def authorize(action, *_):
        return sqlite3.SQLITE_DENY if action in denied else sqlite3.SQLITE_OK

    db.set_authorizer(authorize)
    attach(db, warehouse)
    with pytest.raises(sqlite3.Error, match="not authorized"):
        db.execute("CREATE VIEW v AS SELECT 1")
    denied.remove(sqlite3.SQLITE_CREATE_TABLE)
    for authorizer in authorize, None:
        db.set_authorizer(authorizer)
        with pytest.raises(sqlite3.Error, match="in memory only"):
            db.execute("CREATE TABLE shop.x(a)")


@pytest.mark.parametrize("spelling", ["{w}/shop.db/new", "{w}/shop.db/../shop.db/new/", "it's here/shop.db/new"])
def test_a_table_made_at_its_place_in_the_warehouse_lasts(db, warehouse, spelling, monkeypatch):
    monkeypatch.chdir(warehouse.parent)
    attach(db, warehouse)
    location = literal(spelling.format(w=warehouse))
    db.execute(f'CREATE VIRTUAL TABLE shop."new" using "Paimon" ( {location}, n DECIMAL(5, 2), decimals=text)')
    db.execute("INSERT INTO shop.new VALUES (1.5)")
    with closing(connect()) as other:
        attach(other, warehouse)
        assert other.execute("SELECT n FROM shop.new").fetchall() == [(1.5,)]
    db.execute("SELECT paimon_refresh()")
    assert db.execute("SELECT n FROM shop.new").fetchall() == [("1.50",)]
    with pytest.raises(sqlite3.Error, match="delete the directory"):
        db.execute("DROP TABLE shop.new")
    shutil.rmtree(warehouse / "shop.db/new")
    db.execute("SELECT paimon_refresh()")
    with pytest.raises(sqlite3.Error, match="no such table"):
        count(db, "shop.new")


def test_the_shell_imports_only_into_a_table_that_lasts(warehouse):
    def shell(*lines):
        script = "\n".join([f".load {EXTENSION}", f"SELECT paimon_attach({literal(warehouse)});", *lines])
        return subprocess.run(["sqlite3", "-bail"], input=script, cwd=warehouse, capture_output=True, text=True)

    (warehouse / "rows.csv").write_text("n\n7\n")
    refused = shell(".import --csv --schema shop rows.csv x")
    assert refused.returncode != 0
    assert "CREATE VIRTUAL TABLE" in refused.stderr
    create = "CREATE VIRTUAL TABLE shop.x USING paimon('shop.db/x', n INT);"
    assert shell(create, ".import --csv --skip 1 --schema shop rows.csv x").stderr == ""
    assert shell("SELECT n FROM shop.x;").stdout.split() == ["3", "7"]


def test_the_other_schemas_and_sqlites_own_upkeep_are_not_affected(db, warehouse):
    attach(db, warehouse)
    db.executescript("""CREATE TABLE a AS SELECT * FROM shop.orders; CREATE INDEX i ON a(id); ALTER TABLE a RENAME TO b;
        CREATE TEMP VIEW v AS SELECT * FROM shop.orders; DROP TABLE b; ANALYZE; REINDEX; PRAGMA optimize; VACUUM""")
    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    db.execute("CREATE TABLE report AS SELECT * FROM pragma_integrity_check")
    assert (count(db, "report"), count(db, "v")) == (1, 398)
    assert db.execute("SELECT paimon_schema_guard('shop', 'x', NULL)").fetchone() == (0,)


def test_a_database_attached_in_place_of_a_warehouse_is_the_users(db, warehouse):
    attach(db, warehouse)
    db.executescript("""DETACH shop; ATTACH ':memory:' AS shop; CREATE VIRTUAL TABLE shop.mine USING fts5(a);
        SELECT paimon_refresh(); CREATE TABLE shop.more(a)""")
    assert (count(db, "shop.mine"), count(db, "shop.more")) == (0, 0)


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le", "UTF-16be"])
def test_the_refusal_outlasts_a_rollback_of_attaching(warehouse, encoding):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.executescript(f"PRAGMA encoding='{encoding}'; CREATE TABLE a(n)")
        db.enable_load_extension(True)
        db.load_extension(str(EXTENSION))
        db.executescript("BEGIN IMMEDIATE; INSERT INTO a VALUES (1)")
        attach(db, warehouse)
        db.execute("ROLLBACK")
        with pytest.raises(sqlite3.Error, match="in memory only"):
            db.execute("CREATE TABLE shop.x(a)")
        db.execute("SELECT paimon_refresh()")
        assert (count(db, "shop.orders"), count(db, "a")) == (398, 0)
