"""sqlite_paimon.load and loadable_path."""

import sqlite3

import pytest

import sqlite_paimon
import support


def test_load_registers_the_module_and_leaves_loading_off():
    db = sqlite3.connect(":memory:")
    db.enable_load_extension(False)
    sqlite_paimon.load(db)
    assert db.execute("SELECT count(*) FROM pragma_module_list WHERE name = 'paimon'").fetchone() == (1,)
    with pytest.raises(sqlite3.OperationalError, match="not authorized"):
        db.load_extension(sqlite_paimon.loadable_path())


def test_load_leaves_loading_on_if_it_was():
    db = sqlite3.connect(":memory:")
    db.enable_load_extension(True)
    sqlite_paimon.load(db)
    with pytest.raises(sqlite3.OperationalError, match="No such file"):
        db.load_extension("/no/such/extension")


def test_the_path_is_that_of_the_extension_under_test():
    assert sqlite_paimon.loadable_path() == str(support.EXTENSION)


def test_a_missing_library_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PAIMON_EXTENSION", str(tmp_path / "paimon.so"))
    with pytest.raises(FileNotFoundError, match="paimon.so is neither in .* run make"):
        sqlite_paimon.loadable_path()


def test_a_python_that_cannot_load_extensions_is_told_what_to_use():
    class WithoutLoading:
        execute = None

    with pytest.raises(RuntimeError, match="/usr/bin/python3.*--enable-loadable-sqlite-extensions.*apsw"):
        sqlite_paimon.load(WithoutLoading())
    with pytest.raises(TypeError, match="connection, not str"):
        sqlite_paimon.load("data.db")
