"""paimon_attach and paimon_refresh."""

import shutil
import sqlite3

import pytest

from support import ROOT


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


def test_refresh_follows_the_warehouse_and_keeps_local_tables(db, warehouse):
    attach(db, warehouse)
    db.execute("CREATE TABLE shop.mine AS SELECT 1")
    shutil.copytree(warehouse / "shop.db/orders", warehouse / "shop.db/MINE")
    (warehouse / "shop.db/customers").rename(warehouse / "shop.db/people")
    db.execute("SELECT paimon_refresh()")
    assert (count(db, "shop.people"), count(db, "shop.mine")) == (60, 1)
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
