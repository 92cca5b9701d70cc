"""What any release has left behind still works, and the names that it gave are still there."""

import contextlib
import json
import shutil
import sqlite3

import pytest

from compat.names import FOLDER, LISTS
from compat.release import answers
from support import connect, open_table, scan_stats
from support.read_api import Builder, Handle, addresses, call, context
from support.writing import one, rows

RELEASES = sorted(file.parent.name for file in FOLDER.glob("*/kept.json"))
WRITTEN = ["orders", "events", "totals", "sensors"]


@pytest.fixture(params=RELEASES)
def kept(request, tmp_path, monkeypatch):
    folder = shutil.copytree(FOLDER / request.param, tmp_path / "moved")
    monkeypatch.chdir(folder)
    return json.loads((folder / "kept.json").read_text(encoding="utf-8"))


@pytest.fixture
def app(kept):
    with contextlib.closing(connect("app.sqlite")) as db:
        yield db


@pytest.mark.parametrize("file", LISTS)
def test_the_names_are_those_on_the_list(file):
    assert LISTS[file]() == (FOLDER / file).read_text().splitlines(), "see test/compat/names.py"


def test_this_version_is_kept(db):
    assert one(db, "SELECT paimon_version()") in RELEASES, "run test/compat/release.py"


def read_prices_as_text(app):
    """The upgrade step for a table that has a decimal with more whole digits than a double keeps."""
    with pytest.raises(sqlite3.OperationalError, match="open 'orders' with decimals=text"):
        rows(app, "orders")
    open_table(app, "orders", "orders", {"decimals": "text"})


def test_the_database_gives_the_same_answers(kept, app):
    read_prices_as_text(app)
    found = answers(app)
    assert [row["price"] for row in found["orders"]] == ["123456789012345678.90", "4.00"]
    found["orders"] = [row | {"price": float(row["price"])} for row in found["orders"]]
    assert found == kept["answers"]


@pytest.mark.parametrize("table", WRITTEN)
def test_a_table_takes_more_writes(app, table):
    read_prices_as_text(app)
    before = rows(app, table)
    app.execute(f"DELETE FROM {table} WHERE id = 1" if table != "totals" else "INSERT INTO totals VALUES (1, 1)")
    app.execute("SELECT paimon_compact(?)", (table,))
    assert rows(app, table) == ([(1, 16)] if table == "totals" else []) + before[1:]
    assert one(app, "SELECT paimon_check(?)", table) == "[]"


def test_an_expired_commit_is_remembered(app):
    for identifier, is_new in (7, 0), (8, 1):
        app.execute("BEGIN")
        assert one(app, "SELECT paimon_commit_as('orders', 'till', ?)", identifier) == is_new
        app.execute("ROLLBACK")


def test_a_sync_goes_on_from_its_state(app):
    assert one(app, "SELECT paimon_sync('events', 'events_copy')") == 0
    assert scan_stats(app)["files_read"] == 0
    before = rows(app, "orders_copy")
    with pytest.raises(sqlite3.OperationalError, match="decimals=text"):
        one(app, "SELECT paimon_sync('orders', 'orders_copy')")
    assert rows(app, "orders_copy") == before
    read_prices_as_text(app)
    assert one(app, "SELECT paimon_sync('orders', 'orders_copy')") == 1
    assert one(app, "SELECT name FROM pragma_index_info('by_item')") == "product"
    assert app.execute("SELECT id, product, price FROM orders_copy ORDER BY id").fetchall() == [
        (1, "tea", "123456789012345678.90"),
        (2, "cocoa", "4.00"),
    ]


def test_a_copy_with_text_decimals_gets_numbers(app):
    app.execute("UPDATE orders SET price = 100 WHERE id = 1")
    assert one(app, "SELECT max(price) FROM orders_copy") == "4.00"
    assert one(app, "SELECT paimon_sync('orders', 'orders_copy')") == 2
    with contextlib.closing(sqlite3.connect("app.sqlite")) as plain:
        assert one(plain, "SELECT max(price) FROM orders_copy") == 100.0
        assert one(plain, "SELECT name FROM pragma_index_info('by_item')") == "product"


def restored(noun, owner, text):
    return Handle(noun, f"{noun}_deserialize", owner, bytes.fromhex(text), len(text) // 2)


def test_serialized_reads(kept):
    for name, handles in kept["handles"].items():
        builder = Builder.restored(bytes.fromhex(handles["read_builder"]))
        assert builder.rows([builder.split(bytes.fromhex(split)) for split in handles["splits"]]) == handles["rows"]
        assert Builder.of(restored("table", context(), handles["table"])).count() == len(kept["answers"][name])


def test_serialized_writes_are_committed(kept, app):
    read_prices_as_text(app)
    for name, handles in kept["handles"].items():
        builder = restored("write_builder", context(), handles["write_builder"])
        message = restored("commit_message", builder, handles["commit_message"])
        call("commit_commit", Handle("commit", "commit_new", builder), 1, addresses([message]), 1)
        assert [row[0] for row in rows(app, name)] == [*(row["id"] for row in kept["answers"][name]), handles["new_id"]]
        assert one(app, "SELECT paimon_check(?)", name) == "[]"
