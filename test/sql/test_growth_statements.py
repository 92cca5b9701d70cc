"""What finished statements leave behind stays bounded, in a transaction and under an open cursor."""

import pytest

from support import scan_stats
from support.writing import create

JOIN = "SELECT count(b.s) FROM a CROSS JOIN b ON a.g = b.g"


@pytest.fixture
def joinable(db, tmp_path):
    for name, count in ("a", 10), ("b", 20000):
        create(db, tmp_path / name, "g INT, s STRING", name)
        db.execute(
            f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count}) "
            f"INSERT INTO {name} SELECT i, 'row number ' || i FROM n"
        )
    return db


def indexes_built_by(db, sql):
    assert db.execute(sql).fetchall() == [(10,)]
    return scan_stats(db)["join_indexes"]


@pytest.mark.parametrize(("memory", "others", "rebuilt"), [("256 mb", 3, 0), ("256 mb", 12, 1), ("4 mb", 3, 1)])
def test_a_transaction_keeps_only_the_latest_join_indexes(joinable, memory, others, rebuilt):
    joinable.execute("SELECT paimon_config('memory', ?)", (memory,))
    joinable.execute("BEGIN")
    assert indexes_built_by(joinable, JOIN) == 1
    for i in range(others):
        assert indexes_built_by(joinable, f"{JOIN} -- {i}") == 1
    assert indexes_built_by(joinable, JOIN) == rebuilt


def test_finished_joins_under_an_open_cursor_give_back_their_memory(joinable):
    joinable.execute("SELECT paimon_config('memory', '4 mb')")
    outer = joinable.execute("SELECT g FROM a")
    for i in range(30):
        assert joinable.execute(f"{JOIN} -- {i}").fetchall() == [(10,)]
    outer.close()
    stats = scan_stats(joinable)
    assert (stats["join_indexes"], stats["join_indexes_spilled"]) == (30, 0)


def test_an_open_cursor_keeps_the_state_of_only_the_latest_statements(joinable):
    outer = joinable.execute("SELECT g FROM a")
    joinable.execute(JOIN).fetchall()
    for i in range(80):
        assert joinable.execute(f"SELECT g FROM b WHERE g = {i + 1}").fetchall() == [(i + 1,)]
    joinable.execute(JOIN).fetchall()
    assert len(outer.fetchall()) == 10
    assert scan_stats(joinable)["join_indexes"] == 2


def test_the_joins_of_a_trigger_do_not_keep_evicting_each_other(joinable):
    joinable.execute("SELECT paimon_config('memory', '2 mb')")
    joinable.executescript(
        "CREATE TABLE input(g INT); CREATE TABLE output(s);"
        "CREATE TRIGGER copy AFTER INSERT ON input BEGIN "
        + "INSERT INTO output SELECT max(s) FROM b WHERE g = new.g;" * 3
        + "END"
    )
    joinable.execute("INSERT INTO input SELECT x.g * 2000 - y.g FROM a AS x, a AS y")
    assert scan_stats(joinable)["join_indexes"] <= 6
    assert joinable.execute("SELECT count(s) FROM output").fetchall() == [(300,)]
